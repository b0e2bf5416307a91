//! What is kept between queries. Everything here is bounded, and keyed by a file's version.

use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};

use arrow::array::{Array, ArrayRef};
use leeway_values::Mapping;
use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{DefaultHashBuilder, OptionsBuilder, Weighter};

use crate::Form;
use crate::column::is_as_written;
use crate::files::{File, Replay};
use crate::formats::parquet::{Bloom, Footer};
use crate::formats::{Extent, Input, Stamp};
use crate::ingest::manifest::Manifest;
use crate::survey::Known;

/// Profiles, footers and Bloom filters each get this share of the columns' memory, beside it.
const FACTS_SHARE: u64 = 8;
const MIN_FACTS_BYTES: u64 = 64 << 20;
const ENTRY_BYTES: usize = 256;

pub struct Caches {
    columns: Weighed<ColumnKey, ArrayRef>,
    uses: Weighed<ColumnKey, Arc<Uses>>,
    pub blooms: Weighed<ColumnKey, Arc<Option<Bloom>>>,
    pub known: Weighed<Arc<File>, Arc<Known>>,
    pub footers: Weighed<Arc<File>, Arc<Footer>>,
    pub mappings: Cache<Arc<File>, Arc<Mapping>>,
    pub manifests: Cache<Arc<File>, Arc<Manifest>>,
    pub replays: Cache<Stamp, Arc<Replay>>,
    /// Held while a file is surveyed, so that a second query waits for the first one's findings.
    pub turns: Cache<Arc<File>, Arc<tokio::sync::Mutex<()>>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ColumnKey(Stamp, Extent, String, Form);

/// How a column has been used, by which it is decided whether to keep it, and in which form.
#[derive(Default)]
pub struct Uses {
    /// The cost of the reads that kept nothing, in bytes of the chunk.
    pub spent: AtomicU64,
    /// A dictionary would have served.
    pub wished_coded: AtomicBool,
    /// One was tried, in vain.
    pub too_varied: AtomicBool,
}

impl ColumnKey {
    pub fn new(input: &Input, extent: &Extent, path: &str, form: Form) -> ColumnKey {
        ColumnKey(input.stamp, extent.clone(), path.to_owned(), form)
    }
}

impl Caches {
    pub fn new(column_bytes: u64) -> Caches {
        let facts_bytes = (column_bytes / FACTS_SHARE).max(MIN_FACTS_BYTES);
        Caches {
            columns: weighed(column_bytes),
            uses: weighed(facts_bytes / 4),
            blooms: weighed(facts_bytes),
            known: weighed(facts_bytes),
            footers: weighed(facts_bytes),
            mappings: Cache::new(1024),
            manifests: Cache::new(256),
            replays: Cache::new(32),
            turns: Cache::new(1024),
        }
    }

    /// With the key that it is kept under, which may be that of another form.
    pub fn column(&self, key: ColumnKey) -> Option<(ColumnKey, ArrayRef)> {
        match self.columns.get(&key) {
            None if key.3 == Form::Verbatim => {
                self.column(ColumnKey(key.0, key.1, key.2, Form::Native)).filter(|(_, native)| is_as_written(native))
            }
            values => Some((key, values?)),
        }
    }

    pub fn keep_column(&self, key: ColumnKey, values: ArrayRef) {
        self.columns.insert(key, values);
    }

    pub fn uses_of(&self, key: &ColumnKey) -> Arc<Uses> {
        self.uses.get_or_insert_with(key, || Ok::<_, ()>(Arc::default())).unwrap_or_default()
    }
}

/// About how many bytes a value holds.
pub trait Weight {
    fn weight(&self) -> usize;
}

impl Weight for dyn Array {
    fn weight(&self) -> usize {
        self.get_array_memory_size()
    }
}

impl Weight for Uses {
    fn weight(&self) -> usize {
        size_of::<Uses>()
    }
}

#[derive(Clone)]
pub struct ByWeight;

impl<K, V: Weight + ?Sized> Weighter<K, Arc<V>> for ByWeight {
    fn weight(&self, _: &K, value: &Arc<V>) -> u64 {
        (ENTRY_BYTES + value.as_ref().weight()) as u64
    }
}

pub type Weighed<K, V> = Cache<K, V, ByWeight>;

/// With one shard, since an entry must fit in its shard.
fn weighed<K: Eq + Hash, V: Weight + ?Sized>(bytes: u64) -> Weighed<K, Arc<V>> {
    let options = OptionsBuilder::new().shards(1).estimated_items_capacity(4096).weight_capacity(bytes).build();
    let options = options.expect("both capacities are given");
    Cache::with_options(options, ByWeight, DefaultHashBuilder::default(), DefaultLifecycle::default())
}
