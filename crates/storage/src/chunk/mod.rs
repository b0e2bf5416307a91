//! The rows that are read together, and what is known of them unread.

mod read;

use std::fmt;
use std::sync::Arc;

use leeway_values::data_file::{DataFile, Layout};
use serde::{Deserialize, Serialize};

pub use self::read::Fetched;
use crate::catalog::Partition;
use crate::formats::{Extent, Input};
use crate::ingest::segment::SourceName;
use crate::opensearch::Live;
use crate::survey::{Known, Part};
use crate::{Bounds, Index, Result, Store};

/// Rows that are read together: a few megabytes of lines, or a row group. Cheap to clone.
#[derive(Clone)]
pub struct Chunk {
    origin: Arc<Origin>,
    /// Its place among the origin's parts.
    number: usize,
    /// A cluster's chunk has its rows here, and its file is only a name.
    pub(crate) live: Option<Arc<Live>>,
}

/// What the chunks of one file share.
struct Origin {
    store: Store,
    index: Arc<str>,
    known: Arc<Known>,
    partition: Partition,
}

/// What [`Store::chunk`] needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChunkDescriptor {
    index: Arc<str>,
    input: Arc<Input>,
    partition: Partition,
    part: Part,
}

impl Store {
    /// A chunk that another process's survey of the same data found.
    pub fn chunk(&self, descriptor: ChunkDescriptor) -> Result<Chunk> {
        let ChunkDescriptor { index, input, partition, part } = descriptor;
        self.root.check_holds(&input.file)?;
        Ok(Chunk::alone(self, index, input, partition, part))
    }
}

impl Chunk {
    pub(crate) fn all_of(
        store: &Store,
        index: &Index,
        known: &Arc<Known>,
        partition: &Partition,
    ) -> impl Iterator<Item = Chunk> {
        let (store, index) = (store.clone(), index.name.clone());
        let origin = Arc::new(Origin { store, index, known: known.clone(), partition: partition.clone() });
        (0..known.parts.len()).map(move |number| Chunk { origin: origin.clone(), number, live: None })
    }

    /// One with no rows and no file, to make an index's live chunks from.
    pub(crate) fn blank(store: &Store, index: Arc<str>) -> Chunk {
        let (extent, places, bounds) = (Extent::Lines(0..0), Default::default(), Default::default());
        let (input, part) = (Input::named(&index), Part { extent, rows: 0, bytes: 0, first_line: 0, places, bounds });
        Chunk::alone(store, index, input, Partition::default(), part)
    }

    pub(crate) fn with_live(&self, live: Live, rows: usize, bytes: u64) -> Chunk {
        let ChunkDescriptor { index, input, partition, part } = self.descriptor();
        let chunk = Chunk::alone(&self.origin.store, index, input, partition, Part { rows, bytes, ..part });
        Chunk { live: Some(Arc::new(live)), ..chunk }
    }

    fn alone(store: &Store, index: Arc<str>, input: Arc<Input>, partition: Partition, part: Part) -> Chunk {
        let mut known = Known::nothing(input);
        known.push(part);
        let known = Arc::new(known);
        Chunk { origin: Arc::new(Origin { store: store.clone(), index, known, partition }), number: 0, live: None }
    }

    fn part(&self) -> &Part {
        &self.origin.known.parts[self.number]
    }

    fn input(&self) -> &Arc<Input> {
        &self.origin.known.input
    }

    pub fn rows(&self) -> usize {
        self.part().rows
    }

    /// Its size in the file.
    pub fn bytes(&self) -> u64 {
        self.part().bytes
    }

    /// The rows and the bytes of `count` chunks of its file, from this one on.
    pub fn sizes(&self, count: usize) -> (u64, u64) {
        let Known { parts, rows, bytes, .. } = self.origin.known.as_ref();
        if count == parts.len() {
            return (*rows, *bytes);
        }
        let parts = parts.iter().skip(self.number).take(count);
        parts.fold((0, 0), |(rows, bytes), part| (rows + part.rows as u64, bytes + part.bytes))
    }

    /// Reading it is mostly waiting for an object store.
    pub fn is_remote(&self) -> bool {
        self.origin.store.root.is_remote()
    }

    pub fn index(&self) -> &str {
        &self.origin.index
    }

    /// Its file's path below `--data`.
    pub fn file(&self) -> &str {
        &self.input().file.name
    }

    /// The file that a row was written in, which for an ingested row is not the chunk's.
    pub fn source_file(&self, row: usize) -> &str {
        self.ingested_from(row).map_or(self.file(), |(source, _)| &source.file)
    }

    /// That file, if it is the same for all rows.
    pub fn sole_source_file(&self) -> Option<&str> {
        self.part().places.ingested.as_ref().is_none_or(|origins| origins.has_one_file()).then(|| self.source_file(0))
    }

    /// Such as `logs/a.ndjson:12` or `logs/a.parquet row 12`. `row` counts from 0 in the chunk.
    pub fn place(&self, row: usize) -> String {
        if let Some(live) = &self.live {
            return live.place(row);
        }
        if let Some((source, line)) = self.ingested_from(row) {
            return source.place(line);
        }
        self.input().place(self.part().first_line + u64::from(self.part().places.file_line(row as u32)))
    }

    /// The bounds of a surveyed path's `Native` column, typed as that is, where it is cleanly typed here. No I/O.
    pub fn bounds(&self, path: &str) -> Option<Bounds> {
        self.origin.partition.bounds(path, self.rows()).or_else(|| self.part().bounds(path).cloned())
    }

    /// The same for its whole file.
    pub fn file_bounds(&self, path: &str) -> Option<Bounds> {
        let Origin { partition, known, .. } = self.origin.as_ref();
        partition.bounds(path, self.rows()).or_else(|| known.bounds.get(path).cloned())
    }

    /// Whether [`Chunk::file_bounds`] of the one hold for the other.
    pub fn shares_file(&self, other: &Chunk) -> bool {
        Arc::ptr_eq(&self.origin, &other.origin)
    }

    /// Its whole file, for another engine to read.
    pub async fn data_file(&self) -> Result<DataFile> {
        let (Origin { store, index, partition, .. }, input) = (self.origin.as_ref(), self.input());
        let (layout, schema_digest) =
            if self.is_live() { (Layout::Other("an OpenSearch cluster"), 0) } else { store.layout(input).await? };
        Ok(DataFile {
            index: index.to_string(),
            name: self.file().to_owned(),
            source_name: self.sole_source_file().map(str::to_owned),
            location: store.root.address(&input.file),
            size: input.file.size,
            layout,
            schema_digest,
            constants: partition.fields().to_vec(),
        })
    }

    pub fn descriptor(&self) -> ChunkDescriptor {
        let (index, partition) = (self.origin.index.clone(), self.origin.partition.clone());
        ChunkDescriptor { index, input: self.input().clone(), partition, part: self.part().clone() }
    }

    fn ingested_from(&self, row: usize) -> Option<(&SourceName, u64)> {
        self.part().places.ingested.as_ref()?.get(row as u32)
    }
}

impl fmt::Debug for Chunk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} rows from {}", self.rows(), self.place(0))
    }
}
