//! Numbers to and from text: `tostring`, `tonumber`, `conv`, and the functions of the `convert` command.

use std::fmt::Write;

use arrow::array::{ArrayRef, StringViewArray};
use leeway_values::number::{Number, is_missing};
use leeway_values::{Type, any};

use crate::arithmetic::finite;
use crate::cast::text::write_duration;
use crate::kernel::{Argument, Bound, Call, Failure, kernel};

pub fn bind(name: &str, _: &[Argument], _: &Type) -> Bound {
    let convert: fn(&str) -> Option<f64> = match name {
        "tostring" => return kernel(to_string),
        "tonumber" => return kernel(to_number),
        "conv" => return kernel(change_base),
        "convert_auto" => |text| kilobytes(text).or_else(|| lenient(text)),
        "convert_num" => lenient,
        "convert_rmcomma" => without_commas,
        "convert_rmunit" => leading,
        "convert_memk" => kilobytes,
        "convert_mstime" => |text| number(text).or_else(|| minutes_and_seconds(text)),
        "convert_dur2sec" => |text| number(text).or_else(|| duration(text)),
        _ => return Ok(None),
    };
    kernel(move |call| call.map_text(|text| finite(convert(text.trim())?)))
}

fn to_string(call: &mut Call) -> Result<ArrayRef, String> {
    let (values, formats) = (call.any(0)?, call.optional::<StringViewArray>(1)?);
    call.try_write(|row, out| {
        let (value, text) = values.get(row).map(|value| (value, any::text(value)))?;
        match &formats {
            _ if matches!(value, b"true" | b"false") => {
                out.extend(text.iter().map(|it| char::from(it.to_ascii_uppercase())))
            }
            None => out.push_str(&String::from_utf8_lossy(text)),
            Some(_) if is_missing(text) => return None,
            Some(formats) => return Some(write_formatted(text, formats.get(row)?, out).ok_or(Failure::Unfit)),
        }
        Some(Ok(()))
    })
}

fn write_formatted(text: &[u8], format: &str, out: &mut String) -> Option<()> {
    let number = Number::parse(text)?;
    let whole = number.to_integer().or_else(|| Number::Fraction(number.nearest_double().trunc()).to_integer());
    let mut write_seconds = |seconds: i64| {
        out.push_str(if seconds < 0 { "-" } else { "" });
        write_duration(seconds.unsigned_abs(), out);
    };
    match format {
        _ if format.eq_ignore_ascii_case("duration") => write_seconds(whole?),
        _ if format.eq_ignore_ascii_case("duration_millis") => write_seconds(whole? / 1_000),
        _ if format.eq_ignore_ascii_case("binary") => write_in_base(whole?.into(), 2, out),
        _ if format.eq_ignore_ascii_case("hex") => write_in_base(whole?.into(), 16, out),
        _ if format.eq_ignore_ascii_case("commas") => write_with_commas(number, out),
        _ => out.push_str(&String::from_utf8_lossy(text)),
    }
    Some(())
}

fn write_in_base(value: i128, base: u32, out: &mut String) {
    if value < 0 {
        out.push('-');
    }
    let (magnitude, wide_base) = (value.unsigned_abs(), u128::from(base));
    let places = (0..=magnitude.checked_ilog(wide_base).unwrap_or(0)).rev();
    out.extend(
        places.filter_map(|place| char::from_digit((magnitude / wide_base.pow(place) % wide_base) as u32, base)),
    );
}

/// With at most two decimals.
fn write_with_commas(number: Number, out: &mut String) {
    let _ = match number.to_integer() {
        Some(integer) => write!(out, "{integer}."),
        None => write!(out, "{:.2}", number.nearest_double()),
    };
    let (first_digit, point) = (usize::from(out.starts_with('-')), out.find('.').unwrap_or(0));
    out.truncate(out.trim_end_matches('0').trim_end_matches('.').len());
    for place in (first_digit + 1..point).rev().skip(2).step_by(3) {
        out.insert(place, ',');
    }
}

fn base(base: i64) -> Result<u32, Failure> {
    let valid = u32::try_from(base).ok().filter(|base| (2..=36).contains(base));
    valid.ok_or_else(|| Failure::Mistake(format!("a base must be between 2 and 36, not {base}")))
}

fn to_number(call: &mut Call) -> Result<ArrayRef, String> {
    let (texts, bases) = (call.text(0)?, call.integer_or(1, 10)?);
    call.try_map(|row| {
        let text = texts.get(row)?.trim();
        let read = |base| match base {
            10 => number(text),
            _ => i64::from_str_radix(text, base).ok().map(|integer| integer as f64),
        };
        base(bases.get(row)?).map(read).transpose()
    })
}

fn change_base(call: &mut Call) -> Result<ArrayRef, String> {
    let (texts, from, to) = (call.text(0)?, call.integer(1)?, call.integer(2)?);
    call.try_write(|row, out| {
        let (text, from, to) =
            (texts.get(row).filter(|text| !is_missing(text.as_bytes()))?, from.get(row)?, to.get(row)?);
        let value = base(from).and_then(|from| i128::from_str_radix(text.trim(), from).map_err(|_| Failure::Unfit));
        Some(base(to).and_then(|to| value.map(|value| write_in_base(value, to, out))))
    })
}

fn number(text: &str) -> Option<f64> {
    Number::parse(text.as_bytes()).map(Number::nearest_double)
}

fn without_commas(text: &str) -> Option<f64> {
    if text.contains(char::is_alphabetic) { None } else { number(text).or_else(|| number(&text.replace(',', ""))) }
}

/// `2.5` of `2.5 sec`.
fn leading(text: &str) -> Option<f64> {
    let starts_numeral =
        text.trim_start_matches(['+', '-']).starts_with(|first: char| first.is_ascii_digit() || first == '.');
    fast_float2::parse_partial(text).ok().filter(|_| starts_numeral).map(|(number, _)| number)
}

fn lenient(text: &str) -> Option<f64> {
    if text.contains(char::is_alphabetic) {
        leading(text)
    } else {
        without_commas(text).or_else(|| leading(text.strip_suffix('%')?))
    }
}

fn kilobytes(text: &str) -> Option<f64> {
    let units = [(['k', 'K'], 1.0), (['m', 'M'], 1_024.0), (['g', 'G'], 1_048_576.0)];
    let scaled = units.into_iter().find_map(|(unit, scale)| Some(number(text.strip_suffix(unit)?)? * scale));
    scaled.or_else(|| number(text))
}

/// One field of a clock, which lies below `limit`.
fn field(text: &str, limit: f64) -> Option<f64> {
    number(text).filter(|value| *value < limit && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'))
}

/// `MM:SS.SSS`
fn minutes_and_seconds(text: &str) -> Option<f64> {
    let (minutes, seconds) = text.split_once(':')?;
    Some(field(minutes, f64::MAX)? * 60.0 + field(seconds, 60.0)?)
}

/// `[D+]HH:MM:SS`
fn duration(text: &str) -> Option<f64> {
    let (days, clock) = text.split_once('+').unwrap_or(("0", text));
    let (hours, rest) = clock.split_once(':')?;
    let within_hour = minutes_and_seconds(rest).filter(|seconds| *seconds < 3_600.0)?;
    Some(field(days, f64::MAX)? * 86_400.0 + field(hours, 24.0)? * 3_600.0 + within_hour)
}
