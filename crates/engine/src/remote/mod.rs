//! Scans that run on workers, apart from how they get there.
//!
//! Lowering shares a scan's chunks among the workers, and puts a `Remote` in its place with a plan for each. When one of
//! its partitions is first read, that plan goes to [`Workers`] as a [`Task`]. The worker runs it as an [`Assignment`],
//! whose [`Report`] comes back.

mod assignment;
mod dispatch;
mod gather;
mod placement;

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::execution::TaskContext;
use futures::future::BoxFuture;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

pub use self::assignment::{Assignment, Report};
pub(crate) use self::dispatch::Dispatch;
pub use self::gather::Log;
pub(crate) use self::gather::{Remote, remotes};
pub(crate) use self::placement::{is_sent, place};
use crate::Error;
pub use crate::dynamic::{Constraint, Cutoff, Filters, KeySet};
pub use crate::operator::{Batches, Operator, OperatorExec, Plan};

/// The other processes that an engine may send scans to.
pub trait Workers: Send + Sync + 'static {
    /// Those that are thought to be alive. A file goes to the same name for as long as that is among them.
    fn names(&self) -> Vec<String>;

    /// Ends well only once every wanted row is sent and the worker's last report is in the log.
    fn run(self: Arc<Self>, task: Task) -> BoxFuture<'static, Result<(), Failure>>;
}

/// One worker's share of one scan.
pub struct Task {
    pub worker: String,
    /// For [`crate::Engine::accept`].
    pub plan: Vec<u8>,
    pub schema: SchemaRef,
    pub context: Arc<TaskContext>,
    /// The query's dynamic filters, and which of them the worker is to be kept abreast of.
    pub filters: Filters,
    pub subscribed: Vec<u32>,
    /// Those whose news the worker is to send.
    pub published: Vec<u32>,
    /// Once it is closed, or `ended` fires, no more rows are wanted.
    pub rows: mpsc::Sender<datafusion::common::Result<RecordBatch>>,
    pub ended: CancellationToken,
    pub log: Arc<Log>,
}

#[derive(Debug)]
pub enum Failure {
    /// Another worker would fail in the same way.
    Query(Error),
    /// The worker died or hung, as this says.
    Lost(String),
}
