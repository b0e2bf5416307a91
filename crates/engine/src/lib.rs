//! Runs queries: it keeps sessions, lowers the IR to DataFusion, scans and prunes, and counts what is given up.
//! It knows nothing of gRPC or of how results are shown.

mod engine;
mod error;
mod results;
mod session;

pub use engine::{Config, Engine};
pub use error::{Error, ErrorKind, Result};
pub use leeway_plan::Settings;
pub use leeway_values::{Value, Warning, WarningKind};
pub use results::{Prepared, Progress, Results};
pub use session::Session;
