use arrow::array::{ArrowPrimitiveType, PrimitiveArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};

/// Notes which rows are null. Unlike Arrow's builder, it costs nothing for the others.
#[derive(Default)]
pub struct Nulls(Vec<u64>);

impl Nulls {
    #[inline]
    pub fn add(&mut self, row: usize) {
        if row / 64 >= self.0.len() {
            self.0.resize(2 * (row / 64) + 1, u64::MAX);
        }
        self.0[row / 64] &= !(1 << (row % 64));
    }

    /// The values, with the default for each null.
    #[inline]
    pub fn fill<T: Default>(&mut self, values: impl Iterator<Item = Option<T>>) -> Vec<T> {
        let or_default = |(row, value): (usize, Option<T>)| {
            value.unwrap_or_else(|| {
                self.add(row);
                T::default()
            })
        };
        values.enumerate().map(or_default).collect()
    }

    pub fn finish(mut self, rows: usize) -> Option<NullBuffer> {
        if self.0.is_empty() {
            return None;
        }
        self.0.resize(rows.div_ceil(64), u64::MAX);
        Some(BooleanBuffer::new(self.0.into_iter().map(u64::to_le).collect(), 0, rows).into())
    }
}

#[inline]
pub fn primitives<T: ArrowPrimitiveType>(values: impl Iterator<Item = Option<T::Native>>) -> PrimitiveArray<T> {
    let mut nulls = Nulls::default();
    let values = nulls.fill(values);
    let nulls = nulls.finish(values.len());
    PrimitiveArray::new(values.into(), nulls)
}
