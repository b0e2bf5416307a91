use std::borrow::Cow;
use std::net::Ipv6Addr;
use std::sync::Arc;

use arrow::array::{
    ArrayRef, AsArray, BooleanArray, FixedSizeBinaryArray, ListArray, NullBufferBuilder, StringViewArray,
};
use arrow::buffer::{BooleanBuffer, OffsetBuffer};
use arrow::datatypes::{
    DataType, Date32Type, Decimal128Type, Field, Float64Type, Int64Type, Time64MicrosecondType,
    TimestampMicrosecondType,
};
use leeway_columns::{Nulls, primitives};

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

impl Output for bool {
    fn collect(values: impl Iterator<Item = Option<bool>>) -> ArrayRef {
        let mut nulls = Nulls::default();
        let truths = nulls.fill(values);
        Arc::new(BooleanArray::new(
            BooleanBuffer::collect_bool(truths.len(), |row| truths[row]),
            nulls.finish(truths.len()),
        ))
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

/// The key of an exact number.
impl Output for i128 {
    fn collect(values: impl Iterator<Item = Option<i128>>) -> ArrayRef {
        Arc::new(primitives::<Decimal128Type>(values).with_data_type(DataType::Decimal128(38, 0)))
    }
}

impl Output for Ipv6Addr {
    fn collect(values: impl Iterator<Item = Option<Ipv6Addr>>) -> ArrayRef {
        let (_, bits, nulls) =
            primitives::<Decimal128Type>(values.map(|address| Some(i128::from_ne_bytes(address?.octets()))))
                .into_parts();
        Arc::new(FixedSizeBinaryArray::new(16, bits.into_inner(), nulls))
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

/// Texts that hold the encoding of `any`, as that type.
pub fn as_any(texts: ArrayRef) -> ArrayRef {
    texts.as_string_view_opt().map_or(texts.clone(), |texts| Arc::new(texts.clone().to_binary_view()))
}
