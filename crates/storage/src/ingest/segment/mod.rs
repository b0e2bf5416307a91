//! A segment: a Parquet file of one row group, from which each document can be rebuilt as it was written.
//!
//! A path's values lie in typed columns. What is left of each document, with a hole for each of those values, lies
//! in `_rest`. Plain reads take a typed column as it is. Any other read refills the holes and runs the NDJSON reader.

mod origins;
mod read;
mod shred;
mod spelling;
mod write;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use leeway_values::Profile;
use leeway_values::data_file::{Layout, Slot, Written};
use parquet::file::metadata::ParquetMetaData;
use serde::{Deserialize, Serialize};

pub use self::origins::{Origins, SourceName};
pub use self::shred::Shredder;
use self::spelling::Spelling;
use super::manifest::{FORMAT_VERSION, parse_versioned};

/// The footer's key for the [`Segment`].
const FOOTER_KEY: &str = "leeway";
/// The values of further paths stay in `_rest`.
const MAX_STORED_PATHS: usize = 1_000;
/// No JSON text has this character. The one after it is `FIRST_SLOT` plus the number of the stored path.
const HOLE: u8 = 1;
const FIRST_SLOT: u32 = 0x20;

/// What the footer tells.
#[derive(Debug, Serialize, Deserialize)]
pub struct Segment {
    version: u32,
    /// In the order first seen.
    profiles: IndexMap<String, Profile, RandomState>,
    /// The paths at which every document has an object.
    always_objects: Vec<String>,
    /// In the order of their numbers in holes.
    stored: IndexMap<String, Stored, RandomState>,
    origins: std::sync::Arc<Origins>,
}

/// The columns of one path, by their numbers. `_rest` is the last.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Stored {
    /// No row has a value in two of them.
    typed: Vec<(usize, Spelling)>,
    /// The JSON text of the values that no typed column gives back as they were written.
    json: Option<usize>,
    /// Some value is in no typed column.
    partial: bool,
}

impl Segment {
    /// `None` for Parquet from another writer.
    pub fn of(metadata: &ParquetMetaData) -> Result<Option<Segment>, String> {
        let mut pairs = metadata.file_metadata().key_value_metadata().into_iter().flatten();
        let Some(json) = pairs.find(|pair| pair.key == FOOTER_KEY).and_then(|pair| pair.value.as_ref()) else {
            return Ok(None);
        };
        let segment: Segment = parse_versioned(json.as_bytes())?;
        // A tool that rewrites a file may keep its footer's keys.
        let columns = metadata.file_metadata().schema_descr().columns();
        let is_whole = metadata.num_row_groups() == 1
            && metadata.file_metadata().num_rows() == i64::from(segment.origins.rows())
            && segment.stored.values().flat_map(Stored::columns).count() + 1 == columns.len()
            && segment.stored.values().flat_map(Stored::columns).all(|column| column < columns.len());
        Ok(is_whole.then_some(segment))
    }

    /// `names` are those of the file's columns.
    pub fn layout(&self, names: &[&str]) -> Layout {
        let name = |column: usize| names.get(column).copied().unwrap_or_default().to_owned();
        let slots = self.stored.iter().map(|(path, stored)| {
            let typed = stored.typed.iter().map(|(column, spelling)| (name(*column), spelling.clone().into()));
            let json = stored.json.map(|column| (name(column), Written::Plainly));
            Slot { path: path.clone(), columns: json.into_iter().chain(typed).collect() }
        });
        Layout::Segment { rest: name(names.len().saturating_sub(1)), slots: slots.collect() }
    }

    fn new(origins: Origins) -> Segment {
        let (profiles, always_objects, stored) = Default::default();
        Segment { version: FORMAT_VERSION, profiles, always_objects, stored, origins: origins.into() }
    }
}

impl Stored {
    fn columns(&self) -> impl Iterator<Item = usize> {
        self.typed.iter().map(|(column, _)| *column).chain(self.json)
    }
}
