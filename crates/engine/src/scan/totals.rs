//! The first half of an aggregate with no keys. Where all of a chunk's rows count, its bounds give its extremes unread.

use arrow::array::{ArrayRef, RecordBatch};
use datafusion::common::Result;
use datafusion::logical_expr::Accumulator;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use leeway_plan::ir::AggregateFunction;

use super::groups::{Grouping, MOST_BYTES};
use super::rows::Rows;
use crate::expr::batch;
use crate::operator::Batches;

pub fn run(grouping: Grouping, input: BoxStream<'static, Result<Rows>>) -> Batches {
    let states = stream::try_unfold((grouping, input.fuse().boxed()), async |(grouping, mut input)| {
        Ok(next(&grouping, &mut input).await?.map(|states| (states, (grouping, input))))
    });
    states.boxed()
}

async fn next(grouping: &Grouping, input: &mut BoxStream<'static, Result<Rows>>) -> Result<Option<RecordBatch>> {
    let mut accumulators: Vec<_> =
        grouping.functions.iter().map(|function| function.create_accumulator()).try_collect()?;
    let mut is_empty = true;
    while accumulators.iter().map(|accumulator| accumulator.size()).sum::<usize>() < MOST_BYTES
        && let Some(rows) = input.try_next().await?
    {
        is_empty = false;
        update(grouping, &mut accumulators, rows).await?;
    }
    if is_empty {
        return Ok(None);
    }
    let states = accumulators.iter_mut().map(|accumulator| accumulator.state()).flatten_ok();
    let states = states.map(|state| state?.to_array()).try_collect()?;
    batch(grouping.schema().clone(), states, 1).map(Some)
}

async fn update(grouping: &Grouping, accumulators: &mut [Box<dyn Accumulator>], mut rows: Rows) -> Result<()> {
    let mut unread = Vec::new();
    for (accumulator, (function, arguments)) in accumulators.iter_mut().zip(&grouping.calls) {
        let is_extreme = matches!(function, AggregateFunction::Min | AggregateFunction::Max);
        match is_extreme.then(|| rows.extremes(arguments[0])).flatten() {
            Some(extremes) => accumulator.update_batch(&[extremes])?,
            None => unread.push((accumulator, arguments)),
        }
    }
    let places = unread.iter().flat_map(|(_, arguments)| arguments.iter().copied()).collect_vec();
    let mut values = rows.some_outputs(&places).await?.into_iter();
    for (accumulator, arguments) in unread {
        accumulator.update_batch(&values.by_ref().take(arguments.len()).collect::<Vec<ArrayRef>>())?;
    }
    Ok(())
}
