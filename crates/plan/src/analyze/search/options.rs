//! The options of the full-text functions.

use leeway_syntax::ast::Literal;
use leeway_syntax::{Diagnostic, Name, Result};
use leeway_values::text::{fold, words};
use leeway_values::time::Zone;

use super::query::{Fuzziness, Minimum, Wanted};

/// Options that change only scores, or limits that an inverted index needs.
const WITHOUT_EFFECT: &[&str] = &[
    "allow_leading_wildcard",
    "analyze_wildcard",
    "auto_generate_synonyms_phrase",
    "auto_generate_synonyms_phrase_query",
    "boost",
    "cutoff_frequency",
    "enable_position_increments",
    "fuzzy_max_expansions",
    "fuzzy_rewrite",
    "max_determinized_states",
    "max_expansions",
    "quote_analyzer",
    "quote_field_suffix",
    "rewrite",
    "tie_breaker",
];

/// Each operator of `simple_query_string`, by the flag that turns it on.
const FLAGS: &[(&str, &str)] = &[
    ("all", "+|-*\"()\\ ~^"),
    ("none", ""),
    ("and", "+"),
    ("or", "|"),
    ("not", "-"),
    ("prefix", "*"),
    ("phrase", "\""),
    ("precedence", "()"),
    ("escape", "\\"),
    ("whitespace", " "),
    ("fuzzy", "~"),
    ("near", "^"),
    ("slop", "^"),
];

#[derive(Clone, Debug)]
pub struct Options {
    pub all_words: bool,
    pub minimum: Minimum,
    pub slop: usize,
    pub fuzziness: Option<Fuzziness>,
    pub fixed_prefix: usize,
    pub transpositions: bool,
    /// What a text with no words matches: every row, or none.
    pub empty_matches: bool,
    pub lenient: bool,
    pub kind: Kind,
    pub splitter: Splitter,
    /// `query_string` takes its text as plain words.
    pub escape: bool,
    /// The operators that `simple_query_string` heeds. `^` stands for the `~` after a phrase.
    pub operators: String,
    pub zone: Zone,
}

/// The `type` of `multi_match`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// The words must be found within one field.
    BestFields,
    CrossFields,
    Phrase,
    PhrasePrefix,
    BoolPrefix,
}

/// The `analyzer`, which splits the query's text. A field's text is always split the standard way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Splitter {
    Standard,
    Simple,
    Whitespace,
    Keyword,
}

type Setter = fn(&mut Options, &str) -> Option<()>;

/// Each option's names, what it takes, and how it is set.
const OPTIONS: &[(&[&str], &str, Setter)] = &[
    (&["operator", "default_operator"], "AND or OR", |o, v| set(&mut o.all_words, choose(v, "and", "or"))),
    (&["minimum_should_match"], "a count or a percentage", |o, v| set(&mut o.minimum, Minimum::parse(v))),
    (&["slop", "phrase_slop"], "a count", |o, v| set(&mut o.slop, v.parse().ok())),
    (&["fuzziness"], "0, 1, 2 or AUTO", |o, v| set(&mut o.fuzziness, Fuzziness::parse(v).map(Some))),
    (&["prefix_length", "fuzzy_prefix_length"], "a count", |o, v| set(&mut o.fixed_prefix, v.parse().ok())),
    (&["fuzzy_transpositions"], "true or false", |o, v| set(&mut o.transpositions, v.parse().ok())),
    (&["zero_terms_query"], "ALL or NONE", |o, v| set(&mut o.empty_matches, choose(v, "all", "none"))),
    (&["lenient"], "true or false", |o, v| set(&mut o.lenient, v.parse().ok())),
    (&["escape"], "true or false", |o, v| set(&mut o.escape, v.parse().ok())),
    (&["flags"], "names such as AND|OR|PREFIX", |o, v| set(&mut o.operators, operators(v))),
    (&["time_zone"], "an offset or a zone's name", |o, v| set(&mut o.zone, Zone::parse(v.as_bytes()))),
    (&["analyzer"], "standard, simple, whitespace or keyword", |o, v| set(&mut o.splitter, Splitter::parse(v))),
    (&["type"], "best_fields, most_fields, cross_fields, phrase, phrase_prefix or bool_prefix", |o, v| {
        set(&mut o.kind, Kind::parse(v))
    }),
];

