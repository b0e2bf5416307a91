//! Reading a chunk's columns, from the cache or else from its file, and deciding which to keep.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use arrow::array::{Array, ArrayRef, UInt32Array};
use arrow::compute::take;
use leeway_columns::{as_dictionary, to_dictionary};
use leeway_values::Value;

use super::{Chunk, Origin};
use crate::cache::ColumnKey;
use crate::files::Blob;
use crate::formats::{Extent, strings};
use crate::workers::decode;
use crate::{Error, Form, Result};

/// When fewer than one line in this many is wanted, only those are parsed.
const SPARSE_LINES: usize = 8;
/// Skipping a row of Parquet saves far less.
const SPARSE_ROWS: usize = 512;
/// Reading a larger chunk would keep other queries from an async thread for too long.
const QUICK_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug)]
pub struct Fetched {
    /// In the order asked for.
    pub columns: Vec<ArrayRef>,
    /// From the file: none if everything was cached.
    pub bytes_read: u64,
}

impl Chunk {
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
            // Handing a quick read to another thread costs two wake-ups, and leaves the values in another core's cache.
            let read = if self.bytes() <= QUICK_BYTES && self.input().is_cheap_to_read(&self.origin.store.root) {
                decode(self.file(), || self.read_file(missing, rows)).map_err(too_late_to_skip)?
            } else {
                let (chunk, rows) = (self.clone(), rows.map(<[u32]>::to_vec));
                self.on_workers(move || chunk.read_file(missing, rows.as_deref())).await?
            };
            bytes_read = read.bytes_read;
            found.iter_mut().filter(|found| found.is_none()).zip(read.columns).for_each(|(to, from)| *to = Some(from));
        }
        Ok(Fetched { columns: found.into_iter().flatten().collect(), bytes_read })
    }

    /// Says that a dictionary would serve the next read. A cached column with few distinct values becomes one if this was
    /// said before, so that a query that runs once pays nothing.
    pub fn favor_dictionary(&self, path: &str, form: Form) {
        let (caches, key) = (&self.origin.store.caches, self.key(path, form));
        let uses = caches.uses_of(&key);
        if uses.wished_coded.swap(true, Relaxed)
            && let Some((key, values)) = caches.column(key).filter(|(_, values)| as_dictionary(values).is_none())
            && !uses.too_varied.load(Relaxed)
        {
            match to_dictionary(&values) {
                Some(dictionary) => caches.keep_column(key, Arc::new(dictionary)),
                None => uses.too_varied.store(true, Relaxed),
            }
        }
    }

    /// False only if the file's Bloom filter shows that the path has none of these values.
    pub async fn may_hold(&self, path: &str, values: &[Value]) -> Result<bool> {
        let (Extent::RowGroup(group), true) = (&self.part().extent, self.bounds(path).is_some_and(|it| it.has_bloom))
        else {
            return Ok(true);
        };
        let (store, key) = (&self.origin.store, self.key(path, Form::Native));
        let (chunk, path, group) = (self.clone(), path.to_owned(), *group);
        let read = self.on_workers(move || {
            chunk.in_file(|blob| chunk.origin.store.footer(blob)?.group(blob, group)?.bloom(&path))
        });
        let bloom = store.caches.blooms.get_or_insert_async(&key, async { read.await.map(Arc::new) }).await?;
        Ok(bloom.as_ref().as_ref().is_none_or(|bloom| values.iter().any(|value| bloom.may_hold(value))))
    }

    /// The documents as JSON text: short for reading `Form::Source`.
    pub async fn source(&self, rows: Option<&[u32]>) -> Result<ArrayRef> {
        Ok(self.read(&[(String::new(), Form::Source)], rows).await?.columns.swap_remove(0))
    }

    fn key(&self, path: &str, form: Form) -> ColumnKey {
        ColumnKey::new(self.input(), &self.part().extent, path, form)
    }

    fn cached(&self, path: &str, form: Form) -> Option<ArrayRef> {
        self.origin.store.caches.column(self.key(path, form)).map(|(_, values)| values)
    }

    async fn on_workers<T: Send + 'static>(&self, job: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
        self.origin.store.workers.run(self.file(), job).await.map_err(too_late_to_skip)
    }

    /// Fails unless all that the job read is of the version that was surveyed.
    fn in_file<T>(&self, job: impl FnOnce(&Arc<Blob>) -> Result<T>) -> Result<T> {
        let blob = Blob::open(&self.origin.store.root, &self.input().file)?;
        let outcome = job(&blob);
        blob.check(self.input().fingerprint).and(outcome)
    }

    /// A column is read whole and kept once the reads that kept nothing have cost as much as that. But one that is dear to
    /// read is kept whenever it is whole.
    fn read_file(&self, columns: Vec<(String, Form)>, rows: Option<&[u32]>) -> Result<Fetched> {
        if self.is_live() {
            return self.read_uncached(&columns, rows);
        }
        let (store, is_parquet) = (&self.origin.store, matches!(self.part().extent, Extent::RowGroup(_)));
        let (caches, is_cheap) = (&store.caches, self.input().is_cheap_to_read(&store.root));
        let keys: Vec<_> = columns.iter().map(|(path, form)| self.key(path, *form)).collect();
        let has_paid = |key: &ColumnKey| caches.uses_of(key).spent.load(Relaxed) >= self.bytes();
        let sparse = rows.filter(|rows| rows.len() * if is_parquet { SPARSE_ROWS } else { SPARSE_LINES } < self.rows());
        let sparse = sparse.filter(|_| !keys.iter().all(has_paid));
        let mut fetched = self.read_uncached(&columns, sparse)?;
        let cost = if is_parquet || sparse.is_none() { self.bytes() } else { fetched.bytes_read };
        for (key, values) in keys.into_iter().zip(&mut fetched.columns) {
            if sparse.is_none() && (!is_cheap || has_paid(&key)) {
                caches.keep_column(key, values.clone());
            } else {
                caches.uses_of(&key).spent.fetch_add(cost, Relaxed);
            }
            *values = self.select(values.clone(), rows.filter(|_| sparse.is_none()))?;
        }
        Ok(fetched)
    }

    /// Blocks, so it belongs on the workers.
    pub(crate) fn read_uncached(&self, columns: &[(String, Form)], rows: Option<&[u32]>) -> Result<Fetched> {
        if let Some(live) = &self.live {
            return live.read(columns, rows);
        }
        let (Origin { store, partition, .. }, input, part) = (self.origin.as_ref(), self.input(), self.part());
        let (read, bytes_read) = self.in_file(|blob| {
            let piece = store.piece(input, blob, &part.extent, part.bytes)?;
            Ok((piece.read(store, columns.to_vec(), rows, &part.places)?, blob.bytes_read()))
        })?;
        if read.iter().any(|values| values.len() != rows.map_or(part.rows, <[u32]>::len)) {
            return Err(input.file.changed());
        }
        let complete = |((_, form), values): (&(String, Form), ArrayRef)| match form {
            Form::Source => partition.add_to(values),
            _ => values,
        };
        let bytes_read = match part.extent {
            Extent::RowGroup(_) => bytes_read,
            Extent::Lines(_) => bytes_read.min(part.bytes),
            Extent::Records { .. } => part.bytes,
        };
        Ok(Fetched { columns: columns.iter().zip(read).map(complete).collect(), bytes_read })
    }

    fn select(&self, values: ArrayRef, rows: Option<&[u32]>) -> Result<ArrayRef> {
        let Some(rows) = rows.filter(|rows| rows.len() < self.rows()) else { return Ok(values) };
        take(&values, &UInt32Array::from(rows.to_vec()), None).map_err(|error| Error::io(self.file(), error))
    }
}

/// A bad file's error advises skipping it, which only a survey can.
fn too_late_to_skip(error: Error) -> Error {
    match error {
        Error::BadFile { file, reason } => Error::Io { file, reason },
        error => error,
    }
}
