//! Window functions, over input that is sorted by partition and then by the window's order.

mod frames;
mod sliding;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array, RecordBatch, UInt64Array};
use arrow::compute::{concat, concat_batches, partition, take};
use arrow::datatypes::SchemaRef;
use datafusion::common::Result;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use leeway_plan::ir::{Column, Expr, WindowFunction};
use serde::{Deserialize, Serialize};

use crate::aggregate::arguments;
use crate::dynamic::Key;
use crate::expr::{Compiler, Layout, batch, column_name, evaluate};
use crate::ledger::Ledger;
use crate::operator::{Batches, Operator};

/// Its functions read only plain columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WindowSpec {
    pub partition: Vec<Column>,
    pub order: Vec<Key>,
    pub columns: Vec<(Column, WindowFunction)>,
}

#[derive(Debug)]
pub struct Window {
    pub spec: WindowSpec,
    pub input: Layout,
    pub output: Layout,
    ledger: Arc<Ledger>,
}

/// One stream's progress through its input.
struct Cursor {
    window: Arc<Window>,
    input: Batches,
    /// The last row that was seen.
    previous: Option<RecordBatch>,
    /// Rows of the partition that has not ended yet.
    open: Vec<RecordBatch>,
    /// How many of that partition's rows have already been sent.
    sent: usize,
    reservation: MemoryReservation,
}

impl Window {
    pub fn new(spec: WindowSpec, input: Layout, ledger: Arc<Ledger>) -> Window {
        let added = spec.columns.iter().map(|(column, _)| column);
        Window { output: Layout::new(input.columns().iter().chain(added).cloned().collect()), spec, input, ledger }
    }

    /// Row numbers need nothing but a count, so they hold no rows back.
    fn only_counts(&self) -> bool {
        self.spec.columns.iter().all(|(_, function)| *function == WindowFunction::RowNumber)
    }

    fn partitions(&self, rows: &RecordBatch) -> Result<Vec<Range<usize>>> {
        let keys: Vec<_> = self.spec.partition.iter().map(|key| self.read(&key.into(), rows)).try_collect()?;
        runs(&keys, rows.num_rows())
    }

    fn continues(&self, previous: &RecordBatch, next: &RecordBatch) -> Result<bool> {
        let pair = |key: &Column| -> Result<ArrayRef> {
            let position = self.input.position(key)?;
            Ok(concat(&[previous.column(position), &next.column(position).slice(0, 1)])?)
        };
        Ok(runs(&self.spec.partition.iter().map(pair).collect::<Result<Vec<_>>>()?, 2)?.len() == 1)
    }

    fn read(&self, column: &Expr, rows: &RecordBatch) -> Result<ArrayRef> {
        evaluate(&Compiler::new(&self.input, &self.ledger).compile(column)?, rows)
    }

    /// `skipped` rows of the first partition came before these.
    fn compute(&self, rows: &RecordBatch, partitions: &[Range<usize>], skipped: usize) -> Result<RecordBatch> {
        let each_row = || partitions.iter().flat_map(|partition| partition.clone().map(move |row| (row, partition)));
        let mut columns = rows.columns().to_vec();
        for (_, function) in &self.spec.columns {
            columns.push(match function {
                WindowFunction::RowNumber => {
                    let before = |start: usize| if start == 0 { skipped } else { 0 };
                    let numbers =
                        each_row().map(|(row, within)| (before(within.start) + row - within.start + 1) as i64);
                    Arc::new(Int64Array::from(numbers.collect_vec()))
                }
                WindowFunction::Shift(value, offset) => {
                    let shifted = each_row().map(|(row, within)| {
                        let source = (row as u64).checked_add_signed(*offset)?;
                        within.contains(&(source as usize)).then_some(source)
                    });
                    take(&self.read(value, rows)?, &shifted.collect::<UInt64Array>(), None)?
                }
                WindowFunction::Aggregate(aggregate, frame) => {
                    let key = self.spec.order.first();
                    let key = key.map(|key| self.read(&(&key.column).into(), rows).map(|values| (values, key)));
                    let (frames, of_row) = frames::distinct(*frame, partitions, key.transpose()?)?;
                    let args: Vec<_> = arguments(aggregate).map(|arg| self.read(arg, rows)).try_collect()?;
                    take(&sliding::aggregate(aggregate, &args, &frames, &self.ledger)?, &of_row, None)?
                }
            });
        }
        batch(self.output.schema().clone(), columns, rows.num_rows())
    }
}

