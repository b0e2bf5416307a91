//! What is kept between queries. Everything here is bounded, and keyed by a file's version.

use std::hash::Hash;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, NullArray};
use arrow::datatypes::DataType;
use leeway_values::Mapping;
use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{DefaultHashBuilder, OptionsBuilder, Weighter};

use crate::files::{File, Replay};
use crate::formats::{Extent, Input, Stamp, parquet::Footer};
use crate::ingest::manifest::Manifest;
use crate::survey::Known;
use crate::{Form, to_dictionary};

/// Profiles and footers each get this share of the columns' memory, beside it.
const FACTS_SHARE: u64 = 8;
const MIN_FACTS_BYTES: u64 = 64 << 20;
const ENTRY_BYTES: usize = 256;

pub struct Caches {
    columns: Weighed<ColumnKey, ArrayRef>,
    pub known: Weighed<Arc<File>, Arc<Known>>,
    pub footers: Weighed<Arc<File>, Arc<Footer>>,
    pub mappings: Cache<Arc<File>, Arc<Mapping>>,
    pub manifests: Cache<Arc<File>, Arc<Manifest>>,
    pub replays: Cache<Stamp, Arc<Replay>>,
    /// Held while a file is surveyed, so that a second query waits for the first one's findings.
    pub turns: Cache<Arc<File>, Arc<tokio::sync::Mutex<()>>>,
}

/// The last part says whether the entry is about the column's dictionary.
type ColumnKey = (Stamp, Extent, String, Form, bool);

impl Caches {
    pub fn new(column_bytes: u64) -> Caches {
        let facts_bytes = (column_bytes / FACTS_SHARE).max(MIN_FACTS_BYTES);
        Caches {
            columns: weighed(column_bytes),
            known: weighed(facts_bytes),
            footers: weighed(facts_bytes),
            mappings: Cache::new(1024),
            manifests: Cache::new(256),
            replays: Cache::new(32),
            turns: Cache::new(1024),
        }
    }

    pub fn column(&self, input: &Input, extent: &Extent, path: &str, form: Form) -> Option<ArrayRef> {
        let get = |form| self.columns.get(&(input.stamp, extent.clone(), path.to_owned(), form, false));
        let as_written = |native: &ArrayRef| !matches!(native.data_type(), DataType::Float64 | DataType::Timestamp(..));
        get(form).or_else(|| (form == Form::Verbatim).then(|| get(Form::Native)).flatten().filter(as_written))
    }

    pub fn keep_column(&self, input: &Input, extent: &Extent, path: &str, form: Form, values: ArrayRef) {
        self.columns.insert((input.stamp, extent.clone(), path.to_owned(), form, false), values);
    }

    /// It is made when it is asked for a second time, so that a query that runs once pays nothing.
    pub fn dictionary(&self, input: &Input, extent: &Extent, path: &str, form: Form) -> Option<ArrayRef> {
        // Until there is a dictionary, the entry is a null for each time that one was asked for.
        let asked = |times| Arc::new(NullArray::new(times)) as ArrayRef;
        let key = (input.stamp, extent.clone(), path.to_owned(), form, true);
        let entry = match self.columns.get(&key) {
            None => asked(1),
            Some(entry) if entry.data_type().is_null() && entry.len() == 1 => {
                to_dictionary(&self.column(input, extent, path, form)?).map_or_else(|| asked(2), |made| Arc::new(made))
            }
            Some(entry) => return Some(entry).filter(|entry| !entry.data_type().is_null()),
        };
        self.columns.insert(key, entry.clone());
        Some(entry).filter(|entry| !entry.data_type().is_null())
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
