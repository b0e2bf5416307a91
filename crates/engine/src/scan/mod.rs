//! Our leaf operator. It reads chunks, and runs the filters and computed columns that sit directly over them.
//!
//! A [`ScanSpec`] is compiled to a `Program`. For each chunk, pruning judges the filters by the chunk's bounds; then
//! `Rows` applies those that remain, reading each column only when it is first needed and only for the rows left. The
//! [`Shape`] says what becomes of those rows.

mod coded;
mod comparison;
mod conditions;
mod counts;
mod firsts;
mod groups;
mod interner;
mod live;
mod measure;
mod merge;
mod ordered;
mod program;
mod prune;
mod queue;
mod rows;
mod top;
mod totals;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arrow::datatypes::SchemaRef;
use datafusion::common::Result;
use datafusion::execution::TaskContext;
use datafusion::physical_expr::PhysicalSortExpr;
use datafusion::physical_plan::metrics::{Count, ExecutionPlanMetricsSet, MetricBuilder, MetricType};
use foldhash::HashSet;
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use leeway_plan::ir::{self, Aggregate, Column, Expr, Read};
use leeway_values::Type;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use self::coded::is_text;
pub use self::counts::Counts;
use self::groups::Grouping;
pub use self::merge::MergeGroups;
use self::program::Program;
use self::queue::Queue;
use self::rows::Rows;
use crate::Progress;
use crate::dynamic::{Key, Subscription};
use crate::expr::{Layout, column_name};
use crate::operator::{Batches, Operator};
use crate::run::Run;
use crate::sources::Part;

/// Enough to hide an object store's latency on a machine with few cores.
const REMOTE_CHUNKS_AT_ONCE: usize = 8;

/// All that a scan does, but for which chunks it reads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScanSpec {
    pub scan: ir::Scan,
    /// Each reads only the scan's columns and earlier definitions.
    pub definitions: Vec<(Column, Expr)>,
    pub filters: Vec<Expr>,
    pub subscriptions: Vec<Subscription>,
    pub outputs: Vec<Column>,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    /// In any order. The partitions take chunks from one queue.
    Rows,
    /// One stream in source order.
    InOrder { limit: Option<usize> },
    /// One stream of the first rows by these keys. It publishes their cutoff as `filter`.
    Top { keys: Vec<Key>, count: usize, filter: u32 },
    /// Like `Rows`, but it may leave out rows that come after the first `count` with the same keys.
    Firsts { keys: Vec<Column>, count: usize },
    /// The keys, if any, and partial states of groups, some of them more than once. The aggregates read the outputs.
    Groups { keys: Vec<Column>, aggregates: Vec<(Column, Aggregate)> },
}

#[derive(Debug)]
pub struct Scan {
    spec: ScanSpec,
    parts: Vec<Part>,
    threads: usize,
    program: Program,
    searches: live::Searches,
    outputs: Layout,
    pub grouping: Option<Grouping>,
    /// Its rows go straight to the client, so they may leave as dictionaries, whatever its schema says.
    pub is_last: AtomicBool,
    /// The queue of the current pass, and the partitions that have joined it.
    pass: Mutex<Option<(Arc<Queue>, HashSet<usize>)>>,
    metrics: ExecutionPlanMetricsSet,
    tally: Tally,
}

#[derive(Debug)]
struct Tally {
    chunks_read: Count,
    chunks_skipped: Count,
    rows_read: Count,
    rows_skipped: Count,
    /// From files: cached columns count for nothing.
    bytes_read: Count,
    bytes_skipped: Count,
    files_read: Mutex<HashSet<String>>,
}

impl Tally {
    /// `count` chunks of one file, from `first` on.
    fn skip(&self, first: &Part, count: usize) {
        let (rows, bytes) = first.chunk.sizes(count);
        self.chunks_skipped.add(count);
        self.rows_skipped.add(rows as usize);
        self.bytes_skipped.add(bytes as usize);
    }
}

impl Scan {
    pub fn new(spec: ScanSpec, parts: Vec<Part>, run: &Run) -> Result<Scan> {
        let program = Program::new(&spec, run)?;
        let outputs = Layout::new(spec.outputs.clone());
        let grouping = match &spec.shape {
            Shape::Groups { keys, aggregates } => Some(Grouping::new(keys, aggregates, &outputs, &run.ledger)?),
            _ => None,
        };
        let metrics = ExecutionPlanMetricsSet::new();
        let counter =
            |name: &'static str| MetricBuilder::new(&metrics).with_type(MetricType::Summary).global_counter(name);
        let tally = Tally {
            chunks_read: counter("chunks_read"),
            chunks_skipped: counter("chunks_skipped"),
            rows_read: counter("rows_read"),
            rows_skipped: counter("rows_skipped"),
            bytes_read: counter("bytes_read"),
            bytes_skipped: counter("bytes_skipped"),
            files_read: Mutex::default(),
        };
        let waits = run.threads > 1 && parts.first().is_some_and(|part| part.chunk.is_remote());
        let threads = run.threads.max(if waits { REMOTE_CHUNKS_AT_ONCE } else { 1 }).min(parts.len()).max(1);
        let searches = live::searches(&spec, &parts, run);
        let (is_last, pass) = Default::default();
        Ok(Scan { spec, parts, threads, program, searches, outputs, grouping, is_last, pass, metrics, tally })
    }

