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

/// The sort of a cell's value, and as a word: the integer, the bits of the double, the microseconds or the boolean.
/// A string with escapes is left in `unescaped`, after a quote.
#[inline(always)]
pub fn classify(text: &str, cell: Cell, unescaped: &mut String) -> (Kinds, i64) {
    let (bytes, span) = (text.as_bytes(), cell.span());
    match cell.token {
        Token::String => string(&bytes[span.start + 1..span.end - 1]),
        Token::Number => match small_integer(bytes, span.start, span.len()) {
            Some(integer) => (Kinds::of_number(Number::Integer(integer)), integer),
            None => number(&bytes[span]),
        },
        Token::Escaped => {
            unescaped.clear();
            unescaped.push('"');
            unescape(&text[span.start + 1..span.end - 1], unescaped);
            string(&unescaped.as_bytes()[1..])
        }
        Token::Boolean => (Kinds::BOOLEAN, i64::from(span.len() == "true".len())),
        Token::Object => (Kinds::OBJECT, 0),
        Token::Array => (Kinds::ARRAY, 0),
        Token::Dotted => (Kinds::DOTTED, 0),
        Token::Null => (Kinds::NONE, 0),
    }
}

#[inline(always)]
fn string(text: &[u8]) -> (Kinds, i64) {
    match time::parse_date_time(text) {
        Some(micros) => (Kinds::TIME_TEXT, micros),
        None => (Kinds::of_string(text), 0),
    }
}

fn number(text: &[u8]) -> (Kinds, i64) {
    match Number::parse(text) {
        Some(number @ Number::Integer(integer)) => (Kinds::of_number(number), integer),
        Some(number) => (Kinds::of_number(number), number.nearest_double().to_bits() as i64),
        // Past the range of a double, so it fits no numeric type.
        None => (Kinds::of_number(Number::Huge(f64::MAX, 1)), 0),
    }
}

/// Up to eight digits, read at once.
#[inline(always)]
fn small_integer(bytes: &[u8], start: usize, length: usize) -> Option<i64> {
    let word = u64::from_le_bytes(*bytes.get(start..)?.first_chunk()?) ^ 0x3030_3030_3030_3030;
    let digits = word.checked_shl(8 * 8_usize.checked_sub(length)? as u32)?;
    if digits & 0xf0f0_f0f0_f0f0_f0f0 != 0 {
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
