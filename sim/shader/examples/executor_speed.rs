//! Prints the host's nanoseconds for one instruction of one 32-lane warp.
//!
//! Each figure is the best of many short runs, so a busy machine disturbs it little. Run it with
//! `--release`; an argument picks the rows whose names contain it.

use fragsim_shader::ir::*;
use fragsim_shader::*;
use fragsim_trace::{Filter, Format, Image, Sampler, Slot};
use std::sync::Arc;
use std::time::Instant;

const SIDE: u32 = 1024;
const WARP_LANES: usize = 32;

struct Workload {
    name: &'static str,
    executable: Executable,
    bindings: Bindings,
    /// What the time is divided by.
    instructions: u32,
    /// From pixel to pixel, across and down.
    texels: [f32; 2],
}

fn register(index: u32) -> Operand {
    Operand::Register(Register(index))
}

fn instruction(
    op: Op,
    results: impl IntoIterator<Item = u32>,
    arguments: &[Operand],
) -> Instruction {
    let results = results.into_iter().map(Register).collect();
    Instruction {
        op,
        arguments: arguments.to_vec(),
        results,
        source: SourceLine::default(),
        overtaken_by: 0,
    }
}

/// Blocks that run in turn, with the texture coordinates in registers 0 and 1.
fn program(code: Vec<Vec<Instruction>>) -> Program {
    let block = |(instructions, next)| Block {
        instructions,
        exit: Exit::Jump(next),
        exit_source: SourceLine::default(),
    };
    let mut blocks: Vec<_> = code.into_iter().zip(1..).map(block).collect();
    blocks[0].instructions.splice(0..0, [0, 1].map(|at| instruction(Op::Input(at), [at], &[])));
    blocks.last_mut().unwrap().exit = Exit::Return;
    Program {
        blocks,
        register_count: 6,
        inputs: [0, 1].map(Input::FragCoord).into(),
        ..Program::default()
    }
}

/// Four chains of one operation, cut into blocks of equal length.
fn arithmetic(name: &'static str, op: AluOp, blocks: u32, length: u32) -> Workload {
    let step = |index: u32| {
        let chain = 2 + index % 4;
        let previous = register(if index < 4 { 0 } else { chain });
        let arguments = [previous, Operand::Constant(0.5f32.to_bits()), register(1)];
        instruction(Op::Alu(op), [chain], &arguments[..op.arity()])
    };
    let code = (0..blocks).map(|block| (0..length).map(|at| step(block * length + at)).collect());
    let executable = Executable::new(program(code.collect()));
    let instructions = (blocks * length).max(1);
    Workload { name, executable, bindings: Bindings::default(), instructions, texels: [1.0; 2] }
}

fn fetches(name: &'static str, format: Format, sampler: Sampler, texels: [f32; 2]) -> Workload {
    let mut image = Image { levels: SIDE.ilog2() + 1, ..Image::target(format, [SIDE; 2], 1) };
    image.bytes = Some(Arc::new(vec![60; image.total_bytes()]));
    let (kind, level) = (FetchKind::Sample, Level::Implicit);
    let fetch = Fetch { texture: 0, kind, level, shadow: false, offset: [0; 3], channels: 0xf };
    let read = instruction(Op::Texture(fetch), 2..6, &[register(0), register(1)]);
    let mut program = program(vec![vec![read; 4]]);
    let (slot, dimension) = (Slot { set: 0, binding: 0, element: 0 }, Dimension::Two);
    program.textures.push(TextureUse::combined(slot, dimension));
    let textures = vec![TextureBinding::new(Arc::new(Texture::new(&image, 0)), sampler)];
    let bindings = Bindings { textures, ..Bindings::default() };
    Workload { name, executable: Executable::new(program), bindings, instructions: 4, texels }
}

/// Times warps of 4×8 pixels, side by side.
fn nanoseconds(workload: &Workload, simd: SimdLevel, warps: usize) -> f64 {
    const REPEATS: u32 = 8;
    let Workload { executable, bindings, .. } = workload;
    let mut executor = Executor::new(ExecuteOptions { simd, line_bytes: 32, ..Default::default() });
    let (mut record, mut running) = (Record::default(), LaneMask::NONE);
    (0..warps).for_each(|warp| running.add_group(warp, WARP_LANES, u32::MAX.into()));
    let batch = Batch { warps, warp_lanes: WARP_LANES, running, live: running };
    for lane in 0..BATCH_LANES {
        let pixel = [lane / 16 * 2 + lane % 2, lane / 2 % 8];
        for (axis, input) in executor.inputs_mut(executable).iter_mut().enumerate() {
            input.floats_mut()[lane] =
                (pixel[axis] as f32 + 9.3) * workload.texels[axis] / SIDE as f32;
        }
    }
    let times = (0..1000).map(|_| {
        let start = Instant::now();
        for _ in 0..REPEATS {
            executor.run(executable, bindings, &mut [], batch, &mut record).unwrap();
        }
        start.elapsed()
    });
    times.min().unwrap().as_secs_f64() * 1e9
        / f64::from(REPEATS * workload.instructions * warps as u32)
}

fn main() {
    let trilinear = Sampler::default();
    let bilinear = Sampler { mip: Filter::Nearest, ..trilinear };
    let nearest = Sampler { magnify: Filter::Nearest, minify: Filter::Nearest, ..bilinear };
    let workloads = [
        arithmetic("empty shader", AluOp::Fma, 1, 0),
        arithmetic("fma, 20 in all", AluOp::Fma, 1, 20),
        arithmetic("fma", AluOp::Fma, 1, 400),
        arithmetic("fma, one to a block", AluOp::Fma, 400, 1),
        arithmetic("integer add", AluOp::IAdd, 1, 400),
        arithmetic("sine", AluOp::Sin, 1, 100),
        fetches("nearest", Format::RGBA8, nearest, [1.0; 2]),
        fetches("bilinear", Format::RGBA8, bilinear, [1.0; 2]),
        fetches("trilinear", Format::RGBA8, trilinear, [1.5; 2]),
        fetches("8 probes", Format::RGBA8, Sampler { anisotropy: 8, ..bilinear }, [1.0, 8.0]),
        fetches("sRGB", Format::RGBA8_SRGB, bilinear, [1.0; 2]),
        fetches("half floats", Format::RGBA16_FLOAT, bilinear, [1.0; 2]),
    ];
    let wanted = std::env::args().nth(1).unwrap_or_default();
    println!("{:<32}{:>10}{:>10}", "", "8 warps", "1 warp");
    for simd in simd_levels() {
        for workload in &workloads {
            let name =
                format!("{} {}", format!("{simd:?}").split('(').next().unwrap(), workload.name);
            if name.contains(&wanted) {
                let [full, single] = [8, 1].map(|warps| nanoseconds(workload, simd, warps));
                println!("{name:<32}{full:>10.2}{single:>10.2}");
            }
        }
    }
}
