//! The checks that bitmaps cannot make.

use crate::json::scalar::SHORT_ESCAPES;

/// Longer numbers are left to the library parser, which has a limit of its own.
const MAX_NUMBER_BYTES: usize = 400;

/// Whether `text` begins with what may follow a backslash.
pub fn is_escape(text: &[u8]) -> bool {
    match text {
        [b'u', rest @ ..] => rest.first_chunk::<4>().is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit)),
        [byte, ..] => SHORT_ESCAPES[usize::from(*byte)] != 0,
        [] => false,
    }
}

/// Whether the first `length` bytes of `text` are `true`, `false` or `null`.
#[inline(always)]
pub fn is_literal(text: &[u8], length: usize) -> bool {
    let Some(head) = text.first_chunk().filter(|_| length < 8) else { return false };
    let word = u64::from_le_bytes(*head) & ((1 << (8 * length)) - 1) | 1 << (8 * length);
    let literals = [*b"true\x01\0\0\0", *b"false\x01\0\0", *b"null\x01\0\0\0"].map(u64::from_le_bytes);
    literals.iter().fold(false, |found, literal| found | (word == *literal))
}

/// Whether the bare value that lies at `at`, or ends there, is well-formed.
pub fn is_bare_value(text: &[u8], at: usize) -> bool {
    let is_bare = |byte: &&u8| !matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b',' | b':' | b'[' | b']' | b'{' | b'}');
    let before = text[..at].iter().rev().take(MAX_NUMBER_BYTES).take_while(is_bare).count();
    let after = text[at..].iter().take(MAX_NUMBER_BYTES).take_while(is_bare).count();
    let value = &text[at - before..at + after];
    let is_number = || jiter::Jiter::new(value).next_number_bytes().is_ok_and(|number| number.len() == value.len());
    value.len() < MAX_NUMBER_BYTES && (matches!(value, b"true" | b"false" | b"null") || is_number())
}
