//! Proves lines well-formed, and finds their keys, values and brackets.
//!
//! Nearly all of it is arithmetic on bitmaps, with no branch that depends on the text. So it is as fast when keys come
//! in any order, or are sparse, as when every line has one shape.

mod bits;
mod doubts;
mod page;

use std::hint::select_unpredictable;

use leeway_columns::{Codes, Simd};

use self::bits::{Bitmap, Bits, PAGE_BYTES, Places, WORDS};
use self::doubts::{is_bare_value, is_escape, is_literal};
use self::page::{Grammar, Page, Strings};
use super::MAX_DEPTH;

/// An object or array, by the number of its opening bracket among the brackets and newlines.
pub type Container = usize;

/// A line that is one well-formed object.
#[derive(Clone, Copy)]
pub struct Line {
    pub start: u32,
    pub newline: u32,
    pub document: u32,
}

/// About one bracket or newline.
#[derive(Clone, Copy, Default)]
struct Nesting {
    /// The innermost container that is open after it.
    inside: u32,
    /// The bracket that closes it, if it opens.
    closer: u32,
}

pub struct Index {
    /// The text's first lines, up to one that could not be proved well-formed. Nothing after them can be trusted.
    pub lines: Vec<Line>,
    pub has_escaped_key: bool,
    codes: Codes,
    pages: Vec<Page>,
    keys: Bitmap,
    /// Of the keys that may matter.
    third_bytes: Places,
    starts: Bitmap,
    ends: Bitmap,
    /// `ends`, and backslashes.
    stops: Bitmap,
    /// With the newlines.
    brackets: Places,
    /// For each word: its brackets, and how many come before it.
    ranks: Vec<(u64, u32)>,
    nestings: Vec<Nesting>,

    // Passed from one step to the next.
    /// Flips at each bracket after which being directly in an array does, until the word's end.
    array_flips: Vec<u64>,
    doubts: Places,
}

impl Index {
    /// For keys that matter only if they begin with one of `parts`, or for all keys.
    pub fn new(parts: Option<&[&str]>) -> Index {
        let (lines, pages, keys, third_bytes, starts, ends, stops, brackets, ranks, nestings) = Default::default();
        let (has_escaped_key, array_flips, doubts) = Default::default();
        let codes = page::codes(parts);
        Index {
            lines,
            has_escaped_key,
            codes,
            pages,
            keys,
            third_bytes,
            starts,
            ends,
            stops,
            brackets,
            ranks,
            nestings,
            array_flips,
            doubts,
        }
    }

    /// Indexes the first `length` bytes of `text`.
    #[inline(always)]
    pub fn build(&mut self, simd: impl Simd, text: &[u8], length: usize) {
        // What follows is indexed too, to the page's end, and never looked at.
        let pages = length / PAGE_BYTES + 1;
        self.find_strings(simd, text, pages);
        let brackets = self.match_brackets(text, length);
        let grammar = self.check_grammar(simd, pages);
        let first_error = self.settle_doubts(text, length.min(brackets).min(grammar));
        self.find_lines(text, first_error);
    }

    /// The opening quote of each key before `end` that may matter.
    pub fn candidates(&self, end: u32) -> impl ExactSizeIterator<Item = u32> {
        let places = self.third_bytes.as_slice();
        places[..places.partition_point(|at| *at < end)].iter().map(|at| at - 2)
    }

    /// More than any container's number.
    pub fn containers(&self) -> usize {
        self.brackets.as_slice().len()
    }

