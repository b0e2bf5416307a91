//! Carries an engine's tasks to workers, and dynamic filters between them. It knows nothing of PPL.
//!
//! A [`Cluster`] finds the workers and runs each `task` on one. datafusion-distributed carries the task's plan, as a
//! `stage`, and its rows. Beside that runs a call of our own, on which a `relay` at each end passes filters on, and by
//! which the [`Worker`] reports. The messages are in `proto/`.

mod cluster;
mod relay;
mod secret;
mod stage;
mod task;
mod worker;

use leeway_proto as wire;

pub use cluster::{Cluster, ClusterConfig};
pub use secret::Secret;
pub use worker::{Worker, WorkerConfig};

/// How much of a stream may be in flight. The connection has no limit of its own, so that the rows of a slow reader
/// hold up no other task, nor the signs that a worker is alive.
const STREAM_WINDOW: u32 = 4 << 20;
const CONNECTION_WINDOW: u32 = i32::MAX as u32;
const FRAME_BYTES: u32 = 1 << 20;
