//! A core's texture unit and its cache. Buffer loads, stores and atomics pass through it too.

use crate::engine::{Cycles, Factor, Rate, Throttle, Time};
use crate::memory::{Cache, CacheConfig, Client, Memory, Outcome};
use crate::stats::declare_counters;
use fragsim_shader::ir::{FetchKind, Level, Op};
use fragsim_shader::{FilterRules, Footprint};
use serde::{Deserialize, Serialize};
use std::hint::select_unpredictable;

/// The texture unit of one core.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TextureConfig {
    /// Bilinear samples filtered in one cycle. A quad with any active lane takes four, and each
    /// further mip level or anisotropic probe as many again.
    pub samples_per_cycle: Rate,
    /// Lanes of a filtered fetch taken in one cycle, whether they are active or not.
    pub lanes_per_cycle: Rate,
    /// Likewise for a fetch with explicit gradients.
    pub gradient_lanes_per_cycle: Rate,
    /// Likewise for a single texel or a buffer access, which need no filter.
    pub unfiltered_lanes_per_cycle: Rate,
    /// Cache lines looked up in one cycle.
    pub tags_per_cycle: Rate,
    /// Bytes filled from L2 in one cycle.
    pub fill_bytes_per_cycle: Rate,
    /// Cycles from the end of filtering to an instruction that uses the result.
    pub latency_cycles: Cycles,
    /// Its cache, which each pass starts empty.
    pub cache: CacheConfig,
    /// How an isotropic fetch finds its level of detail, and so its mip levels. It changes the picture.
    pub lod_rule: LodRule,
    /// The factor on the filter passes of an anisotropic footprint that is over twice as long as
    /// wide, and whose slope in the texture is between ½ and 2.
    pub diagonal_cost: Factor<1, 4>,
    /// How much further apart anisotropic probes lie than if they just spanned the footprint's long
    /// axis. It changes the picture.
    pub probe_spread: Factor<0, 4>,
}

/// A formula for the level of detail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LodRule {
    /// As measured on an H100: the longest of the steps along the screen's axes and diagonals, by
    /// approximate lengths.
    Approximate,
    /// Vulkan's ideal formula: the longer of the steps along x and y, by true lengths.
    Exact,
}

impl TextureConfig {
    pub(crate) fn filter_rules(&self) -> FilterRules {
        FilterRules {
            exact_lod: self.lod_rule == LodRule::Exact,
            diagonal_cost: f64::from(self.diagonal_cost) as f32,
            probe_spread: f64::from(self.probe_spread) as f32,
        }
    }
}

declare_counters! {
    pub struct TextureCounters {
        "texture." {
            /// Time in which it worked, as a mean over the cores.
            busy_cycles: Time = "cycles",
            /// Texture instructions, by warp.
            fetches: u64 = "instructions",
            /// Buffer loads, stores and atomics, by warp.
            buffer_accesses: u64 = "instructions",
            /// Bilinear samples filtered, four to a quad.
            bilinear_samples: u64 = "samples",
            /// Distinct lines that each instruction read, summed.
            cache_lookups: u64 = "lines",
            /// Those that were absent.
            cache_misses: u64 = "lines",
        }
    }
}

/// One warp's request.
pub struct Lookup<'a> {
    pub op: Op,
    pub warp_width: u32,
    pub footprint: &'a Footprint,
    pub lines: &'a [u32],
    pub draw: usize,
}

pub struct TextureUnit {
    config: TextureConfig,
    pipeline: Throttle,
    cache: Cache,
    /// By slot in the cache: when the line's data arrives or arrived.
    ready: Vec<Time>,
    /// The number and slot of each line that the present request missed.
    missed: Vec<(u32, u32)>,
}

impl TextureUnit {
    pub fn new(config: &TextureConfig, memory: &Memory) -> Self {
        let cache = memory.new_cache(config.cache);
        Self {
            config: config.clone(),
            pipeline: Throttle::default(),
            ready: vec![Time::ZERO; cache.slots()],
            missed: Vec::new(),
            cache,
        }
    }

    /// Looks up distinct lines, with no branch on what it finds. It returns when the hits are all
    /// ready, and how many misses it left in `missed`.
    #[inline(always)]
    fn look_up(&mut self, lines: &[u32]) -> (Time, usize) {
        if self.missed.len() < lines.len() {
            self.missed.resize(lines.len(), (0, 0));
        }
        let (mut hits_ready, mut misses) = (Time::ZERO, 0);
        for &number in lines {
            let Outcome { slot, is_hit, .. } = self.cache.access(number, None);
            hits_ready = hits_ready.max(select_unpredictable(is_hit, self.ready[slot], Time::ZERO));
            self.missed[misses] = (number, slot as u32);
            misses += usize::from(!is_hit);
        }
        (hits_ready, misses)
    }

    /// Serves a request after those before it, and returns when its result is ready.
    #[inline(always)]
    pub fn request(
        &mut self,
        from: Time,
        lookup: Lookup,
        counters: &mut TextureCounters,
        memory: &mut Memory,
    ) -> Time {
        let Lookup { op, warp_width, footprint, lines, draw } = lookup;
        let (start, filtered) =
            (from.max(self.pipeline.free_at()), 4 * u32::from(footprint.quad_passes));
        let (intake, samples) = match op {
            Op::Texture(fetch) if fetch.level == Level::Gradients => {
                (self.config.gradient_lanes_per_cycle, filtered)
            }
            Op::Texture(fetch)
                if matches!(fetch.kind, FetchKind::Sample | FetchKind::Gather(_)) =>
            {
                (self.config.lanes_per_cycle, filtered)
            }
            _ => (self.config.unfiltered_lanes_per_cycle, 0),
        };
        let client = if matches!(op, Op::Texture(_)) { Client::Texture } else { Client::Buffer };
        let (mut arrived, mut misses, mut queued_until) = (start, 0, start);
        if op.has_side_effect() {
            // Other cores must see it, so it goes straight to L2.
            for &number in lines {
                if op.is_atomic() {
                    arrived = arrived.max(memory.read(from, number, client, draw));
                }
                let written = memory.write(from, number, client, draw);
                queued_until = queued_until.max(memory.queued_until(written));
            }
        } else {
            let (hits_ready, missed) = self.look_up(lines);
            (arrived, misses) = (arrived.max(hits_ready), missed as u32);
            self.missed[..missed].iter().for_each(|&(number, _)| memory.prefetch(number));
            for &(number, slot) in &self.missed[..missed] {
                let ready = memory.read(from, number, client, draw) + (start - from);
                (self.ready[slot as usize], arrived) = (ready, arrived.max(ready));
            }
        }
        let busy = (self.config.samples_per_cycle.time_for(samples))
            .max(intake.time_for(warp_width))
            .max(self.config.tags_per_cycle.time_for(lines.len() as u32))
            .max(self.config.fill_bytes_per_cycle.time_for(misses * memory.line_bytes()));
        if client == Client::Texture {
            counters.fetches += 1;
            counters.bilinear_samples += u64::from(samples);
        } else {
            counters.buffer_accesses += 1;
        }
        counters.busy_cycles += busy;
        counters.cache_lookups += if op.has_side_effect() { 0 } else { lines.len() as u64 };
        counters.cache_misses += u64::from(misses);
        self.pipeline.reserve(start, busy.max(queued_until - start)).max(arrived)
            + self.config.latency_cycles.time()
    }

    /// When it has taken all requests so far, and L2 their stores.
    #[inline(always)]
    pub fn free_at(&self) -> Time {
        self.pipeline.free_at()
    }
}
