//! The NDJSON reader: blocks of whole lines in, columns and profiles out. It does no I/O.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use leeway_values::Profile;
use serde::{Deserialize, Serialize};

use crate::{Column, Form};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    pub columns: Vec<(String, Form)>,
    /// These paths are profiled, with everything below them.
    pub profiled: BTreeSet<String>,
    pub profile_all: bool,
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
#[error("the documents have too many distinct keys")]
pub struct TooManyKeys;

/// Reads one chunk after another, and gets faster as it learns their shapes.
pub struct Reader;

impl Reader {
    pub fn new(_request: &Request) -> Reader {
        todo!()
    }

    /// Reads only these ascending rows of the next chunk, whose `lines` an earlier reading gave.
    pub fn select(&mut self, _rows: &[u32], _lines: &Lines) {
        todo!()
    }

    /// Takes the chunk's next whole lines; the last needs no newline. About 128 KiB at a time is fastest.
    pub fn feed(&mut self, _block: &[u8]) {
        todo!()
    }

    /// Ends the chunk, and makes ready for another.
    pub fn finish(&mut self) -> Result<Parsed, TooManyKeys> {
        todo!()
    }
}
