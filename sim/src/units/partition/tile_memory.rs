//! Loads a bin's attachments on chip and stores them, while the next bin is drawn.

use crate::engine::{Rate, Throttle, Time};
use crate::gpu::Shared;
use crate::memory::Client;
use crate::stats::{PerDraw, Stats, declare_counters};
use crate::units::front_end::BinnerConfig;
use crate::work::BinEnd;
use crate::work::screen::{TILE_LANES, TILE_SIDE};

declare_counters! {
    pub struct TileMemoryCounters {
        "tile_memory." {
            /// Time in which it loaded or stored.
            busy_cycles: Time = "cycles",
            /// Bytes of depth and stencil loaded. A bin's traffic counts for its last draw.
            depth_loaded_bytes: u64 = "bytes",
            /// Bytes of depth and stencil stored.
            depth_stored_bytes: u64 = "bytes",
            /// Bytes of colour loaded.
            color_loaded_bytes: u64 = "bytes",
            /// Bytes of colour stored.
            color_stored_bytes: u64 = "bytes",
        }
    }
}

pub struct TileMemory {
    bytes_per_cycle: Rate,
    port: Throttle,
    counters: PerDraw<TileMemoryCounters>,
}

impl TileMemory {
    pub fn new(config: &BinnerConfig, draws: usize) -> Self {
        Self {
            bytes_per_cycle: config.tile_bytes_per_cycle,
            port: Throttle::default(),
            counters: PerDraw::new(draws),
        }
    }

    /// When the traffic of the bins so far is done.
    pub fn free_at(&self) -> Time {
        self.port.free_at()
    }

    /// Moves a finished bin's attachments. Its loads are charged here too, as they take the same
    /// bandwidth whenever they run.
    pub fn finish(&mut self, from: Time, bin: &BinEnd, shared: &mut Shared) {
        let (counters, memory) = (&mut self.counters[bin.draw], &mut *shared.memory);
        let [columns, rows] = bin.window.intersect(shared.grid.bounds()).cells([TILE_SIDE; 2]);
        let (mut moved, mut queued_until) = (0, from);
        for surface in
            shared.surfaces.iter().filter(|surface| !bin.is_empty || surface.resolved.is_some())
        {
            let loads = bin.resumes || !surface.is_cleared;
            let stores = !bin.is_empty && (bin.is_partial || surface.is_kept);
            let tile_bytes = TILE_LANES as u32 * surface.pixel_bytes;
            let (loaded, stored) = match surface.client {
                Client::Depth => {
                    (&mut counters.depth_loaded_bytes, &mut counters.depth_stored_bytes)
                }
                _ => (&mut counters.color_loaded_bytes, &mut counters.color_stored_bytes),
            };
            for (column, row) in
                rows.clone().flat_map(|row| columns.clone().map(move |column| (column, row)))
            {
                let start = surface.bytes.start
                    + u64::from(shared.grid.tile(column, row).index) * u64::from(tile_bytes);
                for line in memory.lines_of(start..start + u64::from(tile_bytes)) {
                    let read = if loads {
                        memory.read(from, line, surface.client, bin.draw)
                    } else {
                        from
                    };
                    let written = if stores {
                        memory.write(from, line, surface.client, bin.draw)
                    } else {
                        from
                    };
                    queued_until = queued_until.max(memory.queued_until(read.max(written)));
                }
                *loaded += u64::from(tile_bytes * u32::from(loads));
                *stored += u64::from(tile_bytes * u32::from(stores));
                moved += tile_bytes * (u32::from(loads) + u32::from(stores));
                // The samples are averaged on chip, so only their mean leaves it.
                let (Some(resolved), false) = (&surface.resolved, bin.is_partial) else { continue };
                let samples = shared.grid.samples as u64;
                let start = resolved.start + (start - surface.bytes.start) / samples;
                let bytes = u64::from(tile_bytes) / samples;
                for line in memory.lines_of(start..start + bytes) {
                    let written = memory.write(from, line, surface.client, bin.draw);
                    queued_until = queued_until.max(memory.queued_until(written));
                }
                *stored += bytes;
                moved += bytes as u32;
            }
        }
        let busy = self.bytes_per_cycle.time_for(moved);
        counters.busy_cycles += busy;
        self.port.reserve(from, busy.max(queued_until - from));
    }

    pub fn report(&self, stats: &mut [Stats]) {
        self.counters.report(stats);
    }
}
