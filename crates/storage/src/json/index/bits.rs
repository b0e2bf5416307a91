//! Sets of places in a text.

use leeway_columns::Simd;

/// A text is indexed in pages of so many words, with 64 bytes to a word.
pub const WORDS: usize = 32;
pub const PAGE_BYTES: usize = WORDS * 64;
const ROOM: usize = PAGE_BYTES + 64;

/// One bit for each byte of a page.
pub type Words = [u64; WORDS];

/// One bit for each byte of a text.
#[derive(Default)]
pub struct Bitmap(Vec<[u8; 8]>);

impl Bitmap {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline(always)]
    pub fn extend(&mut self, words: &[u64]) {
        self.0.extend(words.iter().map(|word| word.to_le_bytes()));
    }

    /// Follows the text with set bits, so that every search ends.
    pub fn seal(&mut self) {
        self.0.extend([[0xff; 8]; 2]);
    }

    #[inline(always)]
    pub fn bits(&self) -> Bits<'_> {
        Bits(self.0.as_flattened())
    }
}

#[derive(Clone, Copy)]
pub struct Bits<'a>(&'a [u8]);

impl Bits<'_> {
    /// At least 57 bits, from that of `at` on.
    #[inline(always)]
    pub fn from(self, at: usize) -> u64 {
        u64::from_le_bytes(*self.0[at / 8..at / 8 + 8].first_chunk().expect("there are 8")) >> (at % 8)
    }

    /// The first member from `at` on.
    #[inline(always)]
    pub fn next(self, at: usize) -> usize {
        match self.from(at) {
            0 => self.far(at),
            bits => at + bits.trailing_zeros() as usize,
        }
    }

    #[inline(never)]
    fn far(self, mut at: usize) -> usize {
        while self.from(at) == 0 {
            at += 56;
        }
        at + self.from(at).trailing_zeros() as usize
    }
}

/// Places in ascending order.
#[derive(Default)]
pub struct Places {
    room: Vec<u32>,
    count: usize,
}

impl Places {
    pub fn clear(&mut self) {
        self.count = 0;
    }

    /// Adds the members of the `page`th page of a text, and tells how many places come before each word.
    #[inline(always)]
    pub fn extend(&mut self, simd: impl Simd, page: usize, words: &Words) -> [u32; WORDS] {
        if self.room.len() < self.count + ROOM {
            self.room.resize(self.count + ROOM, 0);
        }
        let room: &mut [u32; ROOM] = self.room[self.count..].first_chunk_mut().expect("there is room");
        let (mut before, mut count) = ([0; WORDS], 0);
        for (word, bits) in words.iter().enumerate() {
            before[word] = (self.count + count) as u32;
            // The remainder changes nothing, but shows that no bounds need checking.
            let out = room[count % PAGE_BYTES..].first_chunk_mut().expect("there is room");
            simd.places(*bits, (page * PAGE_BYTES + word * 64) as u32, out);
            count += bits.count_ones() as usize;
        }
        self.count += count;
        before
    }

    pub fn as_slice(&self) -> &[u32] {
        &self.room[..self.count]
    }
}