impl Default for Options {
    fn default() -> Options {
        Options {
            all_words: false,
            minimum: Minimum::default(),
            slop: 0,
            fuzziness: None,
            fixed_prefix: 0,
            transpositions: true,
            empty_matches: false,
            lenient: false,
            kind: Kind::BestFields,
            splitter: Splitter::Standard,
            escape: false,
            operators: FLAGS[0].1.to_owned(),
            zone: Zone::UTC,
        }
    }
}

impl Options {
    pub fn parse(given: &[(Name, Literal)]) -> Result<Options> {
        let mut options = Options::default();
        for (name, value) in given.iter().filter(|(name, _)| !WITHOUT_EFFECT.contains(&name.text.as_str())) {
            let Some((_, takes, set)) = OPTIONS.iter().find(|(names, ..)| names.contains(&name.text.as_str())) else {
                let known = OPTIONS.iter().flat_map(|(names, ..)| *names).chain(WITHOUT_EFFECT).copied();
                let unknown = Diagnostic::invalid(name.span, format!("unknown option `{}`", name.text));
                return Err(unknown.suggest(&name.text, known));
            };
            let value = literal_text(value);
            let spelled = if name.text == "time_zone" { value.clone() } else { value.to_ascii_lowercase() };
            set(&mut options, &spelled).ok_or_else(|| {
                Diagnostic::invalid(name.span, format!("`{}` takes {takes}, not `{value}`", name.text))
            })?;
        }
        Ok(options)
    }

    /// How many of a text's words must be found.
    pub fn wanted(&self) -> Wanted {
        if self.all_words { Wanted::All } else { Wanted::Some(self.minimum.clone()) }
    }

    /// As [`Options::wanted`], for one term of a query whose minimum counts terms.
    pub fn wanted_of_term(&self) -> Wanted {
        if self.all_words { Wanted::All } else { Wanted::Some(Minimum::default()) }
    }
}

impl Kind {
    fn parse(name: &str) -> Option<Kind> {
        Some(match name {
            "best_fields" | "most_fields" => Kind::BestFields,
            "cross_fields" => Kind::CrossFields,
            "phrase" => Kind::Phrase,
            "phrase_prefix" => Kind::PhrasePrefix,
            "bool_prefix" => Kind::BoolPrefix,
            _ => return None,
        })
    }
}

impl Splitter {
    fn parse(name: &str) -> Option<Splitter> {
        Some(match name {
            "standard" | "default" => Splitter::Standard,
            "simple" => Splitter::Simple,
            "whitespace" => Splitter::Whitespace,
            "keyword" => Splitter::Keyword,
            _ => return None,
        })
    }

    pub fn split(self, text: &str) -> Vec<String> {
        match self {
            Splitter::Standard => words(text).map(folded).collect(),
            Splitter::Simple => {
                text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(folded).collect()
            }
            Splitter::Whitespace => text.split_whitespace().map(str::to_owned).collect(),
            Splitter::Keyword => vec![text.to_owned()],
        }
    }
}

pub fn folded(word: &str) -> String {
    let mut folded = String::new();
    fold(word, &mut folded);
    folded
}

pub fn literal_text(literal: &Literal) -> String {
    match literal {
        Literal::Null => "null".to_owned(),
        Literal::Bool(boolean) => boolean.to_string(),
        Literal::Integer(integer) => integer.to_string(),
        Literal::Double(number) | Literal::Float(number) => number.to_string(),
        Literal::Decimal(text)
        | Literal::String(text)
        | Literal::Date(text)
        | Literal::Time(text)
        | Literal::Timestamp(text) => text.clone(),
    }
}

fn set<T>(option: &mut T, value: Option<T>) -> Option<()> {
    value.map(|value| *option = value)
}

fn choose(value: &str, yes: &str, no: &str) -> Option<bool> {
    (value == yes || value == no).then_some(value == yes)
}

fn operators(flags: &str) -> Option<String> {
    flags.split('|').map(|flag| Some(FLAGS.iter().find(|(name, _)| *name == flag.trim())?.1)).collect()
}
