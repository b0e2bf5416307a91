//! Which path a key leads to, remembered by the way it is written.

use std::ops::Range;

use foldhash::HashMap;

use super::paths::{PathId, Paths};
use super::scalar::unescape;

/// With more bytes than this remembered, all is forgotten.
const MAX_BYTES: usize = 16 << 20;
const HEAD_BYTES: usize = 32;
const SLOT_BITS: u32 = 14;
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// The first bytes of a key, and zeros after its end.
type Head = [u64; HEAD_BYTES / 8];

/// Stands for a path that does not matter.
pub const UNREAD: PathId = PathId::MAX;

pub struct Key {
    head: Head,
    parent: PathId,
    pub path: PathId,
    /// `None` for most keys.
    rare: Option<Box<Rare>>,
}

struct Rare {
    written: Box<[u8]>,
    implied: Box<[PathId]>,
}

impl Key {
    /// The paths that a dotted key passes through, where they are read.
    #[inline(always)]
    pub fn implied(&self) -> &[PathId] {
        self.rare.as_ref().map_or(&[], |rare| &rare.implied)
    }
}

/// A key is known by its text from the opening quote up to the value, and by the path of its object.
pub struct Keys {
    /// The first matches nothing.
    keys: Vec<Key>,
    /// For each glance, the key that last had it.
    guesses: Box<[u32; 1 << SLOT_BITS]>,
    numbers: HashMap<Vec<u8>, u32>,
    bytes: usize,
    probe: Vec<u8>,
}

impl Keys {
    pub fn new() -> Keys {
        let keys = vec![Key { head: [0; _], parent: UNREAD, path: UNREAD, rare: None }];
        Keys { keys, guesses: Box::new([0; _]), numbers: HashMap::default(), bytes: 0, probe: Vec::new() }
    }

    /// A quick hash of the key `text[span]`. A poor one only costs a proper lookup.
    #[inline(always)]
    pub fn glance(text: &[u8], span: Range<usize>) -> u32 {
        let word = |at: usize| u64::from_le_bytes(padded(&text[at..]));
        let length = span.end - span.start;
        let first = word(span.start) << (64 - 8 * length.min(8));
        let last = std::hint::select_unpredictable(length > 8, word(span.end.saturating_sub(8)), 0);
        ((first.wrapping_mul(SPREAD) ^ last ^ length as u64).wrapping_mul(SPREAD) >> 32) as u32
    }

    #[inline(always)]
    pub fn guess(&self, parent: PathId, text: &[u8], span: Range<usize>, glance: u32) -> Option<&Key> {
        let key = &self.keys[self.guesses[slot(parent, glance)] as usize];
        let head = head(&text[span.start..], span.end - span.start);
        let difference = (0..head.len()).fold(0, |bits, word| bits | (head[word] ^ key.head[word]));
        let is_rest_equal =
            span.end - span.start < HEAD_BYTES || key.rare.as_ref().is_some_and(|rare| *rare.written == text[span]);
        (difference == 0 && key.parent == parent && is_rest_equal).then_some(key)
    }

    #[cold]
    pub fn look_up(&mut self, parent: PathId, written: &[u8], glance: u32, paths: &mut Paths) -> &Key {
        self.probe.clear();
        self.probe.extend_from_slice(&parent.to_le_bytes());
        self.probe.extend_from_slice(written);
        let number = self.numbers.get(&self.probe).copied().unwrap_or_else(|| self.learn(parent, written, paths));
        self.guesses[slot(parent, glance)] = number;
        &self.keys[number as usize]
    }

    fn learn(&mut self, parent: PathId, written: &[u8], paths: &mut Paths) -> u32 {
        let probe = self.probe.clone();
        if self.bytes > MAX_BYTES {
            *self = Keys::new();
        }
        let quoted = str::from_utf8(written).expect("its line was valid").trim_end_matches(|c| c != '"');
        let (mut name, mut implied) = (String::new(), Vec::new());
        unescape(&quoted[1..quoted.len() - 1], &mut name);
        let path = paths.resolve(parent, &name, &mut implied).unwrap_or(UNREAD);
        self.bytes += 2 * (size_of::<Key>() + written.len()) + size_of_val(implied.as_slice());
        let is_rare = written.len() >= HEAD_BYTES || !implied.is_empty();
        let rare = is_rare.then(|| Box::new(Rare { written: written.into(), implied: implied.into() }));
        let number = self.keys.len() as u32;
        self.keys.push(Key { head: head(written, written.len()), parent, path, rare });
        self.numbers.insert(probe, number);
        number
    }
}

#[inline(always)]
fn slot(parent: PathId, glance: u32) -> usize {
    (glance >> (32 - SLOT_BITS) ^ parent) as usize % (1 << SLOT_BITS)
}

#[inline(always)]
fn head(text: &[u8], length: usize) -> Head {
    const MASKS: [Head; HEAD_BYTES + 1] = {
        let (mut masks, mut length) = ([[0; _]; _], 0);
        while length < HEAD_BYTES {
            masks[length + 1] = masks[length];
            masks[length + 1][length / 8] |= 0xff << (length % 8 * 8);
            length += 1;
        }
        masks
    };
    let (bytes, mask) = (padded::<HEAD_BYTES>(text), &MASKS[length.min(HEAD_BYTES)]);
    std::array::from_fn(|word| u64::from_le_bytes(bytes.as_chunks().0[word]) & mask[word])
}

#[inline(always)]
fn padded<const N: usize>(text: &[u8]) -> [u8; N] {
    #[cold]
    fn pad<const N: usize>(text: &[u8]) -> [u8; N] {
        std::array::from_fn(|at| text.get(at).copied().unwrap_or(0))
    }
    text.first_chunk().copied().unwrap_or_else(|| pad(text))
}

/// Rules out, at a glance, most keys that begin with no part of a requested path.
pub struct Sieve(Box<[bool; 1 << Sieve::BITS]>);

impl Sieve {
    const BITS: u32 = 12;

    pub fn new(parts: &[&str]) -> Sieve {
        let mut sieve = Sieve(Box::new([false; _]));
        for part in parts {
            sieve.0[Sieve::slot(part.as_bytes())] = true;
        }
        sieve
    }

    /// For the text after the opening quote of a key with no escapes.
    #[inline(always)]
    pub fn passes(&self, key: &[u8]) -> bool {
        self.0[Sieve::slot(key)]
    }

    /// A hash of up to eight bytes, cut at the first that is less than `0`, as a quote and a dot are.
    #[inline(always)]
    fn slot(key: &[u8]) -> usize {
        let word = u64::from_le_bytes(padded(key));
        let low = word.wrapping_sub(0x3030_3030_3030_3030) & !word & 0x8080_8080_8080_8080;
        let kept = word & ((low & low.wrapping_neg()) >> 7).wrapping_sub(1);
        (kept.wrapping_mul(SPREAD) >> (64 - Sieve::BITS)) as usize
    }
}
