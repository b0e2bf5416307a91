//! Java's regular expressions, which are PPL's. They run in linear time unless they need backtracking, which is bounded.

mod direct;
mod replacement;
mod translate;

use std::ops::Range;

use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Input, meta};

use direct::Direct;
pub use replacement::Piece;
use translate::{Dialect, Translation, translate};

pub const MAX_PATTERN_BYTES: usize = 1 << 16;
const MAX_COMPILED_BYTES: usize = 10 << 20;
const MAX_BACKTRACKS: usize = 1_000_000;

#[derive(Clone, Debug)]
pub struct Pattern {
    engine: Engine,
    /// Java's `$` also matches before a final line break. That takes a look-ahead, so only such texts pay for it.
    for_final_break: Option<Engine>,
    /// The pattern has a `\z`, which the short cut cannot tell from a `$`.
    has_strict_end: bool,
    /// Each named group and its number.
    names: Vec<(String, usize)>,
    groups: usize,
}

#[derive(Clone, Debug)]
enum Engine {
    Linear(meta::Regex, Option<Box<Direct>>),
    Backtracking(fancy_regex::Regex),
}

/// A search was given up because it backtracked too much.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooCostly;

impl Pattern {
    /// The error is a message for the user.
    pub fn new(java: &str) -> Result<Pattern, String> {
        if java.len() > MAX_PATTERN_BYTES {
            return Err(format!("a regular expression may have at most {MAX_PATTERN_BYTES} bytes"));
        }
        Pattern::compile(java).map_err(|cause| format!("invalid regular expression `{java}`: {cause}"))
    }

    fn compile(java: &str) -> Result<Pattern, String> {
        let backtracking = |dialect| Engine::backtracking(&translate(java, dialect)?.regex);
        let Translation { regex, names, groups, backtracks, has_dollar, has_strict_end } =
            translate(java, Dialect::Linear)?;
        let engine = if backtracks { backtracking(Dialect::Backtracking)? } else { Engine::linear(&regex)? };
        let for_final_break = has_dollar.then(|| backtracking(Dialect::FinalBreak)).transpose()?;
        Ok(Pattern { engine, for_final_break, has_strict_end, names, groups })
    }

    /// In the order in which they open.
    pub fn group_names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(|(name, _)| name.as_str())
    }

    pub fn group_number(&self, name: &str) -> Option<usize> {
        self.names.iter().find(|(candidate, _)| candidate == name).map(|(_, number)| *number)
    }

    /// The number of the last group. Group 0 is the whole match.
    pub fn groups(&self) -> usize {
        self.groups
    }

    /// Whether it runs in linear time.
    pub fn is_linear(&self) -> bool {
        matches!(self.engine, Engine::Linear(..))
    }

    /// Whether some text can make a search [`TooCostly`]. It compiles nothing.
    pub fn may_give_up(java: &str) -> bool {
        translate(java, Dialect::Linear).is_ok_and(|pattern| pattern.backtracks || pattern.has_dollar)
    }

    #[inline]
    fn engine_for(&self, text: &str) -> &Engine {
        self.for_final_break.as_ref().filter(|_| text.ends_with(['\n', '\r'])).unwrap_or(&self.engine)
    }

    #[inline]
    pub fn is_match(&self, text: &str) -> Result<bool, TooCostly> {
        match self.engine_for(text) {
            Engine::Linear(regex, _) => Ok(regex.is_match(text)),
            Engine::Backtracking(regex) => regex.is_match(text).map_err(|_| TooCostly),
        }
    }

    /// Finds the first match that starts at or after byte `from`, and leaves its groups in `found`.
    #[inline]
    pub fn find(&self, text: &str, from: usize, found: &mut Groups) -> Result<bool, TooCostly> {
        found.0.resize(2 * (self.groups + 1), None);
        if let Some(matched) = self.find_directly(text, from, found) {
            return Ok(matched);
        }
        match self.engine_for(text) {
            Engine::Linear(regex, _) => Ok(regex.search_slots(&Input::new(text).range(from..), &mut found.0).is_some()),
            Engine::Backtracking(regex) => {
                let Some(captures) = regex.captures_from_pos(text, from).map_err(|_| TooCostly)? else {
                    return Ok(false);
                };
                for (number, slots) in found.0.chunks_exact_mut(2).enumerate() {
                    slots[0] = captures.get(number).and_then(|group| NonMaxUsize::new(group.start()));
                    slots[1] = captures.get(number).and_then(|group| NonMaxUsize::new(group.end()));
                }
                Ok(true)
            }
        }
    }

    #[inline]
    fn find_directly(&self, text: &str, from: usize, found: &mut Groups) -> Option<bool> {
        let Engine::Linear(_, Some(direct)) = &self.engine else { return None };
        let line = text.strip_suffix('\n').unwrap_or(text);
        let end =
            if self.for_final_break.is_some() { line.strip_suffix('\r').unwrap_or(line).len() } else { text.len() };
        (end == text.len() || !self.has_strict_end).then(|| direct.find(text, from, end, &mut found.0))?
    }

    /// Shows `visit` each match in turn, for as long as it returns true.
    pub fn find_each(
        &self,
        text: &str,
        found: &mut Groups,
        mut visit: impl FnMut(&Groups) -> bool,
    ) -> Result<(), TooCostly> {
        let mut from = 0;
        while self.find(text, from, found)? && visit(found) {
            let whole = found.get(0).unwrap_or_default();
            from = match text[whole.end..].chars().next() {
                _ if !whole.is_empty() => whole.end,
                Some(next) => whole.end + next.len_utf8(),
                None => break,
            };
        }
        Ok(())
    }
}

