//! Finds the tokens of a page of text, and checks the rules of JSON that hold between neighbours.
//!
//! Each loop over words uses only what the word before had, never what it was handed in turn, so that compilers
//! vectorize it. The price is that a word which is all white space, backslashes or one key counts as an error.

use leeway_columns::{Codes, PLANES, Simd};

use super::bits::{PAGE_BYTES, WORDS, Words};

// A byte's class is the low four bits of its code.
const CONTROL: u8 = 1;
const NEWLINE: u8 = 2;
const TAB_OR_RETURN: u8 = 3;
const SPACE: u8 = 7;
const QUOTE: u8 = 4;
const BACKSLASH: u8 = 5;
const DOT: u8 = 6;
const COLON: u8 = 8;
const COMMA: u8 = 9;
const OPEN: u8 = 10;
const CLOSE: u8 = 11;
const ZERO: u8 = 12;
const OTHER_DIGIT: u8 = 13;
const OTHER: u8 = 15;
/// The bits that say that a key which matters may have the byte first, and second.
const KEY_PLANES: [usize; 2] = [4, 5];

/// For keys that matter only if they begin with one of `parts`, or for all keys.
pub fn codes(parts: Option<&[&str]>) -> Codes {
    Codes::from(std::array::from_fn(|byte| {
        let byte = byte as u8;
        let class = match byte {
            b'\n' => NEWLINE,
            b'\t' | b'\r' => TAB_OR_RETURN,
            ..b' ' => CONTROL,
            b' ' => SPACE,
            b'"' => QUOTE,
            b'\\' => BACKSLASH,
            b'.' => DOT,
            b':' => COLON,
            b',' => COMMA,
            b'[' | b'{' => OPEN,
            b']' | b'}' => CLOSE,
            b'0' => ZERO,
            b'1'..=b'9' => OTHER_DIGIT,
            _ => OTHER,
        };
        let fits = |part: &str, at: usize| match part.as_bytes().get(at) {
            Some(wanted) => byte == 127.min(*wanted),
            None => at > part.len() || matches!(byte, b'"' | b'.'),
        };
        let flag = |at| u8::from(parts.is_none_or(|parts| parts.iter().any(|part| fits(part, at)))) << KEY_PLANES[at];
        class | flag(0) | flag(1)
    }))
}

#[derive(Default)]
#[repr(align(64))]
pub struct Page {
    planes: [Words; PLANES],
    /// From each opening quote up to its closing quote, but without that.
    string: Words,
    escaped: Words,
}

impl Page {
    /// Takes the page that `text` begins with.
    #[inline(always)]
    pub fn classify(&mut self, simd: impl Simd, text: &[u8], codes: &Codes) {
        let mut padded;
        let text: &[u8; PAGE_BYTES] = match text.first_chunk() {
            Some(text) => text,
            None => {
                padded = [b' '; PAGE_BYTES];
                padded[..text.len()].copy_from_slice(text);
                &padded
            }
        };
        for (word, bytes) in text.as_chunks().0.iter().enumerate() {
            for (plane, bits) in self.planes.iter_mut().zip(simd.planes(bytes, codes)) {
                plane[word] = bits;
            }
        }
    }

    #[inline(always)]
    fn class(&self, word: usize, class: u8) -> u64 {
        let plane = |bit: usize| if class >> bit & 1 == 1 { self.planes[bit][word] } else { !self.planes[bit][word] };
        plane(0) & plane(1) & plane(2) & plane(3)
    }
}

/// The first pass, which tells strings from the rest.
#[derive(Default)]
pub struct Strings {
    escaping: Previous,
    /// All ones if the next page begins in a string.
    inside: u64,
}

impl Strings {
    /// Also gives the brackets and newlines outside strings.
    #[inline(always)]
    pub fn find(&mut self, page: &mut Page) -> Words {
        // Marks every other byte of each run of backslashes, and the byte after a run of odd length.
        const ODD: u64 = 0xaaaa_aaaa_aaaa_aaaa;
        let alternate = |backslash: u64| (backslash << 1 | ODD).wrapping_sub(backslash) ^ ODD;
        for word in 0..WORDS {
            let backslash = page.class(word, BACKSLASH);
            let first = self.escaping.top(alternate(backslash) & backslash);
            page.escaped[word] = alternate(backslash & !first) ^ (backslash | first);
            let quote = page.class(word, QUOTE) & !page.escaped[word];
            page.string[word] = (0..6).fold(quote, |bits, step| bits ^ bits << (1 << step));
        }
        page.string = spread(&page.string, &mut self.inside);
        let mut brackets = [0; WORDS];
        for (word, bits) in brackets.iter_mut().enumerate() {
            *bits = (page.class(word, OPEN) | page.class(word, CLOSE) | page.class(word, NEWLINE)) & !page.string[word];
        }
        brackets
    }
}

/// What the second pass finds. A bare value is a number, `true`, `false` or `null`.
#[derive(Default)]
#[repr(align(64))]
pub struct Found {
    /// The first byte of each key and value.
    pub starts: Words,
    /// The byte after each key and scalar.
    pub ends: Words,
    /// `ends`, and backslashes.
    pub stops: Words,
    pub keys: Words,
    /// Two bytes after the start of each key that may matter.
    pub third_bytes: Words,
    pub escapes_in_keys: Words,
    /// Escapes, and places in or just after bare values that are no plain decimals. They are checked one by one.
    pub doubts: Words,
    pub errors: Words,
}

