use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use futures::Stream;
use leeway_values::Warning;

use crate::Result;

/// A planned statement, over the files as they were when it was prepared. It may be executed many times.
#[derive(Clone)]
pub struct Prepared {
    schema: SchemaRef,
}

impl Prepared {
    /// Every field is nullable, and has a name of its own.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    pub fn execute(&self) -> Result<Results> {
        Ok(Results { schema: self.schema() })
    }
}

/// A running statement's batches. Dropping it stops the work. Its warnings then become the session's.
pub struct Results {
    schema: SchemaRef,
}

/// How far a query's scans have come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub chunks: u64,
    pub chunks_read: u64,
    pub chunks_skipped: u64,
    pub rows_read: u64,
    pub bytes_read: u64,
}

impl Results {
    pub fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    /// Whole once the stream has ended.
    pub fn warnings(&self) -> Vec<Warning> {
        Vec::new()
    }

    pub fn progress(&self) -> Progress {
        Progress::default()
    }
}

impl Stream for Results {
    type Item = Result<RecordBatch>;

    fn poll_next(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        Poll::Ready(None)
    }
}
