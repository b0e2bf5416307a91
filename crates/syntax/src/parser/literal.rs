//! Strings, numbers and lengths of time.

use super::Parser;
use super::name::Shape;
use super::scan::{SMART_QUOTES, prefix, quote};
use crate::ast::{Literal, SpanLength, Text, TimeUnit};
use crate::{Diagnostic, Result, Span};

impl<'a> Parser<'a> {
    pub(super) fn at_string(&self) -> bool {
        self.rest().starts_with(['\'', '"'])
    }

    pub(super) fn string(&mut self) -> Result<Text> {
        if !self.at_string() {
            return Err(self.expected("a quoted string"));
        }
        let mut value = String::new();
        let end = self.unquote(self.start, &mut value)?;
        Ok(Text { value, span: self.advance(end - self.start) })
    }

    /// Appends what stands between the quote at `start` and its partner, and returns the offset after that.
    /// A backslash escapes only itself and the quotes of strings, so that `'\d'` reaches a regex as written.
    pub(super) fn unquote(&self, start: usize, value: &mut String) -> Result<usize> {
        let mut chars = self.text[start..].char_indices().peekable();
        let mark = chars.next().map(|(_, mark)| mark);
        while let Some((offset, c)) = chars.next() {
            let escaped = if Some(c) == mark {
                match chars.next_if(|(_, next)| *next == c) {
                    None => return Ok(start + offset + 1),
                    doubled => doubled,
                }
            } else {
                chars.next_if(|(_, next)| c == '\\' && mark != Some('`') && matches!(next, '\\' | '\'' | '"'))
            };
            value.push(escaped.map_or(c, |(_, escaped)| escaped));
        }
        let error = Diagnostic::invalid(Span::new(start, self.text.len()), "this quote is never closed");
        Err(match value.contains(SMART_QUOTES) {
            true => error.with_help("a smart quote does not close it; use plain quotes: ' or \""),
            false => error,
        })
    }

    /// A string, or else a run of characters up to white space or punctuation: `user-1*`, `-7d@d`, `10.0.0.1`.
    pub(super) fn loose_text(&mut self, what: &str) -> Result<Text> {
        if self.at_string() {
            return self.string();
        }
        let rest = self.rest();
        let ends = |&(offset, c): &(usize, char)| {
            let (before, after) = rest.split_at(offset);
            let comment = after.starts_with("/*") || (after.starts_with("//") && !before.ends_with(':'));
            comment || c.is_whitespace() || "|()[],;=<>!'\"`".contains(c) || SMART_QUOTES.contains(&c)
        };
        match rest.char_indices().find(ends).map_or(rest.len(), |(offset, _)| offset) {
            0 => Err(self.expected(what)),
            length => Ok(Text { value: rest[..length].to_owned(), span: self.advance(length) }),
        }
    }

    /// A number with its sign, if one is next. `5xx` is a name.
    pub(super) fn eat_number(&mut self) -> Option<Literal> {
        self.attempt(|p| {
            let sign = if !p.eat("+") && p.eat("-") { "-" } else { "" };
            let (number, length) = scan_number(sign, p.rest())?;
            p.advance(length);
            Shape::Operand.prefix(&p.text[p.end..]).is_empty().then_some(number)
        })
    }

    pub(super) fn at_number(&mut self) -> bool {
        self.peek(Self::eat_number).is_some()
    }

    pub(super) fn float(&mut self) -> Result<f64> {
        let finite = |number: Literal| to_float(&number).filter(|float| float.is_finite());
        self.attempt(|p| p.eat_number().and_then(finite)).ok_or_else(|| self.expected("a number"))
    }

    /// A whole number that `what` describes in an error, within `range`.
    pub(super) fn count(&mut self, what: &str, range: impl std::ops::RangeBounds<usize>) -> Result<usize> {
        use std::ops::Bound::Included;
        let start = self.start;
        let number = self.eat_number().ok_or_else(|| self.expected("a whole number"))?;
        if let Literal::Integer(integer) = number
            && let Ok(count) = usize::try_from(integer)
            && range.contains(&count)
        {
            return Ok(count);
        }
        let bounds = match (range.start_bound(), range.end_bound()) {
            (Included(least), Included(most)) => format!("from {least} to {most}"),
            (Included(least), _) if !matches!(number, Literal::Decimal(_)) => format!("of at least {least}"),
            _ => "that fits 64 bits".to_owned(),
        };
        Err(Diagnostic::invalid(self.since(start), format!("{what} must be a whole number {bounds}")))
    }

