//! How texels and vertex attributes are stored.

use half::f16;

/// The layout of one texel or attribute value, little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names spell out the channels")]
pub enum Format {
    R8,
    Rg8,
    Rgba8,
    Rgba16Float,
    R32Float,
    Rg32Float,
    Rgb32Float,
    Rgba32Float,
    Depth32Float,
    /// A float, then the stencil byte.
    Depth32FloatStencil8,
}

/// How one channel is stored.
#[derive(Clone, Copy)]
enum Channel {
    Unorm8,
    Float16,
    Float32,
}

impl Channel {
    fn bytes(self) -> usize {
        match self {
            Self::Unorm8 => 1,
            Self::Float16 => 2,
            Self::Float32 => 4,
        }
    }
}

impl Format {
    /// The colour or depth channels, and how many there are.
    fn channels(self) -> (Channel, usize) {
        match self {
            Self::R8 => (Channel::Unorm8, 1),
            Self::Rg8 => (Channel::Unorm8, 2),
            Self::Rgba8 => (Channel::Unorm8, 4),
            Self::Rgba16Float => (Channel::Float16, 4),
            Self::R32Float | Self::Depth32Float | Self::Depth32FloatStencil8 => {
                (Channel::Float32, 1)
            }
            Self::Rg32Float => (Channel::Float32, 2),
            Self::Rgb32Float => (Channel::Float32, 3),
            Self::Rgba32Float => (Channel::Float32, 4),
        }
    }

    /// How many of red, green, blue and alpha it stores.
    pub fn channel_count(self) -> usize {
        self.channels().1
    }

    /// The size of one value.
    pub fn bytes(self) -> usize {
        let (channel, count) = self.channels();
        channel.bytes() * count + usize::from(self.has_stencil())
    }

    /// Whether this is a format for depth attachments.
    pub fn has_depth(self) -> bool {
        matches!(self, Self::Depth32Float | Self::Depth32FloatStencil8)
    }

    /// Whether the last byte is a stencil value.
    pub fn has_stencil(self) -> bool {
        self == Self::Depth32FloatStencil8
    }

    /// Whether values lie in 0..=1, so that blending clamps.
    pub fn is_normalized(self) -> bool {
        matches!(self.channels().0, Channel::Unorm8)
    }

    /// Reads one value of [`Self::bytes`] bytes. Missing channels read as (0, 0, 0, 1), and depth
    /// as red.
    #[inline]
    pub fn decode(self, bytes: &[u8]) -> [f32; 4] {
        let (channel, count) = self.channels();
        let mut value = [0.0, 0.0, 0.0, 1.0];
        for (out, stored) in value[..count].iter_mut().zip(bytes.chunks_exact(channel.bytes())) {
            *out = match channel {
                Channel::Unorm8 => f32::from(stored[0]) / 255.0,
                Channel::Float16 => f16::from_le_bytes([stored[0], stored[1]]).to_f32(),
                Channel::Float32 => {
                    f32::from_le_bytes([stored[0], stored[1], stored[2], stored[3]])
                }
            };
        }
        value
    }

    /// Writes one value, rounding to nearest even. A normalised format stores NaN as 0. The
    /// stencil byte is left alone.
    #[inline]
    pub fn encode(self, value: [f32; 4], bytes: &mut [u8]) {
        let (channel, count) = self.channels();
        for (&value, stored) in value[..count].iter().zip(bytes.chunks_exact_mut(channel.bytes())) {
            match channel {
                Channel::Unorm8 => stored[0] = (value * 255.0).round_ties_even() as u8,
                Channel::Float16 => stored.copy_from_slice(&f16::from_f32(value).to_le_bytes()),
                Channel::Float32 => stored.copy_from_slice(&value.to_le_bytes()),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unorm_byte_survives_a_round_trip() {
        for byte in 0..=u8::MAX {
            let mut stored = [0];
            Format::R8.encode(Format::R8.decode(&[byte]), &mut stored);
            assert_eq!(stored, [byte]);
        }
    }

    #[test]
    fn normalised_formats_clamp_and_zero_nan() {
        let mut stored = [9; 4];
        Format::Rgba8.encode([-1.0, 2.0, f32::NAN, 0.5], &mut stored);
        assert_eq!(stored, [0, 255, 0, 128]);
    }

    #[test]
    fn missing_channels_read_as_opaque_black() {
        assert_eq!(Format::R32Float.decode(&0.25f32.to_le_bytes()), [0.25, 0.0, 0.0, 1.0]);
    }
}
