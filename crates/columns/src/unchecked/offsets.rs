//! Texts laid end to end, as clients read them.

use std::hint::select_unpredictable;

use arrow::array::{Array, AsArray, ByteView, StringArray, StringViewArray};
use arrow::buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow::datatypes::ToByteSlice;

use crate::{INLINE_BYTES, as_dictionary};

/// A copy of fixed length needs no call. What it writes past a text is overwritten or cut off.
const STRIDE: usize = 32;

/// None unless the column is text views or a dictionary of them, and short enough.
pub fn with_offsets(column: &dyn Array) -> Option<StringArray> {
    match as_dictionary(column) {
        Some(coded) => {
            let rows = coded.keys().values().iter().map(|key| usize::from(*key));
            lay_out(coded.values().as_string_view_opt()?, rows, column.logical_nulls())
        }
        None => lay_out(column.as_string_view_opt()?, 0..column.len(), column.logical_nulls()),
    }
}

fn lay_out(
    texts: &StringViewArray,
    rows: impl Iterator<Item = usize> + Clone,
    nulls: Option<NullBuffer>,
) -> Option<StringArray> {
    // A null's view may be of any text.
    let emptied = texts
        .nulls()
        .map(|nulls| Vec::from_iter(texts.views().iter().zip(nulls).map(|(view, valid)| view * u128::from(valid))));
    let views = emptied.as_deref().unwrap_or(texts.views());
    let (mut offsets, mut end) = (vec![0], 0);
    offsets.extend(rows.clone().map(|row| {
        end += views[row] as u32 as usize;
        end as i32
    }));
    i32::try_from(end).ok()?;

    // Short and long texts are mixed, so the views are one more buffer to copy from, and no branch tells them apart.
    let buffers =
        Vec::from_iter([views.to_byte_slice()].into_iter().chain(texts.data_buffers().iter().map(Buffer::as_slice)));
    let mut bytes = Vec::<u8>::with_capacity(end + STRIDE);
    let mut out = bytes.as_mut_ptr();
    for row in rows {
        let ByteView { length, buffer_index, offset, .. } = views[row].into();
        let (length, is_inline) = (length as usize, length as usize <= INLINE_BYTES);
        let buffer = select_unpredictable(is_inline, 0, buffer_index as usize + 1);
        let offset = select_unpredictable(is_inline, row * size_of::<u128>() + size_of::<u32>(), offset as usize);
        // SAFETY: an array's views lie within its buffers, and these texts' lengths add up to `end`.
        unsafe {
            let text = buffers.get_unchecked(buffer).get_unchecked(offset..);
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

    use arrow::array::{ArrayRef, UInt16Array};

    use super::*;
    use crate::{Dictionary, plain};

    #[test]
    fn offsets_give_the_same_texts() {
        let text = |length: usize| (length % 7 != 3).then(|| "é".repeat(length / 2) + ["", "x"][length % 2]);
        let texts: ArrayRef = Arc::new((0..80).map(text).collect::<StringViewArray>().slice(2, 77));
        let keys = UInt16Array::from_iter_values((0..200).map(|row| row * 31 % 77));
        for column in [texts.clone(), Arc::new(Dictionary::new(keys, texts).slice(5, 190))] {
            let laid = with_offsets(&column).unwrap();
            laid.to_data().validate_full().unwrap();
            assert!(laid.iter().eq(plain(&column).unwrap().as_string_view()));
        }
    }
}
