//! Hints to the host's cache. The simulated queues are deep, so what a stage takes next has often
//! left that cache since it was made.

const HOST_LINE_BYTES: usize = 64;

/// Starts loading a value that will be needed soon.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<i8>();
    for line in 0..size_of::<T>().div_ceil(HOST_LINE_BYTES) {
        prefetch_line(start.wrapping_add(line * HOST_LINE_BYTES));
    }
    if size_of::<T>() > HOST_LINE_BYTES / 4 {
        prefetch_line(start.wrapping_add(size_of::<T>() - 1));
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn prefetch_line(address: *const i8) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    fearless_simd::kernel!(
        #[inline(always)]
        fn hint(_sse2: Sse2, address: *const i8) {
            _mm_prefetch::<_MM_HINT_T0>(address)
        }
    );
    if let Some(sse2) = fearless_simd::Level::baseline().as_sse2() {
        hint(sse2, address);
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch_line(_address: *const i8) {}
