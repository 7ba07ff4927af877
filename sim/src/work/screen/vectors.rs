//! Vectors at any place in a slice.

use fearless_simd::prelude::*;

/// Loads the vector that starts at `index`.
#[inline(always)]
pub fn vector_at<S: Simd, V: SimdBase<S>>(simd: S, values: &[V::Element], index: usize) -> V {
    V::from_slice(simd, &values[index..index + V::LEN])
}

/// Stores a vector from `index` on.
#[inline(always)]
pub fn store_at<S: Simd, V: SimdBase<S>>(vector: V, values: &mut [V::Element], index: usize) {
    vector.store_slice(&mut values[index..index + V::LEN]);
}
