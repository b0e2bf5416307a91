//! Recursive descent, with no separate lexer: what a token is depends on where it stands (`logs-*`, `1h`, keywords
//! as names). The parser looks a few tokens ahead but never parses anything twice, so its time is linear.

mod aggregating;
mod call;
mod charting;
mod combining;
mod expr;
mod extracting;
mod literal;
mod name;
mod opening;
mod option;
mod pipeline;
mod rows;
mod scan;
mod script;

pub use pipeline::command_names;
pub use script::{is_ppl, parse, parse_settings};

use crate::{Diagnostic, Result};

/// The most bytes in a query.
pub const MAX_LENGTH: usize = 1 << 20;

/// The most levels of brackets, calls and operators, so that later passes may recurse over the tree.
pub const MAX_DEPTH: usize = 100;

/// The most commands in a query, those of its subsearches included.
pub const MAX_COMMANDS: usize = 1000;

struct Parser<'a> {
    text: &'a str,
    /// Where the next token starts.
    start: usize,
    /// Where the last token ended.
    end: usize,
    /// The levels above what is being parsed.
    depth: usize,
    /// The deepest level in the current expression. It grows when an operator takes what came before as its operand.
    deepest: usize,
    commands: usize,
    parameters: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        let mut parser = Self { text, start: 0, end: 0, depth: 0, deepest: 0, commands: 0, parameters: 0 };
        parser.advance(0);
        parser
    }

    /// Parses something one level further down the tree.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        self.reach(self.depth)?;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn reach(&mut self, depth: usize) -> Result<()> {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_DEPTH {
            let message = format!("the query is nested more than {MAX_DEPTH} levels deep");
            return Err(Diagnostic::invalid(self.next_span(), message)
                .with_help("each bracket, call and chained operator is a level; compute parts of it with `eval`"));
        }
        Ok(())
    }

    /// One or more items with commas between them.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// One or more items, for as long as a comma follows or `more` sees another.
    fn loose_list<T>(
        &mut self,
        more: impl Fn(&mut Self) -> bool,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") || more(self) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn parenthesized<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let parsed = parse(self)?;
        self.expect(")")?;
        Ok(parsed)
    }

    /// Parses what follows `keyword`, if that is next.
    fn after<T>(&mut self, keyword: &str, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.eat_keyword(keyword).then(|| parse(self)).transpose()
    }
}
