//! Random fetches against the reference sampler: colours, cache lines and filter passes.

use crate::harness::*;
use crate::reference_sampler::{Answer, Reference, Request, Texel, texel_color};
use fragsim_shader::ir::*;
use fragsim_trace::{Compare, Filter, Format, Image, Layout, Numeric, Sampler, Wrap};
use std::collections::{BTreeSet, HashMap};

const LANES: usize = 256;

/// Weights have eight bits, so each of up to four blends may be off by 2⁻⁹ of the texels' range.
const TOLERANCE: f64 = 4.0 / 512.0;

/// The cache line of every texel, found by fetching each in a warp of its own.
pub fn line_of_each_texel(image: &Image, line_bytes: u32) -> HashMap<Texel, u32> {
    let mut texels = Vec::new();
    for level in 0..image.levels {
        let [width, height, depth] = image.level_size(level);
        for index in 0..width * height * depth * image.layers {
            let at = [index % width, index / width % height, index / width / height % depth];
            texels.push((level, index / (width * height * depth), at));
        }
    }
    let column = |index: usize| {
        let arguments = texels.iter().map(|&(level, layer, [x, y, z])| [x, y, z, layer, level]);
        arguments.flat_map(|arguments| [arguments[index]; 4]).collect()
    };
    let job =
        Job::fetch(plain_fetch(FetchKind::Texel, Level::Explicit), (0..5).map(column).collect());
    let mut job = job.with_texture(image, Sampler::default(), (Dimension::Three, true));
    (job.warp_lanes, job.options.line_bytes) = (4, line_bytes);
    let lines = texels.iter().zip(job.run()).map(|(&texel, warp)| {
        let color = [0, 1, 2, 3].map(|channel| f32::from_bits(warp.outputs[channel][0].unwrap()));
        assert!(image.format.is_compressed() || color == texel_color(image, texel));
        assert_eq!(warp.accesses[0].0.len(), 1);
        (texel, warp.accesses[0].0[0])
    });
    lines.collect()
}

struct Case {
    image: Image,
    sampler: Sampler,
    fetch: Fetch,
    dimension: Dimension,
    arrayed: bool,
}

impl Case {
    fn new(random: &mut Random) -> Self {
        use Dimension::*;
        let bgra = Format::new(Layout::Bgra8, Numeric::Unorm).unwrap();
        let (dimension, format) = match random.below(2) {
            0 => (Two, random.pick(&[Format::RGBA8, Format::RGBA8_SRGB, bgra, Format::RG8])),
            _ => (
                random.pick(&[One, Two, Three, Cube]),
                random.pick(&[
                    Format::R8,
                    Format::RG8,
                    Format::RGBA8,
                    Format::RGBA8_SRGB,
                    Format::RGBA16_FLOAT,
                    Format::RGB32_FLOAT,
                    Format::DEPTH32_FLOAT_STENCIL8,
                ]),
            ),
        };
        let [width, height] = [(); 2].map(|()| random.pick(&[1, 2, 7, 16, 37, 64]));
        let size: [u32; 3] = match dimension {
            One | Buffer => [width, 1, 1],
            Two => [width, height, 1],
            Three => [width.min(16), height, random.pick(&[1, 5, 8])],
            Cube => [width.min(16), width.min(16), 1],
        };
        let arrayed = dimension != Three && random.below(3) == 0;
        let layers = if arrayed { 3 } else { 1 } * if dimension == Cube { 6 } else { 1 };
        let levels = (size.iter().max().unwrap().ilog2() + 1).min(random.pick(&[1, 3, 9, 9]));
        let mut filter = || random.pick(&[Filter::Nearest, Filter::Linear, Filter::Linear]);
        let wraps = [
            Wrap::Repeat,
            Wrap::Repeat,
            Wrap::Mirror,
            Wrap::Clamp,
            Wrap::Border,
            Wrap::MirrorClamp,
        ];
        let sampler = Sampler {
            magnify: filter(),
            minify: filter(),
            mip: filter(),
            wrap: [(); 3].map(|()| random.pick(&wraps)),
            anisotropy: random.pick(&[1, 1, 1, 3, 16]),
            lod_bias: random.pick(&[0.0, 0.0, -0.7]),
            lod_range: random.pick(&[[0.0, 1000.0], [-5.0, 1000.0], [0.75, 2.25]]),
            compare: random.pick(&[Compare::Less, Compare::GreaterEqual, Compare::NotEqual]),
            border: [0.25, 0.5, 0.75, 1.0],
            unnormalized: false,
        };
        let level =
            random.pick(&[Level::Implicit, Level::Biased, Level::Explicit, Level::Gradients]);
        let mut fetch = plain_fetch(FetchKind::Sample, level);
        fetch.channels = 1 + random.below(15) as u8;
        fetch.shadow = random.below(8) == 0;
        if matches!(dimension, Two | Cube) && random.below(8) == 0 {
            (fetch.kind, fetch.level) = (FetchKind::Gather(random.below(4) as u8), Level::Explicit);
        }
        if dimension != Cube && random.below(3) == 0 {
            fetch.offset = [(); 3].map(|()| random.pick(&[-32, -8, -1, 0, 1, 7]));
        }
        Self {
            image: noise(random, format, size, layers, levels),
            sampler,
            fetch,
            dimension,
            arrayed,
        }
    }

