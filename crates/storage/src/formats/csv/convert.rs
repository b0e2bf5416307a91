//! A table's rows as NDJSON.

use super::rows::{Row, Splitter};
use super::{Cells, Dialect};
use crate::Result;
use crate::formats::writer::{NOT_UTF8, Writer, write_string};
use crate::formats::{Extent, Piece};
use crate::json::cells::Token;

/// What some rows show of their dialect.
#[derive(Default)]
pub struct Seen {
    /// For each column.
    pub(super) cells: Vec<Cells>,
    /// Some cell holds a line end.
    pub(super) multiline: bool,
}

impl Seen {
    pub fn add(&mut self, more: Seen) {
        self.cells.resize(more.cells.len(), Cells::default());
        self.cells.iter_mut().zip(more.cells).for_each(|(all, more)| *all = all.with(more));
        self.multiline |= more.multiline;
    }
}

/// Writes the `wanted` columns. Also returns the number of lines.
pub fn convert(
    piece: &Piece,
    dialect: &Dialect,
    wanted: &dyn Fn(&str) -> bool,
    out: &mut Writer,
) -> Result<(u32, Seen)> {
    let (mut splitter, width) = (Splitter::new(dialect), dialect.columns.len());
    let wanted: Vec<_> = dialect.names().enumerate().filter(|(_, name)| wanted(name)).collect();
    out.table.keys = wanted.iter().map(|(_, name)| name.to_string()).collect();
    let keys: Vec<_> = wanted.iter().map(|(at, name)| (*at, format!("{}:", serde_json::json!(name)))).collect();
    let none = vec![Cells::default(); width];
    let mut typing = Typing { row: none.clone(), all: none, open: (0..width).collect() };
    let mut take = |text: &[u8]| {
        let all_utf8 = simdutf8::basic::from_utf8(text).is_ok();
        splitter.each_row(text, |row, range, line| {
            let written = &text[range.clone()];
            if range.end == text.len() && dialect.scan_quotes(written).open {
                out.refuse(line, "a quote is never closed", written);
            } else if !all_utf8 && simdutf8::basic::from_utf8(written).is_err() {
                out.refuse(line, NOT_UTF8, written);
            } else if !dialect.fits(row) {
                out.refuse(line, &format!("it has {} cells, and the header has {width}", row.width()), written);
            } else if !dialect.is_header(row) {
                typing.take(dialect, row);
                dialect.write_row(row, &keys, &typing.row, out);
                out.end_line(line);
            }
        });
    };
    match piece.extent {
        Extent::Lines(_) => piece.blocks(take)?,
        _ => take(&piece.text),
    }
    Ok((splitter.lines, Seen { cells: typing.all, multiline: splitter.multiline }))
}

/// Each column's sorts of cell.
struct Typing {
    /// In the last row, unless there has been text.
    row: Vec<Cells>,
    all: Vec<Cells>,
    /// The columns that have had no text. It hides all else, so the others need not be looked at.
    open: Vec<usize>,
}

impl Typing {
    #[inline(always)]
    fn take(&mut self, dialect: &Dialect, row: &Row) {
        let mut has_text = false;
        for &at in &self.open {
            let plain = row.head(at).and_then(|(bytes, length)| Cells::of_plain_number(bytes, length));
            let sort = plain.unwrap_or_else(|| Cells::of(row.cell(at), dialect.delimiter));
            (self.row[at], self.all[at]) = (sort, self.all[at].with(sort));
            has_text |= sort == Cells::TEXT;
        }
        if has_text {
            self.open.retain(|at| self.row[*at] != Cells::TEXT);
        }
    }
}

impl Dialect {
    fn fits(&self, row: &Row) -> bool {
        row.width() >= self.columns.len() && (self.columns.len()..row.width()).all(|at| row.cell(at).is_empty())
    }

    /// Files that were joined end to end repeat it.
    fn is_header(&self, row: &Row) -> bool {
        self.columns.len() > 1 && row.cells().zip(self.names()).all(|(cell, name)| cell.trim_ascii() == name.as_bytes())
    }

    /// Each key comes with its column.
    fn write_row(&self, row: &Row, keys: &[(usize, String)], sorts: &[Cells], Writer { line, table, .. }: &mut Writer) {
        let line_start = line.len() as u32;
        line.push(b'{');
        for (at, key) in keys {
            line.extend(key.as_bytes());
            let (start, cell) = (line.len(), row.cell(*at));
            let token = if cell.is_empty() {
                Cells::EMPTY.write_bare(cell, line)
            } else if self.columns[*at].text || sorts[*at] == Cells::TEXT {
                write_string(cell, line);
                if line.len() - start == cell.len() + 2 { Token::String } else { Token::Escaped }
            } else {
                sorts[*at].write_bare(cell, line)
            };
            table.values.push((start as u32, line.len() as u32, token));
            line.push(b',');
        }
        line.pop_if(|last| *last == b',');
        line.push(b'}');
        table.lines.push((line_start, line.len() as u32));
    }
}
