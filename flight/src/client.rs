//! A client for `leeway query --server`. Errors are messages for the user.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::SchemaRef;
use arrow_flight::decode::{DecodedPayload, FlightDataDecoder};
use arrow_flight::error::FlightError;
use arrow_flight::flight_service_client::FlightServiceClient;
use arrow_flight::sql::{CommandGetTables, CommandStatementQuery, ProstMessageExt};
use arrow_flight::{FlightClient, FlightDescriptor};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::TryStreamExt;
use leeway_engine::Warning;
use prost::Message;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint};
use url::{Position, Url};

use crate::wire::Summary;
use crate::{CONNECTION_WINDOW, FRAME_BYTES, STREAM_WINDOW, status};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub struct ClientConfig {
    /// `grpc://HOST:PORT` or `grpc+tls://HOST:PORT`.
    pub server: String,
    /// A user name and a password.
    pub credentials: Option<(String, String)>,
    /// A PEM file of certificates to trust in place of the system's.
    pub tls_ca: Option<PathBuf>,
    pub settings: Vec<(String, String)>,
}

pub struct Client {
    channel: Channel,
    headers: Vec<(String, String)>,
}

impl Client {
    pub async fn connect(config: ClientConfig) -> Result<Self, String> {
        let endpoint = endpoint(&config)?
            .connect_timeout(CONNECT_TIMEOUT)
            .initial_stream_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_frame_size(FRAME_BYTES);
        let unreachable = |error| {
            let cause = status::cause(&error);
            let hint = if cause.contains("certificate") { "; to trust its certificate, give --tls-ca" } else { "" };
            format!("cannot connect to {}: {cause}{hint}", config.server)
        };
        let channel = endpoint.connect().await.map_err(unreachable)?;
        let mut headers: Vec<_> =
            config.settings.into_iter().map(|(name, value)| (name.to_lowercase(), value)).collect();
        if let Some((user, password)) = config.credentials {
            let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")));
            headers.push(("authorization".into(), basic));
        }
        Ok(Self { channel, headers })
    }

    pub async fn query(&self, text: &str) -> Result<Rows, String> {
        self.fetch(statement(text)).await.map_err(message)
    }

    /// A statement's columns. It is not executed.
    pub async fn schema(&self, text: &str) -> Result<SchemaRef, String> {
        Ok(Arc::new(self.flight().map_err(message)?.get_schema(statement(text)).await.map_err(message)?))
    }

    pub async fn tables(&self) -> Result<Vec<String>, String> {
        let mut rows = self.fetch(descriptor(&CommandGetTables::default())).await.map_err(message)?;
        let mut names = Vec::new();
        while let Some(batch) = rows.next().await? {
            let column = batch.column_by_name("table_name").and_then(|column| column.as_string_opt::<i32>());
            names.extend(column.into_iter().flatten().flatten().map(str::to_owned));
        }
        Ok(names)
    }

    async fn fetch(&self, descriptor: FlightDescriptor) -> Result<Rows, FlightError> {
        let mut flight = self.flight()?;
        let info = flight.get_flight_info(descriptor).await?;
        let ticket = info.endpoint.first().and_then(|endpoint| endpoint.ticket.clone());
        let ticket = ticket.ok_or_else(|| FlightError::protocol("the server gave no ticket"))?;
        let schema = Arc::new(info.try_decode_schema()?);
        Ok(Rows { schema, messages: flight.do_get(ticket).await?.into_inner(), warnings: Vec::new() })
    }

    fn flight(&self) -> Result<FlightClient, FlightError> {
        let service = FlightServiceClient::new(self.channel.clone()).max_decoding_message_size(usize::MAX);
        let mut flight = FlightClient::new_from_inner(service);
        self.headers.iter().try_for_each(|(name, value)| flight.add_header(name, value))?;
        Ok(flight)
    }
}

/// A result as it arrives. Dropping it stops the query.
pub struct Rows {
    pub schema: SchemaRef,
    /// Known once the rows have ended.
    pub warnings: Vec<Warning>,
    messages: FlightDataDecoder,
}

impl Rows {
    pub async fn next(&mut self) -> Result<Option<RecordBatch>, String> {
        while let Some(data) = self.messages.try_next().await.map_err(message)? {
            if let Ok(Summary { warnings }) = serde_json::from_slice(&data.inner.app_metadata) {
                self.warnings = warnings;
            }
            if let DecodedPayload::RecordBatch(batch) = data.payload {
                return Ok(Some(batch));
            }
        }
        Ok(None)
    }
}

fn endpoint(config: &ClientConfig) -> Result<Endpoint, String> {
    // The text is not repeated, since it may hold a password.
    const FORM: &str = "--server takes grpc://HOST:PORT or grpc+tls://HOST:PORT, and credentials go by --user";
    let url = Url::parse(&config.server).ok().filter(|url| url.has_host() && !url.authority().contains('@'));
    let url = url.ok_or(FORM)?;
    let authority = &url[Position::BeforeHost..Position::AfterPort];
    let endpoint = match (url.scheme(), &config.tls_ca) {
        ("grpc" | "grpc+tcp", None) => Endpoint::from_shared(format!("http://{authority}")),
        ("grpc" | "grpc+tcp", Some(_)) => return Err("--tls-ca needs a server at grpc+tls://".into()),
        ("grpc+tls", ca) => {
            let tls = match ca {
                None => ClientTlsConfig::new().with_native_roots(),
                Some(file) => {
                    let pem =
                        std::fs::read(file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
                    ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem))
                }
            };
            Endpoint::from_shared(format!("https://{authority}")).and_then(|endpoint| endpoint.tls_config(tls))
        }
        _ => return Err(FORM.into()),
    };
    endpoint.map_err(|error| status::cause(&error))
}

fn statement(text: &str) -> FlightDescriptor {
    descriptor(&CommandStatementQuery { query: text.to_owned(), transaction_id: None })
}

fn descriptor(command: &impl ProstMessageExt) -> FlightDescriptor {
    FlightDescriptor::new_cmd(command.as_any().encode_to_vec())
}

fn message(error: FlightError) -> String {
    match error {
        FlightError::Tonic(status) => match std::error::Error::source(&status) {
            Some(source) => format!(
                "the connection to the server failed: {}. If it uses TLS, write grpc+tls://",
                status::cause(source)
            ),
            None => status.message().to_owned(),
        },
        other => other.to_string(),
    }
}
