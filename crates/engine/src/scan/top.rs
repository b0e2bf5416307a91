//! The first rows by some keys. Chunks are sifted by their keys alone, most promising first, and the other columns are
//! read at the end, for the winners.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::buffer::BooleanBuffer;
use arrow::compute::{SortOptions, interleave};
use datafusion::common::{Result, internal_datafusion_err};
use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};
use indexmap::IndexMap;
use itertools::Itertools;
use parking_lot::Mutex;

use super::ordered::spawn;
use super::rows::Rows;
use super::{Queue, Scan};
use crate::dynamic::{Constraint, Cutoff, Key, Leaders};
use crate::expr::batch;
use crate::operator::Batches;

struct Contest {
    scan: Arc<Scan>,
    queue: Queue,
    /// Which of the program's dynamic filters is this contest's own.
    own: usize,
    first_key: SortOptions,
    count: usize,
    leaders: Mutex<Leaders<(Arc<Rows>, usize)>>,
}

pub fn run(scan: Arc<Scan>, keys: &[Key], count: usize, filter: u32) -> Result<Batches> {
    let own = scan.program.dynamic.iter().position(|dynamic| dynamic.id == filter);
    let (own, first_key) = own.zip(keys.first()).ok_or_else(|| internal_datafusion_err!("a top with no filter"))?;
    let key = first_key.clone();
    let (first_key, leaders) = (first_key.options(), Mutex::new(Leaders::new(keys, count)?));
    let contest = Arc::new(Contest { queue: Queue::new(&scan), scan, own, first_key, count, leaders });
    Ok(stream::once(async move {
        contest.scan.seed_cutoff(own, &key, count).await?;
        try_join_all((0..contest.scan.threads).map(|_| spawn(contest.clone().sift()))).await?;
        contest.winners().await
    })
    .boxed())
}

impl Contest {
    async fn sift(self: Arc<Self>) -> Result<()> {
        let dynamic = &self.scan.program.dynamic[self.own];
        while let Some(mut rows) = self.scan.next(&self.queue).await? {
            for find in [Cutoff::of_sample, Cutoff::of_batch] {
                if rows.count() > 2 * self.count
                    && let first_key = rows.fetch(&dynamic.keys[..1]).await?
                    && let Some(cutoff) = find(&first_key[0], self.first_key, self.count)?
                {
                    rows.keep(cutoff.test(&first_key)?);
                }
            }
            let keys = rows.fetch(&dynamic.keys).await?;
            rows.shrink()?;
            let rows = Arc::new(rows);
            let mut leaders = self.leaders.lock();
            if let Some(cutoff) = leaders.offer(&keys, |position| (rows.clone(), position))? {
                dynamic.filter.publish(Constraint::Cutoff(cutoff));
            }
        }
        Ok(())
    }

    async fn winners(&self) -> Result<RecordBatch> {
        let winners = self.leaders.lock().finish().collect_vec();
        let schema = self.scan.outputs.schema().clone();
        if winners.is_empty() {
            return Ok(RecordBatch::new_empty(schema));
        }
        let (selections, places) = regroup(winners);
        let reads = stream::iter(selections).map(|rows| spawn(rows.finish()));
        let batches: Vec<_> = reads.buffered(self.scan.threads).try_collect().await?;
        let column = |index| interleave(&batches.iter().map(|batch| &**batch.column(index)).collect_vec(), &places);
        let columns = (0..schema.fields().len()).map(column).try_collect()?;
        batch(schema, columns, places.len())
    }
}

/// The winners of each chunk, and where among those each winner is.
fn regroup(winners: Vec<(Arc<Rows>, usize)>) -> (Vec<Rows>, Vec<(usize, usize)>) {
    let mut chunks = IndexMap::<_, (&Rows, Vec<(usize, usize)>)>::new();
    for (rank, (rows, position)) in winners.iter().enumerate() {
        chunks.entry(Arc::as_ptr(rows)).or_insert((rows, Vec::new())).1.push((*position, rank));
    }
    let mut places = vec![(0, 0); winners.len()];
    let selections = chunks.into_values().enumerate().map(|(chunk, (rows, won))| {
        let mut mask = vec![false; rows.count()];
        for (row, (position, rank)) in won.into_iter().sorted().enumerate() {
            (mask[position], places[rank]) = (true, (chunk, row));
        }
        let mut rows = rows.duplicate();
        rows.keep(BooleanBuffer::from(mask));
        rows
    });
    (selections.collect(), places)
}
