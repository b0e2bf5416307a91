//! The memory that all running queries share.

use std::fmt;

use datafusion::common::Result;
use datafusion::execution::memory_pool::{
    FairSpillPool, GreedyMemoryPool, MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation,
};
use sysinfo::{MemoryRefreshKind, System};

/// Operators that can spill share only half of it, evenly. Given all, they would take it, and leave none for the merges
/// and joins that cannot.
#[derive(Debug)]
pub struct Pool {
    whole: GreedyMemoryPool,
    spilling: FairSpillPool,
}

impl Pool {
    pub fn new(bytes: usize) -> Pool {
        Pool { whole: GreedyMemoryPool::new(bytes), spilling: FairSpillPool::new(bytes / 2) }
    }

    fn share(&self, reservation: &MemoryReservation) -> Option<&FairSpillPool> {
        reservation.consumer().can_spill().then_some(&self.spilling)
    }
}

/// Batches on their way between threads are not counted. A repartition that is refused memory spills, and its readers
/// and writers can then wait on each other for ever.
fn is_in_transit(reservation: &MemoryReservation) -> bool {
    reservation.consumer().name().starts_with("RepartitionExec")
}

impl MemoryPool for Pool {
    fn name(&self) -> &str {
        "queries"
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.spilling.register(consumer);
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.spilling.unregister(consumer);
    }

    fn grow(&self, reservation: &MemoryReservation, bytes: usize) {
        if is_in_transit(reservation) {
            return;
        }
        self.share(reservation).inspect(|share| share.grow(reservation, bytes));
        self.whole.grow(reservation, bytes);
    }

    fn shrink(&self, reservation: &MemoryReservation, bytes: usize) {
        if is_in_transit(reservation) {
            return;
        }
        self.share(reservation).inspect(|share| share.shrink(reservation, bytes));
        self.whole.shrink(reservation, bytes);
    }

    fn try_grow(&self, reservation: &MemoryReservation, bytes: usize) -> Result<()> {
        if is_in_transit(reservation) {
            return Ok(());
        }
        self.whole.try_grow(reservation, bytes)?;
        let granted = self.share(reservation).map_or(Ok(()), |share| share.try_grow(reservation, bytes));
        granted.inspect_err(|_| self.whole.shrink(reservation, bytes))
    }

    fn reserved(&self) -> usize {
        self.whole.reserved()
    }

    fn memory_limit(&self) -> MemoryLimit {
        self.whole.memory_limit()
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.whole.fmt(f)
    }
}

/// In bytes: the machine's, or its cgroup's if that is less.
pub fn machine_memory() -> usize {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let cgroup = system.cgroup_limits().map(|limits| limits.total_memory);
    let known = cgroup.into_iter().chain([system.total_memory()]).filter(|bytes| *bytes > 0).min();
    usize::try_from(known.unwrap_or(2 << 30)).unwrap_or(usize::MAX)
}
