use std::ops::Range;

use chrono::{Datelike, Months, NaiveDate};

use super::{MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, date_of, in_range, midnight};

const MICROS_PER_WEEK: i64 = 7 * MICROS_PER_DAY;

/// A length of time: what a span, an interval or a time modifier counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Micros(i64),
    /// Apart from days, since their buckets start on a Monday.
    Weeks(i64),
    Months(i64),
}

impl Unit {
    pub const DAY: Unit = Unit::Micros(MICROS_PER_DAY);

    /// Letter case matters only in `m`, a minute, and `M`, a month.
    pub fn parse(name: &str) -> Option<Unit> {
        Some(match name.to_ascii_lowercase().as_str() {
            _ if name == "M" => Unit::Months(1),
            "us" | "microsecond" | "microseconds" => Unit::Micros(1),
            "ms" | "millisecond" | "milliseconds" => Unit::Micros(1_000),
            "cs" => Unit::Micros(10_000),
            "ds" => Unit::Micros(100_000),
            "s" | "sec" | "secs" | "second" | "seconds" => Unit::Micros(MICROS_PER_SECOND),
            "m" | "min" | "mins" | "minute" | "minutes" => Unit::Micros(MICROS_PER_MINUTE),
            "h" | "hr" | "hrs" | "hour" | "hours" => Unit::Micros(MICROS_PER_HOUR),
            "d" | "day" | "days" => Unit::DAY,
            "w" | "wk" | "wks" | "week" | "weeks" => Unit::Weeks(1),
            "mon" | "month" | "months" => Unit::Months(1),
            "q" | "qtr" | "qtrs" | "quarter" | "quarters" => Unit::Months(3),
            "y" | "yr" | "yrs" | "year" | "years" => Unit::Months(12),
            _ => return None,
        })
    }

    #[inline]
    pub fn times(self, count: i64) -> Option<Unit> {
        Some(match self {
            Unit::Micros(micros) => Unit::Micros(micros.checked_mul(count)?),
            Unit::Weeks(weeks) => Unit::Weeks(weeks.checked_mul(count)?),
            Unit::Months(months) => Unit::Months(months.checked_mul(count)?),
        })
    }

    /// The length in microseconds, which months do not have.
    #[inline]
    pub fn width(self) -> Option<i64> {
        match self {
            Unit::Micros(micros) => Some(micros),
            Unit::Weeks(weeks) => weeks.checked_mul(MICROS_PER_WEEK),
            Unit::Months(_) => None,
        }
    }

    /// A day that the new month lacks becomes its last. None outside the years 0 to 9999.
    #[inline]
    pub fn add(self, count: i64, time: i64) -> Option<i64> {
        in_range(match self.times(count)? {
            Unit::Months(months) => {
                let (date, step) = (date_of(time)?, Months::new(months.unsigned_abs().try_into().ok()?));
                let moved = if months < 0 { date.checked_sub_months(step) } else { date.checked_add_months(step) };
                midnight(moved?) + time.rem_euclid(MICROS_PER_DAY)
            }
            fixed => time.checked_add(fixed.width()?)?,
        })
    }

    /// How many whole units lie between two times.
    #[inline]
    pub fn between(self, start: i64, end: i64) -> Option<i64> {
        let Unit::Months(length) = self else { return end.checked_sub(start)?.checked_div(self.width()?) };
        let (from, to) = (date_of(start)?, date_of(end)?);
        let within_month = |date: NaiveDate, time: i64| (date.day(), time.rem_euclid(MICROS_PER_DAY));
        let months = month_number(to) - month_number(from);
        let rest = within_month(to, end).cmp(&within_month(from, start)) as i64;
        (if rest == -months.signum() { months + rest } else { months }).checked_div(length)
    }

    /// The bucket of this length that holds a time. Buckets count from the epoch, or from the Monday before it.
    #[inline]
    pub fn bucket(self, time: i64) -> Option<Range<i64>> {
        let origin = match self {
            Unit::Micros(_) => 0,
            Unit::Weeks(_) => -3 * MICROS_PER_DAY,
            Unit::Months(length) => {
                let month = month_number(date_of(time)?);
                let first = month - month.checked_rem_euclid(length)?;
                return Some(month_start(first)?..month_start(first.saturating_add(length)).unwrap_or(i64::MAX));
            }
        };
        let width = self.width()?;
        let start = time.checked_sub(time.checked_sub(origin)?.checked_rem_euclid(width)?)?;
        Some(start..start.saturating_add(width))
    }
}

/// Months since the epoch.
fn month_number(date: NaiveDate) -> i64 {
    i64::from(date.year() - 1970) * 12 + i64::from(date.month0())
}

fn month_start(number: i64) -> Option<i64> {
    let year = i32::try_from(number.div_euclid(12) + 1970).ok()?;
    NaiveDate::from_ymd_opt(year, number.rem_euclid(12) as u32 + 1, 1).map(midnight)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::parse_timestamp;

    fn at(text: &str) -> i64 {
        parse_timestamp(text.as_bytes()).unwrap()
    }

    #[test]
    fn buckets_count_from_the_epoch() {
        for (count, unit, time, start) in [
            (15, "m", "2026-03-04 10:44", "2026-03-04 10:30"),
            (1, "h", "1969-12-31 23:30", "1969-12-31 23:00"),
            (1, "w", "2026-03-01 10:44", "2026-02-23"),
            (1, "M", "2026-03-04 10:44", "2026-03-01"),
            (1, "q", "1969-11-04 10:44", "1969-10-01"),
            (5, "years", "2029-03-04 10:44", "2025-01-01"),
        ] {
            let bucket = Unit::parse(unit).unwrap().times(count).unwrap().bucket(at(time)).unwrap();
            assert_eq!(bucket.start, at(start), "{count}{unit}");
        }
    }

    #[test]
    fn only_whole_months_count() {
        let month = Unit::Months(1);
        assert_eq!(month.add(1, at("2024-01-31 08:00")), Some(at("2024-02-29 08:00")));
        assert_eq!(month.add(i64::MAX, 0), None);
        assert_eq!(month.between(at("2024-01-15 08:00"), at("2024-03-15 07:59")), Some(1));
        assert_eq!(month.between(at("2024-03-15 08:00"), at("2024-01-15 08:00")), Some(-2));
        assert_eq!(month.between(at("2024-03-15 07:59"), at("2024-01-15 08:00")), Some(-1));
    }
}
