//! Where a scalar ends. Each function checks JSON's grammar, and gives `None` for what breaks it.

use super::unchecked::Bitmaps;

/// Longer runs of digits are left to the library parser, which has a limit of its own.
const MAX_DIGITS: usize = 400;

/// A block with its bitmaps.
#[derive(Clone, Copy)]
pub struct Tokens<'a> {
    pub bytes: &'a [u8],
    stops: &'a [u8],
    non_digits: &'a [u8],
}

impl<'a> Tokens<'a> {
    pub fn new(bytes: &'a [u8], bitmaps: &'a Bitmaps) -> Self {
        Tokens { bytes, stops: bitmaps.stops.as_flattened(), non_digits: bitmaps.non_digits.as_flattened() }
    }

    #[inline(always)]
    pub fn byte(self, at: usize) -> Option<u8> {
        self.bytes.get(at).copied()
    }

    /// The first byte from `at` on that is no white space, and its place.
    #[inline(always)]
    pub fn after_space(self, mut at: usize) -> Option<(u8, usize)> {
        loop {
            match self.byte(at)? {
                b' ' | b'\t' | b'\r' => at += 1,
                byte => return Some((byte, at)),
            }
        }
    }

    /// The end of the string whose opening quote is at `start`, and whether it has escapes.
    #[inline(always)]
    pub fn string(self, start: usize) -> Option<(usize, bool)> {
        let mut at = next_set(self.stops, start + 1)?;
        if self.byte(at)? == b'"' {
            return Some((at + 1, false));
        }
        loop {
            at = match self.bytes.get(at..)? {
                [b'"', ..] => return Some((at + 1, true)),
                [b'\\', b'u', rest @ ..] if rest.first_chunk::<4>()?.iter().all(u8::is_ascii_hexdigit) => at + 6,
                [b'\\', escaped, ..] if SHORT_ESCAPES[usize::from(*escaped)] != 0 => at + 2,
                _ => return None,
            };
            at = next_set(self.stops, at)?;
        }
    }

    /// The end of the number whose first digit is at `start`.
    #[inline(always)]
    pub fn number(self, start: usize) -> Option<usize> {
        let mut end = self.digits(start)?;
        if (self.byte(start)? == b'0') & (end - start > 1) {
            return None;
        }
        if self.byte(end)? == b'.' {
            end = self.digits(end + 1)?;
        }
        if self.byte(end)? | 0x20 == b'e' {
            end = self.digits(end + 1 + usize::from(matches!(self.byte(end + 1)?, b'+' | b'-')))?;
        }
        Some(end)
    }

    #[inline(always)]
    pub fn boolean(self, start: usize) -> Option<usize> {
        let is_false = self.byte(start)? == b'f';
        let word = self.bytes.get(start + usize::from(is_false)..)?.first_chunk()?;
        let expected = [*b"true", *b"alse"][usize::from(is_false)];
        (*word == expected).then_some(start + 4 + usize::from(is_false))
    }

    #[inline(always)]
    pub fn null(self, start: usize) -> Option<usize> {
        self.bytes.get(start..)?.starts_with(b"null").then_some(start + 4)
    }

    #[inline(always)]
    fn digits(self, start: usize) -> Option<usize> {
        next_set(self.non_digits, start).filter(|end| (1..=MAX_DIGITS).contains(&(end - start)))
    }
}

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

#[inline(always)]
fn next_set(bitmap: &[u8], mut at: usize) -> Option<usize> {
    loop {
        let bits = u64::from_le_bytes(*bitmap.get(at / 8..at / 8 + 8)?.first_chunk()?) >> (at % 8);
        if bits != 0 {
            return Some(at + bits.trailing_zeros() as usize);
        }
        at += 56;
    }
}
