use std::sync::LazyLock;

use chrono::Datelike;

use super::{MICROS_PER_DAY, Template, Unit, date_of, from_epoch, midnight, parse_timestamp};
use crate::number::Number;

/// The time that a time modifier names: `now`, a date, an epoch number, or steps from now such as `-1d@d+8h`.
pub fn relative(text: &str, now: i64) -> Option<i64> {
    static MONTH_FIRST: LazyLock<Template> = LazyLock::new(|| Template::posix("%m/%d/%Y:%H:%M:%S"));
    let text = text.trim();
    let bytes = text.as_bytes();
    parse_timestamp(bytes)
        .or_else(|| MONTH_FIRST.read(bytes)?.time())
        .or_else(|| from_epoch(Number::parse(bytes)?))
        .or_else(|| walk(text, now))
        .or_else(|| {
            let (anchor, steps) = text.split_once("||")?;
            walk(&format!("now{steps}"), parse_timestamp(anchor.as_bytes())?)
        })
}

fn walk(text: &str, mut time: i64) -> Option<i64> {
    const MARKS: [char; 4] = ['+', '-', '@', '/'];
    let (start, mut steps) = text.split_at(text.find(MARKS).unwrap_or(text.len()));
    if text.is_empty() || !["", "now", "now()"].iter().any(|word| word.eq_ignore_ascii_case(start)) {
        return None;
    }
    while let Some((mark, rest)) = steps.split_at_checked(1) {
        let step;
        (step, steps) = rest.split_at(rest.find(MARKS).unwrap_or(rest.len()));
        time = match mark {
            "+" => offset(step, 1, time)?,
            "-" => offset(step, -1, time)?,
            _ => snap(step, time)?,
        };
    }
    Some(time)
}

fn offset(step: &str, sign: i64, time: i64) -> Option<i64> {
    let (count, unit) = step.split_at(step.find(|c: char| !c.is_ascii_digit())?);
    let count = if count.is_empty() { 1 } else { count.parse().ok()? };
    Unit::parse(unit)?.add(sign * count, time)
}

/// `w0` to `w7` go back to a day of the week, of which both 0 and 7 are Sunday.
fn snap(unit: &str, time: i64) -> Option<i64> {
    let &[b'w' | b'W', weekday @ b'0'..=b'7'] = unit.as_bytes() else {
        return Some(Unit::parse(unit)?.bucket(time)?.start);
    };
    let date = date_of(time)?;
    let days_back = (date.weekday().num_days_from_sunday() + 7 - u32::from(weekday - b'0')) % 7;
    Some(midnight(date) - i64::from(days_back) * MICROS_PER_DAY)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modifiers_name_times() {
        let now = parse_timestamp(b"2025-05-28 14:28:34").unwrap();
        for (text, time) in [
            ("NOW()", "2025-05-28 14:28:34"),
            ("-3d+2y", "2027-05-25 14:28:34"),
            ("+1d@m", "2025-05-29 14:28"),
            ("-3M+1y@M", "2026-02-01"),
            ("+1d@month-10h", "2025-04-30 14:00"),
            ("now-h/h", "2025-05-28 13:00"),
            ("@w", "2025-05-26"),
            ("@w0", "2025-05-25"),
            ("@w3", "2025-05-28"),
            ("@q", "2025-04-01"),
            ("07/01/2014:00:30:00", "2014-07-01 00:30"),
            ("1754020061.5", "2025-08-01 03:47:41.5"),
        ] {
            assert_eq!(relative(text, now), parse_timestamp(time.as_bytes()), "{text}");
        }
        for text in ["", "soon", "-1x", "@", "7d", "-é", "+99999999999y"] {
            assert_eq!(relative(text, now), None, "{text}");
        }
    }
}
