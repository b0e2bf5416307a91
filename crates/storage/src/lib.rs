//! Indices, file formats, the column cache and ingest. It knows nothing of PPL.

mod cache;
mod catalog;
mod chunk;
mod column;
mod describe;
mod drift;
mod error;
mod files;
mod formats;
mod ingest;
pub mod json;
mod opensearch;
mod store;
mod survey;
mod workers;

pub use catalog::{Index, parse_mapping};
pub use chunk::{Chunk, ChunkDescriptor, Fetched};
pub use column::{Bounds, Column, Form};
pub use error::{Error, Result};
pub use ingest::{Ingest, Ingested};
pub use opensearch::{Condition, Endpoint, Field, Reading, Selection};
pub use store::{Options, Store};
pub use survey::{Progress, Survey, SurveyedIndex};
