//! The tasks that a worker holds. Each lives as long as its link.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use arrow::datatypes::SchemaRef;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use leeway_engine::remote::{Assignment, Batches, Filters};
use leeway_engine::{Engine, Error, ErrorKind};
use parking_lot::Mutex;
use tokio::sync::SetOnce;
use tokio::time::{Instant, Interval};
use tonic::{Request, Response, Status, Streaming};

use crate::relay::Relay;
use crate::wire::tasks_server::Tasks;
use crate::wire::to_coordinator::Body;
use crate::wire::{self, Empty, Last, ToCoordinator, ToWorker, Update, to_worker};

const HEARTBEAT: Duration = Duration::from_millis(250);

pub struct Jobs {
    pub engine: Engine,
    open: Mutex<HashMap<String, Arc<Job>>>,
}

#[derive(Debug, Default)]
pub struct Job {
    filters: Filters,
    /// Once its plan has come.
    assignment: OnceLock<Assignment>,
    /// Once it has run to its end.
    rows: SetOnce<u64>,
}

/// The service by which coordinators open links.
pub struct Links(pub Arc<Jobs>);

/// The worker's end.
struct Link {
    jobs: Arc<Jobs>,
    task: String,
    job: Arc<Job>,
    relay: Relay,
    inbound: Streaming<ToWorker>,
    changes: BoxStream<'static, Update>,
    heartbeat: Interval,
}

impl Jobs {
    pub fn new(engine: Engine) -> Jobs {
        Jobs { engine, open: Mutex::default() }
    }

    pub fn count(&self) -> usize {
        self.open.lock().len()
    }

    pub fn assign(&self, stage: &wire::Stage) -> Result<Arc<Job>, Error> {
        let job = self.open.lock().get(&stage.task).cloned();
        let job = job.ok_or_else(|| Error::new(ErrorKind::Unavailable, "the task has ended"))?;
        let assignment = self.engine.accept(&stage.plan, job.filters.clone())?;
        job.assignment.set(assignment).map_err(|_| Error::new(ErrorKind::Internal, "the task has a plan already"))?;
        Ok(job)
    }
}

impl Job {
    pub fn schema(&self) -> Option<SchemaRef> {
        self.assignment.get().map(Assignment::schema)
    }

    pub fn rows(self: Arc<Self>) -> Batches {
        let batches = stream::iter(self.assignment.get().map(Assignment::rows)).flatten();
        let counted = stream::try_unfold((self, batches, 0), async |(job, mut batches, count)| {
            let Some(batch) = batches.try_next().await? else {
                _ = job.rows.set(count);
                return Ok(None);
            };
            let count = count + batch.num_rows() as u64;
            Ok(Some((batch, (job, batches, count))))
        });
        counted.boxed()
    }

    fn report(&self, is_last: bool) -> Result<Vec<u8>, Status> {
        let report = self.assignment.get().map(|assignment| assignment.report(is_last)).transpose();
        Ok(report.map_err(|error| Status::internal(error.message))?.unwrap_or_default())
    }
}

#[async_trait::async_trait]
impl Tasks for Links {
    type LinkStream = BoxStream<'static, Result<ToCoordinator, Status>>;

    async fn link(&self, request: Request<Streaming<ToWorker>>) -> Result<Response<Self::LinkStream>, Status> {
        let mut inbound = request.into_inner();
        let Some(ToWorker { body: Some(to_worker::Body::Open(open)) }) = inbound.message().await? else {
            return Err(Status::invalid_argument("a link starts with `Open`"));
        };
        let job = Arc::new(Job::default());
        let relay = Relay::new(job.filters.clone());
        open.updates.into_iter().for_each(|update| relay.receive(update));
        self.0.open.lock().insert(open.task.clone(), job.clone());
        let changes = relay.changes(&open.published);
        let heartbeat = tokio::time::interval_at(Instant::now() + HEARTBEAT, HEARTBEAT);
        let link = Link { jobs: self.0.clone(), task: open.task, job, relay, inbound, changes, heartbeat };
        let messages = stream::try_unfold(Some(link), async |link: Option<Link>| {
            let Some(mut link) = link else { return Ok(None) };
            let body = link.next().await?;
            let link = (!matches!(body, Body::Last(_))).then_some(link);
            Ok(Some((ToCoordinator { body: Some(body) }, link)))
        });
        Ok(Response::new(messages.boxed()))
    }

    async fn ping(&self, _: Request<Empty>) -> Result<Response<Empty>, Status> {
        Ok(Response::new(Empty {}))
    }
}

impl Link {
    async fn next(&mut self) -> Result<Body, Status> {
        loop {
            // A task's last cutoff is its tightest, and must leave before the link ends.
            tokio::select! {
                biased;
                Some(update) = self.changes.next() => return Ok(Body::Update(update)),
                _ = self.job.rows.wait() => break,
                message = self.inbound.message() => match message? {
                    Some(ToWorker { body: Some(to_worker::Body::Update(update)) }) => self.relay.receive(update),
                    _ => break,
                },
                _ = self.heartbeat.tick() => return Ok(Body::Progress(self.job.report(false)?)),
            }
        }
        Ok(Body::Last(Last { rows: self.job.rows.get().copied(), report: self.job.report(true)? }))
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.jobs.open.lock().remove(&self.task);
    }
}

impl fmt::Debug for Jobs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} jobs", self.count())
    }
}
