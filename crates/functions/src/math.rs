//! The mathematical functions. Outside its domain a function gives null.

use std::f64::consts::{E, PI};

use arrow::array::ArrayRef;
use leeway_values::Type;

use crate::arithmetic::{finite, fitting, unary};
use crate::kernel::{Argument, Bound, Call, Failure, kernel};

pub fn bind(name: &str, arguments: &[Argument], returns: &Type) -> Bound {
    match (name, arguments.len()) {
        ("abs", _) => {
            let fit = fitting(returns);
            unary(returns, move |value| fit(value.checked_abs()?), f64::abs)
        }
        ("ceil", _) => unary(returns, Some, |value| value.ceil() + 0.0),
        ("floor", _) => unary(returns, Some, f64::floor),
        ("sign", _) => {
            unary(returns, |value| Some(value.signum()), |value| if value == 0.0 { 0.0 } else { value.signum() })
        }
        ("round", _) => to_places(returns, Rounding::HalfUp),
        ("truncate", _) => to_places(returns, Rounding::Down),
        ("rint", _) => partial(|value| value.round_ties_even() + 0.0),
        ("sqrt", _) => partial(f64::sqrt),
        ("ln", _) | ("log", 1) => partial(f64::ln),
        ("log", _) => partial_of_two(|base, value| if base > 0.0 { value.ln() / base.ln() } else { f64::NAN }),
        ("log2", _) => partial(f64::log2),
        ("log10", _) => partial(f64::log10),
        ("cbrt", _) => partial(f64::cbrt),
        ("degrees", _) => partial(f64::to_degrees),
        ("radians", _) => partial(f64::to_radians),
        ("sin", _) => partial(f64::sin),
        ("cos", _) => partial(f64::cos),
        ("tan", _) => partial(f64::tan),
        ("acos", _) => partial(f64::acos),
        ("asin", _) => partial(f64::asin),
        ("atan", 1) => partial(f64::atan),
        ("atan" | "atan2", _) => partial_of_two(f64::atan2),
        ("exp", _) => unbounded(f64::exp),
        ("expm1", _) => unbounded(f64::exp_m1),
        ("sinh", _) => unbounded(f64::sinh),
        ("cosh", _) => unbounded(f64::cosh),
        ("cot", _) => unbounded(|value| 1.0 / value.tan()),
        ("pow", _) => kernel(power),
        ("e", _) => kernel(|call| call.map(|_| Some(E))),
        ("pi", _) => kernel(|call| call.map(|_| Some(PI))),
        ("rand", 0) => kernel(|call| call.map(|_| Some(rand::random::<f64>()))),
        ("rand", _) => kernel(|call| {
            let seeds = call.integer(0)?;
            call.map(|row| seeds.get(row).map(seeded))
        }),
        _ => Ok(None),
    }
}

fn partial(function: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Bound {
    kernel(move |call| {
        let values = call.double(0)?;
        call.map(|row| finite(function(values.get(row)?)))
    })
}

fn partial_of_two(function: fn(f64, f64) -> f64) -> Bound {
    kernel(move |call| {
        let (first, second) = (call.double(0)?, call.double(1)?);
        call.map(|row| finite(function(first.get(row)?, second.get(row)?)))
    })
}

/// A function whose result can overflow.
fn unbounded(function: fn(f64) -> f64) -> Bound {
    kernel(move |call| {
        let values = call.double(0)?;
        call.try_map(|row| Some(finite(function(values.get(row)?)).ok_or(Failure::Unfit)))
    })
}

fn power(call: &mut Call) -> Result<ArrayRef, String> {
    let (bases, exponents) = (call.double(0)?, call.double(1)?);
    call.try_map(|row| {
        let base = bases.get(row)?;
        let power = base.powf(exponents.get(row)?);
        if power.is_infinite() && base != 0.0 { Some(Err(Failure::Unfit)) } else { finite(power).map(Ok) }
    })
}

/// The first number of Java's generator, seeded as OpenSearch seeds it.
fn seeded(seed: i64) -> f64 {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;
    let step = |state: u64| state.wrapping_mul(MULTIPLIER).wrapping_add(11) & ((1 << 48) - 1);
    let seed = seed as i32;
    let first = step(i64::from(seed ^ (seed << 16)) as u64 ^ MULTIPLIER);
    (((first >> 22) << 27) + (step(first) >> 21)) as f64 / (1_u64 << 53) as f64
}

#[derive(Clone, Copy, PartialEq)]
enum Rounding {
    HalfUp,
    Down,
}

fn to_places(returns: &Type, rounding: Rounding) -> Bound {
    if returns.is_whole() {
        let fit = fitting(returns);
        return kernel(move |call| {
            let (values, places) = (call.integer(0)?, call.integer_or(1, 0)?);
            call.try_map(|row| {
                Some(round_whole(values.get(row)?, places.get(row)?, rounding).and_then(fit).ok_or(Failure::Unfit))
            })
        });
    }
    kernel(move |call| {
        let (values, places) = (call.double(0)?, call.integer_or(1, 0)?);
        call.map(|row| Some(round_fraction(values.get(row)?, places.get(row)?, rounding)))
    })
}

fn round_whole(value: i64, places: i64, rounding: Rounding) -> Option<i64> {
    let unit = 10_i128.pow(places.clamp(-20, 0).unsigned_abs() as u32);
    let nudge = if rounding == Rounding::HalfUp { i128::from(value.signum()) * (unit / 2) } else { 0 };
    i64::try_from((i128::from(value) + nudge) / unit * unit).ok()
}

pub(crate) fn round_half_up(value: f64, places: i64) -> f64 {
    round_fraction(value, places, Rounding::HalfUp)
}

/// Rounds the decimal that the double stands for, as Java does: 2.675 lies just below its tie, and still gives 2.68.
fn round_fraction(value: f64, places: i64, rounding: Rounding) -> f64 {
    let scale = 10_f64.powi(places.unsigned_abs().min(308) as i32);
    let unscale = |units: f64| if places < 0 { units * scale } else { units / scale };
    let units = if places < 0 { value.abs() / scale } else { value.abs() * scale };
    if units >= 1.0 / f64::EPSILON {
        return value;
    }
    let (below, threshold) = match rounding {
        Rounding::HalfUp => (units.floor(), 0.5),
        Rounding::Down => (units.round() - 1.0, 1.0),
    };
    let rounded = if value.abs() >= unscale(below + threshold) { below + 1.0 } else { below };
    finite(unscale(rounded)).map_or(value, |magnitude| magnitude.copysign(value) + 0.0)
}
