//! Exact counts of distinct numbers, times and texts, with a small set for each group.

use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, BinaryViewBuilder, Int64Array};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type};
use datafusion::common::Result;
use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::fold::Fold;
use super::{lists, owners};

#[derive(Debug)]
pub struct DistinctIntegers;

/// Ids, ports and the like lie close together. As bits they take little room, and so stay in the processor's cache.
#[derive(Debug, Default)]
pub struct Integers {
    /// A bit for each number in a block of them.
    blocks: HashMap<i32, u32>,
    /// Those whose block has too large a number.
    large: HashSet<i64>,
}

const BLOCK_BITS: u32 = u32::BITS.ilog2();

fn block_of(value: i64) -> Option<i32> {
    i32::try_from(value >> BLOCK_BITS).ok()
}

impl Integers {
    /// Tells whether that took a new entry.
    #[inline]
    fn insert(&mut self, value: i64) -> bool {
        let Some(block) = block_of(value) else { return self.large.insert(value) };
        let bits = self.blocks.entry(block).or_default();
        std::mem::replace(bits, *bits | 1_u32.wrapping_shl(value as u32)) == 0
    }

    fn len(&self) -> usize {
        self.large.len() + self.blocks.values().map(|bits| bits.count_ones() as usize).sum::<usize>()
    }

    /// The large ones come first.
    fn append_to(&self, values: &mut Vec<i64>) {
        values.extend(&self.large);
        for (&block, &(mut bits)) in &self.blocks {
            while bits != 0 {
                values.push(i64::from(block) << BLOCK_BITS | i64::from(bits.trailing_zeros()));
                bits &= bits - 1;
            }
        }
    }
}

impl DistinctIntegers {
    fn add(sets: &mut [Integers], values: impl Iterator<Item = (i64, usize)>) -> isize {
        // A table is between half full and full.
        values.filter(|(value, group)| sets[*group].insert(*value)).count() as isize * 2 * size_of::<i64>() as isize
    }
}

impl Fold for DistinctIntegers {
    type State = Integers;

    fn partial_type(&self) -> DataType {
        DataType::new_list(DataType::Int64, true)
    }

    fn result_type(&self) -> DataType {
        DataType::Int64
    }

    fn update(&self, sets: &mut [Integers], args: &[ArrayRef], groups: &[usize]) -> Result<isize> {
        let values = cast(&args[0], &DataType::Int64)?;
        let values = values.as_primitive::<Int64Type>().iter().zip(groups);
        Ok(Self::add(sets, values.filter_map(|(value, group)| Some((value?, *group)))))
    }

    fn merge(&self, sets: &mut [Integers], partials: &ArrayRef, groups: &[usize]) -> Result<isize> {
        let partials = partials.as_list::<i32>();
        let values = partials.values().as_primitive::<Int64Type>();
        for (span, group) in partials.value_offsets().windows(2).zip(groups) {
            let own = &values.values()[span[0] as usize..span[1] as usize];
            sets[*group].large.reserve(own.partition_point(|value| block_of(*value).is_none()));
        }
        Ok(Self::add(sets, owners(partials, groups).map(|(at, group)| (values.value(at), group))))
    }

    fn partials(&self, sets: Vec<Integers>) -> Result<ArrayRef> {
        let lengths = Vec::from_iter(sets.iter().map(Integers::len));
        let mut values: Vec<i64> = Vec::with_capacity(lengths.iter().sum());
        sets.iter().for_each(|set| set.append_to(&mut values));
        lists(lengths.into_iter(), Arc::new(Int64Array::from(values)))
    }

    fn results(&self, sets: Vec<Integers>) -> Result<ArrayRef> {
        Ok(Arc::new(Int64Array::from_iter_values(sets.iter().map(|set| set.len() as i64))))
    }
}

#[derive(Debug, Default)]
pub struct DistinctTexts {
    hasher: RandomState,
}

/// A short text is held as Arrow's view of it, which starts with its length. A long one is its length, its hash, and
/// where it starts in `long`.
#[derive(Debug, Default)]
pub struct Texts {
    entries: HashTable<u128>,
    long: Vec<u8>,
}

