//! What lowering needs to know of an expression before it moves it.

use itertools::Itertools;
use leeway_plan::ir::{Column, Expr, ExprKind};
use leeway_values::Value;

/// Functions whose value differs from call to call.
pub const VOLATILE: &[&str] = &["rand"];

pub fn is_lambda(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Lambda { .. })
}

pub fn is_volatile(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Call { function, .. } if VOLATILE.contains(&function.as_str()))
        || expr.children().into_iter().any(is_volatile)
}

pub fn is_constant(expr: &Expr) -> bool {
    fn reads_columns(expr: &Expr) -> bool {
        expr.as_column().is_some() || expr.children().into_iter().any(reads_columns)
    }
    !reads_columns(expr) && !is_volatile(expr)
}

/// Whether some rows may fail where others do not. A constant, such as `1 + 10`, fails on all or none.
pub fn depends_on_rows_seen(expr: &Expr) -> bool {
    match expr.blame() {
        Some(_) => !is_constant(expr),
        None => expr.children().into_iter().any(depends_on_rows_seen),
    }
}

/// The one column that its value depends on, if it can be tried on that column's distinct values instead of on rows.
pub fn sole_input(expr: &Expr) -> Option<Column> {
    fn blames_no_row(expr: &Expr) -> bool {
        expr.blame().is_some_and(|blame| blame.row.is_none()) || expr.children().into_iter().any(blames_no_row)
    }
    let column = silenced(expr).columns().into_iter().all_equal_value().ok().cloned();
    column.filter(|_| !is_volatile(expr) && !blames_no_row(expr))
}

/// The same expression, with null for whatever would fail.
pub fn silenced(expr: &Expr) -> Expr {
    let mut silent = expr.clone();
    rewrite(&mut silent, &mut |part| {
        if let ExprKind::Cast { blame, .. } | ExprKind::Call { blame, .. } = &mut part.kind {
            *blame = None;
        }
    });
    silent
}

/// The terms that must all be true, in order. Those that every branch of an `or` repeats are listed too, since that is
/// where a join's key may hide.
pub fn conjuncts(predicate: &Expr) -> Vec<Expr> {
    match &predicate.kind {
        ExprKind::And(terms) => terms.iter().flat_map(conjuncts).collect(),
        ExprKind::Literal(Value::Boolean(true)) => Vec::new(),
        ExprKind::Or(branches) if branches.iter().all(|branch| matches!(branch.kind, ExprKind::And(_))) => {
            let terms = branches.first().map(Expr::children).unwrap_or_default().into_iter();
            let shared = terms.filter(|term| !term.can_fail() && !is_volatile(term));
            let shared = shared.filter(|term| branches.iter().all(|branch| branch.children().contains(term)));
            shared.chain([predicate]).cloned().collect()
        }
        _ => vec![predicate.clone()],
    }
}

/// Changes each part in place, parents first.
pub fn rewrite(expr: &mut Expr, change: &mut impl FnMut(&mut Expr)) {
    change(expr);
    for child in expr.children_mut() {
        rewrite(child, change);
    }
}
