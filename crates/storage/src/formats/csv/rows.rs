//! Divides text into rows and cells. A row with no quote is cut at its delimiters, and a library reads any other.

use std::ops::Range;

use csv_core::ReadRecordResult;
use leeway_columns::{Codes, Simd, Work, run_fastest};
use memchr::memchr_iter;

use super::Dialect;

/// The bits of a byte's code: it ends a cell, and it ends the part of a row that can be cut.
const MARK: u8 = 1;
const STOP: u8 = 2;

pub struct Row<'a> {
    text: &'a [u8],
    /// Where each cell starts, and where one more would.
    starts: &'a [u32],
    /// How many bytes lie between each two.
    gap: u32,
    padded: bool,
}

impl<'a> Row<'a> {
    pub fn width(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    pub fn cell(&self, at: usize) -> &'a [u8] {
        let cell = &self.text[self.starts[at] as usize..(self.starts[at + 1] - self.gap) as usize];
        if self.padded { cell.trim_ascii() } else { cell }
    }

    pub fn cells(&self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.width()).map(|at| self.cell(at))
    }

    /// Eight bytes from a cell's start, and how long the cell is.
    #[inline(always)]
    pub fn head(&self, at: usize) -> Option<([u8; 8], u32)> {
        Some((*self.text[self.starts[at] as usize..].first_chunk()?, self.starts[at + 1] - self.gap - self.starts[at]))
    }
}

/// Keeps its memory from one text to the next.
pub struct Splitter {
    padded: bool,
    marks: Marks,
    quoted: QuotedRow,
    /// The line ends in the texts so far.
    pub lines: u32,
    /// Some cell held one.
    pub multiline: bool,
}

impl Splitter {
    pub fn new(dialect: &Dialect) -> Splitter {
        let mut codes = [0; _];
        // A byte past ASCII cannot be told from the others, so the library reads every row that has one.
        codes[usize::from(dialect.delimiter.min(127))] = if dialect.delimiter < 127 { MARK } else { MARK | STOP };
        for stop in [b'\n', b'\r'].into_iter().chain(dialect.quoting.then_some(b'"')) {
            codes[usize::from(stop)] = MARK | STOP;
        }
        let library = csv_core::ReaderBuilder::new().delimiter(dialect.delimiter).quoting(dialect.quoting).build();
        Splitter {
            padded: dialect.padded,
            marks: Marks { codes: codes.into(), starts: Vec::new(), stops: Vec::new() },
            quoted: QuotedRow { library, text: Vec::new(), starts: Vec::new() },
            lines: 0,
            multiline: false,
        }
    }

    /// Calls `visit` with each row that is not empty, where it is written, and its line from 0.
    pub fn each_row(&mut self, text: &[u8], mut visit: impl FnMut(&Row, Range<usize>, u32)) {
        run_fastest(Marking { text, marks: &mut self.marks });
        let (Marks { starts, stops, .. }, padded, mut first) = (&self.marks, self.padded, 0);
        for stop in stops.iter().map(|stop| *stop as usize) {
            if stop <= first {
                continue;
            }
            let (start, mut end, line) = (starts[first] as usize, starts[stop] as usize - 1, self.lines);
            // The library also drops the byte-order mark of a file that was joined to this one.
            let row = if matches!(text.get(end), None | Some(b'\n' | b'\r')) && text.get(start) != Some(&0xef) {
                self.lines += u32::from(text.get(end) == Some(&b'\n'));
                Row { text, starts: &starts[std::mem::replace(&mut first, stop)..=stop], gap: 1, padded }
            } else {
                end = start + self.quoted.read(&text[start..]);
                let row = Row { text: &self.quoted.text, starts: &self.quoted.starts, gap: 0, padded };
                self.lines += memchr_iter(b'\n', &text[start..end]).count() as u32;
                self.multiline |= row.text[..row.starts[row.width()] as usize].contains(&b'\n');
                first += starts[first..].iter().take_while(|start| (**start as usize) < end).count();
                row
            };
            if row.cells().any(|cell| !cell.trim_ascii().is_empty()) {
                visit(&row, start..end, line);
            }
        }
    }
}