impl Engine {
    fn linear(regex: &str) -> Result<Engine, String> {
        let tree = regex_syntax::ParserBuilder::new().crlf(true).build().parse(regex).map_err(|error| match error {
            regex_syntax::Error::Parse(error) => error.kind().to_string(),
            regex_syntax::Error::Translate(error) => error.kind().to_string(),
            other => other.to_string(),
        })?;
        let config = meta::Config::new().nfa_size_limit(Some(MAX_COMPILED_BYTES));
        let built = meta::Builder::new().configure(config).build_from_hir(&tree);
        let regex = built.map_err(|_| format!("it compiles to more than {MAX_COMPILED_BYTES} bytes"))?;
        Ok(Engine::Linear(regex, Direct::new(&tree).map(Box::new)))
    }

    fn backtracking(regex: &str) -> Result<Engine, String> {
        let mut builder = fancy_regex::RegexBuilder::new(regex);
        builder.backtrack_limit(MAX_BACKTRACKS).delegate_size_limit(MAX_COMPILED_BYTES);
        builder.build().map(Engine::Backtracking).map_err(|error| error.to_string())
    }
}

/// Where the groups of one match lie. Reuse it from row to row.
#[derive(Clone, Debug, Default)]
pub struct Groups(Vec<Option<NonMaxUsize>>);

impl Groups {
    /// None for a group that took no part in the match.
    #[inline]
    pub fn get(&self, number: usize) -> Option<Range<usize>> {
        Some((*self.0.get(2 * number)?)?.get()..(*self.0.get(2 * number + 1)?)?.get())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, text: &str) -> Vec<String> {
        let mut all = Vec::new();
        let keep = |groups: &Groups| {
            all.push(text[groups.get(0).unwrap()].to_owned());
            true
        };
        Pattern::new(pattern).unwrap().find_each(text, &mut Groups::default(), keep).unwrap();
        all
    }

    #[test]
    fn syntax_means_what_it_does_in_java() {
        for (pattern, text, expected) in [
            (r"\d+", "12 ٣", vec!["12"]),
            (r"[\w-.]+", "a-b.c é", vec!["a-b.c"]),
            (r"[]~~a-c&&[^b]]+", "]~abc", vec!["]~a", "c"]),
            (r"\<\Qa.b\E\>", "<a.b> <axb>", vec!["<a.b>"]),
            (r"\p{Alpha}\h\u0041\0101\x41", "z AAA", vec!["z AAA"]),
            (r"(?<x>\w)\k<x>\1", "abbb", vec!["bbb"]),
            (r"(?<=\$)\d+\b", "1 $25", vec!["25"]),
            (r"a*+a", "aaa", vec![]),
            (r"(?iu)b$", "b\nB\n", vec!["B"]),
            (r"\w+$", "a b\r\n", vec!["b"]),
            (r"(?:\w-?)+$", "a b\n", vec!["b"]),
            (r"a$|b\z", "a b\n", vec![]),
            (r"(?m)b$", "b\nb\n", vec!["b", "b"]),
            (r"a*", "éa", vec!["", "a", ""]),
        ] {
            assert_eq!(matches(pattern, text), expected, "{pattern}");
        }
    }

    #[test]
    fn groups_are_named_in_order() {
        let pattern = Pattern::new(r"(?<user>(\w)+)@(?<host>.+)").unwrap();
        assert_eq!(pattern.group_names().collect::<Vec<_>>(), ["user", "host"]);
        assert_eq!(pattern.group_number("host"), Some(3));
    }

    #[test]
    fn bad_and_costly_patterns_are_refused() {
        for pattern in ["(", "[a", r"\", r"\y", "(?<a>x)(?<a>y)", "(a{1000}){1000}", &"(".repeat(9_999)] {
            assert!(Pattern::new(pattern).is_err(), "{pattern}");
        }
        assert_eq!(Pattern::new(r"(a+)+\1b").unwrap().is_match(&"a".repeat(64)), Err(TooCostly));
    }
}
