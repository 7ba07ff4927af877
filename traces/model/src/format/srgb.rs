//! The sRGB curve, by tables, so that every machine gives the same bits.

use std::sync::LazyLock;

/// The linear value of a position on the scale of 0 to 255.
fn linear(code: f64) -> f32 {
    let value = code / 255.0;
    (if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }) as f32
}

/// The linear value of each byte.
pub static TO_LINEAR: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| linear(byte as f64)));

/// The least linear value that rounds to a byte above each one.
pub static THRESHOLDS: LazyLock<[f32; 255]> =
    LazyLock::new(|| std::array::from_fn(|byte| linear(byte as f64 + 0.5)));

/// The nearest byte on the curve. NaN gives 0.
#[inline]
pub fn from_linear(value: f32) -> u8 {
    THRESHOLDS.partition_point(|&threshold| threshold <= value) as u8
}
