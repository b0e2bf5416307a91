//! What the text of a well-formed scalar means.

use leeway_values::number::Number;
use leeway_values::{Kinds, time};

use super::cells::{Cell, Token};

/// What a backslash and one byte stand for, or 0.
pub const SHORT_ESCAPES: [u8; 256] = {
    let (written, meant) = (br#""\/bfnrt"#, b"\"\\/\x08\x0c\n\r\t");
    let (mut table, mut index) = ([0; 256], 0);
    while index < written.len() {
        table[written[index] as usize] = meant[index];
        index += 1;
    }
    table
};

const POWERS_OF_TEN: [i64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// Applies the rules of [`leeway_values`], with shortcuts for the commonest spellings.
#[derive(Default)]
pub struct Scalars {
    /// The last string that had escapes, as `any`.
    pub unescaped: String,
    /// The last time's date with the `T` after it, and its midnight.
    day: Option<([u8; 11], i64)>,
}

impl Scalars {
    /// The sort of a cell's value, and as a word: the integer, the double's bits, the microseconds or the boolean.
    #[inline(always)]
    pub fn classify(&mut self, text: &str, cell: Cell) -> (Kinds, i64) {
        let (bytes, start, end) = (text.as_bytes(), cell.start as usize, cell.end as usize);
        if cell.token == Token::String {
            // Most strings begin as no number or time does.
            return match bytes[start + 1] {
                b'/' | b':'.. => (Kinds::TEXT, 0),
                _ => self.string(&bytes[start + 1..], end - start - 2),
            };
        }
        match cell.token {
            Token::Number => match small_integer(&bytes[start..], end - start) {
                Some(integer) => (Kinds::of_number(Number::Integer(integer)), integer),
                None => number(&bytes[start..], end - start),
            },
            Token::Escaped | Token::String => {
                self.unescaped.clear();
                self.unescaped.push('"');
                unescape(&text[start + 1..end - 1], &mut self.unescaped);
                any_string(&self.unescaped.as_bytes()[1..])
            }
            Token::Boolean => (Kinds::BOOLEAN, i64::from(end - start == "true".len())),
            Token::Object => (Kinds::OBJECT, 0),
            Token::Array => (Kinds::ARRAY, 0),
            Token::Dotted => (Kinds::DOTTED, 0),
            Token::Null => (Kinds::NONE, 0),
        }
    }

    // Here and below, the value is the first `length` bytes of `text`, and the rest allows wide loads.

    fn string(&mut self, text: &[u8], length: usize) -> (Kinds, i64) {
        if let Some(micros) = self.time_on_same_day(text, length) {
            return (Kinds::TIME_TEXT, micros);
        }
        if text.first_chunk().is_some_and(|head| is_plain_text(head, length)) {
            return (Kinds::TEXT, 0);
        }
        let (kinds, word) = any_string(&text[..length]);
        if kinds == Kinds::TIME_TEXT {
            let midnight = time::parse_timestamp(&text[..10]);
            self.day = text.first_chunk().copied().zip(midnight);
        }
        (kinds, word)
    }

    /// Takes `hh:mm:ss`, with up to six more digits and a `Z`.
    #[inline(always)]
    fn time_on_same_day(&self, text: &[u8], length: usize) -> Option<i64> {
        let (day, midnight) = self.day.as_ref()?;
        let (text, length) = (text.first_chunk::<28>()?, length.checked_sub(20).filter(|length| *length < 8)?);
        if text[..11] != *day || [text[13], text[16], text[19 + length]] != *b"::Z" {
            return None;
        }
        let pair = |at: usize, limit| {
            let (tens, ones) = (text[at].wrapping_sub(b'0'), text[at + 1].wrapping_sub(b'0'));
            Some(i64::from(tens) * 10 + i64::from(ones)).filter(|pair| ones < 10 && *pair < limit)
        };
        let seconds = (pair(11, 24)? * 60 + pair(14, 60)?) * 60 + pair(17, 60)?;
        let fraction = match length {
            0 => 0,
            _ => small_integer(&text[20..], length - 1).filter(|_| text[19] == b'.')? * POWERS_OF_TEN[7 - length],
        };
        Some(midnight + seconds * time::MICROS_PER_SECOND + fraction)
    }
}

/// Whether a string's first bytes show that it is no number or time, as with most ids and addresses.
#[inline(always)]
fn is_plain_text(head: &[u8; 8], length: usize) -> bool {
    let word = u64::from_le_bytes(*head) & u64::MAX.unbounded_shr(64 - 8 * length.min(8) as u32);
    // Sets the top bit of each ASCII byte that is at least `least`.
    let from = |least: u8| (word | 0x8080_8080_8080_8080) - u64::from(least) * 0x0101_0101_0101_0101;
    let only = |byte: u8| from(byte) & !from(byte + 1) & 0x8080_8080_8080_8080;
    let (letters, dots) = (from(b'a') & 0x8080_8080_8080_8080, only(b'.'));
    letters & !only(b'e') != 0 || dots & dots.wrapping_sub(1) != 0
}

fn any_string(text: &[u8]) -> (Kinds, i64) {
    time::parse_date_time(text).map_or_else(|| (Kinds::of_string(text), 0), |micros| (Kinds::TIME_TEXT, micros))
}

fn number(text: &[u8], length: usize) -> (Kinds, i64) {
    match short_number(text, length).or_else(|| Number::parse(&text[..length])) {
        Some(number @ Number::Integer(integer)) => (Kinds::of_number(number), integer),
        Some(number) => (Kinds::of_number(number), number.nearest_double().to_bits() as i64),
        // Past the range of a double, so it fits no numeric type.
        None => (Kinds::of_number(Number::Huge(f64::MAX, 1)), 0),
    }
}

/// Up to fifteen digits with no sign, which a double holds exactly, so that one division rounds rightly.
#[inline(always)]
fn short_number(text: &[u8], length: usize) -> Option<Number> {
    let text = text.first_chunk::<24>().filter(|_| length <= 16)?;
    let non_digits = (u64::from_le_bytes(*text.first_chunk()?) ^ 0x3030_3030_3030_3030) & 0xf0f0_f0f0_f0f0_f0f0;
    let high = non_digits.trailing_zeros() as usize / 8;
    let has_point = text[high] == b'.';
    let low = length.checked_sub(high + usize::from(has_point))?;
    let (low, scale) = (small_integer(&text[length - low..], low)?, *POWERS_OF_TEN.get(low)?);
    let digits = small_integer(text, high)? * scale + low;
    Some(if has_point { Number::Fraction(digits as f64 / scale as f64) } else { Number::Integer(digits) })
}

/// One to eight digits, read at once.
#[inline(always)]
fn small_integer(text: &[u8], length: usize) -> Option<i64> {
    let word = u64::from_le_bytes(*text.first_chunk()?) ^ 0x3030_3030_3030_3030;
    let digits = word.checked_shl(8 * 8_usize.checked_sub(length)? as u32)?;
    if (digits | digits.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080 != 0 {
        return None;
    }
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64)
}

/// Appends what lies between a string's quotes. Half of a surrogate pair, which the library parser refuses and
/// programs that cut strings short do write, becomes U+FFFD.
pub fn unescape(mut written: &str, out: &mut String) {
    while let Some(backslash) = memchr::memchr(b'\\', written.as_bytes()) {
        out.push_str(&written[..backslash]);
        written = &written[backslash..];
        let (character, length) = match code_unit(written) {
            None => (char::from(SHORT_ESCAPES[usize::from(written.as_bytes()[1])]), 2),
            Some(first) => match char::decode_utf16([first].into_iter().chain(code_unit(&written[6..]))).next() {
                Some(Ok(character)) => (character, 6 * character.len_utf16()),
                _ => (char::REPLACEMENT_CHARACTER, 6),
            },
        };
        out.push(character);
        written = &written[length..];
    }
    out.push_str(written);
}

fn code_unit(escape: &str) -> Option<u16> {
    u16::from_str_radix(escape.strip_prefix("\\u")?.get(..4)?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortcuts_agree_with_the_rules() {
        let mut scalars = Scalars::default();
        for sample in ["2026-03-01T23:59:07.123456Z", "12345678.1234567", "1234567890123456789", "-1.5e3", "10.0.0.1"] {
            let edits = (0..sample.len()).flat_map(|at| "069.:-eZa é".chars().map(move |edit| (at, edit)));
            for (at, edit) in edits {
                for rest in [&sample[at + 1..], ""] {
                    let value = format!("{}{edit}{rest}", &sample[..at]);
                    let (text, length) = (format!("{value}\"{}", "9".repeat(32)), value.len());
                    assert_eq!(scalars.string(text.as_bytes(), length), any_string(value.as_bytes()), "{value}");
                    let short = short_number(text.as_bytes(), length);
                    assert!(short.is_none() || short == Number::parse(value.as_bytes()), "{value}");
                }
            }
        }
    }
}
