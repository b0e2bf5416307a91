//! Finds the texts that hold a literal. Log lines are too short for a vector search to get going, so many are laid end to
//! end and searched as one.

use std::ops::Range;

use arrow::array::{Array, ByteView, StringViewArray};
use leeway_columns::INLINE_BYTES;
use memchr::memmem::Finder;

/// So much stays in the processor's first cache.
const BLOCK_BYTES: usize = 16 << 10;
/// Texts that lie this close together are copied as one, with what is between them.
const MOST_GAP: usize = 64;

/// Shows `visit` each such row. With `lowered`, texts are taken in ASCII's lower case.
pub fn each_holder(texts: &StringViewArray, literal: &Finder, lowered: bool, mut visit: impl FnMut(usize)) {
    let (mut block, mut spans, mut first) = (Vec::with_capacity(2 * BLOCK_BYTES), Vec::new(), 0);
    while first < texts.len() {
        while block.len() < BLOCK_BYTES && first + spans.len() < texts.len() {
            copy_run(texts, first + spans.len(), &mut block, &mut spans);
        }
        if lowered {
            block.make_ascii_lowercase();
        }
        let (mut from, mut index) = (0, 0);
        while let Some(start) = literal.find(&block[from..]).map(|offset| from + offset) {
            index += spans[index..].iter().take_while(|span| span.end <= start).count();
            let span = &spans[index];
            from = if start < span.start { span.start } else { span.end };
            if start >= span.start && start + literal.needle().len() <= span.end {
                visit(first + index);
            }
        }
        first += spans.len();
        block.clear();
        spans.clear();
    }
}

/// Appends a row's text and those that follow it in its buffer, and notes where each comes to lie.
fn copy_run(texts: &StringViewArray, row: usize, block: &mut Vec<u8>, spans: &mut Vec<Range<usize>>) {
    let (first, base) = (ByteView::from(texts.views()[row]), block.len());
    if first.length as usize <= INLINE_BYTES {
        block.extend_from_slice(texts.value(row).as_bytes());
        return spans.push(base..block.len());
    }
    let (start, mut end) = (first.offset as usize, first.offset as usize);
    for view in texts.views()[row..].iter().map(|view| ByteView::from(*view)) {
        let (offset, length) = (view.offset as usize, view.length as usize);
        let is_near = view.buffer_index == first.buffer_index && offset.wrapping_sub(end) <= MOST_GAP;
        if length <= INLINE_BYTES || !is_near || base + end - start >= BLOCK_BYTES {
            break;
        }
        end = offset + length;
        spans.push(base + offset - start..base + end - start);
    }
    block.extend_from_slice(&texts.data_buffers()[first.buffer_index as usize][start..end]);
}

#[cfg(test)]
mod tests {
    use arrow::array::UInt32Array;
    use arrow::compute::take;

    use super::*;

    #[test]
    fn what_lies_between_texts_is_in_none() {
        let text = |n: usize| format!("{}{}{}", ["", "b", "ab"][n % 3], "x".repeat(n % 23), ["", "a", "AB", ""][n % 4]);
        let all = StringViewArray::from_iter_values((0..5000).map(text));
        let rows = (0..5000).filter(|n| n % 5 != 0).chain((0..500).rev()).chain([22, 22]);
        let texts = StringViewArray::from(take(&all, &UInt32Array::from_iter_values(rows), None).unwrap().to_data());
        for lowered in [false, true] {
            let holds = |text: &str| text.contains("ab") || lowered && text.contains("AB");
            let mut found = Vec::new();
            each_holder(&texts, &Finder::new("ab"), lowered, |row| found.push(row));
            assert_eq!(found, Vec::from_iter((0..texts.len()).filter(|row| holds(texts.value(*row)))));
        }
    }
}
