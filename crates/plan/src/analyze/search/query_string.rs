//! Lucene's query syntax, which `query_string` takes: `+title:(a OR "b c"~2) -age:[30 TO *] colo?r~1`.

use std::ops::Bound;

use super::MAX_DEPTH;
use super::options::Options;
use super::query::{Fuzziness, Minimum, Query, Test, Wanted, Words, split_unescaped, unescape};

/// The error is a message for the user.
pub fn parse(text: &str, options: &Options) -> Result<Query, String> {
    let mut parser = Parser { rest: text, options };
    let query = parser.clauses(None, 0)?;
    if parser.rest.is_empty() { Ok(query) } else { Err("a `)` closes nothing".to_owned()) }
}

struct Parser<'a> {
    rest: &'a str,
    options: &'a Options,
}

#[derive(Clone, Copy, PartialEq)]
enum Occur {
    Must,
    Should,
    MustNot,
}

struct Clause {
    occur: Occur,
    query: Query,
    /// A word with no operator on either side.
    bare: bool,
}

impl<'a> Parser<'a> {
    /// `AND` and `OR` have no precedence here: they only mark the clauses beside them as needed or not.
    fn clauses(&mut self, field: Option<&str>, depth: usize) -> Result<Query, String> {
        if depth > MAX_DEPTH {
            return Err(format!("it nests more than {MAX_DEPTH} deep"));
        }
        let mut clauses: Vec<Clause> = Vec::new();
        while !self.skip_space().is_empty() && !self.rest.starts_with(')') {
            let and = self.eat_word("AND") || self.eat("&&");
            let or = !and && (self.eat_word("OR") || self.eat("||"));
            if let Some(last) = clauses.last_mut().filter(|_| and || or) {
                last.bare = false;
                if last.occur != Occur::MustNot && (and || self.options.all_words) {
                    last.occur = if and { Occur::Must } else { Occur::Should };
                }
            }
            let before = self.skip_space();
            let occur = if self.eat_word("NOT") || self.eat("-") || self.eat("!") {
                Occur::MustNot
            } else if self.eat("+") || and || (self.options.all_words && !or) {
                Occur::Must
            } else {
                Occur::Should
            };
            let query = self.clause(field, depth)?;
            let written = &before[..before.len() - self.rest.len()];
            let bare = !(and || or) && split_unescaped(written.trim_end(), |c| ends_term(c) || c == '+').1.is_empty();
            clauses.push(Clause { bare: bare && occur != Occur::MustNot, occur, query });
        }
        let minimum = if depth == 0 { self.options.minimum.clone() } else { Minimum::default() };
        Ok(combine(clauses, &minimum))
    }

    fn clause(&mut self, field: Option<&str>, depth: usize) -> Result<Query, String> {
        let (name, after_name) = split_unescaped(self.skip_space(), ends_term);
        let named = after_name.trim_start().strip_prefix(':').filter(|_| !name.is_empty()).map(|value| {
            self.rest = value;
            unescape(name)
        });
        let field = named.as_deref().or(field);
        let query = if self.eat("(") {
            let group = self.clauses(field, depth + 1)?;
            self.eat(")").then_some(group).ok_or("a `(` is not closed")?
        } else if field == Some("_exists_") {
            Query::Field(Some(unescape(self.term()?)), Test::Exists)
        } else {
            Query::Field(field.map(str::to_owned), self.test()?)
        };
        self.suffix('^');
        Ok(query)
    }

    fn test(&mut self) -> Result<Test, String> {
        if self.eat("\"") {
            let text = unescape(self.until('"')?);
            let slop = self.suffix('~').and_then(|slop| slop.parse().ok()).unwrap_or(self.options.slop);
            return Ok(Test::words(text, Wanted::Phrase { slop }));
        }
        if self.eat("/") {
            return Ok(Test::Regex(self.until('/')?.to_owned()));
        }
        if let Some(inclusive) = self.bracket("[", "{") {
            let low = self.limit()?;
            let high = if self.eat_word("TO") { self.limit()? } else { return Err("a range needs `TO`".to_owned()) };
            let high = bound(high, self.bracket("]", "}").ok_or("a range is not closed")?);
            return Ok(Test::Range(bound(low, inclusive), high));
        }
        if let Some(greater) = self.bracket(">", "<") {
            let inclusive = self.eat("=");
            let limit = bound(self.limit()?, inclusive);
            return Ok(if greater {
                Test::Range(limit, Bound::Unbounded)
            } else {
                Test::Range(Bound::Unbounded, limit)
            });
        }
        let mut test = Test::term(self.term()?, self.options.wanted_of_term());
        if let (Some(edits), Test::Words(words)) = (self.suffix('~'), &mut test) {
            words.fuzziness = Fuzziness::parse(edits).or(self.options.fuzziness).or(Some(Fuzziness::AUTO));
        }
        Ok(test)
    }

