//! The Flight calls. Each finds its caller, reads its Flight SQL command, and hands it on.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use arrow_flight::decode::FlightRecordBatchStream;
use arrow_flight::error::FlightError;
use arrow_flight::flight_service_server::FlightService;
use arrow_flight::sql::{
    ActionCancelQueryResult, Any, Command, DoPutPreparedStatementResult, DoPutUpdateResult, ProstMessageExt,
};
use arrow_flight::{
    Action, ActionType, CancelFlightInfoRequest, CancelFlightInfoResult, CancelStatus, Criteria, Empty, FlightData,
    FlightDescriptor, FlightEndpoint, FlightInfo, HandshakeRequest, HandshakeResponse, PollInfo, PutResult,
    SchemaResult, Ticket,
};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use leeway_engine::Engine;
use prost::Message;
use tokio::runtime::Handle;
use tonic::{Request, Response, Status, Streaming};

use crate::access::{Call, Connections, User, Users};
use crate::download::Download;
use crate::ingest::ingest;
use crate::metadata::{Metadata, types};
use crate::metrics::Metrics;
use crate::queries::{Plan, Runner, Statements, Tickets, parameters, system_table};
use crate::status::{self, Result};
use crate::{Config, options, wire};

type Stream<T> = BoxStream<'static, Result<T>>;

const ACTIONS: [(&str, &str); 9] = [
    ("Compile", "Compiles a query for another engine. The body is JSON: {\"query\": …, \"to\": …}"),
    ("CreatePreparedSubstraitPlan", "Prepares a Substrait plan"),
    ("CreatePreparedStatement", "Prepares a statement in PPL or SQL"),
    ("ClosePreparedStatement", "Frees a prepared statement"),
    ("CancelFlightInfo", "Stops a query"),
    ("CancelQuery", "Stops a query, for older clients"),
    ("SetSessionOptions", "Changes the connection's settings"),
    ("GetSessionOptions", "Lists the connection's settings"),
    ("CloseSession", "Ends the connection's session, and revokes its token"),
];

pub struct Service {
    connections: Connections,
    runner: Runner,
    statements: Statements,
    tickets: Tickets,
    metadata: Metadata,
    pub metrics: Arc<Metrics>,
}

impl Service {
    pub fn new(engine: Engine, compute: Handle, config: &Config, users: Users) -> Result<Self, String> {
        let metrics = Arc::new(Metrics::new());
        let runner = Runner::new(engine.clone(), compute, config, &metrics);
        let history = runner.history.clone();
        let new_session = move |user: &Arc<User>| {
            let (history, user) = (history.clone(), user.clone());
            engine.session().with_tables(move |name| system_table(&history, &user, name))
        };
        Ok(Self {
            connections: Connections::new(config, users, Box::new(new_session)),
            statements: Statements::new(runner.clone(), config.max_prepared_statements),
            tickets: Tickets::new(runner.clone(), config.max_prepared_statements),
            metadata: Metadata::new(runner.clone()).map_err(|error| error.to_string())?,
            runner,
            metrics,
        })
    }

    /// Forgets what clients have left behind.
    pub fn sweep(&self) {
        self.metrics.sessions.set(self.connections.sweep() as i64);
        self.metrics.prepared_statements.set(self.statements.sweep() as i64);
        self.tickets.sweep();
    }

    async fn accept<T>(&self, request: Request<T>) -> Result<(Call, T)> {
        let (headers, extensions, message) = request.into_parts();
        Ok((self.connections.identify(headers, &extensions).await?, message))
    }

    async fn info(&self, call: &Call, descriptor: FlightDescriptor) -> Result<FlightInfo> {
        let (schema, tickets) = match command(&descriptor.cmd)? {
            Command::CommandStatementQuery(statement) => {
                self.issue(call, self.runner.plan(call, &statement.query.into(), Vec::new()).await?).await?
            }
            Command::CommandStatementSubstraitPlan(statement) => {
                self.issue(call, self.runner.plan(call, &statement.plan.into(), Vec::new()).await?).await?
            }
            Command::CommandPreparedStatementQuery(statement) => {
                let plan = self.statements.plan(call, &statement.prepared_statement_handle).await?;
                let (schema, tickets) = self.issue(call, plan).await?;
                (types::as_announced(schema, call.header("user-agent")), tickets)
            }
            // Such a command is its own ticket: it grants nothing, as it is answered with the rights of who brings it.
            other => (self.metadata.schema(other)?, vec![Ticket::new(descriptor.cmd.clone())]),
        };
        let endpoints = tickets.into_iter().map(|ticket| FlightEndpoint::new().with_ticket(ticket)).collect();
        let info = FlightInfo { schema: wire::schema_bytes(&schema)?, ..FlightInfo::new() };
        Ok(info.with_endpoints(endpoints).with_ordered(true).with_descriptor(descriptor))
    }

    async fn issue(&self, call: &Call, plan: Plan) -> Result<(SchemaRef, Vec<Ticket>)> {
        Ok((plan.schema.clone(), self.tickets.issue(call, plan).await?))
    }

