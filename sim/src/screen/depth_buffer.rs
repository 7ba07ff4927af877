//! The depth and stencil values of a pass.

use super::aligned::Aligned;
use super::{Grid, Tile, store_at, vector_at};
use fearless_simd::{f32x16, mask32x16, prelude::*};
use fragsim_trace::{Compare, DepthState, DepthStencilValue, Format};

/// The nearest and farthest of some depths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DepthRange {
    /// The least.
    pub near: f32,
    /// The greatest.
    pub far: f32,
}

impl DepthRange {
    /// Every depth.
    pub const ANY: Self = Self { near: 0.0, far: 1.0 };

    /// Its ends times the side's sign: the one best placed to pass, then the other.
    #[inline]
    pub fn along(self, side: Side) -> [f32; 2] {
        if side == Side::Less { [self.near, self.far] } else { [-self.far, -self.near] }
    }
}

/// Which depths a test passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Those below the stored one.
    Less,
    /// Those above it.
    Greater,
}

impl Side {
    /// In the order of their numbers.
    pub const BOTH: [Self; 2] = [Self::Less, Self::Greater];

    /// The side of a test that looks one way.
    #[inline]
    pub fn of(test: Compare) -> Option<Self> {
        match test {
            Compare::Less | Compare::LessEqual => Some(Self::Less),
            Compare::Greater | Compare::GreaterEqual => Some(Self::Greater),
            _ => None,
        }
    }

    /// The depth that hides nothing, times the sign.
    #[inline]
    pub fn far_plane(self) -> f32 {
        DepthRange::ANY.along(self)[1]
    }

    /// What to multiply depths by so that the greater one is hidden.
    #[inline]
    pub fn sign(self) -> f32 {
        if self == Self::Less { 1.0 } else { -1.0 }
    }
}

/// Depth and stencil in the layout of a [`Grid`].
pub struct DepthBuffer {
    grid: Grid,
    format: Format,
    depth: Aligned<f32>,
    /// Empty if the format has none.
    pub stencil: Vec<u8>,
}

impl DepthBuffer {
    /// A buffer that holds one value everywhere.
    pub fn cleared(grid: Grid, format: Format, value: DepthStencilValue) -> Self {
        let stencil_length = if format.has_stencil() { grid.buffer_length() } else { 0 };
        let mut depth = Aligned::filled(value.depth, grid.buffer_length());
        // A range skips NaN, so lanes off the screen never widen it.
        grid.off_screen().for_each(|index| depth[index] = f32::NAN);
        Self { grid, format, depth, stencil: vec![value.stencil; stencil_length] }
    }

    /// A buffer that holds an image's texels.
    pub fn from_image(grid: Grid, format: Format, bytes: &[u8]) -> Self {
        let mut buffer = Self::cleared(grid, format, DepthStencilValue { depth: 0.0, stencil: 0 });
        for (index, texel) in grid.image_order().zip(bytes.chunks_exact(format.bytes())) {
            buffer.depth[index] = format.decode(texel)[0];
            if let Some(stencil) = buffer.stencil.get_mut(index) {
                *stencil = texel[texel.len() - 1];
            }
        }
        buffer
    }

    /// Writes the buffer back as an image's texels.
    pub fn to_image(&self, bytes: &mut [u8]) {
        for (index, texel) in
            self.grid.image_order().zip(bytes.chunks_exact_mut(self.format.bytes()))
        {
            self.format.encode([self.depth[index]; 4], texel);
            if let Some(&stencil) = self.stencil.get(index) {
                texel[texel.len() - 1] = stencil;
            }
        }
    }

    /// Which of the 16 depths from `index` on the `incoming` ones pass against.
    #[inline(always)]
    pub fn test<S: Simd>(&self, state: DepthState, index: usize, incoming: f32x16<S>) -> u16 {
        let stored: f32x16<S> = vector_at(incoming.simd, &self.depth, index);
        let passed = match state.test {
            Compare::Never => return 0,
            Compare::Always => return u16::MAX,
            Compare::Less => incoming.simd_lt(stored),
            Compare::Equal => incoming.simd_eq(stored),
            Compare::LessEqual => incoming.simd_le(stored),
            Compare::Greater => incoming.simd_gt(stored),
            Compare::NotEqual => incoming.simd_ne(stored),
            Compare::GreaterEqual => incoming.simd_ge(stored),
        };
        passed.to_bitmask() as u16
    }

    /// Stores some of 16 depths from `index` on.
    #[inline(always)]
    pub fn write<S: Simd>(&mut self, index: usize, incoming: f32x16<S>, lanes: u16) {
        let stored: f32x16<S> = vector_at(incoming.simd, &self.depth, index);
        let chosen = mask32x16::from_bitmask(incoming.simd, lanes.into()).select(incoming, stored);
        store_at(chosen, &mut self.depth, index);
    }

    /// For each quad of an 8×8 quarter of a tile, the greatest of its depths times the side's sign.
    #[inline(always)]
    pub fn farthest_by_quad<S: Simd>(
        &self,
        simd: S,
        tile: Tile,
        quarter: usize,
        side: Side,
    ) -> f32x16<S> {
        let mut lanes = [f32x16::splat(simd, f32::NEG_INFINITY); 4];
        for sample in 0..self.grid.samples {
            let first = self.grid.plane(tile, sample) + 64 * quarter;
            for (vector, farthest) in lanes.iter_mut().enumerate() {
                let stored: f32x16<S> = vector_at(simd, &self.depth, first + 16 * vector);
                *farthest = farthest.max_precise(stored * side.sign());
            }
        }
        by_pairs(by_pairs(lanes[0], lanes[1]), by_pairs(lanes[2], lanes[3]))
    }
}

/// The greater of each two neighbours, of one vector and then the other.
#[inline(always)]
fn by_pairs<S: Simd>(low: f32x16<S>, high: f32x16<S>) -> f32x16<S> {
    low.unzip_low(high).max(low.unzip_high(high))
}
