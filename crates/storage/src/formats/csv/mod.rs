//! CSV and TSV.

mod cells;
mod convert;
mod rows;
mod sniff;

use memchr::{memchr, memchr_iter, memrchr2};
use serde::{Deserialize, Serialize};

use self::cells::Cells;
pub use self::convert::{Seen, convert};

/// How one file is written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dialect {
    delimiter: u8,
    /// A cell that starts with `"` is quoted.
    quoting: bool,
    /// The cells are set off with spaces, as the header's are.
    padded: bool,
    /// No cell holds a line end, so that any line can be read without those before it.
    pub by_line: bool,
    columns: Vec<Column>,
    pub header_end: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Column {
    name: String,
    /// Its cells are strings, even those that spell a number or a boolean.
    text: bool,
}

pub struct Quotes {
    /// Where the last whole row ends, or 0.
    pub last_boundary: usize,
    open: bool,
}

impl Dialect {
    /// The same, but for the guesses that a pass over all its rows has shown to be wrong.
    pub fn corrected(&self, seen: &Seen) -> Dialect {
        // Rows that were cut in two say nothing of types.
        if self.by_line && seen.multiline {
            return Dialect { by_line: false, ..self.clone() };
        }
        self.clone().typed(seen.cells.iter().copied())
    }

    /// The same, with each column typed by what all its cells are.
    fn typed(mut self, cells: impl Iterator<Item = Cells>) -> Dialect {
        self.columns.iter_mut().zip(cells).for_each(|(column, cells)| column.text = cells.are_text());
        self
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// Finds the rows' ends by the quotes alone, which is much quicker than finding the cells.
    pub fn scan_quotes(&self, text: &[u8]) -> Quotes {
        let (mut at, mut last_boundary) = (0, 0);
        loop {
            let starts_cell = |&quote: &usize| {
                quote == 0 || matches!(text[quote - 1], b'\n' | b'\r') || text[quote - 1] == self.delimiter
            };
            let quotes = memchr_iter(b'"', if self.quoting { &text[at..] } else { &[] });
            let opening = quotes.map(|quote| at + quote).find(starts_cell);
            let unquoted = &text[at..opening.unwrap_or(text.len())];
            last_boundary = memrchr2(b'\n', b'\r', unquoted).map_or(last_boundary, |end| at + end + 1);
            let Some(opening) = opening else { return Quotes { last_boundary, open: false } };
            let Some(end) = quoted_end(text, opening) else { return Quotes { last_boundary, open: true } };
            at = end;
        }
    }
}

/// Where the quoted text that opens at `opening` ends.
fn quoted_end(text: &[u8], opening: usize) -> Option<usize> {
    let mut at = opening + 1;
    loop {
        at += memchr(b'"', &text[at..])? + 1;
        if text.get(at) != Some(&b'"') {
            return Some(at);
        }
        at += 1;
    }
}
