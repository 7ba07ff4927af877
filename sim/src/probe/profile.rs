//! What each line of a fragment shader cost.

use crate::units::cores::{BlockLanes, PredicatedOff};
use crate::work::DrawState;
use fragsim_shader::ir::{BlockId, Program, SourceLine};
use fragsim_trace::ShaderId;
use std::collections::{BTreeMap, HashMap};

/// One fragment shader's cost in one pass. It adds up to its draws' counters.
#[derive(Clone, Debug, PartialEq)]
pub struct ShaderProfile {
    /// The shader. It has a profile for each set of outputs that it was compiled for.
    pub shader: ShaderId,
    /// The draws that use it, by their index in the pass.
    pub draws: Vec<usize>,
    /// The names that [`LineProfile::file`] indexes. Empty if the shader has no source lines.
    pub files: Vec<String>,
    /// The IR, as text.
    pub listing: String,
    /// Each line that has machine instructions, in order.
    pub lines: Vec<LineProfile>,
}

/// One line's cost.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LineProfile {
    /// An index into [`ShaderProfile::files`].
    pub file: u32,
    /// From 1, or 0 if unknown. Where there are no files, it is a line of the listing.
    pub line: u32,
    /// Its part of `warp_instructions`.
    pub instructions: u64,
    /// Its part of `core.busy_cycles` less `core.vertex_cycles`, so a mean over the schedulers.
    pub issue_cycles: f64,
    /// Its part of `lane_slots`.
    pub lane_slots: u64,
    /// Its part of `lanes_live` and `lanes_helper` together.
    pub lanes_active: u64,
    /// Its part of `lanes_live`.
    pub lanes_live: u64,
}

/// Finds an instruction's line in the source or, if there is none, in the listing.
pub struct Lines<'a> {
    program: &'a Program,
    /// Without source lines, the listing's line for the first instruction of each block.
    in_listing: Option<Vec<u32>>,
}

impl<'a> Lines<'a> {
    pub fn new(program: &'a Program) -> Self {
        let has_source = program.instructions().any(|instruction| instruction.source.line != 0)
            || program.blocks.iter().any(|block| block.exit_source.line != 0);
        let in_listing = (!has_source).then(|| {
            let mut starts = Vec::new();
            for (number, text) in (1..).zip(program.to_string().lines()) {
                if text == format!("b{}:", starts.len()) {
                    starts.push(number + 1);
                }
            }
            starts
        });
        Self { program, in_listing }
    }

    /// The block's exit comes after its last instruction.
    fn of(&self, block: usize, instruction: usize) -> SourceLine {
        let code = &self.program.blocks[block];
        match &self.in_listing {
            Some(starts) => SourceLine { file: 0, line: starts[block] + instruction as u32 },
            None => code.instructions.get(instruction).map_or(code.exit_source, |at| at.source),
        }
    }

    /// An instruction's line, for a person.
    pub fn place(&self, block: usize, instruction: usize) -> String {
        let line = self.of(block, instruction);
        match self.in_listing {
            Some(_) => format!("IR line {}", line.line),
            None => self.program.place(line),
        }
    }
}

/// Sums over the times that a warp ran one block.
#[derive(Clone, Default)]
struct Visits {
    warps: u64,
    live: u64,
    active: u64,
    /// For each predicated run, the live lanes and the helpers that were off.
    predicated_off: Vec<[u64; 2]>,
}

/// The draws that share one compiled shader.
struct Users {
    draws: Vec<usize>,
    /// By block.
    visits: Vec<Visits>,
}

pub struct Profile {
    shaders: Vec<Users>,
    /// By draw, an index into `shaders` if it has one.
    shader_of: Vec<usize>,
    /// The last live and active lanes, and their numbers. Most visits repeat them.
    counted: ([u128; 2], [u64; 2]),
}

impl Profile {
    pub fn new(draws: &[DrawState]) -> Self {
        let (mut shaders, mut shader_of) = (Vec::new(), vec![0; draws.len()]);
        let mut known = HashMap::new();
        for state in draws.iter().filter(|state| state.plan.fragment.is_some()) {
            let code = state.fragment();
            let shader = *known.entry(std::ptr::from_ref(code)).or_insert_with(|| {
                let visits = vec![Visits::default(); code.schedule.blocks.len()];
                shaders.push(Users { draws: Vec::new(), visits });
                shaders.len() - 1
            });
            shaders[shader].draws.push(state.index);
            shader_of[state.index] = shader;
        }
        Self { shaders, shader_of, counted: Default::default() }
    }

    #[inline]
    pub fn visit(
        &mut self,
        draw: usize,
        block: BlockId,
        lanes: &BlockLanes,
        predicated: &[PredicatedOff],
    ) {
        let masks = [lanes.live, lanes.active];
        if masks != self.counted.0 {
            self.counted = (masks, masks.map(|mask| mask.count_ones().into()));
        }
        let visits = &mut self.shaders[self.shader_of[draw]].visits[block as usize];
        visits.warps += 1;
        visits.live += self.counted.1[0];
        visits.active += self.counted.1[1];
        visits.predicated_off.resize(predicated.len(), [0; 2]);
        for ([live, helpers], off) in visits.predicated_off.iter_mut().zip(predicated) {
            *live += u64::from(off.live.count_ones());
            *helpers += u64::from(off.helpers.count_ones());
        }
    }

    pub fn report(self, draws: &[DrawState], schedulers: u32) -> Vec<ShaderProfile> {
        let profile = |users: Users| {
            let state = &draws[users.draws[0]];
            let code = state.fragment();
            let (places, mut lines) = (Lines::new(code.program()), BTreeMap::new());
            for (block, (cost, visits)) in code.schedule.blocks.iter().zip(users.visits).enumerate()
            {
                let with_helpers = cost.helper_instructions;
                for (step, &(instruction, issue)) in (0..).zip(&cost.steps) {
                    let mut runs = cost.predicated_runs.iter().zip(&visits.predicated_off);
                    let [live_off, helpers_off] =
                        runs.find(|(run, _)| run.contains(&step)).map_or([0; 2], |(_, &off)| off);
                    let (live, active) =
                        (visits.live - live_off, visits.active - live_off - helpers_off);
                    let at = places.of(block, instruction);
                    let line = lines.entry(at).or_insert(LineProfile {
                        file: at.file,
                        line: at.line,
                        ..LineProfile::default()
                    });
                    line.instructions += visits.warps;
                    line.issue_cycles +=
                        visits.warps as f64 * issue.as_cycles() / f64::from(schedulers);
                    line.lane_slots += visits.warps * u64::from(code.warp_width);
                    line.lanes_active += if step < with_helpers { active } else { live };
                    line.lanes_live += live;
                }
            }
            ShaderProfile {
                shader: state.draw.fragment_shader.expect("a draw with code has a shader"),
                draws: users.draws,
                files: places
                    .in_listing
                    .map_or_else(|| code.program().files.clone(), |_| Vec::new()),
                listing: code.program().to_string(),
                lines: lines.into_values().collect(),
            }
        };
        self.shaders.into_iter().map(profile).collect()
    }
}
