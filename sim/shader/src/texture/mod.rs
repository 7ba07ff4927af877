//! The texture sampler: colours for the shader, and cache lines and filter passes for the record.
//!
//! A filtered fetch makes a [`plan`] for the whole batch, and then [`filter`]s it in taps. Each
//! lane's result depends only on its own quad.

mod astc;
mod binding;
mod compressed;
mod cube;
mod decoded;
mod detail;
mod filter;
mod layout;
mod packed;
mod plan;
mod texels;
mod unfiltered;
mod unpack;
mod view;
mod wrap;

pub use binding::TextureBinding;
pub use detail::FilterRules;
pub use texels::Texels;
pub use unpack::decode_field;
pub use view::Texture;

use crate::footprint::Footprints;
use crate::ir::{Dimension, Fetch, FetchKind, Level, TextureUse};
use crate::registers::{Active, Place, Registers};
use crate::vector::Words;
use crate::{LaneMask, VECTOR_LANES};
use fearless_simd::prelude::*;
use fragsim_trace::{Sampler, Wrap};
use std::sync::Arc;
use view::Channel;

/// The sampler's working memory.
#[derive(Debug, Default)]
pub(crate) struct Workspace {
    plans: plan::Plans,
    queue: packed::Queue,
}

impl Workspace {
    /// The mip levels that one vector read in the last filtered fetch.
    #[inline]
    pub fn levels(&self, vector: usize) -> [f32; VECTOR_LANES] {
        self.plans[vector]
            .level
            .0
            .map(|level| level.cast_signed() as f32 / wrap::FRACTION_ONE as f32)
    }

    /// Likewise, its coordinates along one axis.
    pub fn coordinates(&self, vector: usize, axis: usize) -> [f32; VECTOR_LANES] {
        self.plans[vector].coordinates[axis].0.map(f32::from_bits)
    }
}

/// A texture instruction with its operands found. Places that it has no use for are row 0.
#[derive(Debug)]
pub(crate) struct FetchStep {
    pub fetch: Fetch,
    dimension: Dimension,
    /// How many entries of `position` count.
    coordinates: usize,
    position: [Place; 3],
    layer: Option<Place>,
    reference: Place,
    min_lod: Option<Place>,
    multisampled: bool,
    /// The bias, the level, the sample or the gradients, and then what the kind of fetch takes.
    level: [Place; 6],
    /// Whether that is a gather's offsets.
    takes_offsets: bool,
    /// Those of an indexed texture's image and sampler.
    pub elements: Option<[Place; 2]>,
    results: [Option<Place>; 4],
}

impl FetchStep {
    pub fn new(fetch: Fetch, texture: &TextureUse, arguments: &[Place], results: &[Place]) -> Self {
        let coordinates = texture.dimension.coordinates();
        let (arguments, elements) = match arguments.split_last_chunk() {
            Some((own, &elements)) if texture.indexed => (own, Some(elements)),
            _ => (arguments, None),
        };
        let before_level = coordinates + usize::from(texture.arrayed) + usize::from(fetch.shadow);
        let takes_offsets =
            matches!(fetch.kind, FetchKind::Gather(_)) && arguments.len() > before_level + 1;
        let (mut arguments, mut results) = (arguments.iter().copied(), results.iter().copied());
        let mut next_if = |applies: bool| applies.then(|| arguments.next()).flatten();
        let addressed = fetch.kind != FetchKind::QuerySize;
        let reads = addressed && fetch.kind != FetchKind::QueryLod;
        Self {
            fetch,
            dimension: texture.dimension,
            coordinates,
            multisampled: texture.multisampled,
            takes_offsets,
            elements,
            position: [0, 1, 2]
                .map(|axis| next_if(addressed && axis < coordinates).unwrap_or_default()),
            layer: next_if(reads && texture.arrayed),
            reference: next_if(reads && fetch.shadow).unwrap_or_default(),
            min_lod: next_if(fetch.min_lod),
            level: std::array::from_fn(|_| next_if(true).unwrap_or_default()),
            results: [1, 2, 4, 8].map(|bit| (fetch.channels & bit != 0).then(|| results.next())?),
        }
    }

    /// How many sides a layer has.
    #[inline]
    pub fn axes(&self) -> usize {
        self.dimension.axes()
    }

    /// Writes the channels that were asked for.
    #[inline(always)]
    fn write<S: Simd>(
        &self,
        registers: &mut Registers,
        vector: usize,
        channels: [Words<S>; 4],
        active: &Active,
    ) {
        for (result, value) in self.results.iter().zip(channels) {
            if let Some(result) = *result {
                registers.write(result, vector, value, active);
            }
        }
    }
}

/// A texture instruction and what the draw binds to it.
#[derive(Clone, Copy)]
struct Bound<'a> {
    step: &'a FetchStep,
    texture: &'a Texture,
    sampler: &'a Sampler,
    rules: &'a FilterRules,
    /// The host's copy of the texels, if the instruction reads any.
    bytes: &'a [u8],
}

