//! Vulkan's sampling equations, with an H100's levels and probes, for one lane: in double precision and with
//! no rounding of weights.

use fragsim_shader::ir::{Dimension, Fetch, FetchKind, Level};
use fragsim_trace::{Filter, Image, Sampler, Wrap};

/// Hardware precision may round a value this close to a threshold the other way.
const MARGIN: f64 = 0.003;

const RATIO_MARGIN: f64 = 1.0 + 1.0 / 256.0;

/// Closer than this to a level, trilinear filtering reads that alone.
const WHOLE_LEVEL: f64 = 1.5 / 256.0;

/// A level, a layer and coordinates.
pub type Texel = (u32, u32, [u32; 3]);

#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    pub position: [f64; 3],
    pub layer: f64,
    pub reference: f64,
    /// The bias or the explicit level.
    pub lod: f64,
    pub gradients: [[f64; 3]; 2],
}

#[derive(Debug, Default)]
pub struct Answer {
    pub color: [f64; 4],
    pub texels: Vec<Texel>,
    pub passes: u16,
    /// Lanes of a quad share their passes where this is equal.
    pub detail: f64,
    /// Whether some choice lay within [`MARGIN`] of going the other way.
    pub borderline: bool,
}

impl Answer {
    fn floor(&mut self, value: f64) -> f64 {
        self.borderline |= (value - value.round()).abs() < MARGIN;
        value.floor()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Reference<'a> {
    pub image: &'a Image,
    pub sampler: Sampler,
    pub dimension: Dimension,
    pub fetch: Fetch,
}

fn face_of(direction: [f64; 3]) -> u32 {
    let axis = (0..3).max_by(|&a, &b| direction[a].abs().total_cmp(&direction[b].abs())).unwrap();
    2 * axis as u32 + u32::from(direction[axis] < 0.0)
}

fn onto_face(face: u32, [x, y, z]: [f64; 3]) -> [f64; 3] {
    let [s, t, major] =
        [[-z, -y, x], [z, -y, -x], [x, z, y], [x, -z, -y], [x, -y, z], [-x, -y, -z]][face as usize];
    [0.5 * s / major + 0.5, 0.5 * t / major + 0.5, 0.0]
}

fn from_face(face: u32, s: f64, t: f64) -> [f64; 3] {
    [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]]
        [face as usize]
}

pub fn texel_color(image: &Image, (level, layer, [x, y, z]): Texel) -> [f32; 4] {
    let [width, height, _] = image.level_size(level);
    let offset = ((z * height + y) * width + x) as usize * image.format.bytes();
    let bytes = &image.bytes.as_ref().unwrap()[image.byte_range(level, layer)];
    image.format.decode(&bytes[offset..][..image.format.bytes()])
}

