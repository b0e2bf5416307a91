//! The first half of a grouped aggregate, run on each chunk while its columns are at hand.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::{Schema, SchemaRef};
use datafusion::common::Result;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};
use datafusion::physical_expr::GroupsAccumulatorAdapter;
use datafusion::physical_expr::aggregate::AggregateFunctionExpr;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use leeway_plan::ir::{Aggregate, Column};

use super::coded::plain;
use super::interner::Interner;
use super::rows::Rows;
use crate::aggregate;
use crate::expr::{Layout, batch};
use crate::ledger::Ledger;
use crate::operator::Batches;
use crate::rebatch::slices;

/// Groups are passed on once they take this much. The second half can spill.
const MOST_BYTES: usize = 32 << 20;

#[derive(Clone, Debug)]
pub struct Grouping {
    /// Places among the scan's outputs.
    keys: Vec<usize>,
    arguments: Vec<Vec<usize>>,
    pub functions: Vec<Arc<AggregateFunctionExpr>>,
    key_schema: SchemaRef,
    schema: SchemaRef,
}

struct Table {
    grouping: Grouping,
    input: BoxStream<'static, Result<Rows>>,
    keys: Interner,
    accumulators: Vec<Box<dyn GroupsAccumulator>>,

    rows: usize,
    /// Nearly every row has been a group of its own, so grouping them here is wasted.
    futile: bool,
    reservation: MemoryReservation,
}

impl Grouping {
    pub fn new(
        keys: &[Column],
        aggregates: &[(Column, Aggregate)],
        outputs: &Layout,
        ledger: &Arc<Ledger>,
    ) -> Result<Grouping> {
        let functions: Vec<_> = aggregates.iter().map(|each| aggregate::bind(each, outputs, ledger)).try_collect()?;
        let key_schema = Layout::new(keys.to_vec()).schema().clone();
        let mut fields = key_schema.fields().to_vec();
        for function in &functions {
            fields.extend(function.state_fields()?);
        }
        let arguments = aggregates.iter().map(|(_, aggregate)| {
            let columns = aggregate::arguments(aggregate).filter_map(|argument| argument.as_column());
            columns.map(|column| outputs.position(column)).collect()
        });
        Ok(Grouping {
            keys: keys.iter().map(|key| outputs.position(key)).try_collect()?,
            arguments: arguments.collect::<Result<_>>()?,
            functions,
            key_schema,
            schema: Arc::new(Schema::new(fields)),
        })
    }

    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    pub fn run(self, input: BoxStream<'static, Result<Rows>>, context: &TaskContext) -> Result<Batches> {
        let (keys, accumulators) = (Interner::new(self.key_schema.clone())?, self.accumulators()?);
        let reservation = MemoryConsumer::new("Scan groups").with_can_spill(true).register(context.memory_pool());
        let input = input.fuse().boxed();
        let table = Table { grouping: self, input, keys, accumulators, rows: 0, futile: false, reservation };
        let batches = stream::try_unfold(table, async |mut table| Ok(table.next().await?.map(|rows| (rows, table))));
        let batches: Batches = batches.boxed();
        let rows = context.session_config().batch_size();
        Ok(batches.map_ok(move |batch| stream::iter(slices(batch, rows).map(Ok))).try_flatten().boxed())
    }

    fn accumulators(&self) -> Result<Vec<Box<dyn GroupsAccumulator>>> {
        let accumulator = |function: &Arc<AggregateFunctionExpr>| -> Result<Box<dyn GroupsAccumulator>> {
            if function.groups_accumulator_supported() {
                return function.create_groups_accumulator();
            }
            let function = function.clone();
            Ok(Box::new(GroupsAccumulatorAdapter::new(move || function.create_accumulator())))
        };
        self.functions.iter().map(accumulator).collect()
    }
}

impl Table {
    async fn next(&mut self) -> Result<Option<RecordBatch>> {
        while let Some(mut rows) = self.input.try_next().await? {
            let outputs = rows.outputs().await?;
            let pick =
                |places: &[usize]| -> Result<Vec<ArrayRef>> { places.iter().map(|at| plain(&outputs[*at])).collect() };
            let each = self.accumulators.iter_mut().zip(&self.grouping.arguments);
            if self.futile {
                let mut keys = pick(&self.grouping.keys)?;
                for (accumulator, arguments) in each {
                    keys.extend(accumulator.convert_to_state(&pick(arguments)?, None)?);
                }
                return batch(self.grouping.schema.clone(), keys, rows.count()).map(Some);
            }
            self.keys.intern(&rows.keys().await?)?;
            for (accumulator, arguments) in each {
                accumulator.update_batch(&pick(arguments)?, self.keys.indices(), None, self.keys.groups())?;
            }
            self.rows += rows.count();
            let bytes = self.keys.bytes() + self.accumulators.iter().map(|each| each.size()).sum::<usize>();
            self.futile = self.rows > 100_000 && self.keys.groups() > self.rows / 5 * 4;
            if self.futile || bytes > MOST_BYTES || self.reservation.try_resize(bytes).is_err() {
                break;
            }
        }
        self.flush()
    }

    fn flush(&mut self) -> Result<Option<RecordBatch>> {
        let count = self.keys.groups();
        if count == 0 {
            return Ok(None);
        }
        let mut columns = self.keys.take()?;
        for accumulator in &mut self.accumulators {
            columns.extend(accumulator.state(EmitTo::All)?);
        }
        (self.accumulators, self.rows) = (self.grouping.accumulators()?, 0);
        self.reservation.free();
        batch(self.grouping.schema.clone(), columns, count).map(Some)
    }
}
