//! Decides where a draw's depth and stencil tests may run without changing its result.

use crate::units::Config;
use crate::work::{DepthPlacement, Reason, ShaderEffects, Tests, When};
use fragsim_shader::ir::DepthPromise;
use fragsim_trace::{Compare, Draw};

/// `shader` is `None` if no fragment shader runs.
pub fn place_tests(
    draw: &Draw,
    tests: &Tests,
    shader: Option<ShaderEffects>,
    config: &Config,
) -> DepthPlacement {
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
        return DepthPlacement { reject: Late, update: Late, hiz, reason: Reason::Disabled };
    }
    let reject = if update == Late && !config.early_depth.rejects_before_late_update {
        Late
    } else {
        reject
    };
    DepthPlacement { reject, update, hiz, reason }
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
