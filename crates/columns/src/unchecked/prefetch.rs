/// Starts to bring an item into the processor's cache, and does not wait. There need be no such item.
#[inline(always)]
pub fn prefetch<T: Copy>(items: &[T], at: usize) {
    // SAFETY: every such processor has the instruction, and it reads nothing, whatever the address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().wrapping_add(at).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    std::hint::black_box(items.get(at).copied());
}
