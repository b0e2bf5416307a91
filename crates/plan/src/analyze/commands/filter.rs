//! `where`.

use leeway_syntax::Result;
use leeway_syntax::ast::{self, BinaryOp, ExprKind as Ast};

use crate::analyze::{Analyzer, Pipeline};
use crate::ir::Expr;

impl Analyzer<'_> {
    /// A subsearch is a join, so the conjuncts before it must have filtered the rows first.
    pub(in crate::analyze) fn filter(&mut self, rows: &mut Pipeline, conditions: Vec<&ast::Expr>) -> Result<()> {
        let mut terms = Vec::new();
        for conjunct in conditions.into_iter().flat_map(conjuncts) {
            if has_subsearch(conjunct) {
                rows.filter(Expr::all(std::mem::take(&mut terms)));
            }
            if !self.semi_join(rows, conjunct)? {
                terms.push(self.predicate(rows, conjunct)?);
            }
        }
        rows.filter(Expr::all(terms));
        Ok(())
    }
}

pub fn conjuncts(condition: &ast::Expr) -> Vec<&ast::Expr> {
    match &condition.kind {
        Ast::Binary { op: BinaryOp::And, left, right } => [conjuncts(left), conjuncts(right)].concat(),
        _ => vec![condition],
    }
}

pub fn has_subsearch(expr: &ast::Expr) -> bool {
    matches!(expr.kind, Ast::InSubquery { .. } | Ast::Exists(_) | Ast::Subquery(_))
        || expr.children().into_iter().any(has_subsearch)
}
