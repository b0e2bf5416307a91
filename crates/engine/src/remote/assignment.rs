//! A task, as the worker sees it.

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::execution::TaskContext;
use datafusion::execution::runtime_env::RuntimeEnv;
use serde::{Deserialize, Serialize};

use crate::dynamic::Filters;
use crate::explain::{operators, scans};
use crate::ledger::Losses;
use crate::operator::{Batches, Plan};
use crate::results::{execute, guarded};
use crate::run::Run;
use crate::scan::Counts;
use crate::{Engine, Result, portable};

#[derive(Debug)]
pub struct Assignment {
    plan: Plan,
    run: Arc<Run>,
    context: Arc<TaskContext>,
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub(super) counts: Counts,
    /// What was given up, and the plan as `explain analyze` shows it.
    pub(super) outcome: Option<(Losses, String)>,
}

impl Engine {
    /// Reads a task's plan, whose scan will heed these filters and publish to them.
    pub fn accept(&self, plan: &[u8], filters: Filters) -> Result<Assignment> {
        let (plan, run, ()) = portable::decode(self, plan, filters)?;
        Ok(Assignment { plan, run, context: self.context.clone() })
    }

    /// Its memory limit, for operators that run beside its own.
    pub fn runtime(&self) -> Arc<RuntimeEnv> {
        self.context.runtime_env()
    }
}

impl Assignment {
    pub fn schema(&self) -> SchemaRef {
        self.plan.schema()
    }

    pub fn rows(&self) -> Batches {
        guarded(execute(self.plan.clone(), self.context.clone()))
    }

    /// For [`super::Log::record`].
    pub fn report(&self, is_last: bool) -> Result<Vec<u8>> {
        let counts = scans(&self.plan).first().map(|scan| scan.counts()).unwrap_or_default();
        let outcome = is_last.then(|| (self.run.ledger.losses(), operators(&self.plan, true)));
        portable::to_bytes(&Report { counts, outcome })
    }
}
