//! The server that runs tasks.

mod jobs;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use datafusion::common::plan_err;
use datafusion_distributed::{
    DistributedExt, WorkerPlanRewriteEvent, WorkerPlanRewriteEventResponse, WorkerQueryContext,
};
use leeway_engine::Engine;
use leeway_engine::remote::OperatorExec;
use tokio::net::TcpListener;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Server, ServerTlsConfig};

pub use self::jobs::{Job, Jobs};
use crate::stage::{Stage, StageCodec};
use crate::wire::tasks_server::TasksServer;
use crate::{CONNECTION_WINDOW, FRAME_BYTES, STREAM_WINDOW, Secret};

/// A coordinator that is silent for this long is asked whether it is alive, and has as long again to answer.
const KEEPALIVE: Duration = Duration::from_secs(30);

#[derive(Clone, Default)]
pub struct WorkerConfig {
    pub secret: Secret,
    pub tls: Option<ServerTlsConfig>,
    /// Off loopback, do without TLS.
    pub allow_plaintext: bool,
}

/// Bound, but not yet serving.
pub struct Worker {
    listener: TcpListener,
    url: String,
    config: WorkerConfig,
    jobs: Arc<Jobs>,
}

impl Worker {
    pub async fn bind(engine: Engine, address: SocketAddr, config: WorkerConfig) -> Result<Worker, String> {
        check_exposure(address, &config)?;
        let cannot = |error| format!("cannot listen on {address}: {error}");
        let listener = TcpListener::bind(address).await.map_err(cannot)?;
        let scheme = if config.tls.is_some() { "grpc+tls" } else { "grpc" };
        let url = format!("{scheme}://{}", listener.local_addr().map_err(cannot)?);
        Ok(Worker { listener, url, config, jobs: Arc::new(Jobs::new(engine)) })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Tells how many tasks it holds at the time.
    pub fn task_count(&self) -> impl Fn() -> usize + use<> {
        let jobs = self.jobs.clone();
        move || jobs.count()
    }

    pub async fn serve(self) -> Result<(), String> {
        let Worker { listener, url, config: WorkerConfig { secret, tls, .. }, jobs } = self;
        let mut server = Server::builder()
            .initial_stream_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_frame_size(FRAME_BYTES)
            .http2_keepalive_interval(Some(KEEPALIVE))
            .http2_keepalive_timeout(Some(KEEPALIVE));
        if let Some(tls) = tls {
            let unusable = |error| format!("cannot use tls_certificate and tls_key: {}", crate::task::cause(&error));
            server = server.tls_config(tls).map_err(unusable)?;
        }
        let stages = stage_runner(jobs.clone()).into_worker_server();
        let links = TasksServer::new(jobs::Links(jobs)).max_decoding_message_size(usize::MAX);
        tracing::info!("listening on {url}");
        let serving = server
            .add_service(tonic_health::server::health_reporter().1)
            .add_service(InterceptedService::new(stages, secret.clone()))
            .add_service(InterceptedService::new(links, secret))
            .serve_with_incoming(TcpIncoming::from(listener).with_nodelay(Some(true)));
        serving.await.map_err(|error| format!("the worker stopped: {error}"))
    }
}

/// It refuses every plan but a [`Stage`], since datafusion-distributed's own nodes can call other hosts.
fn stage_runner(jobs: Arc<Jobs>) -> datafusion_distributed::Worker {
    fn only_stages(event: WorkerPlanRewriteEvent) -> datafusion::common::Result<WorkerPlanRewriteEventResponse> {
        if !event.plan.is::<OperatorExec<Stage>>() {
            return plan_err!("a worker runs only Leeway's stages");
        }
        Ok(WorkerPlanRewriteEventResponse::new(event.plan))
    }
    let runtime = jobs.engine.runtime();
    let session = move |context: WorkerQueryContext| {
        let builder = context.builder.with_distributed_user_codec(StageCodec(Some(jobs.clone())));
        std::future::ready(Ok(builder.with_distributed_worker_plan_rewrite_handler(only_stages).build()))
    };
    datafusion_distributed::Worker::from_session_builder(session).with_runtime_env(runtime)
}

fn check_exposure(address: SocketAddr, config: &WorkerConfig) -> Result<(), String> {
    let lack = if address.ip().to_canonical().is_loopback() {
        return Ok(());
    } else if !config.secret.is_set() {
        "credentials: set LEEWAY_CLUSTER_SECRET, or cluster_secret in the file that --config names"
    } else if config.tls.is_none() && !config.allow_plaintext {
        "TLS: set tls_certificate and tls_key, or allow_plaintext = true on a network that you trust"
    } else {
        return Ok(());
    };
    Err(format!("refusing to listen on {address}, which is not loopback, without {lack}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn off_loopback_needs_a_secret_and_tls() {
        let check = |address: &str, config: &WorkerConfig| check_exposure(address.parse().unwrap(), config);
        let mut config = WorkerConfig::default();
        assert_eq!(check("127.0.0.1:1", &config).and(check("[::1]:1", &config)), Ok(()));
        assert!(check("0.0.0.0:1", &config).unwrap_err().contains("without credentials"));
        config.secret = Secret::new(Some("sixteen characters")).unwrap();
        assert!(check("[::]:1", &config).unwrap_err().contains("without TLS"));
        config.allow_plaintext = true;
        assert_eq!(check("0.0.0.0:1", &config), Ok(()));
        config.secret = Secret::default();
        assert!(check("0.0.0.0:1", &config).unwrap_err().contains("without credentials"));
    }
}
