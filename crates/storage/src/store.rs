use leeway_values::{Demand, IndexSchema, Warning};
use serde::{Deserialize, Serialize};

use crate::{Bounds, Form, Result};

#[derive(Clone, Debug)]
pub struct Options {
    /// The most memory that cached columns may take.
    pub cache_bytes: u64,
    /// About how much of a raw file makes one chunk.
    pub chunk_bytes: u64,
    /// Settings of an object store, such as `aws_endpoint`. They win over the environment's.
    pub object_store: Vec<(String, String)>,
}

impl Default for Options {
    fn default() -> Options {
        Options { cache_bytes: 1 << 30, chunk_bytes: 8 << 20, object_store: Vec::new() }
    }
}

/// The indices under one `--data`, with what has been learned of their files. Clones share everything.
#[derive(Clone, Debug)]
pub struct Store;

impl Store {
    /// `data` is a folder, a file, `-` for standard input, or an `s3://`, `gs://` or `az://` URL.
    pub fn open(_data: &str, _options: Options) -> Result<Store> {
        todo!()
    }

    /// Sorted.
    pub async fn index_names(&self) -> Result<Vec<String>> {
        todo!()
    }

    /// The indices that names, `*` wildcards and comma lists stand for, freshly listed, sorted and distinct.
    pub async fn resolve(&self, _patterns: &[impl AsRef<str>]) -> Result<Vec<Index>> {
        todo!()
    }

    /// Types the demanded paths from all their values, and leaves their columns in the cache.
    pub async fn survey(&self, _indices: &[Index], _demand: &Demand, _permissive: bool) -> Result<Survey> {
        todo!()
    }

    /// A chunk that another process's survey of the same data found.
    pub fn chunk(&self, _descriptor: ChunkDescriptor) -> Result<Chunk> {
        todo!()
    }

    /// Each JSON type that each field has had, by field and then in source order.
    pub async fn drift(&self, _indices: &[Index]) -> Result<Vec<Drift>> {
        todo!()
    }

    /// How far the surveys that are running have come.
    pub fn progress(&self) -> Progress {
        todo!()
    }
}

/// An index and its files, as they were when listed.
#[derive(Clone, Debug)]
pub struct Index;

impl Index {
    pub fn name(&self) -> &str {
        todo!()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// In the order asked for.
    pub indices: Vec<SurveyedIndex>,
    /// The records and files that were skipped.
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug)]
pub struct SurveyedIndex {
    pub schema: IndexSchema,
    /// In source order. None is empty.
    pub chunks: Vec<Chunk>,
}

/// In bytes of files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
}

/// One JSON type of one field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Drift {
    pub field: String,
    /// `integer`, `float`, `string`, `boolean`, `object`, `array` or `null`.
    pub ty: &'static str,
    pub count: u64,
    pub first_file: String,
}

/// Rows that are read together: a few megabytes of lines, or a row group. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Chunk;

/// What [`Store::chunk`] needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChunkDescriptor;

#[derive(Clone, Debug)]
pub struct Fetched {
    /// In the order asked for.
    pub columns: Vec<arrow::array::ArrayRef>,
    /// From the file: none if everything was cached.
    pub bytes_read: u64,
}

impl Chunk {
    pub fn rows(&self) -> usize {
        todo!()
    }

    /// Its size in the file.
    pub fn bytes(&self) -> u64 {
        todo!()
    }

    pub fn index(&self) -> &str {
        todo!()
    }

    /// Its file's path below `--data`.
    pub fn file(&self) -> &str {
        todo!()
    }

    /// Such as `logs/a.ndjson:12` or `logs/a.parquet row 12`. `row` counts from 0 in the chunk.
    pub fn place(&self, _row: usize) -> String {
        todo!()
    }

    /// The bounds of a surveyed path's `Native` column, typed as that is, where it is cleanly typed here. No I/O.
    pub fn bounds(&self, _path: &str) -> Option<Bounds> {
        todo!()
    }

    /// Whole columns, or these ascending rows of them.
    pub async fn read(&self, _columns: &[(String, Form)], _rows: Option<&[u32]>) -> Result<Fetched> {
        todo!()
    }

    /// The documents as JSON text: short for reading `Form::Source`.
    pub async fn source(&self, _rows: Option<&[u32]>) -> Result<arrow::array::ArrayRef> {
        todo!()
    }

    pub fn descriptor(&self) -> ChunkDescriptor {
        todo!()
    }
}
