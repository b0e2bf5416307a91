//! The coordinator's end of one task.

use std::sync::Arc;
use std::time::Duration;

use datafusion::common::{DataFusionError, Result};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::ExecutionPlan;
use datafusion_distributed::grpc::{BoxCloneSyncChannel, create_worker_client};
use datafusion_distributed::{
    self as distributed, ChannelResolver, DistributedExec, DistributedExt, NetworkBoundary, NetworkCoalesceExec,
    RouteTasksEvent, RouteTasksEventResponse, RouteTasksHandler, WorkerChannel,
};
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use leeway_engine::remote::{Failure, OperatorExec, Task};
use leeway_engine::{Error, ErrorKind};
use tokio::sync::oneshot;
use tonic::transport::Channel;
use tonic::{Code, Status, Streaming};
use url::Url;
use uuid::Uuid;

use crate::Secret;
use crate::relay::Relay;
use crate::stage::{Stage, StageCodec, unpack};
use crate::wire::tasks_client::TasksClient;
use crate::wire::{self, Empty, Open, ToCoordinator, ToWorker, to_coordinator, to_worker};

/// How far a task's rows may run ahead of their reader.
const BUFFER_BYTES: usize = 4 << 20;

/// The way to one worker.
#[derive(Clone)]
pub struct Peer {
    pub url: Url,
    pub channel: Channel,
    pub secret: Secret,
    /// How long it may be silent.
    pub patience: Duration,
}

impl Peer {
    pub async fn answers(&self) -> bool {
        self.in_time(TasksClient::new(self.channel.clone()).ping(self.secret.request(Empty {}))).await.is_ok()
    }

    pub async fn run(&self, mut task: Task) -> Result<(), Failure> {
        let (id, relay, plan) = (Uuid::new_v4(), Relay::new(task.filters.clone()), std::mem::take(&mut task.plan));
        let (log, changes) = (task.log.clone(), relay.changes(&task.subscribed));
        let open =
            Open { task: id.into(), updates: relay.current(&task.subscribed), published: task.published.clone() };
        log.updates_received.add(open.updates.len());
        let (close, closed) = oneshot::channel::<()>();
        let updates = changes.inspect(move |_| log.updates_received.add(1)).map(to_worker::Body::Update);
        let outbound = stream::iter([to_worker::Body::Open(open)]).chain(updates.take_until(closed));
        let outbound = self.secret.request(outbound.map(|body| ToWorker { body: Some(body) }).boxed());
        let mut client = TasksClient::new(self.channel.clone()).max_decoding_message_size(usize::MAX);
        let inbound = self.in_time(client.link(outbound).boxed()).await?.into_inner();

        let rows = async {
            let _close = close;
            tokio::select! {
                biased;
                () = task.rows.closed() => Ok(None),
                () = task.ended.cancelled() => Ok(None),
                count = self.forward(id, plan, &task) => count.map_err(|error| self.blame(&error)),
            }
        };
        match tokio::try_join!(rows, self.listen(inbound, &relay, &task))? {
            (Some(received), sent) if sent != Some(received) => Err(Failure::Lost("its rows were cut short".into())),
            _ => Ok(()),
        }
    }

    /// Gives how many rows there were, if they were all wanted.
    async fn forward(&self, id: Uuid, plan: Vec<u8>, task: &Task) -> Result<Option<u64>> {
        let (mut batches, mut count) = (self.execute(id, plan, task)?, 0);
        while let Some(batch) = batches.try_next().await? {
            count += batch.num_rows() as u64;
            if task.rows.send(Ok(batch)).await.is_err() {
                return Ok(None);
            }
        }
        Ok(Some(count))
    }

    /// Each task is a distributed plan of its own, so that it starts when it is read and an error has a worker's name.
    fn execute(&self, id: Uuid, plan: Vec<u8>, task: &Task) -> Result<SendableRecordBatchStream> {
        let stage = Stage::Sent(wire::Stage { task: id.into(), plan }, task.schema.clone());
        let boundary = NetworkCoalesceExec::try_new(OperatorExec::plan(Arc::new(stage), None), 1, 1)?;
        let mut stage = boundary.input_stage().clone();
        if let distributed::Stage::Local(stage) = &mut stage {
            stage.query_id = id;
        }
        let config = (task.context.session_config().clone())
            .with_distributed_channel_resolver(self.clone())
            .with_distributed_route_tasks_handler(self.clone())
            .with_distributed_user_codec(StageCodec(None))
            .with_distributed_passthrough_headers(self.secret.headers().into_headers())?
            .with_distributed_worker_connection_buffer_budget_bytes(BUFFER_BYTES)?
            .with_distributed_metrics_collection(false)?;
        let context = TaskContext::default().with_session_config(config).with_runtime(task.context.runtime_env());
        DistributedExec::new(boundary.with_input_stage(stage)?).execute(0, Arc::new(context))
    }

    /// Gives how many rows the worker sent, if it ran to the end.
    async fn listen(
        &self,
        mut link: Streaming<ToCoordinator>,
        relay: &Relay,
        task: &Task,
    ) -> Result<Option<u64>, Failure> {
        let record =
            |report: &[u8]| if report.is_empty() { Ok(()) } else { task.log.record(report).map_err(Failure::Query) };
        loop {
            match self.in_time(link.message()).await?.and_then(|message| message.body) {
                Some(to_coordinator::Body::Update(update)) => {
                    task.log.updates_sent.add(1);
                    relay.receive(update);
                }
                Some(to_coordinator::Body::Progress(report)) => record(&report)?,
                Some(to_coordinator::Body::Last(last)) => return record(&last.report).map(|()| last.rows),
                None => return Err(Failure::Lost("it stopped without a report".into())),
            }
        }
    }

    async fn in_time<T>(&self, call: impl Future<Output = Result<T, Status>>) -> Result<T, Failure> {
        let silent = |_| Failure::Lost(format!("it was silent for {:?}", self.patience));
        tokio::time::timeout(self.patience, call).await.map_err(silent)?.map_err(|status| match status.code() {
            Code::Unauthenticated => self.failed(Error::new(ErrorKind::Unavailable, status.message())),
            _ => Failure::Lost(cause(&status)),
        })
    }

    fn blame(&self, error: &DataFusionError) -> Failure {
        unpack(error).map_or_else(|| Failure::Lost(cause(error)), |error| self.failed(error))
    }

    /// A mistake in the query or the data reads the same wherever it is found.
    fn failed(&self, mut error: Error) -> Failure {
        if error.kind != ErrorKind::Invalid {
            error.message = format!("on the worker {}: {error}", self.url);
        }
        Failure::Query(error)
    }
}

pub fn cause(error: &(dyn std::error::Error + 'static)) -> String {
    let status = error.downcast_ref::<Status>();
    error.source().map_or_else(|| status.map_or_else(|| error.to_string(), |status| status.message().to_owned()), cause)
}

#[async_trait::async_trait]
impl ChannelResolver for Peer {
    async fn get_worker_client_for_url(&self, _: &Url) -> Result<Box<dyn WorkerChannel>> {
        Ok(create_worker_client(BoxCloneSyncChannel::new(self.channel.clone())))
    }
}

impl RouteTasksHandler for Peer {
    fn handle(&self, _: RouteTasksEvent) -> Option<Result<RouteTasksEventResponse>> {
        Some(Ok(RouteTasksEventResponse::new(vec![self.url.clone()])))
    }
}
