use std::borrow::Cow;
use std::net::Ipv6Addr;
use std::sync::Arc;

use arrow::array::{
    ArrayRef, ArrowPrimitiveType, AsArray, BooleanArray, ByteView, FixedSizeBinaryArray, GenericByteViewArray,
    ListArray, NullBufferBuilder, PrimitiveArray, StringViewArray, make_view,
};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{
    ByteViewType, DataType, Date32Type, Decimal128Type, Field, Float64Type, Int64Type, Time64MicrosecondType,
    TimestampMicrosecondType,
};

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
        let mut nulls = NullBufferBuilder::new(values.size_hint().0);
        let bits = values.inspect(|value| nulls.append(value.is_some())).map(Option::unwrap_or_default).collect();
        Arc::new(BooleanArray::new(bits, nulls.finish()))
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

/// Texts that point into the buffers of `source`: each is the position of one of its values, and a part of that value.
pub fn slices<'a, T: ByteViewType>(
    source: &GenericByteViewArray<T>,
    parts: impl Iterator<Item = Option<(usize, &'a [u8])>>,
) -> Result<ArrayRef, String> {
    let (buffers, mut nulls) = (source.data_buffers(), NullBufferBuilder::new(parts.size_hint().0));
    let view = |(position, part): (usize, &[u8])| {
        // A part that is short enough is copied into its view, and then the buffer and the offset are ignored.
        let buffer = ByteView::from(source.views()[position]).buffer_index;
        let start = buffers.get(buffer as usize).map_or(0, |buffer| buffer.as_ptr().addr());
        make_view(part, buffer, part.as_ptr().addr().wrapping_sub(start) as u32)
    };
    let views: Vec<_> = parts.inspect(|part| nulls.append(part.is_some())).map(|part| part.map_or(0, view)).collect();
    let texts = StringViewArray::try_new(views.into(), buffers.to_vec(), nulls.finish());
    Ok(Arc::new(texts.map_err(|error| error.to_string())?))
}
