use chrono::{Datelike, NaiveDate};

use super::{Digits, Field, Item, MONTHS, Template, WEEKDAYS};
use crate::time::{MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, WeekMode, date_of};

impl Template {
    /// Appends a time's text. None, with nothing written, if the calendar does not reach it.
    pub fn write(&self, time: i64, text: &mut String) -> Option<()> {
        let date = date_of(time)?;
        for item in &self.items {
            match *item {
                Item::Literal(letter) => text.push(letter),
                Item::Number(field, digits) => write_number(field.of(date, time), digits, text),
                Item::Fraction(digits) => {
                    let nanos = time.rem_euclid(MICROS_PER_SECOND) * 1_000;
                    write_number(nanos / 10_i64.pow(9 - digits.most as u32), digits, text);
                }
                Item::MonthName(length) => text.push_str(length.of(MONTHS[date.month0() as usize])),
                Item::WeekdayName(length) => text.push_str(length.of(WEEKDAYS[Field::Weekday.of(date, time) as usize])),
                Item::Meridiem => text.push_str(if Field::Hour.of(date, time) < 12 { "AM" } else { "PM" }),
                Item::DaySuffix => text.push_str(match date.day() {
                    1 | 21 | 31 => "st",
                    2 | 22 => "nd",
                    3 | 23 => "rd",
                    _ => "th",
                }),
                Item::Zone(utc) => text.push_str(utc),
                Item::Optional(_) => {}
            }
        }
        Some(())
    }
}

impl Field {
    #[inline]
    fn of(self, date: NaiveDate, time: i64) -> i64 {
        let clock = time.rem_euclid(MICROS_PER_DAY);
        match self {
            Field::Year => date.year().into(),
            Field::Century => date.year().div_euclid(100).into(),
            Field::YearOfCentury => date.year().rem_euclid(100).into(),
            Field::Quarter => date.quarter().into(),
            Field::Month => date.month().into(),
            Field::Day => date.day().into(),
            Field::DayOfYear => date.ordinal().into(),
            Field::Week(mode) => mode.week(date),
            Field::WeekYear(mode) => mode.year_and_week(date).0,
            Field::WeekYearOfCentury => WeekMode::ISO.year_and_week(date).0.rem_euclid(100),
            Field::Weekday => date.weekday().num_days_from_sunday().into(),
            Field::IsoWeekday => date.weekday().number_from_monday().into(),
            Field::Hour => clock / MICROS_PER_HOUR,
            Field::ClockHour => (clock / MICROS_PER_HOUR + 23) % 24 + 1,
            Field::Hour12 => (clock / MICROS_PER_HOUR + 11) % 12 + 1,
            Field::Minute => clock / MICROS_PER_MINUTE % 60,
            Field::Second => clock / MICROS_PER_SECOND % 60,
            Field::EpochSecond => time.div_euclid(MICROS_PER_SECOND),
        }
    }
}

#[inline]
fn write_number(number: i64, digits: Digits, text: &mut String) {
    let mut buffer = itoa::Buffer::new();
    let written = buffer.format(number);
    if let Some(padding) = digits.padding {
        (written.len()..digits.most).for_each(|_| text.push(padding));
    }
    text.push_str(written);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::parse_timestamp;

    fn written(template: &Template) -> String {
        let mut text = String::new();
        template.write(parse_timestamp(b"1999-01-02 13:04:05.012345").unwrap(), &mut text).unwrap();
        text
    }

    #[test]
    fn dialects_have_their_own_codes() {
        let mysql = Template::mysql("%W %D %M %y, %r.%f é %X-%V %x-%v %U %j %q %é 100%% %");
        assert_eq!(written(&mysql), "Saturday 2nd January 99, 01:04:05 PM.012345 é 1998-52 1998-53 0 002 q é 100% %");
        let posix = Template::posix("%c|%e|%F %T.%3N %Q %9Q %:z %s %q %é");
        assert_eq!(
            written(&posix),
            "Sat Jan 02 13:04:05 1999| 2|1999-01-02 13:04:05.012 012 012345000 +00:00 915282245 %q %é"
        );
        assert_eq!(written(&Template::clock("%Y-%e %T").unwrap()), "0000-0 13:04:05");
    }
}
