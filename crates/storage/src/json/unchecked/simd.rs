//! Bitmaps of a block's bytes, made with the widest instructions that the processor has.

/// One bit for each byte of a block, and set bits after its end.
#[derive(Default)]
pub struct Bitmaps {
    /// What ends a plain run in a string: a quote, a backslash or a control character.
    pub stops: Vec<[u8; 8]>,
    pub non_digits: Vec<[u8; 8]>,
}

impl Bitmaps {
    pub fn index(&mut self, block: &[u8]) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512bw") {
            // SAFETY: the processor has the feature.
            return unsafe { x86::index_avx512(self, block) };
        } else if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has the feature.
            return unsafe { x86::index_avx2(self, block) };
        }
        self.fill(block, portable);
    }

    #[inline(always)]
    fn fill(&mut self, block: &[u8], classify: impl Fn(&[u8; 64]) -> (u64, u64)) {
        let (whole, rest) = block.as_chunks::<64>();
        self.stops.resize(whole.len(), [0; 8]);
        self.non_digits.resize(whole.len(), [0; 8]);
        for ((bytes, stops), non_digits) in whole.iter().zip(&mut self.stops).zip(&mut self.non_digits) {
            let bits = classify(bytes);
            (*stops, *non_digits) = (bits.0.to_le_bytes(), bits.1.to_le_bytes());
        }
        let mut padded = [0; 64];
        padded[..rest.len()].copy_from_slice(rest);
        let bits = classify(&padded);
        self.stops.extend([bits.0.to_le_bytes(), [0xff; 8]]);
        self.non_digits.extend([bits.1.to_le_bytes(), [0xff; 8]]);
    }
}

/// Written so that compilers vectorize the comparisons.
fn portable(bytes: &[u8; 64]) -> (u64, u64) {
    let pack = |flags: [u8; 64]| {
        let words = flags.as_chunks::<8>().0.iter().map(|word| u64::from_le_bytes(*word));
        words.rev().fold(0, |bits, word| bits << 8 | word.wrapping_mul(0x0102_0408_1020_4080) >> 56)
    };
    let stops = bytes.map(|byte| u8::from((byte == b'"') | (byte == b'\\') | (byte < b' ')));
    (pack(stops), pack(bytes.map(|byte| u8::from(!byte.is_ascii_digit()))))
}

/// Runs `work`, which should be inlined, compiled for newer instructions if the processor has them.
#[inline(always)]
pub fn with_best_instructions<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2") {
        // SAFETY: the processor has the features.
        return unsafe { x86::run(work) };
    }
    work()
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::Bitmaps;

    #[target_feature(enable = "avx2,bmi1,bmi2")]
    pub fn run<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    #[target_feature(enable = "avx512bw")]
    pub fn index_avx512(bitmaps: &mut Bitmaps, block: &[u8]) {
        let all = |byte: u8| _mm512_set1_epi8(byte as i8);
        bitmaps.fill(block, |bytes| {
            // SAFETY: there are 64 bytes, and the load needs no alignment.
            let bytes = unsafe { _mm512_loadu_si512(bytes.as_ptr().cast()) };
            let stops = _mm512_cmpeq_epi8_mask(bytes, all(b'"'))
                | _mm512_cmpeq_epi8_mask(bytes, all(b'\\'))
                | _mm512_cmplt_epu8_mask(bytes, all(b' '));
            (stops, _mm512_cmpgt_epu8_mask(_mm512_sub_epi8(bytes, all(b'0')), all(9)))
        });
    }

    #[target_feature(enable = "avx2")]
    pub fn index_avx2(bitmaps: &mut Bitmaps, block: &[u8]) {
        let all = |byte: u8| _mm256_set1_epi8(byte as i8);
        let at_most = |bytes, limit| _mm256_cmpeq_epi8(_mm256_min_epu8(bytes, all(limit)), bytes);
        let bits = |flags| u64::from(_mm256_movemask_epi8(flags) as u32);
        let half = |bytes: &[u8; 32]| {
            // SAFETY: there are 32 bytes, and the load needs no alignment.
            let bytes = unsafe { _mm256_loadu_si256(bytes.as_ptr().cast()) };
            let marks = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, all(b'"')), _mm256_cmpeq_epi8(bytes, all(b'\\')));
            (bits(_mm256_or_si256(marks, at_most(bytes, 0x1f))), bits(at_most(_mm256_sub_epi8(bytes, all(b'0')), 9)))
        };
        bitmaps.fill(block, |bytes| {
            let halves = bytes.as_chunks().0;
            let (low, high) = (half(&halves[0]), half(&halves[1]));
            (low.0 | high.0 << 32, !(low.1 | high.1 << 32))
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_gives_the_same_bits() {
        let block: Vec<u8> = (0..20_011_u32).map(|at| (at + at / 256) as u8).collect();
        let check = |index: &dyn Fn(&mut Bitmaps)| {
            let mut bitmaps = Bitmaps::default();
            index(&mut bitmaps);
            for at in 0..block.len() + 64 {
                let bit = |words: &[[u8; 8]]| words.as_flattened()[at / 8] >> (at % 8) & 1 == 1;
                let byte = block.get(at).copied().unwrap_or(0);
                assert_eq!(bit(&bitmaps.stops), matches!(byte, b'"' | b'\\' | ..b' '));
                assert_eq!(bit(&bitmaps.non_digits), !byte.is_ascii_digit());
            }
        };
        check(&|bitmaps| bitmaps.fill(&block, portable));
        check(&|bitmaps| bitmaps.index(&block));
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has the feature.
            check(&|bitmaps| unsafe { x86::index_avx2(bitmaps, &block) });
        }
    }
}
