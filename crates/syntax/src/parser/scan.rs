//! The cursor: symbols, keywords, comments, and saying what was expected.

use super::Parser;
use super::name::Shape;
use crate::{Diagnostic, Result, Span};

pub(super) const SMART_QUOTES: [char; 6] = ['“', '”', '„', '‘', '’', '‚'];

impl<'a> Parser<'a> {
    pub(super) fn rest(&self) -> &'a str {
        &self.text[self.start..]
    }

    /// Takes a token of `length` bytes, and the white space and comments after it.
    pub(super) fn advance(&mut self, length: usize) -> Span {
        let span = Span::new(self.start, self.start + length);
        self.end = span.end;
        self.start = self.text.len() - skip_blanks(&self.text[span.end..]).len();
        span
    }

    /// From `start` to the end of the last token.
    pub(super) fn since(&self, start: usize) -> Span {
        Span::new(start, self.end.max(start))
    }

    pub(super) fn source(&self, span: Span) -> &'a str {
        &self.text[span.start..span.end]
    }

    /// Looks ahead, and then puts the cursor back.
    pub(super) fn peek<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        let place = (self.start, self.end);
        let seen = look(self);
        (self.start, self.end) = place;
        seen
    }

    /// Moves the cursor only if `take` finds what it looks for.
    pub(super) fn attempt<T>(&mut self, take: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let place = (self.start, self.end);
        let taken = take(self);
        if taken.is_none() {
            (self.start, self.end) = place;
        }
        taken
    }

    pub(super) fn at(&self, symbol: &str) -> bool {
        self.rest().starts_with(symbol)
    }

    pub(super) fn eat(&mut self, symbol: &str) -> bool {
        self.at(symbol).then(|| self.advance(symbol.len())).is_some()
    }

    pub(super) fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    /// The next word, if it may be a keyword: not part of a dotted name or a pattern.
    pub(super) fn word(&self) -> &'a str {
        let word = Shape::Operand.prefix(self.rest());
        if self.rest()[word.len()..].starts_with(['.', '*']) { "" } else { word }
    }

    pub(super) fn at_keyword(&self, keyword: &str) -> bool {
        // The first test spares scanning a long word once for each keyword.
        self.rest().get(..keyword.len()).is_some_and(|next| next.eq_ignore_ascii_case(keyword))
            && self.word().len() == keyword.len()
    }

    pub(super) fn at_any(&self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.at_keyword(keyword))
    }

    pub(super) fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.at_keyword(keyword).then(|| self.advance(keyword.len())).is_some()
    }

    pub(super) fn expect_keyword(&mut self, keyword: &str) -> Result<()> {
        self.choice(&[(keyword, ())])
    }

    /// The meaning of the next word, if it is in the table.
    pub(super) fn eat_choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(keyword, _)| self.eat_keyword(keyword)).map(|(_, meaning)| *meaning)
    }

    pub(super) fn choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        self.eat_choice(choices).ok_or_else(|| {
            let keywords: Vec<_> = choices.iter().map(|(keyword, _)| *keyword).collect();
            self.expected(&one_of(&keywords)).suggest(self.word(), keywords)
        })
    }

    pub(super) fn at_command_end(&self) -> bool {
        self.rest().is_empty() || self.rest().starts_with(['|', ']', ';'])
    }

    /// The next word or character.
    pub(super) fn next_span(&self) -> Span {
        let first = self.rest().chars().next().map_or(0, char::len_utf8);
        Span::new(self.start, self.start + Shape::Field.prefix(self.rest()).len().max(first))
    }

    pub(super) fn expected(&self, what: &str) -> Diagnostic {
        let span = self.next_span();
        let found = self.source(span);
        if found.is_empty() {
            let message = format!("expected {what}, but the query ends here");
            return Diagnostic::invalid(Span::new(self.end, self.end), message);
        }
        if self.at("/*") {
            return Diagnostic::invalid(Span::new(span.start, span.start + 2), "this comment has no closing `*/`");
        }
        if found.starts_with(SMART_QUOTES) {
            return Diagnostic::invalid(span, format!("`{found}` is a smart quote, as word processors write them"))
                .with_help("use plain quotes: ' or \"");
        }
        let found = if self.at_string() { "a string".to_owned() } else { quote(found) };
        Diagnostic::invalid(span, format!("expected {what}, found {found}"))
    }
}

/// Skips white space and comments. A comment that is never closed stays, to be reported.
fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        if text.starts_with("//") {
            text = text.trim_start_matches(|c| c != '\n' && c != '\r');
        } else if let Some((_, after)) = text.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            text = after;
        } else {
            return text;
        }
    }
}

/// The longest start of `text` whose characters all pass.
pub(super) fn prefix(text: &str, passes: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !passes(c)).unwrap_or(text.len())]
}

/// The user's text, fit for a message.
pub(super) fn quote(text: &str) -> String {
    const LONGEST: usize = 60;
    let shown = &text[..text.floor_char_boundary(LONGEST)];
    format!("`{}{}`", shown.escape_debug(), if shown.len() < text.len() { "…" } else { "" })
}

/// "`a`, `b` or `c`"
pub(super) fn one_of(words: &[&str]) -> String {
    match words {
        [] => String::new(),
        [only] => format!("`{only}`"),
        [others @ .., last] => format!("`{}` or `{last}`", others.join("`, `")),
    }
}
