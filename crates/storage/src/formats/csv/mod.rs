//! CSV and TSV.

mod cells;
mod rows;
mod sniff;

use memchr::{memchr, memchr_iter, memrchr2};
use serde::{Deserialize, Serialize};

pub use self::cells::Cells;
use super::records::{NOT_UTF8, Writer, write_string};

/// How one file is written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dialect {
    delimiter: u8,
    /// A cell that starts with `"` is quoted.
    quoting: bool,
    /// The cells are set off with spaces, as the header's are.
    padded: bool,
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
    /// The same, with each column typed by what all its cells are.
    pub fn typed(mut self, cells: &[Cells]) -> Dialect {
        self.columns.iter_mut().zip(cells).for_each(|(column, cells)| column.text = cells.are_text());
        self
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// Writes the `wanted` columns of whole rows. Returns the number of lines, and what each column's cells were.
    pub fn convert(&self, text: &[u8], wanted: &dyn Fn(&str) -> bool, out: &mut Writer) -> (u32, Vec<Cells>) {
        let key = |column: &Column| wanted(&column.name).then(|| format!("{}:", serde_json::json!(column.name)));
        let keys: Vec<_> = self.columns.iter().map(key).collect();
        let all_utf8 = simdutf8::basic::from_utf8(text).is_ok();
        let mut seen = vec![Cells::default(); self.columns.len()];
        let (mut last_line, mut counted) = (0, 0);
        self.each_row(text, |row, range, line| {
            (last_line, counted) = (line, range.start);
            let written = &text[range.clone()];
            if range.end == text.len() && self.scan_quotes(written).open {
                out.refuse(line, "a quote is never closed", written);
            } else if !all_utf8 && simdutf8::basic::from_utf8(written).is_err() {
                out.refuse(line, NOT_UTF8, written);
            } else if !self.fits(row) {
                let reason = format!("it has {} cells, and the header has {}", row.len(), self.columns.len());
                out.refuse(line, &reason, written);
            } else if !self.is_header(row) {
                self.write_row(row, &keys, &mut seen, &mut out.line);
                out.end_line(line);
            }
        });
        (last_line + memchr_iter(b'\n', &text[counted..]).count() as u32, seen)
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

    fn fits(&self, row: &[&[u8]]) -> bool {
        row.len() == self.columns.len()
            || row.len() > self.columns.len() && row.iter().skip(self.columns.len()).all(|cell| cell.is_empty())
    }

    /// Files that were joined end to end repeat it.
    fn is_header(&self, row: &[&[u8]]) -> bool {
        let is_name = |(cell, column): (&&[u8], &Column)| cell.trim_ascii() == column.name.as_bytes();
        self.columns.len() > 1 && row.iter().zip(&self.columns).all(is_name)
    }

    fn write_row(&self, row: &[&[u8]], keys: &[Option<String>], seen: &mut [Cells], out: &mut Vec<u8>) {
        out.push(b'{');
        for (((&cell, column), key), seen) in row.iter().zip(&self.columns).zip(keys).zip(seen) {
            let sort = if *seen == Cells::TEXT { Cells::TEXT } else { Cells::of(cell, self.delimiter) };
            *seen = seen.with(sort);
            let Some(key) = key else { continue };
            out.extend(key.as_bytes());
            match cell {
                [] => out.extend(b"null"),
                _ if column.text || sort == Cells::TEXT => write_string(cell, out),
                _ => sort.write_bare(cell, out),
            }
            out.push(b',');
        }
        out.pop_if(|last| *last == b',');
        out.push(b'}');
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