/// A row without its quotes.
struct QuotedRow {
    library: csv_core::Reader,
    text: Vec<u8>,
    starts: Vec<u32>,
}

impl QuotedRow {
    /// Takes the first row of `text`, and tells how long that is as written.
    fn read(&mut self, text: &[u8]) -> usize {
        let (mut read, mut written, mut ends) = (0, 0, [0; 16]);
        self.library.reset();
        self.starts.clear();
        self.starts.push(0);
        loop {
            if self.text.len() == written {
                self.text.resize(2 * written + 1, 0);
            }
            let (outcome, taken, given, cells) =
                self.library.read_record(&text[read..], &mut self.text[written..], &mut ends);
            (read, written) = (read + taken, written + given);
            self.starts.extend(ends[..cells].iter().map(|end| *end as u32));
            if let ReadRecordResult::Record | ReadRecordResult::End = outcome {
                return read;
            }
        }
    }
}

/// The delimiters, quotes and line ends of a text, and its end.
struct Marks {
    codes: Codes,
    /// Zero, the place after each mark, and then anything.
    starts: Vec<u32>,
    /// Which of those follow a mark that is no delimiter.
    stops: Vec<u32>,
}

struct Marking<'a> {
    text: &'a [u8],
    marks: &'a mut Marks,
}

impl Work for Marking<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, simd: impl Simd) {
        let (Marks { codes, starts, stops }, (words, rest)) = (self.marks, self.text.as_chunks());
        let (mut last, mut count) = ([b'\n'; 64], 1);
        last[..rest.len()].copy_from_slice(rest);
        stops.clear();
        let words = words.iter().map(|word| (word, u64::MAX)).chain([(&last, u64::MAX >> (63 - rest.len()))]);
        for ((word, within), place) in words.zip((1..).step_by(64)) {
            let [marks, mut ends, ..] = simd.planes(word, codes).map(|plane| plane & within);
            if starts.len() < count + 64 {
                starts.resize(2 * count + 64, 0);
            }
            simd.places(marks, place, starts[count..].first_chunk_mut().expect("there is room"));
            while ends != 0 {
                stops.push(count as u32 + (marks & !ends & (ends - 1)).count_ones());
                ends &= ends - 1;
            }
            count += marks.count_ones() as usize;
        }
    }
}

#[cfg(test)]
mod tests {
    use csv::ByteRecord;
    use rand::prelude::*;

    use super::*;

    #[test]
    fn the_rows_are_those_of_the_library() {
        let rng = &mut StdRng::seed_from_u64(1);
        for _ in 0..3000 {
            let pieces = ["a", "é", "word", " ", ";", ";", "\"", "\n", "\r\n", "\r"];
            let text: String = (0..rng.random_range(0..120)).map(|_| *pieces.choose(rng).unwrap()).collect();
            let dialect = Dialect { delimiter: b';', quoting: rng.random(), ..Dialect::default() };
            let (mut found, mut splitter) = (Vec::new(), Splitter::new(&dialect));
            splitter.each_row(text.as_bytes(), |row, range, line| {
                assert_eq!(line as usize, text[..range.start].matches('\n').count());
                found.push(ByteRecord::from_iter(row.cells()));
            });
            let mut builder = csv::ReaderBuilder::new();
            builder.delimiter(b';').quoting(dialect.quoting).has_headers(false).flexible(true);
            let rows: Vec<_> = builder.from_reader(text.as_bytes()).into_byte_records().map(Result::unwrap).collect();
            assert_eq!(splitter.lines as usize, text.matches('\n').count());
            assert_eq!(splitter.multiline, rows.iter().any(|row| row.as_slice().contains(&b'\n')), "{text:?}");
            let expected: Vec<_> = rows.into_iter().filter(|row| !row.as_slice().trim_ascii().is_empty()).collect();
            assert_eq!(found, expected, "{text:?}");
        }
    }
}
