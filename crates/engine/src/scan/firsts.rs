//! The first half of `dedup`. A partition takes its chunks in source order, so a row that is not among the first of
//! its key here is not among the first of all, and its other columns are never read.

use arrow::buffer::BooleanBuffer;
use datafusion::common::Result;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use leeway_plan::ir::Column;

use super::interner::Interner;
use super::rows::Rows;
use crate::expr::Layout;
use crate::operator::Batches;

/// Past this the keys are forgotten, which only lets more rows through.
const MOST_BYTES: usize = 8 << 20;

struct Firsts {
    input: BoxStream<'static, Result<Rows>>,
    keys: Interner,
    seen: Vec<usize>,
    count: usize,
}

pub fn run(input: BoxStream<'static, Result<Rows>>, keys: &[Column], count: usize) -> Result<Batches> {
    let keys = Interner::new(Layout::new(keys.to_vec()).schema().clone())?;
    let firsts = Firsts { input, keys, seen: Vec::new(), count };
    let rows = stream::try_unfold(firsts, async |mut firsts| Ok(firsts.next().await?.map(|rows| (rows, firsts))));
    Ok(rows.and_then(Rows::finish).boxed())
}

impl Firsts {
    async fn next(&mut self) -> Result<Option<Rows>> {
        while let Some(mut rows) = self.input.try_next().await? {
            if self.keys.bytes() > MOST_BYTES {
                self.keys.take()?;
                self.seen.clear();
            }
            self.keys.intern(&rows.keys().await?)?;
            self.seen.resize(self.keys.groups(), 0);
            let groups = self.keys.indices();
            rows.keep(BooleanBuffer::collect_bool(rows.count(), |row| {
                let seen = &mut self.seen[groups[row]];
                *seen += 1;
                *seen <= self.count
            }));
            if rows.count() > 0 {
                return Ok(Some(rows));
            }
        }
        Ok(None)
    }
}
