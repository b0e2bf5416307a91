//! Which texts spell numbers, and how numbers compare without rounding.

/// `""` and `"-"` mean "no value" wherever something other than text is needed.
#[inline]
pub fn is_missing(text: &[u8]) -> bool {
    matches!(text, b"" | b"-")
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// Written with no `.` or exponent, and fits 64 bits.
    Integer(i64),
    /// Whole, but past 64 bits: the nearest double, and how far the number lies from it (as far as 128 bits tell).
    Huge(f64, i64),
    Fraction(f64),
}

impl Number {
    /// The number that a text spells for the purpose of typing: JSON's grammar, so `007` is text.
    #[inline]
    pub fn spelled(text: &[u8]) -> Option<Number> {
        match text.strip_prefix(b"-").unwrap_or(text) {
            [b'0', b'0'..=b'9', ..] | [.., b'.'] => None,
            [b'0'..=b'9', ..] => Number::parse(text),
            _ => None,
        }
    }

    /// The number that a cast reads. Leading zeros, a `+` and white space around it lose no value, so they pass.
    #[inline]
    pub fn parse(text: &[u8]) -> Option<Number> {
        let text = text.trim_ascii();
        let digits = text.strip_prefix(b"-").or_else(|| text.strip_prefix(b"+")).unwrap_or(text);
        let Some(magnitude) = decimal(digits) else {
            return fast_float2::parse::<f64, _>(text).ok().filter(|double| double.is_finite()).map(Number::Fraction);
        };
        if digits.len() > 18 {
            return Number::long(text);
        }
        Some(Number::Integer(if text[0] == b'-' { -magnitude } else { magnitude }))
    }

    fn long(text: &[u8]) -> Option<Number> {
        let nearest = fast_float2::parse::<f64, _>(text).ok().filter(|double| double.is_finite())?;
        let Ok(whole) = std::str::from_utf8(text).ok()?.parse::<i128>() else {
            return Some(Number::Huge(nearest, 1));
        };
        let rest = whole.saturating_sub(nearest as i128).clamp(i64::MIN.into(), i64::MAX.into()) as i64;
        Some(i64::try_from(whole).map_or(Number::Huge(nearest, rest), Number::Integer))
    }

    /// The nearest double, and what it leaves out.
    #[inline]
    fn split(self) -> (f64, i64) {
        match self {
            Number::Integer(integer) if integer.unsigned_abs() <= 1 << 53 => (integer as f64, 0),
            Number::Integer(integer) => (integer as f64, lost_by_rounding(integer)),
            Number::Huge(nearest, rest) => (nearest, rest),
            Number::Fraction(double) => (double, 0),
        }
    }

    #[inline]
    pub fn nearest_double(self) -> f64 {
        self.split().0
    }

    /// The same value as a double, if there is one.
    #[inline]
    pub fn to_double(self) -> Option<f64> {
        let (nearest, rest) = self.split();
        (rest == 0).then_some(nearest)
    }

    /// The same value as a 64-bit integer, if there is one.
    #[inline]
    pub fn to_integer(self) -> Option<i64> {
        const LIMIT: f64 = -(i64::MIN as f64);
        match self {
            Number::Integer(integer) => Some(integer),
            Number::Fraction(double) if double.fract() == 0.0 && (-LIMIT..LIMIT).contains(&double) => {
                Some(double as i64)
            }
            Number::Fraction(_) | Number::Huge(..) => None,
        }
    }

    /// An integer that orders and equates exactly as the numbers do.
    #[inline]
    pub fn key(self) -> i128 {
        let (nearest, rest) = self.split();
        let magnitude = nearest.abs().to_bits() as i64;
        (i128::from(if nearest < 0.0 { -magnitude } else { magnitude }) << 64) + i128::from(rest)
    }
}

/// The number that some digits spell, wrapped to 64 bits. Ids and epoch times are long, so it takes eight at once.
#[inline]
fn decimal(digits: &[u8]) -> Option<i64> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let (eights, rest) = digits.as_chunks();
    let sum = eights.iter().try_fold(0_i64, |sum, eight| {
        let ones = u64::from_le_bytes(*eight) ^ (EACH * 0x30);
        let are_digits = (ones | ones.wrapping_add(EACH * 0x76)) & (EACH * 0x80) == 0;
        let pairs = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        let all = fours.wrapping_mul(10_000 << 32 | 1) >> 32;
        are_digits.then_some(sum.wrapping_mul(100_000_000).wrapping_add(all as i64))
    });
    let add =
        |sum: i64, digit: &u8| digit.is_ascii_digit().then(|| sum.wrapping_mul(10).wrapping_add((digit - b'0').into()));
    rest.iter().try_fold(sum?, add).filter(|_| !digits.is_empty())
}

/// Kept out of line, or its slow conversion is made for every small number too.
#[cold]
#[inline(never)]
fn lost_by_rounding(integer: i64) -> i64 {
    (i128::from(integer) - integer as f64 as i128) as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Number {
        Number::parse(text.as_bytes()).unwrap()
    }

    #[test]
    fn keys_keep_every_digit() {
        let ordered = ["-1e300", "-9007199254740993", "-0.5", "0", "10", "10.5", "9007199254740992.0"];
        let large = ["9007199254740993", "9223372036854775807", "18446744073709551614", "18446744073709551615"];
        let keys: Vec<_> = ordered.iter().chain(&large).map(|text| number(text).key()).collect();
        assert!(keys.is_sorted_by(|a, b| a < b));
        assert_eq!(number("-0.0").key(), number("0").key());
    }

    #[test]
    fn conversions_keep_the_value_or_fail() {
        assert_eq!(number("2.0").to_integer(), Some(2));
        assert_eq!(number("2.5").to_integer(), None);
        assert_eq!(number("9223372036854775808").to_integer(), None);
        assert_eq!(number("9007199254740993").to_double(), None);
    }

    #[test]
    fn whole_numbers_of_any_length_are_read_and_no_other_byte_passes_for_a_digit() {
        for length in 1..=19 {
            let text = &"9081726354091827364"[..length];
            assert_eq!(number(&format!("-{text}")), Number::Integer(-text.parse::<i64>().unwrap()));
            for (at, byte) in (0..length).flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
                let mut changed = text.as_bytes().to_vec();
                changed[at] = byte;
                assert_eq!(decimal(&changed).is_some(), byte.is_ascii_digit());
            }
        }
    }

    #[test]
    fn only_json_numbers_are_spelled() {
        for text in ["007", "+1", "1.", ".5", "NaN", "inf", "1e999", "0x10", "1,5", "-", ""] {
            assert_eq!(Number::spelled(text.as_bytes()), None, "{text}");
        }
        assert_eq!(number("007"), Number::Integer(7));
    }
}
