//! What another engine must know of a file to read the same documents from it.

use crate::Value;

#[derive(Clone, Debug)]
pub struct DataFile {
    pub index: String,
    /// Its path below `--data`.
    pub name: String,
    /// What `_file` gives, if that is the same for all its rows.
    pub source_name: Option<String>,
    /// An absolute path or a URL. A pipe has none.
    pub location: Option<String>,
    pub size: u64,
    pub layout: Layout,
    /// The same for files that have the same Parquet schema, or none.
    pub schema_digest: u64,
    /// The fields that its folders give each document.
    pub constants: Vec<(String, Value)>,
}

#[derive(Clone, Debug)]
pub enum Layout {
    Ndjson {
        gzip: bool,
    },
    /// Every field that is in no list or map.
    Parquet(Vec<ParquetField>),
    /// Ingested documents. The column `rest` has each with holes: a U+0001, and then 32 plus the number of a slot.
    Segment {
        rest: String,
        slots: Vec<Slot>,
    },
    /// Any other, by its name.
    Other(&'static str),
}

#[derive(Clone, Debug)]
pub struct ParquetField {
    /// The names of the fields that lead to it.
    pub steps: Vec<String>,
    pub ty: ParquetType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParquetType {
    Struct,
    Boolean,
    Whole,
    Double,
    Text,
    /// In milliseconds or microseconds.
    Timestamp,
    Other,
}

/// The values of one path. Each is in the first of these columns that is not null.
#[derive(Clone, Debug)]
pub struct Slot {
    pub path: String,
    pub columns: Vec<(String, Written)>,
}

/// How a column's values were written in JSON.
#[derive(Clone, Debug)]
pub enum Written {
    /// As they print: booleans, whole numbers, or JSON text.
    Plainly,
    AsString,
    /// With the shortest digits, but at least so many after the point.
    AsDouble {
        decimals: u8,
    },
    AsTimestamp {
        separator: char,
        decimals: u8,
        zone: String,
        offset_minutes: i16,
    },
}