    /// One end of a range. None for `*`.
    fn limit(&mut self) -> Result<Option<String>, String> {
        if self.eat("\"") {
            return Ok(Some(unescape(self.until('"')?)));
        }
        let limit = self.take(|c| c.is_whitespace() || ")]}".contains(c))?;
        Ok((limit != "*").then(|| unescape(limit)))
    }

    fn term(&mut self) -> Result<&'a str, String> {
        self.take(ends_term)
    }

    fn take(&mut self, ends: impl Fn(char) -> bool) -> Result<&'a str, String> {
        let taken;
        (taken, self.rest) = split_unescaped(self.skip_space(), ends);
        match (taken, self.rest.chars().next()) {
            ("", Some(next)) => Err(format!("a term cannot start with `{next}`; escape it with `\\`")),
            ("", None) => Err("it ends where a term should be".to_owned()),
            _ => Ok(taken),
        }
    }

    fn until(&mut self, closing: char) -> Result<&'a str, String> {
        let (inside, rest) = split_unescaped(self.rest, |c| c == closing);
        self.rest = rest.strip_prefix(closing).ok_or_else(|| format!("a `{closing}` is not closed"))?;
        Ok(inside)
    }

    /// The number, if any, after a `~` or a `^` that is next.
    fn suffix(&mut self, mark: char) -> Option<&'a str> {
        let number;
        (number, self.rest) = split_unescaped(self.rest.strip_prefix(mark)?, |c| !c.is_ascii_digit() && c != '.');
        Some(number)
    }

    /// Which of two signs is next: true for the first.
    fn bracket(&mut self, first: &str, second: &str) -> Option<bool> {
        if self.eat(first) { Some(true) } else { self.eat(second).then_some(false) }
    }

    fn eat(&mut self, sign: &str) -> bool {
        self.skip_space().strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn eat_word(&mut self, word: &str) -> bool {
        split_unescaped(self.skip_space(), ends_term).0 == word && self.eat(word)
    }

    fn skip_space(&mut self) -> &'a str {
        self.rest = self.rest.trim_start();
        self.rest
    }
}

fn ends_term(character: char) -> bool {
    character.is_whitespace() || "!():^[]\"{}~/".contains(character)
}

fn bound(limit: Option<String>, inclusive: bool) -> Bound<String> {
    limit.map_or(Bound::Unbounded, if inclusive { Bound::Included } else { Bound::Excluded })
}

fn combine(clauses: Vec<Clause>, minimum: &Minimum) -> Query {
    let mut clauses = join_bare_words(clauses);
    if let [Clause { query: Query::Field(_, Test::Words(Words { wanted: Wanted::Some(own), .. })), .. }] = &mut *clauses
    {
        own.clone_from(minimum);
    }
    let (mut needed, mut optional, mut positive) = (Vec::new(), Vec::new(), false);
    for Clause { occur, query, .. } in clauses {
        positive |= occur == Occur::Must;
        match occur {
            Occur::Must => needed.push(query),
            Occur::Should => optional.push(query),
            Occur::MustNot => needed.push(query.negated()),
        }
    }
    if !optional.is_empty() || needed.is_empty() {
        let asked = if optional.len() + needed.len() > 1 { minimum.of(optional.len()) } else { 0 };
        needed.push(Query::AtLeast(asked.max(usize::from(!positive)), optional));
    }
    Query::all(needed)
}

/// Words with only spaces between them are one text, so that a keyword field can equal `New York`.
fn join_bare_words(clauses: Vec<Clause>) -> Vec<Clause> {
    let mut joined: Vec<Clause> = Vec::new();
    for clause in clauses {
        if let Clause { bare: true, query: Query::Field(_, Test::Words(next)), .. } = &clause
            && let Some(Clause { bare: true, query: Query::Field(_, Test::Words(last)), .. }) = joined.last_mut()
        {
            last.text.extend([" ", &next.text]);
        } else {
            joined.push(clause);
        }
    }
    joined
}
