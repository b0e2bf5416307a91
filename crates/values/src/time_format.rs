//! The `format` of a date in an OpenSearch mapping.

use crate::Type;
use crate::number::Number;
use crate::time::{MICROS_PER_DAY, Template, from_epoch_in, midnight, parse_date_time};

pub const DEFAULT: &str = "strict_date_optional_time||epoch_millis";

/// The named formats as patterns. Each name also has a `strict_` form, in which numbers need their leading zeros.
const NAMED: &[(&str, &str)] = &[
    ("basic_date", "yyyyMMdd"),
    ("basic_date_time", "yyyyMMdd'T'HHmmss[.S][X]"),
    ("basic_date_time_no_millis", "yyyyMMdd'T'HHmmss[X]"),
    ("basic_ordinal_date", "yyyyDDD"),
    ("basic_ordinal_date_time", "yyyyDDD'T'HHmmss[.S][X]"),
    ("basic_ordinal_date_time_no_millis", "yyyyDDD'T'HHmmss[X]"),
    ("basic_time", "HHmmss[.S][X]"),
    ("basic_time_no_millis", "HHmmss[X]"),
    ("basic_t_time", "'T'HHmmss[.S][X]"),
    ("basic_t_time_no_millis", "'T'HHmmss[X]"),
    ("basic_week_date", "YYYY'W'wwe"),
    ("basic_week_date_time", "YYYY'W'wwe'T'HHmmss[.S][X]"),
    ("basic_week_date_time_no_millis", "YYYY'W'wwe'T'HHmmss[X]"),
    ("date", "yyyy-MM-dd"),
    ("date_hour", "yyyy-MM-dd'T'HH"),
    ("date_hour_minute", "yyyy-MM-dd'T'HH:mm"),
    ("date_hour_minute_second", "yyyy-MM-dd'T'HH:mm:ss"),
    ("date_hour_minute_second_fraction", "yyyy-MM-dd'T'HH:mm:ss[.S]"),
    ("date_hour_minute_second_millis", "yyyy-MM-dd'T'HH:mm:ss[.S]"),
    ("date_time", "yyyy-MM-dd'T'HH:mm:ss[.S][X]"),
    ("date_time_no_millis", "yyyy-MM-dd'T'HH:mm:ss[X]"),
    ("hour", "HH"),
    ("hour_minute", "HH:mm"),
    ("hour_minute_second", "HH:mm:ss"),
    ("hour_minute_second_fraction", "HH:mm:ss[.S]"),
    ("hour_minute_second_millis", "HH:mm:ss[.S]"),
    ("ordinal_date", "yyyy-DDD"),
    ("ordinal_date_time", "yyyy-DDD'T'HH:mm:ss[.S][X]"),
    ("ordinal_date_time_no_millis", "yyyy-DDD'T'HH:mm:ss[X]"),
    ("time", "HH:mm:ss[.S][X]"),
    ("time_no_millis", "HH:mm:ss[X]"),
    ("t_time", "'T'HH:mm:ss[.S][X]"),
    ("t_time_no_millis", "'T'HH:mm:ss[X]"),
    ("week_date", "YYYY-'W'ww-e"),
    ("week_date_time", "YYYY-'W'ww-e'T'HH:mm:ss[.S][X]"),
    ("week_date_time_no_millis", "YYYY-'W'ww-e'T'HH:mm:ss[X]"),
    ("weekyear", "YYYY"),
    ("weekyear_week", "YYYY-'W'ww"),
    ("weekyear_week_day", "YYYY-'W'ww-e"),
    ("year", "yyyy"),
    ("year_month", "yyyy-MM"),
    ("year_month_day", "yyyy-MM-dd"),
];

/// The names of the formats that take any ISO 8601 time, and the pattern of those that are cut short.
const ISO_NAMES: [&str; 4] = ["date_optional_time", "date_optional_time_nanos", "iso8601", "rfc3339_lenient"];
const ISO_PATTERN: &str = "yyyy[-MM[-dd]]['T'[HH[:mm[:ss[.S][,S]]][X]]]";

