//! `leeway serve` and `leeway worker`.

use std::path::PathBuf;

use leeway_cluster::{Cluster, ClusterConfig, Secret, WorkerConfig};
use leeway_engine::Engine;
use leeway_flight::{Config, Signals};
use tokio::runtime::Runtime;

use crate::Result;
use crate::engine::EngineArgs;

/// Arguments win over the environment, and that over the file.
#[derive(clap::Args)]
pub struct Serve {
    #[command(flatten)]
    server: ServerArgs,
    /// Off loopback, users and TLS must be configured [default: 127.0.0.1:50051]
    #[arg(short, long, value_name = "HOST:PORT")]
    listen: Option<String>,
    /// Serve Prometheus metrics at /metrics on this address
    #[arg(long, value_name = "HOST:PORT")]
    metrics_listen: Option<String>,
    /// Send scans to these workers: grpc://HOST:PORT, or dns://NAME:PORT for every address of a name
    #[arg(short, long, value_name = "URL,…")]
    workers: Vec<String>,
}

#[derive(clap::Args)]
pub struct Worker {
    #[command(flatten)]
    server: ServerArgs,
    /// Off loopback, a cluster secret and TLS must be configured
    #[arg(short, long, value_name = "HOST:PORT", default_value = "127.0.0.1:50052")]
    listen: String,
}

#[derive(clap::Args)]
struct ServerArgs {
    #[command(flatten)]
    engine: EngineArgs,
    /// A TOML file of credentials, TLS, limits and defaults
    #[arg(short, long, value_name = "FILE", env = "LEEWAY_CONFIG")]
    config: Option<PathBuf>,
}

impl ServerArgs {
    fn open(mut self) -> Result<(Engine, Config)> {
        let mut config = Config::load(self.config.as_deref())?;
        leeway_flight::start_logging(&config)?;
        let memory_limit = config.memory_limit.as_deref().map(str::parse).transpose();
        let memory_limit = memory_limit.map_err(|error| format!("bad memory_limit: {error}"))?;
        self.engine.memory_limit = self.engine.memory_limit.or(memory_limit);
        self.engine.data = self.engine.data.or(config.data.take());
        self.engine.sources.configured = config.sources()?;
        Ok((self.engine.open(config.settings())?, config))
    }
}

impl Serve {
    pub fn run(self, runtime: &Runtime) -> Result {
        let (mut engine, mut config) = self.server.open()?;
        config.listen = self.listen.unwrap_or(config.listen);
        config.metrics_listen = self.metrics_listen.or(config.metrics_listen);
        let workers = if self.workers.is_empty() { config.workers.clone() } else { Some(self.workers.join(",")) };
        if let Some(workers) = workers {
            let authority = config.worker_tls_authority.as_ref().map(std::fs::read).transpose();
            let cluster = Cluster::start(ClusterConfig {
                workers: workers.split(',').map(str::to_owned).collect(),
                secret: Secret::new(config.cluster_secret.as_deref())?,
                authority: authority.map_err(|error| format!("cannot read the file worker_tls_authority: {error}"))?,
                patience: config.worker_timeout_seconds.duration(),
            });
            engine = engine.with_workers(runtime.block_on(cluster)?);
        }
        Ok(leeway_flight::serve(engine, runtime.handle().clone(), &config)?)
    }
}

impl Worker {
    /// It stops at once when it is told to, since the server then runs its share elsewhere.
    pub fn run(self, runtime: &Runtime) -> Result {
        let (engine, config) = self.server.open()?;
        let (address, secret) = (leeway_flight::resolve(&self.listen)?, Secret::new(config.cluster_secret.as_deref())?);
        let config =
            WorkerConfig { secret, tls: leeway_flight::tls(&config)?, allow_plaintext: config.allow_plaintext };
        runtime.block_on(async {
            let (mut signals, worker) = (Signals::new()?, leeway_cluster::Worker::bind(engine, address, config).await?);
            tokio::select! {
                outcome = worker.serve() => Ok(outcome?),
                () = signals.next() => Ok(()),
            }
        })
    }
}
