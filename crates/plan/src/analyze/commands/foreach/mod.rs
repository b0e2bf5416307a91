//! `foreach`: an `eval` for each of some fields, or for each element of an array.

mod elements;
mod template;

use itertools::Itertools;
use leeway_syntax::ast::{ExprKind as Ast, Foreach, ForeachMode, Literal};
use leeway_syntax::{Diagnostic, Name, Result, Span};

use super::fields::captures;
use crate::analyze::{Analyzer, Pipeline};
use template::{Meaning, Placeholders};

/// The most assignments that one command may unfold into.
const MAX_ASSIGNMENTS: usize = 10_000;

impl Analyzer<'_> {
    pub(super) fn foreach(&mut self, rows: &mut Pipeline, foreach: &Foreach, span: Span) -> Result<()> {
        if foreach.mode != ForeachMode::Multifield {
            return self.foreach_element(rows, foreach, span);
        }
        let (mut patterns, mut fields) = (Vec::new(), Vec::new());
        for target in &foreach.targets {
            let pattern = match &target.kind {
                Ast::Field(name) => name.clone(),
                Ast::Literal(Literal::String(text)) => Name::new(text, target.span),
                _ => {
                    return Err(
                        Diagnostic::invalid(target.span, "expected a field").with_help("for an array, give a mode=")
                    );
                }
            };
            fields.extend(self.matching(rows, &pattern, false)?.into_iter().map(|field| field.name));
            patterns.push(pattern.text);
        }
        // A field that is named outright has no matched part.
        patterns.sort_by_key(|pattern| pattern.contains('*'));
        let fields = fields.into_iter().unique().collect_vec();
        if fields.len() * foreach.assignments.len() > MAX_ASSIGNMENTS {
            return Err(Diagnostic::invalid(span, format!("this would make more than {MAX_ASSIGNMENTS} assignments")));
        }
        for field in &fields {
            let parts = patterns.iter().find_map(|pattern| captures(pattern, field)).unwrap_or_default();
            let segments =
                parts.iter().zip(1..).map(|(part, n)| (format!("MATCHSEG{n}"), Meaning::Text((*part).to_owned())));
            let whole = [("FIELD", Meaning::Field(field.clone())), ("MATCHSTR", Meaning::Text(parts.concat()))];
            let meanings = whole.into_iter().map(|(name, meaning)| (name.to_owned(), meaning)).chain(segments);
            self.eval(rows, &Placeholders::new(meanings, foreach).fill(&foreach.assignments))?;
        }
        Ok(())
    }
}
