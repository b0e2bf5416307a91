//! The few operations that gain from wide instructions, and the choice among them at run time.

/// How many bits of each byte's code are wanted.
pub const PLANES: usize = 6;

/// A code for each ASCII byte. The last is also that of every greater byte.
pub struct Codes {
    by_byte: [u8; 128],
    /// The same for each plane: by a byte's low four bits, a bit for each of the high three.
    #[cfg(target_arch = "x86_64")]
    by_plane: [[u8; 16]; PLANES],
}

impl From<[u8; 128]> for Codes {
    fn from(by_byte: [u8; 128]) -> Codes {
        Codes {
            by_byte,
            #[cfg(target_arch = "x86_64")]
            by_plane: std::array::from_fn(|plane| {
                std::array::from_fn(|low| (0..8).map(|high| (by_byte[high * 16 + low] >> plane & 1) << high).sum())
            }),
        }
    }
}

/// A set of instructions. A value of such a type proves that the processor has them.
pub trait Simd: Copy {
    /// For each bit of a code, which of the bytes' codes have it.
    fn planes(self, bytes: &[u8; 64], codes: &Codes) -> [u64; PLANES];

    /// Writes the place of each set bit, plus `base`, and may write anything after them.
    #[inline(always)]
    fn places(self, mut bits: u64, base: u32, out: &mut [u32; 64]) {
        for group in out.as_chunks_mut::<4>().0 {
            for place in group {
                *place = base + bits.trailing_zeros();
                bits &= bits.wrapping_sub(1);
            }
            if bits == 0 {
                break;
            }
        }
    }
}

/// Work that is compiled once for each set of instructions. `run` and all that is hot in it must be inlined.
pub trait Work {
    type Output;

    fn run(self, simd: impl Simd) -> Self::Output;
}

pub fn run_fastest<W: Work>(work: W) -> W::Output {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = x86::Avx512::detect() {
        return simd.run(work);
    } else if let Some(simd) = x86::Avx2::detect() {
        return simd.run(work);
    }
    work.run(Portable)
}

#[derive(Clone, Copy)]
struct Portable;

impl Simd for Portable {
    #[inline(always)]
    fn planes(self, bytes: &[u8; 64], codes: &Codes) -> [u64; PLANES] {
        let mut planes = [0; PLANES];
        for eight in bytes.as_chunks::<8>().0.iter().rev() {
            let word = u64::from_le_bytes(eight.map(|byte| codes.by_byte[usize::from(byte.min(127))]));
            for (bit, plane) in planes.iter_mut().enumerate() {
                *plane = *plane << 8 | (word >> bit & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            }
        }
        planes
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{Codes, PLANES, Simd, Work};

    macro_rules! instruction_set {
        ($name:ident: $($feature:tt),*) => {
            #[derive(Clone, Copy)]
            pub struct $name(());

            impl $name {
                pub fn detect() -> Option<Self> {
                    ($(is_x86_feature_detected!($feature))&&*).then_some($name(()))
                }

                pub fn run<W: Work>(self, work: W) -> W::Output {
                    $(#[target_feature(enable = $feature)])*
                    fn enabled<W: Work>(simd: $name, work: W) -> W::Output {
                        work.run(simd)
                    }
                    // SAFETY: the features were detected.
                    unsafe { enabled(self, work) }
                }
            }
        };
    }

    instruction_set!(Avx2: "avx2", "bmi1", "bmi2", "popcnt");
    instruction_set!(Avx512: "avx512bw", "avx512vbmi", "avx512vbmi2", "avx2", "bmi1", "bmi2", "popcnt");

    // SAFETY, for each block below: `self` proves the features, and loads and stores, which need no alignment, stay
    // within their arrays.

    impl Simd for Avx2 {
        #[inline(always)]
        fn planes(self, bytes: &[u8; 64], codes: &Codes) -> [u64; PLANES] {
            let mut planes = [0; PLANES];
            for half in bytes.as_chunks::<32>().0.iter().rev() {
                unsafe {
                    let bytes = _mm256_min_epu8(_mm256_loadu_si256(half.as_ptr().cast()), _mm256_set1_epi8(127));
                    let highs = _mm256_and_si256(_mm256_srli_epi16(bytes, 4), _mm256_set1_epi8(7));
                    let bits = _mm256_shuffle_epi8(_mm256_set1_epi64x(0x8040_2010_0804_0201_u64 as i64), highs);
                    for (plane, table) in planes.iter_mut().zip(&codes.by_plane) {
                        let table = _mm256_broadcastsi128_si256(_mm_loadu_si128(table.as_ptr().cast()));
                        let found = _mm256_and_si256(_mm256_shuffle_epi8(table, bytes), bits);
                        let tops = _mm256_movemask_epi8(_mm256_cmpeq_epi8(found, bits));
                        *plane = *plane << 32 | u64::from(tops as u32);
                    }
                }
            }
            planes
        }
    }

    impl Simd for Avx512 {
        #[inline(always)]
        fn planes(self, bytes: &[u8; 64], codes: &Codes) -> [u64; PLANES] {
            let mut planes = [0; PLANES];
            unsafe {
                let bytes = _mm512_min_epu8(_mm512_loadu_si512(bytes.as_ptr().cast()), _mm512_set1_epi8(127));
                let (low, high) = (codes.by_byte.as_ptr().cast(), codes.by_byte[64..].as_ptr().cast());
                let found = _mm512_permutex2var_epi8(_mm512_loadu_si512(low), bytes, _mm512_loadu_si512(high));
                for (bit, plane) in planes.iter_mut().enumerate() {
                    *plane = _mm512_test_epi8_mask(found, _mm512_set1_epi8(1 << bit));
                }
            }
            planes
        }

        #[inline(always)]
        fn places(self, bits: u64, base: u32, out: &mut [u32; 64]) {
            let counting: [u8; 64] = std::array::from_fn(|place| place as u8);
            unsafe {
                let mut places = _mm512_maskz_compress_epi8(bits, _mm512_loadu_si512(counting.as_ptr().cast()));
                for (group, out) in (1..).zip(out.as_chunks_mut::<8>().0) {
                    let wide = _mm256_cvtepu8_epi32(_mm512_castsi512_si128(places));
                    _mm256_storeu_si256(
                        out.as_mut_ptr().cast(),
                        _mm256_add_epi32(wide, _mm256_set1_epi32(base as i32)),
                    );
                    if bits.count_ones() <= 8 * group {
                        break;
                    }
                    places = _mm512_alignr_epi32(places, places, 2);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Sample;

    impl Work for Sample {
        type Output = Vec<([u64; PLANES], Vec<u32>)>;

        fn run(self, simd: impl Simd) -> Self::Output {
            let text: Vec<u8> = (0..20_000_u32).map(|at| (at + at / 256) as u8).collect();
            let codes = Codes::from(std::array::from_fn(|byte| (byte + byte / 64 * 7) as u8));
            let sample = |bytes: &[u8; 64]| {
                let (planes, mut places) = (simd.planes(bytes, &codes), [0; 64]);
                simd.places(planes[0], 640, &mut places);
                (planes, places[..planes[0].count_ones() as usize].to_vec())
            };
            text.as_chunks().0.iter().map(sample).collect()
        }
    }

    #[test]
    fn every_instruction_set_gives_the_same_answers() {
        let expected = Sample.run(Portable);
        assert_eq!((expected[0].0[5], &expected[0].1[..2]), (u64::MAX << 32, &[641, 643][..]));
        assert_eq!(run_fastest(Sample), expected);
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = x86::Avx2::detect() {
            assert_eq!(simd.run(Sample), expected);
        }
    }
}
