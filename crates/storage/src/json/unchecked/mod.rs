//! The reader's only `unsafe` code, behind safe interfaces.
#![allow(unsafe_code)]

mod simd;
mod views;

pub use simd::{Bitmaps, with_best_instructions};
pub use views::Views;
