//! Where a draw's depth and stencil tests run.

use fragsim_shader::ir::DepthPromise;

use serde::Serialize;

/// When something happens, relative to the fragment shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum When {
    /// Not at all.
    Never,
    /// Before it.
    Early,
    /// After it.
    Late,
}

/// What decided a draw's placement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The draw tests neither depth nor stencil.
    NoTest,
    /// No fragment shader runs, so there is nothing to wait for.
    NoShader,
    /// The shader declares `early_fragment_tests`.
    Forced,
    /// The config switches the early test off.
    Disabled,
    /// The shader changes neither coverage, depth nor memory.
    Plain,
    /// The shader can remove samples, but the draw stores nothing that depends on them.
    DiscardWithoutWrites,
    /// The shader can remove samples, which must then not be stored or counted.
    Discard,
    /// The shader can remove samples, and a failed test changes stencil.
    DiscardWithStencilFailure,
    /// The shader exports depth, but its promise keeps a failed test failed.
    ConservativeDepth,
    /// The shader exports depth or the stencil reference.
    Export,
    /// The shader has stores or atomics, which run for hidden fragments too.
    SideEffects,
    /// The config's strict policy, under which any discard or depth export tests late.
    Strict,
}

/// Where a draw's tests ran, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct DepthPlacement {
    /// When fragments that fail are first removed. After an early rejection with a late update, the
    /// survivors are tested again.
    pub reject: When,
    /// When depth and stencil are written, and a query counts.
    pub update: When,
    /// Whether Hi-Z may reject.
    pub hiz: bool,
    /// Why.
    pub reason: Reason,
}

/// What a fragment shader does that bears on the tests.
#[derive(Clone, Copy, Debug, Default)]
pub struct ShaderEffects {
    /// It can discard, or its outputs become a sample mask.
    pub changes_coverage: bool,
    /// It exports depth, with this promise.
    pub exports_depth: Option<DepthPromise>,
    pub exports_stencil: bool,
    pub has_side_effects: bool,
    pub forces_early_tests: bool,
}

impl DepthPlacement {
    /// Whether the late stage tests.
    pub(crate) fn tests_late(&self) -> bool {
        self.update == When::Late
    }
}
