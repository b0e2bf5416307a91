use std::sync::Arc;

use foldhash::HashMap;
use futures::stream::{self, BoxStream, StreamExt};
use parking_lot::Mutex;

use super::{Constraint, DynamicFilter};

/// The dynamic filters of one query in one process. Plans name them by number, so that they can be sent elsewhere.
/// Clones share them.
#[derive(Clone, Debug, Default)]
pub struct Filters(Arc<Mutex<HashMap<u32, Arc<DynamicFilter>>>>);

impl Filters {
    pub(crate) fn get(&self, id: u32) -> Arc<DynamicFilter> {
        self.0.lock().entry(id).or_default().clone()
    }

    pub fn current(&self, id: u32) -> Option<Arc<Constraint>> {
        self.get(id).current()
    }

    /// Updates may come in any order and any number of times: only one that is tighter counts.
    pub fn publish(&self, id: u32, constraint: Constraint) {
        self.get(id).publish(constraint);
    }

    /// What a filter holds each time it has changed from now on. A slow reader sees only the latest.
    pub fn changes(&self, id: u32) -> BoxStream<'static, Arc<Constraint>> {
        let filter = self.get(id);
        let changes = stream::unfold((filter.changed.subscribe(), filter), async |(mut changed, filter)| {
            changed.changed().await.ok()?;
            Some((filter.current()?, (changed, filter)))
        });
        changes.boxed()
    }
}
