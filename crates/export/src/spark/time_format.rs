//! Times read and written by a format. Spark's own patterns differ from ours in what they accept, so a format is read
//! with a regular expression, and written piece by piece.

use itertools::Itertools;
use leeway_plan::ir::Expr;
use leeway_values::time::template::{Digits, Field, Item, Length, MONTHS, WEEKDAYS};
use leeway_values::time::{Template, WeekMode};
use leeway_values::time_format::Alternative;
use leeway_values::{TimeFormat, Type};

use super::call::word;
use super::{Sql, Writer, refuse, syntax};
use crate::Refusal;

/// What a text can tell of a time, in the order that the templates expect.
#[derive(Clone, Copy)]
enum Part {
    Year,
    YearOfCentury,
    Month,
    MonthName,
    Day,
    DayOfYear,
    Hour,
    Meridiem,
    Minute,
    Second,
    Fraction,
    Zone,
}

/// A format as a regular expression, whose first group is the whole.
#[derive(Default)]
struct Reader {
    regex: String,
    groups: usize,
    /// The groups of each [`Part`].
    parts: [String; 12],
    twelve_hours: bool,
}

impl Writer {
    pub(super) fn format_call(&self, name: &str, args: &[Expr]) -> Result<Option<String>, Refusal> {
        let names = ["date_format", "time_format", "strftime", "from_unixtime", "str_to_date", "convert_mktime"];
        let ([value, format], true) = (args, names.contains(&name)) else { return Ok(None) };
        let (is_time, value, format) = (value.ty.is_temporal(), self.expr(value)?, word(name, format)?);
        let (mysql, posix) = (Template::mysql(format), Template::posix(format));
        Ok(Some(match name {
            "date_format" => self.write_time(&value, &mysql)?,
            "time_format" => match Template::clock(format) {
                Some(template) => self.write_time(&value, &template)?,
                None => syntax::null(&Type::String),
            },
            "strftime" if is_time => self.write_time(&value, &posix)?,
            "strftime" => {
                self.write_time(&self.apply("epoch", &["bigint(NULL)", &format!("double({value})")]), &posix)?
            }
            "from_unixtime" => self.write_time(&self.apply(name, &[&value]), &mysql)?,
            "str_to_date" => {
                let reader = Reader::of(&mysql)?;
                let has = |part: Part| !reader.parts[part as usize].is_empty();
                let in_year = (has(Part::Month) || has(Part::MonthName)) && has(Part::Day) || has(Part::DayOfYear);
                let parts = self.parts(&self.apply("stripped", &[&value]), &reader, ".*");
                match (has(Part::Year) || has(Part::YearOfCentury)) && in_year {
                    true => self.apply("read_time", &[&parts, reader.last_hour()]),
                    false if has(Part::Hour) => {
                        format!(
                            "({} + {})",
                            self.apply("today", &[]),
                            self.apply("read_clock", &[&parts, reader.last_hour()])
                        )
                    }
                    false => syntax::null(&Type::Timestamp),
                }
            }
            _ => self.bind(&self.apply("stripped", &[&value]), |text| {
                let time = self.read_time(text, &posix, &Type::Timestamp)?;
                Ok(format!("coalesce({time} / 1E6D, {})", self.apply("nearest", &[text])))
            })?,
        }))
    }

    pub(super) fn read_by_format(&self, text: &str, format: &str) -> Sql {
        let format = TimeFormat::parse(format).map_err(Refusal::Malformed)?;
        self.bind(text, |text| {
            let iso = || self.apply("iso_date_time", &[text]);
            let mut readings = Vec::from_iter(format.reads_iso().then(iso));
            for alternative in format.alternatives() {
                readings.extend((matches!(alternative, Alternative::Iso(_)) && !format.reads_iso()).then(iso));
                readings.push(match alternative {
                    Alternative::Iso(template) | Alternative::Pattern(template) => {
                        self.read_time(text, template, &format.ty())?
                    }
                    Alternative::Epoch { nanos_per_unit } => {
                        self.apply("text_to_epoch_in", &[text, &syntax::whole(*nanos_per_unit)])
                    }
                });
            }
            Ok(format!("coalesce({})", readings.join(", ")))
        })
    }

    fn read_time(&self, text: &str, template: &Template, ty: &Type) -> Sql {
        let reader = Reader::of(template)?;
        let parts = self.parts(text, &reader, "");
        Ok(match ty {
            Type::Date => self.apply("read_date", &[&parts]),
            Type::Time => self.apply("clock", &[&self.apply("read_clock", &[&parts, reader.last_hour()])]),
            _ => self.apply("read_time", &[&parts, reader.last_hour()]),
        })
    }

    fn parts(&self, text: &str, reader: &Reader, rest: &str) -> String {
        let regex = format!(r"(?s)\A({}){rest}\z", reader.regex);
        self.apply(
            "parts",
            &[text, &syntax::string(&regex), &syntax::string(&format!("{}|$1", reader.parts.join("|")))],
        )
    }

