//! Text search: how a text splits into words, and what can be asked of one field's words.

use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;

/// The words of OpenSearch's standard analyzer, before [`fold`]: Unicode's, so `a.b`, `1.5` and `a_b` are one each.
#[inline]
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.unicode_words()
}

/// Appends a word in lower case.
#[inline]
pub fn fold(word: &str, folded: &mut String) {
    if word.is_ascii() {
        let start = folded.len();
        folded.push_str(word);
        folded[start..].make_ascii_lowercase();
    } else {
        folded.extend(word.chars().flat_map(char::to_lowercase));
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TextQuery {
    /// Terms meet the folded words of a value, as in a `text` field, and not the value as it stands.
    pub by_word: bool,
    pub terms: Vec<Term>,
    pub need: Need,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Need {
    AtLeast(usize),
    /// All the terms in order, or within `slop` moves of that.
    Phrase {
        slop: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Term {
    Exact(String),
    Prefix(String),
    /// A Java regular expression for the whole word, and a text that every match holds.
    Pattern {
        regex: String,
        holds: String,
    },
    Fuzzy {
        word: String,
        edits: usize,
        fixed_prefix: String,
        transpositions: bool,
    },
    Range(std::ops::Bound<String>, std::ops::Bound<String>),
}

impl TextQuery {
    /// The literal in which a plan hands it to the kernel.
    pub fn encode(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub fn decode(literal: &str) -> Result<TextQuery, String> {
        serde_json::from_str(literal).map_err(|error| error.to_string())
    }
}
