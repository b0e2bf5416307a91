//! Arrow's view arrays, built from text that is known to be valid.

use std::hint::select_unpredictable;
use std::ops::Range;

use arrow::array::{Array, BinaryViewArray, ByteView, GenericByteViewArray, StringViewArray};
use arrow::buffer::{Buffer, NullBuffer};
use arrow::datatypes::ByteViewType;
use arrow::error::ArrowError;

use crate::Nulls;

/// A value up to this long lies in its view.
pub const INLINE_BYTES: usize = 12;
/// Keeps offsets within the 31 bits that Arrow allows.
const MAX_BUFFER: usize = 1 << 30;

/// Unlike Arrow's builder, this copies a short value without a branch on its length, and keeps its memory for the next
/// array, to which it gives exactly what it needs.
#[derive(Default)]
pub struct Views {
    views: Vec<u128>,
    full: Vec<Buffer>,
    bytes: Vec<u8>,
}

impl Views {
    /// For one array, of about this much text.
    pub fn with_capacity(bytes: usize) -> Views {
        Views { bytes: Vec::with_capacity(bytes), ..Views::default() }
    }

    /// Like `finish`, but it hands over its memory and copies none.
    pub fn into_texts(mut self) -> StringViewArray {
        self.full.push(std::mem::take(&mut self.bytes).into());
        self.finish(None)
    }

    /// Appends `text[range]`. What follows it in `text` only makes the copy faster.
    #[inline(always)]
    pub fn push_from(&mut self, text: &str, range: Range<usize>) {
        let value = text[range.clone()].as_bytes();
        let length = i32::try_from(value.len()).expect("a line is shorter than 2 GiB") as u128;
        let head = head(&text.as_bytes()[range.start..]);
        if value.len() <= INLINE_BYTES {
            return self.views.push(inline(head, value.len()));
        }
        if self.bytes.len() > MAX_BUFFER {
            self.seal();
        }
        let place = (self.bytes.len() as u128) << 32 | self.full.len() as u128;
        self.views.push(place << 64 | u128::from(head as u32) << 32 | length);
        self.bytes.extend_from_slice(value);
    }

    /// Appends parts that make up most of `text`, which is copied whole.
    pub fn extend_from(&mut self, text: &str, parts: &[Range<usize>]) {
        if self.bytes.len() > MAX_BUFFER {
            self.seal();
        }
        let (start, buffer_index) = (self.bytes.len(), self.full.len() as u32);
        i32::try_from(start + text.len()).expect("a text is shorter than 1 GiB");
        self.bytes.extend_from_slice(text.as_bytes());
        self.views.extend(parts.iter().map(|part| {
            let (length, head) = (text[part.clone()].len(), head(&text.as_bytes()[part.start..]));
            if length <= INLINE_BYTES {
                return inline(head, length);
            }
            let offset = (start + part.start) as u32;
            ByteView { length: length as u32, prefix: head as u32, buffer_index, offset }.as_u128()
        }));
    }

    #[inline]
    pub fn push(&mut self, text: &str) {
        self.push_from(text, 0..text.len());
    }

    /// Appends empty values until there are `length`.
    #[inline]
    pub fn pad(&mut self, length: usize) {
        self.views.resize(length, 0);
    }

    pub fn finish<T: ByteViewType + ?Sized>(&mut self, nulls: Option<NullBuffer>) -> GenericByteViewArray<T> {
        assert!(nulls.as_ref().is_none_or(|nulls| nulls.len() == self.views.len()));
        if !self.bytes.is_empty() {
            self.seal();
        }
        let views = self.views.clone().into();
        self.views.clear();
        // SAFETY: each view is empty, or was made from a whole `str` that it holds or that lies where it points.
        unsafe { GenericByteViewArray::new_unchecked(views, std::mem::take(&mut self.full), nulls) }
    }

    #[cold]
    fn seal(&mut self) {
        self.full.push(Buffer::from_vec(self.bytes.clone()));
        self.bytes.clear();
    }
}

/// Texts that share the memory of `source`. Each is given with the position of the value that it is a part of.
pub fn slices<'a, T: ByteViewType>(
    source: &'a GenericByteViewArray<T>,
    parts: impl Iterator<Item = Option<(usize, &'a str)>>,
) -> StringViewArray {
    let (mut buffers, mut nulls) = (source.data_buffers().to_vec(), Nulls::default());
    let mut view = |(position, part): (usize, &str)| {
        let mut number = ByteView::from(source.views()[position]).buffer_index as usize;
        let within = source.data_buffers().get(number).and_then(|buffer| {
            let start = part.as_ptr().addr().checked_sub(buffer.as_ptr().addr())?;
            buffer.get(start..).filter(|rest| rest.len() >= part.len()).zip(u32::try_from(start).ok())
        });
        let (rest, offset) = within.unwrap_or((part.as_bytes(), 0));
        if part.len() <= INLINE_BYTES {
            return inline(head(rest), part.len());
        } else if within.is_none() {
            number = buffers.len();
            buffers.push(Buffer::from(rest));
        }
        let length = u32::try_from(part.len()).expect("it is a part of a view");
        ByteView { length, prefix: head(rest) as u32, buffer_index: number as u32, offset }.as_u128()
    };
    let views = nulls.fill(parts.map(|part| part.map(&mut view)));
    let nulls = nulls.finish(views.len());
    // SAFETY: each view is empty, or was made from a whole `str` that it holds or that lies where it points.
    unsafe { StringViewArray::new_unchecked(views.into(), buffers, nulls) }
}

