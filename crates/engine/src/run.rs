use std::sync::Arc;

use leeway_plan::Settings;

use crate::dynamic::{DynamicFilter, Filters};
use crate::ledger::Ledger;
use crate::remote::Dispatch;
use crate::sources::Sources;

/// What the operators of one execution share. Clones share it too.
#[derive(Clone, Debug)]
pub struct Run {
    pub sources: Arc<Sources>,
    pub ledger: Arc<Ledger>,
    pub settings: Settings,
    pub threads: usize,
    pub filters: Filters,
    /// Without it, every scan runs here.
    pub dispatch: Option<Arc<Dispatch>>,
}

impl Run {
    pub fn new(sources: Arc<Sources>, settings: Settings, threads: usize) -> Run {
        let ledger = Arc::new(Ledger::new(sources.clone()));
        Run { sources, ledger, settings, threads, filters: Filters::default(), dispatch: None }
    }

    pub fn filter(&self, id: u32) -> Arc<DynamicFilter> {
        self.filters.get(id)
    }
}
