//! The terms of the `search` command, and time modifiers.

use std::ops::Bound;

use leeway_syntax::ast::{BinaryOp, SearchExpr, SearchKind, SearchValue, TIME_FIELD};
use leeway_syntax::{Diagnostic, Name, Result, Span};
use leeway_values::{Value, time};

use super::options::Options;
use super::query::{Minimum, Query, Test, Wanted, Words};
use super::{Searcher, never_null};
use crate::analyze::{Analyzer, Operand, Pipeline};
use crate::ir::{Comparison, Expr};

impl Analyzer<'_> {
    pub(in crate::analyze) fn search_terms(&mut self, rows: &Pipeline, terms: &SearchExpr) -> Result<Expr> {
        Searcher::new(self, rows, &Options::default(), terms.span).terms(terms)
    }

    /// `earliest('-1d', time)` and `latest('now', time)`. None for any other call.
    pub(in crate::analyze) fn time_condition(&mut self, name: &str, operands: &[Operand]) -> Result<Option<Operand>> {
        let (op, modifier, time) = match (name, operands) {
            ("earliest", [modifier, time]) => (Comparison::GreaterOrEqual, modifier, time),
            ("latest", [modifier, time]) => (Comparison::LessOrEqual, modifier, time),
            _ => return Ok(None),
        };
        let not_literal = || Diagnostic::invalid(modifier.span, "expected a time modifier in quotes, such as '-1d'");
        let limit = self.time_modifier(modifier.literal_text().ok_or_else(not_literal)?, modifier.span)?;
        Ok(Some(time.derive(self.compare(op, time, &limit)?)))
    }

    pub(in crate::analyze) fn time_modifier(&self, text: &str, span: Span) -> Result<Operand> {
        let time = time::relative(text, self.context.now).ok_or_else(|| no_time(text, span))?;
        Ok(Operand::new(Expr::literal(Value::Timestamp(time)), span))
    }
}

pub fn no_time(text: &str, span: Span) -> Diagnostic {
    Diagnostic::invalid(span, format!("`{text}` is not a time"))
        .with_help("write now, -15m, -1d@d, 2026-03-01 09:30:00 or seconds since the epoch")
}

impl Searcher<'_, '_> {
    fn terms(&mut self, terms: &SearchExpr) -> Result<Expr> {
        let mut each = |terms: &[SearchExpr]| terms.iter().map(|term| self.terms(term)).collect::<Result<Vec<_>>>();
        let (field, query) = match &terms.kind {
            SearchKind::And(terms) => return each(terms).map(Expr::all),
            SearchKind::Or(terms) => return each(terms).map(Expr::any),
            SearchKind::Not(term) => return Ok(!never_null(self.terms(term)?)),
            SearchKind::Earliest(time) => return self.time_limit(Comparison::GreaterOrEqual, &time.value, time.span),
            SearchKind::Latest(time) => return self.time_limit(Comparison::LessOrEqual, &time.value, time.span),
            SearchKind::Term(value) => (Name::new("*", value.span), equal_to(value)),
            SearchKind::In { field, values } => (field.clone(), Query::any(values.iter().map(equal_to).collect())),
            SearchKind::Compare { field, op, value } => (field.clone(), compared_to(*op, value)),
        };
        self.span = terms.span;
        self.condition(&query, &[field])
    }

    fn time_limit(&mut self, op: Comparison, modifier: &str, span: Span) -> Result<Expr> {
        let time = self.analyzer.resolve(self.rows, &Name::new(TIME_FIELD, span))?;
        let limit = self.analyzer.time_modifier(modifier, span)?;
        self.analyzer.compare(op, &time, &limit)
    }
}

fn compared_to(op: BinaryOp, value: &SearchValue) -> Query {
    let (within, beyond) = (Bound::Included(value.text.clone()), Bound::Excluded(value.text.clone()));
    let range = |low, high| Query::Field(None, Test::Range(low, high));
    match op {
        BinaryOp::Less => range(Bound::Unbounded, beyond),
        BinaryOp::LessOrEqual => range(Bound::Unbounded, within),
        BinaryOp::Greater => range(beyond, Bound::Unbounded),
        BinaryOp::GreaterOrEqual => range(within, Bound::Unbounded),
        BinaryOp::NotEqual => Query::all(vec![Query::Field(None, Test::Exists), equal_to(value).negated()]),
        _ => equal_to(value),
    }
}

/// A value is a phrase only if it holds a space. Otherwise any of its words will do.
fn equal_to(value: &SearchValue) -> Query {
    let wanted = if value.text.contains(' ') { Wanted::Phrase { slop: 0 } } else { Wanted::Some(Minimum::default()) };
    let test = match Test::term(&escape_backslashes(&value.text), wanted) {
        Test::Words(words) => Test::Words(Words { quoted: value.quoted, ..words }),
        other => other,
    };
    Query::Field(None, test)
}

/// A backslash escapes only a wildcard here, so that a Windows path stays as it is.
fn escape_backslashes(text: &str) -> String {
    text.replace('\\', r"\\").replace(r"\\*", r"\*").replace(r"\\?", r"\?")
}
