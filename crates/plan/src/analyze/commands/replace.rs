use itertools::Itertools;
use leeway_syntax::ast::{Replace, Text};
use leeway_syntax::{Diagnostic, Result};
use leeway_values::Type;
use leeway_values::pattern::Pattern;

use crate::analyze::{Analyzer, Pipeline};
use crate::ir::Expr;

/// The most replacements in one command, over all its fields.
const MAX_REPLACEMENTS: usize = 1_000;

impl Analyzer<'_> {
    pub(super) fn replace(&mut self, rows: &mut Pipeline, replace: &Replace) -> Result<()> {
        let fields = replace.fields.iter().unique_by(|field| &field.text).collect_vec();
        if let Some((pattern, _)) = replace.pairs.get(MAX_REPLACEMENTS / fields.len().max(1)) {
            let message = format!("`replace` takes at most {MAX_REPLACEMENTS} pairs, counted once for each field");
            return Err(Diagnostic::invalid(pattern.span, message));
        }
        let pairs = replace.pairs.iter().filter(|(pattern, _)| !pattern.value.is_empty());
        let pairs = pairs.map(|(pattern, replacement)| as_regex(pattern, replacement)).collect::<Result<Vec<_>>>()?;
        for field in fields {
            let input = self.resolve(rows, field)?;
            let mut text = self.cast(&input, &Type::String)?;
            for (pattern, replacement) in &pairs {
                let args = vec![text, Expr::string(pattern), Expr::string(replacement)];
                text = self.extend(rows, Expr::call("replace", args, Type::String));
            }
            self.assign(rows, &field.text, input.derive(text));
        }
        Ok(())
    }
}

/// A pattern with a `*` must match the whole value. Any other is replaced wherever it occurs.
fn as_regex(pattern: &Text, replacement: &Text) -> Result<(String, String)> {
    let pair = if pattern.value.contains('*') {
        let (found, written) = (between_wildcards(pattern)?, between_wildcards(replacement)?);
        if written.len() != 1 && written.len() != found.len() {
            let message = "a replacement must have as many wildcards as its pattern, or none";
            return Err(Diagnostic::invalid(replacement.span, message));
        }
        let join = |parts: Vec<String>, wildcard: fn(usize) -> String| -> String {
            let wildcards = (1..parts.len()).map(wildcard);
            itertools::interleave(parts.iter().map(|part| escaped(part)), wildcards).collect()
        };
        let whole = format!(r"(?s)\A{}\z", join(found, |number| format!("(?<w{number}>.*?)")));
        (whole, join(written, |number| format!("${{w{number}}}")))
    } else {
        (escaped(&pattern.value), escaped(&replacement.value))
    };
    Pattern::new(&pair.0).map_err(|message| Diagnostic::invalid(pattern.span, message))?;
    Ok(pair)
}

/// The text around each `*`. A backslash makes the next character plain.
fn between_wildcards(text: &Text) -> Result<Vec<String>> {
    let (mut parts, mut part, mut characters) = (Vec::new(), String::new(), text.value.chars());
    while let Some(character) = characters.next() {
        match character {
            '*' => parts.push(std::mem::take(&mut part)),
            '\\' => part.push(
                characters.next().ok_or_else(|| Diagnostic::invalid(text.span, "this ends in a lone backslash"))?,
            ),
            other => part.push(other),
        }
    }
    parts.push(part);
    Ok(parts)
}

/// Plain text, as a regular expression or as its replacement.
fn escaped(text: &str) -> String {
    text.chars()
        .flat_map(|plain| r"\.^$|?*+()[]{}".contains(plain).then_some('\\').into_iter().chain([plain]))
        .collect()
}
