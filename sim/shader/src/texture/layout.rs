//! Where texels lie: in rows in the host's memory, and in tiles in the simulated one.
//!
//! A sector is a square or 2:1 block of texels. A tile is 8×8 sectors in Z order, starting along
//! the sector's short side, so that every larger cache line is such a block too. Tiles lie in rows.
//! A compressed format's sector covers as many more texels as it packs. Texel buffers and
//! multisampled images are not tiled.

use super::Texture;
use crate::footprint::{SECTOR_BYTES, sectors_at};
use crate::vector::{Stored, Words, look_up};
use fearless_simd::prelude::*;
use fearless_simd::u8x64;
use fragsim_trace::{Image, Subresource};

/// Sectors along a tile's side, as a power of two.
const TILE_SIDE_BITS: u32 = 3;
const TILE_SIDE: u32 = 1 << TILE_SIDE_BITS;

/// Where the levels of a view start, and the shape of their tiles.
#[derive(Debug, Default)]
pub(super) struct Tiling {
    /// A sector's width and height, as powers of two.
    sector_bits: [u32; 2],
    /// For each axis, what a sector's position in its tile adds to its number.
    z_order: [[u8; 16]; 2],
    /// For each level.
    first_texels: Stored,
    first_sectors: Stored,
}

impl Tiling {
    /// Counts levels and layers from `first`, in an image that starts at `address`.
    pub fn new(image: &Image, first: Subresource, address: u64) -> Self {
        let (mut first_texels, mut first_sectors) = (Stored::default(), Stored::default());
        let (mut texel, mut sector) = (0, address / SECTOR_BYTES);
        for level in 0..image.levels {
            let texels: u64 = image.level_size(level).map(u64::from).iter().product();
            let sectors = layer_sectors(image, level);
            if let Some(own) = level.checked_sub(first.level) {
                first_texels.0[own as usize] = (texel + texels * u64::from(first.layer)) as u32;
                first_sectors.0[own as usize] = (sector + sectors * u64::from(first.layer)) as u32;
            }
            texel += texels * u64::from(image.layers);
            sector += sectors * u64::from(image.layers);
        }
        let sector_bits = sector_bits(image);
        let spread = |shift: u32| {
            std::array::from_fn(|at| (((at & 1) | (at & 2) << 1 | (at & 4) << 2) << shift) as u8)
        };
        let wide = sector_bits[0] - sector_bits[1];
        Self { sector_bits, z_order: [spread(wide), spread(1 - wide)], first_texels, first_sectors }
    }

    #[inline(always)]
    fn in_tile<S: Simd>(&self, axis: usize, sector: Words<S>) -> Words<S> {
        let table = u8x64::block_splat(self.z_order[axis].simd_into(sector.simd));
        table.swizzle_dyn_within_blocks((sector & (TILE_SIDE - 1)).to_bytes()).bitcast()
    }
}

impl Texture {
    /// The simulated memory that an image takes.
    pub fn address_bytes(image: &Image) -> u64 {
        let sectors: u64 = (0..image.levels).map(|level| layer_sectors(image, level)).sum();
        (sectors * u64::from(image.layers) * SECTOR_BYTES).max(image.total_bytes() as u64)
    }

    /// The sector of each lane's texel or sample, if the texture is not tiled.
    #[inline(always)]
    pub(super) fn untiled_sector<S: Simd>(&self, number: Words<S>) -> Option<Words<S>> {
        Some(sectors_at(self.addresses.start, number * self.untiled_bytes?))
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
        let tiling = &self.tiling;
        let tiles_across = ((size[0] - 1) >> (tiling.sector_bits[0] + TILE_SIDE_BITS)) + 1;
        Mip {
            tiling,
            size,
            tile_row_sectors: tiles_across << (2 * TILE_SIDE_BITS),
            tiles_down: ((size[1] - 1) >> (tiling.sector_bits[1] + TILE_SIDE_BITS)) + 1,
            first: Position {
                texel: look_up(&tiling.first_texels, level),
                sector: look_up(&tiling.first_sectors, level),
            },
        }
    }
}

fn sector_bits(image: &Image) -> [u32; 2] {
    let bits = SECTOR_BYTES.ilog2() - image.format.bytes().next_power_of_two().ilog2();
    [bits.div_ceil(2), bits / 2].map(|blocks| blocks + image.format.block_side().ilog2())
}

fn layer_sectors(image: &Image, level: u32) -> u64 {
    let ([width, height, depth], bits) = (image.level_size(level), sector_bits(image));
    let tiles = width.div_ceil(TILE_SIDE << bits[0]) * height.div_ceil(TILE_SIDE << bits[1]);
    u64::from(tiles * TILE_SIDE * TILE_SIDE) * u64::from(depth)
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
    tiling: &'a Tiling,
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
        let sector = y >> self.tiling.sector_bits[1];
        let tiles = (sector >> TILE_SIDE_BITS) * self.tile_row_sectors;
        let sector = tiles + self.tiling.in_tile(1, sector);
        self.first + Position { texel: y * self.size[0], sector }
    }

    #[inline(always)]
    pub fn column(&self, x: Words<S>) -> Position<S> {
        let sector = x >> self.tiling.sector_bits[0];
        let tiles = (sector & !(TILE_SIDE - 1)) << TILE_SIDE_BITS;
        Position { texel: x, sector: tiles | self.tiling.in_tile(0, sector) }
    }
}