/// The stretches of rows that have equal keys.
fn runs(keys: &[ArrayRef], rows: usize) -> Result<Vec<Range<usize>>> {
    let keys = keys.iter().filter(|key| !key.data_type().is_null()).cloned().collect_vec();
    Ok(if keys.is_empty() { std::iter::once(0..rows).collect() } else { partition(&keys)?.ranges() })
}

/// Counts only the text that a batch uses, since sorted batches share their buffers.
fn footprint(batch: &RecordBatch) -> usize {
    let bytes = |column: &ArrayRef| match (column.as_string_view_opt(), column.as_binary_view_opt()) {
        (Some(views), _) => views.len() * size_of::<u128>() + views.total_buffer_bytes_used(),
        (_, Some(views)) => views.len() * size_of::<u128>() + views.total_buffer_bytes_used(),
        _ => column.to_data().get_slice_memory_size().unwrap_or_default(),
    };
    batch.columns().iter().map(bytes).sum()
}

impl Cursor {
    async fn next(&mut self) -> Result<Option<RecordBatch>> {
        while let Some(rows) = self.input.try_next().await? {
            let Some(last_row) = rows.num_rows().checked_sub(1) else { continue };
            let partitions = self.window.partitions(&rows)?;
            let last_start = partitions.last().map_or(0, |last| last.start);
            let continued = match self.previous.replace(rows.slice(last_row, 1)) {
                Some(previous) => self.window.continues(&previous, &rows)?,
                None => true,
            };
            if self.window.only_counts() {
                let skipped = if continued { self.sent } else { 0 };
                self.sent = rows.num_rows() - last_start + if last_start == 0 { skipped } else { 0 };
                return self.window.compute(&rows, &partitions, skipped).map(Some);
            }
            let mut whole = None;
            if last_start > 0 || !continued {
                self.open.push(rows.slice(0, last_start));
                whole = self.close()?;
            }
            let unfinished = rows.slice(last_start, rows.num_rows() - last_start);
            // Closing a partition copies it.
            self.reservation.try_grow(2 * footprint(&unfinished))?;
            self.open.push(unfinished);
            if whole.is_some() {
                return Ok(whole);
            }
        }
        self.close()
    }

    fn close(&mut self) -> Result<Option<RecordBatch>> {
        let Some(schema) = self.open.first().map(RecordBatch::schema) else { return Ok(None) };
        let rows = concat_batches(&schema, &std::mem::take(&mut self.open))?;
        let computed = self.window.compute(&rows, &self.window.partitions(&rows)?, 0);
        self.reservation.free();
        computed.map(Some)
    }
}

impl Operator for Window {
    const NAME: &'static str = "Window";

    fn schema(&self) -> SchemaRef {
        self.output.schema().clone()
    }

    fn run(self: Arc<Self>, _: usize, input: Batches, context: &TaskContext) -> Result<Batches> {
        let reservation = MemoryConsumer::new("Window").register(context.memory_pool());
        let input = input.fuse().boxed();
        let cursor = Cursor { window: self, input, previous: None, open: Vec::new(), sent: 0, reservation };
        Ok(stream::try_unfold(cursor, async |mut cursor| Ok(cursor.next().await?.map(|rows| (rows, cursor)))).boxed())
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let WindowSpec { partition, order, columns } = &self.spec;
        let columns = columns.iter().map(|(column, _)| column_name(column)).format(", ");
        let partition = partition.iter().map(column_name).format(", ");
        write!(f, "columns=[{columns}], partition=[{partition}], order=[{}]", order.iter().format(", "))
    }
}
