//! Times as microseconds since the Unix epoch in UTC: ISO 8601 and epoch numbers here, the calendar in the modules.

mod relative;
pub mod template;
mod unit;
mod week;
mod zone;

use chrono::NaiveDate;

pub use relative::relative;
pub use template::{Reading, Template};
pub use unit::Unit;
pub use week::WeekMode;
pub use zone::Zone;

use crate::number::Number;

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
pub const MICROS_PER_HOUR: i64 = 3_600 * MICROS_PER_SECOND;
pub const MICROS_PER_DAY: i64 = 86_400 * MICROS_PER_SECOND;
/// After which the calendar repeats.
pub const DAYS_PER_400_YEARS: i64 = 146_097;

/// A date with a time, after `T` or a space, in UTC unless it has an offset. Digits past a microsecond are dropped.
#[inline]
pub fn parse_date_time(text: &[u8]) -> Option<i64> {
    let (date, [b'T' | b't' | b' ', rest @ ..]) = text.split_at_checked(10)? else { return far_date_time(text) };
    let (time, zone) = clock(rest)?;
    Some(i64::from(parse_date(date)?) * MICROS_PER_DAY + time - offset(zone)?)
}

/// With a signed year of six digits, as a time from Parquet may need.
#[inline]
fn far_date_time(text: &[u8]) -> Option<i64> {
    let ([sign @ (b'+' | b'-'), y0, y1, y2, y3, y4, y5], rest) = text.split_first_chunk()? else { return None };
    let years = i64::from(pair(*y0, *y1)? * 10_000 + pair(*y2, *y3)? * 100 + pair(*y4, *y5)?);
    let year = if *sign == b'-' { -years } else { years };
    let near = parse_date_time(&[(2000 + year.rem_euclid(400)).to_string().as_bytes(), rest].concat())?;
    let cycles = i128::from(year.div_euclid(400) - 2000 / 400);
    (i128::from(near) + cycles * i128::from(DAYS_PER_400_YEARS * MICROS_PER_DAY)).try_into().ok()
}

/// A date with a time, or a date alone.
pub fn parse_timestamp(text: &[u8]) -> Option<i64> {
    parse_date_time(text).or_else(|| Some(i64::from(parse_date(text)?) * MICROS_PER_DAY))
}

/// `2026-03-01`, as days since the epoch.
#[inline]
pub fn parse_date(text: &[u8]) -> Option<i32> {
    let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1] = text else { return None };
    let year = pair(y0, y1)? * 100 + pair(y2, y3)?;
    Some(NaiveDate::from_ymd_opt(year as i32, pair(m0, m1)?, pair(d0, d1)?)?.to_epoch_days())
}

/// `09:30`, with optional seconds and fraction, as microseconds since midnight.
pub fn parse_time(text: &[u8]) -> Option<i64> {
    clock(text).and_then(|(micros, rest)| rest.is_empty().then_some(micros))
}

/// An epoch number whose size decides its unit: seconds, milliseconds, microseconds or nanoseconds.
#[inline]
pub fn from_epoch(number: Number) -> Option<i64> {
    let size = number.to_integer().map_or_else(|| number.nearest_double().abs() as u64, i64::unsigned_abs);
    let nanos_per_unit = match size {
        ..100_000_000_000 => 1_000_000_000,
        100_000_000_000..100_000_000_000_000 => 1_000_000,
        100_000_000_000_000..100_000_000_000_000_000 => 1_000,
        _ => 1,
    };
    from_epoch_in(number, nanos_per_unit)
}

/// An epoch number in a known unit. None outside the years 0 to 9999.
#[inline]
pub fn from_epoch_in(number: Number, nanos_per_unit: i64) -> Option<i64> {
    let micros = match number {
        Number::Integer(units) if nanos_per_unit >= 1_000 => units.checked_mul(nanos_per_unit / 1_000)?,
        Number::Integer(units) => units.div_euclid(1_000 / nanos_per_unit),
        other => (other.nearest_double() * (nanos_per_unit as f64 / 1e3)).round() as i64,
    };
    in_range(micros)
}

