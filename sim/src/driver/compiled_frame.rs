//! Compiles a frame for a config.

use super::{Compiler, Resources, plan_draw};
use crate::driver::binding::bind;
use crate::engine::SimError;
use crate::units::Config;
use crate::work::{Addresses, DrawPlan};
use fragsim_trace::{Frame, Pass};
use std::sync::Arc;

/// The most simulated memory that a frame may take, so that every line has a 32-bit number.
const MEMORY_BYTES: u64 = 1 << 36;

/// A frame with its shaders compiled for one config.
pub struct CompiledFrame<'a> {
    pub(crate) frame: &'a Frame,
    pub(crate) config: &'a Config,
    pub(crate) addresses: Arc<Addresses>,
    /// By pass, then by draw.
    pub(crate) plans: Vec<Vec<Arc<DrawPlan>>>,
}

impl<'a> CompiledFrame<'a> {
    /// Checks the config and the frame, and compiles the shaders.
    pub fn new(frame: &'a Frame, config: &'a Config) -> Result<Self, SimError> {
        let addresses = Arc::new(Self::lay_out(frame, config)?);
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
            Ok(plan) => [&plan.vertex]
                .into_iter()
                .chain(&plan.fragment)
                .find_map(|code| bind(code, pass, index, &mut resources).err()),
            Err(error) => Some(error.clone()),
        });
        Ok(refusals.collect())
    }

    fn lay_out(frame: &Frame, config: &Config) -> Result<Addresses, SimError> {
        config.check()?;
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

fn plan(pass: &Pass, index: usize, compiler: &mut Compiler) -> Result<Arc<DrawPlan>, SimError> {
    let draw = &pass.draws[index];
    plan_draw(draw, pass, compiler)
        .map(Arc::new)
        .map_err(|cause| SimError { place: draw.place(index), cause })
}

impl From<fragsim_trace::FrameError> for SimError {
    fn from(error: fragsim_trace::FrameError) -> Self {
        Self { place: error.place, cause: error.cause }
    }
}
