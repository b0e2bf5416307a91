//! Casts to times, and the functions on times that take a unit or a zone.

use leeway_plan::ir::{CastRule, Expr};
use leeway_values::time::{MICROS_PER_DAY, Unit, WeekMode, Zone};
use leeway_values::{Type, Value};

use super::call::word;
use super::cast::widest;
use super::{Sql, Writer, refuse, syntax};
use crate::Refusal;

/// The parts of `extract` that `DAY_SECOND` and its like run together, each with the power of ten that holds it.
const RUN: [(&str, i64); 5] =
    [("day", 100), ("hour", 100), ("minute", 100), ("second", 100), ("microsecond", 1_000_000)];

impl Writer {
    pub(super) fn time_of(&self, value: &str, from: &Type, to: &Type, rule: &CastRule) -> Sql {
        let by = |template: &str| self.apply(template, &[value]);
        let explicit = *rule == CastRule::Explicit;
        let timestamp = match (widest(from), rule) {
            (Type::Any, _) => return self.time_of(&by("scalar_text"), &Type::String, to, rule),
            (Type::Timestamp | Type::Date, _) => value.to_owned(),
            (Type::Time, _) => format!("({} + {value})", self.apply("today", &[])),
            (Type::String | Type::BigInt | Type::Double, CastRule::Format(format)) => {
                self.read_by_format(&self.cast(value, from, &Type::String, &CastRule::Keep)?, format)?
            }
            (Type::String, _) if *to == Type::Time && !explicit => return Ok(by("text_to_time")),
            (Type::String, _) if *to == Type::Time => self.bind(value, |text| {
                let [time, timestamp] = ["text_to_time", "text_to_timestamp"].map(|it| self.apply(it, &[text]));
                Ok(format!("coalesce({time}, {timestamp})"))
            })?,
            (Type::String, _) => by("text_to_timestamp"),
            (Type::BigInt, _) => by("whole_to_timestamp"),
            (Type::Double, _) => by("double_to_timestamp"),
            _ => syntax::null(to),
        };
        Ok(match to {
            Type::Date => self.apply(if explicit { "midnight" } else { "whole_day" }, &[&timestamp]),
            Type::Time if explicit || matches!(rule, CastRule::Format(_)) => self.apply("clock", &[&timestamp]),
            Type::Time => syntax::null(to),
            _ => timestamp,
        })
    }

    pub(super) fn time_call(&self, name: &str, args: &[Expr]) -> Result<Option<String>, Refusal> {
        let unit = |unit: Option<&Expr>| {
            let Some(unit) = unit.map(|unit| word(name, unit)).transpose()? else { return Ok(Unit::DAY) };
            Unit::parse(unit).map_or_else(|| refuse(format_args!("`{unit}`, which is no unit of time")), Ok)
        };
        let zone = |zone| word(name, zone).map(|zone| Zone::parse_for_conversion(zone.as_bytes()));
        Ok(Some(match (name, args) {
            ("adddate" | "date_add", [time, count, rest @ ..]) => self.shift(time, count, unit(rest.first())?, 1)?,
            ("subdate" | "date_sub", [time, count, rest @ ..]) => self.shift(time, count, unit(rest.first())?, -1)?,
            ("timestampadd", [of, count, time]) => self.shift(time, count, unit(Some(of))?, 1)?,
            ("timestampdiff", [of, start, end]) => match (unit(Some(of))?, self.expr(start)?, self.expr(end)?) {
                (Unit::Months(months), start, end) => {
                    format!("({} div {months})", self.apply("months_between", &[&start, &end]))
                }
                (fixed, start, end) => format!("(({end} - {start}) div {})", size(fixed)),
            },
            ("span_time", [time, count, of, origin @ ..]) => self.span(time, count, unit(Some(of))?, origin.first())?,
            ("extract", [part, time]) => self.extract(&word(name, part)?.to_ascii_lowercase(), &self.expr(time)?)?,
            ("convert_tz", [time, from, to]) => self.convert(time, zone(from)?, zone(to)?)?,
            ("datetime", [time, to]) => self.convert(time, Some(Zone::UTC), zone(to)?)?,
            ("datetime", [time]) if time.ty.is_temporal() => self.expr(time)?,
            ("datetime", [text]) => self.apply("local_time", &[&self.expr(text)?]),
            _ => return Ok(None),
        }))
    }

