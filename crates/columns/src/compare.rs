//! Tests of each number in a column. Arrow's are compiled for the oldest processors, which cannot compare 64 bits at once.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use arrow::array::{Array, ArrowPrimitiveType, AsArray};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{Float64Type, Int64Type, TimestampMicrosecondType};

use crate::{Simd, Work, run_fastest};

/// Such as [`Ordering::is_le`].
pub type Wanted = fn(Ordering) -> bool;

/// The rows whose value compares with the one in `bound` in a `wanted` way. A null row may be among them, and the zeros
/// are equal. None unless both are whole numbers, doubles or times, and the bound is no null.
pub fn compare(values: &dyn Array, bound: &dyn Array, wanted: Wanted) -> Option<BooleanBuffer> {
    typed::<Int64Type>(values, bound, wanted)
        .or_else(|| typed::<Float64Type>(values, bound, wanted))
        .or_else(|| typed::<TimestampMicrosecondType>(values, bound, wanted))
}

fn typed<T: ArrowPrimitiveType>(values: &dyn Array, bound: &dyn Array, wanted: Wanted) -> Option<BooleanBuffer> {
    let (values, bound) = (values.as_primitive_opt::<T>()?.values(), bound.as_primitive_opt::<T>()?.iter().next()??);
    // Each comparison singles out one outcome, to take it or to leave it.
    let [less, equal, greater] = [Less, Equal, Greater].map(wanted);
    let (rows, is_taken) = if less == equal {
        (rows_where(values, |value| value > bound), greater)
    } else if equal == greater {
        (rows_where(values, |value| value < bound), less)
    } else {
        (rows_where(values, |value| value == bound), equal)
    };
    Some(if is_taken { rows } else { !&rows })
}

pub fn rows_where<T: Copy>(values: &[T], passes: impl Fn(T) -> bool) -> BooleanBuffer {
    BooleanBuffer::new(run_fastest(Testing(values, passes)).into(), 0, values.len())
}

struct Testing<'a, T, F>(&'a [T], F);

impl<T: Copy, F: Fn(T) -> bool> Testing<'_, T, F> {
    #[inline(always)]
    fn word(&self, values: &[T]) -> u64 {
        let mut word = 0;
        for (bit, value) in values.iter().enumerate() {
            word |= u64::from(self.1(*value)) << bit;
        }
        word
    }
}

impl<T: Copy, F: Fn(T) -> bool> Work for Testing<'_, T, F> {
    type Output = Vec<u64>;

    #[inline(always)]
    fn run(self, _: impl Simd) -> Vec<u64> {
        let (rounds, rest) = self.0.as_chunks::<64>();
        let mut words = vec![self.word(rest); rounds.len() + 1];
        for (word, round) in words.iter_mut().zip(rounds) {
            *word = self.word(round);
        }
        words
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::{Float64Array, Int64Array};

    use super::*;

    #[test]
    fn each_comparison_is_that_of_the_numbers() {
        use Ordering as O;
        let numbers = Vec::from_iter((0..150).map(|number| number * 7 % 5 - 2));
        let whole = Int64Array::from(numbers.clone());
        let doubles = Float64Array::from_iter_values(numbers.iter().map(|number| *number as f64));
        for wanted in [O::is_lt, O::is_le, O::is_eq, O::is_ne, O::is_ge, O::is_gt] {
            let expected = Some(numbers.iter().map(|number| wanted(number.cmp(&0))).collect());
            assert_eq!(compare(&whole, &Int64Array::from(vec![0]), wanted), expected);
            assert_eq!(compare(&doubles, &Float64Array::from(vec![-0.0]), wanted), expected);
            assert_eq!(compare(&whole, &Int64Array::from(vec![None]), wanted), None);
        }
    }
}
