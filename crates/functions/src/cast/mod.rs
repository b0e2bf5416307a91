//! Casts between all types.
//!
//! A cast goes by the array that it is given. A chunk of an `any` column arrives in the type that its own values have,
//! and gives what the `any` encoding of those values would.

mod geo;
mod nested;
mod scalar;
pub(crate) mod text;

#[cfg(test)]
mod tests;

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryBuilder, new_null_array};
use arrow::datatypes::{DataType, Float64Type, Int64Type};
use leeway_values::time_format::TimeFormat;
use leeway_values::{CastRule, Type, any};

use crate::kernel::{Call, Kernel, as_any, from_fn};
use crate::layout::arrow_type;
use scalar::{Scalar, each};

pub fn bind_cast(to: &Type, rule: &CastRule) -> Arc<dyn Kernel> {
    let rule = match rule {
        CastRule::Keep => Ok(Rule::Keep),
        CastRule::Format(format) => TimeFormat::parse(format).map(Rule::Format),
        CastRule::Text => Ok(Rule::Text),
        CastRule::Explicit => Ok(Rule::Explicit),
    };
    let to = to.clone();
    from_fn(move |call| {
        let earlier = call.failed.len();
        let result = cast(&call.array(0)?, &to, rule.as_ref()?, call.failed);
        call.failed[earlier..].sort_unstable();
        result
    })
}

/// A [`CastRule`] with its format compiled.
#[derive(PartialEq)]
pub(crate) enum Rule {
    Keep,
    Format(TimeFormat),
    Text,
    Explicit,
}

pub(crate) fn cast(array: &ArrayRef, to: &Type, rule: &Rule, failed: &mut Vec<usize>) -> Result<ArrayRef, String> {
    if array.logical_null_count() == array.len() {
        return Ok(new_null_array(&arrow_type(to), array.len()));
    }
    if holds(array, to) {
        return Ok(array.clone());
    }
    let call = &mut Call { args: std::slice::from_ref(array), rows: array.len(), failed };
    match to {
        Type::Any => call.write(|row, out| text::write_any(array, row, out)).map(as_any),
        Type::Rank => ranks(&cast(array, &Type::Any, rule, call.failed)?, any::rank),
        Type::Array(element) => nested::to_array(array, element, rule, call.failed),
        Type::Struct(members) => nested::to_struct(array, members, rule, call.failed),
        Type::String if *rule == Rule::Text => text::to_string(call, rule),
        _ => match nested::sole_elements(array, call.failed)? {
            Some(elements) => cast(&elements, to, rule, call.failed),
            None => to_scalar(call, to, rule),
        },
    }
}

/// Whether the array already is a `ty`.
fn holds(array: &ArrayRef, ty: &Type) -> bool {
    match (array.as_primitive_opt::<Int64Type>(), ty) {
        (Some(integers), Type::TinyInt | Type::SmallInt | Type::Int) => {
            let range = ty.whole_range();
            integers.values().iter().fold(true, |all, integer| all & range.contains(integer))
        }
        _ => !matches!(ty, Type::Array(_) | Type::Struct(_)) && *array.data_type() == arrow_type(ty),
    }
}

fn to_scalar(call: &mut Call, to: &Type, rule: &Rule) -> Result<ArrayRef, String> {
    let explicit = *rule == Rule::Explicit;
    match to {
        Type::String => text::to_string(call, rule),
        Type::Boolean => each(call, |value| value.boolean(explicit)),
        Type::TinyInt | Type::SmallInt | Type::Int | Type::BigInt => {
            let range = to.whole_range();
            each(call, |value| value.integer(explicit).filter(|integer| range.contains(integer)))
        }
        Type::Float | Type::Double => match call.args[0].as_primitive_opt::<Int64Type>() {
            Some(integers) if are_small(integers.values()) => {
                Ok(Arc::new(integers.unary::<_, Float64Type>(|integer| integer as f64)))
            }
            _ => each(call, |value| value.double(explicit)),
        },
        Type::Exact => each(call, |value| Some(value.number(explicit)?.key())),
        Type::Date => each(call, |value| value.date(rule)),
        Type::Time => each(call, |value| value.time(rule)),
        Type::Timestamp => each(call, |value| value.timestamp(rule)),
        Type::Ip => each(call, |value: Scalar| value.ip()),
        _ => each(call, |_| None::<bool>).map(|nulls| new_null_array(&arrow_type(to), nulls.len())),
    }
}

/// Whether a double surely holds each of them.
fn are_small(integers: &[i64]) -> bool {
    integers.iter().fold(0, |bits, integer| bits | integer.wrapping_add(1 << 52)) >> 53 == 0
}

/// A `rank` for each value of an `any` array, or null where `write` gives false.
pub(crate) fn ranks(values: &ArrayRef, write: impl Fn(&[u8], &mut Vec<u8>) -> bool) -> Result<ArrayRef, String> {
    let values = values.as_binary_view_opt().ok_or_else(|| unexpected(values.data_type()))?;
    let (mut keys, mut key) = (BinaryBuilder::with_capacity(values.len(), 0), Vec::new());
    for value in values {
        key.clear();
        keys.append_option(value.is_some_and(|value| write(value, &mut key)).then_some(&key));
    }
    Ok(Arc::new(keys.finish()))
}

fn unexpected(source: &DataType) -> String {
    format!("values held as {source} cannot be cast")
}
