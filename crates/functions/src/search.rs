//! `search_text(text or texts, query)`: whether a field matches a [`TextQuery`]. It is never null.

use std::ops::RangeBounds;

use arrow::array::{Array, AsArray, ListArray};
use leeway_values::Type;
use leeway_values::pattern::Pattern;
use leeway_values::text::{Need, Term, TextQuery, fold, words};
use regex::{Regex, RegexBuilder};

use crate::arrays::span;
use crate::kernel::{Argument, Bound, Reader, kernel, word};

/// How far apart the values of an array are, so that a phrase does not run from one into the next.
const VALUE_GAP: i64 = 100;

pub fn bind(name: &str, arguments: &[Argument], _: &Type) -> Bound {
    if name != "search_text" {
        return Ok(None);
    }
    let search = Search::new(TextQuery::decode(word(arguments, 1)?)?)?;
    kernel(move |call| {
        let (values, mut scratch) = (call.array(0)?, Scratch::default());
        let Some(lists): Option<&ListArray> = values.as_list_opt() else {
            let texts = call.text(0)?;
            return call.map(|row| Some(search.matches(texts.get(row).into_iter(), &mut scratch)));
        };
        let rows = Reader::new(lists.clone());
        let elements = lists.values().as_string_view_opt().ok_or("only texts can be searched")?;
        call.map(|row| {
            let bounds = rows.position(row).map_or(0..0, |at| span(lists.offsets(), at));
            let present = bounds.filter(|at| elements.is_valid(*at));
            Some(search.matches(present.map(|at| elements.value(at)), &mut scratch))
        })
    })
}

struct Search {
    by_word: bool,
    need: Need,
    /// Each term, and its compiled pattern if it is one.
    terms: Vec<(Term, Option<Pattern>)>,
    /// Finds where a match may be, far faster than a text splits into words.
    clues: Option<Regex>,
}

#[derive(Default)]
struct Scratch {
    word: String,
    found: Vec<bool>,
    /// For each term, the positions of the words that it matches.
    positions: Vec<Vec<i64>>,
    /// For each word, the start of the last phrase that used it.
    taken: Vec<Option<i64>>,
}

impl Search {
    fn new(TextQuery { by_word, terms, need }: TextQuery) -> Result<Search, String> {
        let clues = terms.iter().map(clue);
        let clues: Option<Vec<_>> = match need {
            Need::AtLeast(_) => clues.collect(),
            Need::Phrase { .. } => clues.flatten().max_by_key(String::len).map(|longest| vec![longest]),
        };
        let clues = clues.and_then(|clues| RegexBuilder::new(&clues.join("|")).case_insensitive(true).build().ok());
        let compile = |term| match &term {
            Term::Pattern { regex, .. } => Pattern::new(&format!(r"(?s)\A(?:{regex})\z")).map(|it| (term, Some(it))),
            _ => Ok((term, None)),
        };
        Ok(Search { by_word, need, clues, terms: terms.into_iter().map(compile).collect::<Result<_, _>>()? })
    }

