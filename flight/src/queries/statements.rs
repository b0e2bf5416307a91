//! Prepared statements. A handle keeps the text and the bound values; each execution sees the files as they are then.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use arrow::datatypes::SchemaRef;
use arrow_flight::sql::ActionCreatePreparedStatementResult;
use leeway_engine::{Settings, Value};
use parking_lot::Mutex;
use tonic::Status;

use super::shelf::{Perishable, Shelf};
use super::{Plan, Runner, Source, parameters};
use crate::access::{Call, Connection};
use crate::status::{self, Result};
use crate::wire;

/// An execution that follows its preparation this closely uses the plan that was made then.
const FRESH: Duration = Duration::from_millis(100);

pub struct Statements {
    runner: Runner,
    shelf: Shelf<Statement>,
}

struct Statement {
    source: Source,
    schema: SchemaRef,
    parameter_count: usize,
    state: Mutex<State>,
}

struct State {
    /// The connection that last used it. It is closed with that connection.
    holder: Weak<Connection>,
    parameters: Vec<Value>,
    unused: Option<UnusedPlan>,
}

struct UnusedPlan {
    plan: Plan,
    made: Instant,
    /// What it was made under: the connection's count of changes, and the call's settings.
    circumstances: (u64, Settings),
}

impl Perishable for Statement {
    fn is_live(self: &Arc<Self>) -> bool {
        let mut state = self.state.lock();
        state.unused.take_if(|unused| unused.made.elapsed() > FRESH);
        state.holder.strong_count() > 0
    }
}

impl Statements {
    pub fn new(runner: Runner, most_per_user: usize) -> Self {
        Self { runner, shelf: Shelf::new(most_per_user) }
    }

    pub async fn create(&self, call: &Call, source: Source) -> Result<ActionCreatePreparedStatementResult> {
        let circumstances = circumstances(call)?;
        let plan = self.runner.plan(call, &source, Vec::new()).await?;
        let (schema, parameter_count) = (plan.schema.clone(), plan.prepared.parameters().len());
        let dataset_schema = wire::schema_bytes(&schema)?;
        let parameter_schema = wire::schema_bytes(&parameters::schema(plan.prepared.parameters()))?;

        let unused = (parameter_count == 0).then(|| UnusedPlan { plan, made: Instant::now(), circumstances });
        let state = Mutex::new(State { holder: Arc::downgrade(&call.connection), parameters: Vec::new(), unused });
        let handle = self.shelf.put(call.user(), Statement { source, schema, parameter_count, state });
        let full =
            || status::limit("prepared statements are open", "max_prepared_statements", self.shelf.most_per_user);
        let prepared_statement_handle = handle.ok_or_else(full)?;
        Ok(ActionCreatePreparedStatementResult { prepared_statement_handle, dataset_schema, parameter_schema })
    }

    pub fn schema(&self, call: &Call, handle: &[u8]) -> Result<SchemaRef> {
        Ok(self.find(call, handle)?.schema.clone())
    }

    pub fn bind(&self, call: &Call, handle: &[u8], parameters: Vec<Value>) -> Result<()> {
        let statement = self.find(call, handle)?;
        statement.check_count(&parameters)?;
        statement.state.lock().parameters = parameters;
        Ok(())
    }

    /// The plan for one execution.
    pub async fn plan(&self, call: &Call, handle: &[u8]) -> Result<Plan> {
        let (statement, circumstances) = (self.find(call, handle)?, circumstances(call)?);
        let (unused, parameters) = {
            let mut state = statement.state.lock();
            (state.unused.take(), state.parameters.clone())
        };
        statement.check_count(&parameters)?;
        match unused {
            Some(unused) if unused.circumstances == circumstances => Ok(unused.plan),
            _ => self.runner.plan(call, &statement.source, parameters).await,
        }
    }

    pub fn close(&self, call: &Call, handle: &[u8]) {
        self.shelf.remove(call.user(), handle);
    }

    pub fn sweep(&self) -> usize {
        self.shelf.sweep()
    }

    fn find(&self, call: &Call, handle: &[u8]) -> Result<Arc<Statement>> {
        let statement = self.shelf.get(call.user(), handle);
        let statement = statement.ok_or_else(|| Status::not_found("no such prepared statement; prepare it again"))?;
        let caller = Arc::downgrade(&call.connection);
        let mut state = statement.state.lock();
        if !state.holder.ptr_eq(&caller) {
            (state.holder, state.unused) = (caller, None);
        }
        drop(state);
        Ok(statement)
    }
}

impl Statement {
    fn check_count(&self, bound: &[Value]) -> Result<()> {
        if bound.len() == self.parameter_count {
            return Ok(());
        }
        Err(status::invalid(format!(
            "the statement needs a value for each `?`: it has {}, and {} bound",
            self.parameter_count,
            if bound.len() == 1 { "1 was".into() } else { format!("{} were", bound.len()) }
        )))
    }
}

fn circumstances(call: &Call) -> Result<(u64, Settings)> {
    Ok((call.connection.changes(), call.session()?.settings()))
}
