//! The IR for other engines: Substrait in both directions, and Spark SQL. It executes nothing, and knows nothing of
//! DataFusion or I/O.

mod error;
mod prune;
pub mod spark;
pub mod substrait;

pub use error::{Refusal, Result};
