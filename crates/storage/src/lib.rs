//! Indices, file formats, the column cache and ingest. It knows nothing of PPL.

mod column;
mod error;
pub mod json;
mod store;

pub use column::{Bounds, Column, Form};
pub use error::{Error, Result};
pub use store::{Chunk, ChunkDescriptor, Drift, Fetched, Index, Options, Progress, Store, Survey, SurveyedIndex};
