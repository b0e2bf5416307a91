//! Times written as text, and read from it.

use arrow::array::ArrayRef;
use chrono::Utc;
use leeway_values::Type;
use leeway_values::number::Number;
use leeway_values::time::{Template, from_epoch};

use super::building::from_unix_time;
use super::{is_temporal, read_micros, read_number};
use crate::kernel::{Argument, Bound, Call, Compiled, Timestamp, kernel, word};

/// Each standard's formats for a date, a time and a timestamp.
const STANDARDS: &[(&str, [&str; 3])] = &[
    ("USA", ["%m.%d.%Y", "%h:%i:%s %p", "%Y-%m-%d %H.%i.%s"]),
    ("JIS", ["%Y-%m-%d", "%H:%i:%s", "%Y-%m-%d %H:%i:%s"]),
    ("ISO", ["%Y-%m-%d", "%H:%i:%s", "%Y-%m-%d %H:%i:%s"]),
    ("EUR", ["%d.%m.%Y", "%H.%i.%s", "%Y-%m-%d %H.%i.%s"]),
    ("INTERNAL", ["%Y%m%d", "%H%i%s", "%Y%m%d%H%i%s"]),
];

type Dialect = fn(&str) -> Option<Template>;

const MYSQL: Dialect = |format| Some(Template::mysql(format));
const POSIX: Dialect = |format| Some(Template::posix(format));

pub fn bind(name: &str, arguments: &[Argument], _: &Type) -> Bound {
    let format = |dialect: Dialect| Compiled::new(arguments, 1, move |format| Ok(dialect(format)));
    match name {
        "date_format" => write_times(format(MYSQL)?),
        "time_format" => write_times(format(Template::clock)?),
        "strftime" if is_temporal(arguments, 0) => write_times(format(POSIX)?),
        "strftime" => write_numbers(format(POSIX)?, |number| from_epoch(Number::Fraction(number))),
        "from_unixtime" => write_numbers(format(MYSQL)?, from_unix_time),
        "dayname" => write_name("%W"),
        "monthname" => write_name("%M"),
        "str_to_date" => {
            let (format, today) = (format(MYSQL)?, Utc::now().date_naive());
            kernel(move |call| {
                let (text, format) = (call.text(0)?, format.read(call)?);
                call.map(|row| {
                    let (reading, _) = format.get(row)?.as_ref()?.read_start(text.get(row)?.trim_start().as_bytes())?;
                    match (reading.names_a_day(), reading.names_an_hour()) {
                        (true, _) => reading.time().map(Timestamp),
                        (false, true) => reading.time_on(today).map(Timestamp),
                        (false, false) => None,
                    }
                })
            })
        }
        "convert_mktime" => {
            let format = Template::posix(word(arguments, 1)?);
            kernel(move |call| {
                let text = call.text(0)?;
                call.map(|row| {
                    let text = text.get(row)?.trim().as_bytes();
                    let time = format.read(text).and_then(|reading| reading.time());
                    time.map(|time| time as f64 / 1e6).or_else(|| Number::parse(text).map(Number::nearest_double))
                })
            })
        }
        "get_format" => {
            let kind = match word(arguments, 0)?.to_ascii_uppercase().as_str() {
                "DATE" => 0,
                "TIME" => 1,
                "TIMESTAMP" | "DATETIME" => 2,
                other => return Err(format!("`get_format` takes DATE, TIME or TIMESTAMP, not `{other}`")),
            };
            kernel(move |call| {
                let standard = call.text(1)?;
                call.map(|row| {
                    let standard = standard.get(row)?;
                    Some(STANDARDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(standard))?.1[kind])
                })
            })
        }
        _ => Ok(None),
    }
}

fn write_times(format: Compiled<Option<Template>>) -> Bound {
    kernel(move |call| {
        let time = read_micros(call, 0)?;
        write(call, &format, |row| time.get(row))
    })
}

fn write_numbers(format: Compiled<Option<Template>>, to_time: fn(f64) -> Option<i64>) -> Bound {
    kernel(move |call| {
        let number = read_number(call, 0)?;
        write(call, &format, |row| to_time(number.get(row)?))
    })
}

fn write(
    call: &mut Call,
    format: &Compiled<Option<Template>>,
    time: impl Fn(usize) -> Option<i64>,
) -> Result<ArrayRef, String> {
    let format = format.read(call)?;
    call.write(|row, text| format.get(row)?.as_ref()?.write(time(row)?, text))
}

fn write_name(code: &str) -> Bound {
    let name = Template::mysql(code);
    kernel(move |call| {
        let time = read_micros(call, 0)?;
        call.write(|row, text| name.write(time.get(row)?, text))
    })
}