#[derive(Clone, Debug, PartialEq)]
pub struct TimeFormat {
    alternatives: Vec<Alternative>,
    ty: Type,
    reads_iso: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Alternative {
    Iso(Template),
    Pattern(Template),
    Epoch { nanos_per_unit: i64 },
}

impl TimeFormat {
    /// Names and patterns between `||`, of which the first that fits a value reads it. The error is for the user.
    pub fn parse(format: &str) -> Result<TimeFormat, String> {
        let alternatives = format
            .split("||")
            .map(|part| Alternative::parse(part.trim()).map_err(|why| format!("`{part}` is no date format: {why}")))
            .collect::<Result<Vec<_>, _>>()?;
        let none = |has: fn(&Template) -> bool| {
            alternatives.iter().all(|alternative| matches!(alternative, Alternative::Pattern(it) if !has(it)))
        };
        let ty = match (none(Template::has_time), none(Template::has_date)) {
            (true, _) => Type::Date,
            (_, true) => Type::Time,
            _ => Type::Timestamp,
        };
        let mut format = TimeFormat { alternatives, ty, reads_iso: false };
        format.reads_iso = format.alternatives.iter().any(|alternative| matches!(alternative, Alternative::Iso(_)))
            && format.agrees_with_iso();
        Ok(format)
    }

    pub fn alternatives(&self) -> &[Alternative] {
        &self.alternatives
    }

    /// `Date`, `Time` or `Timestamp`.
    pub fn ty(&self) -> Type {
        self.ty.clone()
    }

    /// Whether every text that [`parse_date_time`] reads means the same here.
    pub fn reads_iso(&self) -> bool {
        self.reads_iso
    }

    /// Microseconds since the epoch, or since midnight for a time. A number is given as its text.
    #[inline]
    pub fn read(&self, text: &[u8]) -> Option<i64> {
        let iso = self.reads_iso.then(|| parse_date_time(text)).flatten();
        iso.or_else(|| self.alternatives.iter().find_map(|alternative| alternative.read(text, &self.ty)))
    }

    /// An earlier pattern such as `yyyy-dd-MM HH:mm` may take an ISO text for another time, so each shape is tried.
    fn agrees_with_iso(&self) -> bool {
        let clocks = ["04:05", "04:05:06", "04:05:06.007", "04:05:06,007"];
        let times = clocks.iter().flat_map(|clock| ["", "Z", "+08:00"].map(|zone| format!("{clock}{zone}")));
        let mut texts = times.flat_map(|time| ['T', ' '].map(|gap| format!("2001-02-03{gap}{time}")));
        texts.all(|text| self.read(text.as_bytes()) == parse_date_time(text.as_bytes()))
    }
}

impl Alternative {
    fn parse(format: &str) -> Result<Alternative, String> {
        // A leading 8 once told Java's patterns from Joda's.
        let format = format.strip_prefix('8').unwrap_or(format);
        let name = format.strip_prefix("strict_").unwrap_or(format);
        let named = |pattern| Template::java(pattern).map(|it| if name == format { it.lenient() } else { it });
        // Names may also be written in camel case.
        let is = |known: &str| known == name || known.replace('_', "").eq_ignore_ascii_case(name);
        Ok(match name {
            "" => return Err("it is empty".to_owned()),
            "epoch_second" => Alternative::Epoch { nanos_per_unit: 1_000_000_000 },
            "epoch_millis" => Alternative::Epoch { nanos_per_unit: 1_000_000 },
            "epoch_micros" => Alternative::Epoch { nanos_per_unit: 1_000 },
            _ if ISO_NAMES.into_iter().any(is) => Alternative::Iso(named(ISO_PATTERN)?),
            _ => Alternative::Pattern(match NAMED.iter().find(|(known, _)| is(known)) {
                Some((_, pattern)) if name.starts_with("basic") => Template::java(pattern)?,
                Some((_, pattern)) => named(pattern)?,
                None => Template::java(format)?,
            }),
        })
    }