    fn write_time(&self, time: &str, template: &Template) -> Sql {
        self.bind(time, |time| {
            let by = |template: &str| self.apply(template, &[time]);
            let name = |template, length| {
                if length == Length::Short { format!("left({}, 3)", by(template)) } else { by(template) }
            };
            let mut pieces = template.items().iter().map(|item| match *item {
                Item::Literal(letter) => syntax::string(&letter.to_string()),
                Item::Number(field, digits) => self.padded(&self.field(field, time), digits),
                Item::Fraction(Digits { most, .. }) => {
                    format!("rpad(lpad(string({}), 6, '0'), {most}, '0')", by("microsecond"))
                }
                Item::MonthName(length) => name("monthname", length),
                Item::WeekdayName(length) => name("dayname", length),
                Item::Meridiem => format!("IF({} < 12, 'AM', 'PM')", by("hour")),
                Item::DaySuffix => by("day_suffix"),
                Item::Zone(utc) => syntax::string(utc),
                Item::Optional(_) => "''".into(),
            });
            Ok(format!("IF({time} IS NULL, NULL, concat({}))", pieces.join(", ")))
        })
    }

    fn padded(&self, number: &str, digits: Digits) -> String {
        match digits.padding {
            Some(padding) => self.apply("padded", &[number, &digits.most.to_string(), &format!("'{padding}'")]),
            None => format!("string({number})"),
        }
    }

    fn field(&self, field: Field, time: &str) -> String {
        let by = |template: &str| self.apply(template, &[time]);
        let by_mode = |template: &str, mode: WeekMode| self.apply(template, &[time, &mode.number().to_string()]);
        match field {
            Field::Year => by("year"),
            Field::Century => format!("({} div 100)", by("year")),
            Field::YearOfCentury => format!("pmod({}, 100)", by("year")),
            Field::Quarter => by("quarter"),
            Field::Month => by("month"),
            Field::Day => by("day"),
            Field::DayOfYear => by("dayofyear"),
            Field::Week(mode) => by_mode("week", mode),
            Field::WeekYear(mode) => by_mode("week_year", mode),
            Field::WeekYearOfCentury => format!("pmod({}, 100)", by_mode("week_year", WeekMode::ISO)),
            Field::Weekday => format!("({} - 1)", by("dayofweek")),
            Field::IsoWeekday => format!("({} + 1)", by("weekday")),
            Field::Hour => by("hour"),
            Field::ClockHour => format!("(({} + 23) % 24 + 1)", by("hour")),
            Field::Hour12 => format!("(({} + 11) % 12 + 1)", by("hour")),
            Field::Minute => by("minute"),
            Field::Second => by("second"),
            Field::EpochSecond => self.apply("floor_div", &[time, "1000000"]),
        }
    }
}

impl Reader {
    fn of(template: &Template) -> Result<Reader, Refusal> {
        let mut reader = Reader { groups: 1, ..Reader::default() };
        reader.add(template.items())?;
        Ok(reader)
    }

    fn last_hour(&self) -> &'static str {
        if self.twelve_hours { "12" } else { "23" }
    }

    /// Nothing backtracks, as in our own reader.
    fn add(&mut self, mut items: &[Item]) -> Result<(), Refusal> {
        let digits = |digits: Digits| format!(r"\d{{{},{}}}+", digits.fewest, digits.most);
        let names =
            |names: &[&str]| format!("(?>(?i){})", names.iter().map(|it| format!("{it}|{}", &it[..3])).join("|"));
        while let Some((item, later)) = items.split_first() {
            items = later;
            match *item {
                Item::Literal(letter) => self.regex += &format!(r"\x{{{:x}}}", u32::from(letter)),
                Item::Number(field, count) => {
                    self.regex += " ?+";
                    self.twelve_hours |= field == Field::Hour12;
                    self.group(part(field)?, &digits(count));
                }
                Item::Fraction(count) => self.group(Part::Fraction, &digits(count)),
                Item::MonthName(_) => self.group(Part::MonthName, &names(&MONTHS)),
                Item::WeekdayName(_) => self.regex += &names(&WEEKDAYS),
                Item::Meridiem => self.group(Part::Meridiem, "(?i:[AP]M)"),
                Item::DaySuffix => self.regex += "(?i:st|nd|rd|th)",
                Item::Zone(_) => self.group(Part::Zone, r"[\w+:/-]++"),
                Item::Optional(count) => {
                    let section;
                    (section, items) = items.split_at(count.min(items.len()));
                    self.regex += "(?:";
                    self.add(section)?;
                    self.regex += ")?+";
                }
            }
        }
        Ok(())
    }

    fn group(&mut self, part: Part, regex: &str) {
        self.groups += 1;
        self.regex += &format!("({regex})");
        self.parts[part as usize] += &format!("${}", self.groups);
    }
}

fn part(field: Field) -> Result<Part, Refusal> {
    Ok(match field {
        Field::Year => Part::Year,
        Field::YearOfCentury => Part::YearOfCentury,
        Field::Month => Part::Month,
        Field::Day => Part::Day,
        Field::DayOfYear => Part::DayOfYear,
        Field::Hour | Field::Hour12 => Part::Hour,
        Field::Minute => Part::Minute,
        Field::Second => Part::Second,
        _ => return refuse("reading a time by a format with weeks, quarters, centuries or epoch seconds"),
    })
}
