//! Finding a table's delimiter and header from its first rows.

use std::collections::{BTreeMap, HashSet};

use csv::ByteRecord;
use leeway_values::time::parse_timestamp;
use memchr::memchr_iter;

use super::rows::Splitter;
use super::{Cells, Column, Dialect, quoted_end};
use crate::formats::lines;
use crate::formats::writer::NOT_UTF8;

const DELIMITERS: [u8; 4] = *b",\t;|";
const SAMPLE_ROWS: usize = 100;

impl Dialect {
    /// `likely` is the delimiter that the file's name suggests.
    pub fn sniff(text: &[u8], likely: u8) -> Result<Dialect, String> {
        Table::best(text, likely).dialect()
    }

    /// For a file whose name says nothing: only a regular table under plain names counts as one.
    pub fn evident(text: &[u8]) -> Option<Dialect> {
        let table = Table::best(text, b',');
        let [(header, _), rest @ ..] = &table.rows[..] else { return None };
        let is_name = |cell: &[u8]| {
            matches!(cell, [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'@', ..])
                && cell.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_@.- ".contains(byte))
        };
        let is_new = |(at, name)| rest.iter().all(|(row, _)| row.get(at) != Some(name));
        let regular = header.len() > 1 && !rest.is_empty() && rest.iter().all(|(row, _)| row.len() == header.len());
        (regular && header.iter().all(is_name) && header.iter().enumerate().all(is_new))
            .then(|| table.dialect().ok())?
    }
}

/// The first rows, as one delimiter divides them.
struct Table {
    dialect: Dialect,
    /// Each with where it ends.
    rows: Vec<(ByteRecord, usize)>,
    /// The commonest number of cells above one, and how many rows have it.
    width: usize,
    regular_rows: usize,
}

impl Table {
    fn best(text: &[u8], likely: u8) -> Table {
        // A spreadsheet may open with a line such as `sep=;`.
        if let Some(&[b's', b'e', b'p', b'=', delimiter]) = lines::each(text).next() {
            let mut table = Table::new(text, delimiter);
            table.rows.drain(..table.rows.len().min(1));
            return table;
        }
        let others = DELIMITERS.into_iter().filter(|&other| other != likely).map(|other| Table::new(text, other));
        others.fold(Table::new(text, likely), |best, other| if other.score() > best.score() { other } else { best })
    }

    fn new(text: &[u8], delimiter: u8) -> Table {
        let quoting = delimiter != b'\t' || quotes_are_regular(text);
        let mut dialect = Dialect { delimiter, quoting, ..Dialect::default() };
        let (mut rows, mut widths, mut splitter) = (Vec::new(), BTreeMap::new(), Splitter::new(&dialect));
        splitter.each_row(text, |row, range, _| {
            if rows.len() < SAMPLE_ROWS {
                rows.push((ByteRecord::from_iter(row.cells()), range.end));
                *widths.entry(row.width()).or_insert(0) += usize::from(row.width() > 1);
            }
        });
        dialect.by_line = !splitter.multiline && rows.last().is_some_and(|(_, end)| text[*end..].contains(&b'\n'));
        let (width, regular_rows) = widths.into_iter().max_by_key(|(_, rows)| *rows).unwrap_or_default();
        let mut table = Table { dialect, rows, width, regular_rows };
        // Delimiters inside the cells of a single column divide only some rows, or leave its name looking like a title.
        let is_irregular = regular_rows * 2 < table.rows.len() && table.header() != Some(0);
        let opens_with_a_name = table.rows.first().is_some_and(|(row, _)| row.len() == 1 && !row[0].contains(&b' '))
            && lines::each(text).nth(1).is_some_and(|line| !line.is_empty());
        if is_irregular || opens_with_a_name && !table.is_surely_header(1) {
            (table.width, table.regular_rows) = (1, 0);
        }
        table
    }

    fn score(&self) -> (bool, usize, usize) {
        let has_header = self.header().is_some_and(|header| self.rows[header].0.len() > 1);
        (has_header, self.regular_rows, if has_header { self.width } else { 0 })
    }

