//! Dates and times. Kernels compute in microseconds, whichever of the three types they are given or give.

mod arithmetic;
mod building;
mod parts;
mod span;
mod text;

use arrow::array::{Array, ArrayRef, AsArray, Float64Array, Int64Array};
use arrow::datatypes::{DataType, Date32Type, Int64Type, Time64MicrosecondType, TimestampMicrosecondType};
use leeway_values::Type;
use leeway_values::time::{MICROS_PER_DAY, Unit};

use crate::kernel::{Argument, Bound, Call, Date, Failure, Reader, Time, Timestamp, word};

pub fn bind(name: &str, arguments: &[Argument], returns: &Type) -> Bound {
    let groups = [span::bind, parts::bind, arithmetic::bind, building::bind, text::bind];
    groups.iter().find_map(|bind| bind(name, arguments, returns).transpose()).transpose()
}

/// A date, time or timestamp as microseconds. A time of day lies on the day of the epoch.
fn micros(array: &dyn Array) -> Result<Int64Array, String> {
    Ok(match array.data_type() {
        DataType::Date32 => {
            array.as_primitive::<Date32Type>().unary(|days| i64::from(days).saturating_mul(MICROS_PER_DAY))
        }
        DataType::Time64(_) => array.as_primitive::<Time64MicrosecondType>().reinterpret_cast::<Int64Type>(),
        DataType::Timestamp(..) => array.as_primitive::<TimestampMicrosecondType>().reinterpret_cast::<Int64Type>(),
        other => return Err(format!("{other} is no time")),
    })
}

fn read_micros(call: &Call, index: usize) -> Result<Reader<Int64Array>, String> {
    micros(call.argument(index)?).map(Reader::new)
}

/// An argument that is a whole number or a double.
fn read_number(call: &Call, index: usize) -> Result<Reader<Float64Array>, String> {
    match call.argument(index)?.as_primitive_opt::<Int64Type>() {
        Some(integers) => Ok(Reader::new(integers.unary(|integer| integer as f64))),
        None => call.double(index),
    }
}

/// A result of type `ty`, from each row's microseconds. A time of day wraps around midnight.
fn give(
    call: &mut Call,
    ty: &Type,
    mut micros: impl FnMut(usize) -> Option<Result<i64, Failure>>,
) -> Result<ArrayRef, String> {
    match ty {
        Type::Date => call.try_map(|row| Some(micros(row)?.map(|time| Date(time.div_euclid(MICROS_PER_DAY) as i32)))),
        Type::Time => call.try_map(|row| Some(micros(row)?.map(|time| Time(clock(time))))),
        _ => call.try_map(|row| Some(micros(row)?.map(Timestamp))),
    }
}

#[inline]
fn clock(time: i64) -> i64 {
    time.rem_euclid(MICROS_PER_DAY)
}

fn unit(arguments: &[Argument], index: usize) -> Result<Unit, String> {
    let name = word(arguments, index)?;
    Unit::parse(name).ok_or_else(|| format!("`{name}` is no unit of time; use one from MICROSECOND to YEAR"))
}

fn is_temporal(arguments: &[Argument], index: usize) -> bool {
    arguments.get(index).is_some_and(|argument| argument.ty.is_temporal())
}
