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
use datafusion::physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion::physical_plan::aggregates::order::GroupOrdering;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use leeway_plan::ir::{Aggregate, Column};

use super::rows::Rows;
use crate::aggregate;
use crate::expr::{Layout, batch};
use crate::ledger::Ledger;
use crate::operator::Batches;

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
    groups: Box<dyn GroupValues>,
    accumulators: Vec<Box<dyn GroupsAccumulator>>,
    /// Each row's group, in the current chunk.
    indices: Vec<usize>,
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
        let (groups, accumulators) = self.empty_table()?;
        let reservation = MemoryConsumer::new("Scan groups").with_can_spill(true).register(context.memory_pool());
        let (input, indices) = (input.fuse().boxed(), Vec::new());
        let table = Table { grouping: self, input, groups, accumulators, indices, rows: 0, futile: false, reservation };
        let batches = stream::try_unfold(table, async |mut table| Ok(table.next().await?.map(|rows| (rows, table))));
        let batches: Batches = batches.boxed();
        Ok(batches.map_ok(|batch| stream::iter(slices(batch).map(Ok))).try_flatten().boxed())
    }

    fn empty_table(&self) -> Result<(Box<dyn GroupValues>, Accumulators)> {
        let accumulator = |function: &Arc<AggregateFunctionExpr>| -> Result<Box<dyn GroupsAccumulator>> {
            if function.groups_accumulator_supported() {
                return function.create_groups_accumulator();
            }
            let function = function.clone();
            Ok(Box::new(GroupsAccumulatorAdapter::new(move || function.create_accumulator())))
        };
        let groups = new_group_values(self.key_schema.clone(), &GroupOrdering::None)?;
        Ok((groups, self.functions.iter().map(accumulator).try_collect()?))
    }
}

type Accumulators = Vec<Box<dyn GroupsAccumulator>>;

fn slices(batch: RecordBatch) -> impl Iterator<Item = RecordBatch> {
    const ROWS: usize = 16 << 10;
    (0..batch.num_rows()).step_by(ROWS).map(move |start| batch.slice(start, ROWS.min(batch.num_rows() - start)))
}

impl Table {
    async fn next(&mut self) -> Result<Option<RecordBatch>> {
        while let Some(mut rows) = self.input.try_next().await? {
            let outputs = rows.outputs().await?;
            let pick = |places: &[usize]| -> Vec<ArrayRef> { places.iter().map(|at| outputs[*at].clone()).collect() };
            let mut keys = pick(&self.grouping.keys);
            let each = self.accumulators.iter_mut().zip(&self.grouping.arguments);
            if self.futile {
                for (accumulator, arguments) in each {
                    keys.extend(accumulator.convert_to_state(&pick(arguments), None)?);
                }
                return batch(self.grouping.schema.clone(), keys, rows.count()).map(Some);
            }
            self.groups.intern(&keys, &mut self.indices)?;
            for (accumulator, arguments) in each {
                accumulator.update_batch(&pick(arguments), &self.indices, None, self.groups.len())?;
            }
            self.rows += rows.count();
            let bytes = self.groups.size() + self.accumulators.iter().map(|each| each.size()).sum::<usize>();
            self.futile = self.rows > 100_000 && self.groups.len() > self.rows / 5 * 4;
            if self.futile || bytes > MOST_BYTES || self.reservation.try_resize(bytes).is_err() {
                break;
            }
        }
        self.flush()
    }

    fn flush(&mut self) -> Result<Option<RecordBatch>> {
        let count = self.groups.len();
        if count == 0 {
            return Ok(None);
        }
        let mut columns = self.groups.emit(EmitTo::All)?;
        for accumulator in &mut self.accumulators {
            columns.extend(accumulator.state(EmitTo::All)?);
        }
        ((self.groups, self.accumulators), self.rows) = (self.grouping.empty_table()?, 0);
        self.reservation.free();
        batch(self.grouping.schema.clone(), columns, count).map(Some)
    }
}