impl Reference<'_> {
    fn axes(&self) -> usize {
        match self.dimension {
            Dimension::One | Dimension::Buffer => 1,
            Dimension::Two | Dimension::Cube => 2,
            Dimension::Three => 3,
        }
    }

    pub fn sample(&self, mut request: Request) -> Answer {
        let (mut answer, sampler) = (Answer::default(), self.sampler);
        let faces = if self.dimension == Dimension::Cube { 6 } else { 1 };
        let last_layer = f64::from(self.image.layers / faces - 1);
        let mut layer = request.layer.round_ties_even().clamp(0.0, last_layer) as u32 * faces;
        if self.dimension == Dimension::Cube {
            let (direction, face) = (request.position, face_of(request.position));
            layer += face;
            request.position = onto_face(face, direction);
            request.gradients = request.gradients.map(|gradient| {
                let moved = onto_face(face, [0, 1, 2].map(|i| direction[i] + 1e-6 * gradient[i]));
                [0, 1, 2].map(|i| (moved[i] - request.position[i]) / 1e-6)
            });
        }
        if let FetchKind::Gather(channel) = self.fetch.kind {
            let square = self.neighbours(request, 0, layer, true, &mut answer);
            answer.color = [2, 3, 1, 0].map(|corner| square[corner].0[usize::from(channel)]);
            answer.passes = 1;
            return answer;
        }

        let mut lod = request.lod + f64::from(sampler.lod_bias);
        let texels = |step: [f64; 3]| {
            [0, 1, 2].map(|i| {
                if i < self.axes() { step[i] * f64::from(self.image.size[i]) } else { 0.0 }
            })
        };
        let length = |step| {
            let mut sides = texels(step).map(f64::abs);
            sides.sort_by(f64::total_cmp);
            sides[2] + sides[1] * 11.0 / 32.0 + sides[0] / 4.0
        };
        let [x, y] = request.gradients;
        let diagonal = |sign: f64| [0, 1, 2].map(|i| (x[i] + sign * y[i]) * 11.0 / 16.0);
        let mut steps = [x, y, diagonal(1.0), diagonal(-1.0)];
        steps.sort_by(|&a, &b| length(b).total_cmp(&length(a)));
        let (axis, mut ratio, mut is_dear) = (steps[0], 1.0, false);
        if self.fetch.level != Level::Explicit && sampler.anisotropy > 1 {
            let dot = |a, b| texels(a).iter().zip(texels(b)).map(|(a, b)| a * b).sum::<f64>();
            let area = (dot(x, x) * dot(y, y) - dot(x, y).powi(2)).max(0.0).sqrt();
            ratio = (length(axis) / (area / length(axis)).max(1.0))
                .clamp(1.0, sampler.anisotropy.into());
            let slope = (texels(axis)[1] / texels(axis)[0]).abs().log2().abs();
            is_dear = ratio > 2.0 * RATIO_MARGIN && slope < 1.0;
            let margins =
                [ratio - RATIO_MARGIN, slope - 1.0, length(steps[1]) / length(axis) - 1.0];
            answer.borderline |= margins.iter().any(|margin| margin.abs() < MARGIN);
        }
        if self.fetch.level != Level::Explicit {
            lod += (length(axis) / ratio).log2();
        }
        // Any mix of the gradients tells two sets of them apart.
        answer.detail = x.iter().chain(&y).fold(0.0, |mix, component| 3.0 * mix + component) * 1e4;
        let lod = lod.clamp(sampler.lod_range[0].into(), sampler.lod_range[1].into());
        answer.borderline |= lod != 0.0 && lod.abs() < MARGIN;
        let linear = Filter::Linear == if lod <= 0.0 { sampler.magnify } else { sampler.minify };
        let level = lod.clamp(0.0, f64::from(self.image.levels - 1));
        let levels = match sampler.mip {
            Filter::Nearest => vec![(-answer.floor(0.5 - level), 1.0)],
            Filter::Linear => {
                let off_whole = (level - level.round()).abs();
                answer.borderline |= (off_whole - WHOLE_LEVEL).abs() < MARGIN;
                match off_whole < WHOLE_LEVEL {
                    true => vec![(level.round(), 1.0)],
                    false => {
                        vec![(level.floor(), 1.0 - level.fract()), (level.ceil(), level.fract())]
                    }
                }
            }
        };
        if self.fetch.level != Level::Gradients {
            answer.detail = levels[0].0;
        }
        for (index, (level, level_weight)) in levels.into_iter().enumerate() {
            let level_ratio = [ratio, (length(axis) / level.exp2()).clamp(1.0, ratio)][index];
            let probes = match ratio > RATIO_MARGIN {
                true => (-2.0 * answer.floor(-0.5 * level_ratio / RATIO_MARGIN))
                    .min(sampler.anisotropy.into()),
                false => 1.0,
            };
            for probe in 0..probes as u32 {
                let along =
                    if probes > 1.0 { f64::from(probe) / (probes - 1.0) - 0.5 } else { 0.0 };
                let position = [0, 1, 2].map(|i| {
                    request.position[i] + 1.2 * along * axis[i] * (1.0 - 1.0 / level_ratio)
                });
                let request = Request { position, ..request };
                for (color, weight) in
                    self.neighbours(request, level as u32, layer, linear, &mut answer)
                {
                    for (sum, channel) in answer.color.iter_mut().zip(color) {
                        *sum += channel * weight * level_weight / probes;
                    }
                }
                answer.passes += 1;
            }
        }
        if is_dear {
            answer.passes = (4 * answer.passes + 1) / 3;
        }
        answer
    }

    /// The colours that a filter blends, with their weights, x changing fastest.
    fn neighbours(
        &self,
        request: Request,
        level: u32,
        layer: u32,
        linear: bool,
        answer: &mut Answer,
    ) -> Vec<([f64; 4], f64)> {
        let size = self.image.level_size(level);
        let mut taps = vec![([0; 3], 1.0)];
        for axis in 0..self.axes() {
            let mut coordinate = request.position[axis];
            if self.dimension == Dimension::Cube {
                coordinate = coordinate.clamp(0.0, 1.0 - 1e-9);
            }
            let position = coordinate * f64::from(size[axis]) - if linear { 0.5 } else { 0.0 };
            let first = answer.floor(position);
            let weights =
                if linear { vec![1.0 + first - position, position - first] } else { vec![1.0] };
            let first = first as i64 + i64::from(self.fetch.offset[axis]);
            let mut longer = Vec::new();
            for (index, weight) in (first..).zip(weights) {
                for (mut at, so_far) in taps.iter().copied() {
                    at[axis] = index;
                    longer.push((at, so_far * weight));
                }
            }
            taps = longer;
        }
        let mut read = |at| {
            let texel = self.resolve(level, layer, at);
            answer.texels.extend(texel);
            let (mut border, stored) = (self.sampler.border, self.image.format.channel_count());
            border[stored..].copy_from_slice(&[0.0, 0.0, 0.0, 1.0][stored..]);
            let border = (self.dimension != Dimension::Cube).then_some(border);
            let color =
                texel.map(|texel| texel_color(self.image, texel)).or(border)?.map(f64::from);
            let passes = self.sampler.compare.passes(request.reference, color[0]);
            Some(if self.fetch.shadow { [f64::from(passes); 4] } else { color })
        };
        let colors: Vec<_> = taps.iter().map(|&(at, _)| read(at)).collect();
        let mean = [0, 1, 2, 3].map(|i| colors.iter().flatten().map(|color| color[i] / 3.0).sum());
        colors
            .iter()
            .zip(taps)
            .map(|(color, (_, weight))| (color.unwrap_or(mean), weight))
            .collect()
    }

    fn resolve(&self, level: u32, layer: u32, at: [i64; 3]) -> Option<Texel> {
        let size = self.image.level_size(level).map(i64::from);
        let inside = |axis: usize| (0..size[axis]).contains(&at[axis]);
        if self.dimension == Dimension::Cube {
            let [s, t] = [0, 1].map(|axis| (2 * at[axis] + 1) as f64 / size[0] as f64 - 1.0);
            let direction = from_face(layer % 6, s, t);
            let face = face_of(direction);
            let texel = onto_face(face, direction).map(|along| (along * size[0] as f64) as u32);
            return (inside(0) || inside(1)).then_some((level, layer - layer % 6 + face, texel));
        }
        let mut texel = [0; 3];
        for axis in 0..self.axes() {
            let (index, size) = (at[axis], size[axis]);
            texel[axis] = match self.sampler.wrap[axis] {
                Wrap::Mirror if index.div_euclid(size) % 2 != 0 => {
                    size - 1 - index.rem_euclid(size)
                }
                Wrap::Repeat | Wrap::Mirror => index.rem_euclid(size),
                Wrap::MirrorClamp => index.max(!index).min(size - 1),
                Wrap::Border if !inside(axis) => return None,
                Wrap::Clamp | Wrap::Border => index.clamp(0, size - 1),
            } as u32;
        }
        Some((level, layer, texel))
    }
}