const MOST_INLINE: usize = 12;

impl Texts {
    fn long_text(long: &[u8], entry: u128) -> &[u8] {
        &long[(entry >> 64) as usize..][..entry as u32 as usize]
    }
}

impl DistinctTexts {
    fn hash(&self, entry: u128) -> u64 {
        self.hasher.hash_one(if entry as u32 as usize <= MOST_INLINE { entry } else { entry as u64 as u128 })
    }

    fn add(&self, sets: &mut [Texts], texts: &BinaryViewArray, rows: impl Iterator<Item = (usize, usize)>) -> isize {
        let mut grown = 0;
        for (row, group) in rows {
            let (Texts { entries, long }, view) = (&mut sets[group], texts.views()[row]);
            let text = (view as u32 as usize > MOST_INLINE).then(|| texts.value(row));
            let entry = text.map_or(view, |text| {
                (long.len() as u128) << 64 | u128::from(self.hasher.hash_one(text) << 32) | text.len() as u128
            });
            let same = |known: &u128| match text {
                Some(text) => *known as u64 == entry as u64 && Texts::long_text(long, *known) == text,
                None => *known == entry,
            };
            if let Entry::Vacant(place) = entries.entry(self.hash(entry), same, |known| self.hash(*known)) {
                place.insert(entry);
                long.extend_from_slice(text.unwrap_or_default());
                grown += 2 * size_of::<u128>() + text.map_or(0, <[u8]>::len);
            }
        }
        grown as isize
    }
}

impl Fold for DistinctTexts {
    type State = Texts;

    fn partial_type(&self) -> DataType {
        DataType::new_list(DataType::BinaryView, true)
    }

    fn result_type(&self) -> DataType {
        DataType::Int64
    }

    fn update(&self, sets: &mut [Texts], args: &[ArrayRef], groups: &[usize]) -> Result<isize> {
        let texts = cast(&args[0], &DataType::BinaryView)?;
        let texts = texts.as_binary_view();
        Ok(self.add(sets, texts, groups.iter().copied().enumerate().filter(|(row, _)| texts.is_valid(*row))))
    }

    fn merge(&self, sets: &mut [Texts], partials: &ArrayRef, groups: &[usize]) -> Result<isize> {
        let partials = partials.as_list::<i32>();
        for (row, group) in groups.iter().enumerate() {
            sets[*group].entries.reserve(partials.value_length(row) as usize, |known| self.hash(*known));
        }
        Ok(self.add(sets, partials.values().as_binary_view(), owners(partials, groups)))
    }

    fn partials(&self, sets: Vec<Texts>) -> Result<ArrayRef> {
        let mut texts = BinaryViewBuilder::with_capacity(sets.iter().map(|set| set.entries.len()).sum());
        for (entry, set) in sets.iter().flat_map(|set| set.entries.iter().map(move |entry| (*entry, set))) {
            match entry as u32 as usize {
                length @ ..=MOST_INLINE => texts.append_value(&entry.to_le_bytes()[4..4 + length]),
                _ => texts.append_value(Texts::long_text(&set.long, entry)),
            }
        }
        lists(sets.iter().map(|set| set.entries.len()), Arc::new(texts.finish()))
    }

    fn results(&self, sets: Vec<Texts>) -> Result<ArrayRef> {
        Ok(Arc::new(Int64Array::from_iter_values(sets.iter().map(|set| set.entries.len() as i64))))
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn a_set_gives_back_each_of_its_numbers_once() {
        let near = |centre: i64| (-40..40).step_by(3).map(move |step| centre.saturating_add(step));
        let numbers = [0, 7, 1 << 36, -1 << 36, i64::MIN, i64::MAX].into_iter().flat_map(near).collect_vec();
        let (mut set, mut found) = (Integers::default(), Vec::new());
        numbers.iter().chain(&numbers).for_each(|number| _ = set.insert(*number));
        set.append_to(&mut found);
        assert_eq!(set.len(), found.len());
        assert!(found.into_iter().sorted().eq(numbers.into_iter().sorted().dedup()));
    }
}
