//! `rex`, `parse`, `regex` and `spath`.

use leeway_syntax::ast::{Extract, Regex, Rex, RexMode, Spath, Text};
use leeway_syntax::{Diagnostic, Result};
use leeway_values::Type;
use leeway_values::pattern::Pattern;

use crate::analyze::{Analyzer, Pipeline};
use crate::ir::Expr;

/// The most matches that `rex` keeps, as in OpenSearch.
const MAX_MATCHES: usize = 10;

impl Analyzer<'_> {
    pub(super) fn rex(&mut self, rows: &mut Pipeline, rex: &Rex) -> Result<()> {
        let input = self.resolve(rows, &rex.field)?;
        let text = self.cast(&input, &Type::String)?;
        if rex.mode == RexMode::Sed {
            let edited =
                sed(text, &rex.pattern, |args| self.search_with("regex_replace_nth", args, Type::String, &input))?;
            self.assign_last(rows, &rex.field.text, input.derive(edited));
            return Ok(());
        }
        if rex.max_match > MAX_MATCHES {
            return Err(Diagnostic::invalid(rex.pattern.span, format!("max_match may be at most {MAX_MATCHES}")));
        }
        let pattern = Expr::string(&rex.pattern.value);
        for group in group_names(&rex.pattern)? {
            let mut args = vec![text.clone(), pattern.clone(), Expr::string(&group)];
            let value = match rex.max_match {
                1 => self.search_with("regex_group", args, Type::String, &input),
                most => {
                    args.push(Expr::integer(if most == 0 { MAX_MATCHES } else { most } as i64));
                    self.search_with("regex_groups", args, Type::array(Type::String), &input)
                }
            };
            self.assign_last(rows, &group, input.derive(value));
        }
        if let Some(offsets) = &rex.offset_field {
            let places = self.search_with("regex_offsets", vec![text, pattern], Type::String, &input);
            self.assign_last(rows, &offsets.text, input.derive(places));
        }
        Ok(())
    }

    /// The pattern must match the whole value, and a miss gives empty text.
    pub(super) fn parse(&mut self, rows: &mut Pipeline, parse: &Extract) -> Result<()> {
        let input = self.expr(rows, &parse.input)?;
        let whole = format!(r"\A(?:{})\z", parse.pattern.value);
        let groups = group_names(&parse.pattern)?;
        let text = self.cast(&input, &Type::String)?;
        for group in groups {
            let args = vec![text.clone(), Expr::string(&whole), Expr::string(&group)];
            let found = self.search_with("regex_group", args, Type::String, &input);
            self.assign_last(rows, &group, input.derive(found.or_else(Expr::string(""))));
        }
        Ok(())
    }

    pub(super) fn regex(&mut self, rows: &mut Pipeline, regex: &Regex) -> Result<()> {
        let input = self.resolve(rows, &regex.field)?;
        compile(&regex.pattern)?;
        let pattern = Expr::string(&regex.pattern.value);
        let matches = self.any_element(&input, &Type::String, |this, text| {
            Ok(this.search_with("regexp_match", vec![text, pattern], Type::Boolean, &input))
        })?;
        rows.filter(if regex.negated { !matches } else { matches });
        Ok(())
    }

    pub(super) fn spath(&mut self, rows: &mut Pipeline, spath: &Spath) -> Result<()> {
        let input = self.resolve(rows, &spath.input)?;
        let text = input.shown().text();
        let value = match &spath.path {
            Some(path) => Expr::call("json_path", vec![text, Expr::string(&path.value)], Type::String),
            None => Expr::call("json_flatten", vec![text], Type::Map),
        };
        self.assign_last(rows, &spath.output.text, input.derive(value));
        Ok(())
    }
}

fn compile(pattern: &Text) -> Result<Pattern> {
    Pattern::new(&pattern.value).map_err(|message| Diagnostic::invalid(pattern.span, message))
}

fn group_names(pattern: &Text) -> Result<Vec<String>> {
    let names: Vec<_> = compile(pattern)?.group_names().map(str::to_owned).collect();
    if names.is_empty() {
        return Err(Diagnostic::invalid(pattern.span, "this pattern has no named group, such as (?<name>…)"));
    }
    Ok(names)
}

/// `s/pattern/replacement/flags` or `y/from/to/`.
fn sed(text: Expr, script: &Text, replace: impl FnOnce(Vec<Expr>) -> Expr) -> Result<Expr> {
    let wrong = || Diagnostic::invalid(script.span, "expected s/pattern/replacement/[g|n] or y/from/to/");
    let parts = split_at_slashes(&script.value);
    match &parts.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["s", pattern, replacement, flags] => {
            let pattern = if flags.contains('i') { format!("(?i){pattern}") } else { (*pattern).to_owned() };
            compile(&Text { value: pattern.clone(), span: script.span })?;
            let nth = match flags.replace('i', "").as_str() {
                // Unlike sed, OpenSearch replaces every match when there are no flags.
                _ if flags.is_empty() => 0,
                "" => 1,
                "g" => 0,
                digits => digits.parse::<u32>().map_err(|_| wrong())?,
            };
            let args = vec![text, Expr::string(pattern), Expr::string(*replacement), Expr::integer(nth.into())];
            Ok(replace(args))
        }
        ["y", from, to, ""] => {
            Ok(Expr::call("translate", vec![text, Expr::string(*from), Expr::string(*to)], Type::String))
        }
        _ => Err(wrong()),
    }
}

/// `\/` is a slash within a part.
fn split_at_slashes(script: &str) -> Vec<String> {
    let (mut parts, mut part) = (Vec::new(), String::new());
    let mut characters = script.chars();
    while let Some(character) = characters.next() {
        match character {
            '/' => parts.push(std::mem::take(&mut part)),
            '\\' => match characters.next() {
                Some('/') => part.push('/'),
                escaped => part.extend(['\\'].into_iter().chain(escaped)),
            },
            other => part.push(other),
        }
    }
    parts.push(part);
    parts
}
