//! Documents whose fields change their kind of value from file to file, and within a file.

use std::fmt;

use itertools::Itertools;
use rand::prelude::*;
use serde_json::{Map, Value, json};

use crate::lab::{Lab, encoded};

/// Besides `id`, which counts the documents.
pub const FIELDS: [&str; 4] = ["a", "b", "c", "o.p"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Small,
    /// Whole numbers of which a double holds only some.
    Large,
    Fraction,
    Spelled,
    Word,
    /// What stands for a missing value.
    Mark,
    Boolean,
    Time,
    Epoch,
    Numbers,
    Words,
    Object,
    Records,
    /// Values at the edges of their types, of all kinds.
    Awkward,
}

use Kind::*;

/// The common kinds stand here twice.
pub const KINDS: &[Kind] =
    &[Small, Small, Large, Fraction, Spelled, Word, Word, Mark, Boolean, Time, Epoch, Numbers, Words, Object, Records];

const AWKWARD: &[&str] = &[
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551615",
    "-0.0",
    "0.0",
    "1e308",
    "5e-324",
    r#""1e999""#,
    r#""NaN""#,
    r#""007""#,
    r#"" 7""#,
    r#""\u0000""#,
    r#""0000-01-01T00:00:00Z""#,
    r#""10.0.0.1""#,
    r#""{\"k\":[1]}""#,
    "{}",
    "[null]",
    "[[1],[]]",
    r#"[1,"a",{"k":null}]"#,
    r#"{"k":{"k":"deep"}}"#,
];

const MAPPED_TYPES: &[&str] =
    &["byte", "long", "float", "keyword", "text", "boolean", "date", "ip", "object", "nested"];

impl Kind {
    fn value(self, rng: &mut StdRng) -> Value {
        let small: i64 = rng.random_range(-1..7);
        let mut several = |kind: Kind| (0..small.rem_euclid(4)).map(|_| kind.value(rng)).collect();
        match self {
            Small => json!(small),
            Large => json!((1 << 53) + small),
            Fraction => json!(small as f64 + [0.25, 0.5][small.rem_euclid(2) as usize]),
            Spelled => json!(small.to_string()),
            Word => json!(["alpha", "beta", "Gamma", "10 apples", "é\"\\"][small.rem_euclid(5) as usize]),
            Mark => json!(if small < 3 { "" } else { "-" }),
            Boolean => json!(small < 3),
            Time => json!(format!("2025-03-01T10:00:0{}Z", small + 1)),
            Epoch => json!(1_740_823_201_000 + 1000 * small),
            Numbers => several(Small),
            Words => several(Word),
            Object => json!({"k": small}),
            Records => several(Object),
            Awkward => serde_json::from_str(AWKWARD.choose(rng).unwrap()).unwrap(),
        }
    }
}

/// By the names of its fields.
pub type Document = Map<String, Value>;

pub struct Corpus {
    /// In source order, each with its path but no ending.
    pub files: Vec<(String, Vec<Document>)>,
    /// That of the first index.
    mapping: Option<(String, Value)>,
}

impl Corpus {
    /// Each field takes up to three of the kinds, and half the files mix them.
    pub fn drifting(rng: &mut StdRng, indices: &[&str], kinds: &[Kind]) -> Corpus {
        Corpus::with_mixed_files(rng, indices, kinds, 0.5)
    }

    /// With awkward values too, and half the time a mapping that pays no heed to the data.
    pub fn awkward(rng: &mut StdRng, indices: &[&str]) -> Corpus {
        let corpus = Corpus::drifting(rng, indices, &[KINDS, &[Kind::Awkward; 4]].concat());
        let typed = |field: &&str| (field.to_string(), json!({"type": MAPPED_TYPES.choose(rng)}));
        let properties: Map<_, _> = FIELDS[1..].iter().map(typed).collect();
        let mapping = json!({"mappings": {"dynamic": rng.random_bool(0.8), "properties": properties}});
        Corpus { mapping: rng.random_bool(0.5).then(|| (format!("{}/_mapping.json", indices[0]), mapping)), ..corpus }
    }

    pub fn with_mixed_files(rng: &mut StdRng, indices: &[&str], kinds: &[Kind], share: f64) -> Corpus {
        let palettes = FIELDS.map(|_| {
            let count = rng.random_range(1..=3);
            kinds.choose_multiple(rng, count).copied().collect()
        });
        Corpus::new(rng, indices, &palettes, share)
    }

    pub fn new(rng: &mut StdRng, indices: &[&str], palettes: &[Vec<Kind>; 4], mixed_share: f64) -> Corpus {
        let mut ids = 0..;
        let mut file = |(index, number): (&&str, usize)| {
            let mixed = rng.random_bool(mixed_share);
            let usual = palettes.each_ref().map(|palette| *palette.choose(rng).unwrap());
            let count = rng.random_range(1..10);
            let documents = (0..count).map(|row| {
                let mut document = Document::from_iter([("id".into(), json!(ids.next()))]);
                for ((field, palette), usual) in FIELDS.into_iter().zip(palettes).zip(usual) {
                    let kind = if mixed { *palette.choose(rng).unwrap() } else { usual };
                    // Every index has every field.
                    match rng.random_range(if (number, row) == (0, 0) { 2 } else { 0 }..10) {
                        0 => None,
                        1 => document.insert(field.into(), Value::Null),
                        _ => document.insert(field.into(), kind.value(rng)),
                    };
                }
                document
            });
            (format!("{index}/{number}"), documents.collect())
        };
        Corpus { files: indices.iter().cartesian_product(0..3).map(&mut file).collect(), mapping: None }
    }

    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.files.iter().flat_map(|(_, documents)| documents)
    }

    pub fn lab(&self, ending: &str) -> Lab {
        let mut lab = Lab::default();
        for (path, documents) in &self.files {
            let name = format!("{path}.{ending}");
            lab.folder().write(&name, encoded(&name, &documents.iter().map(|document| line(document) + "\n").join("")));
        }
        self.mapping.iter().for_each(|(name, mapping)| lab.folder().write(name, mapping.to_string()));
        lab
    }
}

fn line(document: &Document) -> String {
    let member = |(name, value): (&String, &Value)| match name.split_once('.') {
        Some((parent, child)) => (parent.to_owned(), json!({child: value})),
        None => (name.clone(), value.clone()),
    };
    Value::Object(document.iter().map(member).collect()).to_string()
}

/// As the start of a file of cases, to which a failing query can be added.
impl fmt::Display for Corpus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.mapping.iter().try_for_each(|(name, mapping)| writeln!(f, "file {name}\n  {mapping}"))?;
        self.files.iter().try_for_each(|(path, documents)| {
            writeln!(f, "file {path}.ndjson\n  {}", documents.iter().map(line).join("\n  "))
        })
    }
}
