//! A live OpenSearch or Elasticsearch cluster as a source. See `docs/opensearch.md`.
//!
//! A survey opens a point in time on each index, and cuts each shard into windows of `_seq_no`. A window is a chunk: it
//! has the same rows, in the order in which they were written, whoever asks and with whatever filter. A scan fetches it
//! as a page of NDJSON, which the one JSON reader then reads.

mod client;
mod copy;
mod index;
mod page;
mod pushdown;
mod shard;
mod snapshot;
mod survey;

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::future::join_all;

use self::client::Client;
pub use self::client::Endpoint;
pub(crate) use self::index::LiveIndex;
pub(crate) use self::page::Live;
pub use self::page::Selection;
pub use self::pushdown::{Condition, Field, Reading};
use crate::{Error, Index, Result, Store};

/// How many pages a pass over a whole index asks for at once.
const PAGES_AHEAD: usize = 4;

/// By name.
pub(crate) type Clusters = BTreeMap<String, Arc<Client>>;

impl Store {
    /// The same store, in which `NAME:INDEX` is an index of one of these clusters. None is contacted yet.
    pub fn with_sources(self, endpoints: &[Endpoint]) -> Result<Store> {
        let named = |endpoint: &Endpoint| Ok((endpoint.name.clone(), Arc::new(Client::new(endpoint)?)));
        Ok(Store { clusters: Arc::new(endpoints.iter().map(named).collect::<Result<_>>()?), ..self })
    }

    /// For a process that is about to exit. Otherwise a snapshot is released when its last chunk is dropped.
    pub async fn release_snapshots(&self) {
        join_all(self.clusters.values().map(|client| client.release_all())).await;
    }

    /// The cluster that a pattern names, and the rest of it.
    pub(crate) fn cluster_of<'a>(&self, pattern: &'a str) -> Option<(&Arc<Client>, &'a str)> {
        let (name, indices) = pattern.split_once(':')?;
        Some((self.clusters.get(name)?, indices))
    }

    /// Sorted and distinct. Patterns that name no cluster are passed over.
    pub(crate) async fn resolve_live(&self, patterns: &[&str]) -> Result<Vec<Index>> {
        let mut found = BTreeMap::<_, LiveIndex>::new();
        for (client, pattern) in patterns.iter().filter_map(|pattern| self.cluster_of(pattern)) {
            let missing = || Error::NoIndex { name: format!("{}:{pattern}", client.name), known: Vec::new() };
            for mut index in LiveIndex::matching(client, pattern).await?.ok_or_else(missing)? {
                if let Some(earlier) = found.remove(&index.name) {
                    index.widen(earlier);
                }
                found.insert(index.name.clone(), index);
            }
        }
        let index = |(name, live): (_, LiveIndex)| Index {
            name,
            mapping: live.mapping.clone(),
            files: Arc::default(),
            live: Some(Arc::new(live)),
        };
        Ok(found.into_iter().map(index).collect())
    }
}
