//! `search_text`: terms against a field's values, or against their words.

use std::ops::Bound;

use itertools::Itertools;
use leeway_plan::ir::Expr;
use leeway_values::pattern::Pattern;
use leeway_values::text::{Need, Term, TextQuery};

use super::pattern::java;
use super::{Sql, Writer, refuse, syntax};
use crate::Refusal;

impl Writer {
    pub(super) fn search(&self, texts: &Expr, query: &str) -> Sql {
        let TextQuery { by_word, terms, need } = TextQuery::decode(query).map_err(Refusal::Malformed)?;
        let values = match (self.expr(texts)?, texts.ty.element()) {
            (array, Some(_)) => array,
            (text, None) => format!("array({text})"),
        };
        let values = self.apply("present", &[&values]);
        let words =
            if by_word || matches!(need, Need::Phrase { .. }) { self.apply("all_words", &[&values]) } else { values };
        let found = self.bind(&words, |words| {
            let (word, at) = (self.variable(), self.variable());
            match need {
                Need::AtLeast(count) => {
                    let tests = terms
                        .iter()
                        .map(|term| Ok(format!("int(exists({words}, {word} -> {} <=> true))", accepts(term, &word)?)));
                    let tests = tests.chain([Ok("0".into())]).collect::<Result<Vec<_>, _>>()?;
                    Ok(format!("(size({words}) > 0 AND {} >= {})", tests.join(" + "), count.min(terms.len() + 1)))
                }
                Need::Phrase { slop: 0 } => {
                    let tests = terms
                        .iter()
                        .zip(0..)
                        .map(|(term, place)| accepts(term, &format!("get({words}, {at} + {place})")));
                    let tests = tests.chain([Ok("true".into())]).collect::<Result<Vec<_>, _>>()?.join(" AND ");
                    Ok(format!("array_contains(transform({words}, ({word}, {at}) -> {tests}), true)"))
                }
                Need::Phrase { .. } => refuse("a phrase with slop"),
            }
        })?;
        Ok(format!("coalesce({found}, false)"))
    }
}

fn accepts(term: &Term, word: &str) -> Sql {
    Ok(match term {
        Term::Exact(text) => format!("({word} = {})", syntax::string(text)),
        Term::Prefix(text) => format!("startswith({word}, {})", syntax::string(text)),
        Term::Pattern { regex, .. } => {
            let regex = java(regex, &Pattern::new(regex).map_err(Refusal::Malformed)?, 0);
            format!("regexp_like({word}, {})", syntax::string(&format!(r"(?s)\A(?:{regex})\z")))
        }
        Term::Fuzzy { transpositions: true, edits: 1.., .. } => return refuse("a fuzzy term with transpositions"),
        Term::Fuzzy { word: wanted, edits, fixed_prefix, .. } => {
            let (wanted, prefix) = (syntax::string(wanted), syntax::string(fixed_prefix));
            format!("(startswith({word}, {prefix}) AND levenshtein({word}, {wanted}) <= {edits})")
        }
        Term::Range(low, high) => {
            let mut tests = [(low, '>'), (high, '<')].into_iter().map(|(bound, operator)| match bound {
                Bound::Included(text) => format!("{word} {operator}= {}", syntax::string(text)),
                Bound::Excluded(text) => format!("{word} {operator} {}", syntax::string(text)),
                Bound::Unbounded => format!("{word} IS NOT NULL"),
            });
            format!("({})", tests.join(" AND "))
        }
    })
}
