//! How a time is spelled. Java's patterns, MySQL's codes and POSIX's all compile to one form that reads and writes.

mod java;
mod percent;
mod read;
mod write;

pub use read::Reading;

use super::WeekMode;

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

#[derive(Clone, Debug, PartialEq)]
pub struct Template {
    items: Vec<Item>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Item {
    Literal(char),
    Number(Field, Digits),
    /// Of a second. It is written with the most digits.
    Fraction(Digits),
    MonthName(Length),
    WeekdayName(Length),
    Meridiem,
    /// The `st` of `1st`.
    DaySuffix,
    /// Any zone is read. Times are written in UTC, which is spelled so.
    Zone(&'static str),
    /// This many following items may be absent together.
    Optional(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field {
    Year,
    Century,
    YearOfCentury,
    Quarter,
    Month,
    Day,
    DayOfYear,
    Week(WeekMode),
    WeekYear(WeekMode),
    WeekYearOfCentury,
    /// Sunday is 0.
    Weekday,
    /// Sunday is 7.
    IsoWeekday,
    Hour,
    /// From 1 to 24.
    ClockHour,
    Hour12,
    Minute,
    Second,
    EpochSecond,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Digits {
    pub fewest: usize,
    pub most: usize,
    /// What fills a number up to the most digits when it is written.
    pub padding: Option<char>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    Short,
    Full,
}

impl Template {
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    pub fn has_date(&self) -> bool {
        self.items.iter().any(|item| item.is_date())
    }

    pub fn has_time(&self) -> bool {
        self.items.iter().any(|item| match item {
            Item::Number(field, _) => *field == Field::EpochSecond || !item.is_date(),
            other => matches!(other, Item::Fraction(_)),
        })
    }

    /// Also reads numbers that lack their leading zeros.
    pub fn lenient(mut self) -> Template {
        for item in &mut self.items {
            if let Item::Number(_, digits) = item {
                digits.fewest = 1;
            }
        }
        self
    }
}

impl Item {
    fn is_date(self) -> bool {
        match self {
            Item::Number(field, _) => {
                !matches!(field, Field::Hour | Field::ClockHour | Field::Hour12 | Field::Minute | Field::Second)
            }
            other => matches!(other, Item::MonthName(_) | Item::WeekdayName(_) | Item::DaySuffix),
        }
    }
}

impl Length {
    fn of(self, name: &str) -> &str {
        match self {
            Length::Short => &name[..3],
            Length::Full => name,
        }
    }
}
