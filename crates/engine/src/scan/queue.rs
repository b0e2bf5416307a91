//! The order in which a scan's threads take its chunks, and what dynamic filters let them pass over.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use arrow::compute::SortOptions;
use datafusion::common::ScalarValue;
use parking_lot::Mutex;

use super::measure::{Measure, Reach};
use super::program::Dynamic;
use super::{Scan, Shape};
use crate::dynamic::{Constraint, Subscription, best, compare};
use crate::sources::Part;

#[derive(Debug)]
pub enum Queue {
    /// With how many parts have been taken.
    InOrder(AtomicUsize),
    /// The most promising first. A file waits as one until it is its turn, so most chunks are never looked at.
    Ranked(Mutex<BinaryHeap<Candidate>>),
}

/// One chunk, or those of one file.
#[derive(Debug)]
pub struct Candidate {
    parts: Range<usize>,
    /// Its best key, if that is known.
    promise: Option<ScalarValue>,
    order: SortOptions,
}

impl Queue {
    pub fn new(scan: &Scan) -> Queue {
        if scan.ranking().is_none() {
            return Queue::InOrder(AtomicUsize::new(0));
        }
        let (mut waiting, mut start) = (BinaryHeap::new(), 0);
        for file in scan.parts.chunk_by(|a, b| a.chunk.shares_file(&b.chunk)) {
            let parts = start..start + file.len();
            match scan.candidate(parts.clone()).filter(|file| file.promise.is_some()) {
                Some(file) => waiting.push(file),
                None => waiting.extend(scan.candidates(parts)),
            }
            start += file.len();
        }
        Queue::Ranked(Mutex::new(waiting))
    }

    pub fn take<'a>(&self, scan: &'a Scan) -> Option<&'a Part> {
        let mut waiting = match self {
            Queue::InOrder(taken) => return scan.parts.get(taken.fetch_add(1, Relaxed)),
            Queue::Ranked(waiting) => waiting.lock(),
        };
        loop {
            // Once the best is beaten, so are most others, and one sweep is quicker than taking each in its turn.
            if let Some(bound) = scan.bound().filter(|bound| waiting.peek().is_some_and(|best| best.loses_to(bound))) {
                waiting.retain(|each| {
                    let is_beaten = each.loses_to(&bound);
                    if is_beaten {
                        scan.tally.skip(&scan.parts[each.parts.start], each.parts.len());
                    }
                    !is_beaten
                });
            }
            let places = waiting.pop()?.parts;
            match &scan.parts[places.clone()] {
                [part] => return Some(part),
                file if scan.may_be_wanted(Reach::File, &file[0]) => waiting.extend(scan.candidates(places)),
                file => scan.tally.skip(&file[0], file.len()),
            }
        }
    }
}

impl Scan {
    /// False if the dynamic filters let none of these rows pass.
    pub(super) fn may_be_wanted(&self, reach: Reach, part: &Part) -> bool {
        self.program.dynamic.iter().all(|dynamic| {
            let ranges = dynamic.keys.iter().map(|key| self.program.measure(*key)?.range_over(reach, part));
            dynamic.filter.current().is_none_or(|constraint| constraint.admits(ranges))
        })
    }

    /// The filter that some chunks tighten more than others, if they may be read in any order.
    fn ranked(&self) -> Option<(&Dynamic, &Subscription)> {
        let mut filters = self.program.dynamic.iter().zip(&self.spec.subscriptions);
        filters.find(|(_, subscription)| subscription.ranked && !matches!(self.spec.shape, Shape::Firsts { .. }))
    }

    /// Its first key.
    fn ranking(&self) -> Option<(&Measure, SortOptions)> {
        let (dynamic, subscription) = self.ranked()?;
        Some((self.program.measure(dynamic.keys[0])?, subscription.keys[0].options()))
    }

    /// The last value of that key that is still wanted.
    fn bound(&self) -> Option<ScalarValue> {
        let Constraint::Cutoff(cutoff) = &*self.ranked()?.0.filter.current()? else { return None };
        Some(cutoff.0.first()?.0.clone())
    }

    fn candidate(&self, parts: Range<usize>) -> Option<Candidate> {
        let ((measure, order), reach) = (self.ranking()?, if parts.len() == 1 { Reach::Chunk } else { Reach::File });
        let promise = measure.range_over(reach, &self.parts[parts.start]).map(|range| best(&range, order));
        Some(Candidate { parts, promise, order })
    }

    fn candidates(&self, parts: Range<usize>) -> impl Iterator<Item = Candidate> {
        parts.filter_map(|part| self.candidate(part..part + 1))
    }
}

impl Candidate {
    fn loses_to(&self, bound: &ScalarValue) -> bool {
        self.promise.as_ref().is_some_and(|promise| compare(promise, bound, self.order).is_gt())
    }
}

impl Ord for Candidate {
    /// The greater is taken first. Chunks with no bounds must be read whatever the cutoff, and are cheaper to sift once it
    /// is tight.
    fn cmp(&self, other: &Candidate) -> Ordering {
        let by_promise = match self.promise.as_ref().zip(other.promise.as_ref()) {
            Some((own, theirs)) => compare(theirs, own, self.order),
            None => self.promise.is_some().cmp(&other.promise.is_some()),
        };
        by_promise.then(other.parts.start.cmp(&self.parts.start))
    }
}

impl PartialOrd for Candidate {
    fn partial_cmp(&self, other: &Candidate) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Candidate {
    fn eq(&self, other: &Candidate) -> bool {
        self.parts == other.parts
    }
}

impl Eq for Candidate {}
