use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::Store;

/// In bytes of files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
}

impl Store {
    /// How far the surveys that are running have come.
    pub fn progress(&self) -> Progress {
        let running = self.meters.0.lock();
        running.iter().filter_map(Weak::upgrade).fold(Progress::default(), |sum, meter| Progress {
            done: sum.done + meter.done.load(Relaxed).min(meter.total),
            total: sum.total + meter.total,
        })
    }
}

#[derive(Default)]
pub struct Meters(Mutex<Vec<Weak<Meter>>>);

/// One survey's progress, which counts for as long as it is held.
pub struct Meter {
    done: AtomicU64,
    total: u64,
}

impl Meters {
    pub fn start(&self, total: u64) -> Arc<Meter> {
        let meter = Arc::new(Meter { done: AtomicU64::new(0), total });
        let mut running = self.0.lock();
        running.retain(|meter| meter.strong_count() > 0);
        running.push(Arc::downgrade(&meter));
        meter
    }
}

impl Meter {
    pub fn advance(&self, bytes: u64) {
        self.done.fetch_add(bytes, Relaxed);
    }
}
