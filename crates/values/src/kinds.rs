use std::ops::{BitOr, BitOrAssign};

use serde::{Deserialize, Serialize};

use crate::number::{Number, is_missing};
use crate::{Type, time};

/// The sorts of value that have been seen somewhere, nulls aside. The bits are stored in ingested files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Kinds(u32);

impl Kinds {
    pub const NONE: Kinds = Kinds(0);
    pub const BOOLEAN: Kinds = Kinds(1);
    /// A JSON number.
    pub const NUMBER: Kinds = Kinds(1 << 1);
    /// A string that spells a number.
    pub const NUMBER_TEXT: Kinds = Kinds(1 << 2);
    /// A string that is an ISO 8601 date with a time.
    pub const TIME_TEXT: Kinds = Kinds(1 << 3);
    /// `""` or `"-"`.
    pub const MISSING_TEXT: Kinds = Kinds(1 << 4);
    /// Any other string.
    pub const TEXT: Kinds = Kinds(1 << 5);
    pub const OBJECT: Kinds = Kinds(1 << 6);
    pub const ARRAY: Kinds = Kinds(1 << 7);

    // Notes on the numbers among them, bare or spelled.
    pub const FRACTION: Kinds = Kinds(1 << 8);
    pub const OVER_8_BITS: Kinds = Kinds(1 << 9);
    pub const OVER_16_BITS: Kinds = Kinds(1 << 10);
    pub const OVER_32_BITS: Kinds = Kinds(1 << 11);
    pub const OVER_64_BITS: Kinds = Kinds(1 << 12);
    /// A whole number that no double equals.
    pub const INEXACT: Kinds = Kinds(1 << 13);

    /// No value, but the start of a dotted key: `agent` in `{"agent.version": 1}`.
    pub const DOTTED: Kinds = Kinds(1 << 14);
    /// No value: the others were assumed from a mapping, and nothing was looked at.
    pub const UNSEEN: Kinds = Kinds(1 << 15);
    /// No value: one was found to be `TEXT`, and the other strings were not looked at.
    pub const GLANCED: Kinds = Kinds(1 << 16);

    pub const STRINGS: Kinds = Kinds(Self::NUMBER_TEXT.0 | Self::TIME_TEXT.0 | Self::MISSING_TEXT.0 | Self::TEXT.0);
    /// What must be assumed of values that were never looked at.
    pub const UNKNOWN: Kinds = Kinds(Self::DOTTED.0 - 1);
    const VALUES: Kinds = Kinds(Self::FRACTION.0 - 1);

    #[inline]
    pub fn of_number(number: Number) -> Kinds {
        Kinds::NUMBER | Kinds::notes(number)
    }

    #[inline]
    pub fn of_string(text: &[u8]) -> Kinds {
        if is_missing(text) {
            Kinds::MISSING_TEXT
        } else if has_letters(text) || !matches!(text[0], b'+' | b'-' | b'0'..=b'9') {
            Kinds::TEXT
        } else if time::parse_date_time(text).is_some() {
            Kinds::TIME_TEXT
        } else {
            Number::spelled(text).map_or(Kinds::TEXT, |number| Kinds::NUMBER_TEXT | Kinds::notes(number))
        }
    }

    #[inline]
    fn notes(number: Number) -> Kinds {
        let note = |kinds: Kinds, holds: bool| Kinds(kinds.0 * u32::from(holds));
        let size = match number {
            Number::Fraction(_) => return Kinds::FRACTION,
            Number::Huge(..) => Kinds::OVER_8_BITS | Kinds::OVER_16_BITS | Kinds::OVER_32_BITS | Kinds::OVER_64_BITS,
            Number::Integer(integer) => {
                note(Kinds::OVER_8_BITS, i8::try_from(integer).is_err())
                    | note(Kinds::OVER_16_BITS, i16::try_from(integer).is_err())
                    | note(Kinds::OVER_32_BITS, i32::try_from(integer).is_err())
            }
        };
        size | note(Kinds::INEXACT, number.to_double().is_none())
    }

    /// Whether any of `others` is among these.
    #[inline]
    pub fn has(self, others: Kinds) -> bool {
        self.0 & others.0 != 0
    }

    /// Whether every value is of one of the `allowed` sorts. Notes are not values.
    #[inline]
    pub fn only(self, allowed: Kinds) -> bool {
        !self.without(allowed).has(Kinds::VALUES)
    }

    #[inline]
    pub fn without(self, others: Kinds) -> Kinds {
        Kinds(self.0 & !others.0)
    }

