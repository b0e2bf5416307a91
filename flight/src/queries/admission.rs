//! Only so many statements work at once. The rest wait their turn, in order of arrival.

use std::sync::Arc;

use prometheus_client::metrics::gauge::Gauge;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::Config;
use crate::config::Seconds;
use crate::metrics::Metrics;
use crate::status::{self, Result};

pub struct Admission {
    turns: Arc<Semaphore>,
    most_queued: u32,
    patience: Seconds,
    running: Gauge,
    queued: Gauge,
}

pub struct Turn {
    _permit: OwnedSemaphorePermit,
    _running: Counted,
}

impl Admission {
    pub fn new(config: &Config, metrics: &Metrics) -> Self {
        Self {
            turns: Arc::new(Semaphore::new(config.max_running_queries as usize)),
            most_queued: config.max_queued_queries,
            patience: config.queue_timeout_seconds,
            running: metrics.running.clone(),
            queued: metrics.queued.clone(),
        }
    }

    pub async fn enter(&self) -> Result<Turn> {
        if let Ok(permit) = self.turns.clone().try_acquire_owned() {
            return Ok(self.turn(permit));
        }
        if self.queued.get() >= self.most_queued.into() {
            return Err(status::limit("queries are waiting", "max_queued_queries", self.most_queued));
        }
        let late = |_| status::timeout("the query waited for its turn", "queue_timeout_seconds", self.patience);
        tokio::time::timeout(self.patience.duration(), self.wait()).await.map_err(late)?
    }

    /// For a statement that gave up its turn: having begun, it is not refused.
    pub async fn wait(&self) -> Result<Turn> {
        let _queued = Counted::new(&self.queued);
        Ok(self.turn(self.turns.clone().acquire_owned().await.map_err(status::internal)?))
    }

    fn turn(&self, permit: OwnedSemaphorePermit) -> Turn {
        Turn { _permit: permit, _running: Counted::new(&self.running) }
    }
}

/// Counts in a gauge for as long as it lives.
struct Counted(Gauge);

impl Counted {
    fn new(gauge: &Gauge) -> Self {
        gauge.inc();
        Self(gauge.clone())
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.dec();
    }
}
