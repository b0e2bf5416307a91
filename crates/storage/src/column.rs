//! One path's values in one chunk.

use std::cmp::Ordering;

use arrow::array::{Array, ArrayRef, ArrowNativeTypeOp, ArrowNumericType, AsArray};
use arrow::compute::{max, min};
use arrow::datatypes::{DataType, Float64Type, Int64Type, TimestampMicrosecondType};
use leeway_columns::{as_dictionary, extremes};
use leeway_values::number::Number;
use leeway_values::{Value, any};
use serde::{Deserialize, Serialize};

/// What a column tells about its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Form {
    /// The values, in the type that those of this chunk have: `Int64`, `Float64`, `Boolean`, `Timestamp(µs, UTC)`,
    /// `Utf8View`, `Null` if there are none, or else `BinaryView` in the encoding of [`leeway_values::any`]. Any of these may come
    /// as a [`leeway_columns::Dictionary`].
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
        let spelled = match (values.as_string_view_opt(), values.as_binary_view_opt()) {
            (Some(texts), _) => spelled(texts.iter().flatten().map(str::as_bytes)),
            (_, Some(mixed)) => spelled(mixed.iter().flatten().map(any::text)),
            _ => None,
        };
        Column { bounds: Bounds { spelled, ..Bounds::new(range, values.logical_null_count()) }, values }
    }
}

/// Whether a `Native` column is `Verbatim` too.
pub fn is_as_written(native: &ArrayRef) -> bool {
    let values = as_dictionary(native).map_or(native, |dictionary| dictionary.values());
    !matches!(values.data_type(), DataType::Float64 | DataType::Timestamp(..))
}

fn range<T: ArrowNumericType>(values: &ArrayRef, value: fn(T::Native) -> Value) -> Option<(Value, Value)> {
    let values = values.as_primitive_opt::<T>()?;
    // Arrow's own are slower, but skip nulls.
    let quick = (values.null_count() == 0).then(|| extremes(values.values())).flatten();
    let (least, greatest) = quick.or_else(|| min(values).zip(max(values)))?;
    // A zero may stand for either.
    let zero = T::Native::ZERO;
    let least = if least.is_zero() { zero.neg_wrapping() } else { least };
    let greatest = if greatest.is_zero() { zero } else { greatest };
    Some((value(least), value(greatest)))
}

fn spelled<'a>(mut texts: impl Iterator<Item = &'a [u8]>) -> Option<(i64, i64)> {
    let ends = texts.try_fold((i64::MAX, i64::MIN), |(least, greatest), text| match Number::spelled(text)? {
        Number::Integer(integer) => Some((least.min(integer), greatest.max(integer))),
        _ => None,
    });
    ends.filter(|(least, greatest)| least <= greatest)
}

/// What pruning needs to know of a column.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    /// The least and the greatest value, where they are known.
    pub range: Option<(Value, Value)>,
    pub nulls: usize,
    /// The same of text or mixed values, if each is or spells a whole number.
    pub spelled: Option<(i64, i64)>,
    /// Whether the file has a filter for [`crate::Chunk::may_hold`].
    pub has_bloom: bool,
}

impl Bounds {
    pub fn new(range: Option<(Value, Value)>, nulls: usize) -> Bounds {
        Bounds { range, nulls, ..Bounds::default() }
    }

    /// Those of two columns together, each given with its length.
    pub(crate) fn join(self, rows: usize, other: &Bounds, other_rows: usize) -> Bounds {
        let (range, spelled) = if self.nulls == rows {
            (other.range.clone(), other.spelled)
        } else if other.nulls == other_rows {
            (self.range, self.spelled)
        } else {
            let range = self.range.zip(other.range.as_ref()).and_then(|((least, greatest), (low, high))| {
                Some((further(least, low, Ordering::Less)?, further(greatest, high, Ordering::Greater)?))
            });
            (range, self.spelled.zip(other.spelled).map(|(own, other)| (own.0.min(other.0), own.1.max(other.1))))
        };
        Bounds { spelled, ..Bounds::new(range, self.nulls + other.nulls) }
    }
}

/// None for ends of different types.
fn further(end: Value, other: &Value, direction: Ordering) -> Option<Value> {
    let order = match (other, &end) {
        (Value::Integer(other), Value::Integer(end)) | (Value::Timestamp(other), Value::Timestamp(end)) => {
            other.cmp(end)
        }
        (Value::Double(other), Value::Double(end)) => other.total_cmp(end),
        (Value::String(other), Value::String(end)) => other.cmp(end),
        _ => return None,
    };
    Some(if order == direction { other.clone() } else { end })
}
