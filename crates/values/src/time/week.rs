use chrono::{Datelike, NaiveDate, Weekday};

/// One of MySQL's eight ways to number weeks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WeekMode(u8);

impl WeekMode {
    pub const FROM_SUNDAY: WeekMode = WeekMode(0);
    pub const FROM_MONDAY: WeekMode = WeekMode(1);
    pub const SUNDAY_YEARS: WeekMode = WeekMode(2);
    pub const ISO: WeekMode = WeekMode(3);
    pub const FIRST_MONDAY: WeekMode = WeekMode(5);

    pub fn new(mode: i64) -> Option<WeekMode> {
        (0..8).contains(&mode).then_some(WeekMode(mode as u8))
    }

    pub fn number(self) -> u8 {
        self.0
    }

    /// The days before a year's first week are week 0, or in some modes the last week of the year before.
    pub fn week(self, date: NaiveDate) -> i64 {
        if self.0 & 2 == 0 { self.deciding_day(date).div_euclid(7) + 1 } else { self.year_and_week(date).1 }
    }

    /// The year that a date's week belongs to, and its number there, from 1.
    pub fn year_and_week(self, date: NaiveDate) -> (i64, i64) {
        let length = |year: i32| if NaiveDate::from_yo_opt(year, 366).is_some() { 366 } else { 365 };
        let (year, day) = match (date.year(), self.deciding_day(date)) {
            (year, day) if day < 0 => (year - 1, day + length(year - 1)),
            (year, day) if day >= length(year) => (year + 1, day - length(year)),
            within => within,
        };
        (year.into(), day / 7 + 1)
    }

    /// The date of a weekday in a numbered week. Without a weekday, the week's first day.
    pub fn date(self, year: i32, week: i64, weekday: Option<Weekday>) -> Option<NaiveDate> {
        let new_year = NaiveDate::from_yo_opt(year, 1)?;
        let weeks_on = week - self.deciding_day(new_year).div_euclid(7) - 1;
        let day = weekday.map_or(0, |weekday| self.position(weekday)) - self.position(new_year.weekday());
        NaiveDate::from_epoch_days((i64::from(new_year.to_epoch_days()) + weeks_on * 7 + day).try_into().ok()?)
    }

    /// A week belongs to the year that holds its first day, or in some modes its fourth. This is that day, counted from
    /// the start of the date's own year.
    fn deciding_day(self, date: NaiveDate) -> i64 {
        let deciding = if matches!(self.0, 1 | 3 | 4 | 6) { 3 } else { 0 };
        i64::from(date.ordinal0()) - self.position(date.weekday()) + deciding
    }

    fn position(self, weekday: Weekday) -> i64 {
        weekday.days_since(if self.0 & 1 == 0 { Weekday::Sun } else { Weekday::Mon }).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modes_agree_with_the_calendar() {
        for date in NaiveDate::from_ymd_opt(1998, 12, 1).unwrap().iter_days().take(3_000) {
            let iso = date.iso_week();
            assert_eq!(WeekMode::ISO.year_and_week(date), (iso.year().into(), iso.week().into()));
            assert_eq!(format!("{:02}", WeekMode::FROM_SUNDAY.week(date)), date.format("%U").to_string());
            assert_eq!(format!("{:02}", WeekMode::FIRST_MONDAY.week(date)), date.format("%W").to_string());
            for mode in (0..8).filter_map(WeekMode::new) {
                let (year, week) = mode.year_and_week(date);
                assert_eq!(mode.date(year as i32, week, Some(date.weekday())), Some(date));
            }
        }
    }
}