    async fn put(&self, call: &Call, command: Command, batches: Stream<RecordBatch>) -> Result<Vec<u8>> {
        let plan = match command {
            Command::CommandPreparedStatementQuery(statement) => {
                let handle = statement.prepared_statement_handle;
                self.statements.bind(call, &handle, parameters::read(batches).await?)?;
                return Ok(DoPutPreparedStatementResult { prepared_statement_handle: Some(handle) }.encode_to_vec());
            }
            Command::CommandPreparedStatementUpdate(statement) => {
                self.statements.bind(call, &statement.prepared_statement_handle, parameters::read(batches).await?)?;
                self.statements.plan(call, &statement.prepared_statement_handle).await?
            }
            Command::CommandStatementIngest(command) => {
                let rows = ingest(&self.runner, call, command, batches).await?;
                self.metrics.rows_ingested.inc_by(rows);
                return Ok(DoPutUpdateResult { record_count: rows as i64 }.encode_to_vec());
            }
            Command::CommandStatementUpdate(statement) => {
                self.runner.plan(call, &statement.query.into(), Vec::new()).await?
            }
            other => return Err(status::unexpected(&other)),
        };
        self.runner.execute(call, plan).await?;
        Ok(DoPutUpdateResult { record_count: 0 }.encode_to_vec())
    }

    async fn act(&self, call: &Call, Action { r#type: name, body }: Action) -> Result<Option<Vec<u8>>> {
        Ok(Some(match name.as_str() {
            "SetSessionOptions" => {
                options::set(call, decode(&body)?, &self.runner.engine.session().settings()).encode_to_vec()
            }
            "Compile" => self.compile(call, &body).await?,
            "GetSessionOptions" => options::get(call)?.encode_to_vec(),
            "CloseSession" => {
                self.connections.close(&call.connection);
                options::CLOSED.encode_to_vec()
            }
            "CancelFlightInfo" => {
                let info = decode::<CancelFlightInfoRequest>(&body)?.info.unwrap_or_default();
                CancelFlightInfoResult::new(self.cancel(call, info)?).encode_to_vec()
            }
            _ if ACTIONS.iter().all(|(known, _)| *known != name) => {
                return Err(Status::unimplemented("no such action; Leeway has no transactions"));
            }
            _ => match command(&body)? {
                Command::ActionCreatePreparedStatementRequest(request) => {
                    self.statements.create(call, request.query.into()).await?.as_any().encode_to_vec()
                }
                Command::ActionCreatePreparedSubstraitPlanRequest(request) => {
                    self.statements.create(call, request.plan.into()).await?.as_any().encode_to_vec()
                }
                Command::ActionClosePreparedStatementRequest(request) => {
                    self.statements.close(call, &request.prepared_statement_handle);
                    return Ok(None);
                }
                Command::ActionCancelQueryRequest(request) => {
                    let result = self.cancel(call, decode(&request.info)?)?.into();
                    ActionCancelQueryResult { result }.as_any().encode_to_vec()
                }
                other => return Err(status::unexpected(&other)),
            },
        }))
    }

    async fn compile(&self, call: &Call, body: &[u8]) -> Result<Vec<u8>> {
        #[derive(serde::Deserialize)]
        struct Request {
            query: String,
            to: String,
        }
        let request: Request = serde_json::from_slice(body).map_err(status::invalid)?;
        let target = request.to.parse().map_err(status::invalid)?;
        let plan = self.runner.describe(call, &request.query.into(), Vec::new()).await?;
        self.runner.work(async move { plan.prepared.compile(target).map_err(status::from_engine) }).await
    }

    fn cancel(&self, call: &Call, info: FlightInfo) -> Result<CancelStatus> {
        let mut outcome = Ok(CancelStatus::NotCancellable);
        for ticket in info.endpoint.into_iter().filter_map(|endpoint| endpoint.ticket) {
            if let Command::TicketStatementQuery(ticket) = command(&ticket.ticket)? {
                outcome = self.tickets.cancel(call, &ticket.statement_handle);
            }
        }
        outcome
    }
}

#[tonic::async_trait]
impl FlightService for Service {
    type HandshakeStream = Stream<HandshakeResponse>;
    type ListFlightsStream = Stream<FlightInfo>;
    type DoGetStream = Stream<FlightData>;
    type DoPutStream = Stream<PutResult>;
    type DoExchangeStream = Stream<FlightData>;
    type DoActionStream = Stream<arrow_flight::Result>;
    type ListActionsStream = Stream<ActionType>;

    async fn handshake(
        &self,
        request: Request<Streaming<HandshakeRequest>>,
    ) -> Result<Response<Self::HandshakeStream>> {
        let (headers, extensions, _) = request.into_parts();
        let token = self.connections.log_in(&headers, &extensions).await?;
        let header = format!("Bearer {token}").parse().map_err(status::internal)?;
        let mut response = Response::new(all([HandshakeResponse { protocol_version: 0, payload: token.into() }]));
        response.metadata_mut().insert("authorization", header);
        Ok(response)
    }

