//! Leeway's only `unsafe` code, behind safe interfaces.
#![allow(unsafe_code)]

mod offsets;
mod prefetch;
mod simd;
mod views;

pub use offsets::with_offsets;
pub use prefetch::prefetch;
pub use simd::{Codes, PLANES, Simd, Work, run_fastest};
pub use views::{INLINE_BYTES, Views, after_lengths, is_ascii, slices, to_texts};
