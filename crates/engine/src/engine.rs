use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use leeway_plan::Settings;
use leeway_values::Value;

use crate::{Error, ErrorKind, Prepared, Result, Session};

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
}

/// Clones share one cache and one memory limit. It runs on the caller's Tokio runtime.
#[derive(Clone)]
pub struct Engine {
    config: Arc<Config>,
}

impl Engine {
    pub fn open(config: Config) -> Result<Engine> {
        Ok(Engine { config: Arc::new(config) })
    }

    pub fn session(&self) -> Session {
        Session::new(self.config.settings.clone())
    }

    /// Types the fields that a statement names, and plans it. It changes nothing in the session until it is executed.
    pub async fn prepare(&self, _text: &str, _session: &Session, _parameters: &[Value]) -> Result<Prepared> {
        Err(Error::new(ErrorKind::Unsupported, "queries do not run yet"))
    }

    /// The names of the indices that the session may read, sorted.
    pub async fn tables(&self, _session: &Session) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// The columns that `source=table` gives.
    pub async fn columns(&self, table: &str, session: &Session) -> Result<SchemaRef> {
        Ok(self.prepare(table, session, &[]).await?.schema())
    }
}
