//! Reads a statement in either language. SQL is translated to PPL's syntax tree, so the one analyzer gives it the same
//! drift rules, and `ppl('…')` within it is simply the start of a pipeline. It knows nothing of types or data.

mod expr;
mod function;
mod query;
mod select;
mod table;
mod text;

use leeway_syntax::ast::{ExplainMode, Query, Script, Statement};
use leeway_syntax::{Diagnostic, MAX_COMMANDS, MAX_DEPTH, Result, Span};
use sqlparser::ast as sql;

use text::Text;

pub use leeway_syntax::CATALOG;

/// Indices are the tables of this one schema, in the one catalog.
pub const SCHEMA: &str = "public";

/// A statement is PPL or SQL, told apart by its first word.
pub fn parse(text: &str) -> Result<Script> {
    if leeway_syntax::is_ppl(text) || text.len() > leeway_syntax::MAX_LENGTH {
        return leeway_syntax::parse(text);
    }
    let (settings, start) = leeway_syntax::parse_settings(text)?;
    let (text, statement) = Text::parse(text, start)?;
    let mut translator = Translator { text, tables: Vec::new(), depth: 0, commands: 0 };
    Ok(Script { settings, statement: Some(translator.statement(&statement)?) })
}

/// Parses a query that stands at `start` of some longer text, so that its spans point into that.
pub fn parse_query_at(query: &str, start: usize) -> Result<Query> {
    match parse(&(" ".repeat(start) + query))? {
        Script { settings, statement: Some(Statement::Query(query)) } if settings.is_empty() => Ok(query),
        _ => Err(Diagnostic::invalid(
            Span::new(start, start + query.len()),
            "expected a query here, with no SET or explain",
        )),
    }
}

struct Translator {
    text: Text,
    /// The tables that `WITH` has defined, innermost last, each with its number of commands.
    tables: Vec<(String, Query, usize)>,
    depth: usize,
    commands: usize,
}

impl Translator {
    fn statement(&mut self, statement: &sql::Statement) -> Result<Statement> {
        match statement {
            sql::Statement::Query(query) => self.query(query).map(Statement::Query),
            sql::Statement::Explain { analyze, statement, .. } if let sql::Statement::Query(query) = &**statement => {
                let mode = if *analyze { ExplainMode::Analyze } else { ExplainMode::Standard };
                Ok(Statement::Explain { mode, query: self.query(query)? })
            }
            sql::Statement::ShowTables { .. } => Err(Diagnostic::unsupported(
                self.text.whole(),
                "to list the indices, write `SELECT table_name FROM information_schema.tables`",
            )),
            _ => Err(Diagnostic::unsupported(
                self.text.whole(),
                "only queries are supported: SQL cannot create, change or copy data",
            )),
        }
    }

    /// Translates something nested, within the limit that PPL has.
    fn nested<T>(&mut self, span: Span, translate: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Diagnostic::invalid(span, format!("the query is nested more than {MAX_DEPTH} levels deep")));
        }
        self.depth += 1;
        let result = translate(self);
        self.depth -= 1;
        result
    }

    fn count(&mut self, commands: usize) -> Result<()> {
        self.commands += commands;
        if self.commands > MAX_COMMANDS {
            return Err(Diagnostic::invalid(
                self.text.whole(),
                format!("the query has more than {MAX_COMMANDS} clauses"),
            ));
        }
        Ok(())
    }

    /// Refuses the first of these features that the query uses.
    fn refuse<const N: usize>(&self, features: [(bool, &str); N]) -> Result<()> {
        features
            .into_iter()
            .find(|(used, _)| *used)
            .map_or(Ok(()), |(_, feature)| Err(unsupported(self.text.whole(), feature)))
    }
}

fn unsupported(span: Span, feature: &str) -> Diagnostic {
    Diagnostic::unsupported(span, format!("{feature} is not supported in SQL"))
        .with_help("PPL can be used as a table: SELECT * FROM ppl('source=…')")
}
