//! Search terms and the full-text functions. Each becomes a [`Query`], and that a condition on each field by its type.

mod fields;
mod functions;
mod options;
mod query;
mod query_string;
mod simple_query_string;
mod terms;

use itertools::Itertools;
use leeway_syntax::{Diagnostic, Name, Result, Span};
use leeway_values::Type;

use super::{Analyzer, Operand, Pipeline};
use crate::ir::{Comparison, Expr, ExprKind};
use options::Options;
use query::{Query, Test};

const MAX_DEPTH: usize = 32;

/// The most terms times fields in one search.
const MAX_TESTS: usize = 20_000;

const KERNEL: &str = "search_text";

/// One query on its way to a condition.
struct Searcher<'a, 'b> {
    analyzer: &'b mut Analyzer<'a>,
    rows: &'b Pipeline,
    options: &'b Options,
    span: Span,
    tests: usize,
}

impl<'a, 'b> Searcher<'a, 'b> {
    fn new(analyzer: &'b mut Analyzer<'a>, rows: &'b Pipeline, options: &'b Options, span: Span) -> Self {
        Searcher { analyzer, rows, options, span, tests: 0 }
    }

    /// True where the row matches, and otherwise false or null.
    fn condition(&mut self, query: &Query, default_fields: &[Name]) -> Result<Expr> {
        match query {
            Query::Not(query) => Ok(!never_null(self.condition(query, default_fields)?)),
            Query::AtLeast(count, queries) => {
                let conditions = queries.iter().map(|query| self.condition(query, default_fields));
                Ok(at_least(*count, conditions.collect::<Result<_>>()?))
            }
            Query::Field(None, test) => self.in_fields(default_fields, test),
            Query::Field(Some(field), test) => self.in_fields(&[Name::new(field, self.span)], test),
        }
    }

    fn in_fields(&mut self, names: &[Name], test: &Test) -> Result<Expr> {
        let mut conditions = Vec::new();
        for name in names {
            for field in self.analyzer.matching(self.rows, name, false).or_else(|error| none_if_pattern(name, error))? {
                let named = !name.text.contains('*') && members(&field.operand).is_empty();
                for leaf in leaves(field.operand) {
                    self.tests += 1;
                    if self.tests > MAX_TESTS {
                        let message = format!("a search may make at most {MAX_TESTS} tests of a term in a field");
                        return Err(Diagnostic::invalid(self.span, message).with_help("name the fields to search"));
                    }
                    conditions.extend(self.in_field(&Operand { span: self.span, ..leaf }, test, named)?);
                }
            }
        }
        Ok(Expr::any(conditions))
    }
}

/// A pattern that fits no field matches no row.
fn none_if_pattern<T>(name: &Name, error: Diagnostic) -> Result<Vec<T>> {
    if name.text.contains('*') { Ok(Vec::new()) } else { Err(error) }
}

/// An object is searched by searching its members.
fn leaves(operand: Operand) -> Vec<Operand> {
    let members = members(&operand);
    if members.is_empty() { vec![operand] } else { members.into_iter().flat_map(leaves).collect() }
}

fn members(operand: &Operand) -> Vec<Operand> {
    let Type::Struct(members) = operand.scalar_type() else { return Vec::new() };
    members.iter().filter_map(|(name, _)| operand.below(name)).collect()
}

fn at_least(count: usize, conditions: Vec<Expr>) -> Expr {
    match count {
        0 => Expr::boolean(true),
        1 => Expr::any(conditions),
        _ if count == conditions.len() => Expr::all(conditions),
        _ => {
            let ones = conditions.into_iter().map(|test| Expr::case(vec![(test, Expr::integer(1))], Expr::integer(0)));
            let sum = ones.tree_reduce(|left, right| Expr::call("add", vec![left, right], Type::BigInt));
            sum.unwrap_or(Expr::integer(0)).compare(Comparison::GreaterOrEqual, Expr::integer(count as i64))
        }
    }
}

/// In a search, a missing value simply does not match.
fn never_null(condition: Expr) -> Expr {
    if may_be_null(&condition) { condition.or_else(Expr::boolean(false)) } else { condition }
}

fn may_be_null(condition: &Expr) -> bool {
    match &condition.kind {
        ExprKind::Call { function, .. } => function != KERNEL,
        ExprKind::And(_) | ExprKind::Or(_) | ExprKind::Not(_) => condition.children().into_iter().any(may_be_null),
        ExprKind::IsNull(_) | ExprKind::Coalesce(_) | ExprKind::Literal(_) => false,
        _ => true,
    }
}
