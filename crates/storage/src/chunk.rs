//! Reading a chunk's columns, from the cache or else from its file.

use std::fmt;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, UInt32Array};
use arrow::compute::take;
use leeway_values::data_file::{DataFile, Layout};
use serde::{Deserialize, Serialize};

use crate::catalog::Partition;
use crate::files::Blob;
use crate::formats::{Extent, Input, strings};
use crate::ingest::segment::SourceName;
use crate::opensearch::Live;
use crate::survey::{Known, Part};
use crate::{Bounds, Error, Form, Index, Result, Store};

/// When fewer than one row in this many is wanted, only those are read, and nothing is cached.
const SPARSE: usize = 8;

/// Rows that are read together: a few megabytes of lines, or a row group. Cheap to clone.
#[derive(Clone)]
pub struct Chunk {
    origin: Arc<Origin>,
    part: Arc<Part>,
    /// A cluster's chunk has its rows here, and its file is only a name.
    pub(crate) live: Option<Arc<Live>>,
}

/// What the chunks of one file share.
struct Origin {
    store: Store,
    index: Arc<str>,
    input: Arc<Input>,
    partition: Partition,
}

/// What [`Store::chunk`] needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChunkDescriptor {
    index: Arc<str>,
    input: Arc<Input>,
    partition: Partition,
    part: Arc<Part>,
}

#[derive(Clone, Debug)]
pub struct Fetched {
    /// In the order asked for.
    pub columns: Vec<ArrayRef>,
    /// From the file: none if everything was cached.
    pub bytes_read: u64,
}

impl Store {
    /// A chunk that another process's survey of the same data found.
    pub fn chunk(&self, descriptor: ChunkDescriptor) -> Result<Chunk> {
        let ChunkDescriptor { index, input, partition, part } = descriptor;
        self.root.check_holds(&input.file)?;
        Ok(Chunk { origin: Arc::new(Origin { store: self.clone(), index, input, partition }), part, live: None })
    }
}

impl Chunk {
    pub(crate) fn all_of(store: &Store, index: &Index, known: &Known, partition: &Partition) -> Vec<Chunk> {
        let (store, index, input) = (store.clone(), index.name.clone(), known.input.clone());
        let origin = Arc::new(Origin { store, index, input, partition: partition.clone() });
        known.parts.iter().map(|part| Chunk { origin: origin.clone(), part: part.clone(), live: None }).collect()
    }

    /// One with no rows and no file, to make an index's live chunks from.
    pub(crate) fn blank(store: &Store, index: Arc<str>) -> Chunk {
        let (store, input, partition) = (store.clone(), Input::named(&index), Partition::default());
        let (extent, places, bounds) = (Extent::Lines(0..0), Default::default(), Default::default());
        let part = Arc::new(Part { extent, rows: 0, bytes: 0, first_line: 0, places, bounds });
        Chunk { origin: Arc::new(Origin { store, index, input, partition }), part, live: None }
    }

    pub(crate) fn with_live(&self, live: Live, rows: usize, bytes: u64) -> Chunk {
        let part = Arc::new(Part { rows, bytes, ..Part::clone(&self.part) });
        Chunk { origin: self.origin.clone(), part, live: Some(Arc::new(live)) }
    }

    pub fn rows(&self) -> usize {
        self.part.rows
    }

    /// Its size in the file.
    pub fn bytes(&self) -> u64 {
        self.part.bytes
    }

    pub fn index(&self) -> &str {
        &self.origin.index
    }

    /// Its file's path below `--data`.
    pub fn file(&self) -> &str {
        &self.origin.input.file.name
    }

    /// The file that a row was written in, which for an ingested row is not the chunk's.
    pub fn source_file(&self, row: usize) -> &str {
        self.ingested_from(row).map_or(self.file(), |(source, _)| &source.file)
    }

    /// That file, if it is the same for all rows.
    pub fn sole_source_file(&self) -> Option<&str> {
        self.part.places.ingested.as_ref().is_none_or(|origins| origins.has_one_file()).then(|| self.source_file(0))
    }

    /// Such as `logs/a.ndjson:12` or `logs/a.parquet row 12`. `row` counts from 0 in the chunk.
    pub fn place(&self, row: usize) -> String {
        if let Some(live) = &self.live {
            return live.place(row);
        }
        if let Some((source, line)) = self.ingested_from(row) {
            return source.place(line);
        }
        self.origin.input.place(self.part.first_line + u64::from(self.part.places.file_line(row as u32)))
    }

    /// The bounds of a surveyed path's `Native` column, typed as that is, where it is cleanly typed here. No I/O.
    pub fn bounds(&self, path: &str) -> Option<Bounds> {
        self.origin.partition.bounds(path, self.rows()).or_else(|| self.part.bounds.get(path).cloned())
    }

