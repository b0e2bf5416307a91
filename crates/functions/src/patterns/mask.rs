//! Brain's first step: what is plainly a variable is masked, whatever the other lines hold.

use std::sync::LazyLock;

use regex::Regex;

pub const VARIABLE: &str = "<*>";

/// Whether a match counts, given the texts before and after it.
type Context = fn(&str, &str) -> bool;

/// In order: what to find, where, and what to put in its place.
const RULES: [(&str, Context, &str); 6] = [
    (r"/?(?:[0-9]+\.){3}[0-9]+(?::[0-9]+)?:?", anywhere, "<*IP*>"),
    (
        r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ]?[0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]{3})?(?:Z|[+-][0-9]{2}:?[0-9]{2})?",
        anywhere,
        "<*DATETIME*>",
    ),
    (r"(?-u:\b)[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}(?-u:\b)", anywhere, "<*UUID*>"),
    (r"0[xX][0-9a-fA-F]+|[a-zA-Z]+[0-9]+|[+-]?[0-9]{4,}(?:\.[0-9]*)?|\.[0-9]+", anywhere, VARIABLE),
    (r"(?:-\+?|\+)[0-9]+", after_punctuation, VARIABLE),
    (r"[0-9]+", after_punctuation, VARIABLE),
];

/// Leaves in `masked` the line's words, with one space between each two.
pub fn mask(line: &str, masked: &mut String, scratch: &mut String) {
    static PATTERNS: LazyLock<[Regex; 6]> =
        LazyLock::new(|| RULES.map(|(pattern, ..)| Regex::new(pattern).expect("a valid pattern")));
    line.clone_into(scratch);
    for (pattern, (_, context, placeholder)) in PATTERNS.iter().zip(RULES) {
        let mut copied = 0;
        for found in pattern.find_iter(scratch) {
            if context(&scratch[..found.start()], &scratch[found.end()..]) {
                masked.extend([&scratch[copied..found.start()], placeholder]);
                copied = found.end();
            }
        }
        masked.push_str(&scratch[copied..]);
        std::mem::swap(masked, scratch);
        masked.clear();
    }
    for word in scratch.split(|c: char| c.is_whitespace() || c == ',' || c == '+').filter(|word| !word.is_empty()) {
        masked.extend([if masked.is_empty() { "" } else { " " }, word]);
    }
}

fn anywhere(_: &str, _: &str) -> bool {
    true
}

/// A short number that stands alone, such as a status code, may well be part of the pattern.
fn after_punctuation(before: &str, after: &str) -> bool {
    before.ends_with(|c: char| !c.is_ascii_alphanumeric() && c != ' ')
        && after.starts_with(|c: char| !c.is_ascii_alphanumeric())
}
