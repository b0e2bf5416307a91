//! Copies rows into small batches that own their memory. A sort needs room for a whole batch, and is charged for every
//! buffer that one refers to, while a scan's batches are whole chunks that share the cache's.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, UInt32Array};
use arrow::compute::{BatchCoalescer, take};
use arrow::datatypes::SchemaRef;
use datafusion::common::Result;
use datafusion::execution::TaskContext;
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use leeway_columns::compact;

use crate::expr::batch;
use crate::operator::{Batches, Operator};

#[derive(Debug)]
pub struct Rebatch(pub SchemaRef);

/// In batches of at most this many rows, which share the memory of the larger ones.
pub fn sliced(batches: Batches, rows: usize) -> Batches {
    let slices = move |batch: RecordBatch| {
        let starts = (0..batch.num_rows()).step_by(rows);
        stream::iter(starts.map(move |start| Ok(batch.slice(start, rows.min(batch.num_rows() - start)))))
    };
    batches.map_ok(slices).try_flatten().boxed()
}

impl Operator for Rebatch {
    const NAME: &'static str = "Rebatch";

    fn schema(&self) -> SchemaRef {
        self.0.clone()
    }

    fn run(self: Arc<Self>, _: usize, input: Batches, context: &TaskContext) -> Result<Batches> {
        let rows = context.session_config().batch_size();
        let state = (sliced(input, rows).fuse(), BatchCoalescer::new(self.schema(), rows));
        let batches = stream::try_unfold(state, async |(mut input, mut copies)| {
            while !copies.has_completed_batch() && !input.is_done() {
                match input.try_next().await? {
                    Some(slice) => copies.push_batch(slice)?,
                    None => copies.finish_buffered_batch()?,
                }
            }
            Ok(copies.next_completed_batch().map(own_nested).transpose()?.map(|batch| (batch, (input, copies))))
        });
        Ok(batches.boxed())
    }
}

/// Arrow's coalescer copies only flat columns.
fn own_nested(rows: RecordBatch) -> Result<RecordBatch> {
    let own = |column: &ArrayRef| match column.data_type().is_nested() {
        true => compact(&take(column, &UInt32Array::from_iter_values(0..column.len() as u32), None)?),
        false => Ok(column.clone()),
    };
    batch(rows.schema(), rows.columns().iter().map(own).try_collect()?, rows.num_rows())
}

impl fmt::Display for Rebatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("for a sort that may spill")
    }
}