    /// Whole columns, or these ascending rows of them.
    pub async fn read(&self, columns: &[(String, Form)], rows: Option<&[u32]>) -> Result<Fetched> {
        let length = rows.map_or(self.rows(), <[u32]>::len);
        let at_hand = |(path, form): &(String, Form)| match self.origin.partition.column(path, *form, length) {
            None if length == 0 => Some(Ok(strings::absent(*form, 0))),
            None => self.cached(path, *form).map(|values| self.select(values, rows)),
            constant => constant.map(Ok),
        };
        let mut found = columns.iter().map(|column| at_hand(column).transpose()).collect::<Result<Vec<_>>>()?;
        let missing = columns.iter().zip(&found).filter(|(_, found)| found.is_none());
        let missing: Vec<_> = missing.map(|(column, _)| column.clone()).collect();
        let mut bytes_read = 0;
        if !missing.is_empty() {
            let (chunk, rows) = (self.clone(), rows.map(<[u32]>::to_vec));
            let read = self.origin.store.workers.run(self.file(), move || chunk.read_file(missing, rows.as_deref()));
            let read = read.await.map_err(|error| match error {
                // It is too late to skip the file, so do not advise that.
                Error::BadFile { file, reason } => Error::Io { file, reason },
                error => error,
            })?;
            bytes_read = read.bytes_read;
            found.iter_mut().filter(|found| found.is_none()).zip(read.columns).for_each(|(to, from)| *to = Some(from));
        }
        Ok(Fetched { columns: found.into_iter().flatten().collect(), bytes_read })
    }

    /// A column that is cached, often used and has few distinct values, as a [`crate::Dictionary`]. No I/O.
    pub fn dictionary(&self, path: &str, form: Form, rows: Option<&[u32]>) -> Option<ArrayRef> {
        let Origin { store, input, partition, .. } = self.origin.as_ref();
        if partition.column(path, form, 0).is_some() {
            return None;
        }
        self.select(store.caches.dictionary(input, &self.part.extent, path, form)?, rows).ok()
    }

    /// The documents as JSON text: short for reading `Form::Source`.
    pub async fn source(&self, rows: Option<&[u32]>) -> Result<ArrayRef> {
        Ok(self.read(&[(String::new(), Form::Source)], rows).await?.columns.swap_remove(0))
    }

    /// Its whole file, for another engine to read.
    pub async fn data_file(&self) -> Result<DataFile> {
        let Origin { store, index, input, partition, .. } = self.origin.as_ref();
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
        let Origin { index, input, partition, .. } = self.origin.as_ref();
        let (index, input, partition) = (index.clone(), input.clone(), partition.clone());
        ChunkDescriptor { index, input, partition, part: self.part.clone() }
    }

    fn ingested_from(&self, row: usize) -> Option<(&SourceName, u64)> {
        self.part.places.ingested.as_ref()?.get(row as u32)
    }

    fn cached(&self, path: &str, form: Form) -> Option<ArrayRef> {
        self.origin.store.caches.column(&self.origin.input, &self.part.extent, path, form)
    }

    fn read_file(&self, columns: Vec<(String, Form)>, rows: Option<&[u32]>) -> Result<Fetched> {
        if self.is_live() {
            return self.read_uncached(&columns, rows);
        }
        let Origin { store, input, .. } = self.origin.as_ref();
        let sparse = rows.filter(|rows| rows.len() * SPARSE < self.rows());
        let mut fetched = self.read_uncached(&columns, sparse)?;
        if sparse.is_none() {
            for ((path, form), values) in columns.iter().zip(&mut fetched.columns) {
                store.caches.keep_column(input, &self.part.extent, path, *form, values.clone());
                *values = self.select(values.clone(), rows)?;
            }
        }
        Ok(fetched)
    }

    /// Blocks, so it belongs on the workers.
    pub(crate) fn read_uncached(&self, columns: &[(String, Form)], rows: Option<&[u32]>) -> Result<Fetched> {
        if let Some(live) = &self.live {
            return live.read(columns, rows);
        }
        let (Origin { store, input, partition, .. }, part) = (self.origin.as_ref(), &self.part);
        let blob = Blob::open(&store.root, &input.file)?;
        let piece = store.piece(input, &blob, &part.extent, part.bytes);
        let read = piece.and_then(|piece| piece.read(store, columns.to_vec(), rows, &part.places));
        blob.check(input.fingerprint)?;
        let read = read?;
        if read.iter().any(|values| values.len() != rows.map_or(part.rows, <[u32]>::len)) {
            return Err(input.file.changed());
        }
        let complete = |((_, form), values): (&(String, Form), ArrayRef)| match form {
            Form::Source => partition.add_to(values),
            _ => values,
        };
        let bytes_read = match part.extent {
            Extent::RowGroup(_) => blob.bytes_read(),
            Extent::Lines(_) => blob.bytes_read().min(part.bytes),
            Extent::Records { .. } => part.bytes,
        };
        Ok(Fetched { columns: columns.iter().zip(read).map(complete).collect(), bytes_read })
    }

    fn select(&self, values: ArrayRef, rows: Option<&[u32]>) -> Result<ArrayRef> {
        let Some(rows) = rows.filter(|rows| rows.len() < self.rows()) else { return Ok(values) };
        take(&values, &UInt32Array::from(rows.to_vec()), None).map_err(|error| Error::io(self.file(), error))
    }
}

impl fmt::Debug for Chunk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} rows from {}", self.rows(), self.place(0))
    }
}