    fn read(&self, text: &[u8], ty: &Type) -> Option<i64> {
        match (self, ty) {
            (Alternative::Iso(template), _) => parse_date_time(text).or_else(|| template.read(text)?.time()),
            (Alternative::Epoch { nanos_per_unit }, _) => from_epoch_in(Number::parse(text)?, *nanos_per_unit),
            (Alternative::Pattern(template), Type::Date) => template.read(text)?.date().map(midnight),
            (Alternative::Pattern(template), Type::Time) => {
                Some(template.read(text)?.time()?.rem_euclid(MICROS_PER_DAY))
            }
            (Alternative::Pattern(template), _) => template.read(text)?.time(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::{parse_time, parse_timestamp};

    #[test]
    fn formats_read_their_values() {
        for (format, text, ty, value) in [
            (DEFAULT, "1984-04-12 09:07:42+01:00", Type::Timestamp, "1984-04-12 08:07:42"),
            (DEFAULT, "1984-04", Type::Timestamp, "1984-04-01"),
            (DEFAULT, "1984-04-12T09", Type::Timestamp, "1984-04-12 09:00"),
            (DEFAULT, "450608862123", Type::Timestamp, "1984-04-12 09:07:42.123"),
            ("epoch_second", "450608862.5", Type::Timestamp, "1984-04-12 09:07:42.5"),
            ("date_optional_time", "1984-4-2T9:7", Type::Timestamp, "1984-04-02 09:07"),
            ("basic_date_time", "19840412T090742.000000009Z", Type::Timestamp, "1984-04-12 09:07:42"),
            ("basic_ordinal_date", "1984103", Type::Date, "1984-04-12"),
            ("strict_week_date", "1984-W15-4", Type::Date, "1984-04-12"),
            ("t_time", "T00:07:42.25+01:00", Type::Time, "23:07:42.25"),
            ("dd/MMM/yyyy:HH:mm:ss Z", "12/Apr/1984:02:07:42 -0700", Type::Timestamp, "1984-04-12 09:07:42"),
            ("EEEE, MMMM d, yy h:mm a", "Friday, April 12, 24 12:07 AM", Type::Timestamp, "2024-04-12 00:07"),
            ("yyyy-MM-dd HH:mm VV", "2024-07-01 12:00 Europe/Paris", Type::Timestamp, "2024-07-01 10:00"),
            ("YYYY-MM-dd", "2024-12-31", Type::Date, "2024-12-31"),
            ("yyyy/MM/dd || HH:mm", "09:07", Type::Timestamp, "1970-01-01 09:07"),
        ] {
            let parsed = TimeFormat::parse(format).unwrap();
            let expected = parse_timestamp(value.as_bytes()).or(parse_time(value.as_bytes())).unwrap();
            assert_eq!((parsed.ty(), parsed.read(text.as_bytes())), (ty, Some(expected)), "{format}");
        }
    }

    #[test]
    fn misfits_are_refused() {
        for (format, text) in [(DEFAULT, "1984-4-2"), (DEFAULT, "soon"), ("date", "2023-02-29"), ("HH:mm", "24:00")] {
            assert_eq!(TimeFormat::parse(format).unwrap().read(text.as_bytes()), None, "{text}");
        }
        for format in ["", "date||", "yyyy-MM-ddTHH", "yyyy'", "yyyy]", "no_such_name"] {
            assert!(TimeFormat::parse(format).is_err(), "{format}");
        }
    }

    #[test]
    fn an_earlier_pattern_can_take_iso_texts() {
        let reads_iso = |format| TimeFormat::parse(format).unwrap().reads_iso();
        assert!(reads_iso(DEFAULT) && reads_iso("yyyy-MM-dd HH:mm:ss||strict_date_optional_time ||epoch_millis"));
        assert!(!reads_iso("yyyy-dd-MM HH:mm:ss||date_optional_time") && !reads_iso("yyyy-MM-dd HH:mm:ss"));
    }
}
