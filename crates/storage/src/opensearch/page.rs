//! A cluster's chunk: a window of a shard, and once it is fetched, a page of its documents.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value as Json, json};
use tokio::sync::OnceCell;

use super::shard::{Hits, Shard, Windows};
use super::{Condition, Field};
use crate::formats::{lines, parse};
use crate::json::{Lines, Parsed, Request};
use crate::{Chunk, Error, Fetched, Form, Result};

/// What one scan needs of one index's documents.
#[derive(Debug, Default)]
pub struct Selection {
    /// None for whole documents.
    paths: Option<BTreeSet<String>>,
    /// Only how many there are matters.
    only_count: bool,
    first: Option<usize>,
    /// The documents that may match, as first asked.
    possible: Counts,
    sure: Counts,
}

/// By shard, how many documents of each window match some queries. One request counts all of a shard's.
#[derive(Debug, Default)]
struct Counts(Mutex<HashMap<u32, Arc<OnceCell<Windows>>>>);

impl Counts {
    async fn of(&self, shard: &Shard, start: u64, queries: &[Json]) -> Result<usize> {
        let windows = self.0.lock().entry(shard.number).or_default().clone();
        Ok(windows.get_or_try_init(|| shard.windows_with(queries)).await?.get(&start).copied().unwrap_or(0))
    }
}

impl Selection {
    /// `tells_rows_apart` if row ids are read. With `first`, no window need give more rows.
    pub fn new(paths: Option<BTreeSet<String>>, tells_rows_apart: bool, first: Option<usize>) -> Selection {
        let only_count = !tells_rows_apart && paths.as_ref().is_some_and(BTreeSet::is_empty);
        Selection { paths, only_count, first, ..Selection::default() }
    }

    fn source(&self) -> Json {
        self.paths.as_ref().map_or(true.into(), |paths| if paths.is_empty() { false.into() } else { json!(paths) })
    }
}

pub struct Live {
    pub(super) shard: Arc<Shard>,
    /// Its first sequence number.
    pub(super) start: u64,
    pub(super) hits: Hits,
}

impl Chunk {
    /// Whether it is a cluster's, and so must be fetched before it is read.
    pub fn is_live(&self) -> bool {
        self.live.is_some()
    }

    /// A chunk that can be read, with at least those of this one's rows that meet the conditions. A selection must be
    /// given the same conditions each time, or narrower ones.
    pub async fn fetch(&self, selection: &Selection, conditions: &[Condition]) -> Result<Chunk> {
        let Some(Live { shard, start, .. }) = self.live.as_deref() else { return Ok(self.clone()) };
        let queries = shard.index().queries(conditions);
        if queries.is_empty() && selection.only_count {
            return Ok(self.clone());
        }
        if !queries.is_empty() && shard.windows.len() > 1 && selection.possible.of(shard, *start, &queries).await? == 0
        {
            return Ok(self.with_hits(shard, *start, Hits::default()));
        }
        let hits = shard.window(*start, &queries, &selection.source(), selection.first.unwrap_or(usize::MAX)).await?;
        Ok(self.with_hits(shard, *start, hits))
    }

    /// A chunk with no values, and as many rows as meet the conditions, if all that may meet them are sure to.
    pub async fn count(&self, selection: &Selection, conditions: &[Condition]) -> Result<Option<Chunk>> {
        let Some(Live { shard, start, .. }) = self.live.as_deref() else { return Ok(None) };
        let Some(sure) = shard.index().sure_queries(conditions) else { return Ok(None) };
        let rows = selection.sure.of(shard, *start, &sure).await?;
        let possible = selection.possible.of(shard, *start, &shard.index().queries(conditions)).await?;
        let live = Live { shard: shard.clone(), start: *start, hits: Hits::default() };
        Ok((rows == possible).then(|| self.with_live(live, rows, 0)))
    }

    /// For a shard's first chunk, the rows of the whole shard that the cluster sorts first by a field, if it can.
    pub async fn fetch_best(
        &self,
        selection: &Selection,
        conditions: &[Condition],
        (field, descending): (&Field, bool),
        count: usize,
    ) -> Result<Option<Chunk>> {
        let Some(Live { shard, start, .. }) = self.live.as_deref() else { return Ok(None) };
        let (index, is_first) = (shard.index(), shard.windows.keys().next() == Some(start));
        let Some(order) = index.order(field, descending).filter(|_| is_first && count <= index.page_size) else {
            return Ok(None);
        };
        let hits = shard.best(&index.queries(conditions), &selection.source(), order, count).await?;
        Ok(Some(self.with_hits(shard, *start, hits)))
    }

    /// How far a row's id is from its chunk's first, where each chunk has 2^32 ids. It does not depend on what else was
    /// fetched.
    pub fn row_offset(&self, row: usize) -> i64 {
        let Some(Live { shard, start, hits }) = self.live.as_deref() else { return row as i64 };
        let Some(number) = hits.sequence_numbers.get(row) else { return row as i64 };
        let chunks_on = shard.windows.range(start..=number.max(start)).count().saturating_sub(1);
        ((chunks_on as i64) << 32) + (number % shard.width) as i64
    }

    /// The queries that a fetch sends for these conditions, as JSON.
    pub fn pushed(&self, conditions: &[Condition]) -> Option<String> {
        let queries = self.live.as_ref()?.shard.index().queries(conditions);
        (!queries.is_empty()).then(|| Json::from(queries).to_string())
    }

    fn with_hits(&self, shard: &Arc<Shard>, start: u64, hits: Hits) -> Chunk {
        let (rows, bytes) = (hits.sequence_numbers.len(), hits.text.len() as u64);
        self.with_live(Live { shard: shard.clone(), start, hits }, rows, bytes)
    }
}

impl Live {
    pub fn place(&self, offset: usize) -> String {
        let number = self.start.saturating_add(offset as u64);
        format!("{} shard {} _seq_no {number}", self.shard.index().name, self.shard.number)
    }

    pub fn read(&self, columns: &[(String, Form)], rows: Option<&[u32]>) -> Result<Fetched> {
        let parsed = self.parse(&Request { columns: columns.to_vec(), ..Request::default() }, rows)?;
        Ok(Fetched { columns: parsed.columns.into_iter().map(|column| column.values).collect(), bytes_read: 0 })
    }

    pub(super) fn parse(&self, request: &Request, rows: Option<&[u32]>) -> Result<Parsed> {
        let name = &self.shard.index().name;
        let (parsed, ()) = parse(name, request, |reader| {
            if let Some(rows) = rows {
                reader.select(rows, &Lines::default());
            }
            lines::blocks(&self.hits.text).for_each(|block| reader.feed(block));
            Ok(())
        })?;
        match parsed.bad {
            Some(bad) => Err(Error::io(name, format_args!("a document cannot be read ({}): {}", bad.reason, bad.text))),
            None => Ok(parsed),
        }
    }
}
