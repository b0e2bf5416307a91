//! The operator that stands for a scan on workers.

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::common::{Result, internal_datafusion_err};
use datafusion::execution::TaskContext;
use datafusion::physical_expr::PhysicalSortExpr;
use datafusion::physical_plan::metrics::{Count, ExecutionPlanMetricsSet};
use futures::{StreamExt, TryStreamExt, stream};
use leeway_plan::DynamicFilters;
use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::placement::goes_in_turn;
use super::{Dispatch, Report, Task};
use crate::explain::operators;
use crate::operator::{Batches, Operator, OperatorExec, Plan, detached};
use crate::run::Run;
use crate::scan::{Counts, Scan, Shape};
use crate::{Error, portable};

#[derive(Debug)]
pub struct Remote {
    /// It never runs, but adds up what the workers' scans count.
    pub whole: Arc<Scan>,
    shares: Vec<Share>,
    dispatch: Arc<Dispatch>,
    run: Arc<Run>,
}

#[derive(Debug)]
struct Share {
    worker: String,
    plan: Plan,
    /// Of the last task that ran it.
    log: Mutex<Option<Arc<Log>>>,
}

/// What is known of a task.
#[derive(Debug)]
pub struct Log {
    whole: Arc<Scan>,
    run: Arc<Run>,
    latest: Mutex<(Counts, Option<String>)>,
    pub updates_sent: Count,
    pub updates_received: Count,
}

impl Remote {
    pub fn plan(whole: Arc<Scan>, plans: Vec<(String, Plan)>, dispatch: Arc<Dispatch>, run: Arc<Run>) -> Plan {
        let shares = plans.into_iter().map(|(worker, plan)| Share { worker, plan, log: Mutex::default() }).collect();
        OperatorExec::plan(Arc::new(Remote { whole, shares, dispatch, run }), None)
    }

    /// The same, with more for each worker to do. A worker mixes its plan's partitions into one.
    pub fn extended(&self, more: impl Fn(Plan) -> Result<Plan>) -> Result<Plan> {
        let plans = self.shares.iter().map(|share| Ok((share.worker.clone(), more(share.plan.clone())?)));
        Ok(Remote::plan(self.whole.clone(), plans.collect::<Result<_>>()?, self.dispatch.clone(), self.run.clone()))
    }

    /// Each worker's plan, and what it did if it ran.
    pub fn explain(&self) -> String {
        let explained = self.shares.iter().map(|Share { worker, plan, log }| {
            let (outcome, plan) = match &*log.lock() {
                Some(log) => {
                    let ((counts, plan), sent, received) =
                        (&*log.latest.lock(), &log.updates_sent, &log.updates_received);
                    (
                        format!(" {counts}, updates_sent={sent}, updates_received={received}"),
                        plan.clone().unwrap_or_default(),
                    )
                }
                None => (String::new(), operators(plan, false)),
            };
            let indented: String = plan.lines().flat_map(|line| ["  ", line, "\n"]).collect();
            format!("{worker}:{outcome}\n{indented}")
        });
        explained.collect()
    }

    fn start(&self, number: usize, context: Arc<TaskContext>) -> Result<Batches> {
        let share = self.shares.get(number).ok_or_else(|| internal_datafusion_err!("no share {number}"))?;
        let (latest, updates_sent, updates_received) = Default::default();
        let log =
            Arc::new(Log { whole: self.whole.clone(), run: self.run.clone(), latest, updates_sent, updates_received });
        *share.log.lock() = Some(log.clone());

        let (spec, mut subscribed, mut published) = (self.whole.spec(), Vec::new(), Vec::new());
        if self.run.settings.dynamic_filters == DynamicFilters::Remote {
            subscribed.extend(spec.subscriptions.iter().map(|subscription| subscription.filter));
            if let Shape::Top { filter, .. } = spec.shape {
                published.push(filter);
            }
        }
        let (rows, mut received) = mpsc::channel(1);
        self.dispatch.clone().start(Task {
            worker: share.worker.clone(),
            plan: portable::encode(&share.plan, &self.run, None, ())?,
            schema: self.schema(),
            context,
            filters: self.run.filters.clone(),
            subscribed,
            published,
            rows,
            ended: self.dispatch.ended.clone(),
            log,
        });
        Ok(stream::poll_fn(move |context| received.poll_recv(context)).boxed())
    }
}

impl Log {
    /// Counts may come any number of times, and the outcome once.
    pub fn record(&self, report: &[u8]) -> Result<(), Error> {
        let Report { counts, outcome } = portable::from_bytes(report)?;
        let mut latest = self.latest.lock();
        self.whole.add_counts(&latest.0, &counts);
        latest.0 = counts;
        if let Some((losses, plan)) = outcome {
            self.run.ledger.add(losses);
            latest.1 = Some(plan);
        }
        Ok(())
    }
}

impl Operator for Remote {
    const NAME: &'static str = "Remote";

    fn schema(&self) -> SchemaRef {
        self.shares.first().map_or_else(|| self.whole.schema(), |share| share.plan.schema())
    }

    fn partitions(&self) -> usize {
        if goes_in_turn(&self.whole) { 1 } else { self.shares.len() }
    }

    fn ordering(&self) -> Option<PhysicalSortExpr> {
        self.shares.first()?.plan.downcast_ref::<OperatorExec<Scan>>()?.operator.ordering()
    }

    fn metrics(&self) -> ExecutionPlanMetricsSet {
        self.whole.metrics()
    }

    /// A join does not read its probe side until its keys are published, so a task that starts this late has them.
    fn run(self: Arc<Self>, partition: usize, _: Batches, context: &TaskContext) -> Result<Batches> {
        let context = detached(context);
        let shares = if goes_in_turn(&self.whole) { 0..self.shares.len() } else { partition..partition + 1 };
        Ok(stream::iter(shares).map(move |share| self.start(share, context.clone())).try_flatten().boxed())
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tasks={}, {}", self.shares.len(), self.whole)
    }
}

pub fn remotes(plan: &Plan) -> Vec<&Remote> {
    match plan.downcast_ref::<OperatorExec<Remote>>() {
        Some(remote) => vec![&remote.operator],
        None => plan.children().into_iter().flat_map(remotes).collect(),
    }
}
