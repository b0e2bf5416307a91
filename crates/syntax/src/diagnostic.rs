//! What is wrong with a query, and where.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use crate::Span;

pub type Result<T> = std::result::Result<T, Diagnostic>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiagnosticKind {
    /// The query is wrong.
    Invalid,
    /// The query names something that is not there.
    NotFound,
    /// The query is PPL, but asks for something that Leeway does not do.
    Unsupported,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub kind: DiagnosticKind,
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
}

/// How many characters of a long line are shown before the place, in it, and after it.
const WINDOW: usize = 50;

impl Diagnostic {
    pub fn invalid(span: Span, message: impl Into<String>) -> Self {
        Self { kind: DiagnosticKind::Invalid, span, message: message.into(), help: None }
    }

    pub fn not_found(span: Span, message: impl Into<String>) -> Self {
        Self { kind: DiagnosticKind::NotFound, ..Self::invalid(span, message) }
    }

    pub fn unsupported(span: Span, message: impl Into<String>) -> Self {
        Self { kind: DiagnosticKind::Unsupported, ..Self::invalid(span, message) }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Makes "did you mean `x`?" the help if a candidate is close to `wrong`, and otherwise changes nothing.
    pub fn suggest<'a>(self, wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(wrong, candidates) {
            Some(name) => self.with_help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    /// The message, the line of `query` with the place underlined, and the help.
    pub fn render(&self, query: &str) -> String {
        let (head, tail) = query.split_at(query.floor_char_boundary(self.span.start));
        let before = head.rsplit('\n').next().unwrap_or_default();
        let line = tail.lines().next().unwrap_or_default();
        let (place, after) = line.split_at(line.floor_char_boundary(self.span.end.saturating_sub(head.len())));

        let (before, after) = match first_chars(place) {
            shown if shown.ends_with('…') => (last_chars(before), String::new()),
            _ => (last_chars(before), first_chars(after)),
        };
        let place = first_chars(place);
        let number = (head.matches('\n').count() + 1).to_string();
        let gutter = " ".repeat(number.len());
        let (indent, carets) = (" ".repeat(before.width()), "^".repeat(place.width().max(1)));
        let mut text = format!("{}\n {number} | {before}{place}{after}\n {gutter} | {indent}{carets}", self.message);
        if let Some(help) = &self.help {
            text.push_str("\nhelp: ");
            text.push_str(help);
        }
        text
    }
}

fn first_chars(text: &str) -> String {
    match text.char_indices().nth(WINDOW) {
        Some((cut, _)) => printable(&text[..cut]) + "…",
        None => printable(text),
    }
}

fn last_chars(text: &str) -> String {
    match text.char_indices().nth_back(WINDOW) {
        Some((cut, _)) if cut > 0 => format!("…{}", printable(&text[cut..])),
        _ => printable(text),
    }
}

/// Tabs and other control characters would move the underline, or drive the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.help {
            Some(help) => write!(f, "{} ({help})", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Diagnostic {}

/// The candidate that `wrong` is most likely a slip for: letter case aside, at most one edit in three characters.
pub fn nearest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Edit distance is quadratic, and nobody types a longer name by hand.
    const LONGEST: usize = 256;
    if wrong.len() > LONGEST {
        return None;
    }
    let lower = wrong.to_lowercase();
    let allowed = (lower.chars().count() / 3).min(4);
    candidates
        .into_iter()
        .filter(|candidate| *candidate != wrong && candidate.len() <= LONGEST)
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}
