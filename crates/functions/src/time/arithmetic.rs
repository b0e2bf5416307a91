//! Moving times, and the distances between them.

use leeway_values::Type;
use leeway_values::time::{MICROS_PER_DAY, Unit, in_range};

use super::building::full_year;
use super::{clock, give, read_micros, unit};
use crate::kernel::{Argument, Bound, Failure, kernel};

pub fn bind(name: &str, arguments: &[Argument], returns: &Type) -> Bound {
    let returns = returns.clone();
    let unit_or_days = || if arguments.len() > 2 { unit(arguments, 2) } else { Ok(Unit::DAY) };
    match name {
        "adddate" | "date_add" => shift(0, unit_or_days()?, 1, returns),
        "subdate" | "date_sub" => shift(0, unit_or_days()?, -1, returns),
        "timestampadd" => shift(2, unit(arguments, 0)?, 1, returns),
        "date" | "time" | "timestamp" if arguments.len() == 1 => kernel(move |call| {
            let time = read_micros(call, 0)?;
            give(call, &returns, |row| time.get(row).map(Ok))
        }),
        "addtime" | "timestamp" => shift_by_clock(1, returns),
        "subtime" | "timediff" => shift_by_clock(-1, returns),
        "last_day" => kernel(move |call| {
            let time = read_micros(call, 0)?;
            give(call, &returns, |row| Some(Ok(Unit::Months(1).bucket(time.get(row)?)?.end - 1)))
        }),
        "datediff" => kernel(|call| {
            let (end, start) = (read_micros(call, 0)?, read_micros(call, 1)?);
            call.map(|row| Some(end.get(row)?.div_euclid(MICROS_PER_DAY) - start.get(row)?.div_euclid(MICROS_PER_DAY)))
        }),
        "timestampdiff" => {
            let unit = unit(arguments, 0)?;
            kernel(move |call| {
                let (start, end) = (read_micros(call, 1)?, read_micros(call, 2)?);
                call.map(|row| unit.between(start.get(row)?, end.get(row)?))
            })
        }
        "period_add" => kernel(|call| {
            let (period, months) = (call.integer(0)?, call.integer(1)?);
            call.map(|row| {
                let sum = months_in(period.get(row)?)?.checked_add(months.get(row)?)?;
                (0..120_000).contains(&sum).then(|| sum / 12 * 100 + sum % 12 + 1)
            })
        }),
        "period_diff" => kernel(|call| {
            let (end, start) = (call.integer(0)?, call.integer(1)?);
            call.map(|row| Some(months_in(end.get(row)?)? - months_in(start.get(row)?)?))
        }),
        _ => Ok(None),
    }
}

/// Moves the argument at `index` by as many units as the second argument says.
fn shift(index: usize, unit: Unit, sign: i64, returns: Type) -> Bound {
    kernel(move |call| {
        let (time, count) = (read_micros(call, index)?, call.integer(1)?);
        give(call, &returns, |row| {
            Some(unit.add(count.get(row)?.saturating_mul(sign), time.get(row)?).ok_or(Failure::Unfit))
        })
    })
}

/// Moves the first argument by the second's time of day.
fn shift_by_clock(sign: i64, returns: Type) -> Bound {
    kernel(move |call| {
        let (time, by) = (read_micros(call, 0)?, read_micros(call, 1)?);
        give(call, &returns, |row| {
            Some(in_range(time.get(row)?.saturating_add(sign * clock(by.get(row)?))).ok_or(Failure::Unfit))
        })
    })
}

/// The months from year 0 to a period, which is `YYMM` or `YYYYMM`.
fn months_in(period: i64) -> Option<i64> {
    let valid = (0..1_000_000).contains(&period) && (1..=12).contains(&(period % 100));
    valid.then(|| full_year(period / 100) * 12 + period % 100 - 1)
}
