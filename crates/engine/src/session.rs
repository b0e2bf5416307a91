use std::sync::Arc;

use leeway_plan::{Settings, Table};
use leeway_values::Warning;
use parking_lot::Mutex;

use crate::{Error, ErrorKind, Result};

type IndexFilter = dyn Fn(&str) -> bool + Send + Sync;
type Tables = dyn Fn(&str) -> Option<Table> + Send + Sync;

/// What one connection keeps between statements. Clones share it.
#[derive(Clone, Default)]
pub struct Session {
    settings: Arc<Mutex<Settings>>,
    warnings: Arc<Mutex<Vec<Warning>>>,
    readable: Option<Arc<IndexFilter>>,
    tables: Option<Arc<Tables>>,
    /// It only finds the columns of a table, for a listing.
    pub(crate) describing: bool,
    /// The process ends with its next statement, so nothing is gained by caching for later ones.
    pub last_statement: bool,
}

impl Session {
    pub fn new(settings: Settings) -> Session {
        Session { settings: Arc::new(Mutex::new(settings)), ..Session::default() }
    }

    /// The same session for a user who may read only these indices. A wildcard passes over the others, and naming one
    /// is denied.
    pub fn restricted_to(self, readable: impl Fn(&str) -> bool + Send + Sync + 'static) -> Session {
        Session { readable: Some(Arc::new(readable)), ..self }
    }

    /// The same session, with tables of its own. They are read afresh for each query, and hide indices of their names.
    pub fn with_tables(self, tables: impl Fn(&str) -> Option<Table> + Send + Sync + 'static) -> Session {
        Session { tables: Some(Arc::new(tables)), ..self }
    }

    pub(crate) fn table(&self, name: &str) -> Option<Table> {
        self.tables.as_ref()?(name)
    }

    /// The same session, with settings of its own: for one call's headers, say.
    pub fn with_settings(self, settings: Settings) -> Session {
        Session { settings: Arc::new(Mutex::new(settings)), ..self }
    }

    pub fn settings(&self) -> Settings {
        self.settings.lock().clone()
    }

    pub fn set(&self, name: &str, value: &str) -> Result<()> {
        self.settings.lock().set(name, value).map_err(|message| Error::new(ErrorKind::Invalid, message))
    }

    /// Those of the last query that was run.
    pub fn warnings(&self) -> Vec<Warning> {
        self.warnings.lock().clone()
    }

    /// For a query that failed before it could run.
    pub fn forget_warnings(&self) {
        self.remember(Vec::new());
    }

    pub(crate) fn remember(&self, warnings: Vec<Warning>) {
        *self.warnings.lock() = warnings;
    }

    pub fn may_read(&self, index: &str) -> bool {
        self.readable.as_ref().is_none_or(|readable| readable(index))
    }
}
