//! Which path a key leads to, remembered by the way it is written.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::paths::{PathId, Paths};
use super::scalar::unescape;

/// With more bytes than this remembered, all is forgotten.
const MAX_BYTES: usize = 16 << 20;
const HEAD_BYTES: usize = 32;

/// The first bytes of a key, and zeros after its end.
type Head = [u64; HEAD_BYTES / 8];

pub struct Key {
    head: Head,
    /// From the opening quote up to the value.
    written: Box<[u8]>,
    parent: PathId,
    /// If it matters.
    pub path: Option<PathId>,
    /// The paths that a dotted key passes through, where they are read.
    pub implied: Box<[PathId]>,
}

#[derive(Default)]
pub struct Keys {
    known: HashTable<Key>,
    hasher: RandomState,
    bytes: usize,
}

impl Keys {
    /// The key in the first `length` bytes of `text`, in an object at `parent`.
    #[inline(always)]
    pub fn get(&self, parent: PathId, text: &[u8], length: usize) -> Option<&Key> {
        let (head, written) = (head(text, length), &text[..length]);
        self.known.find(
            hash(&self.hasher, parent, head, written),
            #[inline(always)]
            |key| {
                let difference = (0..head.len()).fold(0, |bits, word| bits | (head[word] ^ key.head[word]));
                difference == 0 && key.parent == parent && (length < HEAD_BYTES || *key.written == *written)
            },
        )
    }

    #[cold]
    pub fn learn(&mut self, parent: PathId, written: &[u8], paths: &mut Paths) -> &Key {
        if self.bytes > MAX_BYTES {
            *self = Keys::default();
        }
        let quoted = str::from_utf8(written).expect("its line was valid").trim_end_matches(|c| c != '"');
        let (mut name, mut implied) = (String::new(), Vec::new());
        unescape(&quoted[1..quoted.len() - 1], &mut name);
        let path = paths.resolve(parent, &name, &mut implied);
        self.bytes += size_of::<Key>() + written.len() + size_of_val(implied.as_slice());
        let head = head(written, written.len());
        let key = Key { head, written: written.into(), parent, path, implied: implied.into() };
        let hash = |key: &Key| hash(&self.hasher, key.parent, key.head, &key.written);
        self.known.insert_unique(hash(&key), key, hash).into_mut()
    }
}

#[inline(always)]
fn hash(hasher: &RandomState, parent: PathId, [a, b, c, d]: Head, written: &[u8]) -> u64 {
    if written.len() > HEAD_BYTES {
        return hasher.hash_one((parent, written));
    }
    hasher.hash_one((a, b, c, d ^ u64::from(parent)))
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
        (kept.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - Sieve::BITS)) as usize
    }
}
