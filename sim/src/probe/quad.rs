//! The story of one primitive's quad, and the values that its shader saw.

use super::Lines;
use crate::work::in_flight::WarpBatch;
use fragsim_shader::ir::{Axis, Input, Location, Op, Output, Program};
use fragsim_shader::{Lanes, Quantity, Sighting};
use serde::Serialize;

/// What became of one triangle's quad.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct QuadTrace {
    /// The draw's index in the pass.
    pub draw: usize,
    /// `gl_PrimitiveID`.
    pub triangle: u32,
    /// Counted from the draw's first instance.
    pub instance: u32,
    /// Whether the triangle faces front.
    pub faces_front: bool,
    /// The area of the triangle or, if it was clipped, of this piece of it.
    pub area_pixels: f32,
    /// The cycle of the frame in which it was rasterized.
    pub cycle: u64,
    /// In reading order.
    pub lanes: [LaneTrace; 4],
    /// Each launch: none if it was culled, and one for each sample under per-sample shading.
    pub invocations: Vec<Invocation>,
}

/// What became of one pixel of a quad.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LaneTrace {
    /// Its x and y.
    pub pixel: [u32; 2],
    /// That of the sample which got furthest.
    pub fate: Fate,
    /// The fate of each sample.
    pub samples: Vec<Fate>,
}

/// Where a sample's way ended, in pipeline order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// The triangle does not cover it.
    Uncovered,
    /// Hi-Z rejected its quad.
    CulledHiz,
    /// It failed the early depth or stencil test.
    CulledEarly,
    /// It passed, and its draw needs no fragment shader.
    PassedWithoutShader,
    /// Hidden-surface removal or low-resolution Z took it.
    CulledHidden,
    /// It took its colour from another triangle's fragment in the same lane.
    Merged,
    /// A discard, an exported sample mask or alpha-to-coverage took it.
    Discarded,
    /// It failed the late depth or stencil test.
    CulledLate,
    /// It passed, but a later opaque fragment of the pass replaced it.
    Overwritten,
    /// It passed, and was not overwritten.
    Visible,
}

/// What a lane was launched as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// A real fragment.
    Live,
    /// A helper outside the triangle, whose inputs are extrapolated.
    HelperUncovered,
    /// A helper that the triangle covers, but that was removed before shading.
    HelperCulled,
}

/// One run of the fragment shader on a quad.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Invocation {
    /// The sample, under per-sample shading.
    pub sample: Option<u8>,
    /// By lane.
    pub roles: [Role; 4],
    /// For a merged quad, the triangle that gave each lane its inputs.
    pub merged_from: Option<[u32; 4]>,
    /// The inputs that the shader reads.
    pub inputs: Vec<QuadValues>,
    /// Its derivatives, and the coordinates and mip levels of its filtered fetches, as they ran.
    pub steps: Vec<QuadValues>,
    /// How many more of those there were, past the limit that is kept.
    pub steps_omitted: u64,
    /// The outputs that the draw uses, for lanes that stayed live.
    pub outputs: Vec<QuadValues>,
}

/// One scalar in the four lanes of a quad.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct QuadValues {
    /// What it is.
    pub name: String,
    /// For a step, its `file:line`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    /// `None` in a lane that did not compute it.
    pub values: [Option<Scalar>; 4],
}

/// A shader's value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[expect(missing_docs, reason = "the names are the meanings")]
pub enum Scalar {
    Float(f32),
    Integer(u32),
    Boolean(bool),
}

/// A name, and how to read the bits of its values.
type Meaning = (String, fn(u32) -> Scalar);

fn float(bits: u32) -> Scalar {
    Scalar::Float(f32::from_bits(bits))
}

fn component(vector: &str, index: u32) -> Meaning {
    (format!("{vector}.{}", ["x", "y", "z", "w"][index as usize]), float)
}

fn location(Location { index, component: at }: Location) -> Meaning {
    component(&format!("location {index}"), at)
}

fn input_meaning(input: Input) -> Meaning {
    match input {
        Input::Varying(at, ..) | Input::Attribute(at) => location(at),
        Input::FragCoord(axis) => component("FragCoord", axis),
        Input::SamplePosition(axis) => component("SamplePosition", axis),
        Input::PointCoord(axis) => component("PointCoord", axis),
        Input::FrontFacing => ("FrontFacing".into(), |bits| Scalar::Boolean(bits != 0)),
        other => (format!("{other:?}"), Scalar::Integer),
    }
}

fn output_meaning(output: Output) -> Meaning {
    match output {
        Output::Location(at) => location(at),
        Output::SecondColor(at) => component("SecondColor", at),
        Output::Depth => ("Depth".into(), float),
        other => (format!("{other:?}"), Scalar::Integer),
    }
}

fn step(sighting: &Sighting, program: &Program, lines: &Lines) -> QuadValues {
    let block = sighting.block as usize;
    let name =
        match (program.blocks[block].instructions[sighting.instruction].op, sighting.quantity) {
            (Op::Texture(fetch), quantity) => {
                let texture = match &program.textures[fetch.texture as usize].name[..] {
                    "" => format!("texture {}", fetch.texture),
                    name => name.into(),
                };
                match quantity {
                    Quantity::Coordinate(axis) => format!("{texture}: {}", ["u", "v", "w"][axis]),
                    _ => format!("{texture}: mip level"),
                }
            }
            (Op::Derivative(axis, granularity), _) => {
                format!("{}{granularity:?}", if axis == Axis::X { "dFdx" } else { "dFdy" })
            }
            (op, _) => unreachable!("{op:?} is not watched"),
        };
    QuadValues {
        name,
        place: Some(lines.place(block, sighting.instruction)),
        values: sighting.values.map(|value| value.map(Scalar::Float)),
    }
}

impl Invocation {
    /// The values of one quad of a batch, with every lane live.
    pub(super) fn read(
        program: &Program,
        inputs: &[Lanes],
        batch: &WarpBatch,
        quad: usize,
    ) -> Self {
        let row = |(name, read): Meaning, lanes: &Lanes, shown: u128| QuadValues {
            name,
            place: None,
            values: [0, 1, 2, 3]
                .map(|lane| (shown >> lane & 1 == 1).then(|| read(lanes.0[4 * quad + lane]))),
        };
        let watch = batch.record.watch.as_ref().expect("a followed quad is watched");
        let (lines, survivors) = (Lines::new(program), batch.record.survivors.group(quad, 4));
        let sightings = watch.sightings.iter().filter(|sighting| sighting.quad == quad);
        let mut inputs: Vec<_> = (program.inputs.iter().zip(inputs))
            .map(|(&input, lanes)| row(input_meaning(input), lanes, 0xf))
            .collect();
        // The program lists them as it first uses them. Only w is out of alphabetical order.
        inputs.sort_by_key(|input| input.name.replace(".w", ".~"));
        Self {
            sample: None,
            roles: [Role::Live; 4],
            merged_from: None,
            inputs,
            steps: sightings.map(|sighting| step(sighting, program, &lines)).collect(),
            steps_omitted: watch.omitted(quad),
            outputs: (program.outputs.iter().zip(&batch.outputs))
                .map(|(&(output, _), lanes)| row(output_meaning(output), lanes, survivors))
                .collect(),
        }
    }
}
