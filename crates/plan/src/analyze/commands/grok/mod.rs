//! `grok`: a regular expression in which `%{PATTERN:field}` stands for a well-known one.

use indexmap::{IndexMap, IndexSet};
use leeway_syntax::ast::{Extract, Text};
use leeway_syntax::{Diagnostic, Result};
use leeway_values::Type;
use leeway_values::pattern::{MAX_PATTERN_BYTES, Pattern};

use crate::analyze::{Analyzer, Pipeline};
use crate::ir::{Expr, ExprKind};

impl Analyzer<'_> {
    pub(super) fn grok(&mut self, rows: &mut Pipeline, grok: &Extract) -> Result<()> {
        let input = self.expr(rows, &grok.input)?;
        let Expansion { regex, fields, .. } = Expansion::of(&grok.pattern)?;
        let ty = Type::Struct(fields.iter().map(|field| (field.clone(), Type::String)).collect());
        let args = vec![self.cast(&input, &Type::String)?, Expr::string(regex)];
        let call = ExprKind::Call { function: "grok".to_owned(), args, blame: Some(self.blame(&input)) };
        let found = self.extend(rows, Expr::new(call, ty));
        for (index, field) in fields.iter().enumerate() {
            self.assign_last(rows, field, input.derive(found.clone().member(index, Type::String)));
        }
        Ok(())
    }
}

/// A field may have any name and several groups, so the groups of field 2 are named `f2x…`.
struct Expansion<'a> {
    written: &'a Text,
    definitions: IndexMap<&'static str, &'static str>,
    regex: String,
    fields: IndexSet<String>,
}

impl<'a> Expansion<'a> {
    fn of(written: &'a Text) -> Result<Expansion<'a>> {
        let lines = include_str!("definitions.txt").lines().filter(|line| !line.starts_with('#'));
        let definitions = lines.filter_map(|line| line.split_once(' ')).collect();
        let mut expansion = Expansion { written, definitions, regex: String::new(), fields: IndexSet::new() };
        expansion.expand(&written.value, true)?;
        Pattern::new(&expansion.regex)
            .map_err(|message| Diagnostic::invalid(written.span, message.replace(&expansion.regex, &written.value)))?;
        if expansion.fields.is_empty() {
            return Err(Diagnostic::invalid(written.span, "this pattern names no field, as %{WORD:name} does"));
        }
        Ok(expansion)
    }

    fn expand(&mut self, mut rest: &str, outermost: bool) -> Result<()> {
        while !rest.is_empty() && self.regex.len() <= MAX_PATTERN_BYTES {
            if let Some((reference, after)) = enclosed(rest, "%{", '}', |c| !c.is_whitespace() && c != '%') {
                self.reference(reference, outermost)?;
                rest = after;
            } else if let Some((field, after)) =
                enclosed(rest, "(?<", '>', |c| c.is_alphanumeric() || "_.@".contains(c))
            {
                self.open_group(Some(field));
                rest = after;
            } else {
                let mut characters = rest.chars();
                self.regex.extend(characters.by_ref().take(if rest.starts_with('\\') { 2 } else { 1 }));
                rest = characters.as_str();
            }
        }
        Ok(())
    }

    /// `PATTERN[:field[:type]]`. Every field is text, whatever the type.
    fn reference(&mut self, reference: &str, outermost: bool) -> Result<()> {
        let mut parts = reference.split([':', ';']);
        let name = parts.next().unwrap_or_default();
        let definition = *self.definitions.get(name).ok_or_else(|| {
            let unknown = Diagnostic::invalid(self.written.span, format!("unknown grok pattern `{name}`"));
            unknown.suggest(name, self.definitions.keys().copied())
        })?;
        self.open_group(parts.next().or(outermost.then_some(name)).filter(|field| !["", "UNWANTED"].contains(field)));
        self.expand(definition, false)?;
        self.regex.push(')');
        Ok(())
    }

    fn open_group(&mut self, field: Option<&str>) {
        let index = field.map(|field| self.fields.insert_full(field.to_owned()).0);
        let opening = index.map_or_else(|| "(?:".to_owned(), |index| format!("(?<f{index}x{}>", self.regex.len()));
        self.regex.push_str(&opening);
    }
}

/// What lies between an opening and a closing at the start of a text, and what follows.
fn enclosed<'t>(text: &'t str, opening: &str, closing: char, allowed: fn(char) -> bool) -> Option<(&'t str, &'t str)> {
    let text = text.strip_prefix(opening)?;
    let (inside, rest) = text.split_at(text.find(|c| c == closing || !allowed(c))?);
    Some((inside, rest.strip_prefix(closing)?)).filter(|_| inside.starts_with(|c: char| !c.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(pattern: &str) -> Pattern {
        Pattern::new(&Expansion::of(&Text { value: pattern.to_owned(), span: Default::default() }).unwrap().regex)
            .unwrap()
    }

    #[test]
    fn every_definition_takes_linear_time() {
        let any = Text { value: "%{WORD}".to_owned(), span: Default::default() };
        for name in Expansion::of(&any).unwrap().definitions.keys() {
            assert!(expanded(&format!("%{{{name}}}")).is_linear(), "{name}");
        }
    }

    #[test]
    fn definitions_match_their_texts() {
        for (name, yes, no) in [
            ("IP", "192.0.2.255", "192.0.2.256"),
            ("IPV6", "2001:db8:0:0:1:0:0:1", "10:15:57"),
            ("IPV6", "::ffff:192.0.2.1", "1:::2"),
            ("IPV6", "fe80::1%eth0", "fe80"),
            ("NUMBER", "-.5", "1."),
            ("TIMESTAMP_ISO8601", "2024-02-01T09:10:00.123+01:00", "2024-13-01T09:10"),
            ("URI", "https://ann@example.org:8080/a/b?c=d", "example.org/a"),
            ("COMBINEDAPACHELOG", r#"::1 - - [28/Sep/2022:10:15:57 -0700] "GET / HTTP/1.1" 200 - "-" "a \"b\"""#, "-"),
        ] {
            let pattern = expanded(&format!(r"\A%{{{name}}}\z"));
            assert_eq!([yes, no].map(|text| pattern.is_match(text).unwrap()), [true, false], "{name}");
        }
    }
}
