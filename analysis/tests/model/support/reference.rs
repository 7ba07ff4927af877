//! A renderer of plain random scenes, written straight from Vulkan's rules: one sample at a time,
//! every test after the shader, and nothing from the simulator but the trace model.

use super::Triangle;
use super::random::{Effect, Layer, Scene};
use fragsim_trace::{Blend, Face, StencilOp};

/// Sample positions as two hex digits, x then y, in sixteenths.
fn positions(samples: u32) -> &'static [u8] {
    match samples {
        1 => &[0x88],
        2 => &[0xcc, 0x44],
        4 => &[0x62, 0xe6, 0x2a, 0xae],
        8 => &[0x95, 0x7b, 0xd9, 0x53, 0x3d, 0x17, 0xbf, 0xf1],
        _ => &[
            0x99, 0x75, 0x5a, 0xc7, 0x36, 0xad, 0xdb, 0xb3, 0x6e, 0x81, 0x42, 0x2c, 0x08, 0xf4,
            0xef, 0x10,
        ],
    }
}

#[derive(Clone, Copy)]
struct Sample {
    color: [u8; 4],
    depth: f32,
    stencil: u8,
}

/// What the reference found.
#[derive(Debug, Default)]
pub struct Rendered {
    pub rgba8: Vec<u8>,
    /// By draw.
    pub fragments_rasterized: Vec<u64>,
    /// By draw.
    pub samples_passed: Vec<u64>,
    /// Invocations of [`Effect::Count`].
    pub counted: u32,
}

/// Twice the area of a triangle; positive if it is clockwise on the screen.
fn area([a, b, c]: [[f64; 2]; 3]) -> f64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
}

/// The top-left rule, as a point nudged a little to the right and far less downwards.
fn covers(points: [[f64; 2]; 3], [x, y]: [f64; 2]) -> bool {
    let nudged = [x + 2f64.powi(-18), y + 2f64.powi(-34)];
    (0..3).all(|edge| area([points[edge], points[(edge + 1) % 3], nudged]) * area(points) > 0.0)
}

pub fn render(scene: &Scene) -> Rendered {
    let [width, height] = scene.size;
    let cleared = Sample { color: [0, 0, 0, 255], depth: 1.0, stencil: 0 };
    let mut pixels = vec![vec![cleared; scene.samples as usize]; (width * height) as usize];
    let mut rendered = Rendered::default();
    for layer in &scene.layers {
        rendered.fragments_rasterized.push(0);
        rendered.samples_passed.push(0);
        for triangle in &layer.triangles {
            for (index, samples) in (0..).zip(&mut pixels) {
                draw_pixel(layer, triangle, [index % width, index / width], samples, &mut rendered);
            }
        }
    }
    let mean = |samples: &[Sample], channel: usize| {
        let sum: u32 = samples.iter().map(|sample| u32::from(sample.color[channel])).sum();
        (f64::from(sum) / samples.len() as f64).round() as u8
    };
    rendered.rgba8 = pixels
        .iter()
        .flat_map(|samples| [0, 1, 2, 3].map(|channel| mean(samples, channel)))
        .collect();
    rendered
}

fn draw_pixel(
    layer: &Layer,
    triangle: &Triangle,
    [x, y]: [u32; 2],
    samples: &mut [Sample],
    rendered: &mut Rendered,
) {
    let points = triangle.map(|corner| [corner.at[0], corner.at[1]].map(f64::from));
    let faces_front = (area(points) > 0.0) == layer.raster.front_is_clockwise;
    let is_cut = layer.raster.scissor.is_some_and(|rect| {
        [x, y]
            .iter()
            .enumerate()
            .any(|(axis, &at)| at < rect.corner[axis] || at >= rect.corner[axis] + rect.size[axis])
    });
    if is_cut || layer.raster.cull == Some(if faces_front { Face::Front } else { Face::Back }) {
        return;
    }
    let (count, tint, draw) = (samples.len(), triangle[0].tint, rendered.samples_passed.len() - 1);
    let depth = match layer.effect {
        Effect::Depth => ((x + y) % 8) as f32 / 8.0,
        Effect::GreaterDepth => triangle[0].at[2] + (x % 2) as f32 / 8.0,
        _ => triangle[0].at[2],
    };
    let mut covered = 0;
    for (index, (sample, position)) in samples.iter_mut().zip(positions(count as u32)).enumerate() {
        let point = [
            f64::from(x) + f64::from(position >> 4) / 16.0,
            f64::from(y) + f64::from(position & 15) / 16.0,
        ];
        if layer.multisample.sample_mask >> index & 1 == 0 || !covers(points, point) {
            continue;
        }
        covered += 1;
        let is_removed = match layer.effect {
            Effect::Discard | Effect::ForcedDiscard => (x + 2 * y) % 5 < 2,
            Effect::SampleMask => (x + 3 * y) >> index & 1 == 0,
            _ => false,
        } || layer.multisample.alpha_to_coverage
            && index as f32 >= (tint[3] * count as f32).round();
        if is_removed && layer.effect != Effect::ForcedDiscard
            || !test(layer, faces_front, depth, sample)
        {
            continue;
        }
        rendered.samples_passed[draw] += 1;
        if !is_removed {
            write_color(layer, tint, sample);
        }
    }
    rendered.fragments_rasterized[draw] += u64::from(covered > 0);
    if layer.effect == Effect::Count {
        rendered.counted += if layer.multisample.sample_shading { covered } else { covered.min(1) };
    }
}

fn test(layer: &Layer, faces_front: bool, depth: f32, sample: &mut Sample) -> bool {
    let passes_depth = layer.depth.is_none_or(|state| state.test.passes(depth, sample.depth));
    let mut passes_stencil = true;
    if let Some(face) =
        layer.stencil.map(|stencil| if faces_front { stencil.front } else { stencil.back })
    {
        passes_stencil = face
            .test
            .passes(face.reference & face.compare_mask, sample.stencil & face.compare_mask);
        let old = i32::from(sample.stencil);
        let new = match [[face.fail; 2], [face.depth_fail, face.pass]][usize::from(passes_stencil)]
            [usize::from(passes_depth)]
        {
            StencilOp::Keep => old,
            StencilOp::Zero => 0,
            StencilOp::Replace => face.reference.into(),
            StencilOp::IncrementClamp => (old + 1).min(255),
            StencilOp::DecrementClamp => (old - 1).max(0),
            StencilOp::Invert => 255 - old,
            StencilOp::IncrementWrap => (old + 1) % 256,
            StencilOp::DecrementWrap => (old + 255) % 256,
        };
        sample.stencil ^= (sample.stencil ^ new as u8) & face.write_mask;
    }
    if passes_depth && passes_stencil && layer.depth.is_some_and(|state| state.write) {
        sample.depth = depth;
    }
    passes_depth && passes_stencil
}

fn write_color(layer: &Layer, tint: [f32; 4], sample: &mut Sample) {
    let alpha = f64::from(tint[3]);
    for channel in (0..4).filter(|&channel| layer.color.write[channel]) {
        let (new, old) = (f64::from(tint[channel]) * 255.0, f64::from(sample.color[channel]));
        let value = match layer.color.blend {
            None => new,
            Some(Blend::ADD) => new + old,
            Some(_) => new * if channel == 3 { 1.0 } else { alpha } + old * (1.0 - alpha),
        };
        sample.color[channel] = value.round() as u8;
    }
}
