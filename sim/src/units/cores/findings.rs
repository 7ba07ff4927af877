//! What the cores learn of a pass beside its counters.

use crate::work::HistogramTally;
use fragsim_shader::ir::Program;
use fragsim_shader::{DerivativeOperation, DerivativeScope};
use hdrhistogram::Histogram;
use serde::Serialize;

/// How fragment warps fared in one pass, with one entry for each warp.
#[derive(Clone, Debug, PartialEq)]
pub struct Distributions {
    /// Cycles from a warp's launch to its end.
    pub warp_latency_cycles: Histogram<u64>,
    /// Warps resident in a warp's scheduler once it is launched.
    pub resident_warps: Histogram<u64>,
}

impl Default for Distributions {
    fn default() -> Self {
        let histogram = || HistogramTally::default().finish();
        Self { warp_latency_cycles: histogram(), resident_warps: histogram() }
    }
}

/// A derivative or implicit-LOD fetch that ran in non-uniform control flow, or after a partial
/// terminate.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DerivativeWarning {
    /// The shader's file.
    pub file: String,
    /// From 1, or 0 if the shader has no source lines.
    pub line: u32,
    /// `derivative` or `implicit-LOD fetch`.
    pub operation: &'static str,
    /// The narrowest scope broken: `quad` (really wrong), `primitive` (undefined in Vulkan and
    /// SPIR-V) or `draw` (undefined under GLSL's wording).
    pub scope: &'static str,
    /// Whether a lane of that scope had been terminated before it.
    pub after_terminate: bool,
    /// How often a quad ran it with a lane missing.
    pub quads: u64,
}

impl DerivativeWarning {
    pub(crate) fn new(warning: &fragsim_shader::DerivativeWarning, program: &Program) -> Self {
        Self {
            file: program.files[warning.source.file as usize].clone(),
            line: warning.source.line,
            operation: match warning.operation {
                DerivativeOperation::Derivative => "derivative",
                DerivativeOperation::ImplicitLod => "implicit-LOD fetch",
            },
            scope: match warning.scope {
                DerivativeScope::Quad => "quad",
                DerivativeScope::Primitive => "primitive",
                DerivativeScope::Draw => "draw",
            },
            after_terminate: warning.after_terminate,
            quads: warning.quads,
        }
    }
}

impl std::fmt::Display for DerivativeWarning {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { file, line, operation, scope, .. } = self;
        let line = if *line == 0 { String::new() } else { format!(":{line}") };
        let how = if self.after_terminate {
            "after a discard of part of"
        } else {
            "in flow that is not uniform over"
        };
        write!(out, "{file}{line}: {operation} {how} a {scope}")
    }
}
