//! Dynamic filters: what an operator learns while it runs, and the scans below it use to read less.
//!
//! A filter only ever drops rows that the operator would drop, so one that is late or lost costs nothing but time.

mod cutoff;
mod filters;
mod key_set;
mod publish;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arc_swap::ArcSwapOption;
use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;
use arrow::compute::SortOptions;
use datafusion::common::Result;
use leeway_plan::ir::Column;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

pub use self::cutoff::{Cutoff, Leaders, best, compare};
pub use self::filters::Filters;
pub use self::key_set::KeySet;
pub use self::publish::{Publication, Publish};
use crate::expr::column_name;
use crate::range::Range;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Key {
    pub column: Column,
    pub descending: bool,
    pub nulls_first: bool,
}

/// A scan's use of a dynamic filter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subscription {
    pub filter: u32,
    /// A join's key, or the first few keys of a sort.
    pub keys: Vec<Key>,
    /// The filter is a [`Cutoff`], which tightens sooner if the chunks with the best keys are read first.
    pub ranked: bool,
}

#[derive(Debug, Default)]
pub struct DynamicFilter {
    current: ArcSwapOption<Constraint>,
    updates: AtomicU64,
    changed: watch::Sender<()>,
}

#[derive(Clone, Debug)]
pub enum Constraint {
    Cutoff(Cutoff),
    Keys(KeySet),
}

impl Key {
    pub fn ascending(column: Column) -> Key {
        Key { column, descending: false, nulls_first: true }
    }

    pub fn options(&self) -> SortOptions {
        SortOptions { descending: self.descending, nulls_first: self.nulls_first }
    }
}

impl DynamicFilter {
    pub fn current(&self) -> Option<Arc<Constraint>> {
        self.current.load_full()
    }

    /// Any full heap's cutoff holds for all the rows, so the tightest is kept. A join's keys never change.
    pub fn publish(&self, constraint: Constraint) {
        self.changed.send_if_modified(|()| {
            let is_news = match (self.current().as_deref(), &constraint) {
                (Some(Constraint::Cutoff(old)), Constraint::Cutoff(new)) => new.is_before(old),
                (old, _) => old.is_none(),
            };
            if is_news {
                self.current.store(Some(Arc::new(constraint)));
                self.updates.fetch_add(1, Ordering::Relaxed);
            }
            is_news
        });
    }
}

impl Constraint {
    /// Whether a chunk whose keys lie in these ranges, where they are known, may hold a row that passes.
    pub fn admits(&self, mut ranges: impl Iterator<Item = Option<Range>>) -> bool {
        match self {
            Constraint::Cutoff(cutoff) => cutoff.admits(ranges),
            Constraint::Keys(keys) => ranges.next().flatten().is_none_or(|range| keys.admits(&range)),
        }
    }

    /// Which rows may pass, judging by one or more of their first keys.
    pub fn test(&self, keys: &[ArrayRef]) -> Result<BooleanBuffer> {
        match self {
            Constraint::Cutoff(cutoff) => cutoff.test(keys),
            Constraint::Keys(set) => set.test(&keys[0]),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", column_name(&self.column), if self.descending { " desc" } else { "" })
    }
}

impl fmt::Display for DynamicFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let updates = self.updates.load(Ordering::Relaxed);
        match self.current().as_deref() {
            None => f.write_str("empty"),
            Some(Constraint::Cutoff(cutoff)) => write!(f, "{cutoff}, updates={updates}"),
            Some(Constraint::Keys(keys)) => write!(f, "{keys}, updates={updates}"),
        }
    }
}
