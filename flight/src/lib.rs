//! The Arrow Flight SQL service over an engine, and the client that the terminal uses. It knows nothing of file
//! formats or of what a statement means.
//!
//! `server` listens, `service` sorts each call by its command, `access` finds out who is calling, `queries` plans and
//! runs statements, and `metadata` describes the server and its tables. A result leaves by `wire`, `download` and
//! `socket`.

mod access;
mod client;
mod config;
mod download;
mod ingest;
mod metadata;
mod metrics;
mod options;
mod queries;
mod server;
mod service;
mod socket;
mod status;
mod wire;

pub use access::hash_password;
pub use client::{Client, ClientConfig, Rows};
pub use config::Config;
pub use server::{Signals, resolve, serve, start_logging, tls};

/// How much of a stream may be in flight. HTTP/2's own 64 KiB would stall every batch.
const STREAM_WINDOW: u32 = 8 << 20;
const CONNECTION_WINDOW: u32 = 2 * STREAM_WINDOW;
const FRAME_BYTES: u32 = 1 << 20;
