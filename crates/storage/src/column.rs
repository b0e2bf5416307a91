//! One path's values in one chunk.

use arrow::array::{Array, ArrayRef, ArrowNumericType, AsArray};
use arrow::compute::{max, min};
use arrow::datatypes::{Float64Type, Int64Type, TimestampMicrosecondType};
use leeway_values::Value;
use serde::{Deserialize, Serialize};

/// What a column tells about its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Form {
    /// The values, in the type that those of this chunk have: `Int64`, `Float64`, `Boolean`, `Timestamp(µs, UTC)`,
    /// `Utf8View`, `Null` if there are none, or else `BinaryView` in the encoding of [`leeway_values::any`].
    Native,
    /// The same, but never `Float64` or `Timestamp`, so that every scalar is as it was written.
    Verbatim,
    /// Whether the document has an object there, written whole or as dotted keys. `Boolean`, and never null.
    HasObject,
    /// That object with its dotted keys merged in, as `any`.
    Object,
    /// The whole document's text, as `Utf8View`. The path is ignored.
    Source,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub values: ArrayRef,
    pub bounds: Bounds,
}

impl Column {
    /// Finds the bounds of numbers and timestamps.
    pub fn new(values: ArrayRef) -> Column {
        let range = range::<Int64Type>(&values, Value::Integer)
            .or_else(|| range::<Float64Type>(&values, Value::Double))
            .or_else(|| range::<TimestampMicrosecondType>(&values, Value::Timestamp));
        Column { bounds: Bounds { range, nulls: values.logical_null_count() }, values }
    }
}

fn range<T: ArrowNumericType>(values: &ArrayRef, value: fn(T::Native) -> Value) -> Option<(Value, Value)> {
    let values = values.as_primitive_opt::<T>()?;
    Some((value(min(values)?), value(max(values)?)))
}

/// What pruning needs to know of a column.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    /// The least and the greatest value, where they are known.
    pub range: Option<(Value, Value)>,
    pub nulls: usize,
}
