//! Watches the rows on their way to a join or a sort, and publishes what they rule out.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;
use std::task::{Poll, ready};

use arrow::array::{ArrayRef, BooleanArray, RecordBatch, new_empty_array};
use arrow::compute::{concat, filter_record_batch};
use arrow::datatypes::SchemaRef;
use datafusion::common::Result;
use datafusion::execution::TaskContext;
use futures::{StreamExt, stream};
use itertools::Itertools;
use leeway_functions::arrow_type;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Constraint, DynamicFilter, Key, KeySet, Leaders, Subscription};
use crate::contenders::Race;
use crate::expr::Layout;
use crate::operator::{Batches, Operator};
use crate::run::Run;

/// A larger build side publishes nothing.
const MOST_KEYS: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Publication {
    pub filter: u32,
    pub keys: Vec<Key>,
    /// For a sort, how many rows it keeps. Without it, the one key is a join's.
    pub count: Option<usize>,
}

#[derive(Debug)]
pub struct Publish {
    publication: Publication,
    filter: Arc<DynamicFilter>,
    positions: Vec<usize>,
    schema: SchemaRef,
    seen: Mutex<Seen>,
}

#[derive(Debug)]
enum Seen {
    Leaders(Leaders<()>),
    /// The keys are whole only when every partition has ended cleanly.
    Keys {
        keys: Vec<ArrayRef>,
        rows: usize,
        running: BTreeSet<usize>,
    },
    Done,
}

impl Publication {
    pub fn subscription(&self, keys: Vec<Key>) -> Subscription {
        Subscription { filter: self.filter, keys, ranked: self.count.is_some() }
    }
}

impl Publish {
    pub fn new(publication: Publication, layout: &Layout, partitions: usize, run: &Run) -> Result<Publish> {
        let seen = match publication.count {
            Some(count) => Seen::Leaders(Leaders::new(&publication.keys, count)?),
            None => {
                let keys = publication.keys.iter().map(|key| new_empty_array(&arrow_type(&key.column.ty))).collect();
                Seen::Keys { keys, rows: 0, running: (0..partitions).collect() }
            }
        };
        Ok(Publish {
            filter: run.filter(publication.filter),
            positions: publication.keys.iter().map(|key| layout.position(&key.column)).try_collect()?,
            schema: layout.schema().clone(),
            seen: Mutex::new(seen),
            publication,
        })
    }

    fn watch(&self, mut batch: RecordBatch) -> Result<RecordBatch> {
        let keys_of = |batch: &RecordBatch| self.positions.iter().map(|at| batch.column(*at).clone()).collect_vec();
        if let Some(Constraint::Cutoff(cutoff)) = self.filter.current().as_deref() {
            batch = filter_record_batch(&batch, &BooleanArray::from(cutoff.test(&keys_of(&batch))?))?;
        }
        if let Some((key, count)) = self.publication.keys.first().zip(self.publication.count) {
            batch = Race { column: self.positions[0], key: key.clone(), count }.contenders(batch)?;
        }
        let mut seen = self.seen.lock();
        match &mut *seen {
            Seen::Leaders(leaders) => {
                if let Some(cutoff) = leaders.offer(&keys_of(&batch), |_| ())? {
                    self.filter.publish(Constraint::Cutoff(cutoff));
                }
            }
            Seen::Keys { keys, rows, .. } if *rows + batch.num_rows() <= MOST_KEYS => {
                *rows += batch.num_rows();
                keys.extend(keys_of(&batch));
            }
            Seen::Keys { .. } | Seen::Done => *seen = Seen::Done,
        }
        Ok(batch)
    }

    fn end(&self, partition: usize) -> Result<()> {
        let mut seen = self.seen.lock();
        if let Seen::Keys { keys, running, .. } = &mut *seen
            && running.remove(&partition)
            && running.is_empty()
        {
            let keys = concat(&keys.iter().map(AsRef::as_ref).collect_vec())?;
            self.filter.publish(Constraint::Keys(KeySet::new(&keys)?));
            *seen = Seen::Done;
        }
        Ok(())
    }
}

impl Operator for Publish {
    const NAME: &'static str = "PublishFilter";

    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn run(self: Arc<Self>, partition: usize, mut input: Batches, _: &TaskContext) -> Result<Batches> {
        Ok(Box::pin(stream::poll_fn(move |context| {
            Poll::Ready(match ready!(input.poll_next_unpin(context)) {
                Some(Ok(batch)) => Some(self.watch(batch)),
                Some(Err(error)) => {
                    *self.seen.lock() = Seen::Done;
                    Some(Err(error))
                }
                None => self.end(partition).err().map(Err),
            })
        })))
    }
}

impl fmt::Display for Publish {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Publication { filter, keys, count } = &self.publication;
        let maker = count.map_or_else(|| "join".to_owned(), |count| format!("top {count}"));
        write!(f, "dynamic filter {filter} of {maker} on [{}] ({})", keys.iter().format(", "), self.filter)
    }
}