impl<'a> Bound<'a> {
    #[inline]
    fn stream(self) -> unpack::Stream<'a> {
        let Texture { texel_bytes, format, .. } = *self.texture;
        unpack::Stream { bytes: self.bytes, stride_bytes: texel_bytes, format }
    }

    /// Where the texels behind one result come from.
    #[inline]
    fn channel(self, result: usize) -> Channel {
        self.texture.channels[match self.step.fetch.kind {
            _ if self.step.fetch.shadow => 0,
            FetchKind::Gather(channel) => usize::from(channel) % 4,
            _ => result,
        }]
    }

    /// A bit for each stored channel that a result needs.
    #[inline]
    fn stored_channels(self) -> u8 {
        let results = (0..4).filter(|&result| self.step.results[result].is_some());
        results.fold(0, |bits, result| match self.channel(result) {
            Channel::Stored(index) => bits | 1 << index,
            Channel::Constant(_) => bits,
        })
    }

    /// The layers as a shader counts them, in which a cube is one.
    #[inline]
    fn array_layers(self) -> u32 {
        match self.step.dimension {
            Dimension::Cube => self.texture.layers / cube::FACES,
            _ => self.texture.layers,
        }
    }

    #[inline]
    fn takes_packed_taps(self) -> bool {
        self.step.dimension == Dimension::Two
            && self.step.fetch.kind == FetchKind::Sample
            && !self.step.fetch.shadow
            && !self.sampler.wrap[..2].contains(&Wrap::Border)
            && packed::suits(self.texture)
    }

    /// Whether the level of detail changes neither what is read nor what that costs.
    #[inline]
    fn ignores_detail(self) -> bool {
        let FetchStep { fetch, layer, .. } = self.step;
        self.texture.levels == 1
            && self.sampler.magnify == self.sampler.minify
            && fetch.kind == FetchKind::Sample
            && fetch.level != Level::Gradients
            && layer.is_none()
            && !self.is_anisotropic()
    }

    #[inline]
    fn is_anisotropic(self) -> bool {
        let fetch = &self.step.fetch;
        self.sampler.anisotropy > 1
            && matches!(fetch.kind, FetchKind::Sample | FetchKind::QueryLod)
            && fetch.level != Level::Explicit
    }
}

/// The lanes of a texture instruction.
#[derive(Clone, Copy)]
pub(crate) struct Participants<'a> {
    pub active: &'a Active,
    /// Those whose coordinates count for derivatives: also any that read another texture.
    pub neighbours: &'a Active,
    /// Those that may store.
    pub live: &'a LaneMask,
}

/// Runs an instruction on one texture, or on none, and returns the work of its taps.
#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "they are separate borrows of the executor")]
pub(crate) fn run<S: Simd>(
    simd: S,
    step: &FetchStep,
    descriptors: Option<binding::Descriptors>,
    lanes: Participants,
    registers: &mut Registers,
    memory: &mut [Arc<Vec<u8>>],
    workspace: &mut Workspace,
    footprints: &mut Footprints,
) -> u64 {
    let active = lanes.active;
    let filters = matches!(step.fetch.kind, FetchKind::Sample | FetchKind::Gather(_));
    if !filters || descriptors.is_none() {
        for vector in active.vectors() {
            footprints.charge(vector, active.booleans(simd, vector) & 1);
        }
    }
    let Some((texture, sampler, rules)) = descriptors else {
        for vector in active.vectors() {
            step.write(registers, vector, [Words::splat(simd, 0); 4], active);
        }
        return 0;
    };
    let bound = Bound { step, texture, sampler: &texture.restrict(sampler), rules, bytes: &[] };
    match step.fetch.kind {
        FetchKind::QuerySize => unfiltered::size(simd, bound, registers, active),
        FetchKind::QueryLod => plan::make(simd, bound, registers, lanes, &mut workspace.plans),
        FetchKind::Store | FetchKind::Atomic(_) => {
            let bytes = texture.bytes_mut(memory);
            return unfiltered::update(
                simd, bound, bytes, registers, active, lanes.live, footprints,
            );
        }
        FetchKind::Texel => {
            let bound = Bound { bytes: texture.bytes(memory), ..bound };
            return unfiltered::load(simd, bound, registers, active, footprints);
        }
        FetchKind::Sample | FetchKind::Gather(_) => {
            let bound = Bound { bytes: texture.bytes(memory), ..bound };
            plan::make(simd, bound, registers, lanes, &mut workspace.plans);
            return if bound.takes_packed_taps() {
                filter::run::<S, true>(simd, bound, registers, active, workspace, footprints)
            } else {
                filter::run::<S, false>(simd, bound, registers, active, workspace, footprints)
            };
        }
    }
    0
}
