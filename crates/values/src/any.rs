//! How a value of type `any` is held as bytes.
//!
//! A string is a `"` followed by its unescaped text, with no closing quote, so that its text is a slice. Every other
//! value is its JSON, with numbers as they were written and no white space between tokens.

use crate::number::{Number, is_missing};

pub const STRING_MARK: u8 = b'"';

/// The text that clients are sent: strings bare, the rest as JSON.
#[inline]
pub fn text(value: &[u8]) -> &[u8] {
    value.strip_prefix(&[STRING_MARK]).unwrap_or(value)
}

/// Appends bytes that order as `sort` does: what is or spells a number first, by value, then the rest as text.
/// Returns false, and appends nothing, for the texts that rank as null.
pub fn rank(value: &[u8], key: &mut Vec<u8>) -> bool {
    let text = text(value);
    if is_missing(text) {
        return false;
    }
    match Number::spelled(text) {
        Some(number) => {
            key.push(0);
            key.extend((number.key() ^ i128::MIN).to_be_bytes());
        }
        None => {
            key.push(1);
            key.extend(text);
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_rank_before_text() {
        let ordered = ["-3.5", "\"9", "80", "\"10250", "9007199254740993", "\"007", "\"abort", "true"];
        let keys = ordered.map(|value| {
            let mut key = Vec::new();
            assert!(rank(value.as_bytes(), &mut key));
            key
        });
        assert!(keys.is_sorted());
        assert!(!rank(b"\"-", &mut Vec::new()));
    }
}
