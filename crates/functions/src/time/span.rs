//! `span_time(time, n, unit[, origin])`: the start of a time's bucket.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Int64Array, TimestampMicrosecondArray};
use leeway_values::Type;
use leeway_values::time::Unit;

use super::{give, micros, read_micros, unit};
use crate::TIME_ZONE;
use crate::kernel::{Argument, Bound, Reader, kernel};

pub fn bind(name: &str, arguments: &[Argument], returns: &Type) -> Bound {
    if name != "span_time" {
        return Ok(None);
    }
    let (unit, returns) = (unit(arguments, 2)?, returns.clone());
    let length = move |count: i64| unit.times(count).filter(|_| count > 0);
    match (arguments[1].constant.as_ref().and_then(|count| count.as_integer()), arguments.len()) {
        (Some(count), 3) => {
            let fits = |length: &Unit| length.bucket(0).is_some();
            let length = length(count).filter(fits).ok_or_else(|| format!("a span cannot be {count} units long"))?;
            kernel(move |call| {
                let starts = starts(&micros(&call.array(0)?)?, length);
                if returns == Type::Timestamp {
                    let starts: TimestampMicrosecondArray = starts.reinterpret_cast();
                    return Ok(Arc::new(starts.with_timezone(TIME_ZONE)) as ArrayRef);
                }
                let starts = Reader::new(starts);
                give(call, &returns, |row| starts.get(row).map(Ok))
            })
        }
        (_, count) => kernel(move |call| {
            let (time, counts) = (read_micros(call, 0)?, call.integer(1)?);
            let origin = (count > 3).then(|| read_micros(call, 3)).transpose()?;
            give(call, &returns, |row| {
                let (time, length) = (time.get(row)?, length(counts.get(row)?)?);
                let Some(origin) = &origin else { return Some(Ok(length.bucket(time)?.start)) };
                time.checked_sub(time.checked_sub(origin.get(row)?)?.rem_euclid(length.width()?)).map(Ok)
            })
        }),
    }
}

/// Logs come nearly in order, so a time is mostly in the bucket of the one before it, and needs no division.
fn starts(times: &Int64Array, length: Unit) -> Int64Array {
    let mut bucket = 0..0;
    let starts = times.values().iter().map(|time| {
        if !bucket.contains(time) {
            bucket = length.bucket(*time).unwrap_or(*time..*time);
        }
        bucket.start
    });
    Int64Array::new(starts.collect(), times.nulls().cloned())
}
