//! Where a draw's depth and stencil tests may run without changing its result.

use crate::units::Config;
use crate::work::screen::Tests;
use fragsim_shader::ir::DepthPromise;
use fragsim_trace::{Compare, Draw};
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
    /// `shader` is `None` if no fragment shader runs.
    pub(crate) fn decide(
        draw: &Draw,
        tests: &Tests,
        shader: Option<ShaderEffects>,
        config: &Config,
    ) -> Self {
        use When::{Early, Late, Never};
        let (reject, update, reason) = match shader {
            _ if !tests.any() => (Never, Never, Reason::NoTest),
            None => (Early, Early, Reason::NoShader),
            Some(shader) if shader.forces_early_tests => (Early, Early, Reason::Forced),
            Some(shader) => allowed(draw, tests, shader, config.early_depth.strict),
        };
        let hiz = config.hiz.enabled
            && reject == Early
            && tests.depth.is_some()
            && !tests.writes_stencil_on_failure();
        let is_optional = reject == Early && !matches!(reason, Reason::NoShader | Reason::Forced);
        if is_optional && !config.early_depth.enabled {
            return Self { reject: Late, update: Late, hiz, reason: Reason::Disabled };
        }
        let reject = if update == Late && !config.early_depth.rejects_before_late_update {
            Late
        } else {
            reject
        };
        Self { reject, update, hiz, reason }
    }

    /// Whether the late stage tests.
    pub(crate) fn tests_late(&self) -> bool {
        self.update == When::Late
    }
}

/// The earliest rejection and update that a shader allows.
fn allowed(
    draw: &Draw,
    tests: &Tests,
    shader: ShaderEffects,
    strict: bool,
) -> (When, When, Reason) {
    use When::{Early, Late, Never};
    let exports_depth = shader.exports_depth.filter(|_| tests.depth.is_some());
    let keeps_promise = |promise| match (promise, tests.depth.map(|depth| depth.test)) {
        (DepthPromise::Unchanged, _) => true,
        (DepthPromise::Greater, Some(test)) => matches!(test, Compare::Less | Compare::LessEqual),
        (DepthPromise::Less, Some(test)) => {
            matches!(test, Compare::Greater | Compare::GreaterEqual)
        }
        _ => false,
    };
    // Rejecting before older writes land is right only if they cannot turn a failure into a pass.
    let early_if_stale_is_safe = if tests.failures_are_final() { Early } else { Late };
    if shader.has_side_effects {
        (Late, Late, Reason::SideEffects)
    } else if shader.exports_stencil && tests.stencil.is_some()
        || exports_depth.is_some_and(|promise| !keeps_promise(promise))
    {
        (Late, Late, Reason::Export)
    } else if !shader.changes_coverage && exports_depth.is_none() {
        (Early, Early, Reason::Plain)
    } else if strict {
        (Late, Late, Reason::Strict)
    } else if tests.writes_stencil_on_failure() {
        (
            Late,
            Late,
            if shader.changes_coverage {
                Reason::DiscardWithStencilFailure
            } else {
                Reason::Export
            },
        )
    } else if exports_depth.is_some() {
        (early_if_stale_is_safe, Late, Reason::ConservativeDepth)
    } else if tests.writes() || draw.occlusion_query {
        (early_if_stale_is_safe, Late, Reason::Discard)
    } else {
        (Early, Never, Reason::DiscardWithoutWrites)
    }
}
