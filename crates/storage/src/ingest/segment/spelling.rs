//! How a typed column's values are written as JSON. A value that was written otherwise keeps its text too.

use chrono::{Datelike, NaiveDate};
use leeway_values::data_file::Written;
use leeway_values::time::{MICROS_PER_DAY, MICROS_PER_SECOND, parse_date_time};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Spelling {
    Boolean,
    Bigint,
    /// The shortest digits that give the number back, with at least so many after the point.
    Double {
        decimals: u8,
    },
    Timestamp {
        separator: char,
        decimals: u8,
        zone: String,
        offset_minutes: i16,
    },
    /// With the fewest escapes.
    String,
}

impl Spelling {
    pub fn like_double(written: &str) -> Spelling {
        Spelling::Double { decimals: written.split_once('.').map_or(0, |(_, decimals)| decimals.len().min(20) as u8) }
    }

    pub fn like_timestamp(text: &str) -> Option<Spelling> {
        let (to_seconds, rest) = text.split_at_checked(19)?;
        let zone = rest.trim_start_matches(|c: char| c == '.' || c.is_ascii_digit());
        let offset = parse_date_time(to_seconds.as_bytes())? - parse_date_time([to_seconds, zone].concat().as_bytes())?;
        Some(Spelling::Timestamp {
            separator: text.chars().nth(10)?,
            decimals: (rest.len() - zone.len()).saturating_sub(1).min(9) as u8,
            zone: zone.to_owned(),
            offset_minutes: (offset / (60 * MICROS_PER_SECOND)) as i16,
        })
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Spelling::Boolean => "boolean",
            Spelling::Bigint => "bigint",
            Spelling::Double { .. } => "double",
            Spelling::Timestamp { .. } => "timestamp",
            Spelling::String => "string",
        }
    }

    /// Whether a number or time is seen at a glance to be spelled so. It may be even if not.
    #[inline]
    pub fn plainly_fits(&self, written: &[u8]) -> bool {
        match self {
            // Up to fifteen digits are the shortest for their double, but for zeros at the end.
            Spelling::Double { decimals } if written.len() <= 15 => {
                let whole = written.iter().take_while(|byte| byte.is_ascii_digit()).count();
                let [b'.', fraction @ ..] = &written[whole..] else { return false };
                let is_unpadded = fraction.len() > usize::from(*decimals) && !fraction.ends_with(b"0");
                (fraction.len() == usize::from(*decimals) || is_unpadded)
                    && fraction.iter().all(u8::is_ascii_digit)
                    && !written.starts_with(b"0.000")
            }
            Spelling::Timestamp { separator, decimals: decimals @ ..=6, zone, .. } => {
                let Some((head, rest)) = written.split_first_chunk::<20>() else { return false };
                let Some((fraction, rest)) = rest.split_at_checked(usize::from(decimals + u8::from(*decimals > 0)))
                else {
                    return false;
                };
                [head[5], head[11], head[17]] == [b'-', *separator as u8, b':']
                    && !head.iter().fold(false, |escaped, byte| escaped | (*byte == b'\\'))
                    && fraction
                        .split_first()
                        .is_none_or(|(point, digits)| *point == b'.' && digits.iter().all(u8::is_ascii_digit))
                    && rest.iter().copied().eq(zone.bytes().chain([b'"']))
            }
            _ => false,
        }
    }

    /// Appends a value of fixed width: a boolean, an integer, a double's bits or microseconds.
    #[inline]
    pub fn write(&self, word: i64, out: &mut Vec<u8>) {
        match self {
            Spelling::Boolean => out.extend_from_slice(if word == 0 { b"false" } else { b"true" }),
            Spelling::Bigint | Spelling::String => out.extend_from_slice(itoa::Buffer::new().format(word).as_bytes()),
            Spelling::Double { decimals } => write_double(f64::from_bits(word as u64), usize::from(*decimals), out),
            Spelling::Timestamp { separator, decimals, zone, offset_minutes } => {
                let local = word.saturating_add(i64::from(*offset_minutes) * 60 * MICROS_PER_SECOND);
                let mut text = local_time(local);
                text[11] = *separator as u8;
                out.extend_from_slice(&text[..20 + usize::from(*decimals.min(&9)) + usize::from(*decimals > 0)]);
                out.extend_from_slice(zone.as_bytes());
                out.push(b'"');
            }
        }
    }
}

impl From<Spelling> for Written {
    fn from(spelling: Spelling) -> Written {
        match spelling {
            Spelling::Boolean | Spelling::Bigint => Written::Plainly,
            Spelling::String => Written::AsString,
            Spelling::Double { decimals } => Written::AsDouble { decimals },
            Spelling::Timestamp { separator, decimals, zone, offset_minutes } => {
                Written::AsTimestamp { separator, decimals, zone, offset_minutes }
            }
        }
    }
}

fn write_double(double: f64, decimals: usize, out: &mut Vec<u8>) {
    let mut buffer = ryu::Buffer::new();
    let shortest = buffer.format(double).as_bytes();
    let shortest = shortest.strip_suffix(b".0").unwrap_or(shortest);
    out.extend_from_slice(shortest);
    let written = shortest.iter().rposition(|byte| *byte == b'.').map_or(0, |point| shortest.len() - point - 1);
    if written < decimals && !shortest.contains(&b'e') {
        out.extend((written == 0).then_some(b'.'));
        out.resize(out.len() + decimals - written, b'0');
    }
}

/// After an opening quote, and with nine decimals.
fn local_time(micros: i64) -> [u8; 30] {
    let date = NaiveDate::from_epoch_days(micros.div_euclid(MICROS_PER_DAY) as i32).unwrap_or_default();
    let micros = micros.rem_euclid(MICROS_PER_DAY);
    let (seconds, fraction) = ((micros / MICROS_PER_SECOND) as u32, (micros % MICROS_PER_SECOND) as u32);
    let year = date.year().unsigned_abs();
    let mut text = *b"\"0000-00-00T00:00:00.000000000";
    let pairs = [(1, year / 100), (3, year), (6, date.month()), (9, date.day())];
    let clock = [(12, seconds / 3600), (15, seconds / 60 % 60), (18, seconds % 60)];
    for (at, pair) in
        pairs.into_iter().chain(clock).chain([(21, fraction / 10_000), (23, fraction / 100), (25, fraction)])
    {
        text[at] += (pair / 10 % 10) as u8;
        text[at + 1] += (pair % 10) as u8;
    }
    text
}
