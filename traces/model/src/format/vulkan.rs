//! The formats that exist, by their `VkFormat` numbers.

use super::{Format, Layout, Layout::*, Numeric, Numeric::*};

const BYTES: &[Numeric] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Srgb];
const TENS: &[Numeric] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint];
const HALVES: &[Numeric] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float];
const COLORS: &[Numeric] = &[Unorm, Srgb];
const WORDS: &[Numeric] = &[Uint, Sint, Float];

/// Vulkan numbers the formats of one layout in a run. Each entry starts with the run's first.
#[rustfmt::skip]
const RUNS: &[(u32, Layout, &[Numeric])] = &[
    (1, R4G4, &[Unorm]), (2, R4G4B4A4, &[Unorm]), (3, B4G4R4A4, &[Unorm]),
    (4, R5G6B5, &[Unorm]), (5, B5G6R5, &[Unorm]),
    (6, R5G5B5A1, &[Unorm]), (7, B5G5R5A1, &[Unorm]), (8, A1R5G5B5, &[Unorm]),
    (9, R8, BYTES), (16, Rg8, BYTES), (23, Rgb8, BYTES), (30, Bgr8, BYTES),
    (37, Rgba8, BYTES), (44, Bgra8, BYTES),
    // A8B8G8R8 packed in a little-endian word.
    (51, Rgba8, BYTES),
    (58, A2R10G10B10, TENS), (64, A2B10G10R10, TENS),
    (70, R16, HALVES), (77, Rg16, HALVES), (84, Rgb16, HALVES), (91, Rgba16, HALVES),
    (98, R32, WORDS), (101, Rg32, WORDS), (104, Rgb32, WORDS), (107, Rgba32, WORDS),
    (122, B10G11R11, &[Ufloat]), (123, E5B9G9R9, &[Ufloat]),
    (124, Depth16, &[Unorm]), (125, Depth24, &[Unorm]), (126, Depth32, &[Float]),
    (127, Stencil8, &[Uint]), (128, Depth16Stencil8, &[Unorm]),
    (129, Depth24Stencil8, &[Unorm]), (130, Depth32Stencil8, &[Float]),
    (131, Bc1Rgb, COLORS), (133, Bc1Rgba, COLORS),
    (135, Bc2, COLORS), (137, Bc3, COLORS),
    (139, Bc4, &[Unorm, Snorm]), (141, Bc5, &[Unorm, Snorm]),
    (143, Bc6, &[Ufloat, Float]), (145, Bc7, COLORS),
    (147, Etc2Rgb, COLORS), (149, Etc2RgbA1, COLORS), (151, Etc2Rgba, COLORS),
    (153, EacR, &[Unorm, Snorm]), (155, EacRg, &[Unorm, Snorm]),
    (157, Astc4x4, COLORS), (159, Astc5x4, COLORS), (161, Astc5x5, COLORS),
    (163, Astc6x5, COLORS), (165, Astc6x6, COLORS), (167, Astc8x5, COLORS),
    (169, Astc8x6, COLORS), (171, Astc8x8, COLORS), (173, Astc10x5, COLORS),
    (175, Astc10x6, COLORS), (177, Astc10x8, COLORS), (179, Astc10x10, COLORS),
    (181, Astc12x10, COLORS), (183, Astc12x12, COLORS),
    (1_000_340_000, A4R4G4B4, &[Unorm]), (1_000_340_001, A4B4G4R4, &[Unorm]),
    (1_000_470_000, A1B5G5R5, &[Unorm]), (1_000_470_001, A8, &[Unorm]),
];

fn numbered() -> impl Iterator<Item = (u32, Format)> {
    RUNS.iter().flat_map(|&(first, layout, numerics)| {
        (first..).zip(numerics.iter().map(move |&numeric| Format { layout, numeric }))
    })
}

impl Format {
    /// Every format.
    pub fn all() -> impl Iterator<Item = Self> {
        numbered().map(|(_, format)| format)
    }
}

impl TryFrom<u32> for Format {
    type Error = String;

    /// The format with this `VkFormat` number.
    fn try_from(number: u32) -> Result<Self, String> {
        let found = RUNS.iter().find_map(|&(first, layout, numerics)| {
            let numeric = *numerics.get(number.checked_sub(first)? as usize)?;
            Some(Self { layout, numeric })
        });
        found.ok_or_else(|| format!("Vulkan format {number} is not supported"))
    }
}

impl From<Format> for u32 {
    /// The format's `VkFormat` number.
    fn from(format: Format) -> Self {
        let found = numbered().find(|&(_, known)| known == format);
        found.expect("only listed formats can be made").0
    }
}
