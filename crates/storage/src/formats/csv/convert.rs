//! A table's rows as NDJSON.

use super::rows::{Row, Splitter};
use super::{Cells, Dialect};
use crate::Result;
use crate::formats::records::{NOT_UTF8, Writer, write_string};
use crate::formats::{Extent, Piece};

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
    let key = |name: &str| wanted(name).then(|| format!("{}:", serde_json::json!(name)));
    let keys: Vec<_> = dialect.names().map(key).collect();
    let (mut splitter, mut cells) = (Splitter::new(dialect), vec![Cells::default(); keys.len()]);
    let mut take = |text: &[u8]| {
        let all_utf8 = simdutf8::basic::from_utf8(text).is_ok();
        splitter.each_row(text, |row, range, line| {
            let written = &text[range.clone()];
            if range.end == text.len() && dialect.scan_quotes(written).open {
                out.refuse(line, "a quote is never closed", written);
            } else if !all_utf8 && simdutf8::basic::from_utf8(written).is_err() {
                out.refuse(line, NOT_UTF8, written);
            } else if !dialect.fits(row) {
                out.refuse(line, &format!("it has {} cells, and the header has {}", row.width(), keys.len()), written);
            } else if !dialect.is_header(row) {
                dialect.write_row(row, &keys, &mut cells, &mut out.line);
                out.end_line(line);
            }
        });
    };
    match piece.extent {
        Extent::Lines(_) => piece.blocks(take)?,
        _ => take(&piece.text),
    }
    Ok((splitter.lines, Seen { cells, multiline: splitter.multiline }))
}

impl Dialect {
    fn fits(&self, row: &Row) -> bool {
        row.width() >= self.columns.len() && (self.columns.len()..row.width()).all(|at| row.cell(at).is_empty())
    }

    /// Files that were joined end to end repeat it.
    fn is_header(&self, row: &Row) -> bool {
        self.columns.len() > 1 && row.cells().zip(self.names()).all(|(cell, name)| cell.trim_ascii() == name.as_bytes())
    }

    fn write_row(&self, row: &Row, keys: &[Option<String>], seen: &mut [Cells], out: &mut Vec<u8>) {
        out.push(b'{');
        for (at, ((column, key), seen)) in self.columns.iter().zip(keys).zip(seen).enumerate() {
            let mut sort = Cells::TEXT;
            if *seen != Cells::TEXT {
                let plain = row.head(at).and_then(|(bytes, length)| Cells::of_plain_number(bytes, length));
                sort = plain.unwrap_or_else(|| Cells::of(row.cell(at), self.delimiter));
                *seen = seen.with(sort);
            }
            let Some(key) = key else { continue };
            out.extend(key.as_bytes());
            match row.cell(at) {
                [] => out.extend(b"null"),
                cell if column.text || sort == Cells::TEXT => write_string(cell, out),
                cell => sort.write_bare(cell, out),
            }
            out.push(b',');
        }
        out.pop_if(|last| *last == b',');
        out.push(b'}');
    }
}
