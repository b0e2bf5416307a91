//! `leeway serve`.

use std::path::PathBuf;

use leeway_flight::Config;
use tokio::runtime::Runtime;

use crate::Result;
use crate::engine::EngineArgs;

/// Arguments win over the environment, and that over the file.
#[derive(clap::Args)]
pub struct Serve {
    #[command(flatten)]
    engine: EngineArgs,
    /// Off loopback, users and TLS must be configured [default: 127.0.0.1:50051]
    #[arg(short, long, value_name = "HOST:PORT")]
    listen: Option<String>,
    /// Serve Prometheus metrics at /metrics on this address
    #[arg(long, value_name = "HOST:PORT")]
    metrics_listen: Option<String>,
    /// A TOML file of users, TLS, limits and defaults
    #[arg(short, long, value_name = "FILE", env = "LEEWAY_CONFIG")]
    config: Option<PathBuf>,
}

impl Serve {
    pub fn run(mut self, runtime: &Runtime) -> Result {
        let mut config = Config::load(self.config.as_deref())?;
        config.listen = self.listen.unwrap_or(config.listen);
        config.metrics_listen = self.metrics_listen.or(config.metrics_listen);
        let memory_limit = config.memory_limit.as_deref().map(str::parse).transpose();
        let memory_limit = memory_limit.map_err(|error| format!("bad memory_limit: {error}"))?;
        self.engine.memory_limit = self.engine.memory_limit.or(memory_limit);
        self.engine.data = self.engine.data.or(config.data.take());
        let engine = self.engine.open(config.settings())?;
        Ok(leeway_flight::serve(engine, runtime.handle().clone(), &config)?)
    }
}