    pub fn add_progress(&self, progress: &mut Progress) {
        progress.chunks += self.parts.len() as u64;
        progress.chunks_read += self.tally.chunks_read.value() as u64;
        progress.chunks_skipped += self.tally.chunks_skipped.value() as u64;
        progress.rows_read += self.tally.rows_read.value() as u64;
        progress.bytes_read += self.tally.bytes_read.value() as u64;
    }

    /// Each file, with the drifted paths that it holds as text or mixed, which are cast value by value.
    pub fn drifted_paths(&self) -> Vec<(&str, Vec<&str>)> {
        let files = self.parts.iter().filter(|part| !part.chunk.is_live()).into_group_map_by(|part| part.chunk.file());
        let files = files.into_iter().map(|(file, parts)| {
            let drifted = parts.into_iter().flat_map(|part| {
                let paths = self.spec.scan.columns.iter().filter_map(|(column, read)| match read {
                    Read::Value(paths) if column.ty == Type::Any => paths.get(part.index)?.as_deref(),
                    _ => None,
                });
                paths.filter(|path| is_text(part, path))
            });
            (file, drifted.unique().collect())
        });
        files.sorted().collect()
    }

    pub fn spec(&self) -> &ScanSpec {
        &self.spec
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    pub fn indices(&self) -> &[String] {
        &self.spec.scan.indices
    }

    /// A partition that runs again, as a join's input may after it spills, starts another pass.
    fn queue(&self, partition: usize) -> Arc<Queue> {
        let mut pass = self.pass.lock();
        pass.take_if(|(_, joined)| joined.contains(&partition));
        let (queue, joined) = pass.get_or_insert_with(|| (Arc::new(Queue::new(self)), HashSet::default()));
        joined.insert(partition);
        queue.clone()
    }

    /// The rows that pass the filters, in the next chunk that has any.
    async fn next(self: &Arc<Self>, queue: &Queue) -> Result<Option<Rows>> {
        while let Some(part) = queue.take(self) {
            if let Some(rows) = Rows::select(self, part).await? {
                return Ok(Some(rows));
            }
        }
        Ok(None)
    }

    fn selections(self: Arc<Self>, partition: usize) -> impl futures::Stream<Item = Result<Rows>> {
        let queue = self.queue(partition);
        stream::try_unfold((self, queue), async |(scan, queue): (Arc<Scan>, Arc<Queue>)| {
            Ok(scan.next(&queue).await?.map(|rows| (rows, (scan, queue))))
        })
    }
}

impl Operator for Scan {
    const NAME: &'static str = "Scan";

    fn schema(&self) -> SchemaRef {
        self.grouping.as_ref().map_or(self.outputs.schema(), Grouping::schema).clone()
    }

    fn partitions(&self) -> usize {
        match self.spec.shape {
            Shape::Rows | Shape::Firsts { .. } | Shape::Groups { .. } => self.threads,
            Shape::InOrder { .. } | Shape::Top { .. } => 1,
        }
    }

    fn ordering(&self) -> Option<PhysicalSortExpr> {
        let Shape::InOrder { .. } = self.spec.shape else { return None };
        let (row, _) = self.spec.scan.columns.iter().find(|(_, read)| *read == Read::Row)?;
        self.outputs.column(row).ok().map(PhysicalSortExpr::new_default)
    }

    fn metrics(&self) -> ExecutionPlanMetricsSet {
        self.metrics.clone()
    }

    fn run(self: Arc<Self>, partition: usize, _: Batches, context: &TaskContext) -> Result<Batches> {
        if let Some(grouping) = self.grouping.clone() {
            return Ok(grouping.run(self.selections(partition).boxed(), context));
        }
        Ok(match &self.spec.shape {
            Shape::InOrder { limit } => ordered::run(self.clone(), limit.unwrap_or(usize::MAX)),
            Shape::Top { keys, count, filter } => top::run(self.clone(), keys, *count, *filter)?,
            Shape::Firsts { keys, count } => firsts::run(self.clone().selections(partition).boxed(), keys, *count)?,
            Shape::Rows | Shape::Groups { .. } => self.selections(partition).and_then(Rows::finish).boxed(),
        })
    }
}

impl fmt::Display for Scan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ScanSpec { scan, outputs, shape, subscriptions, .. } = &self.spec;
        write!(f, "{}, chunks={}", scan.indices.join(","), self.parts.len())?;
        write!(f, ", outputs=[{}]", outputs.iter().map(column_name).format(", "))?;
        if !self.program.filters.is_empty() {
            write!(f, ", filters=[{}]", self.program.filters.iter().map(|filter| &filter.shown).format(", "))?;
        }
        match shape {
            Shape::Rows => {}
            Shape::InOrder { limit: None } => write!(f, ", in source order")?,
            Shape::InOrder { limit: Some(limit) } => write!(f, ", first {limit} in source order")?,
            Shape::Top { keys, count, .. } => write!(f, ", top {count} by [{}]", keys.iter().format(", "))?,
            Shape::Firsts { keys, count } => {
                write!(f, ", first {count} of each [{}]", keys.iter().map(column_name).format(", "))?
            }
            Shape::Groups { keys, .. } if keys.is_empty() => write!(f, ", totalled")?,
            Shape::Groups { keys, .. } => write!(f, ", grouped by [{}]", keys.iter().map(column_name).format(", "))?,
        }
        for (Subscription { filter, keys, .. }, dynamic) in subscriptions.iter().zip(&self.program.dynamic) {
            write!(f, ", dynamic filter {filter} on [{}] ({})", keys.iter().format(", "), dynamic.filter)?;
        }
        Ok(())
    }
}
