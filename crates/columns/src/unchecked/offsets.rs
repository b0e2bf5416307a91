//! Texts laid end to end, as clients read them.

use std::hint::select_unpredictable;

use arrow::array::{Array, ArrayRef, AsArray, ByteView, StringArray, StringViewArray};
use arrow::buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow::datatypes::ToByteSlice;

use crate::{INLINE_BYTES, as_dictionary, plain};

/// A copy of fixed length needs no call. What it writes past a text is overwritten or cut off.
const STRIDE: usize = 32;

/// A text's length, and the bytes from its start to the end of the buffer that it lies in.
type Text<'a> = (usize, &'a [u8]);

/// None unless the column is text views or a dictionary of them, and short enough.
pub fn with_offsets(column: &ArrayRef) -> Option<StringArray> {
    let Some(coded) = as_dictionary(column) else { return of_views(column.as_string_view_opt()?) };
    let values = coded.values().as_string_view_opt()?;
    if values.len() > coded.len() {
        return with_offsets(&plain(column).ok()?);
    }
    // With room after them, the last values too are copied by strides.
    let values = of_views(values)?;
    let padded = [values.value_data(), &[0; STRIDE]].concat();
    let text = |ends: &[i32]| ((ends[1] - ends[0]) as usize, &padded[ends[0] as usize..]);
    let texts = Vec::from_iter(values.value_offsets().windows(2).map(text));
    // SAFETY: each is a value of `values`, and `padded` starts with all of those.
    unsafe { lay_out(coded.keys().values().iter().map(|key| texts[usize::from(*key)]), column.logical_nulls()) }
}

fn of_views(texts: &StringViewArray) -> Option<StringArray> {
    // A null's view may be of any text.
    let emptied = texts
        .nulls()
        .map(|nulls| Vec::from_iter(texts.views().iter().zip(nulls).map(|(view, valid)| view * u128::from(valid))));
    let views = emptied.as_deref().unwrap_or(texts.views());
    // Short and long texts are mixed, so the views are one more buffer to copy from, and no branch tells them apart.
    let buffers =
        Vec::from_iter([views.to_byte_slice()].into_iter().chain(texts.data_buffers().iter().map(Buffer::as_slice)));
    let each = views.iter().enumerate().map(|(row, view)| {
        let ByteView { length, buffer_index, offset, .. } = (*view).into();
        let is_inline = length as usize <= INLINE_BYTES;
        let buffer = select_unpredictable(is_inline, 0, buffer_index as usize + 1);
        let offset = select_unpredictable(is_inline, row * size_of::<u128>() + size_of::<u32>(), offset as usize);
        // SAFETY: an array's views lie within its buffers.
        (length as usize, unsafe { buffers.get_unchecked(buffer).get_unchecked(offset..) })
    });
    // SAFETY: and each is of a whole `str`.
    unsafe { lay_out(each, texts.nulls().cloned()) }
}

/// # Safety
///
/// Each text's bytes start with a whole `str` of its length, and a clone of the iterator gives the same texts.
unsafe fn lay_out<'a>(texts: impl Iterator<Item = Text<'a>> + Clone, nulls: Option<NullBuffer>) -> Option<StringArray> {
    let (mut offsets, mut end) = (vec![0], 0);
    offsets.extend(texts.clone().map(|(length, _)| {
        end += length;
        end as i32
    }));
    i32::try_from(end).ok()?;

    let mut bytes = Vec::<u8>::with_capacity(end + STRIDE);
    let mut out = bytes.as_mut_ptr();
    for (length, text) in texts {
        // SAFETY: the lengths add up to `end`.
        unsafe {
            if text.len() >= STRIDE {
                out.copy_from_nonoverlapping(text.as_ptr(), STRIDE);
            }
            if text.len() < STRIDE || length > STRIDE {
                out.copy_from_nonoverlapping(text.as_ptr(), length);
            }
            out = out.add(length);
        }
    }
    assert!(nulls.as_ref().is_none_or(|nulls| nulls.len() + 1 == offsets.len()));
    // SAFETY: the offsets ascend from 0 to `end`, and between each two a whole `str` was written.
    Some(unsafe {
        bytes.set_len(end);
        StringArray::new_unchecked(OffsetBuffer::new_unchecked(offsets.into()), bytes.into(), nulls)
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::UInt16Array;

    use super::*;
    use crate::Dictionary;

    #[test]
    fn offsets_give_the_same_texts() {
        let text = |length: usize| (length % 7 != 3).then(|| "é".repeat(length / 2) + ["", "x"][length % 2]);
        let texts: ArrayRef = Arc::new((0..80).map(text).collect::<StringViewArray>().slice(2, 77));
        let keys = UInt16Array::from_iter_values((0..200).map(|row| row * 31 % 77));
        let coded = Dictionary::new(keys, texts.clone());
        for column in [texts, Arc::new(coded.slice(5, 190)), Arc::new(coded.slice(9, 30))] {
            let laid = with_offsets(&column).unwrap();
            laid.to_data().validate_full().unwrap();
            assert!(laid.iter().eq(plain(&column).unwrap().as_string_view()));
        }
    }
}