    #[inline(always)]
    pub fn map(&self) -> Map<'_> {
        let [keys, starts, ends, stops] = [self.keys.bits(), self.starts.bits(), self.ends.bits(), self.stops.bits()];
        Map {
            keys,
            starts,
            ends,
            stops,
            brackets: self.brackets.as_slice(),
            ranks: &self.ranks,
            nestings: &self.nestings,
        }
    }

    #[inline(always)]
    fn find_strings(&mut self, simd: impl Simd, text: &[u8], pages: usize) {
        if self.pages.len() < pages {
            self.pages.resize_with(pages, Page::default);
        }
        self.brackets.clear();
        self.ranks.clear();
        let mut strings = Strings::default();
        for (number, page) in self.pages[..pages].iter_mut().enumerate() {
            page.classify(simd, &text[number * PAGE_BYTES..], &self.codes);
            let brackets = strings.find(page);
            let before = self.brackets.extend(simd, number, &brackets);
            self.ranks.extend((0..WORDS).map(|word| (brackets[word], before[word])));
        }
    }

    // Each later step returns the place of the first error that it finds, or a greater one if it finds none.

    #[inline(always)]
    fn match_brackets(&mut self, text: &[u8], length: usize) -> usize {
        let brackets = &self.brackets.as_slice()[..self.map().rank(length)];
        self.nestings.resize(brackets.len() + 1, Nesting::default());
        self.array_flips.clear();
        self.array_flips.resize(self.ranks.len(), 0);
        let (nestings, flips) = (&mut self.nestings[..=brackets.len()], &mut self.array_flips[..]);

        // Each open container's number, and below that the byte that closes it. Between lines that is a newline.
        let mut top = (brackets.len() as u64) << 8 | u64::from(b'\n');
        let (mut stack, mut depth) = ([top; 256], 0_u8);
        for (number, at) in brackets.iter().map(|at| *at as usize).enumerate() {
            let byte = text[at];
            let change = DEPTH_CHANGES[usize::from(byte)];
            // Whatever is written here for the wrong sort of byte is overwritten later, or never read.
            stack[usize::from(depth.wrapping_add(1))] = (number as u64) << 8 | u64::from(byte + 2);
            nestings[(top >> 8) as usize].closer = number as u32;
            depth = depth.wrapping_add_signed(change);
            if select_unpredictable(change > 0, top as u8, byte) != top as u8 || usize::from(depth) > MAX_DEPTH {
                return at;
            }
            let outer = std::mem::replace(&mut top, stack[usize::from(depth)]);
            nestings[number].inside = (top >> 8) as u32;
            // Only `}` has bit 5, so what is between lines counts as an array.
            flips[at / 64] ^= ((top ^ outer) >> 5 & 1).wrapping_neg() << (at % 64);
        }
        usize::MAX
    }

    #[inline(always)]
    fn check_grammar(&mut self, simd: impl Simd, pages: usize) -> usize {
        [&mut self.keys, &mut self.starts, &mut self.ends, &mut self.stops].into_iter().for_each(Bitmap::clear);
        self.third_bytes.clear();
        self.doubts.clear();
        self.has_escaped_key = false;
        let (mut grammar, mut first_error) = (Grammar::at_line_start(), usize::MAX);
        for (number, (page, flips)) in self.pages[..pages].iter().zip(self.array_flips.as_chunks().0).enumerate() {
            let found = grammar.check(page, flips);
            self.keys.extend(&found.keys);
            self.starts.extend(&found.starts);
            self.ends.extend(&found.ends);
            self.stops.extend(&found.stops);
            self.third_bytes.extend(simd, number, &found.third_bytes);
            if any(&found.doubts) {
                self.doubts.extend(simd, number, &found.doubts);
            }
            self.has_escaped_key |= any(&found.escapes_in_keys);
            if any(&found.errors) {
                let word = found.errors.iter().take_while(|bits| **bits == 0).count();
                first_error = number * PAGE_BYTES + word * 64 + found.errors[word].trailing_zeros() as usize;
                break;
            }
        }
        [&mut self.keys, &mut self.starts, &mut self.ends, &mut self.stops].into_iter().for_each(Bitmap::seal);
        first_error
    }

    #[inline(always)]
    fn settle_doubts(&self, text: &[u8], first_error: usize) -> usize {
        for at in self.doubts.as_slice().iter().map(|at| *at as usize).take_while(|at| *at < first_error) {
            let is_sound = if self.starts.bits().from(at) & 1 == 1 {
                is_literal(&text[at..], self.ends.bits().next(at + 1) - at) || is_bare_value(text, at)
            } else if text[..at].ends_with(b"\\") {
                is_escape(&text[at..])
            } else {
                is_bare_value(text, at)
            };
            if !is_sound {
                return at;
            }
        }
        first_error
    }

    #[inline(always)]
    fn find_lines(&mut self, text: &[u8], first_error: usize) {
        let brackets = self.brackets.as_slice();
        let brackets = &brackets[..brackets.partition_point(|at| (*at as usize) < first_error)];
        let is_blank = |from: u32, to: u32| from == to || text[from as usize..to as usize].trim_ascii().is_empty();
        let (mut start, mut document) = (0, 0);
        self.lines.clear();
        // A document that is never closed has a stale closer, but also no newline after it.
        while let Some(&open) = brackets.get(document)
            && let closer = self.nestings[document].closer as usize
            && let Some(&[close, newline]) = brackets.get(closer..closer + 2)
            && closer > document
            && (text[open as usize], text[newline as usize]) == (b'{', b'\n')
            && is_blank(start, open)
            && is_blank(close + 1, newline)
        {
            self.lines.push(Line { start, newline, document: document as u32 });
            (start, document) = (newline + 1, closer + 2);
        }
    }
}

/// Answers questions about well-formed lines.
#[derive(Clone, Copy)]
pub struct Map<'a> {
    keys: Bits<'a>,
    starts: Bits<'a>,
    ends: Bits<'a>,
    stops: Bits<'a>,
    brackets: &'a [u32],
    ranks: &'a [(u64, u32)],
    nestings: &'a [Nesting],
}

impl Map<'_> {
    #[inline(always)]
    pub fn next_key(&self, at: usize) -> usize {
        self.keys.next(at)
    }

    /// Where the first key or value from `at` on begins.
    #[inline(always)]
    pub fn next_start(&self, at: usize) -> usize {
        self.starts.next(at)
    }

    /// The end of the scalar at `start`, and whether it has escapes.
    #[inline(always)]
    pub fn scalar_end(&self, text: &[u8], start: usize) -> (usize, bool) {
        let stop = self.stops.next(start + 1);
        if text[stop] == b'\\' { (self.ends.next(stop), true) } else { (stop, false) }
    }

    /// The container that opens at `start`, and its end.
    #[inline(always)]
    pub fn container_at(&self, start: usize) -> (Container, usize) {
        let container = self.rank(start);
        (container, self.brackets[self.nestings[container].closer as usize] as usize + 1)
    }

    #[inline(always)]
    pub fn container_of(&self, key: usize) -> Container {
        self.nestings[self.rank(key) - 1].inside as usize
    }

    /// How many brackets and newlines come before `at`.
    #[inline(always)]
    fn rank(&self, at: usize) -> usize {
        let (bits, before) = self.ranks[at / 64];
        (before + (bits & ((1 << (at % 64)) - 1)).count_ones()) as usize
    }
}

#[inline(always)]
fn any(words: &[u64]) -> bool {
    words.iter().fold(0, |all, bits| all | bits) != 0
}

const DEPTH_CHANGES: [i8; 256] = {
    let mut changes = [0; 256];
    (changes[b'{' as usize], changes[b'[' as usize]) = (1, 1);
    (changes[b'}' as usize], changes[b']' as usize]) = (-1, -1);
    changes
};
