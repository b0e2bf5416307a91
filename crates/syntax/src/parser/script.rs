//! Whole statements and their `SET` prefixes.

use super::name::Shape;
use super::{MAX_LENGTH, Parser};
use crate::ast::{ExplainMode, Script, Setting, Statement};
use crate::{Diagnostic, Name, Result, Span};

const EXPLAIN_MODES: [(&str, ExplainMode); 5] = [
    ("standard", ExplainMode::Standard),
    ("simple", ExplainMode::Simple),
    ("cost", ExplainMode::Cost),
    ("extended", ExplainMode::Extended),
    ("analyze", ExplainMode::Analyze),
];

const SQL_STATEMENTS: [&str; 11] =
    ["select", "with", "values", "create", "drop", "alter", "insert", "update", "delete", "truncate", "copy"];

const SQL_LISTINGS: [&str; 7] = ["tables", "columns", "functions", "create", "catalogs", "schemas", "databases"];

/// Parses any `SET` prefixes and the PPL statement after them.
pub fn parse(text: &str) -> Result<Script> {
    if text.len() > MAX_LENGTH {
        let message = format!("the query is {} bytes long, and the limit is {MAX_LENGTH}", text.len());
        return Err(Diagnostic::invalid(Span::default(), message));
    }
    let mut parser = Parser::new(text);
    let settings = parser.settings()?;
    let only_settings = parser.rest().is_empty() && !settings.is_empty();
    let statement = if only_settings { None } else { Some(parser.statement()?) };
    Ok(Script { settings, statement })
}

/// Parses the `SET` prefixes of a statement in PPL or SQL, and gives the offset at which the statement starts.
pub fn parse_settings(text: &str) -> Result<(Vec<Setting>, usize)> {
    let mut parser = Parser::new(text);
    Ok((parser.settings()?, parser.start))
}

/// False if the first words after any comments and `SET` prefixes start SQL.
pub fn is_ppl(text: &str) -> bool {
    let mut parser = Parser::new(text);
    parser.settings().is_err() || !parser.starts_sql()
}

impl Parser<'_> {
    fn settings(&mut self) -> Result<Vec<Setting>> {
        let mut settings = Vec::new();
        while self.at_keyword("set") && !self.at_comparison() {
            let start = self.start;
            self.expect_keyword("set")?;
            let name = self.name_or_string(Shape::Field, "the name of a setting")?;
            if !self.eat_keyword("to") {
                self.expect("=")?;
            }
            let value = self.loose_text("a value")?.value;
            let name = Name::new(name.text.to_lowercase(), name.span);
            settings.push(Setting { name, value, span: self.since(start) });
            if !self.rest().is_empty() {
                self.expect(";")?;
            }
        }
        Ok(settings)
    }

    fn statement(&mut self) -> Result<Statement> {
        let statement = if !self.at_comparison() && self.eat_keyword("explain") {
            let mode = if self.at_comparison() { None } else { self.eat_choice(&EXPLAIN_MODES) };
            Statement::Explain { mode: mode.unwrap_or(ExplainMode::Standard), query: self.query()? }
        } else {
            Statement::Query(self.query()?)
        };
        let closed = self.eat(";");
        if self.rest().is_empty() {
            Ok(statement)
        } else if closed {
            Err(self.expected("nothing after `;`").with_help("send one query at a time, with any `SET` before it"))
        } else {
            Err(self.expected("`|` or the end of the query"))
        }
    }

    fn starts_sql(&mut self) -> bool {
        if self.eat_keyword("show") {
            return self.at_any(&SQL_LISTINGS);
        }
        if self.eat_keyword("explain") {
            while self.eat_keyword("analyze") || self.eat_keyword("verbose") {}
            if !self.at_comparison() && self.eat_keyword("format") {
                self.skip_name(Shape::Field);
            }
        }
        let word = Shape::Operand.prefix(self.rest()).to_lowercase();
        self.at("(") || self.at("--") || (SQL_STATEMENTS.contains(&word.as_str()) && !self.at_comparison())
    }
}
