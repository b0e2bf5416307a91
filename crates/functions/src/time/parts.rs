//! Numbers read off a time.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use chrono::{Datelike, NaiveDate};
use leeway_values::Type;
use leeway_values::time::{MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, WeekMode, date_of};

use super::building::{DAYS_TO_EPOCH, from_digits};
use super::{clock, is_temporal, micros, read_micros};
use crate::kernel::{Argument, Bound, Failure, kernel, word};

type Part = fn(i64) -> i64;

/// The parts of `extract` that `DAY_SECOND` and its like run together, each with the power of ten that holds it.
const RUN: [(&str, i64, Part); 5] = [
    ("DAY", 100, day),
    ("HOUR", 100, hour),
    ("MINUTE", 100, minute),
    ("SECOND", 100, second),
    ("MICROSECOND", 1_000_000, microsecond),
];

pub fn bind(name: &str, arguments: &[Argument], _: &Type) -> Bound {
    match name {
        "year" => part(0, year),
        "quarter" => part(0, quarter),
        "month" => part(0, month),
        "day" => part(0, day),
        "dayofyear" => part(0, |time| date(time).ordinal().into()),
        "dayofweek" => part(0, |time| (weekday(time) + 1) % 7 + 1),
        "weekday" => part(0, weekday),
        "hour" => part(0, hour),
        "minute" => part(0, minute),
        "minute_of_day" => part(0, |time| clock(time) / MICROS_PER_MINUTE),
        "second" => part(0, second),
        "microsecond" => part(0, microsecond),
        "time_to_sec" => part(0, |time| clock(time) / MICROS_PER_SECOND),
        "to_days" => part(0, |time| time.div_euclid(MICROS_PER_DAY) + DAYS_TO_EPOCH),
        "to_seconds" if is_temporal(arguments, 0) => part(0, seconds_since_year_zero),
        "to_seconds" => kernel(|call| {
            let digits = call.integer(0)?;
            call.map(|row| from_digits(digits.get(row)?).map(seconds_since_year_zero))
        }),
        "week" => week(WeekMode::week),
        "yearweek" => week(|mode, date| {
            let (year, week) = mode.year_and_week(date);
            year * 100 + week
        }),
        "extract" => extract(&word(arguments, 0)?.to_ascii_uppercase()),
        _ => Ok(None),
    }
}

fn extract(name: &str) -> Bound {
    match name {
        "YEAR" => part(1, year),
        "QUARTER" => part(1, quarter),
        "MONTH" => part(1, month),
        "YEAR_MONTH" => part(1, |time| year(time) * 100 + month(time)),
        "WEEK" => part(1, |time| date(time).iso_week().week().into()),
        "HOUR" => part(1, hour),
        "MINUTE" => part(1, minute),
        _ => {
            let (first, last) = name.split_once('_').unwrap_or((name, name));
            let position = |wanted| RUN.iter().position(|(name, ..)| *name == wanted);
            let run = position(first).zip(position(last)).filter(|(first, last)| first <= last);
            let (first, last) =
                run.ok_or_else(|| format!("`{name}` is no part of a time, as HOUR or DAY_MINUTE is"))?;
            part(1, move |time| RUN[first..=last].iter().fold(0, |run, (_, size, part)| run * size + part(time)))
        }
    }
}

fn part(index: usize, of: impl Fn(i64) -> i64 + Send + Sync + 'static) -> Bound {
    kernel(move |call| {
        let parts: Int64Array = micros(&call.array(index)?)?.unary(&of);
        Ok(Arc::new(parts) as ArrayRef)
    })
}

fn week(number: fn(WeekMode, NaiveDate) -> i64) -> Bound {
    kernel(move |call| {
        let (time, mode) = (read_micros(call, 0)?, call.integer_or(1, 0)?);
        call.try_map(|row| {
            let (date, mode) = (date_of(time.get(row)?)?, mode.get(row)?);
            let mode = WeekMode::new(mode).ok_or_else(|| Failure::Mistake(format!("week mode {mode} is not 0 to 7")));
            Some(mode.map(|mode| number(mode, date)))
        })
    })
}

/// The slot of a null may hold anything, so this cannot fail.
fn date(time: i64) -> NaiveDate {
    date_of(time).unwrap_or_default()
}

fn year(time: i64) -> i64 {
    date(time).year().into()
}

fn quarter(time: i64) -> i64 {
    date(time).quarter().into()
}

fn month(time: i64) -> i64 {
    date(time).month().into()
}

fn day(time: i64) -> i64 {
    date(time).day().into()
}

/// Monday is 0.
fn weekday(time: i64) -> i64 {
    (time.div_euclid(MICROS_PER_DAY) + 3).rem_euclid(7)
}

fn hour(time: i64) -> i64 {
    clock(time) / MICROS_PER_HOUR
}

fn minute(time: i64) -> i64 {
    time.rem_euclid(MICROS_PER_HOUR) / MICROS_PER_MINUTE
}

fn second(time: i64) -> i64 {
    time.rem_euclid(MICROS_PER_MINUTE) / MICROS_PER_SECOND
}

fn microsecond(time: i64) -> i64 {
    time.rem_euclid(MICROS_PER_SECOND)
}

fn seconds_since_year_zero(time: i64) -> i64 {
    time.div_euclid(MICROS_PER_SECOND) + DAYS_TO_EPOCH * 86_400
}