    /// Quads of every size and slant, some of them close together.
    fn requests(&self, random: &mut Random) -> Vec<Request> {
        let mut requests: Vec<Request> = Vec::new();
        let mut origin = [0.0; 3];
        for _ in 0..LANES / 4 {
            let jump = random.pick(&[0.02, 0.02, 2.0]);
            origin = origin.map(|at: f32| (at + random.between(-jump, jump)) % 2.0);
            let reach = random.between(-8.0, 0.0).exp2();
            let mut steps = [(); 2].map(|()| [(); 3].map(|()| random.between(-reach, reach)));
            let squeeze = random.pick(&[1.0, 0.2]);
            steps[random.below(2) as usize].iter_mut().for_each(|step| *step *= squeeze);
            let corner =
                |[x, y]: [f32; 2]| [0, 1, 2].map(|i| origin[i] + x * steps[0][i] + y * steps[1][i]);
            let quad = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(corner);
            let gradients =
                [1, 2].map(|lane| [0, 1, 2].map(|i| f64::from(quad[lane][i] - quad[0][i])));
            let takes_lod = matches!(self.fetch.level, Level::Biased | Level::Explicit);
            requests.extend(quad.map(|position| Request {
                position: position.map(f64::from),
                layer: if self.arrayed { random.between(-1.0, 4.0).into() } else { 0.0 },
                reference: random.between(0.0, 1.0).into(),
                lod: if takes_lod { random.between(-1.0, 3.0).into() } else { 0.0 },
                gradients,
            }));
        }
        requests
    }

    fn arguments(&self, request: &Request) -> Vec<f64> {
        let count = self.dimension.coordinates();
        let mut arguments = request.position[..count].to_vec();
        arguments.extend(self.arrayed.then_some(request.layer));
        arguments.extend(self.fetch.shadow.then_some(request.reference));
        match self.fetch.level {
            Level::Implicit => {}
            Level::Biased | Level::Explicit => arguments.push(request.lod),
            Level::Gradients => {
                arguments.extend(request.gradients.iter().flat_map(|g| &g[..count]))
            }
        }
        arguments
    }

    fn job(&self, random: &mut Random, requests: &[Request]) -> Job {
        let rows: Vec<_> = requests.iter().map(|request| self.arguments(request)).collect();
        let columns =
            (0..rows[0].len()).map(|index| bits(rows.iter().map(|row| row[index] as f32)));
        let job = Job::fetch(self.fetch, columns.collect());
        let mut job = job.with_texture(&self.image, self.sampler, (self.dimension, self.arrayed));
        (job.warp_lanes, job.options.line_bytes) = (4 << random.below(6), 32 << random.below(4));
        job.absent = (40..68).chain([3, 131]).collect();
        job
    }
}

