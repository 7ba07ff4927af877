//! What a driver works out for a draw before it runs: shaders, how they link, and where the tests go.

use crate::Config;
use crate::cores::{Divergence, KillMode, Schedule};
use crate::depth::{DepthPlacement, ShaderEffects, Tests};
use crate::screen::Side;
use fragsim_shader::ir::{DiscardKind, Exit, Input, Location, Output, Program, Stage};
use fragsim_shader::{CompileOptions, DerivativeChecker, Executable, compile};
use fragsim_trace::{Attribute, Blend, Draw, Frame, Pass, ShaderId};
use std::collections::HashMap;
use std::sync::Arc;

/// A shader compiled and costed for one config.
pub struct ShaderCode {
    pub executable: Executable,
    pub schedule: Schedule,
    /// An unused checker, if the shader could give it anything to report.
    pub checker: Option<Box<DerivativeChecker>>,
    pub warp_width: u32,
    /// What one warp takes of the register file.
    pub register_bytes: u32,
}

impl ShaderCode {
    #[inline]
    pub fn program(&self) -> &Program {
        self.executable.program()
    }
}

/// Compiles each shader of a frame once for each set of outputs that draws use.
pub struct Compiler<'a> {
    frame: &'a Frame,
    config: &'a Config,
    compiled: HashMap<(ShaderId, Stage, Vec<Output>), Arc<ShaderCode>>,
}

impl<'a> Compiler<'a> {
    pub fn new(frame: &'a Frame, config: &'a Config) -> Self {
        Self { frame, config, compiled: HashMap::new() }
    }

    fn code(
        &mut self,
        shader: ShaderId,
        stage: Stage,
        outputs: Vec<Output>,
    ) -> Result<Arc<ShaderCode>, String> {
        let key = (shader, stage, outputs);
        if let Some(code) = self.compiled.get(&key) {
            return Ok(code.clone());
        }
        let config = self.config;
        let options = CompileOptions {
            stage,
            derivative: config.crossbar.default_granularity(),
            kill: match config.reconvergence.kill {
                KillMode::Terminate => DiscardKind::Terminate,
                KillMode::Demote => DiscardKind::Demote,
                KillMode::Deferred => DiscardKind::Deferred,
            },
            used_outputs: Some(key.2.clone()),
            unroll_instructions: config.compiler.unroll_instructions.get(),
            predicate_instructions: config.reconvergence.predicate_instructions.get(),
            widest_warp: config.core.warp_width.get(),
            whole_quads: config.crossbar.in_divergence == Divergence::KeepQuad,
        };
        let program =
            compile(&self.frame.shaders[shader.0], &options).map_err(|error| error.to_string())?;
        let warp_width = config.core.warp_width_for(&program);
        let code = Arc::new(ShaderCode {
            schedule: Schedule::new(&program, config, warp_width),
            register_bytes: config.core.register_bytes(&program, warp_width),
            checker: Some(Box::new(DerivativeChecker::new(&program)))
                .filter(|checker| !checker.is_idle()),
            warp_width,
            executable: Executable::new(program),
        });
        self.compiled.insert(key, code.clone());
        Ok(code)
    }
}

/// How a draw writes one colour attachment.
pub struct ColorWrite {
    pub attachment: usize,
    /// For each channel, the shader's output that gives it.
    pub outputs: [Option<usize>; 4],
    /// The channels that are stored.
    pub channels: [bool; 4],
    /// Whether the format has channels that are not.
    pub is_partial: bool,
    pub blend: Option<Blend>,
}

/// The fragment shader's outputs that the late stage reads, by their index.
#[derive(Default)]
pub struct Exports {
    pub depth: Option<usize>,
    pub sample_mask: Option<usize>,
    pub stencil_reference: Option<usize>,
    /// The alpha that becomes coverage.
    pub coverage_alpha: Option<usize>,
}

pub struct DrawPlan {
    pub vertex: Arc<ShaderCode>,
    /// `None` if nothing that the draw stores depends on it.
    pub fragment: Option<Arc<ShaderCode>>,
    /// The attributes that the vertex shader reads, one of each interleaved set.
    pub fetched_attributes: Vec<Attribute>,
    /// Outputs of the vertex shader beside the position.
    pub varyings: usize,
    /// Each input of the fragment shader, with the varying behind it if the vertex shader writes one.
    pub inputs: Vec<(Input, Option<usize>)>,
    pub outputs: Exports,
    pub color_writes: Vec<ColorWrite>,
    /// Whether its fragments replace every colour of the pass.
    pub is_opaque: bool,
    pub per_sample: bool,
    pub effects: ShaderEffects,
    pub tests: Tests,
    pub placement: DepthPlacement,
}

fn color_output(attachment: usize, component: u32) -> Output {
    Output::Location(Location { index: attachment as u32, component })
}

fn find_output(program: &Program, wanted: Output) -> Option<usize> {
    program.outputs.iter().position(|(output, _)| *output == wanted)
}

