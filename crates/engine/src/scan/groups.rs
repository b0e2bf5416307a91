//! The first half of a grouped aggregate, run on each chunk while its columns are at hand.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Int64Array, RecordBatch};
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
use leeway_columns::plain;
use leeway_plan::ir::{Aggregate, AggregateFunction, Column};

use super::interner::Interner;
use super::rows::Rows;
use super::totals;
use crate::aggregate;
use crate::expr::{Layout, batch};
use crate::ledger::Ledger;
use crate::operator::Batches;
use crate::rebatch::sliced;

/// Groups are passed on once they take this much. The second half can spill.
pub const MOST_BYTES: usize = 32 << 20;

#[derive(Clone, Debug)]
pub struct Grouping {
    /// Places among the scan's outputs, as are the calls' arguments.
    keys: Vec<usize>,
    pub(super) calls: Vec<(AggregateFunction, Vec<usize>)>,
    pub functions: Vec<Arc<AggregateFunctionExpr>>,
    key_schema: SchemaRef,
    schema: SchemaRef,
}

/// Some groups, with the state of each aggregate.
pub(super) struct Table {
    pub keys: Interner,
    pub accumulators: Vec<Box<dyn GroupsAccumulator>>,
}

struct Partials {
    grouping: Grouping,
    input: BoxStream<'static, Result<Rows>>,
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
        let calls = aggregates.iter().map(|(_, aggregate)| {
            let columns = aggregate::arguments(aggregate).filter_map(|argument| argument.as_column());
            Ok((aggregate.function.clone(), columns.map(|column| outputs.position(column)).try_collect()?))
        });
        Ok(Grouping {
            keys: keys.iter().map(|key| outputs.position(key)).try_collect()?,
            calls: calls.collect::<Result<_>>()?,
            functions,
            key_schema,
            schema: Arc::new(Schema::new(fields)),
        })
    }

    /// The keys, and then the partial states.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    pub fn key_count(&self) -> usize {
        self.keys.len()
    }

    pub fn run(self, input: BoxStream<'static, Result<Rows>>, context: &TaskContext) -> Batches {
        if self.keys.is_empty() {
            return totals::run(self, input);
        }
        let reservation = MemoryConsumer::new("Scan groups").with_can_spill(true).register(context.memory_pool());
        let partials = Partials { grouping: self, input: input.fuse().boxed(), futile: false, reservation };
        let batches = stream::try_unfold(partials, async |mut it| Ok(it.next().await?.map(|rows| (rows, it))));
        sliced(batches.boxed(), context.session_config().batch_size())
    }

    pub(super) fn table(&self) -> Result<Table> {
        let accumulator = |function: &Arc<AggregateFunctionExpr>| -> Result<Box<dyn GroupsAccumulator>> {
            if function.groups_accumulator_supported() {
                return function.create_groups_accumulator();
            }
            let function = function.clone();
            Ok(Box::new(GroupsAccumulatorAdapter::new(move || function.create_accumulator())))
        };
        let accumulators = self.functions.iter().map(accumulator).try_collect()?;
        Ok(Table { keys: Interner::new(self.key_schema.clone())?, accumulators })
    }
}

impl Table {
    pub fn bytes(&self) -> usize {
        self.keys.bytes() + self.accumulators.iter().map(|each| each.size()).sum::<usize>()
    }

    /// The keys, and then what `emit` makes of each aggregate.
    pub fn finish(
        mut self,
        schema: SchemaRef,
        emit: impl Fn(&mut dyn GroupsAccumulator) -> Result<Vec<ArrayRef>>,
    ) -> Result<Option<RecordBatch>> {
        let count = self.keys.groups();
        if count == 0 {
            return Ok(None);
        }
        let mut columns = self.keys.take()?;
        for accumulator in &mut self.accumulators {
            columns.extend(emit(&mut **accumulator)?);
        }
        batch(schema, columns, count).map(Some)
    }

    fn update(&mut self, calls: &[(AggregateFunction, Vec<usize>)], outputs: &[ArrayRef]) -> Result<()> {
        let (groups, mut by_row) = (self.keys.groups(), Vec::new());
        for (accumulator, (function, arguments)) in self.accumulators.iter_mut().zip(calls) {
            let counts_all = *function == AggregateFunction::Count && outputs[arguments[0]].logical_null_count() == 0;
            match self.keys.sizes().filter(|_| counts_all) {
                Some((indices, sizes)) => {
                    accumulator.merge_batch(&[Arc::new(Int64Array::from_iter_values(sizes))], indices, groups)?
                }
                None => by_row.push((accumulator, arguments)),
            }
        }
        for (accumulator, arguments) in by_row {
            accumulator.update_batch(&pick(outputs, arguments)?, self.keys.indices(), None, groups)?;
        }
        Ok(())
    }
}

impl Partials {
    async fn next(&mut self) -> Result<Option<RecordBatch>> {
        let (grouping, mut table, mut seen) = (&self.grouping, self.grouping.table()?, 0);
        while let Some(mut rows) = self.input.try_next().await? {
            let outputs = rows.outputs().await?;
            if self.futile {
                let mut columns = pick(&outputs, &grouping.keys)?;
                for (accumulator, (_, arguments)) in table.accumulators.iter().zip(&grouping.calls) {
                    columns.extend(accumulator.convert_to_state(&pick(&outputs, arguments)?, None)?);
                }
                return batch(grouping.schema.clone(), columns, rows.count()).map(Some);
            }
            table.keys.intern(&rows.keys().await?)?;
            table.update(&grouping.calls, &outputs)?;
            seen += rows.count();
            self.futile = seen > 100_000 && table.keys.groups() > seen / 5 * 4;
            let bytes = table.bytes();
            if self.futile || bytes > MOST_BYTES || self.reservation.try_resize(bytes).is_err() {
                break;
            }
        }
        self.reservation.free();
        table.finish(grouping.schema.clone(), |accumulator| accumulator.state(EmitTo::All))
    }
}

fn pick(outputs: &[ArrayRef], places: &[usize]) -> Result<Vec<ArrayRef>> {
    Ok(places.iter().map(|at| plain(&outputs[*at])).try_collect()?)
}
