//! Plans and executes statements, within the limits on turns and time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use arrow::datatypes::SchemaRef;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use leeway_engine::{Engine, Prepared, Results, Value};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::sync::CancellationToken;
use tonic::Status;

use super::Source;
use super::admission::{Admission, Turn};
use super::history::{Entry, History};
use crate::access::{Call, Connection};
use crate::config::Seconds;
use crate::download::Message;
use crate::metrics::Metrics;
use crate::status::{self, Result};
use crate::{Config, wire};

/// How many messages may wait for the network.
const READ_AHEAD: usize = 4;
/// After waiting this long for its client, a statement lets another have its turn.
const SLOW_CLIENT: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Runner {
    pub engine: Engine,
    pub history: Arc<History>,
    admission: Arc<Admission>,
    /// The engine has threads of its own, so that a busy one does not keep calls from being answered.
    compute: Handle,
    query_timeout: Seconds,
    pub client_timeout: Seconds,
}

#[derive(Clone)]
pub struct Plan {
    pub text: Arc<str>,
    pub prepared: Prepared,
    /// As clients are sent it.
    pub schema: SchemaRef,
    planning: Duration,
}

impl Plan {
    pub fn split(&self, most: usize) -> impl Iterator<Item = Plan> {
        self.prepared.split(most).into_iter().map(|prepared| Plan { prepared, ..self.clone() })
    }
}

impl Runner {
    pub fn new(engine: Engine, compute: Handle, config: &Config, metrics: &Arc<Metrics>) -> Self {
        Self {
            engine,
            history: Arc::new(History::new(metrics.clone())),
            admission: Arc::new(Admission::new(config, metrics)),
            compute,
            query_timeout: config.query_timeout_seconds,
            client_timeout: config.client_timeout_seconds,
        }
    }

    /// Does a piece of the engine's work in its turn. Dropping the future stops it.
    pub async fn work<T: Send + 'static>(&self, work: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
        let _turn = self.admission.enter().await?;
        self.limited(CancellationToken::new(), self.spawn(work)).await
    }

    /// Plans a statement that is to be executed, so that a failure here is the query's.
    pub async fn plan(&self, call: &Call, source: &Source, parameters: Vec<Value>) -> Result<Plan> {
        let began = Instant::now();
        self.describe(call, source, parameters).await.or_else(|status| {
            call.connection.session.forget_warnings();
            self.history.begin(call.user(), &source.text(), began.elapsed()).end(Err(status))
        })
    }

    pub async fn describe(&self, call: &Call, source: &Source, parameters: Vec<Value>) -> Result<Plan> {
        let text = source.text();
        // A lone `SET` must reach the connection, not the copy that holds this call's headers.
        let session = if lone_settings(&text).is_empty() { call.session()? } else { call.connection.session.clone() };
        let (engine, source, began) = (self.engine.clone(), source.clone(), Instant::now());
        let prepare = async move { source.prepare(&engine, &session, &parameters).await.map_err(status::from_engine) };
        let prepared = self.work(prepare).await?;
        Ok(Plan { text, schema: wire::schema(&prepared.schema()), prepared, planning: began.elapsed() })
    }

    /// Executes a statement for its effects, and gives its short report. A query's rows are dropped.
    pub async fn execute(&self, call: &Call, plan: Plan) -> Result<Vec<Message>> {
        let (settings, reports) = (lone_settings(&plan.text), plan.prepared.has_effects());
        let messages = self.stream(&call.connection, plan, CancellationToken::new());
        let report = messages.try_filter(|_| std::future::ready(reports)).try_collect().await?;
        settings.iter().for_each(|name| call.note_setting(name));
        Ok(report)
    }

    /// Executes a statement. Dropping the stream stops it.
    pub fn stream(
        &self,
        connection: &Connection,
        plan: Plan,
        cancel: CancellationToken,
    ) -> BoxStream<'static, Result<Message>> {
        connection.note_change();
        let entry = self.history.begin(&connection.user, &plan.text, plan.planning);
        let (sender, receiver) = mpsc::channel(READ_AHEAD);
        let (runner, schema) = (self.clone(), wire::first(&plan.schema));
        let end = self.spawn(async move {
            let outcome = runner.limited(cancel, runner.produce(plan, sender, &entry)).await;
            entry.end(outcome)
        });
        let failure = stream::once(end).filter_map(async |outcome| outcome.err().map(Err));
        stream::iter([schema]).chain(ReceiverStream::new(receiver)).map(Ok).chain(failure).boxed()
    }

    async fn produce(&self, plan: Plan, client: mpsc::Sender<Message>, entry: &Entry) -> Result<()> {
        let mut turn = Some(self.admission.enter().await?);
        let mut results = Reported { results: plan.prepared.execute().map_err(status::from_engine)?, entry };
        let mut encoder = wire::Encoder::new(plan.schema)?;
        while let Some(batch) = results.results.try_next().await.map_err(status::from_engine)? {
            entry.update(|record| {
                record.rows += batch.num_rows() as u64;
                record.progress = results.results.progress();
            });
            for message in encoder.rows(&batch)? {
                self.send(&client, message, &mut turn).await?;
            }
        }
        let last = encoder.last(results.results.warnings())?;
        drop(results);
        self.send(&client, last, &mut turn).await
    }

    async fn send(&self, client: &mpsc::Sender<Message>, data: Message, turn: &mut Option<Turn>) -> Result<()> {
        let room = match timeout(SLOW_CLIENT, client.reserve()).await {
            Ok(room) => room,
            Err(_) => {
                *turn = None;
                let late =
                    |_| status::timeout("the client read nothing", "client_timeout_seconds", self.client_timeout);
                let room = timeout(self.client_timeout.duration(), client.reserve()).await.map_err(late)?;
                *turn = Some(self.admission.wait().await?);
                room
            }
        };
        room.map_err(|_| cancelled())?.send(data);
        Ok(())
    }

    /// The work starts at once, and stops when the future is dropped. A panic in it fails only this call.
    fn spawn<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
        &self,
        work: F,
    ) -> impl Future<Output = Result<T>> + use<T, F> {
        let dropped = CancellationToken::new();
        let task = self.compute.spawn(dropped.clone().run_until_cancelled_owned(work));
        let guard = dropped.drop_guard();
        async move {
            let _guard = guard;
            task.await.map_err(status::internal)?.unwrap_or_else(|| Err(cancelled()))
        }
    }

    async fn limited<T>(&self, cancel: CancellationToken, work: impl Future<Output = Result<T>>) -> Result<T> {
        let late = |_| status::timeout("the query ran", "query_timeout_seconds", self.query_timeout);
        let outcome = timeout(self.query_timeout.duration(), cancel.run_until_cancelled(work)).await.map_err(late)?;
        outcome.unwrap_or_else(|| Err(cancelled()))
    }
}

/// Results that leave their counts in the history however they end.
struct Reported<'a> {
    results: Results,
    entry: &'a Entry,
}

impl Drop for Reported<'_> {
    fn drop(&mut self) {
        self.entry.update(|record| {
            record.progress = self.results.progress();
            record.warnings = self.results.warnings();
        });
    }
}

fn cancelled() -> Status {
    Status::cancelled("the query was cancelled")
}

/// The names that a text sets, if it does nothing else.
fn lone_settings(text: &str) -> Vec<String> {
    match leeway_syntax::parse_settings(text) {
        Ok((settings, end)) if end == text.len() => settings.into_iter().map(|setting| setting.name.text).collect(),
        _ => Vec::new(),
    }
}
