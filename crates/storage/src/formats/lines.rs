//! Reading the lines that start in a range of a file, with no knowledge of what comes before.

use std::cell::Cell;
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use memchr::{memchr, memrchr};

use super::{BLOCK_BYTES, MAX_RECORD_BYTES, too_long};
use crate::files::Blob;
use crate::{Error, Result};

/// The last line probably ends this soon after the range.
const OVERHANG: u64 = 64 << 10;

thread_local! {
    static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// Gives blocks of whole lines, each after its offset. A last line with no newline comes alone. `first` says that a line starts the range.
pub fn read(blob: &Arc<Blob>, range: &Range<u64>, first: bool, sink: impl FnMut(u64, &[u8])) -> Result<()> {
    let mut buffer = BUFFER.take();
    buffer.resize(BLOCK_BYTES, 0);
    let result = read_through(&mut buffer, blob, range, first, sink);
    if buffer.len() == BLOCK_BYTES {
        BUFFER.set(buffer);
    }
    result
}

fn read_through(
    buffer: &mut Vec<u8>,
    blob: &Arc<Blob>,
    range: &Range<u64>,
    first: bool,
    mut sink: impl FnMut(u64, &[u8]),
) -> Result<()> {
    // Where the buffer begins in the file. The byte before the range tells whether a line starts it.
    let mut offset = range.start.saturating_sub(u64::from(!first));
    let mut file = blob.reader(offset..range.end + OVERHANG);
    let (mut held, mut started) = (0, first);
    loop {
        if held >= MAX_RECORD_BYTES {
            return Err(too_long(&blob.file));
        }
        if buffer.len() - held < BLOCK_BYTES / 2 {
            buffer.resize(held + BLOCK_BYTES, 0);
        }
        let room = buffer.len().min(held + BLOCK_BYTES);
        let read = file.read(&mut buffer[held..room]).map_err(|error| Error::decoding(&blob.file.name, error))?;
        let text = &buffer[..held + read];
        if read == 0 {
            if held > 0 {
                sink(offset, text);
            }
            return Ok(());
        }
        let mut from = 0;
        if !started {
            let newline = memchr(b'\n', text);
            (from, started) = (newline.map_or(text.len(), |at| at + 1), newline.is_some());
            if offset + from as u64 >= range.end {
                return Ok(());
            }
        }
        let fresh = from.max(held);
        let last_byte = range.end.saturating_sub(offset + 1).clamp(fresh as u64, text.len() as u64) as usize;
        if let Some(newline) = memchr(b'\n', &text[last_byte..]) {
            sink(offset + from as u64, &text[from..=last_byte + newline]);
            return Ok(());
        }
        let cut = memrchr(b'\n', &text[fresh..]).map_or(from, |newline| fresh + newline + 1);
        if cut > from {
            sink(offset + from as u64, &text[from..cut]);
        }
        held = text.len() - cut;
        if cut > 0 {
            buffer.copy_within(cut..cut + held, 0);
        }
        offset += cut as u64;
    }
}

/// The same blocks, of text in memory.
pub fn blocks(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let newline = text.get(BLOCK_BYTES..).and_then(|rest| memchr(b'\n', rest));
        let block = text.split_off(..newline.map_or(text.len(), |at| BLOCK_BYTES + at + 1))?;
        (!block.is_empty()).then_some(block)
    })
}

/// Each line of a block, without its end.
pub fn each(block: &[u8]) -> impl Iterator<Item = &[u8]> {
    ranges(block).map(|range| &block[range])
}

pub fn ranges(block: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let unended = block.last().filter(|last| **last != b'\n').map(|_| block.len());
    let mut next = 0;
    memchr::memchr_iter(b'\n', block).chain(unended).map(move |end| {
        let start = std::mem::replace(&mut next, end + 1);
        start..end - usize::from(block[start..end].ends_with(b"\r"))
    })
}