    /// Takes a negative number, where PPL gives one the meaning of 0.
    pub(super) fn eat_negative(&mut self) -> bool {
        self.attempt(|p| matches!(p.eat_number(), Some(Literal::Integer(..0))).then_some(())).is_some()
    }

    /// The next run of letters, digits and points: `1.5h`, `2log10`.
    pub(super) fn measure(&self) -> &'a str {
        prefix(self.rest(), |c| c.is_alphanumeric() || c == '.')
    }

    /// `10`, `2.5`, `15m`, or a unit alone for one of it.
    pub(super) fn span_length(&mut self) -> Result<SpanLength> {
        let measure = self.measure();
        if measure.is_empty() {
            return Err(self.expected("a span such as `10` or `5m`"));
        }
        let span = self.advance(measure.len());
        let (digits, suffix) = measure.split_at(prefix(measure, |c| c.is_ascii_digit() || c == '.').len());
        let (unit, scale) = match suffix.to_ascii_lowercase().as_str() {
            "" => (None, 1),
            "cs" => (Some(TimeUnit::Millisecond), 10),
            "ds" => (Some(TimeUnit::Millisecond), 100),
            _ => (Some(TimeUnit::from_suffix(suffix).ok_or_else(|| unknown_unit(suffix, span))?), 1),
        };
        let width = match parse_number(if digits.is_empty() { "1" } else { digits }) {
            Some(width) if scale > 1 => {
                to_float(&width).and_then(|w| parse_number(&(w * f64::from(scale)).to_string()))
            }
            width => width,
        };
        let positive = |width: &Literal| to_float(width).is_some_and(|width| width > 0.0 && width.is_finite());
        let width =
            width.filter(positive).ok_or_else(|| Diagnostic::invalid(span, "a span must be a number above 0"))?;
        Ok(SpanLength { width, unit, span })
    }
}

pub(super) fn unknown_unit(unit: &str, span: Span) -> Diagnostic {
    Diagnostic::invalid(span, format!("{} is not a unit of time", quote(unit)))
        .with_help("the units are us, ms, s, m (minute), h, d, w, M (month), q and y, or their full names")
}

/// The number that is all of `text`.
pub(super) fn parse_number(text: &str) -> Option<Literal> {
    let (sign, digits) =
        text.strip_prefix('-').map_or(("", text.strip_prefix('+').unwrap_or(text)), |rest| ("-", rest));
    scan_number(sign, digits).filter(|(_, length)| *length == digits.len()).map(|(number, _)| number)
}

/// The number that starts `text`, and its length.
fn scan_number(sign: &str, text: &str) -> Option<(Literal, usize)> {
    let digits = |text: &str| prefix(text, |c| c.is_ascii_digit()).len();
    let whole = digits(text);
    let fraction = text[whole..].strip_prefix('.').map_or(0, digits);
    let length = if fraction > 0 { whole + 1 + fraction } else { whole };
    if length == 0 {
        return None;
    }
    let (mantissa, rest) = text.split_at(length);
    let float = |length: usize| format!("{sign}{}", &text[..length]).parse().ok();
    if let Some(exponent) = rest.strip_prefix(['e', 'E']).map(|e| e.strip_prefix(['+', '-']).unwrap_or(e))
        && digits(exponent) > 0
    {
        let length = text.len() - exponent.len() + digits(exponent);
        return Some((Literal::Double(float(length)?), length));
    }
    if fraction > 0 && rest.starts_with(['d', 'D']) {
        return Some((Literal::Double(float(length)?), length + 1));
    }
    if fraction > 0 && rest.starts_with(['f', 'F']) {
        return Some((Literal::Float(float(length)?), length + 1));
    }
    let exact = format!("{sign}{}{mantissa}", if whole == 0 { "0" } else { "" });
    Some((exact.parse().map_or(Literal::Decimal(exact), Literal::Integer), length))
}

pub(super) fn to_float(number: &Literal) -> Option<f64> {
    match number {
        Literal::Integer(integer) => Some(*integer as f64),
        Literal::Decimal(digits) => digits.parse().ok(),
        Literal::Double(float) | Literal::Float(float) => Some(*float),
        _ => None,
    }
}
