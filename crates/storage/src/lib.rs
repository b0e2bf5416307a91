//! Indices, file formats, the column cache and ingest. It knows nothing of PPL.

mod column;
pub mod json;

pub use column::{Bounds, Column, Form};
