//! Compiles a frame for a config, and runs its commands in order.

use super::{Gpu, PassResult};
use crate::driver::{Compiler, Picture, Resources};
use crate::engine::SimError;
use crate::memory::Memory;
use crate::probe::{Probe, Recorder, Samples, Track};
use crate::stats::Stats;
use crate::units::Config;
use crate::work::{Addresses, DrawPlan, DrawState};
use fragsim_shader::{BATCH_LANES, ExecuteOptions, Executor, SimdLevel};
use fragsim_trace::{Command, Frame, Pass};
use std::sync::Arc;

/// The most simulated memory that a frame may take, so that every line has a 32-bit number.
const MEMORY_BYTES: u64 = 1 << 36;

/// A frame with its shaders compiled for one config.
pub struct CompiledFrame<'a> {
    frame: &'a Frame,
    config: &'a Config,
    addresses: Addresses,
    /// By pass, then by draw.
    plans: Vec<Vec<DrawPlan>>,
}

impl<'a> CompiledFrame<'a> {
    /// Checks the config and the frame, and compiles the shaders.
    pub fn new(frame: &'a Frame, config: &'a Config) -> Result<Self, SimError> {
        let addresses = Self::lay_out(frame, config)?;
        let mut compiler = Compiler::new(frame, config);
        let plans = frame.passes().map(|pass| {
            (0..pass.draws.len()).map(|index| plan(pass, index, &mut compiler)).collect()
        });
        Ok(Self { frame, config, addresses, plans: plans.collect::<Result<_, _>>()? })
    }

    /// For each draw in order, why it cannot be compiled or bound to its resources, if it cannot.
    pub fn refusals(frame: &Frame, config: &Config) -> Result<Vec<Option<SimError>>, SimError> {
        let addresses = CompiledFrame::lay_out(frame, config)?;
        let mut compiler = Compiler::new(frame, config);
        let draws =
            || frame.passes().flat_map(|pass| (0..pass.draws.len()).map(move |at| (pass, at)));
        let plans: Vec<_> = draws().map(|(pass, index)| plan(pass, index, &mut compiler)).collect();
        let mut resources = Resources::new(frame, &addresses);
        let refusals = draws().zip(&plans).map(|((pass, index), plan)| match plan {
            Ok(plan) => DrawState::new(index, pass, plan, &mut resources).err(),
            Err(error) => Some(error.clone()),
        });
        Ok(refusals.collect())
    }

    fn lay_out(frame: &Frame, config: &Config) -> Result<Addresses, SimError> {
        config
            .check()
            .map_err(|error| SimError { place: error.fields.join(", "), cause: error.cause })?;
        frame.check()?;
        let addresses = Addresses::new(
            frame,
            if config.binner.enabled {
                config.binner.parameter_buffer_bytes.get().into()
            } else {
                0
            },
        );
        if addresses.end() > MEMORY_BYTES {
            let cause = format!(
                "its resources take {} bytes, and the limit is {MEMORY_BYTES}",
                addresses.end()
            );
            return Err(SimError { place: format!("frame {}", frame.number), cause });
        }
        Ok(addresses)
    }
}

fn plan(pass: &Pass, index: usize, compiler: &mut Compiler) -> Result<DrawPlan, SimError> {
    let draw = &pass.draws[index];
    DrawPlan::new(draw, pass, compiler)
        .map_err(|cause| SimError { place: draw.place(index), cause })
}

/// How the host runs a simulation. None of it changes any result.
#[derive(Clone)]
pub struct Options<'a> {
    /// The host's vector instructions to use.
    pub simd: SimdLevel,
    /// The most lanes of fragment warps that are executed together, up to 256.
    pub batch_lanes: usize,
    /// Whether a second thread shades and sets up geometry, ahead of the timing model.
    pub geometry_thread: bool,
    /// Ticks every stage in every cycle, where it would sleep. It is a check on the engine.
    pub tick_every_cycle: bool,
    /// Is told, many times a second, the share of the frame that is done, from 0 to 1.
    pub progress: Option<&'a (dyn Fn(f64) + Sync)>,
    /// What to observe beside the counters.
    pub probe: Probe,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            simd: SimdLevel::new(),
            batch_lanes: BATCH_LANES,
            geometry_thread: false,
            tick_every_cycle: false,
            progress: None,
            probe: Probe::default(),
        }
    }
}

impl Options<'_> {
    pub(crate) fn executor(&self, config: &Config) -> Executor {
        let line_bytes = config.l2.line_bytes.get();
        Executor::new(ExecuteOptions { simd: self.simd, line_bytes, ..ExecuteOptions::default() })
    }
}

/// The results of one frame.
pub struct FrameResult {
    /// The sum over its passes.
    pub stats: Stats,
    /// One for each command, in order.
    pub passes: Vec<PassResult>,
    /// What the frame shows, if the trace names anything.
    pub picture: Option<Picture>,
    /// The frame's buffers as it leaves them.
    pub buffers: Vec<Arc<Vec<u8>>>,
    /// What each stage and then each scheduler did, with [`Probe::timeline`].
    pub timeline: Vec<Track>,
    /// Counters over time, with [`Probe::sample_cycles`].
    pub samples: Option<Samples>,
}

/// Simulates a frame.
pub fn simulate(compiled: &CompiledFrame, options: &Options) -> Result<FrameResult, SimError> {
    let CompiledFrame { frame, config, addresses, plans } = compiled;
    let recorder = Recorder::new(&options.probe, config)?;
    let mut gpu = Gpu {
        config,
        options,
        resources: Resources::new(frame, addresses),
        memory: Memory::new(&config.l2, &config.dram, addresses.end(), recorder.clone()),
        recorder,
        executor: options.executor(config),
    };
    let (mut passes, mut passes_done) = (Vec::new(), 0);
    for (index, command) in frame.commands.iter().enumerate() {
        let ends_frame = index + 1 == frame.commands.len();
        passes.push(match *command {
            Command::Pass(ref pass) => {
                let progress = |share: f64| {
                    options
                        .progress
                        .inspect(|tell| tell((passes_done as f64 + share) / plans.len() as f64));
                };
                let (plans, probe) = (&plans[passes_done], options.probe.of_pass(passes_done));
                let result = gpu.run_pass(pass, plans, &probe, ends_frame, &progress)?;
                passes_done += 1;
                result
            }
            Command::Transfer(transfer) => gpu.run_transfer(transfer, ends_frame),
        });
        if let Some(recorder) = &gpu.recorder {
            recorder.end_command(gpu.memory.pass_start())?;
        }
    }
    let stats = passes.iter().map(|pass| &pass.stats).sum();
    let (timeline, samples) =
        gpu.recorder.map(|recorder| recorder.finish(&options.probe, &stats)).unwrap_or_default();
    Ok(FrameResult {
        stats,
        timeline,
        samples,
        picture: frame.picture.map(|part| gpu.resources.take_picture(part)),
        buffers: gpu.resources.buffers,
        passes,
    })
}
