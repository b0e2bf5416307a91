//! Gathers lines of NDJSON into blocks, and notes where each came from.

use super::BLOCK_BYTES;
use super::records::{BadRecords, Conversion, excerpt};
use crate::json::Table;

/// Takes each block, with where its values lie if that is known.
pub type Sink<'a> = &'a mut dyn FnMut(&[u8], Option<&Table>);

pub struct Writer<'a> {
    /// The block so far, to which the next line is appended.
    pub line: Vec<u8>,
    /// It is handed on if it has all the block's lines.
    pub table: Table,
    pub conversion: Conversion,
    sink: Sink<'a>,
    count: u32,
    /// The lines of earlier blocks.
    flushed: u32,
}

impl<'a> Writer<'a> {
    pub fn new(sink: Sink<'a>) -> Writer<'a> {
        let (line, table, conversion) = Default::default();
        Writer { line, table, conversion, sink, count: 0, flushed: 0 }
    }

    pub fn end_line(&mut self, origin: u32) {
        self.conversion.origins.set(self.count, origin);
        self.count += 1;
        self.line.push(b'\n');
        if self.line.len() >= BLOCK_BYTES {
            self.flush();
        }
    }

    pub fn refuse(&mut self, origin: u32, reason: &str, text: &[u8]) {
        let line = self.count.into();
        let first = || BadRecords { count: 1, line, reason: reason.to_owned(), text: excerpt(text) };
        self.conversion.refused.get_or_insert_with(first);
        self.line.push(b'!');
        self.line.extend(text.trim_ascii_end().iter().map(|byte| if *byte == b'\n' { b' ' } else { *byte }));
        self.end_line(origin);
    }

    /// Hands on a block that is NDJSON as it stands.
    pub fn pass(&mut self, block: &[u8]) {
        (self.sink)(block, None);
    }

    pub fn finish(mut self) -> Conversion {
        if !self.line.is_empty() {
            self.flush();
        }
        self.conversion
    }

    fn flush(&mut self) {
        let lines = self.count - std::mem::replace(&mut self.flushed, self.count);
        (self.sink)(&self.line, Some(&self.table).filter(|table| table.lines.len() == lines as usize));
        self.line.clear();
        self.table.values.clear();
        self.table.lines.clear();
    }
}

pub const NOT_UTF8: &str = "it is not UTF-8; save the file in that encoding";

/// Appends UTF-8 text as a JSON string.
pub fn write_string(text: &[u8], out: &mut Vec<u8>) {
    if text.iter().fold(false, |escaped, &byte| escaped | (byte < 0x20) | (byte == b'"') | (byte == b'\\')) {
        serde_json::to_writer(out, &String::from_utf8_lossy(text)).ok();
    } else {
        out.push(b'"');
        out.extend(text);
        out.push(b'"');
    }
}
