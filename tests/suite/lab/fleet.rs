//! Workers on loopback, which tests reach over real gRPC.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use leeway_cluster::{Cluster, ClusterConfig, Secret, Worker, WorkerConfig};
use tokio::runtime::{Builder, Runtime};

use super::{PATIENCE, RUNTIME, open};

/// It has a runtime of its own, so that dropping it cuts every connection, as the death of a process does.
pub struct RunningWorker {
    pub url: String,
    pub task_count: Box<dyn Fn() -> usize>,
    _runtime: Runtime,
}

impl RunningWorker {
    pub fn start(data: &Path, config: WorkerConfig) -> RunningWorker {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().thread_stack_size(64 << 20).build();
        let (runtime, address) = (runtime.unwrap(), "127.0.0.1:0".parse().unwrap());
        let worker = runtime.block_on(Worker::bind(open(data, 2), address, config)).unwrap();
        let (url, task_count) = (worker.url().to_owned(), Box::new(worker.task_count()));
        runtime.spawn(worker.serve());
        RunningWorker { url, task_count, _runtime: runtime }
    }
}

pub fn cluster(workers: Vec<String>, secret: Secret, patience: Option<Duration>) -> Arc<Cluster> {
    let config = ClusterConfig { workers, secret, authority: None, patience: patience.unwrap_or(PATIENCE) };
    RUNTIME.block_on(Cluster::start(config)).unwrap()
}

pub fn reach(workers: &[RunningWorker]) -> Arc<Cluster> {
    cluster(workers.iter().map(|worker| worker.url.clone()).collect(), Secret::default(), None)
}
