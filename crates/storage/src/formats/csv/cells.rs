//! Cells have no types, so a column is typed by what all of them spell.

use std::hint::select_unpredictable;

use leeway_values::number::Number;

use crate::json::cells::Token;

/// The sorts of cell that a column has. Text hides all the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cells(u8);

impl Cells {
    pub(super) const EMPTY: Cells = Cells(0);
    const DASH: Cells = Cells(1);
    const BOOLEAN: Cells = Cells(1 << 1);
    const WHOLE: Cells = Cells(1 << 2);
    const DECIMAL_POINT: Cells = Cells(1 << 3);
    const DECIMAL_COMMA: Cells = Cells(1 << 4);
    /// Such as `1,234`, which is a fraction only if other cells show that commas are decimal.
    const UNSURE_COMMA: Cells = Cells(1 << 5);
    pub(super) const TEXT: Cells = Cells(u8::MAX);

    /// The same as `of`, for the first `length` of these bytes, if they are none or a plain number. Most typed cells
    /// are, and a loop over their digits would end where the processor does not expect.
    #[inline(always)]
    pub(super) fn of_plain_number(bytes: [u8; 8], length: u32) -> Option<Cells> {
        const EACH: u64 = u64::MAX / 0xff;
        let within = u64::MAX.unbounded_shr(8_u32.checked_sub(length)? * 8);
        let values = u64::from_le_bytes(bytes) ^ (EACH * u64::from(b'0'));
        let others = (((values & (EACH * 0x7f)) + EACH * (0x80 - 10)) | values) & (EACH * 0x80) & within;
        let digits = length.min(others.trailing_zeros() / 8);
        let is_decimal = others.is_power_of_two() & (bytes[digits as usize % 8] == b'.') & (digits + 1 < length);
        let starts_well = (digits == 1) | (digits > 1) & (bytes[0] != b'0');
        let number = select_unpredictable(is_decimal, Cells::DECIMAL_POINT, Cells::WHOLE);
        ((length == 0) | starts_well & ((others == 0) | is_decimal)).then_some(select_unpredictable(
            length == 0,
            Cells::EMPTY,
            number,
        ))
    }

    pub(super) fn of(cell: &[u8], delimiter: u8) -> Cells {
        let cell = cell.trim_ascii();
        match cell {
            // Their values do not matter here.
            [b'1'..=b'9', digits @ ..] if digits.len() < 18 && digits.iter().all(u8::is_ascii_digit) => Cells::WHOLE,
            [] => Cells::EMPTY,
            b"-" => Cells::DASH,
            [b'-' | b'0'..=b'9', ..] => match Number::spelled(cell) {
                Some(Number::Fraction(_)) if cell.contains(&b'.') => Cells::DECIMAL_POINT,
                Some(_) => Cells::WHOLE,
                None if delimiter == b',' || Number::spelled(&pointed(cell).collect::<Vec<_>>()).is_none() => {
                    Cells::TEXT
                }
                // Semicolons are what those who write decimal commas use.
                None => match cell.strip_prefix(b"-").unwrap_or(cell) {
                    [b'1'..=b'9', more @ .., b',', _, _, _] if more.len() < 3 && delimiter != b';' => {
                        Cells::UNSURE_COMMA
                    }
                    _ => Cells::DECIMAL_COMMA,
                },
            },
            _ if cell.eq_ignore_ascii_case(b"true") || cell.eq_ignore_ascii_case(b"false") => Cells::BOOLEAN,
            _ => Cells::TEXT,
        }
    }

    pub fn with(self, others: Cells) -> Cells {
        Cells(self.0 | others.0)
    }

    fn has(self, sort: Cells) -> bool {
        self.0 & sort.0 != 0
    }

    pub(super) fn are_text(self) -> bool {
        self == Cells::DASH
            || self.has(Cells::BOOLEAN) && self.have_numbers()
            || self.has(Cells::UNSURE_COMMA) && !self.has(Cells::DECIMAL_COMMA)
            || self.has(Cells::DECIMAL_POINT) && self.has(Cells::DECIMAL_COMMA)
    }

    pub(super) fn are_numbers(self) -> bool {
        self.have_numbers() && !self.are_text()
    }

    fn have_numbers(self) -> bool {
        self.has(Cells::WHOLE.with(Cells::DECIMAL_POINT).with(Cells::DECIMAL_COMMA))
    }

    /// Appends a cell of this one sort as a JSON number, boolean or null.
    #[inline(always)]
    pub(super) fn write_bare(self, cell: &[u8], out: &mut Vec<u8>) -> Token {
        let cell = cell.trim_ascii();
        match self {
            Cells::EMPTY | Cells::DASH => {
                out.extend(b"null");
                return Token::Null;
            }
            Cells::BOOLEAN => {
                out.extend(cell.iter().map(u8::to_ascii_lowercase));
                return Token::Boolean;
            }
            Cells::DECIMAL_COMMA | Cells::UNSURE_COMMA => out.extend(pointed(cell)),
            _ => out.extend(cell),
        }
        Token::Number
    }
}

fn pointed(cell: &[u8]) -> impl Iterator<Item = u8> {
    cell.iter().map(|&byte| if byte == b',' { b'.' } else { byte })
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn plain_numbers_are_typed_as_any_cell_is() {
        let (rng, mut plain) = (&mut StdRng::seed_from_u64(1), 0);
        for _ in 0..50_000 {
            let bytes = std::array::from_fn(|_| *b"0001599997..,-/: e\xb5".choose(rng).unwrap());
            let length = rng.random_range(0..10);
            if let Some(sort) = Cells::of_plain_number(bytes, length) {
                assert_eq!(sort, Cells::of(&bytes[..length as usize], b','), "{length} of {bytes:?}");
                plain += usize::from(sort == Cells::DECIMAL_POINT);
            }
        }
        assert!(plain > 100);
    }
}