impl DrawPlan {
    pub fn new(draw: &Draw, pass: &Pass, compiler: &mut Compiler) -> Result<Self, String> {
        let (frame, config) = (compiler.frame, compiler.config);
        let depth_format = pass
            .depth_stencil
            .as_ref()
            .map(|attachment| frame.images[attachment.target.image.0].format);
        let tests = Tests::new(draw, depth_format);
        let compiled = draw
            .fragment_shader
            .map(|shader| compiler.code(shader, Stage::Fragment, wanted_outputs(draw, &tests)));
        let mut fragment = compiled.transpose()?;
        let no_program = Program::default();
        let program = fragment.as_deref().map_or(&no_program, ShaderCode::program);
        let outputs = Exports {
            depth: find_output(program, Output::Depth).filter(|_| !program.early_fragment_tests),
            sample_mask: find_output(program, Output::SampleMask),
            stencil_reference: find_output(program, Output::StencilReference)
                .filter(|_| !program.early_fragment_tests),
            coverage_alpha: find_output(program, color_output(0, 3))
                .filter(|_| draw.multisample.alpha_to_coverage),
        };
        let discards =
            program.blocks.iter().any(|block| matches!(block.exit, Exit::Discard { .. }));
        let effects = ShaderEffects {
            changes_coverage: discards || outputs.sample_mask.or(outputs.coverage_alpha).is_some(),
            exports_depth: outputs.depth.map(|_| program.depth_promise),
            exports_stencil: outputs.stencil_reference.is_some(),
            has_side_effects: program
                .instructions()
                .any(|instruction| instruction.op.has_side_effect()),
            forces_early_tests: program.early_fragment_tests,
        };
        let color_writes = color_writes(draw, pass, frame, program);
        let replaces = |write: &ColorWrite| write.blend.is_none() && !write.is_partial;
        let is_opaque = !pass.colors.is_empty()
            && color_writes.iter().filter(|write| replaces(write)).count() == pass.colors.len();
        let per_sample =
            pass.samples > 1 && (program.per_sample || draw.multisample.sample_shading);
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
            _ => None,
        };
        let wanted = (0..4).map(Output::Position).chain(inputs.iter().filter_map(source)).collect();
        let vertex = compiler.code(draw.vertex_shader, Stage::Vertex, wanted)?;
        let varyings: Vec<_> = vertex
            .program()
            .outputs
            .iter()
            .map(|(output, _)| *output)
            .filter(|output| !matches!(output, Output::Position(_)))
            .collect();
        Ok(Self {
            fetched_attributes: fetched_attributes(draw, vertex.program())?,
            inputs: inputs
                .iter()
                .map(|input| {
                    (*input, varyings.iter().position(|&output| Some(output) == source(input)))
                })
                .collect(),
            varyings: varyings.len(),
            placement: DepthPlacement::decide(draw, &tests, is_needed.then_some(effects), config),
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

    /// Whether nothing after the shader can remove a sample.
    #[inline]
    pub fn is_settled_early(&self) -> bool {
        !self.effects.changes_coverage && !self.placement.tests_late()
    }

    /// The side on which each sample that the draw covers is sure to end up no farther than it.
    #[inline]
    pub fn certain_side(&self, draw: &Draw, samples: usize) -> Option<Side> {
        let effects = &self.effects;
        let is_plain = effects.forces_early_tests
            || !effects.changes_coverage && effects.exports_depth.is_none();
        let has_all_samples = draw.multisample.sample_mask.trailing_ones() as usize >= samples;
        self.tests
            .depth
            .filter(|depth| {
                depth.write && is_plain && has_all_samples && self.tests.stencil.is_none()
            })
            .and_then(|depth| Side::of(depth.test))
    }

    /// Whether a query counts the samples that leave the early test.
    #[inline]
    pub fn counts_samples_early(&self) -> bool {
        self.is_settled_early() || self.effects.forces_early_tests
    }
}

/// The outputs of the fragment shader that the draw's state can use.
fn wanted_outputs(draw: &Draw, tests: &Tests) -> Vec<Output> {
    let written = draw.colors.iter().enumerate().filter(|(_, state)| state.write.contains(&true));
    let mut wanted: Vec<_> = written
        .flat_map(|(attachment, _)| (0..4).map(move |channel| color_output(attachment, channel)))
        .collect();
    wanted.push(Output::SampleMask);
    wanted.extend(tests.depth.map(|_| Output::Depth));
    wanted.extend(tests.stencil.map(|_| Output::StencilReference));
    wanted.extend(draw.multisample.alpha_to_coverage.then(|| color_output(0, 3)));
    wanted
}

fn color_writes(draw: &Draw, pass: &Pass, frame: &Frame, program: &Program) -> Vec<ColorWrite> {
    let writes =
        draw.colors.iter().zip(&pass.colors).enumerate().map(|(attachment, (state, color))| {
            let format = frame.images[color.target.image.0].format;
            let exists: [bool; 4] = std::array::from_fn(|channel| channel < format.channel_count());
            let channels = std::array::from_fn(|channel| exists[channel] && state.write[channel]);
            let outputs =
                [0, 1, 2, 3].map(|channel| find_output(program, color_output(attachment, channel)));
            let clamp =
                |value: f32| if format.is_normalized() { value.clamp(0.0, 1.0) } else { value };
            let blend =
                state.blend.map(|blend| Blend { constant: blend.constant.map(clamp), ..blend });
            ColorWrite { attachment, outputs, channels, is_partial: channels != exists, blend }
        });
    writes.filter(|write| write.channels.contains(&true) && write.outputs != [None; 4]).collect()
}

fn fetched_attributes(draw: &Draw, program: &Program) -> Result<Vec<Attribute>, String> {
    let mut fetched: Vec<Attribute> = Vec::new();
    for input in &program.inputs {
        let Input::Attribute(Location { index, .. }) = *input else { continue };
        let attribute = (draw
            .geometry
            .attributes
            .iter()
            .find(|attribute| attribute.location == index))
        .ok_or_else(|| {
            format!("{} reads location {index}, which the mesh does not give", program.files[0])
        })?;
        let is_interleaved = |known: &Attribute| {
            known.range.buffer == attribute.range.buffer
                && known.step == attribute.step
                && known.range.offset.abs_diff(attribute.range.offset) < known.stride_bytes.max(1)
        };
        if !fetched.iter().any(is_interleaved) {
            fetched.push(*attribute);
        }
    }
    Ok(fetched)
}
