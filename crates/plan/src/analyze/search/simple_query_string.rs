//! The syntax of `simple_query_string`: `"a b"~2 + (c | d*) -e~1`. What it cannot make sense of, it passes over.

use super::MAX_DEPTH;
use super::options::Options;
use super::query::{Fuzziness, Query, Test, Wanted, Words, split_unescaped, unescape};

/// The error is a message for the user.
pub fn parse(text: &str, options: &Options) -> Result<Query, String> {
    Ok(match (Parser { rest: text, options }).sequence(0)? {
        Some(Query::AtLeast(1, clauses)) if clauses.len() > 1 => {
            Query::AtLeast(options.minimum.of(clauses.len()).max(1), clauses)
        }
        query => query.unwrap_or(Query::any(Vec::new())),
    })
}

struct Parser<'a> {
    rest: &'a str,
    options: &'a Options,
}

impl Parser<'_> {
    /// Operators apply from left to right: `a | b + c` is `(a | b) + c`.
    fn sequence(&mut self, mut depth: usize) -> Result<Option<Query>, String> {
        let nested = depth > 0;
        let (mut run, mut run_is_and) = (Vec::new(), false);
        let (mut operator, mut negated) = (None, false);
        while let Some(next) = self.rest.chars().next() {
            if depth > MAX_DEPTH {
                return Err(format!("it nests more than {MAX_DEPTH} deep"));
            }
            let query = if next == '-' && self.heeds('-') || self.separates(next) {
                self.rest = &self.rest[next.len_utf8()..];
                match next {
                    '(' => self.sequence(depth + 1)?,
                    ')' if nested => break,
                    '"' => self.phrase(),
                    _ => {
                        operator = operator.or(matches!(next, '+' | '|').then_some(next == '+'));
                        negated = next == '-' && !negated;
                        continue;
                    }
                }
            } else {
                Some(self.term())
            };
            let (Some(query), negated) = (query, std::mem::take(&mut negated)) else { continue };
            let is_and = operator.take().unwrap_or(self.options.all_words);
            if run.len() > 1 && is_and != run_is_and {
                (run, depth) = (vec![join(run, run_is_and)], depth + 1);
            }
            run_is_and = is_and;
            run.push(if negated { query.negated() } else { query });
        }
        Ok((!run.is_empty()).then(|| join(run, run_is_and)))
    }

    fn phrase(&mut self) -> Option<Query> {
        let (inside, rest) = split_unescaped(self.rest, |c| c == '"');
        self.rest = rest.strip_prefix('"')?;
        let mut slop = 0;
        if let Some(rest) = self.rest.strip_prefix('~').filter(|_| self.heeds('^')) {
            let number;
            (number, self.rest) = split_unescaped(rest, |c| !c.is_ascii_digit());
            slop = number.parse().unwrap_or(2);
        }
        Some(Query::Field(None, Test::words(self.plain(inside), Wanted::Phrase { slop })))
    }

    fn term(&mut self) -> Query {
        let (written, rest) = split_unescaped(self.rest, |c| self.separates(c));
        self.rest = rest;
        let (written, edits) = split_unescaped(written, |c| c == '~' && self.heeds('~'));
        let fuzziness = edits.strip_prefix('~').map(|edits| Fuzziness::parse(edits).unwrap_or(Fuzziness::Edits(2)));
        let stem = written.strip_suffix('*').filter(|stem| self.heeds('*') && !stem.ends_with('\\'));
        if stem == Some("") {
            return Query::all(Vec::new());
        }
        let (text, wanted) = (self.plain(stem.unwrap_or(written)), self.options.wanted_of_term());
        Query::Field(None, Test::Words(Words { text, wanted, prefix: stem.is_some(), fuzziness, quoted: false }))
    }

    fn plain(&self, written: &str) -> String {
        if self.heeds('\\') { unescape(written) } else { written.to_owned() }
    }

    fn separates(&self, character: char) -> bool {
        let sign = if character.is_whitespace() { ' ' } else { character };
        "+|\"() ".contains(sign) && self.heeds(sign)
    }

    fn heeds(&self, operator: char) -> bool {
        self.options.operators.contains(operator)
    }
}

fn join(queries: Vec<Query>, is_and: bool) -> Query {
    if is_and { Query::all(queries) } else { Query::any(queries) }
}