/// Texts that each follow their length in four bytes, as in a page of Parquet, whose memory they share. None unless there
/// is UTF-8 for `count` of them. Empty ones follow, up to `length`.
pub fn after_lengths(page: Buffer, count: usize, length: usize, nulls: Option<NullBuffer>) -> Option<StringViewArray> {
    assert!(count <= length && nulls.as_ref().is_none_or(|nulls| nulls.len() == length));
    i32::try_from(page.len()).ok()?;
    // The lengths are mostly ASCII, and then one check does for all the texts.
    let (whole, mut views, mut end) = (simdutf8::basic::from_utf8(&page).ok(), Vec::with_capacity(length), 0);
    for _ in 0..count {
        let (size, rest) = page.get(end..)?.split_first_chunk()?;
        let (start, size) = (end + size.len(), u32::from_le_bytes(*size));
        let text = rest.get(..size as usize)?;
        end = start + text.len();
        whole.map_or_else(|| simdutf8::basic::from_utf8(text).ok(), |whole| whole.get(start..end))?;
        let long =
            ByteView { length: size, prefix: head(rest) as u32, buffer_index: 0, offset: start as u32 }.as_u128();
        views.push(select_unpredictable(
            text.len() > INLINE_BYTES,
            long,
            inline(head(rest), text.len().min(INLINE_BYTES)),
        ));
    }
    views.resize(length, 0);
    // SAFETY: each view is empty, or was made from a whole `str` that it holds or that lies where it points.
    Some(unsafe { StringViewArray::new_unchecked(views.into(), vec![page], nulls) })
}

/// Judged by whole buffers, which is far quicker than text by text. So it is false too if they hold much else.
pub fn is_ascii<T: ByteViewType + ?Sized>(values: &GenericByteViewArray<T>) -> bool {
    const INLINE_TOPS: u128 = 0x8080_8080_8080_8080_8080_8080 << 32;
    const MOST_BYTES_PER_VALUE: usize = 256;
    let tops = |view: &u128| if *view as u32 as usize <= INLINE_BYTES { view & INLINE_TOPS } else { 0 };
    values.data_buffers().iter().map(Buffer::len).sum::<usize>() <= MOST_BYTES_PER_VALUE * values.len()
        && values.data_buffers().iter().all(|buffer| buffer.is_ascii())
        && values.views().iter().fold(0, |all, view| all | tops(view)) == 0
}

pub fn to_texts(bytes: BinaryViewArray) -> Result<StringViewArray, ArrowError> {
    // SAFETY: any stretch of ASCII is UTF-8.
    if is_ascii(&bytes) { Ok(unsafe { bytes.to_string_view_unchecked() }) } else { bytes.to_string_view() }
}

/// The first sixteen bytes, or as many as there are.
#[inline(always)]
fn head(bytes: &[u8]) -> u128 {
    match bytes.first_chunk() {
        Some(head) => u128::from_le_bytes(*head),
        None => bytes.iter().rev().fold(0, |head, byte| head << 8 | u128::from(*byte)),
    }
}

#[inline(always)]
fn inline(head: u128, length: usize) -> u128 {
    (head & ((1 << (8 * length)) - 1)) << 32 | length as u128
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts() -> StringViewArray {
        (0..80).map(|length| (length % 7 != 3).then(|| "é".repeat(length / 2) + ["", "x"][length % 2])).collect()
    }

    #[test]
    fn slices_are_valid_wherever_their_parts_lie() {
        let (texts, elsewhere) = (texts(), "a text that lies in none of the buffers");
        let parts = || texts.iter().map(|text| Some(text?.strip_prefix('é').unwrap_or(elsewhere)));
        let sliced = slices(&texts, parts().enumerate().map(|(row, part)| Some((row, part?))));
        sliced.to_data().validate_full().unwrap();
        assert!(sliced.iter().eq(parts()));
    }

    #[test]
    fn texts_after_lengths_are_checked() {
        let page = |texts: &[&[u8]]| {
            Buffer::from_iter(texts.iter().flat_map(|text| [&(text.len() as u32).to_le_bytes(), *text].concat()))
        };
        for longest in [20, 200] {
            let texts: Vec<_> = (0..longest).map(|length| "é".repeat(length / 2) + ["", "x"][length % 2]).collect();
            let found =
                after_lengths(page(&Vec::from_iter(texts.iter().map(String::as_bytes))), longest, longest + 1, None)
                    .unwrap();
            found.to_data().validate_full().unwrap();
            assert!(found.iter().flatten().eq(texts.iter().map(String::as_str).chain([""])));
        }
        // Here the next length would finish the character.
        assert!(after_lengths(page(&[b"a\xc3", &[b'x'; 0xa9]]), 2, 2, None).is_none());
        assert!(
            after_lengths(page(&[b"caf\xe9"]), 1, 1, None).is_none()
                && after_lengths(page(&[b"a"]), 2, 2, None).is_none()
        );
    }
}
