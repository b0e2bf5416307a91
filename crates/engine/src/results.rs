//! Executes a prepared statement.

use std::panic::AssertUnwindSafe;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, ready};
use std::time::Instant;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::common::internal_datafusion_err;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::execute_stream;
use futures::{Stream, StreamExt, TryStreamExt, future, stream};
use itertools::Itertools;
use leeway_syntax::ast::ExplainMode;
use leeway_values::{Type, Warning};

use crate::explain::{explain, scans};
use crate::expr::batch;
use crate::lower::lower;
use crate::operator::{Batches, OperatorExec, Plan};
use crate::prepare::{Action, Analyzed};
use crate::rebatch::sliced;
use crate::remote::Dispatch;
use crate::run::Run;
use crate::scan::Scan;
use crate::split::{Share, split};
use crate::{Engine, Error, ErrorKind, Result, Session, client, portable};

/// Each batch wakes several threads, here and in the client. Larger ones would seldom fit in a message.
const CLIENT_ROWS: usize = 32 << 10;

/// A planned statement, over the files as they were when it was prepared. It may be executed many times.
#[derive(Clone)]
pub struct Prepared {
    engine: Engine,
    session: Session,
    action: Arc<Action>,
    /// A client wrote the plan, so its types are only claims, and a fault in them is the client's.
    pub(crate) foreign: bool,
    schema: SchemaRef,
}

/// A running statement's batches. Dropping it stops the work. Its warnings then become the session's.
pub struct Results {
    schema: SchemaRef,
    /// None once it has ended.
    batches: Option<Batches>,
    query: Option<Running>,
    /// Where the warnings go.
    session: Option<Session>,
}

struct Running {
    plan: Plan,
    run: Arc<Run>,
    /// What to run again if a worker is lost, until the first row leaves.
    again: Option<Prepared>,
    planned_warnings: Vec<Warning>,
    share: Option<Arc<Share>>,
}

/// How far a query's scans have come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub chunks: u64,
    pub chunks_read: u64,
    pub chunks_skipped: u64,
    pub rows_read: u64,
    pub bytes_read: u64,
}

impl Prepared {
    pub(crate) fn new(engine: Engine, session: Session, action: Action) -> Prepared {
        let schema = match &action {
            Action::Set(_) => client::schema([("setting", &Type::String), ("value", &Type::String)]),
            Action::Query(query) if query.explain.is_some() => client::schema([("plan", &Type::String)]),
            Action::Query(query) => client::schema(query.plan.output.iter().map(|(name, value)| (&**name, &value.ty))),
        };
        Prepared { engine, session, foreign: false, action: Arc::new(action), schema }
    }

    pub(crate) fn analyzed(&self) -> Option<&Analyzed> {
        if let Action::Query(query) = &*self.action { Some(query) } else { None }
    }

    /// Every field is nullable, and has a name of its own.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// The type of each `?`. With fewer values than these, a statement can be described but not executed.
    pub fn parameters(&self) -> &[Type] {
        if let Action::Query(query) = &*self.action { &query.plan.parameters } else { &[] }
    }

    /// Whether executing it changes something, as `SET` does.
    pub fn has_effects(&self) -> bool {
        !matches!(*self.action, Action::Query(_))
    }

    /// At most `most` statements whose rows, one after another, are this one's. Only a query that works row by row
    /// falls apart.
    pub fn split(&self, most: usize) -> Vec<Prepared> {
        let parts = if let Action::Query(query) = &*self.action { split(query, most) } else { None };
        let prepared = |part| Prepared { action: Arc::new(Action::Query(Box::new(part))), ..self.clone() };
        parts.map_or_else(|| vec![self.clone()], |parts| parts.into_iter().map(prepared).collect())
    }

    /// No row is read until the results are polled.
    pub fn execute(&self) -> Result<Results> {
        match &*self.action {
            Action::Set(settings) => self.set(settings),
            Action::Query(query) if self.foreign => {
                let mut results = self.query(query, None).map_err(blame_the_plan)?;
                results.batches = results
                    .batches
                    .take()
                    .map(|rows| rows.map_err(|error| blame_the_plan(error.into()).into()).boxed());
                Ok(results)
            }
            Action::Query(query) => self.query(query, None),
        }
    }

    pub(crate) fn threads(&self) -> usize {
        self.engine.threads
    }

    fn set(&self, settings: &[(String, String)]) -> Result<Results> {
        settings.iter().try_for_each(|(name, value)| self.session.set(name, value))?;
        let (names, values): (Vec<_>, Vec<_>) = self.session.settings().entries().unzip();
        let rows = batch(self.schema(), vec![client::texts(&names), client::texts(values)], names.len());
        Ok(Results { schema: self.schema(), batches: Some(stream::iter([rows]).boxed()), query: None, session: None })
    }

