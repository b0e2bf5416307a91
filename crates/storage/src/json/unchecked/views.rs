//! Arrow's view arrays, built from text that is known to be valid.

use std::ops::Range;

use arrow::array::GenericByteViewArray;
use arrow::buffer::{Buffer, NullBuffer};
use arrow::datatypes::ByteViewType;

/// A value up to this long lies in its view.
const INLINE: usize = 12;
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
    /// Appends `text[range]`. What follows it in `text` only makes the copy faster.
    #[inline(always)]
    pub fn push_from(&mut self, text: &str, range: Range<usize>) {
        let value = text[range.clone()].as_bytes();
        let length = i32::try_from(value.len()).expect("a line is shorter than 2 GiB") as u128;
        let head = match text.as_bytes()[range.start..].first_chunk() {
            Some(head) => u128::from_le_bytes(*head),
            None => value.iter().rev().fold(0, |head, byte| head << 8 | u128::from(*byte)),
        };
        if value.len() <= INLINE {
            self.views.push((head & ((1 << (8 * value.len())) - 1)) << 32 | length);
            return;
        }
        if self.bytes.len() > MAX_BUFFER {
            self.seal();
        }
        let place = (self.bytes.len() as u128) << 32 | self.full.len() as u128;
        self.views.push(place << 64 | u128::from(head as u32) << 32 | length);
        self.bytes.extend_from_slice(value);
    }

    pub fn push(&mut self, text: &str) {
        self.push_from(text, 0..text.len());
    }

    /// Appends empty values until there are `length`.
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
