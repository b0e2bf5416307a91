//! What search terms and every full-text function come down to, before any field's type is known.

use std::ops::Bound;

#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    /// With no field, a test of the default fields. A field may hold `*`.
    Field(Option<String>, Test),
    AtLeast(usize, Vec<Query>),
    Not(Box<Query>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    Words(Words),
    /// `*` and `?`, with `\` to escape.
    Wildcard(String),
    Regex(String),
    Range(Bound<String>, Bound<String>),
    Exists,
}

/// A text whose words are sought in a `text` field, and that any other field must equal.
#[derive(Clone, Debug, PartialEq)]
pub struct Words {
    pub text: String,
    pub wanted: Wanted,
    /// The last word may be cut short.
    pub prefix: bool,
    pub fuzziness: Option<Fuzziness>,
    /// It is meant as text, even if it spells a number.
    pub quoted: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Wanted {
    All,
    Some(Minimum),
    Phrase { slop: usize },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fuzziness {
    Edits(usize),
    /// The lengths from which a word may have one edit, and two.
    Auto(usize, usize),
}

/// `minimum_should_match`. Each step applies where there are more clauses than it says.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Minimum(Vec<(usize, Amount)>);

/// A negative amount is how many clauses may fail.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Amount {
    Clauses(i32),
    Percent(i32),
}

impl Query {
    pub fn all(queries: Vec<Query>) -> Query {
        Query::AtLeast(queries.len(), queries)
    }

    pub fn any(queries: Vec<Query>) -> Query {
        Query::AtLeast(1, queries)
    }

    pub fn negated(self) -> Query {
        Query::Not(Box::new(self))
    }
}

impl Test {
    pub fn words(text: impl Into<String>, wanted: Wanted) -> Test {
        let quoted = matches!(wanted, Wanted::Phrase { .. });
        Test::Words(Words { text: text.into(), wanted, prefix: false, fuzziness: None, quoted })
    }

    /// A term as it is written in a query: a pattern if it has a wildcard that is not escaped.
    pub fn term(written: &str, wanted: Wanted) -> Test {
        match written {
            "*" => Test::Exists,
            _ if characters(written).any(is_wildcard) => Test::Wildcard(written.to_owned()),
            _ => Test::words(unescape(written), wanted),
        }
    }
}

impl Wanted {
    /// How many of so many words must be found. A minimum does not apply to a single word.
    pub fn count(&self, words: usize) -> usize {
        match self {
            Wanted::Some(minimum) if words > 1 => minimum.of(words).max(1),
            _ => words.max(1),
        }
    }
}

/// Each character, and whether a backslash escapes it.
pub fn characters(written: &str) -> impl Iterator<Item = (char, bool)> {
    let mut rest = written.chars();
    std::iter::from_fn(move || match rest.next()? {
        '\\' => Some((rest.next().unwrap_or('\\'), true)),
        plain => Some((plain, false)),
    })
}

pub fn is_wildcard(character: (char, bool)) -> bool {
    matches!(character, ('*' | '?', false))
}

pub fn unescape(written: &str) -> String {
    characters(written).map(|(character, _)| character).collect()
}

/// Splits before the first character that is not escaped and that `ends` accepts.
pub fn split_unescaped(written: &str, ends: impl Fn(char) -> bool) -> (&str, &str) {
    let mut escaped = false;
    let end = written.find(|character| {
        let found = !escaped && ends(character);
        escaped = !escaped && character == '\\';
        found
    });
    written.split_at(end.unwrap_or(written.len()))
}

impl Fuzziness {
    pub const AUTO: Fuzziness = Fuzziness::Auto(3, 6);

    /// `1`, `AUTO` or `AUTO:4,7`. No word is allowed more than two edits.
    pub fn parse(text: &str) -> Option<Fuzziness> {
        let text = text.to_ascii_uppercase();
        match text.strip_prefix("AUTO") {
            Some("") => Some(Fuzziness::AUTO),
            Some(lengths) => {
                let (one, two) = lengths.strip_prefix(':')?.split_once(',')?;
                Some(Fuzziness::Auto(one.parse().ok()?, two.parse().ok()?))
            }
            None => text.parse().ok().filter(|edits: &f64| *edits >= 0.0).map(|edits| Fuzziness::Edits(edits as usize)),
        }
    }

    pub fn edits(self, word: &str) -> usize {
        match self {
            Fuzziness::Edits(edits) => edits.min(2),
            Fuzziness::Auto(one, two) => [one, two].iter().filter(|length| word.chars().count() >= **length).count(),
        }
    }
}

impl Minimum {
    /// `2`, `-1`, `75%`, `-25%`, or steps such as `2<-25% 9<-3`.
    pub fn parse(text: &str) -> Option<Minimum> {
        let step = |step: &str| {
            let (above, amount) = step.split_once('<').unwrap_or(("0", step));
            let amount = match amount.strip_suffix('%') {
                Some(percent) => Amount::Percent(percent.parse().ok()?),
                None => Amount::Clauses(amount.parse().ok()?),
            };
            Some((above.parse().ok()?, amount))
        };
        text.split_whitespace().map(step).collect::<Option<_>>().map(Minimum)
    }

    /// How many of so many optional clauses must match. With no minimum, none need.
    pub fn of(&self, clauses: usize) -> usize {
        let Some((_, amount)) = self.0.iter().take_while(|(above, _)| clauses > *above).last() else {
            return if self.0.is_empty() { 0 } else { clauses };
        };
        let (count, may_fail) = match *amount {
            Amount::Clauses(count) => (count.unsigned_abs() as usize, count < 0),
            Amount::Percent(percent) => (clauses.saturating_mul(percent.unsigned_abs() as usize) / 100, percent < 0),
        };
        if may_fail { clauses.saturating_sub(count) } else { count }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn minimums_round_down() {
        let of = |text, clauses| Minimum::parse(text).unwrap().of(clauses);
        assert_eq!([of("2", 5), of("-1", 5), of("75%", 5), of("-25%", 5)], [2, 4, 3, 4]);
        assert_eq!([2, 8, 12].map(|clauses| of("2<-25% 9<-3", clauses)), [2, 6, 9]);
        assert_eq!(Minimum::parse("most"), None);
    }
}
