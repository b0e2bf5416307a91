use std::sync::Arc;

use foldhash::HashMap;
use leeway_plan::Settings;
use parking_lot::Mutex;

use crate::dynamic::DynamicFilter;
use crate::ledger::Ledger;
use crate::sources::Sources;

/// What the operators of one execution share.
#[derive(Debug)]
pub struct Run {
    pub sources: Arc<Sources>,
    pub ledger: Arc<Ledger>,
    pub settings: Settings,
    pub threads: usize,
    filters: Mutex<HashMap<u32, Arc<DynamicFilter>>>,
}

impl Run {
    pub fn new(sources: Arc<Sources>, settings: Settings, threads: usize) -> Run {
        let ledger = Arc::new(Ledger::new(sources.clone()));
        Run { sources, ledger, settings, threads, filters: Mutex::default() }
    }

    /// Plans name their dynamic filters by number, so that they can be sent elsewhere.
    pub fn filter(&self, id: u32) -> Arc<DynamicFilter> {
        self.filters.lock().entry(id).or_default().clone()
    }
}
