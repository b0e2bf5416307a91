//! Times made from numbers, and moved between zones.

use std::ops::Range;

use chrono::NaiveDate;
use leeway_values::Type;
use leeway_values::time::{
    MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, Unit, Zone, in_range, midnight,
    parse_timestamp,
};

use super::{give, is_temporal, read_micros, read_number};
use crate::kernel::{Argument, Bound, Call, Compiled, Failure, Time, Timestamp, kernel};

/// From the start of year 0.
pub const DAYS_TO_EPOCH: i64 = 719_528;

/// MySQL's range of Unix times, which ends in January 3001.
const UNIX_TIMES: Range<i64> = 0..32_536_771_200 * MICROS_PER_SECOND;

pub fn bind(name: &str, arguments: &[Argument], returns: &Type) -> Bound {
    let (returns, temporal) = (returns.clone(), is_temporal(arguments, 0));
    match name {
        "time_to_micros" => kernel(|call| Ok(std::sync::Arc::new(super::micros(&call.array(0)?)?))),
        "micros_to_time" => kernel(move |call| {
            let micros = call.double(0)?;
            give(call, &returns, |row| Some(Ok(micros.get(row)?.round() as i64)))
        }),
        "makedate" => kernel(move |call| {
            let (year, day) = (call.double(0)?, call.double(1)?);
            give(call, &returns, |row| {
                let (year, day) = (year.get(row)?.round() as i32, day.get(row)?.round() as i64);
                let new_year = NaiveDate::from_yo_opt(if year == 0 { 2000 } else { year }, 1);
                let date = || Unit::DAY.add(day - 1, midnight(new_year?));
                (year >= 0 && day > 0).then(|| date().ok_or(Failure::Unfit))
            })
        }),
        "maketime" => kernel(|call| {
            let (hour, minute, second) = (call.double(0)?, call.double(1)?, call.double(2)?);
            call.try_map(|row| make_time(hour.get(row)?.round(), minute.get(row)?.round(), second.get(row)?))
        }),
        "from_days" => kernel(move |call| {
            let days = call.integer(0)?;
            give(call, &returns, |row| {
                Some(Unit::DAY.add(days.get(row)?, -DAYS_TO_EPOCH * MICROS_PER_DAY).ok_or(Failure::Unfit))
            })
        }),
        "sec_to_time" => kernel(move |call| {
            let seconds = read_number(call, 0)?;
            give(call, &returns, |row| Some(Ok(to_micros(seconds.get(row)? % 86_400.0))))
        }),
        "from_unixtime" if arguments.len() == 1 => kernel(|call| {
            let seconds = read_number(call, 0)?;
            call.map(|row| from_unix_time(seconds.get(row)?).map(Timestamp))
        }),
        "unix_timestamp" if temporal => kernel(|call| {
            let time = read_micros(call, 0)?;
            call.map(|row| to_unix_time(time.get(row)?))
        }),
        "unix_timestamp" => kernel(|call| {
            let digits = read_number(call, 0)?;
            call.map(|row| {
                let digits = digits.get(row).filter(|digits| *digits >= 10_000.0)?;
                let fraction = if digits < 1e8 { 0 } else { to_micros(digits.fract()) };
                to_unix_time(from_digits(digits as i64)? + fraction)
            })
        }),
        "convert_tz" => {
            let (from, to) = (zone(arguments, 1)?, zone(arguments, 2)?);
            kernel(move |call| {
                let (local, from, to) = (local_times(call, temporal)?, from.read(call)?, to.read(call)?);
                call.map(|row| {
                    let (time, own_zone) = local(row)?;
                    convert(time, own_zone.or(*from.get(row)?)?, (*to.get(row)?)?)
                })
            })
        }
        "datetime" if arguments.len() == 1 => kernel(move |call| {
            let local = local_times(call, temporal)?;
            call.map(|row| Some(Timestamp(local(row)?.0)))
        }),
        "datetime" => {
            let to = zone(arguments, 1)?;
            kernel(move |call| {
                let (local, to) = (local_times(call, temporal)?, to.read(call)?);
                call.map(|row| {
                    let (time, own_zone) = local(row)?;
                    convert(time, own_zone.unwrap_or(Zone::UTC), (*to.get(row)?)?)
                })
            })
        }
        _ => Ok(None),
    }
}

pub fn from_unix_time(seconds: f64) -> Option<i64> {
    Some(to_micros(seconds)).filter(|time| seconds.is_finite() && UNIX_TIMES.contains(time))
}

fn to_unix_time(time: i64) -> Option<f64> {
    UNIX_TIMES.contains(&time).then(|| time as f64 / 1e6)
}

fn to_micros(seconds: f64) -> i64 {
    (seconds as i64).saturating_mul(MICROS_PER_SECOND).saturating_add((seconds.fract() * 1e6).round() as i64)
}

/// A year of two digits lies between 1970 and 2069.
pub fn full_year(year: i64) -> i64 {
    match year {
        ..70 => year + 2000,
        70..100 => year + 1900,
        _ => year,
    }
}

/// The time that a number's digits spell: `YYMMDD` or `YYYYMMDD`, and perhaps `hhmmss`.
pub fn from_digits(digits: i64) -> Option<i64> {
    let (date, time) = match digits {
        0..100_000_000 => (digits, 0),
        100_000_000..100_000_000_000_000 => (digits / 1_000_000, digits % 1_000_000),
        _ => return None,
    };
    let date = NaiveDate::from_ymd_opt(full_year(date / 10_000) as i32, date as u32 / 100 % 100, date as u32 % 100)?;
    let Time(time) = make_time((time / 10_000) as f64, (time / 100 % 100) as f64, (time % 100) as f64)?.ok()?;
    Some(midnight(date) + time)
}

fn make_time(hour: f64, minute: f64, second: f64) -> Option<Result<Time, Failure>> {
    let fits = hour < 24.0 && minute < 60.0 && second < 60.0;
    let time = || {
        let within_minute = to_micros(second).min(MICROS_PER_MINUTE - 1);
        Time(hour as i64 * MICROS_PER_HOUR + minute as i64 * MICROS_PER_MINUTE + within_minute)
    };
    (hour >= 0.0 && minute >= 0.0 && second >= 0.0).then(|| fits.then(time).ok_or(Failure::Unfit))
}

/// A text that names no zone makes the result null.
fn zone(arguments: &[Argument], index: usize) -> Result<Compiled<Option<Zone>>, String> {
    Compiled::new(arguments, index, |name| Ok(Zone::parse_for_conversion(name.as_bytes())))
}

/// Each row's time on the clock, and the zone that its text names, if it does.
type LocalTimes = Box<dyn Fn(usize) -> Option<(i64, Option<Zone>)>>;

fn local_times(call: &Call, temporal: bool) -> Result<LocalTimes, String> {
    if temporal {
        let time = read_micros(call, 0)?;
        return Ok(Box::new(move |row| Some((time.get(row)?, None))));
    }
    let texts = call.text(0)?;
    Ok(Box::new(move |row| {
        let text = texts.get(row)?.as_bytes();
        match (10..text.len()).find(|at| matches!(text[*at], b'+' | b'-' | b'Z')) {
            Some(at) => Some((parse_timestamp(&text[..at])?, Some(Zone::parse_for_conversion(&text[at..])?))),
            None => Some((parse_timestamp(text)?, None)),
        }
    }))
}

fn convert(time: i64, from: Zone, to: Zone) -> Option<Timestamp> {
    in_range(to.to_local(from.to_utc(time)?)?).map(Timestamp)
}
