use std::sync::Arc;

use arrow::array::{
    Array, ArrayAccessor, ArrayRef, BinaryViewArray, BooleanArray, Date32Array, Float64Array, Int64Array,
    StringViewArray, StringViewBuilder, Time64MicrosecondArray, TimestampMicrosecondArray, UInt32Array,
};
use leeway_columns::slices;

use super::{Failure, Output};

/// The longest text that a function may build.
pub const MAX_TEXT_BYTES: usize = 1 << 28;

/// One batch of one call: readers of its arguments, and ways to build its result row by row.
pub struct Call<'a> {
    pub args: &'a [ArrayRef],
    pub rows: usize,
    pub failed: &'a mut Vec<usize>,
}

/// An argument's values by row, whether it is a column or a constant.
pub struct Reader<A> {
    array: A,
    /// Zero for a constant, so that every row reads its one value.
    mask: usize,
}

impl<A: Array> Reader<A> {
    pub fn new(array: A) -> Reader<A> {
        Reader { mask: if array.len() == 1 { 0 } else { usize::MAX }, array }
    }

    #[inline]
    pub fn get<'a>(&'a self, row: usize) -> Option<<&'a A as ArrayAccessor>::Item>
    where
        &'a A: ArrayAccessor,
    {
        self.position(row).map(|position| ArrayAccessor::value(&&self.array, position))
    }

    /// Where the row's value is in [`Reader::array`], unless it is null.
    #[inline]
    pub fn position(&self, row: usize) -> Option<usize> {
        Some(row & self.mask).filter(|position| self.array.is_valid(*position))
    }

    pub fn array(&self) -> &A {
        &self.array
    }
}

impl Call<'_> {
    pub fn argument(&self, index: usize) -> Result<&ArrayRef, String> {
        self.args.get(index).ok_or_else(|| format!("argument {} is missing", index + 1))
    }

    /// An argument with a value for every row, even if it is a constant.
    pub fn array(&self, index: usize) -> Result<ArrayRef, String> {
        match self.argument(index)? {
            array if array.len() == self.rows => Ok(array.clone()),
            constant => arrow::compute::take(constant, &UInt32Array::from_value(0, self.rows), None)
                .map_err(|error| error.to_string()),
        }
    }

    pub fn read<A: Array + Clone + 'static>(&self, index: usize) -> Result<Reader<A>, String> {
        let array = self.argument(index)?;
        let typed = array.as_any().downcast_ref().cloned().map(Reader::new);
        typed.ok_or_else(|| format!("argument {} cannot be {}", index + 1, array.data_type()))
    }

    /// An argument that may be left out.
    pub fn optional<A: Array + Clone + 'static>(&self, index: usize) -> Result<Option<Reader<A>>, String> {
        (index < self.args.len()).then(|| self.read(index)).transpose()
    }

    /// Every argument from `first` on.
    pub fn rest<A: Array + Clone + 'static>(&self, first: usize) -> Result<Vec<Reader<A>>, String> {
        (first..self.args.len()).map(|index| self.read(index)).collect()
    }

    pub fn boolean(&self, index: usize) -> Result<Reader<BooleanArray>, String> {
        self.read(index)
    }

    pub fn integer(&self, index: usize) -> Result<Reader<Int64Array>, String> {
        self.read(index)
    }

    pub fn integer_or(&self, index: usize, default: i64) -> Result<Reader<Int64Array>, String> {
        Ok(self.optional(index)?.unwrap_or_else(|| Reader::new(vec![default].into())))
    }

    pub fn double(&self, index: usize) -> Result<Reader<Float64Array>, String> {
        self.read(index)
    }

    pub fn text(&self, index: usize) -> Result<Reader<StringViewArray>, String> {
        self.read(index)
    }

    pub fn text_or(&self, index: usize, default: &str) -> Result<Reader<StringViewArray>, String> {
        Ok(self.optional(index)?.unwrap_or_else(|| Reader::new(vec![default].into())))
    }

    pub fn any(&self, index: usize) -> Result<Reader<BinaryViewArray>, String> {
        self.read(index)
    }

    pub fn date(&self, index: usize) -> Result<Reader<Date32Array>, String> {
        self.read(index)
    }

    pub fn time(&self, index: usize) -> Result<Reader<Time64MicrosecondArray>, String> {
        self.read(index)
    }

    pub fn timestamp(&self, index: usize) -> Result<Reader<TimestampMicrosecondArray>, String> {
        self.read(index)
    }

    /// The result from each row's value. None is null.
    pub fn map<T: Output>(&self, value: impl FnMut(usize) -> Option<T>) -> Result<ArrayRef, String> {
        Ok(T::collect((0..self.rows).map(value)))
    }

    /// The result from each text of the first argument.
    pub fn map_text<T: Output>(&self, mut value: impl FnMut(&str) -> Option<T>) -> Result<ArrayRef, String> {
        let texts = self.text(0)?;
        self.map(|row| value(texts.get(row)?))
    }

    /// A part of each text of an argument. Nothing is copied.
    pub fn slice(&self, index: usize, mut part: impl FnMut(usize, &str) -> Option<&str>) -> Result<ArrayRef, String> {
        let texts = self.text(index)?;
        let parts = (0..self.rows).map(|row| {
            let position = texts.position(row)?;
            Some((position, part(row, texts.array.value(position))?))
        });
        Ok(Arc::new(slices(&texts.array, parts)))
    }

    /// As [`Call::map`], for rows that can fail.
    pub fn try_map<T: Output>(
        &mut self,
        mut value: impl FnMut(usize) -> Option<Result<T, Failure>>,
    ) -> Result<ArrayRef, String> {
        let mut mistake = None;
        let array = T::collect((0..self.rows).map(|row| self.settle(row, value(row)?, &mut mistake)));
        mistake.map_or(Ok(array), Err)
    }

    /// A text result, written row by row into one reused buffer. None is null.
    pub fn write(&mut self, mut write: impl FnMut(usize, &mut String) -> Option<()>) -> Result<ArrayRef, String> {
        self.try_write(|row, text| write(row, text).map(Ok))
    }

    /// As [`Call::write`], for rows that can fail.
    pub fn try_write(
        &mut self,
        mut write: impl FnMut(usize, &mut String) -> Option<Result<(), Failure>>,
    ) -> Result<ArrayRef, String> {
        let (mut texts, mut text, mut mistake) = (StringViewBuilder::with_capacity(self.rows), String::new(), None);
        for row in 0..self.rows {
            text.clear();
            let written = write(row, &mut text).and_then(|outcome| self.settle(row, outcome, &mut mistake));
            if text.len() > MAX_TEXT_BYTES {
                return Err(format!("a function may build a text of at most {MAX_TEXT_BYTES} bytes"));
            }
            texts.append_option(written.map(|()| &text));
        }
        mistake.map_or_else(|| Ok(Arc::new(texts.finish()) as ArrayRef), Err)
    }

    #[inline]
    fn settle<T>(&mut self, row: usize, outcome: Result<T, Failure>, mistake: &mut Option<String>) -> Option<T> {
        match outcome {
            Ok(value) => return Some(value),
            Err(Failure::Unfit) => self.failed.push(row),
            Err(Failure::Mistake(message)) => _ = mistake.get_or_insert(message),
        }
        None
    }
}
