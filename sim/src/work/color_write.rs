//! Which outputs of a fragment shader go to which attachment.

use super::find_output;
use crate::work::screen::{saturate, saturate_signed, vector_at};
use fearless_simd::{Simd, f32x16};
use fragsim_shader::Lanes;
use fragsim_shader::ir::{Location, Output, Program};
use fragsim_trace::{Blend, ColorState, Draw, Format, Frame, Numeric, Pass};

/// Colours by channel.
pub type Colors<S> = [f32x16<S>; 4];

/// How a draw writes one colour attachment.
pub struct ColorWrite {
    pub attachment: usize,
    /// As the pass sees it.
    pub format: Format,
    /// For each channel, the shader's output that gives it.
    pub outputs: [Option<usize>; 4],
    /// Likewise for the second source, if the blend reads one.
    pub second_outputs: Option<[Option<usize>; 4]>,
    /// The channels that are stored.
    pub channels: [bool; 4],
    /// Whether the format has channels that are not.
    pub is_partial: bool,
    pub blend: Option<Blend>,
}

fn channel_outputs(pass: &Pass, attachment: usize) -> [Output; 4] {
    let index = pass.output_location(attachment);
    [0, 1, 2, 3].map(|component| Output::Location(Location { index, component }))
}

fn second_outputs(state: &ColorState) -> Option<[Output; 4]> {
    state.blend.filter(Blend::reads_second_source).map(|_| [0, 1, 2, 3].map(Output::SecondColor))
}

impl ColorWrite {
    /// The outputs that a draw's colour state can use.
    pub fn wanted_outputs(draw: &Draw, pass: &Pass) -> Vec<Output> {
        let written =
            draw.colors.iter().enumerate().filter(|(_, state)| state.write.contains(&true));
        let outputs =
            written.map(|(at, state)| [Some(channel_outputs(pass, at)), second_outputs(state)]);
        outputs.flatten().flatten().flatten().collect()
    }

    /// One for each attachment that the draw changes.
    pub fn all(draw: &Draw, pass: &Pass, frame: &Frame, program: &Program) -> Vec<Self> {
        let find = |outputs: [Output; 4]| outputs.map(|output| find_output(program, output));
        let writes =
            draw.colors.iter().zip(&pass.colors).enumerate().map(|(attachment, (state, color))| {
                let format = color.format_in(frame);
                let exists: [bool; 4] = std::array::from_fn(|channel| format.has_channel(channel));
                let channels =
                    std::array::from_fn(|channel| exists[channel] && state.write[channel]);
                let clamp = |value: f32| match format.numeric() {
                    Numeric::Unorm | Numeric::Srgb => value.clamp(0.0, 1.0),
                    Numeric::Snorm => value.clamp(-1.0, 1.0),
                    _ => value,
                };
                let blend = state.blend.filter(|_| !format.is_integer());
                Self {
                    attachment,
                    format,
                    outputs: find(channel_outputs(pass, attachment)),
                    second_outputs: second_outputs(state).map(find),
                    channels,
                    is_partial: channels != exists,
                    blend: blend
                        .map(|blend| Blend { constant: blend.constant.map(clamp), ..blend }),
                }
            });
        writes
            .filter(|write| write.channels.contains(&true) && write.outputs != [None; 4])
            .collect()
    }

    /// Where the colours of some of its outputs lie, among a batch's.
    #[inline(always)]
    pub fn rows<'a>(&self, outputs: [Option<usize>; 4], batch: &'a [Lanes]) -> Rows<'a> {
        static ONES: [Lanes; 2] = [Lanes([1f32.to_bits(); _]), Lanes([1; _])];
        let mut channels = [
            &Lanes::ZERO,
            &Lanes::ZERO,
            &Lanes::ZERO,
            &ONES[usize::from(self.format.is_integer())],
        ];
        for (row, output) in channels.iter_mut().zip(outputs) {
            if let Some(output) = output {
                *row = &batch[output];
            }
        }
        Rows { channels, numeric: self.format.numeric() }
    }
}

/// A batch's colours for one attachment.
pub struct Rows<'a> {
    channels: [&'a Lanes; 4],
    numeric: Numeric,
}

impl Rows<'_> {
    /// The 16 colours from `lane` on.
    #[inline(always)]
    pub fn at<S: Simd>(&self, simd: S, lane: usize) -> Colors<S> {
        let [r, g, b, a] = self.channels;
        [
            vector_at(simd, r.floats(), lane),
            vector_at(simd, g.floats(), lane),
            vector_at(simd, b.floats(), lane),
            vector_at(simd, a.floats(), lane),
        ]
    }

    /// Those colours as a blend takes them.
    #[inline(always)]
    pub fn clamped<S: Simd>(&self, simd: S, lane: usize) -> Colors<S> {
        let [r, g, b, a] = self.at(simd, lane);
        match self.numeric {
            Numeric::Unorm | Numeric::Srgb => [saturate(r), saturate(g), saturate(b), saturate(a)],
            Numeric::Snorm => {
                [saturate_signed(r), saturate_signed(g), saturate_signed(b), saturate_signed(a)]
            }
            _ => [r, g, b, a],
        }
    }
}
