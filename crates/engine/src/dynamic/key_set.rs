//! The keys on a join's build side.

use std::fmt;

use arrow::array::{Array, ArrayRef};
use arrow::buffer::BooleanBuffer;
use arrow::compute::sort;
use datafusion::common::hash_utils::{RandomState, create_hashes};
use datafusion::common::{Result, ScalarValue};
use datafusion::functions_aggregate::min_max::{MaxAccumulator, MinAccumulator};
use datafusion::logical_expr::Accumulator;
use itertools::Itertools;

use crate::range::Range;

/// Up to this many keys are each a span of their own, so that chunks which fall between them are skipped.
const MOST_SPANS: usize = 1024;

#[derive(Clone, Debug)]
pub struct KeySet {
    /// Ascending ranges that hold every key.
    pub spans: Vec<(ScalarValue, ScalarValue)>,
    /// A Bloom filter that sets three bits of one word for each key. Its length is a power of two.
    pub words: Vec<u64>,
    pub count: usize,
}

impl KeySet {
    pub fn new(keys: &ArrayRef) -> Result<KeySet> {
        let count = keys.len() - keys.null_count();
        let spans = if count <= MOST_SPANS {
            let sorted = sort(keys, None)?;
            let present = (0..sorted.len()).filter(|row| sorted.is_valid(*row));
            let values = present.map(|row| ScalarValue::try_from_array(&sorted, row));
            values.map_ok(|value| (value.clone(), value)).try_collect()?
        } else {
            let extreme = |accumulator: &mut dyn Accumulator| {
                accumulator.update_batch(std::slice::from_ref(keys))?;
                accumulator.evaluate()
            };
            let least = extreme(&mut MinAccumulator::try_new(keys.data_type())?)?;
            vec![(least, extreme(&mut MaxAccumulator::try_new(keys.data_type())?)?)]
        };
        let mut words = vec![0; (count / 4).max(64).next_power_of_two()];
        for hash in hashes(keys)? {
            let (word, bits) = probe(hash, words.len());
            words[word] |= bits;
        }
        Ok(KeySet { spans, words, count })
    }

    /// Processes with the same value here hash keys alike, and so can use each other's Bloom filters.
    pub fn hash_sample() -> Result<u64> {
        let samples = [ScalarValue::from(1_i64), ScalarValue::Utf8View(Some("too long to be held inline".into()))];
        samples
            .iter()
            .try_fold(0, |all, sample| Ok(hashes(&sample.to_array()?)?.iter().fold(all, |all, hash| all ^ hash)))
    }

    pub fn admits(&self, range: &Range) -> bool {
        range.ends.as_ref().is_some_and(|(least, greatest)| {
            let next = self.spans.get(self.spans.partition_point(|(_, end)| end < least));
            next.is_some_and(|(start, _)| start.partial_cmp(greatest).is_none_or(|order| order.is_le()))
        })
    }

    pub fn test(&self, keys: &ArrayRef) -> Result<BooleanBuffer> {
        let hashes = hashes(keys)?;
        let found = BooleanBuffer::collect_bool(hashes.len(), |row| {
            let (word, bits) = probe(hashes[row], self.words.len());
            self.words[word] & bits == bits
        });
        Ok(keys.nulls().map_or_else(|| found.clone(), |valid| valid.inner() & &found))
    }
}

fn hashes(keys: &ArrayRef) -> Result<Vec<u64>> {
    let mut hashes = vec![0; keys.len()];
    create_hashes([keys], &RandomState::with_seed(0), &mut hashes)?;
    Ok(hashes)
}

#[inline]
fn probe(hash: u64, words: usize) -> (usize, u64) {
    ((hash >> 32) as usize & (words - 1), 1 << (hash & 63) | 1 << (hash >> 6 & 63) | 1 << (hash >> 12 & 63))
}

impl fmt::Display for KeySet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "among {} keys", self.count)?;
        match self.spans.first().zip(self.spans.last()) {
            Some(((least, _), (_, greatest))) => write!(f, " from {least} to {greatest}"),
            None => Ok(()),
        }
    }
}
