//! Where texels lie: in rows in the host's memory, and in tiles in the simulated one.
//!
//! A sector is a square or 2:1 block of texels. A tile is 8×8 sectors in Z order, starting along
//! the sector's short side, so that every larger cache line is such a block too. Tiles lie in rows.

use crate::footprint::SECTOR_BYTES;
use crate::vector::{Stored, Words, look_up};
use fearless_simd::prelude::*;
use fearless_simd::u8x64;
use fragsim_trace::{Format, Image};
use std::sync::Arc;

/// Sectors along a tile's side, as a power of two.
const TILE_SIDE_BITS: u32 = 3;
const TILE_SIDE: u32 = 1 << TILE_SIDE_BITS;

/// An image that shaders can read.
#[derive(Debug)]
pub struct Texture {
    pub(super) bytes: Arc<Vec<u8>>,
    pub(super) format: Format,
    /// From one texel to the next; more than the format's size if there are several samples.
    pub(super) texel_bytes: usize,
    pub(super) size: [u32; 3],
    pub(super) layers: u32,
    pub(super) levels: u32,
    pub(super) address_bytes: u64,
    /// A sector's width and height, as powers of two.
    sector_bits: [u32; 2],
    /// For each axis, what a sector's position in its tile adds to its number.
    z_order: [[u8; 16]; 2],
    /// For each level.
    first_texels: Stored,
    first_sectors: Stored,
}

impl Texture {
    /// Shares the image's bytes. `address` is where it starts in simulated memory; at a multiple of
    /// 256, cache lines are whole blocks of texels.
    pub fn new(image: &Image, address: u64) -> Self {
        let texel_bytes = image.format.bytes() * image.samples as usize;
        let (mut first_texels, mut first_sectors) = (Stored::default(), Stored::default());
        let mut sector = address / SECTOR_BYTES;
        for level in 0..image.levels {
            first_texels.0[level as usize] =
                (image.byte_range(level, 0).start / texel_bytes) as u32;
            first_sectors.0[level as usize] = sector as u32;
            sector += level_sectors(image, level);
        }
        let sector_bits = sector_bits(image);
        let spread = |shift: u32| {
            std::array::from_fn(|at| (((at & 1) | (at & 2) << 1 | (at & 4) << 2) << shift) as u8)
        };
        let wide = sector_bits[0] - sector_bits[1];
        Self {
            bytes: image.bytes.clone().unwrap_or_else(|| Arc::new(vec![0; image.total_bytes()])),
            format: image.format,
            texel_bytes,
            size: image.size,
            layers: image.layers,
            levels: image.levels,
            address_bytes: Self::address_bytes(image),
            sector_bits,
            z_order: [spread(wide), spread(1 - wide)],
            first_texels,
            first_sectors,
        }
    }

    /// The simulated memory that an image takes.
    pub fn address_bytes(image: &Image) -> u64 {
        (0..image.levels).map(|level| level_sectors(image, level)).sum::<u64>() * SECTOR_BYTES
    }

    /// Each lane's side along an axis, at its level.
    #[inline(always)]
    pub(super) fn side<S: Simd>(&self, axis: usize, level: Words<S>) -> Words<S> {
        (Words::splat(level.simd, self.size[axis]) >> level).max(1)
    }

    /// Each lane's mip level, which must exist.
    #[inline(always)]
    pub(super) fn mip<S: Simd>(&self, level: Words<S>) -> Mip<'_, S> {
        let size = [self.side(0, level), self.side(1, level), self.side(2, level)];
        let tiles_across = ((size[0] - 1) >> (self.sector_bits[0] + TILE_SIDE_BITS)) + 1;
        Mip {
            texture: self,
            size,
            tile_row_sectors: tiles_across << (2 * TILE_SIDE_BITS),
            tiles_down: ((size[1] - 1) >> (self.sector_bits[1] + TILE_SIDE_BITS)) + 1,
            first: Position {
                texel: look_up(&self.first_texels, level),
                sector: look_up(&self.first_sectors, level),
            },
        }
    }

    #[inline(always)]
    fn in_tile<S: Simd>(&self, axis: usize, sector: Words<S>) -> Words<S> {
        let table = u8x64::block_splat(self.z_order[axis].simd_into(sector.simd));
        table.swizzle_dyn_within_blocks((sector & (TILE_SIDE - 1)).to_bytes()).bitcast()
    }
}

fn sector_bits(image: &Image) -> [u32; 2] {
    let bits = SECTOR_BYTES.ilog2() - image.format.bytes().next_power_of_two().ilog2();
    [bits.div_ceil(2), bits / 2]
}

fn level_sectors(image: &Image, level: u32) -> u64 {
    let ([width, height, depth], bits) = (image.level_size(level), sector_bits(image));
    let tiles = width.div_ceil(TILE_SIDE << bits[0]) * height.div_ceil(TILE_SIDE << bits[1]);
    u64::from(tiles * TILE_SIDE * TILE_SIDE) * u64::from(depth) * u64::from(image.layers)
}

/// A texel's number in the host's copy, and its sector in simulated memory. A row's and a column's
/// add up to a texel's.
#[derive(Clone, Copy)]
pub(super) struct Position<S: Simd> {
    pub texel: Words<S>,
    pub sector: Words<S>,
}

impl<S: Simd> std::ops::Add for Position<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { texel: self.texel + other.texel, sector: self.sector + other.sector }
    }
}

/// One mip level for each lane.
#[derive(Clone, Copy)]
pub(super) struct Mip<'a, S: Simd> {
    texture: &'a Texture,
    pub size: [Words<S>; 3],
    tile_row_sectors: Words<S>,
    tiles_down: Words<S>,
    first: Position<S>,
}

impl<S: Simd> Mip<'_, S> {
    /// The same level, with rows counted from a later slice or layer.
    #[inline(always)]
    pub fn plane(&self, plane: Words<S>) -> Self {
        let texel = plane * self.size[1] * self.size[0];
        let sector = plane * self.tiles_down * self.tile_row_sectors;
        Self { first: self.first + Position { texel, sector }, ..*self }
    }

    #[inline(always)]
    pub fn row(&self, y: Words<S>) -> Position<S> {
        let sector = y >> self.texture.sector_bits[1];
        let tiles = (sector >> TILE_SIDE_BITS) * self.tile_row_sectors;
        let sector = tiles + self.texture.in_tile(1, sector);
        self.first + Position { texel: y * self.size[0], sector }
    }

    #[inline(always)]
    pub fn column(&self, x: Words<S>) -> Position<S> {
        let sector = x >> self.texture.sector_bits[0];
        let tiles = (sector & !(TILE_SIDE - 1)) << TILE_SIDE_BITS;
        Position { texel: x, sector: tiles | self.texture.in_tile(0, sector) }
    }
}
