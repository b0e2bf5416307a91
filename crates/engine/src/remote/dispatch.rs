//! The tasks of one attempt at a query, and the workers that it lost.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures::{FutureExt, StreamExt, TryStreamExt, future, stream};
use itertools::Itertools;
use leeway_plan::{Distribute, Settings};
use parking_lot::Mutex;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::{Failure, Task, Workers};
use crate::operator::Batches;
use crate::{Error, ErrorKind};

/// A worker's name, and what became of it.
type Loss = (String, String);

pub struct Dispatch {
    workers: Arc<dyn Workers>,
    pub names: Vec<String>,
    /// By the attempts before this one.
    lost_earlier: Vec<Loss>,
    lost: Mutex<Vec<Loss>>,
    tasks: Mutex<Vec<JoinHandle<()>>>,
    pub ended: CancellationToken,
}

impl Dispatch {
    /// None if the query had best run here.
    pub fn new(workers: Arc<dyn Workers>, settings: &Settings, previous: Option<&Dispatch>) -> Option<Arc<Dispatch>> {
        let lost_earlier = previous.map_or_else(Vec::new, |last| [&last.lost_earlier[..], &last.lost.lock()].concat());
        let mut names = workers.names();
        names.retain(|name| lost_earlier.iter().all(|(lost, _)| lost != name));
        (!names.is_empty() || settings.distribute == Distribute::Always).then(|| {
            let (lost, tasks, ended) = Default::default();
            Arc::new(Dispatch { workers, names, lost_earlier, lost, tasks, ended })
        })
    }

    pub fn has_lost_a_worker(&self) -> bool {
        !self.lost.lock().is_empty()
    }

    pub fn none_left(&self) -> Error {
        let losses = self.lost_earlier.iter().unique_by(|(name, _)| name).map(|loss| format!("; {}", lament(loss)));
        Error::new(ErrorKind::Unavailable, format!("no worker is left to run the query{}", losses.format("")))
    }

    pub fn start(self: Arc<Self>, task: Task) {
        let (dispatch, worker, rows) = (self.clone(), task.worker.clone(), task.rows.clone());
        let work = AssertUnwindSafe(self.workers.clone().run(task)).catch_unwind();
        self.tasks.lock().push(tokio::spawn(async move {
            let error = match work.await {
                Ok(Ok(())) => return,
                Ok(Err(Failure::Query(error))) => error,
                Ok(Err(Failure::Lost(reason))) => {
                    let loss = (worker, reason);
                    let error = lament(&loss);
                    dispatch.lost.lock().push(loss);
                    error
                }
                Err(_) => Error::new(ErrorKind::Internal, "this is a bug in Leeway: a task panicked"),
            };
            dispatch.ended.run_until_cancelled(rows.send(Err(error.into()))).await;
        }));
    }

    /// The same rows, which end only when every task has reported. Dropping them ends the tasks.
    pub fn oversee(self: Arc<Self>, rows: Batches) -> Batches {
        let end = self.ended.clone().drop_guard();
        let settled = stream::once(async move {
            drop(end);
            let tasks = std::mem::take(&mut *self.tasks.lock());
            future::join_all(tasks).await;
            self.lost.lock().first().map_or(Ok(stream::empty()), |loss| Err(lament(loss).into()))
        });
        rows.chain(settled.map_err(|error: datafusion::error::DataFusionError| error).try_flatten()).boxed()
    }
}

fn lament((worker, reason): &Loss) -> Error {
    Error::new(ErrorKind::Unavailable, format!("the worker {worker} was lost: {reason}"))
}

impl fmt::Debug for Dispatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(&self.names).finish()
    }
}
