use std::fmt;
use std::sync::Arc;

use crate::cache::Caches;
use crate::files::Root;
use crate::opensearch::Clusters;
use crate::survey::Meters;
use crate::workers::Workers;
use crate::{Error, Result};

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
///
/// A query calls [`Store::resolve`], then [`Store::survey`], then [`crate::Chunk::read`].
#[derive(Clone)]
pub struct Store {
    pub(crate) root: Arc<Root>,
    pub(crate) workers: Arc<Workers>,
    pub(crate) caches: Arc<Caches>,
    pub(crate) meters: Arc<Meters>,
    pub(crate) clusters: Arc<Clusters>,
    pub(crate) chunk_bytes: u64,
}

impl Store {
    /// `data` is a folder, a file, `-` for standard input, or an `s3://`, `gs://` or `az://` URL.
    pub fn open(data: &str, options: Options) -> Result<Store> {
        let root = Root::open(data, &options.object_store)?;
        let workers = Workers::new(root.is_remote())
            .map_err(|error| Error::Open { data: data.to_owned(), reason: error.to_string() })?;
        Ok(Store {
            root: Arc::new(root),
            workers: Arc::new(workers),
            caches: Arc::new(Caches::new(options.cache_bytes)),
            meters: Arc::default(),
            clusters: Arc::default(),
            chunk_bytes: options.chunk_bytes.clamp(1, 1 << 30),
        })
    }

    /// The same, but a local folder is made if it is not there.
    pub fn create(data: &str, options: Options) -> Result<Store> {
        if data != "-" && !data.contains("://") && !std::path::Path::new(data).exists() {
            std::fs::create_dir_all(data)
                .map_err(|error| Error::Open { data: data.to_owned(), reason: error.to_string() })?;
        }
        Store::open(data, options)
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").finish_non_exhaustive()
    }
}

/// Servers move these futures between threads, and the compiler's complaint is clearest here.
#[cfg(test)]
fn _futures_are_send(store: Store, chunk: crate::Chunk) {
    tokio::spawn(async move {
        let indices = store.resolve(&["*".to_owned()]).await?;
        store.survey(&indices, &Default::default(), true).await?;
        store.drift(&indices).await?;
        store.ingest(&Default::default(), |_| ()).await?;
        chunk.source(None).await
    });
}
