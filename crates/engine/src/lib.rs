//! Runs queries: it keeps sessions, lowers the IR to DataFusion, scans and prunes, and counts what is given up.
//! It knows nothing of gRPC or of how results are shown.
//!
//! `prepare` takes a statement as far as the IR. Each execution then makes a `Run`, has `lower` build DataFusion's
//! operators and ours (`scan`, `window`, and the publishers of `dynamic` filters), and streams `results`.
//! `portable` writes those operators as datafusion-proto, and `remote` has workers run some of them.
//!
//! ```
//! use futures::TryStreamExt;
//! use leeway_engine::{Config, Engine, Target};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), leeway_engine::Error> {
//! let engine = Engine::open(Config { data: "../../examples/logs".into(), ..Config::default() })?;
//! let session = engine.session();
//! let prepared = engine.prepare("source=app | stats count() by level", &session, &[]).await?;
//! let batches: Vec<_> = prepared.execute()?.try_collect().await?;
//!
//! let substrait = engine.prepare_substrait(&prepared.compile(Target::Substrait)?, &session).await?;
//! assert_eq!(substrait.execute()?.try_collect::<Vec<_>>().await?, batches);
//!
//! let saved = engine.run_saved(&prepared.compile(Target::DataFusion)?)?;
//! assert_eq!(saved.try_collect::<Vec<_>>().await?, batches);
//! # Ok(())
//! # }
//! ```

mod aggregate;
mod client;
mod compile;
mod contenders;
mod dynamic;
mod engine;
mod error;
mod explain;
mod expr;
mod information_schema;
mod ledger;
mod lower;
mod memory;
mod operator;
mod portable;
mod prepare;
mod range;
mod rebatch;
pub mod remote;
mod results;
mod run;
mod scan;
mod session;
mod sources;
mod split;
mod upload;
mod views;
mod window;

pub use compile::Target;
pub use engine::{Config, Engine};
pub use error::{Error, ErrorKind, Result};
pub use leeway_plan::{Settings, Table};
pub use leeway_sql::{CATALOG, SCHEMA};
pub use leeway_storage::Endpoint;
pub use leeway_values::{Type, Value, Warning, WarningKind};
pub use results::{Prepared, Progress, Results};
pub use session::Session;
pub use upload::Upload;
