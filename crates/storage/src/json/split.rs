//! Splits a chunk's text into rows and cells, and sets aside the lines that are not records.

use memchr::{memchr, memrchr};

use super::cells::Cells;
use super::document::{Malformed, Node};
use super::paths::Paths;
use super::walk::{Walk, Walker};
use super::{BadLines, Lines, Request, Table};

/// Small enough that the text and its cells stay in the processor's cache.
const BLOCK_BYTES: usize = 256 << 10;
/// Small enough that the text and its index stay in the nearest cache.
const MAX_STRIDE: usize = (16 << 10) - 1;
/// What was indexed after a line that stops a walk is wasted, so the next walk is short, and later ones double.
const MIN_STRIDE: usize = 256;
const MAX_LINE_BYTES: usize = 1 << 30;
const EXAMPLE_BYTES: usize = 200;

/// Some whole lines, split.
pub struct Block<'a> {
    pub text: &'a str,
    /// Where each row's line starts and ends.
    pub rows: &'a [(u32, u32)],
    pub first_row: u32,
    pub cells: &'a Cells,
    pub paths: &'a Paths,
}

impl<'a> Block<'a> {
    /// A row's document, without the white space around it.
    pub fn document(&self, row: u32) -> &'a str {
        let (start, end) = self.rows[(row - self.first_row) as usize];
        self.text[start as usize..end as usize].trim_ascii()
    }
}

pub struct Splitter {
    pub paths: Paths,
    walker: Walker,
    /// How many bytes the next walk takes.
    stride: usize,
    cells: Cells,
    rows: Vec<(u32, u32)>,
    /// The rows in the chunk's earlier blocks.
    first_row: u32,
    skipped: Vec<u32>,
    bad: Option<BadLines>,
    #[cfg(test)]
    pub library_only: bool,
    #[cfg(test)]
    pub library_lines: usize,
}

impl Splitter {
    pub fn new(request: &Request) -> Splitter {
        Splitter {
            paths: Paths::new(request),
            walker: Walker::new(request),
            stride: MAX_STRIDE,
            cells: Cells::default(),
            rows: Vec::new(),
            first_row: 0,
            skipped: Vec::new(),
            bad: None,
            #[cfg(test)]
            library_only: false,
            #[cfg(test)]
            library_lines: 0,
        }
    }

    /// Hands `take` the blocks that whole `lines` make.
    pub fn feed(&mut self, mut lines: &[u8], mut take: impl FnMut(&Block)) {
        while !lines.is_empty() {
            let mut block = &lines[..fitting(lines, BLOCK_BYTES)];
            lines = &lines[block.len()..];
            if block.len() > MAX_LINE_BYTES {
                self.reject(block, &Malformed::TooLong);
                continue;
            }
            while !block.is_empty() {
                let length = match simdutf8::compat::from_utf8(block) {
                    Ok(text) => {
                        self.split(text, &mut take);
                        block.len()
                    }
                    Err(error) => {
                        let start = memrchr(b'\n', &block[..error.valid_up_to()]).map_or(0, |newline| newline + 1);
                        self.split(str::from_utf8(&block[..start]).expect("it was valid so far"), &mut take);
                        let end = start + line_length(&block[start..]);
                        self.reject(&block[start..end], &Malformed::NotUtf8);
                        end
                    }
                };
                block = &block[length..];
            }
        }
    }

    /// The same, for the lines that a table describes.
    pub fn feed_table(&mut self, lines: &str, table: &Table, mut take: impl FnMut(&Block)) {
        table.note(self.first_row, &mut self.paths, &mut self.cells);
        self.rows.extend_from_slice(&table.lines);
        self.flush(lines, &mut take);
    }

    /// Ends the chunk, and tells how many rows it had.
    pub fn finish(&mut self) -> (usize, Lines, Option<BadLines>) {
        let lines = Lines { count: self.next_line(), skipped: std::mem::take(&mut self.skipped) };
        (std::mem::take(&mut self.first_row) as usize, lines, self.bad.take())
    }

    fn split(&mut self, text: &str, take: &mut impl FnMut(&Block)) {
        let mut at = 0;
        while at < text.len() {
            let rest = &text.as_bytes()[at..];
            let length = fitting(rest, self.stride);
            let walked = self.walk(rest, length, at);
            at += walked;
            self.stride = MAX_STRIDE.min(self.stride * 2);
            if walked < length {
                let line = &text[at..at + line_length(&rest[walked..])];
                self.parse(line, at);
                (at, self.stride) = (at + line.len(), MIN_STRIDE);
                // Keeps the cost of taking back a row, which is that of all cells held, from adding up.
                self.flush(text, take);
            }
        }
        self.flush(text, take);
    }

    fn flush(&mut self, text: &str, take: &mut impl FnMut(&Block)) {
        take(&Block { text, rows: &self.rows, first_row: self.first_row, cells: &self.cells, paths: &self.paths });
        self.first_row += self.rows.len() as u32;
        self.rows.clear();
        self.cells.clear();
    }

    fn walk(&mut self, text: &[u8], length: usize, offset: usize) -> usize {
        #[cfg(test)]
        if self.library_only {
            return 0;
        }
        let first_row = self.first_row + self.rows.len() as u32;
        let Splitter { walker, paths, cells, rows, .. } = self;
        walker.walk(Walk { text, length, offset: offset as u32, first_row, paths, cells, rows })
    }

    fn parse(&mut self, line: &str, offset: usize) {
        #[cfg(test)]
        {
            self.library_lines += 1;
        }
        let line = line.trim_end_matches(['\n', '\r']);
        if line.trim_ascii().is_empty() {
            return self.skipped.push(self.next_line());
        }
        match Node::parse_record(line) {
            Ok(document) => {
                document.note(self.first_row + self.rows.len() as u32, offset, &mut self.paths, &mut self.cells);
                self.rows.push((offset as u32, (offset + line.len()) as u32));
            }
            Err(reason) => self.reject(line.as_bytes(), &reason),
        }
    }

    fn reject(&mut self, line: &[u8], reason: &Malformed) {
        let number = self.next_line();
        self.skipped.push(number);
        let bad = self.bad.get_or_insert_with(|| {
            let text = String::from_utf8_lossy(line[..line.len().min(EXAMPLE_BYTES)].trim_ascii()).into_owned();
            BadLines { lines: Vec::new(), reason: reason.to_string(), text }
        });
        bad.lines.push(number);
    }

    pub fn next_line(&self) -> u32 {
        self.first_row + (self.rows.len() + self.skipped.len()) as u32
    }
}

/// With its newline.
pub fn line_length(text: &[u8]) -> usize {
    memchr(b'\n', text).map_or(text.len(), |newline| newline + 1)
}

/// The length of the lines that fit in `bytes`, or else of one line.
fn fitting(lines: &[u8], bytes: usize) -> usize {
    match lines.get(..bytes) {
        Some(head) => memrchr(b'\n', head).map_or_else(|| line_length(lines), |newline| newline + 1),
        None => lines.len(),
    }
}