/// The time, if it lies in the years 0 to 9999.
#[inline]
pub fn in_range(micros: i64) -> Option<i64> {
    (-719_528 * MICROS_PER_DAY..2_932_897 * MICROS_PER_DAY).contains(&micros).then_some(micros)
}

#[inline]
pub fn date_of(micros: i64) -> Option<NaiveDate> {
    NaiveDate::from_epoch_days(micros.div_euclid(MICROS_PER_DAY) as i32)
}

#[inline]
pub fn midnight(date: NaiveDate) -> i64 {
    i64::from(date.to_epoch_days()) * MICROS_PER_DAY
}

#[inline]
fn pair(tens: u8, ones: u8) -> Option<u32> {
    let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
    (tens < 10 && ones < 10).then(|| u32::from(tens) * 10 + u32::from(ones))
}

/// The time of day that opens `text`, and what follows it.
#[inline]
fn clock(text: &[u8]) -> Option<(i64, &[u8])> {
    let [h0, h1, b':', m0, m1, rest @ ..] = text else { return None };
    let minutes = pair(*h0, *h1).filter(|hour| *hour < 24)? * 60 + pair(*m0, *m1).filter(|minute| *minute < 60)?;
    let [b':', s0, s1, rest @ ..] = rest else { return Some((i64::from(minutes) * 60 * MICROS_PER_SECOND, rest)) };
    let micros = i64::from(minutes * 60 + pair(*s0, *s1).filter(|second| *second < 60)?) * MICROS_PER_SECOND;
    let [b'.' | b',', rest @ ..] = rest else { return Some((micros, rest)) };
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let weighted = rest[..digits].iter().zip([100_000, 10_000, 1_000, 100, 10, 1]);
    let fraction: i64 = weighted.map(|(digit, weight)| i64::from(digit - b'0') * weight).sum();
    (digits > 0).then_some((micros + fraction, &rest[digits..]))
}

#[inline]
fn offset(zone: &[u8]) -> Option<i64> {
    let (sign, hours, minutes) = match *zone {
        [] | [b'Z' | b'z'] => return Some(0),
        [sign, h0, h1] => (sign, pair(h0, h1)?, 0),
        [sign, h0, h1, m0, m1] | [sign, h0, h1, b':', m0, m1] => (sign, pair(h0, h1)?, pair(m0, m1)?),
        _ => return None,
    };
    let micros = (hours <= 18 && minutes < 60).then(|| i64::from(hours * 60 + minutes) * 60 * MICROS_PER_SECOND)?;
    match sign {
        b'+' => Some(micros),
        b'-' => Some(-micros),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MARCH: i64 = 1_772_323_200 * MICROS_PER_SECOND;

    #[test]
    fn iso_spellings_agree() {
        for text in ["2026-03-01", "2026-03-01 00:00", "2026-03-01T01:00:00+01:00", "2026-02-28T23:30:00.000-0030"] {
            assert_eq!(parse_timestamp(text.as_bytes()), Some(MARCH), "{text}");
        }
        assert_eq!(parse_date_time(b"2026-03-01T00:00:00.000001999Z"), Some(MARCH + 1));
        for text in ["2026-03-01", "2026-02-30T00:00:00", "2026-03-01T24:00:00", "2026-03-01 00:00:00 boot"] {
            assert_eq!(parse_date_time(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn a_year_may_be_expanded() {
        assert_eq!(parse_date_time(b"+002026-03-01T00:00:00Z"), Some(MARCH));
        assert_eq!(parse_date_time(b"+294247-01-10T04:00:54.775807Z"), Some(i64::MAX));
        assert_eq!(parse_date_time(b"-000001-12-31T00:00:00Z"), Some(-719_529 * MICROS_PER_DAY));
        assert_eq!(parse_date_time(b"+999999-01-01T00:00:00Z"), None);
    }

    #[test]
    fn size_decides_the_epoch_unit() {
        for units in [MARCH / 1_000_000, MARCH / 1_000, MARCH, MARCH * 1_000] {
            assert_eq!(from_epoch(Number::Integer(units)), Some(MARCH));
        }
        assert_eq!(from_epoch(Number::Fraction(1_772_323_200.5)), Some(MARCH + 500_000));
        assert_eq!(from_epoch(Number::Fraction(1e300)), None);
    }
}
