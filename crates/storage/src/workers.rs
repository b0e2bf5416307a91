//! The threads that read and parse, so that the async ones never wait for long.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tokio::runtime::Handle;
use tokio::sync::oneshot;

use crate::{Error, Result};

/// Enough requests in flight to hide an object store's latency.
const REMOTE_THREADS: usize = 16;

pub struct Workers {
    pool: rayon::ThreadPool,
    remote: bool,
}

impl Workers {
    pub fn new(remote: bool) -> Result<Workers, rayon::ThreadPoolBuildError> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if remote { cores + REMOTE_THREADS } else { cores };
        let builder = rayon::ThreadPoolBuilder::new().num_threads(threads).thread_name(|n| format!("storage-{n}"));
        Ok(Workers { pool: builder.build()?, remote })
    }

    /// How many jobs to have under way so that no thread idles.
    pub fn width(&self) -> usize {
        self.pool.current_num_threads() * 2
    }

    /// Runs a job on `file`, unless the future is dropped before its turn.
    pub async fn run<T: Send + 'static>(
        &self,
        file: &str,
        job: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.start(file, job).await
    }

    /// The same, but the job is queued at once.
    pub fn start<T: Send + 'static>(
        &self,
        file: &str,
        job: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> impl Future<Output = Result<T>> {
        let (sender, receiver) = oneshot::channel();
        // An object store's client needs a runtime.
        let runtime = self.remote.then(Handle::current);
        let name = file.to_owned();
        self.pool.spawn_fifo(move || {
            let _entered = runtime.as_ref().map(Handle::enter);
            if !sender.is_closed() {
                sender.send(decode(&name, job)).ok();
            }
        });
        async move { receiver.await.map_err(|error| Error::io(file, error))? }
    }
}

/// Runs a job on this thread. Decoders may panic on a damaged file.
pub fn decode<T>(file: &str, job: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|_| Err(Error::bad_file(file, "its decoder failed")))
}
