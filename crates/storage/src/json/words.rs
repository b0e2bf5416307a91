//! Values of fixed width, each held as one word: a boolean, an integer, a double's bits or microseconds.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Float64Array, Int64Array, TimestampMicrosecondArray};
use arrow::buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow::datatypes::DataType;

#[inline(always)]
pub fn to_double(integer: i64) -> i64 {
    (integer as f64).to_bits() as i64
}

pub fn array(ty: &DataType, words: Vec<i64>, nulls: Option<NullBuffer>) -> ArrayRef {
    let words = ScalarBuffer::from(words);
    match ty {
        DataType::Boolean => {
            Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(words.len(), |row| words[row] != 0), nulls))
        }
        DataType::Float64 => Arc::new(Float64Array::new(words.into_inner().into(), nulls)),
        DataType::Timestamp(..) => Arc::new(TimestampMicrosecondArray::new(words, nulls).with_timezone("UTC")),
        _ => Arc::new(Int64Array::new(words, nulls)),
    }
}

/// The reverse of [`array`].
pub fn of(array: &dyn Array) -> Option<ScalarBuffer<i64>> {
    match array.data_type() {
        DataType::Boolean => Some(array.as_boolean().values().iter().map(i64::from).collect()),
        DataType::Int64 | DataType::Float64 | DataType::Timestamp(..) => {
            Some(array.to_data().buffers()[0].clone().into())
        }
        _ => None,
    }
}