    /// The first row that is no title, if it can be a header.
    fn header(&self) -> Option<usize> {
        let is_title = |(row, _): &(ByteRecord, usize)| {
            let filled = row.iter().enumerate().filter(|(_, cell)| !cell.trim_ascii().is_empty());
            filled.map(|(at, _)| at).max() == Some(0) || row.as_slice().starts_with(b"# ")
        };
        let titles = if self.width > 1 { self.rows.iter().take_while(|row| is_title(row)).count() } else { 0 };
        let header = if titles == self.rows.len() { 0 } else { titles };
        // A narrow or sparse row is a title too, if a sure header follows.
        let is_sparse = |row: &ByteRecord| row.iter().filter(|cell| cell.is_empty()).count() * 2 >= row.len();
        let full = self.rows.iter().position(|(row, _)| row.len() >= self.width && !is_sparse(row));
        let header = full.filter(|&full| full > header && self.is_surely_header(full)).unwrap_or(header);
        let is_value = |(cell, below): (&[u8], Cells)| {
            parse_timestamp(cell).is_some() || below.are_numbers() && self.sort_of(cell).are_numbers()
        };
        (!self.rows.get(header)?.0.iter().zip(self.cells_below(header)).any(is_value)).then_some(header)
    }

    /// Whether a row is all labels, above some column of numbers.
    fn is_surely_header(&self, at: usize) -> bool {
        self.rows.get(at).is_some_and(|(row, _)| row.iter().all(|cell| self.sort_of(cell) == Cells::TEXT))
            && self.cells_below(at).any(Cells::are_numbers)
    }

    fn sort_of(&self, cell: &[u8]) -> Cells {
        Cells::of(cell, self.dialect.delimiter)
    }

    /// What the cells of each column are, below a header.
    fn cells_below(&self, header: usize) -> impl Iterator<Item = Cells> {
        let width = self.rows.get(header).map_or(0, |(row, _)| row.len());
        (0..width).map(move |column| {
            let cells = self.rows.iter().skip(header + 1).filter_map(|(row, _)| row.get(column));
            cells.map(|cell| self.sort_of(cell)).fold(Cells::default(), Cells::with)
        })
    }

    fn dialect(&self) -> Result<Dialect, String> {
        if self.rows.is_empty() {
            return Ok(self.dialect.clone());
        }
        let at = self.header().ok_or("it has no header: its first row holds numbers or dates, not column names")?;
        let (header, header_end) = &self.rows[at];
        let mut taken = HashSet::new();
        let mut columns = Vec::new();
        for (position, cell) in header.iter().enumerate() {
            let name = str::from_utf8(cell).map_err(|_| NOT_UTF8)?.trim();
            // No column may hide another.
            let mut name = if name.is_empty() { format!("column_{}", position + 1) } else { name.to_owned() };
            while !taken.insert(name.clone()) {
                name = format!("{name}_{}", position + 1);
            }
            columns.push(Column { name, text: false });
        }
        let is_unused = |at: usize| self.rows.iter().all(|(row, _)| row.get(at).is_none_or(<[u8]>::is_empty));
        columns.truncate((0..header.len()).rfind(|&at| !is_unused(at)).map_or(0, |last| last + 1));
        let padded = header.len() > 1 && header.iter().skip(1).all(|cell| cell.starts_with(b" "));
        let dialect = Dialect { padded, columns, header_end: *header_end, ..self.dialect.clone() };
        Ok(dialect.typed(self.cells_below(at)))
    }
}

/// Many writers of TSV quote nothing, so there a cell such as `"GET /" 200` keeps its quotes.
fn quotes_are_regular(text: &[u8]) -> bool {
    let is_edge = |byte: Option<&u8>| byte.is_none_or(|byte| b"\t\r\n".contains(byte));
    let mut closed = 0;
    memchr_iter(b'"', text).all(|quote| {
        if quote < closed || !is_edge(text[..quote].last()) {
            return true;
        }
        closed = quoted_end(text, quote).unwrap_or(text.len());
        is_edge(text.get(closed))
    })
}
