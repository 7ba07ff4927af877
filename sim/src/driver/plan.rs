//! Compiles and links a draw's shaders, and works out what its state asks of the pipeline.

use super::{Compiler, place_tests};
use crate::work::geometry::Stream;
use crate::work::screen::DepthPrecision;
use crate::work::{ColorWrite, DrawPlan, Exports, ShaderCode, ShaderEffects, Tests, find_output};
use fragsim_shader::ir::{
    DepthPromise, Exit, Input, Interpolation, Location, MAX_DISTANCES, Output, Program, Sampling,
    Stage,
};
use fragsim_trace::{Draw, Pass};

/// The output that alpha-to-coverage reads.
const FIRST_ALPHA: Output = Output::Location(Location { index: 0, component: 3 });

pub fn plan_draw(draw: &Draw, pass: &Pass, compiler: &mut Compiler) -> Result<DrawPlan, String> {
    let (frame, config) = (compiler.frame, compiler.config);
    let depth_format = pass.depth_stencil.as_ref().map(|depth| depth.format_in(frame));
    let tests = Tests::new(draw, depth_format);
    let compiled = draw
        .fragment_shader
        .map(|shader| compiler.code(shader, Stage::Fragment, wanted_outputs(draw, pass, &tests)));
    let mut fragment = compiled.transpose()?;
    let no_program = Program::default();
    let program = fragment.as_deref().map_or(&no_program, ShaderCode::program);
    let outputs = Exports {
        depth: find_output(program, Output::Depth).filter(|_| !program.early_fragment_tests),
        sample_mask: find_output(program, Output::SampleMask),
        stencil_reference: find_output(program, Output::StencilReference)
            .filter(|_| !program.early_fragment_tests),
        coverage_alpha: find_output(program, FIRST_ALPHA)
            .filter(|_| draw.multisample.alpha_to_coverage),
    };
    let discards = program.blocks.iter().any(|block| matches!(block.exit, Exit::Discard { .. }));
    let per_sample = pass.samples > 1 && (program.per_sample || draw.multisample.sample_shading);
    // A promise is about `gl_FragCoord.z`, and is of use only where that is the tested depth.
    let keeps_promise = (pass.samples == 1 || per_sample) && draw.rasterized_corners() != 2;
    let promise = if keeps_promise { program.depth_promise } else { DepthPromise::Any };
    let effects = ShaderEffects {
        changes_coverage: discards || outputs.sample_mask.or(outputs.coverage_alpha).is_some(),
        exports_depth: outputs.depth.map(|_| promise),
        exports_stencil: outputs.stencil_reference.is_some(),
        has_side_effects: has_side_effects(program),
        forces_early_tests: program.early_fragment_tests,
    };
    let color_writes = ColorWrite::all(draw, pass, frame, program);
    let replaces = |write: &ColorWrite| write.blend.is_none() && !write.is_partial;
    let is_opaque = !pass.colors.is_empty()
        && color_writes.iter().filter(|write| replaces(write)).count() == pass.colors.len();
    // A shader that cannot end has no outputs left, but must run to be stopped and named.
    let is_needed = !color_writes.is_empty()
        || fragment.is_some() && !program.can_return()
        || effects.changes_coverage
        || effects.has_side_effects
        || outputs.depth.or(outputs.stencil_reference).is_some();
    let inputs = if is_needed { program.inputs.clone() } else { Vec::new() };
    fragment = fragment.filter(|_| is_needed);
    if let Some(code) = fragment
        .as_ref()
        .filter(|code| code.register_bytes > config.core.scheduler_register_bytes())
    {
        return Err(format!(
            "{} needs {} bytes of registers for one warp, but core.register_file_bytes gives a scheduler {}",
            code.program().files[0],
            code.register_bytes,
            config.core.scheduler_register_bytes()
        ));
    }

    let source = |input: &Input| match *input {
        Input::Varying(location, ..) => Some(Output::Location(location)),
        Input::ClipDistance(index) => Some(Output::ClipDistance(index)),
        Input::CullDistance(index) => Some(Output::CullDistance(index)),
        _ => None,
    };
    let draws_points = draw.rasterized_corners() == 1;
    let wanted = (0..4)
        .map(Output::Position)
        .chain(draws_points.then_some(Output::PointSize))
        .chain(
            (0..MAX_DISTANCES).flat_map(|at| [Output::ClipDistance(at), Output::CullDistance(at)]),
        )
        .chain(inputs.iter().filter_map(source))
        .collect();
    let vertex = compiler.code(draw.vertex_shader, Stage::Vertex, wanted)?;
    let varyings: Vec<_> = vertex
        .program()
        .outputs
        .iter()
        .map(|(output, _)| *output)
        .filter(|output| !matches!(output, Output::Position(_)))
        .collect();
    let varying = |wanted: Output| varyings.iter().position(|&output| output == wanted);
    let distances =
        |output: fn(u32) -> Output| (0..MAX_DISTANCES).map(output).filter_map(varying).collect();
    let vertex_has_side_effects = has_side_effects(vertex.program());
    Ok(DrawPlan {
        draws_points,
        vertex_has_side_effects,
        point_size: varying(Output::PointSize),
        clip_distances: distances(Output::ClipDistance),
        cull_distances: distances(Output::CullDistance),
        depth_precision: depth_format.map(DepthPrecision::of).unwrap_or_default(),
        streams: Stream::all(draw, vertex.program(), frame.recorded)?,
        inputs: inputs
            .iter()
            .map(|input| (interpolated(*input), source(input).and_then(varying)))
            .collect(),
        varyings: varyings.len(),
        fragment_varyings: varyings
            .iter()
            .filter(|&&output| inputs.iter().any(|input| source(input) == Some(output)))
            .count() as u32,
        placement: place_tests(draw, &tests, is_needed.then_some(effects), config),
        vertex,
        fragment,
        outputs,
        color_writes,
        is_opaque,
        per_sample,
        effects,
        tests,
    })
}

/// Clip and cull distances are interpolated like any other varying.
fn interpolated(input: Input) -> Input {
    match input {
        Input::ClipDistance(index) | Input::CullDistance(index) => {
            let location = Location { index, component: 0 };
            Input::Varying(location, Interpolation::Perspective, Sampling::Center)
        }
        other => other,
    }
}

/// The outputs of the fragment shader that the draw's state can use.
fn wanted_outputs(draw: &Draw, pass: &Pass, tests: &Tests) -> Vec<Output> {
    let mut wanted = ColorWrite::wanted_outputs(draw, pass);
    wanted.push(Output::SampleMask);
    wanted.extend(tests.depth.map(|_| Output::Depth));
    wanted.extend(tests.stencil.map(|_| Output::StencilReference));
    wanted.extend(draw.multisample.alpha_to_coverage.then_some(FIRST_ALPHA));
    wanted
}

fn has_side_effects(program: &Program) -> bool {
    program.instructions().any(|instruction| instruction.op.has_side_effect())
}