    /// The type of a dynamic field with these values. Objects and arrays are `any` here: their type needs their parts.
    pub fn scalar_type(self) -> Type {
        if self.only(Kinds::NONE) {
            Type::Null
        } else if self.only(Kinds::NUMBER) && !self.has(Kinds::FRACTION | Kinds::OVER_64_BITS) {
            Type::BigInt
        } else if self.only(Kinds::NUMBER) && self.has(Kinds::FRACTION) && !self.has(Kinds::INEXACT) {
            Type::Double
        } else if self.only(Kinds::BOOLEAN) {
            Type::Boolean
        } else if self.only(Kinds::TIME_TEXT) {
            Type::Timestamp
        } else if self.only(Kinds::STRINGS.without(Kinds::TIME_TEXT))
            && (self.has(Kinds::TEXT) || !self.has(Kinds::NUMBER_TEXT))
        {
            Type::String
        } else {
            Type::Any
        }
    }

    /// Whether every value is sure to be a `ty`, so that reading it as one cannot fail.
    pub fn fit(self, ty: &Type) -> bool {
        let numbers = self.only(Kinds::NUMBER | Kinds::NUMBER_TEXT | Kinds::MISSING_TEXT);
        match ty {
            Type::TinyInt => numbers && !self.has(Kinds::FRACTION | Kinds::OVER_8_BITS),
            Type::SmallInt => numbers && !self.has(Kinds::FRACTION | Kinds::OVER_16_BITS),
            Type::Int => numbers && !self.has(Kinds::FRACTION | Kinds::OVER_32_BITS),
            Type::BigInt => numbers && !self.has(Kinds::FRACTION | Kinds::OVER_64_BITS),
            Type::Float | Type::Double => numbers && !self.has(Kinds::INEXACT),
            Type::Exact => numbers,
            Type::Boolean => self.only(Kinds::BOOLEAN | Kinds::MISSING_TEXT),
            Type::Timestamp => self.only(Kinds::TIME_TEXT | Kinds::MISSING_TEXT),
            Type::String => !self.has(Kinds::ARRAY),
            Type::Any | Type::Rank => true,
            _ => self.only(Kinds::NONE),
        }
    }
}

/// Whether it has three letters or the like at either end, which no number or time has. An id or a log line may well
/// start with a digit, and is then far quicker to tell by this than by parsing it.
#[inline]
fn has_letters(text: &[u8]) -> bool {
    let letters = |end: Option<&[u8; 16]>| end.map_or(0, |end| u128::from_le_bytes(*end) & (u128::MAX / 0xff * 0x40));
    let without_one = |bits: u128| bits & bits.wrapping_sub(1);
    [text.first_chunk(), text.last_chunk()].into_iter().any(|end| without_one(without_one(letters(end))) != 0)
}

impl BitOr for Kinds {
    type Output = Kinds;

    #[inline]
    fn bitor(self, other: Kinds) -> Kinds {
        Kinds(self.0 | other.0)
    }
}

impl BitOrAssign for Kinds {
    #[inline]
    fn bitor_assign(&mut self, other: Kinds) {
        self.0 |= other.0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn type_of(values: &[&str]) -> Type {
        let kinds = values.iter().map(|value| match value.strip_prefix('"') {
            Some(text) => Kinds::of_string(text.as_bytes()),
            None => Kinds::of_number(Number::parse(value.as_bytes()).unwrap()),
        });
        kinds.fold(Kinds::NONE, BitOr::bitor).scalar_type()
    }

    #[test]
    fn a_field_is_typed_from_all_its_values() {
        assert_eq!(type_of(&["1", "9007199254740993"]), Type::BigInt);
        assert_eq!(type_of(&["1", "0.5"]), Type::Double);
        assert_eq!(type_of(&["0.5", "9007199254740993"]), Type::Any);
        assert_eq!(type_of(&["18446744073709551615"]), Type::Any);
        assert_eq!(type_of(&["\"2026-03-01T00:00:00Z"]), Type::Timestamp);
        assert_eq!(type_of(&["\"2026-03-01T00:00:00Z", "\"soon"]), Type::Any);
        assert_eq!(type_of(&["\"80", "\"-"]), Type::Any);
        assert_eq!(type_of(&["\"80", "\"007"]), Type::String);
        assert_eq!(type_of(&["\""]), Type::String);
        assert_eq!(type_of(&["80", "\"80"]), Type::Any);
    }
}
