//! Listens until it is told to stop, and then lets running calls finish.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use arrow_flight::flight_service_server::FlightServiceServer;
use axum::middleware::from_fn;
use futures::TryStreamExt;
use leeway_engine::Engine;
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tonic::service::Routes;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Identity, Server, ServerTlsConfig};
use tonic_health::ServingStatus;
use tracing_subscriber::EnvFilter;

use crate::access::Users;
use crate::config::LogFormat;
use crate::download::Download;
use crate::service::Service;
use crate::socket::Socket;
use crate::{CONNECTION_WINDOW, Config, FRAME_BYTES, STREAM_WINDOW};

/// The most that a client may upload in one message.
const UPLOAD_BYTES: usize = 64 << 20;
const CALLS_PER_CONNECTION: u32 = 256;
const SWEEP: Duration = Duration::from_secs(5);
const KEEPALIVE: Duration = Duration::from_secs(60);
const TLS_HANDSHAKE: Duration = Duration::from_secs(30);

/// Serves the engine, whose work runs on `compute`, and blocks until SIGINT or SIGTERM.
pub fn serve(engine: Engine, compute: Handle, config: &Config) -> Result<(), String> {
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2));
    let network = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build();
    let network = network.map_err(|error| error.to_string())?;
    let outcome = network.block_on(listen(engine, compute, config));
    network.shutdown_background();
    outcome
}

async fn listen(engine: Engine, compute: Handle, config: &Config) -> Result<(), String> {
    let users = Users::new(&config.users)?;
    let tls = tls(config)?;
    let address = resolve(&config.listen)?;
    check_exposure(address, config, &users, tls.is_some())?;
    if config.max_running_queries == 0 {
        return Err("max_running_queries must be at least 1".into());
    }
    let scheme = if tls.is_some() { "grpc+tls" } else { "grpc" };
    let mut server = Server::builder()
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_frame_size(FRAME_BYTES)
        .max_concurrent_streams(CALLS_PER_CONNECTION);
    if let Some(tls) = tls {
        let unusable = |error| format!("cannot use tls_certificate and tls_key: {}", crate::status::cause(&error));
        server = server.tls_config(tls).map_err(unusable)?;
    }

    let mut signals = Signals::new().map_err(|error| error.to_string())?;
    let service = Arc::new(Service::new(engine, compute, config, users)?);
    if let Some(address) = &config.metrics_listen {
        let (listener, address) = bind(resolve(address)?).await?;
        let swept = service.clone();
        tokio::spawn(axum::serve(listener, service.metrics.clone().router(move || swept.sweep())).into_future());
        tracing::info!("metrics are at http://{address}/metrics");
    }
    tokio::spawn(keep_sweeping(service.clone()));
    let (listener, address) = bind(address).await?;
    tracing::info!("listening on {scheme}://{address}");

    let (health, health_service) = tonic_health::server::health_reporter();
    health.set_serving::<FlightServiceServer<Service>>().await;
    let incoming = TcpIncoming::from(listener).with_nodelay(Some(true)).with_keepalive(Some(KEEPALIVE));
    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    let flight = FlightServiceServer::from_arc(service).max_decoding_message_size(UPLOAD_BYTES);
    let routes = Routes::new(flight).add_service(health_service).into_axum_router();
    let serving = server
        .add_routes(routes.layer(from_fn(Download::attach)).into())
        .serve_with_incoming_shutdown(incoming.map_ok(Socket::from), async { _ = stopped.await });
    let mut serving = tokio::spawn(serving);

    tokio::select! {
        ended = &mut serving => return Err(format!("the server stopped: {ended:?}")),
        () = signals.next() => tracing::info!("stopping once the running calls have ended"),
    }
    health.set_not_serving::<FlightServiceServer<Service>>().await;
    health.set_service_status("", ServingStatus::NotServing).await;
    drop(stop);
    tokio::select! {
        _ = serving => tracing::info!("stopped"),
        () = tokio::time::sleep(config.shutdown_timeout_seconds.duration()) => tracing::warn!("stopped with calls open"),
        () = signals.next() => tracing::warn!("stopped at once"),
    }
    Ok(())
}

fn check_exposure(address: SocketAddr, config: &Config, users: &Users, encrypted: bool) -> Result<(), String> {
    let lack = if address.ip().to_canonical().is_loopback() {
        return Ok(());
    } else if users.anonymous().is_some() {
        "credentials: add [users.NAME] to the file that --config names"
    } else if !encrypted && !config.allow_plaintext {
        "TLS: set tls_certificate and tls_key, or allow_plaintext = true behind a proxy that encrypts"
    } else {
        return Ok(());
    };
    Err(format!("refusing to listen on {address}, which is not loopback, without {lack}"))
}

pub fn tls(config: &Config) -> Result<Option<ServerTlsConfig>, String> {
    // The key's name is given, not its value, in case the PEM text itself was put there.
    let read = |key, path: &Path| std::fs::read(path).map_err(|error| format!("cannot read the file {key}: {error}"));
    match (&config.tls_certificate, &config.tls_key) {
        (None, None) => Ok(None),
        (Some(certificate), Some(key)) => {
            let identity = Identity::from_pem(read("tls_certificate", certificate)?, read("tls_key", key)?);
            Ok(Some(ServerTlsConfig::new().identity(identity).timeout(TLS_HANDSHAKE)))
        }
        _ => Err("TLS needs both tls_certificate and tls_key".into()),
    }
}

pub fn resolve(address: &str) -> Result<SocketAddr, String> {
    let found = address.to_socket_addrs().and_then(|mut all| all.next().ok_or(ErrorKind::NotFound.into()));
    found.map_err(|error| format!("cannot listen on `{address}`, which should be HOST:PORT: {error}"))
}

async fn bind(address: SocketAddr) -> Result<(TcpListener, SocketAddr), String> {
    let bound = TcpListener::bind(address).await.and_then(|listener| Ok((listener.local_addr()?, listener)));
    bound.map(|(address, listener)| (listener, address)).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => {
            format!("cannot listen on {address}: the address is already in use; choose another port")
        }
        _ => format!("cannot listen on {address}: {error}"),
    })
}

async fn keep_sweeping(service: Arc<Service>) {
    loop {
        tokio::time::sleep(SWEEP).await;
        service.sweep();
    }
}

/// Only our own crates log: the libraries' traces hold headers, and so passwords and tokens.
pub fn start_logging(config: &Config) -> Result<(), String> {
    let level: tracing::level_filters::LevelFilter =
        config.log_level.parse().map_err(|_| "log_level takes off, error, warn, info or debug")?;
    let logs = tracing_subscriber::fmt().with_env_filter(EnvFilter::new(format!("leeway={level}")));
    let logs = logs.with_writer(io::stderr).with_ansi(false).with_target(false).log_internal_errors(false);
    let started = match config.log_format {
        LogFormat::Text => logs.try_init(),
        LogFormat::Json => logs.json().flatten_event(true).try_init(),
    };
    started.map_err(|error| error.to_string())
}

/// Requests to stop.
pub struct Signals {
    #[cfg(unix)]
    signals: [tokio::signal::unix::Signal; 2],
    #[cfg(windows)]
    signals: [tokio::signal::windows::CtrlC; 1],
}

impl Signals {
    pub fn new() -> io::Result<Self> {
        #[cfg(unix)]
        let signals = {
            use tokio::signal::unix::{SignalKind, signal};
            [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]
        };
        #[cfg(windows)]
        let signals = [tokio::signal::windows::ctrl_c()?];
        Ok(Self { signals })
    }

    pub async fn next(&mut self) {
        futures::future::select_all(self.signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
    }
}
