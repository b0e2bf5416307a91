//! `fields`, `rename` and `eval`.

use std::collections::HashSet;

use leeway_syntax::ast::{Assignment, Fields, Rename};
use leeway_syntax::{Diagnostic, Name, Result, Span};
use leeway_values::ancestors;

use crate::analyze::scope::{Field, Scope};
use crate::analyze::{Analyzer, Pipeline};

impl Analyzer<'_> {
    pub(super) fn fields(&mut self, rows: &mut Pipeline, command: &Fields, span: Span) -> Result<()> {
        let mut chosen = Vec::new();
        for name in &command.fields {
            chosen.extend(self.matching(rows, name, command.with_children)?);
        }
        let mut names = HashSet::new();
        chosen.retain(|field| names.insert(field.name.clone()));
        if command.exclude {
            rows.scope.fields.retain(|field| {
                !names.contains(&field.name) && !field.qualified.iter().any(|name| names.contains(name))
            });
        } else if command.fields.iter().any(|name| name.text == "*") {
            rows.scope.fields = chosen;
        } else {
            rows.scope = Scope::closed(chosen);
        }
        // Where only some fields were typed, there may be others that no later command needs.
        let complete = rows.scope.sources.iter().all(|open| self.sources[open.source].demand.all);
        if complete && rows.scope.listed().next().is_none() {
            return Err(Diagnostic::invalid(span, "this leaves no field"));
        }
        Ok(())
    }

    /// The field with a name, or those that match a pattern. A pattern with a dot reaches into structs.
    pub(in crate::analyze) fn matching(
        &mut self,
        rows: &Pipeline,
        name: &Name,
        with_children: bool,
    ) -> Result<Vec<Field>> {
        if !name.text.contains('*') {
            let operand = self.resolve(rows, name)?;
            // `a.id` is shown under the field's own name.
            let known = rows.scope.field(&name.text).map(|field| Field { listed: true, ..field.clone() });
            return Ok(vec![known.unwrap_or_else(|| Field::new(&name.text, operand))]);
        }
        let candidates = if name.text != "*" || with_children {
            rows.scope.with_descendants()
        } else {
            rows.scope.listed().cloned().collect()
        };
        Ok(candidates.into_iter().filter(|field| captures(&name.text, &field.name).is_some()).collect())
    }

    /// As in OpenSearch, renaming a field that is not there only removes the target.
    pub(super) fn rename(&mut self, rows: &mut Pipeline, Rename { from, to }: &Rename) -> Result<()> {
        if from.text.matches('*').count() != to.text.matches('*').count() {
            return Err(Diagnostic::invalid(
                from.span.to(to.span),
                "both names must have the same number of wildcards",
            ));
        }
        let mut renamed = Vec::new();
        if from.text.contains('*') {
            let candidates = if from.text.contains('.') {
                rows.scope.with_descendants()
            } else {
                rows.scope.listed().cloned().collect()
            };
            let mut taken = HashSet::new();
            for field in &candidates {
                // A member goes with its object.
                let moved = rows.scope.field(&field.name).is_none_or(|own| !own.listed)
                    && ancestors(&field.name).any(|ancestor| taken.contains(ancestor));
                let target = captures(&from.text, &field.name).filter(|_| !moved).map(|parts| fill(&to.text, &parts));
                let target = target.filter(|_| taken.insert(field.name.as_str()));
                renamed.extend(target.map(|target| (field.name.clone(), Field::new(target, field.operand.clone()))));
            }
        } else if let Some(operand) = self.resolve_if_known(rows, from) {
            let old = rows.scope.field(&from.text).map_or(&from.text, |field| &field.name);
            renamed.push((old.clone(), Field::new(&to.text, operand)));
        } else {
            rows.scope.remove(&to.text);
        }
        let is_source = |name: &str| renamed.iter().any(|(old, _)| old == name);
        rows.scope
            .fields
            .retain(|field| is_source(&field.name) || renamed.iter().all(|(_, new)| new.name != field.name));
        let places: Vec<_> =
            renamed.iter().map(|(old, _)| rows.scope.fields.iter().position(|field| field.name == *old)).collect();
        for (place, (_, field)) in places.into_iter().zip(renamed) {
            match place {
                Some(place) => rows.scope.fields[place] = field,
                None => rows.scope.fields.push(field),
            }
        }
        Ok(())
    }

    pub(super) fn eval(&mut self, rows: &mut Pipeline, assignments: &[Assignment]) -> Result<()> {
        for Assignment { field, value } in assignments {
            let operand = self.expr(rows, value)?;
            self.assign_last(rows, &field.text, operand);
        }
        Ok(())
    }
}

/// What each `*` of a pattern stands for in a name, if the name matches.
pub fn captures<'a>(pattern: &str, name: &'a str) -> Option<Vec<&'a str>> {
    let mut literals = pattern.split('*');
    let mut rest = name.strip_prefix(literals.next()?)?;
    let Some(last) = literals.next_back() else { return rest.is_empty().then(Vec::new) };
    rest = rest.strip_suffix(last)?;
    let mut parts = Vec::new();
    for literal in literals {
        let (part, after) = rest.split_once(literal)?;
        parts.push(part);
        rest = after;
    }
    parts.push(rest);
    Some(parts)
}

fn fill(pattern: &str, parts: &[&str]) -> String {
    itertools::interleave(pattern.split('*'), parts.iter().copied()).collect()
}
