//! What Tab offers, and when Enter runs a statement.

use std::time::Duration;

use arrow::datatypes::{DataType, Fields};
use itertools::Itertools;
use leeway_engine::Settings;
use rustyline::completion::Completer;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Context, Helper};
use tokio::runtime::Runtime;

use super::lines::Outline;
use crate::Backend;
use crate::output::text;

/// Finding fields may mean reading an index, and Tab must not hang.
const PATIENCE: Duration = Duration::from_secs(2);
const OPENINGS: [&str; 8] = ["source=", "describe ", "explain ", "search ", "select ", "set ", "show ", "makeresults"];
const META: [&str; 4] = [".format ", ".help", ".indices", ".quit"];
const BEFORE_INDEX: [&str; 6] = ["source", "index", "describe", "drift", "lookup", "from"];

pub struct Completion<'a> {
    pub runtime: &'a Runtime,
    pub backend: &'a Backend,
}

impl Completer for Completion<'_> {
    type Candidate = String;

    fn complete(&self, line: &str, at: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let typed = &line[..at];
        let outline = Outline::of(typed);
        let start = match outline.quote {
            Some(('`', opened)) => opened,
            Some(_) => return Ok((at, Vec::new())),
            None => typed.trim_end_matches(is_in_name).len(),
        };
        let (before, word) = typed.split_at(start);
        let word = word.trim_start_matches('`').to_lowercase();
        let candidates = self.candidates(before, &outline, word.is_empty()).into_iter();
        let matching =
            candidates.filter(|candidate| candidate.trim_start_matches('`').to_lowercase().starts_with(&word));
        Ok((start, matching.filter(|candidate| text::printable(candidate) == *candidate).unique().collect()))
    }
}

impl Completion<'_> {
    fn candidates(&self, before: &str, outline: &Outline, nothing_typed: bool) -> Vec<String> {
        let words = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect();
        let command = before.get(outline.pipes.last().map_or(0, |pipe| pipe + 1)..).unwrap_or_default().trim();
        let last_word = command.trim_end_matches(['=', ' ']).rsplit(|c| !is_in_name(c)).next().unwrap_or_default();
        match last_word.to_lowercase().as_str() {
            _ if before.trim().is_empty() => words(&[&OPENINGS[..], &META].concat()),
            _ if command.is_empty() => leeway_syntax::command_names().map(|name| format!("{name} ")).collect(),
            _ if command.ends_with(['[', ';']) => words(&OPENINGS),
            "set" => Settings::NAMES.iter().map(|name| format!("{name}=")).collect(),
            "show" => words(&["datasources", "drift ", "tables", "warnings"]),
            ".format" => words(&["csv", "json", "ndjson", "table"]),
            ".help" => functions().map(str::to_owned).collect(),
            word if BEFORE_INDEX.contains(&word) => {
                self.soon(self.backend.indices()).unwrap_or_default().iter().map(|name| quoted(name)).collect()
            }
            _ if nothing_typed => self.fields(before, outline),
            _ => self.fields(before, outline).into_iter().chain(functions().map(|name| format!("{name}("))).collect(),
        }
    }

    /// The fields that reach the command being typed: the columns of the commands before it.
    fn fields(&self, before: &str, outline: &Outline) -> Vec<String> {
        let subsearch =
            outline.brackets.iter().rfind(|at| before.get(**at..).is_some_and(|rest| rest.starts_with('[')));
        let start = subsearch.map_or(0, |at| at + 1);
        let input = match outline.pipes.last() {
            Some(pipe) if *pipe >= start => before.get(start..*pipe),
            _ => before.get(start..).and_then(|opening| opening.split_whitespace().next()),
        };
        let mut paths = Vec::new();
        if let Some(schema) = input.and_then(|input| self.soon(self.backend.schema(&format!("{input} | head 1")))) {
            add_paths(schema.fields(), "", &mut paths);
        }
        paths
    }

    fn soon<T>(&self, work: impl Future<Output = Result<T, String>>) -> Option<T> {
        self.runtime.block_on(async { tokio::time::timeout(PATIENCE, work).await.ok()?.ok() })
    }
}

fn functions() -> impl Iterator<Item = &'static str> {
    let names = leeway_plan::functions::all().flat_map(|function| function.names.iter().copied());
    names.filter(|name| name.starts_with(char::is_alphabetic)).sorted()
}

fn add_paths(fields: &Fields, parent: &str, paths: &mut Vec<String>) {
    for field in fields {
        let path = format!("{parent}{}", field.name());
        paths.push(quoted(&path));
        if let DataType::Struct(children) = field.data_type() {
            add_paths(children, &format!("{path}."), paths);
        }
    }
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '.' | '@' | '-')
}

/// A name as a query must spell it.
pub fn quoted(name: &str) -> String {
    let plain = name.chars().all(is_in_name) && name.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | '@'));
    if plain { name.to_owned() } else { format!("`{}`", name.replace('`', "``")) }
}

impl Validator for Completion<'_> {
    /// An empty line ends a statement whatever is open, so that the parser can say what is wrong.
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let goes_on = Outline::of(context.input()).is_unfinished() && !context.input().ends_with('\n');
        Ok(if goes_on { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

impl rustyline::hint::Hinter for Completion<'_> {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Completion<'_> {}

impl Helper for Completion<'_> {}
