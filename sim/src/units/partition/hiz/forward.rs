//! Bounds that follow from the primitives on their way to the depth buffer.

use super::{ByQuad, HiZConfig, Update};
use crate::engine::{Cycle, set_bits};
use crate::work::TileQuads;
use crate::work::geometry::PrimitiveRef;
use crate::work::screen::{
    ByTile, Coverage, Grid, Groups, Side, Tile, lane_position, lanes_of_quads, occupied_groups,
    quad_bits,
};
use std::collections::{HashMap, VecDeque};

/// Work that is sure to leave its samples no farther than itself.
struct Occluder {
    due: Cycle,
    tile: Tile,
    tile_slot: u32,
    primitive: PrimitiveRef,
    coverage: Coverage,
}

/// The samples of a tile that are collecting under a nearer bound than their block's.
struct Layer {
    mask: Coverage,
    /// At the first quad of each block.
    farthest: ByQuad,
    /// Likewise, the bound of the samples outside the mask.
    behind: ByQuad,
}

pub struct Forward {
    side: Side,
    grid: Grid,
    /// In the order in which they are due.
    pending: VecDeque<Occluder>,
    /// By tile, for the masked rule.
    layers: HashMap<u32, Layer>,
}

impl Forward {
    pub fn new(side: Side, grid: Grid) -> Self {
        Self { side, grid, pending: VecDeque::new(), layers: HashMap::new() }
    }

    /// Notes work that will tighten the bounds at `due`.
    pub fn add(&mut self, due: Cycle, work: &TileQuads) {
        self.pending.push_back(Occluder {
            due,
            tile: work.tile,
            tile_slot: work.tile_slot,
            primitive: work.primitive.clone(),
            coverage: work.coverage.clone(),
        });
    }

    /// Drops all that it knows of a tile.
    pub fn invalidate(&mut self, tile: Tile) {
        self.pending.retain(|occluder| occluder.tile != tile);
        self.layers.remove(&tile.index);
    }

    /// Applies the updates that are due to the bounds of all tiles.
    pub fn catch_up(&mut self, now: Cycle, bounds: &mut ByTile<ByQuad>, config: &HiZConfig) {
        while let Some(occluder) = self.pending.pop_front_if(|occluder| occluder.due <= now) {
            self.apply(&occluder, bounds.at(occluder.tile_slot), config);
        }
    }

    fn apply(&mut self, occluder: &Occluder, bounds: &mut ByQuad, config: &HiZConfig) {
        let (side, tile, quads) = (self.side, occluder.tile, config.block_quads());
        let size = lane_position(4 * quads - 1).map(|last| last + 1);
        let on_screen = self.grid.bounds().lanes_in(tile);
        let incomplete = |coverage: &Coverage| quad_bits(&(on_screen & !coverage.whole_pixels()));
        let open = incomplete(&occluder.coverage);
        for first in set_bits(occupied_groups(occluder.coverage.quads(), quads as u32)) {
            let range = occluder.primitive.planes.depth_range(tile, lane_position(4 * first), size);
            let (farthest, block) = (
                config.round(range.along(side)[1], side),
                Groups::of(quads as u32).bits_from(first),
            );
            if open & block == 0 {
                bounds[first..][..quads].iter_mut().for_each(|bound| *bound = bound.min(farthest));
            }
            if config.update != Update::Masked {
                continue;
            }
            let fresh = || Layer {
                mask: Coverage::none(self.grid.samples),
                farthest: [f32::NEG_INFINITY; _],
                behind: bounds.map(|bound| bound.min(side.far_plane())),
            };
            let Layer { mask, farthest: collected, behind } =
                self.layers.entry(tile.index).or_insert_with(fresh);
            let (collected, behind, lanes) =
                (&mut collected[first], &mut behind[first], lanes_of_quads(block));
            if farthest >= *behind {
                continue;
            }
            // A primitive far in front of what was collected is likely a new surface.
            let starts_anew = open & block == 0 || *collected - farthest > *behind - *collected;
            *collected = if starts_anew { farthest } else { collected.max(farthest) };
            mask.update(|sample, plane| if starts_anew { plane & !lanes } else { plane } | occluder.coverage.planes()[sample] & lanes);
            let open = incomplete(mask) & block;
            if open == 0 {
                *behind = std::mem::replace(collected, f32::NEG_INFINITY);
                mask.update(|_, plane| plane & !lanes);
            }
            for (quad, bound) in bounds.iter_mut().enumerate().skip(first).take(quads) {
                *bound = if open != 0 && open >> quad & 1 == 0 { *collected } else { *behind };
            }
        }
    }
}
