//! What a query asks to know about an index, and the answer.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{Kinds, Mapping};

/// An object with more distinct keys than this is shown as JSON text.
pub const MAX_STRUCT_MEMBERS: usize = 1_000;

/// The paths that must be typed before a query is analyzed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Demand {
    /// The names in the query. Their values will probably be read, and everything below them must be typed too.
    pub paths: BTreeSet<String>,
    /// Those of them that only the few rows of a `head` show, so that it does not pay to keep all their values.
    pub late: BTreeSet<String>,
    /// If it is known, those of them that the query does more with than show, or match with a text. Any other gives the
    /// same as a `string` and as `any`, so it need not be read to tell which it is.
    pub examined: Option<BTreeSet<String>>,
    /// The query shows or searches `*`, so every path must be typed.
    pub all: bool,
    /// The query only takes this many first rows, so the chunks that hold them are enough.
    pub first_rows: Option<u64>,
    /// Paths that a mapping hides may be read. A source for which typing them is costly does it only then.
    pub loads_hidden: bool,
}

impl Demand {
    pub fn covers(&self, path: &str) -> bool {
        self.all || is_covered(path, &self.paths)
    }

    pub fn examines(&self, path: &str) -> bool {
        self.examined.as_ref().is_none_or(|examined| is_covered(path, examined))
    }
}

/// What has been seen at one path, however its keys were split between dots and nesting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    /// The values written at the path, within arrays of objects or not.
    pub values: Kinds,
    /// The elements of the arrays among them, at any depth. `ARRAY` here means an array directly in an array.
    pub elements: Kinds,
    /// Some value was reached without passing through an array.
    pub direct: bool,
    /// Some value was reached through an array of objects.
    pub repeated: bool,
}

impl Profile {
    pub fn merge(&mut self, other: Profile) {
        self.values |= other.values;
        self.elements |= other.elements;
        self.direct |= other.direct;
        self.repeated |= other.repeated;
    }
}

/// One index as the analyzer sees it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct IndexSchema {
    pub name: String,
    pub mapping: Mapping,
    /// Each demanded path that some document has, even if only as null, in source order and whether the mapping hides
    /// it or not. A demanded alias or multi-field also brings the path that it reads.
    pub profiles: IndexMap<String, Profile>,
}

/// A row of the drift report: one JSON type of one field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Drift {
    pub field: String,
    /// `integer`, `float`, `string`, `boolean`, `object`, `array` or `null`.
    pub ty: &'static str,
    pub count: u64,
    pub first_file: String,
}

/// `a` and `a.b`, for `a.b.c`.
pub fn ancestors(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('.').map(|(dot, _)| &path[..dot])
}

pub fn is_below(path: &str, ancestor: &str) -> bool {
    path.strip_prefix(ancestor).is_some_and(|rest| rest.starts_with('.'))
}

/// Whether it is one of these paths, or below one.
pub fn is_covered(path: &str, paths: &BTreeSet<String>) -> bool {
    paths.contains(path) || ancestors(path).any(|ancestor| paths.contains(ancestor))
}
