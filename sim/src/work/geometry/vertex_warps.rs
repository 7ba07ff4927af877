//! The warps of a chunk's batches, and the path that each took through the vertex shader.

use super::HOST_WARP_LANES;
use crate::work::ShaderCode;
use fragsim_shader::ir::BlockId;
use fragsim_shader::{Footprint, LaneMask, Record};
use std::ops::Range;

/// One block on a vertex warp's path.
#[derive(Clone, Copy)]
pub struct VertexStop {
    pub block: BlockId,
    /// Where the footprints of its requests start in [`VertexWarps::footprints`].
    pub footprints: u32,
}

#[derive(Default)]
pub struct VertexWarps {
    /// By warp: its part of `stops`. Warps that take one path and read nothing share one.
    pub paths: Vec<Range<u32>>,
    pub stops: Vec<VertexStop>,
    pub footprints: Vec<Footprint>,
    /// What the footprints index.
    pub lines: Vec<u32>,
}

impl VertexWarps {
    /// Starts on a chunk whose shader left this record.
    pub fn reset(&mut self, record: &Record) {
        self.paths.clear();
        self.stops.clear();
        self.footprints.clear();
        self.lines.clone_from(&record.lines);
    }

    /// Adds the warps that hold some of the chunk's `vertices`, and returns where they are in `paths`.
    pub fn add(
        &mut self,
        lanes: Range<usize>,
        vertices: usize,
        code: &ShaderCode,
        record: &Record,
    ) -> Range<usize> {
        let (first, width) = (self.paths.len(), code.warp_width as usize);
        let are_alike = record.states.len() == 1 && record.footprints.is_empty();
        for start in lanes.clone().step_by(width) {
            let path = match self.paths.last() {
                Some(last) if are_alike => last.clone(),
                _ => self.follow(start..lanes.end.min(start + width), vertices, code, record),
            };
            self.paths.push(path);
        }
        first..self.paths.len()
    }

    /// Adds the blocks that any of a warp's lanes ran.
    fn follow(
        &mut self,
        lanes: Range<usize>,
        vertices: usize,
        code: &ShaderCode,
        record: &Record,
    ) -> Range<u32> {
        let (first, mut warp) = (self.stops.len() as u32, LaneMask::NONE);
        lanes.clone().for_each(|lane| warp.add_group(lane, 1, 1));
        let mut requests = record.footprints.chunks(vertices.div_ceil(HOST_WARP_LANES));
        for visit in &record.visits {
            let count = code.schedule.blocks[visit.block as usize].footprints as usize;
            let takes_part = !(record.states[visit.state as usize].active & warp).is_empty();
            if takes_part {
                self.stops.push(VertexStop {
                    block: visit.block,
                    footprints: self.footprints.len() as u32,
                });
            }
            for groups in requests.by_ref().take(count).filter(|_| takes_part) {
                self.footprints.push(share_of(groups, &lanes, vertices));
            }
        }
        first..self.stops.len() as u32
    }
}

/// The host knows what each of its `groups` of vertices read. A warp gets its lanes' share of that.
fn share_of(groups: &[Footprint], lanes: &Range<usize>, vertices: usize) -> Footprint {
    let mut share = Footprint::default();
    for (group, footprint) in groups.iter().enumerate() {
        let start = group * HOST_WARP_LANES;
        let size = HOST_WARP_LANES.min(vertices - start);
        let [from, to] =
            [lanes.start, lanes.end].map(|lane| lane.clamp(start, start + size) - start);
        if from == to {
            continue;
        }
        let lines = footprint.lines.len();
        let [first, end] = [lines * from / size, (lines * to).div_ceil(size)]
            .map(|line| footprint.lines.start + line as u32);
        share.lines = if share.lines.is_empty() {
            first..end
        } else {
            share.lines.start..end.max(share.lines.end)
        };
        share.quad_passes +=
            (usize::from(footprint.quad_passes) * (to - from)).div_ceil(size) as u16;
    }
    share
}
