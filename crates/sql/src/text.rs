//! The SQL text: parsing it, and turning the parser's lines and columns into spans.

use std::collections::HashMap;

use leeway_syntax::{Diagnostic, MAX_DEPTH, Result, Span};
use sqlparser::ast::Statement;
use sqlparser::dialect::GenericDialect;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{self, Location, Token, Tokenizer};

/// The parser builds a chain such as `a + b + …` without recursing, but dropping it recurses.
const MAX_TOKENS_BESIDE_LISTS: usize = 10_000;

pub struct Text {
    whole: Span,
    /// The byte offset at which each token starts or ends.
    offsets: HashMap<Location, usize>,
}

impl Text {
    /// The one statement that begins at `start`. Each `?` is numbered as `$n`.
    pub fn parse(script: &str, start: usize) -> Result<(Text, Statement)> {
        let (sql, whole) = (&script[start..], Span::new(start, script.len()));
        let tokens = Tokenizer::new(&GenericDialect, sql).tokenize_with_location();
        let mut tokens = tokens.map_err(|error| Diagnostic::invalid(whole, error.to_string()))?;
        let mut wanted = tokens.iter().map(|token| token.span.start).peekable();
        let mut offsets = HashMap::new();
        let mut location = Location::new(1, 1);
        for (offset, character) in sql.char_indices() {
            while wanted.next_if(|wanted| *wanted <= location).is_some() {
                offsets.insert(location, start + offset);
            }
            location = if character == '\n' {
                Location::new(location.line + 1, 1)
            } else {
                Location::new(location.line, location.column + 1)
            };
        }
        let text = Text { whole, offsets };

        let listed = |token: &Token| {
            matches!(token, Token::Whitespace(_) | Token::Comma | Token::Number(..) | Token::SingleQuotedString(_))
        };
        if tokens.iter().filter(|token| !listed(&token.token)).count() > MAX_TOKENS_BESIDE_LISTS {
            return Err(Diagnostic::invalid(
                whole,
                format!("the query has more than {MAX_TOKENS_BESIDE_LISTS} words and operators"),
            ));
        }
        let marks = tokens.iter_mut().filter(|token| matches!(&token.token, Token::Placeholder(mark) if mark == "?"));
        marks.zip(1..).for_each(|(mark, number)| mark.token = Token::Placeholder(format!("${number}")));

        let mut parser =
            Parser::new(&GenericDialect).with_recursion_limit(MAX_DEPTH).with_tokens_with_locations(tokens);
        let mut statements = parser.parse_statements().map_err(|error| match error {
            ParserError::RecursionLimitExceeded => {
                Diagnostic::invalid(whole, format!("the query is nested more than {MAX_DEPTH} levels deep"))
            }
            ParserError::ParserError(message) | ParserError::TokenizerError(message) => {
                Diagnostic::invalid(text.span(parser.get_current_token().span), message)
            }
        })?;
        match (statements.pop(), statements.is_empty()) {
            (Some(statement), true) => Ok((text, statement)),
            _ => Err(Diagnostic::invalid(whole, "expected one statement")),
        }
    }

    pub fn whole(&self) -> Span {
        self.whole
    }

    pub fn span(&self, span: tokenizer::Span) -> Span {
        let offset = |location| self.offsets.get(&location).copied();
        Span::new(offset(span.start).unwrap_or(self.whole.start), offset(span.end).unwrap_or(self.whole.end))
    }
}
