//! Columns with few distinct values, as a number for each row and each value once.

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, DictionaryArray};
use arrow::compute::{filter, take};
use arrow::datatypes::{Int64Type, TimestampMicrosecondType, UInt16Type};
use arrow::error::ArrowError;

use crate::KeyTable;

/// Null is one of the values, so every row has a key. Some values may be in no row, or stand twice.
pub type Dictionary = DictionaryArray<UInt16Type>;

const BLOCK_ROWS: usize = 512;
/// If nearly all of so many first rows differ, the rest are not looked at.
const SAMPLE_ROWS: usize = 8 * BLOCK_ROWS;

pub fn as_dictionary(column: &dyn Array) -> Option<&Dictionary> {
    column.as_dictionary_opt()
}

/// A value for each row, whether or not it is a dictionary.
pub fn plain(column: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    as_dictionary(column).map_or_else(|| Ok(column.clone()), |coded| take(coded.values(), coded.keys(), None))
}

/// Each value that some row has, at least once.
pub fn used_values(column: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    let Some(dictionary) = as_dictionary(column) else { return Ok(column.clone()) };
    let mut used = vec![false; dictionary.values().len()];
    dictionary.keys().values().iter().for_each(|key| used[usize::from(*key)] = true);
    filter(dictionary.values(), &BooleanArray::from(used))
}

/// None if the values are too many to gain by it, or of a type that seldom repeats.
pub fn to_dictionary(column: &dyn Array) -> Option<Dictionary> {
    if let Some(truths) = column.as_boolean_opt() {
        let keys = truths.iter().map(|truth| truth.map_or(2, u16::from)).collect::<Vec<_>>();
        let values = BooleanArray::from(vec![Some(false), Some(true), None]);
        return Dictionary::try_new(keys.into(), std::sync::Arc::new(values)).ok();
    }
    let (mut table, most) = (KeyTable::new(vec![column.data_type().clone()])?, (column.len() / 4).clamp(8, 1 << 16));
    let numbers = column.as_primitive_opt::<Int64Type>().map(|numbers| numbers.values());
    let numbers = numbers.or_else(|| Some(column.as_primitive_opt::<TimestampMicrosecondType>()?.values()));
    let numbers = numbers.filter(|_| column.null_count() == 0);
    let (mut keys, mut groups) = (Vec::with_capacity(column.len()), Vec::new());
    for start in (0..column.len()).step_by(BLOCK_ROWS) {
        let end = column.len().min(start + BLOCK_ROWS);
        // Logs come nearly in order, so the start of a time's span is the same for many rows on end.
        let is_run =
            numbers.is_some_and(|all| all[start..end].iter().fold(0, |bits, it| bits | (it ^ all[start])) == 0);
        groups.clear();
        table.intern(&[column], start..if is_run { start + 1 } else { end }, &mut groups);
        if table.groups() > most || end == SAMPLE_ROWS && table.groups() > SAMPLE_ROWS / 8 * 7 {
            return None;
        }
        keys.extend(groups.iter().map(|group| *group as u16));
        keys.resize(end, groups[0] as u16);
    }
    Dictionary::try_new(keys.into(), table.take().ok()?.pop()?).ok()
}

#[cfg(test)]
mod tests {
    use arrow::array::{Int64Array, StringViewArray};

    use super::*;

    #[test]
    fn null_is_a_value_with_a_key() {
        let levels = StringViewArray::from(vec![Some("info"), Some("info"), None, Some("warn"), None, Some("info")]);
        let dictionary = to_dictionary(&levels).unwrap();
        assert_eq!(dictionary.keys().values(), &[0, 0, 1, 2, 1, 0]);
        assert_eq!(dictionary.values().as_string_view().iter().collect::<Vec<_>>(), [Some("info"), None, Some("warn")]);
    }

    #[test]
    fn runs_and_the_rows_between_them_come_back() {
        let spans: ArrayRef = std::sync::Arc::new(Int64Array::from_iter_values((0..5000).map(|row| row / 1300)));
        let dictionary: ArrayRef = std::sync::Arc::new(to_dictionary(&spans).unwrap());
        assert_eq!(&plain(&dictionary).unwrap(), &spans);
        assert_eq!(used_values(&dictionary.slice(1200, 200)).unwrap().as_primitive::<Int64Type>().values(), &[0, 1]);
    }

    #[test]
    fn ids_are_left_as_they_are() {
        assert!(to_dictionary(&Int64Array::from_iter_values(0..100)).is_none());
    }
}