/// What a quad costs, once for each level of detail in it, unless rounding could decide that.
fn passes_of_quad(quad: &[Answer], level: Level) -> Option<u16> {
    if level == Level::Implicit {
        return quad
            .iter()
            .try_fold(0, |most, lane| (!lane.borderline).then(|| lane.passes.max(most)));
    }
    let mut levels: Vec<&Answer> = Vec::new();
    for lane in quad.iter().filter(|lane| lane.passes > 0) {
        // The sampler tells gradients apart by their first ten bits.
        let margin = (1.0 + lane.detail.abs()) / 128.0;
        match levels.iter().find(|known| (known.detail - lane.detail).abs() < margin) {
            None => levels.push(lane),
            Some(known) if (known.detail, known.passes) == (lane.detail, lane.passes) => {}
            Some(_) => return None,
        }
    }
    quad.iter().all(|lane| !lane.borderline).then(|| levels.iter().map(|lane| lane.passes).sum())
}

#[test]
fn fetches_match_the_reference() {
    let mut random = Random::new(7);
    let (mut lanes_checked, mut warps_checked) = (0, 0);
    for _ in 0..600 {
        let case = Case::new(&mut random);
        let Case { ref image, sampler, fetch, dimension, .. } = case;
        let context =
            format!("{fetch:?} of {dimension:?} {:?} {:?}, {sampler:?}", image.format, image.size);
        let requests = case.requests(&mut random);
        let job = case.job(&mut random, &requests);
        let lines = line_of_each_texel(image, job.options.line_bytes);
        let reference = Reference { image, sampler, dimension, fetch };
        for (index, warp) in job.run_everywhere().iter().enumerate() {
            let lanes = index * job.warp_lanes..(index + 1) * job.warp_lanes;
            let answer = |lane| match job.absent.contains(&lane) {
                true => Answer::default(),
                false => reference.sample(requests[lane]),
            };
            let answers: Vec<_> = lanes.map(answer).collect();
            let Some((found_lines, quads, passes)) = warp.accesses.first() else { continue };
            let found: BTreeSet<_> = found_lines.iter().copied().collect();
            assert_eq!(found.len(), found_lines.len(), "{context}");
            let mut expected = BTreeSet::new();
            for (lane, answer) in answers.iter().enumerate() {
                if answer.borderline || answer.passes == 0 {
                    continue;
                }
                let channels = (0..4).filter(|channel| fetch.channels >> channel & 1 == 1);
                for (channel, output) in channels.zip(&warp.outputs) {
                    let value = f64::from(f32::from_bits(output[lane].unwrap()));
                    let error = (value - answer.color[channel]).abs();
                    assert!(error < TOLERANCE, "{value} for {answer:?}: {context}");
                }
                expected.extend(answer.texels.iter().map(|texel| lines[texel]));
                lanes_checked += 1;
            }
            assert!(expected.is_subset(&found), "{context}");
            let costs: Option<Vec<_>> =
                answers.chunks(4).map(|quad| passes_of_quad(quad, fetch.level)).collect();
            if let Some(costs) = costs {
                let costs: Vec<_> = costs.into_iter().filter(|&cost| cost > 0).collect();
                assert_eq!(found, expected, "{context}");
                assert_eq!(
                    (*quads, *passes),
                    (costs.len() as u16, costs.iter().sum()),
                    "{context}"
                );
                warps_checked += 1;
            }
        }
    }
    assert!(lanes_checked > 100_000 && warps_checked > 5000, "{lanes_checked}, {warps_checked}");
}

#[test]
fn any_bits_as_arguments_stay_inside_the_texture_and_agree_everywhere() {
    let mut random = Random::new(8);
    let awkward =
        [f32::NAN, -f32::NAN, f32::INFINITY, -f32::INFINITY, 3e38, -3e9, 1e-42, -1e-9, 0.0, 1.0];
    for _ in 0..200 {
        let case = Case::new(&mut random);
        let requests = case.requests(&mut random);
        let mut job = case.job(&mut random, &requests);
        job.helpers = (0..LANES).step_by(5).collect();
        for value in job.inputs.iter_mut().flatten() {
            let choices = [*value, *value, random.bits(), random.pick(&awkward).to_bits()];
            *value = random.pick(&choices);
        }
        let lines: BTreeSet<_> =
            line_of_each_texel(&case.image, job.options.line_bytes).into_values().collect();
        let warps = job.run_everywhere();
        assert!(floats(&warps, 0).iter().all(|value| (0.0..1.0001).contains(value)));
        let mut touched = warps.iter().flat_map(|warp| &warp.accesses).flat_map(|access| &access.0);
        assert!(touched.all(|line| lines.contains(line)));
    }
}