/// The second pass, which needs to know what is directly in an array.
#[derive(Default)]
pub struct Grammar {
    in_array: u64,
    separator: Previous,
    open: Previous,
    key: Previous,
    key_end: Previous,
    colon: Previous,
    fraction: Previous,
    bare: Previous,
    scalar: Previous,
    digit: Previous,
    dot: Previous,
    leading_zero: Previous,
    key_bytes: [Previous; 2],
}

impl Grammar {
    pub fn at_line_start() -> Grammar {
        Grammar { in_array: u64::MAX, separator: Previous(u64::MAX), ..Grammar::default() }
    }

    #[inline(always)]
    pub fn check(&mut self, page: &Page, array_flips: &Words) -> Found {
        let in_array = spread(array_flips, &mut self.in_array);
        let mut found = Found::default();
        for (word, in_array) in in_array.into_iter().enumerate() {
            let (string, escaped) = (page.string[word], page.escaped[word]);
            let class = |class| page.class(word, class);
            let outside = |class| page.class(word, class) & !string;
            let (quote, backslash) = (class(QUOTE) & !escaped, class(BACKSLASH));
            let (colon, comma, open, close) = (outside(COLON), outside(COMMA), outside(OPEN), outside(CLOSE));
            let (space, separator) = (outside(SPACE) | outside(TAB_OR_RETURN), comma | colon | outside(NEWLINE));
            let bare = !(string | quote | space | separator | open | close);
            let bare_start = bare & !self.bare.advance(bare);
            let starts = quote & string | bare_start | open;
            let ends = self.scalar.advance(bare | quote & !string) & !bare;

            // A key or value comes after each separator and each bracket that is not closed at once, and only there.
            let expected = self.separator.after(separator, space) | self.open.after(open, space) & !close;
            // Those that open a member are strings, and a colon comes after them, and only there.
            let keys = self.key.after((open | comma) & !in_array, space) & !close;
            let (past_keys, lost_key) = self.key_end.add(keys & string, string);
            let colons = self.colon.after(past_keys & !string, space);
            let control = (class(CONTROL) | class(NEWLINE) | class(TAB_OR_RETURN)) & string;
            let too_long = u64::from(lost_key | (space == u64::MAX) | (backslash == u64::MAX));
            found.errors[word] = starts ^ expected | keys & !(quote & string) | colon ^ colons | control | too_long;

            let (digit, dot) = (outside(ZERO) | outside(OTHER_DIGIT), outside(DOT));
            let after_digit = self.digit.advance(digit);
            found.doubts[word] = bare & !digit & !dot & (bare_start | after_digit)
                | dot & (!after_digit | self.fraction.after(dot, digit))
                | self.dot.advance(dot) & !digit
                | self.leading_zero.advance(bare_start & class(ZERO)) & digit
                | u64::from(digit == u64::MAX)
                | escaped & !class(QUOTE);

            let second_bytes = self.key_bytes[0].advance(keys) & page.planes[KEY_PLANES[0]][word];
            found.third_bytes[word] = self.key_bytes[1].advance(second_bytes) & page.planes[KEY_PLANES[1]][word];
            found.escapes_in_keys[word] = backslash & string & !past_keys;
            (found.starts[word], found.keys[word]) = (starts, keys);
            (found.ends[word], found.stops[word]) = (ends, ends | backslash);
        }
        found
    }
}

/// What an operation on the word before leaves for this one, in its top bit.
#[derive(Default)]
struct Previous(u64);

impl Previous {
    #[inline(always)]
    fn top(&mut self, bits: u64) -> u64 {
        std::mem::replace(&mut self.0, bits) >> 63
    }

    /// The places just after `bits`.
    #[inline(always)]
    fn advance(&mut self, bits: u64) -> u64 {
        bits << 1 | self.top(bits)
    }

    /// Adds `marks`, which must be among `runs`, so that each is carried to the end of its run. Also tells whether
    /// one was lost for being carried through the whole word.
    #[inline(always)]
    fn add(&mut self, marks: u64, runs: u64) -> (u64, bool) {
        let sum = marks.wrapping_add(runs);
        let carry = self.top(marks | runs & !sum);
        (sum.wrapping_add(carry), (carry == 1) & (sum == u64::MAX))
    }

    /// For each of `marks`, the first place after it that is not `skipped`. No mark may be among those.
    #[inline(always)]
    fn after(&mut self, marks: u64, skipped: u64) -> u64 {
        self.add(marks, marks | skipped).0 & !skipped
    }
}

/// Turns flips that each last to the end of their word into flips that last.
#[inline(always)]
fn spread(flips: &Words, state: &mut u64) -> Words {
    let mut spread = [0; WORDS];
    for (out, bits) in spread.iter_mut().zip(flips) {
        *out = bits ^ *state;
        *state ^= (*bits as i64 >> 63) as u64;
    }
    spread
}
