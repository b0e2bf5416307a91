//! Inside a scan a column may be a dictionary. What reads only that column is computed once for each distinct value.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::BooleanBuffer;
use datafusion::common::{Result, internal_datafusion_err};
use leeway_columns::{Dictionary, as_dictionary, rows_where};
use leeway_values::Value;

use crate::sources::Part;

/// Whether a chunk holds a path as text, or as values of mixed types.
pub fn is_text(part: &Part, path: &str) -> bool {
    part.chunk.bounds(path).is_none_or(|bounds| match bounds.range {
        Some((least, _)) => matches!(least, Value::String(_)),
        None => bounds.nulls < part.chunk.rows(),
    })
}

/// The rows whose value passes a test.
pub fn matching(array: &ArrayRef, test: impl Fn(&ArrayRef) -> Result<BooleanBuffer>) -> Result<BooleanBuffer> {
    let Some(dictionary) = as_dictionary(array) else { return test(array) };
    let (keys, passes) = (dictionary.keys().values(), test(dictionary.values())?);
    Ok(match passes.count_set_bits() {
        0 => BooleanBuffer::new_unset(keys.len()),
        all if all == passes.len() => BooleanBuffer::new_set(keys.len()),
        // Comparisons run many at a time, and lookups do not.
        1 | 2 => {
            let ends = [passes.set_indices().next(), passes.set_indices().last()];
            let [first, last] = ends.map(|key| key.unwrap_or_default() as u16);
            rows_where(keys, |key| (key == first) | (key == last))
        }
        _ => {
            let passes: Vec<bool> = passes.iter().collect();
            rows_where(keys, |key| passes[usize::from(key)])
        }
    })
}

/// For each row, the value of the first test that is true, or else the last value.
pub fn choose(tests: &[BooleanBuffer], values: &ArrayRef, rows: usize) -> Result<ArrayRef> {
    let (mut keys, mut open) = (vec![0_u16; rows], BooleanBuffer::new_set(rows));
    for test in tests {
        open = &open & &!test;
        for (keys, word) in keys.chunks_mut(64).zip(open.bit_chunks().iter_padded()) {
            keys.iter_mut().enumerate().for_each(|(bit, key)| *key += (word >> bit & 1) as u16);
        }
    }
    Ok(Arc::new(Dictionary::try_new(keys.into(), values.clone())?))
}

pub fn is_true(tests: &ArrayRef) -> Result<BooleanBuffer> {
    let tests = tests.as_boolean_opt().ok_or_else(|| internal_datafusion_err!("a filter is no boolean"))?;
    Ok(tests.nulls().map_or_else(|| tests.values().clone(), |valid| valid.inner() & tests.values()))
}