    fn query(&self, query: &Analyzed, previous: Option<&Dispatch>) -> Result<Results> {
        if query.unbound {
            return Err(Error::new(ErrorKind::Invalid, "the statement needs a value bound to each `?`"));
        }
        let dispatch =
            self.engine.workers.clone().and_then(|workers| Dispatch::new(workers, &query.settings, previous));
        let run =
            Arc::new(Run { dispatch, ..Run::new(query.sources.clone(), query.settings.clone(), self.engine.threads) });
        let (node, outputs) = lower(&query.plan, &run)?;
        if let Some(OperatorExec { operator: scan, .. }) = node.plan.downcast_ref::<OperatorExec<Scan>>() {
            scan.is_last.store(true, Relaxed);
        }
        let mut rows = execute(node.plan.clone(), self.engine.context.clone());
        if let Some(dispatch) = run.dispatch.clone() {
            rows = dispatch.oversee(rows);
        }
        let batches = match query.explain {
            Some(mode) => self.explain(query, mode, node.plan.clone(), rows),
            None => for_client(
                rows,
                outputs.iter().map(|column| node.layout.position(column)).try_collect()?,
                self.schema(),
            ),
        };
        Ok(Results {
            schema: self.schema(),
            batches: Some(guarded(batches)),
            query: Some(Running {
                plan: node.plan,
                again: run.dispatch.is_some().then(|| self.clone()),
                run,
                planned_warnings: query.plan.warnings.clone(),
                share: query.share.clone(),
            }),
            session: (!query.shows_warnings).then(|| self.session.clone()),
        })
    }

    fn explain(&self, query: &Analyzed, mode: ExplainMode, plan: Plan, rows: Batches) -> Batches {
        let (ir, schema) = (query.plan.clone(), self.schema());
        let lines = async move {
            let mut outcome = None;
            if mode == ExplainMode::Analyze {
                let start = Instant::now();
                let count = rows.try_fold(0, |count, rows| future::ok(count + rows.num_rows())).await?;
                outcome = Some((count, start.elapsed()));
            }
            let text = explain(&ir, (mode != ExplainMode::Simple).then_some(&plan), outcome);
            batch(schema, vec![client::texts(text.lines())], text.lines().count())
        };
        stream::once(lines).boxed()
    }
}

fn blame_the_plan(error: Error) -> Error {
    match error.kind {
        ErrorKind::Internal => {
            Error::new(ErrorKind::Invalid, "the plan calls a function with types that it does not take or give")
        }
        _ => error,
    }
}

impl Engine {
    /// Runs a query compiled to [`crate::Target::DataFusion`], in any process on the same data. No session's rights apply to it.
    pub fn run_saved(&self, bytes: &[u8]) -> Result<Results> {
        let (plan, run, portable::Saved { outputs, positions, warnings }) = portable::load(self, bytes)?;
        let schema = client::schema(outputs.iter().map(|(name, ty)| (&**name, ty)));
        let batches = guarded(for_client(execute(plan.clone(), self.context.clone()), positions, schema.clone()));
        let query = Running { plan, run, again: None, planned_warnings: warnings, share: None };
        Ok(Results { schema, batches: Some(batches), query: Some(query), session: None })
    }
}

/// Nothing starts until it is polled.
pub(crate) fn execute(plan: Plan, context: Arc<TaskContext>) -> Batches {
    stream::once(future::lazy(|_| execute_stream(plan, context))).try_flatten().boxed()
}

/// Turns a panic into an error.
pub(crate) fn guarded(batches: Batches) -> Batches {
    let batches = AssertUnwindSafe(batches).catch_unwind();
    batches.map(|outcome| outcome.map_err(|_| internal_datafusion_err!("the query panicked"))?).boxed()
}

fn for_client(rows: Batches, columns: Vec<usize>, schema: SchemaRef) -> Batches {
    sliced(rows, CLIENT_ROWS).map(move |rows| client::convert(&rows?, &columns, &schema)).boxed()
}

impl Results {
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// Whole once the stream has ended.
    pub fn warnings(&self) -> Vec<Warning> {
        self.query
            .iter()
            .flat_map(|query| [query.planned_warnings.clone(), query.run.ledger.warnings()])
            .flatten()
            .collect()
    }

    pub fn progress(&self) -> Progress {
        let mut progress = Progress::default();
        self.query.iter().flat_map(|query| scans(&query.plan)).for_each(|scan| scan.add_progress(&mut progress));
        progress
    }

    /// The query afresh on the other workers, if it has lost one and may still start over.
    fn again(&mut self) -> Option<Result<Results>> {
        let running = self.query.as_mut()?;
        let dispatch = running.run.dispatch.as_deref().filter(|dispatch| dispatch.has_lost_a_worker())?;
        let prepared = running.again.take()?;
        let Action::Query(query) = &*prepared.action else { return None };
        Some(prepared.query(query, Some(dispatch)))
    }

    fn end(&mut self) {
        self.batches = None;
        if let Some(session) = self.session.take() {
            let merged = self.query.as_ref().and_then(|query| Some(query.share.as_ref()?.merge(&query.run.ledger)));
            session.remember(merged.unwrap_or_else(|| self.warnings()));
        }
    }
}

impl Stream for Results {
    type Item = Result<RecordBatch>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let Some(batches) = &mut self.batches else { return Poll::Ready(None) };
        let mut next = ready!(batches.poll_next_unpin(context));
        if matches!(next, Some(Err(_))) {
            match self.again() {
                Some(Ok(again)) => {
                    self.session = None;
                    *self = again;
                    return self.poll_next(context);
                }
                Some(Err(error)) => next = Some(Err(error.into())),
                None => {}
            }
        }
        self.query.iter_mut().for_each(|running| running.again = None);
        if !matches!(next, Some(Ok(_))) {
            self.end();
        }
        Poll::Ready(next.map(|rows| Ok(rows?)))
    }
}

impl Drop for Results {
    fn drop(&mut self) {
        self.end();
    }
}
