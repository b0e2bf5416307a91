use chrono::{NaiveDate, Weekday};

use super::{Digits, Field, Item, MONTHS, Template, WEEKDAYS};
use crate::time::{MICROS_PER_DAY, MICROS_PER_SECOND, WeekMode, Zone, in_range, midnight};

/// The parts of a time that a text gave.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reading {
    year: Option<i32>,
    month: Option<u32>,
    day: Option<u32>,
    day_of_year: Option<u32>,
    week: Option<(WeekMode, i64)>,
    weekday: Option<Weekday>,
    hour: Option<i64>,
    afternoon: Option<bool>,
    minute: i64,
    second: i64,
    micros: i64,
    epoch_second: Option<i64>,
    zone: Option<Zone>,
}

impl Template {
    pub fn read(&self, text: &[u8]) -> Option<Reading> {
        self.read_start(text).and_then(|(reading, rest)| rest.is_empty().then_some(reading))
    }

    /// Reads the time that opens a text, and gives what follows it.
    pub fn read_start<'a>(&self, text: &'a [u8]) -> Option<(Reading, &'a [u8])> {
        let mut reading = Reading::default();
        let rest = reading.read_items(&self.items, text)?;
        Some((reading, rest))
    }
}

impl Reading {
    /// Parts that were not given are those of 1970-01-01 00:00 UTC. None if there is no such time.
    pub fn time(&self) -> Option<i64> {
        if let Some(second) = self.epoch_second {
            return in_range(second * MICROS_PER_SECOND + self.micros);
        }
        self.time_on(self.date()?)
    }

    /// The time of day that was read, on another date.
    pub fn time_on(&self, date: NaiveDate) -> Option<i64> {
        let hour = self.hour.unwrap_or(0);
        let hour = self.afternoon.map_or(hour, |afternoon| hour % 12 + if afternoon { 12 } else { 0 });
        let clock = ((hour * 60 + self.minute) * 60 + self.second) * MICROS_PER_SECOND + self.micros;
        let local = (clock < MICROS_PER_DAY).then(|| midnight(date) + clock)?;
        self.zone.map_or(Some(local), |zone| zone.to_utc(local))
    }

    pub fn date(&self) -> Option<NaiveDate> {
        let year = self.year.unwrap_or(1970);
        match (self.day, self.day_of_year, self.week) {
            (None, Some(day), _) => NaiveDate::from_yo_opt(year, day),
            (None, None, Some((mode, week))) => mode.date(year, week, self.weekday),
            _ => NaiveDate::from_ymd_opt(year, self.month.unwrap_or(1), self.day.unwrap_or(1)),
        }
    }

    pub fn names_a_day(&self) -> bool {
        let in_year = self.month.and(self.day).or(self.day_of_year).is_some() || self.week.is_some();
        self.year.is_some() && in_year
    }

    pub fn names_an_hour(&self) -> bool {
        self.hour.is_some()
    }

    fn read_items<'a>(&mut self, mut items: &[Item], mut text: &'a [u8]) -> Option<&'a [u8]> {
        while let Some((item, later)) = items.split_first() {
            items = later;
            text = match *item {
                Item::Literal(letter) => text.strip_prefix(letter.encode_utf8(&mut [0; 4]).as_bytes())?,
                Item::Number(field, digits) => {
                    let (number, _, rest) = read_digits(text.strip_prefix(b" ").unwrap_or(text), digits)?;
                    self.set(field, number)?;
                    rest
                }
                Item::Fraction(digits) => {
                    let (number, count, rest) = read_digits(text, digits)?;
                    self.micros = number * MICROS_PER_SECOND / 10_i64.pow(count);
                    rest
                }
                Item::MonthName(_) => {
                    let (index, rest) = read_name(text, &MONTHS)?;
                    self.set(Field::Month, index + 1)?;
                    rest
                }
                Item::WeekdayName(_) => {
                    let (index, rest) = read_name(text, &WEEKDAYS)?;
                    self.set(Field::Weekday, index)?;
                    rest
                }
                Item::Meridiem => {
                    let (index, rest) = read_name(text, &["AM", "PM"])?;
                    self.afternoon = Some(index == 1);
                    rest
                }
                Item::DaySuffix => read_name(text, &["st", "nd", "rd", "th"])?.1,
                Item::Zone(_) => {
                    let length = text.iter().take_while(|b| b.is_ascii_alphanumeric() || b"+-:/_".contains(b)).count();
                    self.zone = Some(Zone::parse(&text[..length])?);
                    &text[length..]
                }
                Item::Optional(count) => {
                    let (section, before);
                    ((section, items), before) = (items.split_at_checked(count)?, *self);
                    self.read_items(section, text).unwrap_or_else(|| {
                        *self = before;
                        text
                    })
                }
            };
        }
        Some(text)
    }

    fn set(&mut self, field: Field, number: i64) -> Option<()> {
        let within = |least, most| (least..=most).contains(&number).then_some(number);
        match field {
            Field::Year | Field::WeekYear(_) => self.year = Some(number as i32),
            Field::YearOfCentury | Field::WeekYearOfCentury => self.year = Some(2000 + number as i32),
            Field::Century => {}
            Field::Quarter => self.month = self.month.or(Some(within(1, 4)? as u32 * 3 - 2)),
            Field::Month => self.month = Some(number as u32),
            Field::Day => self.day = Some(number as u32),
            Field::DayOfYear => self.day_of_year = Some(number as u32),
            Field::Week(mode) => self.week = Some((mode, within(0, 53)?)),
            Field::Weekday | Field::IsoWeekday => self.weekday = Weekday::try_from((within(0, 7)? as u8 + 6) % 7).ok(),
            Field::Hour => self.hour = Some(within(0, 23)?),
            Field::ClockHour => self.hour = Some(within(1, 24)? % 24),
            Field::Hour12 => self.hour = Some(within(0, 12)?),
            Field::Minute => self.minute = within(0, 59)?,
            Field::Second => self.second = within(0, 59)?,
            Field::EpochSecond => self.epoch_second = Some(number),
        }
        Some(())
    }
}

/// The number that opens a text, how many digits it has, and what follows it.
fn read_digits(text: &[u8], digits: Digits) -> Option<(i64, u32, &[u8])> {
    let count = text.iter().take(digits.most).take_while(|byte| byte.is_ascii_digit()).count();
    let number = text[..count].iter().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'));
    (count >= digits.fewest).then(|| (number, count as u32, &text[count..]))
}

/// Which name opens a text, whole or as its first three letters and in any case, and what follows it.
fn read_name<'a>(text: &'a [u8], names: &[&str]) -> Option<(i64, &'a [u8])> {
    let after =
        |name: &str| text.split_at_checked(name.len()).filter(|(start, _)| start.eq_ignore_ascii_case(name.as_bytes()));
    (0..).zip(names).find_map(|(index, name)| Some((index, after(name).or_else(|| after(name.get(..3)?))?.1)))
}