    async fn get_flight_info(&self, request: Request<FlightDescriptor>) -> Result<Response<FlightInfo>> {
        let (call, descriptor) = self.accept(request).await?;
        Ok(call.respond(self.info(&call, descriptor).await?))
    }

    /// Rows stream as they are made, so the first answer is already the whole one.
    async fn poll_flight_info(&self, request: Request<FlightDescriptor>) -> Result<Response<PollInfo>> {
        let info = self.get_flight_info(request).await?;
        Ok(info.map(|info| PollInfo { progress: Some(1.0), ..PollInfo::new().with_info(info) }))
    }

    async fn get_schema(&self, request: Request<FlightDescriptor>) -> Result<Response<SchemaResult>> {
        let (call, descriptor) = self.accept(request).await?;
        let schema = match command(&descriptor.cmd)? {
            Command::CommandStatementQuery(statement) => {
                self.runner.describe(&call, &statement.query.into(), Vec::new()).await?.schema
            }
            Command::CommandStatementSubstraitPlan(statement) => {
                self.runner.describe(&call, &statement.plan.into(), Vec::new()).await?.schema
            }
            Command::CommandPreparedStatementQuery(statement) => {
                self.statements.schema(&call, &statement.prepared_statement_handle)?
            }
            other => self.metadata.schema(other)?,
        };
        Ok(call.respond(SchemaResult { schema: wire::schema_bytes(&schema)? }))
    }

    async fn do_get(&self, request: Request<Ticket>) -> Result<Response<Self::DoGetStream>> {
        let (call, ticket) = self.accept(request).await?;
        let messages = match command(&ticket.ticket)? {
            Command::TicketStatementQuery(ticket) => self.tickets.redeem(&call, &ticket.statement_handle)?,
            other => {
                let batch = self.metadata.rows(&call, other).await?;
                let rows = wire::Encoder::new(batch.schema())?.rows(&batch)?;
                all([wire::first(&batch.schema())].into_iter().chain(rows))
            }
        };
        let mut response = call.respond(all([]));
        response.extensions_mut().insert(Download::new(messages));
        Ok(response)
    }

    async fn do_put(&self, request: Request<Streaming<FlightData>>) -> Result<Response<Self::DoPutStream>> {
        let (call, mut messages) = self.accept(request).await?;
        let first = messages.message().await?.ok_or_else(|| status::invalid("the upload has no batches"))?;
        let command = command(first.flight_descriptor.as_ref().map_or(&[], |descriptor| &descriptor.cmd))?;
        let app_metadata = self.put(&call, command, batches(all([first]).chain(messages).boxed())).await?.into();
        Ok(call.respond(all([PutResult { app_metadata }])))
    }

    async fn do_action(&self, request: Request<Action>) -> Result<Response<Self::DoActionStream>> {
        let (call, action) = self.accept(request).await?;
        Ok(call.respond(all(self.act(&call, action).await?.map(arrow_flight::Result::new))))
    }

    async fn list_actions(&self, request: Request<Empty>) -> Result<Response<Self::ListActionsStream>> {
        let (call, _) = self.accept(request).await?;
        Ok(call.respond(all(ACTIONS.map(|(name, text)| ActionType { r#type: name.into(), description: text.into() }))))
    }

    async fn list_flights(&self, request: Request<Criteria>) -> Result<Response<Self::ListFlightsStream>> {
        self.accept(request).await?;
        Err(Status::unimplemented("this is a Flight SQL service; list its tables with GetTables"))
    }

    async fn do_exchange(&self, request: Request<Streaming<FlightData>>) -> Result<Response<Self::DoExchangeStream>> {
        self.accept(request).await?;
        Err(Status::unimplemented("Flight SQL does not use DoExchange"))
    }
}

fn decode<M: Message + Default>(bytes: &[u8]) -> Result<M> {
    M::decode(bytes).map_err(|error| status::invalid(format!("this is no Flight SQL message: {error}")))
}

fn command(bytes: &[u8]) -> Result<Command> {
    match decode::<Any>(bytes)? {
        any if any.type_url.is_empty() => Err(status::invalid("the call has no Flight SQL command")),
        any => Command::try_from(any).map_err(status::invalid),
    }
}

/// The batches that a client uploads.
fn batches(messages: Stream<FlightData>) -> Stream<RecordBatch> {
    let messages = messages.try_filter(|message| std::future::ready(!message.data_header.is_empty()));
    let batches = FlightRecordBatchStream::new_from_flight_data(messages.map_err(FlightError::from));
    // Arrow's decoder panics on some malformed messages.
    let batches = std::panic::AssertUnwindSafe(batches).catch_unwind().map(|batch| match batch {
        Ok(Ok(batch)) => Ok(batch),
        Ok(Err(FlightError::Tonic(status))) => Err(*status),
        Ok(Err(error)) => Err(status::invalid(error)),
        Err(_) => Err(status::invalid("the upload is not valid Arrow data")),
    });
    batches.boxed()
}

fn all<T: 'static>(items: impl IntoIterator<Item = T, IntoIter: Send + 'static>) -> Stream<T> {
    stream::iter(items.into_iter().map(Ok)).boxed()
}
