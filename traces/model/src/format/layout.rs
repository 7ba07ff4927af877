//! Where the channels of a format lie.

/// The bits of one channel, counted from the lowest of the little-endian value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// The first bit.
    pub shift: u32,
    /// How many there are: 0 for the colour of a format that holds only alpha.
    pub bits: u32,
}

macro_rules! layouts {
    (
        fields { $($plain:ident: $bytes:literal [$($shift:literal + $bits:literal),+],)+ }
        blocks { $($block:ident: $block_bytes:literal $size:tt $channels:literal,)+ }
    ) => {
        /// The arrangement of a format's channels. Packed layouts name theirs from the highest bit
        /// down, and the others from the first byte on, as Vulkan does.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[expect(missing_docs, reason = "the names spell out the channels")]
        pub enum Layout { $($plain,)+ $($block,)+ }

        impl Layout {
            /// The size of one value or compressed block.
            #[inline]
            pub const fn bytes(self) -> usize {
                match self { $(Self::$plain => $bytes,)+ $(Self::$block => $block_bytes,)+ }
            }

            /// Red, green, blue and alpha, as far as it has them. A compressed layout has none.
            #[inline]
            pub const fn fields(self) -> &'static [Field] {
                match self {
                    $(Self::$plain => &[$(Field { shift: $shift, bits: $bits }),+],)+
                    $(Self::$block)|+ => &[],
                }
            }

            /// The width and height of a block, in texels.
            #[inline]
            pub const fn block_size(self) -> [u32; 2] {
                match self { $(Self::$block => $size,)+ _ => [1, 1] }
            }

            /// How many channels there are, up to the last that it stores.
            #[inline]
            pub const fn channel_count(self) -> usize {
                match self { $(Self::$block => $channels,)+ _ => self.fields().len() }
            }
        }
    };
}

layouts! {
    // Bytes, then each channel's first bit + width.
    fields {
        R8: 1 [0 + 8],
        A8: 1 [0 + 0, 0 + 0, 0 + 0, 0 + 8],
        Rg8: 2 [0 + 8, 8 + 8],
        Rgb8: 3 [0 + 8, 8 + 8, 16 + 8],
        Bgr8: 3 [16 + 8, 8 + 8, 0 + 8],
        Rgba8: 4 [0 + 8, 8 + 8, 16 + 8, 24 + 8],
        Bgra8: 4 [16 + 8, 8 + 8, 0 + 8, 24 + 8],
        R16: 2 [0 + 16],
        Rg16: 4 [0 + 16, 16 + 16],
        Rgb16: 6 [0 + 16, 16 + 16, 32 + 16],
        Rgba16: 8 [0 + 16, 16 + 16, 32 + 16, 48 + 16],
        R32: 4 [0 + 32],
        Rg32: 8 [0 + 32, 32 + 32],
        Rgb32: 12 [0 + 32, 32 + 32, 64 + 32],
        Rgba32: 16 [0 + 32, 32 + 32, 64 + 32, 96 + 32],
        R4G4: 1 [4 + 4, 0 + 4],
        R4G4B4A4: 2 [12 + 4, 8 + 4, 4 + 4, 0 + 4],
        B4G4R4A4: 2 [4 + 4, 8 + 4, 12 + 4, 0 + 4],
        A4R4G4B4: 2 [8 + 4, 4 + 4, 0 + 4, 12 + 4],
        A4B4G4R4: 2 [0 + 4, 4 + 4, 8 + 4, 12 + 4],
        R5G6B5: 2 [11 + 5, 5 + 6, 0 + 5],
        B5G6R5: 2 [0 + 5, 5 + 6, 11 + 5],
        R5G5B5A1: 2 [11 + 5, 6 + 5, 1 + 5, 0 + 1],
        B5G5R5A1: 2 [1 + 5, 6 + 5, 11 + 5, 0 + 1],
        A1R5G5B5: 2 [10 + 5, 5 + 5, 0 + 5, 15 + 1],
        A1B5G5R5: 2 [0 + 5, 5 + 5, 10 + 5, 15 + 1],
        A2R10G10B10: 4 [20 + 10, 10 + 10, 0 + 10, 30 + 2],
        A2B10G10R10: 4 [0 + 10, 10 + 10, 20 + 10, 30 + 2],
        B10G11R11: 4 [0 + 11, 11 + 11, 22 + 10],
        E5B9G9R9: 4 [0 + 9, 9 + 9, 18 + 9],
        Depth16: 2 [0 + 16],
        Depth24: 4 [0 + 24],
        Depth32: 4 [0 + 32],
        Stencil8: 1 [0 + 8],
        Depth16Stencil8: 3 [0 + 16],
        Depth24Stencil8: 4 [0 + 24],
        Depth32Stencil8: 5 [0 + 32],
    }
    // Bytes of a block, its width and height, then channels.
    blocks {
        Bc1Rgb: 8 [4, 4] 3,
        Bc1Rgba: 8 [4, 4] 4,
        Bc2: 16 [4, 4] 4,
        Bc3: 16 [4, 4] 4,
        Bc4: 8 [4, 4] 1,
        Bc5: 16 [4, 4] 2,
        Bc6: 16 [4, 4] 3,
        Bc7: 16 [4, 4] 4,
        Etc2Rgb: 8 [4, 4] 3,
        Etc2RgbA1: 8 [4, 4] 4,
        Etc2Rgba: 16 [4, 4] 4,
        EacR: 8 [4, 4] 1,
        EacRg: 16 [4, 4] 2,
        Astc4x4: 16 [4, 4] 4,
        Astc5x4: 16 [5, 4] 4,
        Astc5x5: 16 [5, 5] 4,
        Astc6x5: 16 [6, 5] 4,
        Astc6x6: 16 [6, 6] 4,
        Astc8x5: 16 [8, 5] 4,
        Astc8x6: 16 [8, 6] 4,
        Astc8x8: 16 [8, 8] 4,
        Astc10x5: 16 [10, 5] 4,
        Astc10x6: 16 [10, 6] 4,
        Astc10x8: 16 [10, 8] 4,
        Astc10x10: 16 [10, 10] 4,
        Astc12x10: 16 [12, 10] 4,
        Astc12x12: 16 [12, 12] 4,
    }
}
