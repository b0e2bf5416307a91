//! Columns with few distinct values, as a number for each row and each value once.

use std::hash::Hash;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, DictionaryArray, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::{DataType, Int64Type, TimeUnit, TimestampMicrosecondType, UInt16Type};
use foldhash::HashMap;

/// Null is one of the values, so every row has a key.
pub type Dictionary = DictionaryArray<UInt16Type>;

/// None if the values are too many to gain by it, or of a type that seldom repeats.
pub fn to_dictionary(column: &dyn Array) -> Option<Dictionary> {
    let by_value = |values: &[i64]| number(column, |row| values[row]);
    let (keys, firsts) = match column.data_type() {
        DataType::Int64 => by_value(column.as_primitive::<Int64Type>().values()),
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            by_value(column.as_primitive::<TimestampMicrosecondType>().values())
        }
        DataType::Utf8View => column.as_string_view_opt().and_then(|texts| number(column, |row| texts.value(row))),
        DataType::BinaryView => column.as_binary_view_opt().and_then(|bytes| number(column, |row| bytes.value(row))),
        DataType::Boolean => column.as_boolean_opt().and_then(|truths| number(column, |row| truths.value(row))),
        DataType::Null => number(column, |_| ()),
        _ => None,
    }?;
    let values = take(column, &UInt32Array::from(firsts), None).ok()?;
    let values: ArrayRef = match (values.as_string_view_opt(), values.as_binary_view_opt()) {
        (Some(texts), _) => Arc::new(texts.gc()),
        (_, Some(bytes)) => Arc::new(bytes.gc()),
        _ => values,
    };
    Dictionary::try_new(keys.into(), values).ok()
}

/// Each row's key, and the first row of each key.
fn number<T: Copy + Eq + Hash>(column: &dyn Array, value: impl Fn(usize) -> T) -> Option<(Vec<u16>, Vec<u32>)> {
    let (most, nulls) = ((column.len() / 4).clamp(8, u16::MAX.into()), column.nulls());
    let (mut keys, mut firsts) = (Vec::with_capacity(column.len()), Vec::new());
    let (mut known, mut previous) = (HashMap::default(), None);
    for row in 0..column.len() {
        let value = nulls.is_none_or(|nulls| nulls.is_valid(row)).then(|| value(row));
        let key = match previous {
            Some((same, key)) if same == value => key,
            _ if firsts.len() >= most => return None,
            _ => *known.entry(value).or_insert_with(|| {
                firsts.push(row as u32);
                firsts.len() as u16 - 1
            }),
        };
        previous = Some((value, key));
        keys.push(key);
    }
    Some((keys, firsts))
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
    fn ids_are_left_as_they_are() {
        assert!(to_dictionary(&Int64Array::from_iter_values(0..100)).is_none());
    }
}
