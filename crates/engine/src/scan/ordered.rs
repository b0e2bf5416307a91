//! A scan in source order, with no sort: a few chunks are worked on at once, and handed over in turn.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use datafusion::common::Result;
use datafusion::common::runtime::SpawnedTask;
use futures::{StreamExt, TryStreamExt, stream};

use super::Scan;
use super::rows::Rows;
use crate::operator::Batches;

/// Filters run ahead, but outputs are read only for the rows within the limit.
pub fn run(scan: Arc<Scan>, limit: usize) -> Batches {
    let (ahead, is_last) = (scan.threads + 1, scan.is_last.load(Relaxed));
    let selections = stream::iter(0..scan.parts.len()).map(move |position| {
        let scan = scan.clone();
        spawn(async move { Rows::select(&scan, &scan.parts[position]).await })
    });
    let limited =
        stream::try_unfold((selections.buffered(ahead).boxed(), limit), move |(mut selections, left)| async move {
            while left > 0
                && let Some(selection) = selections.try_next().await?
            {
                if let Some(mut rows) = selection {
                    rows.keep_first(left);
                    let left = left - rows.count();
                    return Ok(Some((rows, (selections, left))));
                }
            }
            Ok(None)
        });
    let finish =
        async move |rows: Result<Rows>| if is_last { rows?.finish_coded().await } else { rows?.finish().await };
    limited.map(move |rows| spawn(async move { finish(rows).await })).buffered(ahead).boxed()
}

/// Runs the work on another thread, once polled. Dropping the future stops it.
pub async fn spawn<T: Send + 'static>(work: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
    SpawnedTask::spawn(work).await.map_err(|error| datafusion::error::DataFusionError::ExecutionJoin(error.into()))?
}
