//! The first rows in an order, and the bound that they set on all the others.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;

use arrow::array::{Array, ArrayRef, Datum, UInt32Array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::kernels::cmp;
use arrow::compute::{SortOptions, sort_to_indices, take};
use arrow::row::{OwnedRow, RowConverter, SortField};
use datafusion::common::{Result, ScalarValue};
use itertools::Itertools;
use leeway_columns::Wanted;
use leeway_functions::arrow_type;

use super::Key;
use crate::range::Range;

/// The keys of the last row that is still wanted. Rows that tie with it pass.
#[derive(Clone, Debug)]
pub struct Cutoff(pub Vec<(ScalarValue, SortOptions)>);

impl Cutoff {
    /// A bound on the first key alone that keeps `count` of these rows, and their ties.
    pub fn of_batch(first_key: &ArrayRef, options: SortOptions, count: usize) -> Result<Option<Cutoff>> {
        if !is_comparable(first_key) {
            return Ok(None);
        }
        // With nulls last, Arrow would sort all the rows. So they go first, and as many more leaders are taken.
        let nulls_skipped = if options.nulls_first { 0 } else { first_key.null_count() };
        if count + nulls_skipped > first_key.len() {
            return Ok(None);
        }
        let leaders = sort_to_indices(first_key, Some(options.nulls_first()), Some(count + nulls_skipped))?;
        let last = leaders.values().last().map(|row| ScalarValue::try_from_array(first_key, *row as usize));
        Ok(last.transpose()?.map(|value| Cutoff(vec![(value, options)])))
    }

    /// A looser one that is quicker to find: that of an even sample, if the rows are many.
    pub fn of_sample(first_key: &ArrayRef, options: SortOptions, count: usize) -> Result<Option<Cutoff>> {
        /// A finer sample would cost more than it saves.
        const LEAST_STRIDE: usize = 8;
        let stride = (first_key.len() / count.max(1)).isqrt();
        if stride < LEAST_STRIDE {
            return Ok(None);
        }
        let rows = UInt32Array::from_iter_values((0..first_key.len() as u32).step_by(stride));
        Cutoff::of_batch(&take(first_key, &rows, None)?, options, count)
    }

    pub fn is_before(&self, other: &Cutoff) -> bool {
        let mut pairs = self.0.iter().zip(&other.0);
        let first_difference = pairs.find(|((own, options), (theirs, _))| compare(own, theirs, *options).is_ne());
        first_difference.is_some_and(|((own, options), (theirs, _))| compare(theirs, own, *options).is_gt())
    }

    pub fn admits(&self, ranges: impl Iterator<Item = Option<Range>>) -> bool {
        for ((bound, options), range) in self.0.iter().zip(ranges) {
            match range.map(|range| compare(&best(&range, *options), bound, *options)) {
                Some(Ordering::Equal) => {}
                Some(Ordering::Greater) => return false,
                Some(Ordering::Less) | None => break,
            }
        }
        true
    }

    pub fn test(&self, keys: &[ArrayRef]) -> Result<BooleanBuffer> {
        let rows = keys.first().map_or(0, Array::len);
        let keys = self.0.iter().zip(keys).take_while(|(_, key)| is_comparable(key)).collect_vec();
        // From the last key back, a row passes if it is before the bound, or level with it and passing so far.
        let mut passing = None;
        for (bound, key) in keys.into_iter().rev() {
            let no_later = precede(key, bound, true)?;
            passing = Some(match passing {
                Some(passing) => &precede(key, bound, false)? | &(&no_later & &passing),
                None => no_later,
            });
        }
        Ok(passing.unwrap_or_else(|| BooleanBuffer::new_set(rows)))
    }
}

/// The rows that sort before a bound, and `with_ties` also those level with it.
fn precede(key: &ArrayRef, (bound, options): &(ScalarValue, SortOptions), with_ties: bool) -> Result<BooleanBuffer> {
    let valid = key.nulls().map_or_else(|| BooleanBuffer::new_set(key.len()), |nulls| nulls.inner().clone());
    let (values, nulls) = if bound.is_null() {
        (BooleanBuffer::collect_bool(key.len(), |_| !options.nulls_first), with_ties)
    } else {
        let (wanted, by_arrow): (Wanted, fn(_, _) -> _) = match (options.descending, with_ties) {
            (false, false) => (Ordering::is_lt, cmp::lt),
            (false, true) => (Ordering::is_le, cmp::lt_eq),
            (true, false) => (Ordering::is_gt, cmp::gt),
            (true, true) => (Ordering::is_ge, cmp::gt_eq),
        };
        // A sort tells the zeros apart.
        let bound = bound.to_scalar()?;
        let quick = (!key.data_type().is_floating()).then(|| leeway_columns::compare(key, bound.get().0, wanted));
        let values = quick.flatten().map_or_else(|| by_arrow(key, &bound).map(|rows| rows.values().clone()), Ok)?;
        (values, options.nulls_first)
    };
    Ok(if nulls { &values | &!&valid } else { &values & &valid })
}

fn is_comparable(key: &ArrayRef) -> bool {
    !key.data_type().is_nested() && !key.data_type().is_null()
}

/// The value in a range that sorts first.
pub fn best(range: &Range, options: SortOptions) -> ScalarValue {
    match &range.ends {
        Some(_) if range.has_nulls && options.nulls_first => ScalarValue::Null,
        Some((least, greatest)) => if options.descending { greatest } else { least }.clone(),
        None => ScalarValue::Null,
    }
}

/// Values of different types, which no caller has, count as in order, so that they prune nothing.
pub fn compare(left: &ScalarValue, right: &ScalarValue, options: SortOptions) -> Ordering {
    match (left.is_null(), right.is_null()) {
        (false, false) if options.descending => right.partial_cmp(left).unwrap_or(Ordering::Less),
        (false, false) => left.partial_cmp(right).unwrap_or(Ordering::Less),
        (left, right) if options.nulls_first => right.cmp(&left),
        (left, right) => left.cmp(&right),
    }
}

/// The first `count` rows of all that were offered, each with a tag that leads back to it.
#[derive(Debug)]
pub struct Leaders<T> {
    converter: RowConverter,
    options: Vec<SortOptions>,
    count: usize,
    /// By keys and then by arrival, so that ties are distinct.
    rows: BTreeMap<(OwnedRow, u64), T>,
    arrivals: u64,
}

impl<T> Leaders<T> {
    pub fn new(keys: &[Key], count: usize) -> Result<Leaders<T>> {
        let fields = keys.iter().map(|key| SortField::new_with_options(arrow_type(&key.column.ty), key.options()));
        let (converter, options) = (RowConverter::new(fields.collect())?, keys.iter().map(Key::options).collect());
        Ok(Leaders { converter, options, count, rows: BTreeMap::new(), arrivals: 0 })
    }

    /// Gives the new cutoff, if these rows have moved it.
    pub fn offer(&mut self, keys: &[ArrayRef], tag: impl Fn(usize) -> T) -> Result<Option<Cutoff>> {
        let before = self.arrivals;
        for (position, row) in self.converter.convert_columns(keys)?.iter().enumerate() {
            if self.rows.len() == self.count {
                if self.last().is_none_or(|last| last.row() <= row) {
                    continue;
                }
                self.rows.pop_last();
            }
            self.arrivals += 1;
            self.rows.insert((row.owned(), self.arrivals), tag(position));
        }
        let Some(last) = self.last().filter(|_| self.rows.len() == self.count && self.arrivals > before) else {
            return Ok(None);
        };
        let values = self.converter.convert_rows([last.row()])?;
        let values: Vec<_> = values.iter().map(|value| ScalarValue::try_from_array(value, 0)).try_collect()?;
        Ok(Some(Cutoff(values.into_iter().zip(self.options.iter().copied()).collect())))
    }

    /// Takes the tags, in order.
    pub fn finish(&mut self) -> impl Iterator<Item = T> + use<T> {
        std::mem::take(&mut self.rows).into_values()
    }

    fn last(&self) -> Option<&OwnedRow> {
        self.rows.last_key_value().map(|((row, _), _)| row)
    }
}

impl fmt::Display for Cutoff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "up to ({})", self.0.iter().map(|(value, _)| value).format(", "))
    }
}
