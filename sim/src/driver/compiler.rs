//! A frame's shaders, compiled and costed for one config.

use crate::driver::schedule::schedule;
use crate::units::Config;
use crate::units::cores::{Divergence, KillMode};
use crate::work::ShaderCode;
use fragsim_shader::ir::{DiscardKind, Output, Stage};
use fragsim_shader::{CompileOptions, DerivativeChecker, Executable, compile};
use fragsim_trace::{Frame, ShaderId};
use std::collections::HashMap;
use std::sync::Arc;

/// Compiles each shader of a frame once for each set of outputs that draws use.
pub struct Compiler<'a> {
    pub frame: &'a Frame,
    pub config: &'a Config,
    compiled: HashMap<(ShaderId, Stage, Vec<Output>), Arc<ShaderCode>>,
}

impl<'a> Compiler<'a> {
    pub fn new(frame: &'a Frame, config: &'a Config) -> Self {
        Self { frame, config, compiled: HashMap::new() }
    }

    pub fn code(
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
            schedule: schedule(&program, config, warp_width),
            register_bytes: config.core.register_bytes(&program, warp_width),
            checker: Some(Box::new(DerivativeChecker::new(&program)))
                .filter(|checker| !checker.is_idle()),
            warp_width,
            filter_rules: config.texture.filter_rules(),
            executable: Executable::new(program),
        });
        self.compiled.insert(key, code.clone());
        Ok(code)
    }
}