    fn shift(&self, time: &Expr, count: &Expr, unit: Unit, sign: i64) -> Sql {
        let template = if matches!(unit, Unit::Months(_)) { "shift_months" } else { "shift_micros" };
        Ok(self.apply(template, &[&self.expr(time)?, &self.expr(count)?, &syntax::whole(size(unit) * sign)]))
    }

    fn span(&self, time: &Expr, count: &Expr, unit: Unit, origin: Option<&Expr>) -> Sql {
        let length =
            match count.as_literal().and_then(Value::as_integer).and_then(|count| count.checked_mul(size(unit))) {
                Some(length @ 1..) => syntax::whole(length),
                _ => {
                    let length = format!("try_multiply({}, {}L)", self.expr(count)?, size(unit));
                    self.apply("within", &[&length, "1", &syntax::whole(i64::MAX)])
                }
            };
        let origin = match (unit, origin) {
            (Unit::Months(_), None) => return Ok(self.apply("span_months", &[&self.expr(time)?, &length])),
            (Unit::Months(_), Some(_)) => syntax::null(&Type::Timestamp),
            (_, Some(origin)) => self.expr(origin)?,
            (Unit::Weeks(_), None) => syntax::whole(-3 * MICROS_PER_DAY),
            (Unit::Micros(_), None) => syntax::whole(0),
        };
        Ok(self.apply("span_micros", &[&self.expr(time)?, &length, &origin]))
    }

    fn extract(&self, part: &str, time: &str) -> Sql {
        let (first, last) = part.split_once('_').unwrap_or((part, part));
        match (part, [first, last].map(|wanted| RUN.iter().position(|(name, _)| *name == wanted))) {
            ("year" | "quarter" | "month" | "year_month", _) => Ok(self.apply(part, &[time])),
            ("week", _) => Ok(self.apply("week", &[time, &WeekMode::ISO.number().to_string()])),
            (_, [Some(first), Some(last)]) if first <= last => self.bind(time, |time| {
                let add = |run, (part, size): &(&str, i64)| format!("({run} * {size} + {})", self.apply(part, &[time]));
                Ok(RUN[first..=last].iter().fold("0L".to_owned(), add))
            }),
            _ => refuse(format_args!("`{part}`, which is no part of a time")),
        }
    }

    fn convert(&self, time: &Expr, from: Option<Zone>, to: Option<Zone>) -> Sql {
        let shifted = |time: &str, zone, sign: char, template| match zone {
            Some(Zone::Offset(micros)) => format!("({time} {sign} {})", syntax::whole(micros)),
            Some(Zone::Region(region)) => self.apply(template, &[time, &syntax::string(region.name())]),
            None => syntax::null(&Type::Timestamp),
        };
        let to_utc = |local: &str| shifted(local, from, '-', "region_to_utc");
        let utc = match self.expr(time)? {
            local if time.ty.is_temporal() => to_utc(&local),
            text => self.bind(&text, |text| {
                self.bind(&self.apply("local_time", &[text]), |local| {
                    Ok(format!("coalesce({local} - {}, {})", self.apply("own_offset", &[text]), to_utc(local)))
                })
            })?,
        };
        Ok(self.apply("in_range", &[&shifted(&utc, to, '+', "utc_to_region")]))
    }
}

/// In months or else in microseconds.
fn size(unit: Unit) -> i64 {
    match unit {
        Unit::Months(months) => months,
        fixed => fixed.width().unwrap_or(i64::MAX),
    }
}
