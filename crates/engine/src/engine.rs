use std::num::NonZero;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::execution::TaskContext;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::prelude::SessionConfig;
use itertools::Itertools;
use leeway_plan::Settings;
use leeway_storage::{Endpoint, Options, Store};
use leeway_values::Value;

use crate::memory::{Pool, machine_memory};
use crate::prepare::{prepare, prepare_substrait};
use crate::remote::Workers;
use crate::{Prepared, Result, Session};

/// Batches shrink when a thread has less memory than this for each of their rows.
const MEMORY_PER_BATCH_ROW: usize = 32 << 10;

#[derive(Clone, Debug, Default)]
pub struct Config {
    /// A folder, a file or an object store's URL.
    pub data: String,
    /// What new sessions start with.
    pub settings: Settings,
    /// In bytes, for queries and caches together. By default, a safe share of the machine or its cgroup.
    pub memory_limit: Option<usize>,
    /// How many threads one query may keep busy. By default, one for each core.
    pub threads: Option<usize>,
    /// About how much of a raw file is read as one piece. Tests make it small.
    pub chunk_bytes: Option<u64>,
}

/// Clones share one cache and one memory limit. It runs on the caller's Tokio runtime.
#[derive(Clone)]
pub struct Engine {
    pub(crate) store: Store,
    pub(crate) context: Arc<TaskContext>,
    pub(crate) threads: usize,
    pub(crate) workers: Option<Arc<dyn Workers>>,
    settings: Settings,
}

impl Engine {
    pub fn open(config: Config) -> Result<Engine> {
        let threads = config.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get));
        // The last fifth is for what neither counts: chunks being parsed, and batches on their way.
        let limit = config.memory_limit.unwrap_or_else(|| machine_memory() / 3 * 2);
        let (cache_bytes, query_bytes) = (limit / 5 * 2, limit / 5 * 2);

        let mut session = SessionConfig::new();
        let execution = &mut session.options_mut().execution;
        execution.sort_spill_reservation_bytes = execution.sort_spill_reservation_bytes.min(query_bytes / 64);
        // A merge holds a few batches of each spill file, and takes as many files as it has room for, whoever else waits.
        let batch_size = (query_bytes / threads.max(1) / MEMORY_PER_BATCH_ROW).clamp(128, 8192);
        let session = session.with_batch_size(batch_size);
        let runtime = RuntimeEnvBuilder::new()
            .with_max_spill_merge_fan_in(8)
            .with_memory_pool(Arc::new(Pool::new(query_bytes)))
            .build_arc()?;
        // Only the store opens files, so no plan that is sent here can reach outside it.
        runtime.deregister_object_store(ObjectStoreUrl::local_filesystem().as_ref())?;
        let mut options = Options { cache_bytes: cache_bytes as u64, ..Options::default() };
        options.chunk_bytes = config.chunk_bytes.unwrap_or(options.chunk_bytes);
        Ok(Engine {
            store: Store::open(&config.data, options)?,
            context: Arc::new(TaskContext::default().with_session_config(session).with_runtime(runtime)),
            threads: threads.max(1),
            workers: None,
            settings: config.settings,
        })
    }

    /// The same engine, with workers on the same data to send scans to.
    pub fn with_workers(self, workers: Arc<dyn Workers>) -> Engine {
        Engine { workers: Some(workers), ..self }
    }

    /// The same engine, in which `source=NAME:INDEX` reads one of these OpenSearch clusters.
    pub fn with_sources(self, endpoints: &[Endpoint]) -> Result<Engine> {
        Ok(Engine { store: self.store.with_sources(endpoints)?, ..self })
    }

    pub fn session(&self) -> Session {
        Session::new(self.settings.clone())
    }

    /// Removes what running queries have spilled to disk. For a process that exits without dropping the engine.
    pub fn abandon(&self) {
        let disk = &self.context.runtime_env().disk_manager;
        disk.temp_dir_paths().iter().for_each(|folder| _ = std::fs::remove_dir_all(folder));
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Types the fields that a statement names, and plans it. It changes nothing in the session until it is executed.
    pub async fn prepare(&self, text: &str, session: &Session, parameters: &[Value]) -> Result<Prepared> {
        prepare(self, text, session, parameters).await
    }

    /// Plans a Substrait plan, as protobuf bytes. Its named tables are indices, read with the session's rights.
    pub async fn prepare_substrait(&self, plan: &[u8], session: &Session) -> Result<Prepared> {
        prepare_substrait(self, plan, session).await
    }

    /// The names of the indices and views that the session may read, sorted.
    pub async fn tables(&self, session: &Session) -> Result<Vec<String>> {
        let names = self.store.index_names().await?.into_iter().chain(self.store.view_names().await?);
        Ok(names.filter(|name| session.may_read(name)).sorted().dedup().collect())
    }

    /// The columns that `source=table` gives.
    pub async fn columns(&self, table: &str, session: &Session) -> Result<SchemaRef> {
        Ok(self.prepare(&format!("source=`{}`", table.replace('`', "``")), session, &[]).await?.schema())
    }
}
