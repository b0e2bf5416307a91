//! The arithmetic operators. A result that overflows is a failure; a division by zero is only null.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{Float64Type, Int64Type};
use leeway_values::Type;

use crate::kernel::{Argument, Bound, Call, Failure, Output, kernel};

pub fn bind(name: &str, arguments: &[Argument], returns: &Type) -> Bound {
    match name {
        "add" => operator(returns, Zero::Counts, i64::checked_add, |left, right| left + right),
        "subtract" => operator(returns, Zero::Counts, i64::checked_sub, |left, right| left - right),
        "multiply" => operator(returns, Zero::Counts, i64::checked_mul, |left, right| left * right),
        "divide" => {
            let fit = fitting(returns);
            operator(
                returns,
                Zero::GivesNull,
                move |left, right| fit(left.checked_div(right)?),
                |left, right| left / right,
            )
        }
        "mod" => {
            let remainder = |left: i64, right| (right != 0).then(|| left.wrapping_rem(right));
            operator(returns, Zero::GivesNull, remainder, decimal_remainder)
        }
        "span_number" => {
            let start = |value: i64, width| Some(value - value.checked_rem(width)?);
            operator(returns, Zero::GivesNull, start, |value, width| (value / width).floor() * width + 0.0)
        }
        "negate" => unary(returns, i64::checked_neg, |value| 0.0 - value),
        "sum" if returns.is_whole() => kernel(|call| total::<Int64Type>(call, i64::checked_add, Some)),
        "sum" => kernel(|call| total::<Float64Type>(call, |sum, next| Some(sum + next), finite)),
        "avg" => {
            let count = arguments.len() as f64;
            kernel(move |call| total::<Float64Type>(call, |sum, next| Some(sum + next), |sum| finite(sum / count)))
        }
        _ => Ok(None),
    }
}

/// What a zero on the right does.
#[derive(Clone, Copy, PartialEq)]
enum Zero {
    Counts,
    GivesNull,
}

pub(crate) fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

/// Keeps a whole number only if this type holds it.
pub(crate) fn fitting(ty: &Type) -> impl Fn(i64) -> Option<i64> + Copy + Send + Sync + use<> {
    let (least, greatest) = ty.whole_range().into_inner();
    move |value| (least..=greatest).contains(&value).then_some(value)
}

/// Numbers of up to six decimals are divided as they are written, so that `0.3 % 0.1` is 0.
fn decimal_remainder(left: f64, right: f64) -> f64 {
    const SCALE: f64 = 1e6;
    let units = |value: f64| Some((value * SCALE).round()).filter(|units| units.abs() < 1e15 && units / SCALE == value);
    units(left).zip(units(right)).map_or_else(|| left % right, |(left, right)| left % right / SCALE)
}

/// A function that keeps the kind of its number. None is an overflow.
pub(crate) fn unary(
    returns: &Type,
    whole: impl Fn(i64) -> Option<i64> + Send + Sync + 'static,
    fraction: impl Fn(f64) -> f64 + Send + Sync + 'static,
) -> Bound {
    if returns.is_whole() {
        return kernel(move |call| {
            let values = call.integer(0)?;
            call.try_map(|row| Some(whole(values.get(row)?).ok_or(Failure::Unfit)))
        });
    }
    kernel(move |call| {
        let values = call.double(0)?;
        call.map(|row| values.get(row).map(&fraction))
    })
}

fn operator(
    returns: &Type,
    zero: Zero,
    whole: impl Fn(i64, i64) -> Option<i64> + Send + Sync + 'static,
    fraction: impl Fn(f64, f64) -> f64 + Send + Sync + 'static,
) -> Bound {
    if returns.is_whole() {
        return kernel(move |call| binary::<Int64Type>(call, zero, &whole));
    }
    kernel(move |call| binary::<Float64Type>(call, zero, |left, right| finite(fraction(left, right))))
}

/// First a loop that ignores nulls and can be vectorized; only a batch with a bad pair is done again row by row.
fn binary<T: ArrowPrimitiveType<Native: Output>>(
    call: &mut Call,
    zero: Zero,
    apply: impl Fn(T::Native, T::Native) -> Option<T::Native>,
) -> Result<ArrayRef, String> {
    let (left, right) = (call.read::<PrimitiveArray<T>>(0)?, call.read::<PrimitiveArray<T>>(1)?);
    let (lefts, rights) = (left.array(), right.array());
    let mut all_fit = true;
    let mut note = |left, right| {
        let result = apply(left, right);
        all_fit &= result.is_some();
        result.unwrap_or_default()
    };
    let (values, nulls): (Vec<_>, _) = match (&lefts.values()[..], &rights.values()[..]) {
        (all, &[constant]) if rights.is_valid(0) => {
            (all.iter().map(|it| note(*it, constant)).collect(), lefts.nulls().cloned())
        }
        (&[constant], all) if lefts.is_valid(0) => {
            (all.iter().map(|it| note(constant, *it)).collect(), rights.nulls().cloned())
        }
        (first, second) if first.len() == second.len() => (
            first.iter().zip(second).map(|(left, right)| note(*left, *right)).collect(),
            NullBuffer::union(lefts.nulls(), rights.nulls()),
        ),
        _ => (Vec::new(), None),
    };
    if all_fit && values.len() == call.rows {
        return Ok(Arc::new(PrimitiveArray::<T>::new(values.into(), nulls)));
    }
    call.try_map(|row| {
        let right = right.get(row).filter(|right| zero == Zero::Counts || *right != T::Native::default())?;
        Some(apply(left.get(row)?, right).ok_or(Failure::Unfit))
    })
}

fn total<T: ArrowPrimitiveType<Native: Output>>(
    call: &mut Call,
    add: impl Fn(T::Native, T::Native) -> Option<T::Native>,
    finish: impl Fn(T::Native) -> Option<T::Native>,
) -> Result<ArrayRef, String> {
    let terms = call.rest::<PrimitiveArray<T>>(0)?;
    call.try_map(|row| {
        let mut sum = Some(T::Native::default());
        for term in &terms {
            let term = term.get(row)?;
            sum = sum.and_then(|sum| add(sum, term));
        }
        Some(sum.and_then(&finish).ok_or(Failure::Unfit))
    })
}
