use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, ListArray, NullBufferBuilder, PrimitiveArray, StringViewArray,
};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{Date32Type, Field, Float64Type, Int64Type, Time64MicrosecondType, TimestampMicrosecondType};

use crate::TIME_ZONE;

/// A value that a kernel can give for a row.
pub trait Output: Sized {
    fn collect(values: impl Iterator<Item = Option<Self>>) -> ArrayRef;
}

/// Days since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Date(pub i32);

/// Microseconds since midnight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time(pub i64);

/// Microseconds since the Unix epoch, in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timestamp(pub i64);

/// Unlike Arrow's own `collect`, it touches no bitmap until it meets a null.
fn primitives<T: ArrowPrimitiveType>(values: impl Iterator<Item = Option<T::Native>>) -> PrimitiveArray<T> {
    let mut nulls = NullBufferBuilder::new(values.size_hint().0);
    let values: Vec<_> = values.inspect(|value| nulls.append(value.is_some())).map(Option::unwrap_or_default).collect();
    PrimitiveArray::new(values.into(), nulls.finish())
}

impl Output for bool {
    fn collect(values: impl Iterator<Item = Option<bool>>) -> ArrayRef {
        Arc::new(BooleanArray::from(values.collect::<Vec<_>>()))
    }
}

impl Output for i64 {
    fn collect(values: impl Iterator<Item = Option<i64>>) -> ArrayRef {
        Arc::new(primitives::<Int64Type>(values))
    }
}

impl Output for f64 {
    fn collect(values: impl Iterator<Item = Option<f64>>) -> ArrayRef {
        Arc::new(primitives::<Float64Type>(values))
    }
}

impl Output for Date {
    fn collect(values: impl Iterator<Item = Option<Date>>) -> ArrayRef {
        Arc::new(primitives::<Date32Type>(values.map(|date| Some(date?.0))))
    }
}

impl Output for Time {
    fn collect(values: impl Iterator<Item = Option<Time>>) -> ArrayRef {
        Arc::new(primitives::<Time64MicrosecondType>(values.map(|time| Some(time?.0))))
    }
}

impl Output for Timestamp {
    fn collect(values: impl Iterator<Item = Option<Timestamp>>) -> ArrayRef {
        Arc::new(primitives::<TimestampMicrosecondType>(values.map(|time| Some(time?.0))).with_timezone(TIME_ZONE))
    }
}

impl Output for &str {
    fn collect(values: impl Iterator<Item = Option<Self>>) -> ArrayRef {
        Arc::new(values.collect::<StringViewArray>())
    }
}

impl Output for String {
    fn collect(values: impl Iterator<Item = Option<Self>>) -> ArrayRef {
        Arc::new(values.collect::<StringViewArray>())
    }
}

impl Output for Cow<'_, str> {
    fn collect(values: impl Iterator<Item = Option<Self>>) -> ArrayRef {
        Arc::new(values.collect::<StringViewArray>())
    }
}

/// An array with no null element.
impl<T: Output> Output for Vec<T> {
    fn collect(values: impl Iterator<Item = Option<Self>>) -> ArrayRef {
        let (mut lengths, mut nulls) = (Vec::new(), NullBufferBuilder::new(0));
        let elements = values.flat_map(|array| {
            nulls.append(array.is_some());
            lengths.push(array.as_ref().map_or(0, Vec::len));
            array.unwrap_or_default()
        });
        let elements = T::collect(elements.map(Some));
        let field = Field::new_list_field(elements.data_type().clone(), true);
        Arc::new(ListArray::new(field.into(), OffsetBuffer::from_lengths(lengths), elements, nulls.finish()))
    }
}
