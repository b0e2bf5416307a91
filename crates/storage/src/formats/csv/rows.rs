//! Divides text into rows and cells. A row with no quote is cut at its delimiters, and a library reads any other.

use std::io::{Cursor, SeekFrom};
use std::ops::Range;

use csv::ByteRecord;
use leeway_columns::{Simd, Work, run_fastest};
use memchr::memchr_iter;

use super::Dialect;

/// The library takes this much text at a time, and it mostly reads one row.
const BUFFER_BYTES: usize = 512;

impl Dialect {
    /// Calls `visit` with each row that is not empty, where it is written, and its line from 0.
    pub(super) fn each_row(&self, text: &[u8], mut visit: impl FnMut(&[&[u8]], Range<usize>, u32)) {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(self.delimiter).quoting(self.quoting).has_headers(false).flexible(true);
        let mut library = builder.buffer_capacity(BUFFER_BYTES).from_reader(Cursor::new(text));
        let marks = run_fastest(Marking { text, delimiter: self.delimiter });
        let (mut start, mut line, mut cells, mut record) = (0, 0, Vec::new(), ByteRecord::new());
        let mut give = |cells: &mut [&[u8]], range, line| {
            if self.padded {
                cells.iter_mut().for_each(|cell| *cell = cell.trim_ascii());
            }
            if cells.iter().any(|cell| !cell.trim_ascii().is_empty()) {
                visit(cells, range, line);
            }
        };
        while let Some(first) = text.get(start) {
            if matches!(first, b'\n' | b'\r') {
                (start, line) = (start + 1, line + u32::from(*first == b'\n'));
            } else if let Some(end) = self.cut(text, &marks, start, &mut cells) {
                give(&mut cells, start..end, line);
                start = end;
            } else {
                // Reading flexible rows of bytes from memory cannot fail.
                library.seek_raw(SeekFrom::Start(start as u64), csv::Position::new()).ok();
                if !library.read_byte_record(&mut record).unwrap_or(false) {
                    return;
                }
                let end = start + library.position().byte() as usize;
                give(&mut Vec::from_iter(&record), start..end, line);
                (start, line) = (end, line + memchr_iter(b'\n', &text[start..end]).count() as u32);
            }
        }
    }

    /// Gives the row's end, unless it has a quote, or may start with the byte-order mark of a file joined to this one.
    #[inline]
    fn cut<'a>(&self, text: &'a [u8], marks: &[u64], mut from: usize, cells: &mut Vec<&'a [u8]>) -> Option<usize> {
        let (mut word, mut bits) = (from / 64, marks[from / 64] & u64::MAX << (from % 64));
        cells.clear();
        (text[from] != 0xef).then_some(())?;
        loop {
            while bits == 0 {
                word += 1;
                bits = marks[word];
            }
            let at = word * 64 + bits.trailing_zeros() as usize;
            cells.push(&text[from..at]);
            match text.get(at) {
                Some(byte) if *byte == self.delimiter => (from, bits) = (at + 1, bits & (bits - 1)),
                None | Some(b'\n' | b'\r') => return Some(at),
                _ => return None,
            }
        }
    }
}

/// Gives a bit for each delimiter, quote and line end, and for the end of the text.
struct Marking<'a> {
    text: &'a [u8],
    delimiter: u8,
}

impl Work for Marking<'_> {
    type Output = Vec<u64>;

    #[inline(always)]
    fn run(self, simd: impl Simd) -> Vec<u64> {
        let codes =
            std::array::from_fn(|byte| [self.delimiter.min(127), b'"', b'\n', b'\r'].contains(&(byte as u8)).into());
        let ((words, rest), mut last) = (self.text.as_chunks(), [b'\n'; 64]);
        last[..rest.len()].copy_from_slice(rest);
        let mut marks = vec![0; words.len() + 1];
        for (bits, word) in marks.iter_mut().zip(words.iter().chain([&last])) {
            *bits = simd.planes(word, &codes)[0];
        }
        marks
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn the_rows_are_those_of_the_library() {
        let rng = &mut StdRng::seed_from_u64(1);
        for _ in 0..3000 {
            let pieces = ["a", "é", "word", " ", ";", ";", "\"", "\n", "\r\n", "\r"];
            let text: String = (0..rng.random_range(0..120)).map(|_| *pieces.choose(rng).unwrap()).collect();
            let dialect = Dialect { delimiter: b';', quoting: rng.random(), ..Dialect::default() };
            let mut found = Vec::new();
            dialect.each_row(text.as_bytes(), |row, range, line| {
                assert_eq!(line as usize, text[..range.start].matches('\n').count());
                found.push(ByteRecord::from(row));
            });
            let mut builder = csv::ReaderBuilder::new();
            builder.delimiter(b';').quoting(dialect.quoting).has_headers(false).flexible(true);
            let rows = builder.from_reader(text.as_bytes()).into_byte_records().map(Result::unwrap);
            let expected: Vec<_> = rows.filter(|row| !row.as_slice().trim_ascii().is_empty()).collect();
            assert_eq!(found, expected, "{text:?}");
        }
    }
}
