//! Builds one column in the narrowest type that holds its values so far, and widens it when another sort turns up.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryViewArray, NullArray, NullBufferBuilder, StringViewArray};
use arrow::datatypes::{DataType, TimeUnit};
use leeway_columns::Views;
use leeway_values::{Kinds, Type};

use super::words::{self, to_double};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    Null,
    Boolean,
    Integer,
    Double,
    Timestamp,
    String,
    Any,
}

pub struct Builder {
    verbatim: bool,
    kinds: Kinds,
    layout: Layout,
    /// The rows up to the last value.
    rows: usize,
    /// The runs of rows among them that have no value.
    gaps: Vec<Range<u32>>,
    /// The values, in the layouts of fixed width.
    words: Vec<i64>,
    /// Those values as `any`, each followed by a newline, in case the column turns out mixed.
    written: Vec<u8>,
    views: Views,
}

impl Builder {
    pub fn new(verbatim: bool) -> Builder {
        let (gaps, words, written, views) = Default::default();
        Builder { verbatim, kinds: Kinds::NONE, layout: Layout::Null, rows: 0, gaps, words, written, views }
    }

    /// Gives a later row the value that `text[any]` encodes, whose `kinds` and `word` are as `classify` tells them.
    #[inline(always)]
    pub fn push(&mut self, row: u32, mut kinds: Kinds, word: i64, text: &str, any: Range<usize>) {
        if self.verbatim && word == 0 && text.as_bytes()[any.start] == b'-' {
            kinds |= Kinds::FRACTION; // No integer is written `-0`.
        }
        if self.kinds | kinds != self.kinds {
            self.widen(kinds);
        }
        if row as usize != self.rows {
            self.skip_to(row as usize);
        }
        self.rows += 1;
        if matches!(self.layout, Layout::String | Layout::Any) {
            return self.views.push_from(text, any.start + usize::from(self.layout == Layout::String)..any.end);
        }
        let is_promoted = (self.layout == Layout::Double) & !kinds.has(Kinds::FRACTION);
        self.words.push(if is_promoted { to_double(word) } else { word });
        let end = self.written.len() + any.len();
        match text.as_bytes()[any.start..].first_chunk::<32>() {
            // A copy of fixed length needs no call.
            Some(padded) if any.len() <= padded.len() => self.written.extend_from_slice(padded),
            _ => self.written.extend_from_slice(&text.as_bytes()[any]),
        }
        self.written.truncate(end);
        self.written.push(b'\n');
    }

    /// Ends a column of `rows` rows, and makes ready for another.
    pub fn finish(&mut self, rows: usize) -> ArrayRef {
        self.skip_to(rows);
        let nulls = self.nulls().finish();
        let array: ArrayRef = match self.layout {
            Layout::Null => Arc::new(NullArray::new(rows)),
            Layout::Boolean => words::array(&DataType::Boolean, self.words.clone(), nulls),
            Layout::Integer => words::array(&DataType::Int64, self.words.clone(), nulls),
            Layout::Double => words::array(&DataType::Float64, self.words.clone(), nulls),
            Layout::Timestamp => {
                words::array(&DataType::Timestamp(TimeUnit::Microsecond, None), self.words.clone(), nulls)
            }
            Layout::String => Arc::<StringViewArray>::new(self.views.finish(nulls)),
            Layout::Any => Arc::<BinaryViewArray>::new(self.views.finish(nulls)),
        };
        (self.kinds, self.layout, self.rows) = (Kinds::NONE, Layout::Null, 0);
        self.gaps.clear();
        self.words.clear();
        self.written.clear();
        array
    }

    #[inline]
    fn skip_to(&mut self, row: usize) {
        self.gaps.push(self.rows as u32..row as u32);
        self.rows = row;
        match self.layout {
            Layout::Null => {}
            Layout::String | Layout::Any => self.views.pad(row),
            _ => self.words.resize(row, 0),
        }
    }

    fn nulls(&self) -> NullBufferBuilder {
        let mut nulls = NullBufferBuilder::new(self.rows);
        for gap in self.gaps.iter().filter(|gap| !gap.is_empty()) {
            nulls.append_n_non_nulls(gap.start as usize - nulls.len());
            nulls.append_n_nulls(gap.len());
        }
        nulls.append_n_non_nulls(self.rows - nulls.len());
        nulls
    }

    #[cold]
    fn widen(&mut self, kinds: Kinds) {
        self.kinds |= kinds;
        let layout = match self.kinds.scalar_type() {
            Type::Boolean => Layout::Boolean,
            Type::BigInt => Layout::Integer,
            Type::Double if !self.verbatim && !self.kinds.has(Kinds::OVER_64_BITS) => Layout::Double,
            Type::Timestamp if !self.verbatim => Layout::Timestamp,
            _ if self.kinds.only(Kinds::STRINGS) => Layout::String,
            _ => Layout::Any,
        };
        match (std::mem::replace(&mut self.layout, layout), layout) {
            (old, new) if old == new || old == Layout::Null => {}
            (Layout::Integer, Layout::Double) => self.words.iter_mut().for_each(|word| *word = to_double(*word)),
            (Layout::String, _) => self.mark_strings(),
            _ => self.restore_text(),
        }
    }

    fn mark_strings(&mut self) {
        let strings: StringViewArray = self.views.finish(None);
        let mut marked = String::from('"');
        for text in strings.iter().flatten() {
            marked.truncate(1);
            marked.push_str(text);
            self.views.push(&marked);
        }
    }

    fn restore_text(&mut self) {
        let nulls = self.nulls();
        let written = str::from_utf8(&self.written).expect("numbers, booleans and times are ASCII");
        let mut start = 0;
        let rows = (0..self.rows).filter(|row| nulls.is_valid(*row));
        for (row, end) in rows.zip(memchr::memchr_iter(b'\n', &self.written)) {
            self.views.pad(row);
            self.views.push_from(written, start + usize::from(self.layout == Layout::String)..end);
            start = end + 1;
        }
    }
}