    fn matches<'a>(&self, values: impl Iterator<Item = &'a str> + Clone, scratch: &mut Scratch) -> bool {
        match self.need {
            Need::AtLeast(count) => self.has_terms(values, count, scratch),
            Need::Phrase { slop } => {
                self.clues.as_ref().is_none_or(|clues| values.clone().any(|text| clues.is_match(text)))
                    && self.has_phrase(values, slop.try_into().unwrap_or(i32::MAX).into(), scratch)
            }
        }
    }

    fn has_terms<'a>(
        &self,
        mut values: impl Iterator<Item = &'a str>,
        mut missing: usize,
        scratch: &mut Scratch,
    ) -> bool {
        let Scratch { word: folded, found, .. } = scratch;
        found.clear();
        let mut completes = |word: &str| {
            found.resize(self.terms.len(), false);
            for (term, found) in self.terms.iter().zip(found.iter_mut()) {
                if !*found && accepts(term, word) {
                    (*found, missing) = (true, missing.saturating_sub(1));
                }
            }
            missing == 0
        };
        if !self.by_word {
            return values.any(completes);
        }
        values.flat_map(|text| self.likely_parts(text)).flat_map(words).any(|word| completes(refold(word, folded)))
    }

    /// The stretches between spaces that hold a clue. No word crosses a space.
    fn likely_parts<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        let mut rest = text;
        std::iter::from_fn(move || {
            let Some(clues) = &self.clues else {
                return Some(std::mem::take(&mut rest)).filter(|all| !all.is_empty());
            };
            let clue = clues.find(rest)?;
            let start = rest[..clue.start()].rfind(' ').map_or(0, |space| space + 1);
            let end = rest[clue.end()..].find(' ').map_or(rest.len(), |space| clue.end() + space);
            let part;
            (part, rest) = (&rest[start..end], &rest[end..]);
            Some(part)
        })
    }

    fn has_phrase<'a>(&self, values: impl Iterator<Item = &'a str>, slop: i64, scratch: &mut Scratch) -> bool {
        let Scratch { word: folded, positions, taken, .. } = scratch;
        positions.resize(self.terms.len(), Vec::new());
        positions.iter_mut().for_each(Vec::clear);
        let mut position = 0;
        for text in values {
            for word in words(text) {
                let word = refold(word, folded);
                let matching = self.terms.iter().zip(positions.iter_mut()).filter(|(term, _)| accepts(term, word));
                matching.for_each(|(_, positions)| positions.push(position));
                position += 1;
            }
            position += VALUE_GAP;
        }
        // Each term must have a word of its own, at most `slop` past where a phrase from `start` would put it.
        taken.clear();
        taken.resize(position as usize, None);
        (1 - positions.len() as i64..position).any(|start| {
            (start..).zip(&*positions).all(|(place, found)| {
                let mut near =
                    found[found.partition_point(|at| *at < place)..].iter().take_while(|at| **at - place <= slop);
                near.any(|at| taken[*at as usize].replace(start) != Some(start))
            })
        })
    }
}

/// A pattern for a text that any word that the term matches must hold.
fn clue(term: &Term) -> Option<String> {
    let text = match term {
        Term::Exact(text) | Term::Prefix(text) => text,
        Term::Pattern { holds, .. } => holds,
        Term::Fuzzy { fixed_prefix, .. } => fixed_prefix,
        Term::Range(..) => return None,
    };
    // Beyond ASCII, lower-casing and a pattern's case folding disagree.
    (!text.is_empty() && text.is_ascii()).then(|| regex::escape(text))
}

#[inline]
fn refold<'a>(word: &str, folded: &'a mut String) -> &'a str {
    folded.clear();
    fold(word, folded);
    folded
}

#[inline]
fn accepts((term, pattern): &(Term, Option<Pattern>), word: &str) -> bool {
    match term {
        Term::Exact(text) => word == text,
        Term::Prefix(text) => word.starts_with(text),
        Term::Pattern { .. } => pattern.as_ref().is_some_and(|pattern| pattern.is_match(word) == Ok(true)),
        Term::Fuzzy { word: wanted, edits, fixed_prefix, transpositions } => {
            let distance = if *transpositions { strsim::osa_distance } else { strsim::levenshtein };
            word.starts_with(fixed_prefix)
                && word.chars().count().abs_diff(wanted.chars().count()) <= *edits
                && distance(word, wanted) <= *edits
        }
        Term::Range(low, high) => {
            RangeBounds::<str>::contains(&(low.as_ref().map(String::as_str), high.as_ref().map(String::as_str)), word)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(terms: &str, need: Need, values: &[&str]) -> bool {
        let terms = terms.split(' ').map(|word| Term::Exact(word.to_owned())).collect();
        let search = Search::new(TextQuery { by_word: true, terms, need }).unwrap();
        search.matches(values.iter().copied(), &mut Scratch::default())
    }

    #[test]
    fn a_clue_is_not_yet_a_word() {
        assert!(matches("bear", Need::AtLeast(1), &["bears forbear (BEAR)"]));
        assert!(!matches("bear", Need::AtLeast(1), &["bears bear.cub bear_1"]));
        assert!(matches("été 1.5", Need::AtLeast(2), &["ÉTÉ", "v=1.5"]));
        assert!(!matches("a b", Need::AtLeast(2), &["a a"]));
    }

    #[test]
    fn slop_counts_moves() {
        let phrase = |terms, slop, values| matches(terms, Need::Phrase { slop }, values);
        assert!(phrase("a b", 0, &["b a, b"]) && !phrase("a b", 5, &["a", "b"]));
        assert!(!phrase("a c", 0, &["a b c"]) && phrase("a c", 1, &["a b c"]));
        assert!(!phrase("b a", 1, &["a b"]) && phrase("b a", 2, &["a b"]));
        assert!(!phrase("a a", 3, &["a b"]) && phrase("a a", 1, &["a b a"]));
    }
}
