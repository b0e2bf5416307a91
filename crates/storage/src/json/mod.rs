//! The NDJSON reader: blocks of whole lines in, columns and profiles out. It does no I/O.
//!
//! [`split`] finds where the wanted values lie in a block, and notes each as a [`cells::Cell`]. It first tries
//! [`walk`], which is guided by an [`index`] of the text. A line that this cannot prove well-formed and free of
//! duplicates goes to [`document`], where a library parser decides. [`reader`] then turns cells into columns.

mod builder;
pub(crate) mod cells;
mod document;
mod index;
mod keys;
pub(crate) mod paths;
mod reader;
pub(crate) mod scalar;
pub(crate) mod split;
mod table;
#[cfg(test)]
pub(crate) mod tests;
mod walk;
pub(crate) mod words;

use std::collections::BTreeSet;

use indexmap::IndexMap;
use leeway_values::{Profile, is_covered};
use serde::{Deserialize, Serialize};

pub(crate) use self::document::Node;
pub use self::reader::Reader;
pub(crate) use self::reader::observe;
pub(crate) use self::table::Table;
use crate::{Column, Form};

/// A line whose objects and arrays nest deeper than this is a bad line.
pub const MAX_DEPTH: usize = 128;
/// The most distinct paths that one chunk may have among those that are read.
pub const MAX_PATHS: usize = 1_000_000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    pub columns: Vec<(String, Form)>,
    /// These paths are profiled, with everything below them.
    pub profiled: BTreeSet<String>,
    pub profile_all: bool,
    /// As in a `Demand`.
    pub examined: Option<BTreeSet<String>>,
}

impl Request {
    pub fn profiles(&self, path: &str) -> bool {
        self.profile_all || is_covered(path, &self.profiled)
    }

    pub fn examines(&self, path: &str) -> bool {
        self.examined.as_ref().is_none_or(|examined| is_covered(path, examined))
    }
}

/// What one chunk holds.
#[derive(Clone, Debug)]
pub struct Parsed {
    /// The length of each column.
    pub rows: usize,
    pub lines: Lines,
    /// In the order of the request.
    pub columns: Vec<Column>,
    /// In the order first seen.
    pub profiles: IndexMap<String, Profile>,
    pub bad: Option<BadLines>,
}

/// Which lines of a chunk are rows. Both are counted from 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lines {
    pub count: u32,
    /// The blank and the bad ones, in order.
    pub skipped: Vec<u32>,
}

impl Lines {
    pub fn line_of(&self, row: u32) -> u32 {
        let (mut low, mut high) = (0, self.skipped.len());
        while low < high {
            let middle = low.midpoint(high);
            let rows_before = self.skipped[middle] - middle as u32;
            (low, high) = if rows_before <= row { (middle + 1, high) } else { (low, middle) };
        }
        row + low as u32
    }
}

/// The lines that are not records.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BadLines {
    /// Counted from 0 in the chunk, in order. Never empty.
    pub lines: Vec<u32>,
    /// What is wrong with the first.
    pub reason: String,
    /// How the first begins.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the documents have more than {MAX_PATHS} distinct keys, or keys whose names are far too long")]
pub struct TooManyKeys;
