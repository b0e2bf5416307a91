//! The second half of a scan's grouped aggregate. While the groups fit in memory they are merged in the scan's own kind of
//! table. Once they do not, DataFusion's aggregate takes over, since it can spill.

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::common::Result;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::MemoryConsumer;
use datafusion::logical_expr::EmitTo;
use datafusion::physical_plan::DisplayFormatType;
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use futures::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;

use super::groups::Grouping;
use crate::operator::{Batches, Operator, OperatorExec, Plan, detached};
use crate::rebatch::sliced;

#[derive(Debug)]
pub struct MergeGroups {
    pub grouping: Grouping,
    /// DataFusion's final aggregate over one partition of the same input.
    pub stock: Plan,
}

/// Partial states that are already on their way.
struct Handed(SchemaRef, Mutex<Option<Batches>>);

impl MergeGroups {
    async fn merge(self: Arc<Self>, mut input: Batches, context: Arc<TaskContext>) -> Result<Batches> {
        let reservation = MemoryConsumer::new(Self::NAME).with_can_spill(true).register(context.memory_pool());
        let (grouping, mut table, rows) =
            (&self.grouping, self.grouping.table()?, context.session_config().batch_size());
        let widths = grouping.functions.iter().map(|function| Ok(function.state_fields()?.len()));
        let widths = widths.collect::<Result<Vec<_>>>()?;
        while let Some(partials) = input.try_next().await? {
            let (keys, mut states) = partials.columns().split_at(grouping.key_count());
            table.keys.intern(keys)?;
            let groups = table.keys.groups();
            for (accumulator, width) in table.accumulators.iter_mut().zip(&widths) {
                let own = states.split_off(..*width).unwrap_or_default();
                accumulator.merge_batch(own, table.keys.indices(), groups)?;
            }
            // Half is kept free, for the copy that emitting or handing over makes.
            if reservation.try_resize(2 * table.bytes()).is_err() {
                let so_far = table.finish(grouping.schema().clone(), |accumulator| accumulator.state(EmitTo::All))?;
                let all = sliced(stream::iter(so_far.map(Ok)).boxed(), rows).chain(input).boxed();
                let handed = OperatorExec::plan(Arc::new(Handed(grouping.schema().clone(), Some(all).into())), None);
                return Ok(replace_children_if_necessary(self.stock.clone(), vec![handed])?
                    .execute(0, context)?
                    .boxed());
            }
        }
        let results = table.finish(self.schema(), |accumulator| Ok(vec![accumulator.evaluate(EmitTo::All)?]))?;
        Ok(sliced(stream::iter(results.map(Ok)).boxed(), rows))
    }
}

impl Operator for MergeGroups {
    const NAME: &'static str = "MergeGroups";

    fn schema(&self) -> SchemaRef {
        self.stock.schema()
    }

    fn run(self: Arc<Self>, _: usize, input: Batches, context: &TaskContext) -> Result<Batches> {
        Ok(stream::once(self.merge(input, detached(context))).try_flatten().boxed())
    }
}

impl fmt::Display for MergeGroups {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.stock.fmt_as(DisplayFormatType::Default, f)
    }
}

impl Operator for Handed {
    const NAME: &'static str = "Handed";

    fn schema(&self) -> SchemaRef {
        self.0.clone()
    }

    fn run(self: Arc<Self>, _: usize, nothing: Batches, _: &TaskContext) -> Result<Batches> {
        Ok(self.1.lock().take().unwrap_or(nothing))
    }
}

impl fmt::Display for Handed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("partial states")
    }
}

impl fmt::Debug for Handed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
