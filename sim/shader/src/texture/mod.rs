//! The texture sampler: colours for the shader, and cache lines and filter passes for the record.
//!
//! A filtered fetch makes a [`plan`] for the whole batch, and then [`filter`]s it in taps. Each
//! lane's result depends only on its own quad.

mod cube;
mod decoded;
mod detail;
mod filter;
mod layout;
mod packed;
mod plan;
mod unfiltered;
mod wrap;

pub use layout::Texture;

use crate::VECTOR_LANES;
use crate::footprint::Footprints;
use crate::ir::{Dimension, Fetch, FetchKind, Level, TextureUse};
use crate::registers::{Active, Place, Registers};
use crate::vector::Words;
use fearless_simd::prelude::*;
use fragsim_trace::{Sampler, Wrap};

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
    /// The bias, the level or the gradients.
    level: [Place; 6],
    results: [Option<Place>; 4],
}

impl FetchStep {
    pub fn new(fetch: Fetch, texture: &TextureUse, arguments: &[Place], results: &[Place]) -> Self {
        let coordinates = texture.coordinates();
        let (mut arguments, mut results) = (arguments.iter().copied(), results.iter().copied());
        let mut next_if = |applies: bool| applies.then(|| arguments.next()).flatten();
        let addressed = fetch.kind != FetchKind::QuerySize;
        let reads = addressed && fetch.kind != FetchKind::QueryLod;
        Self {
            fetch,
            dimension: texture.dimension,
            coordinates,
            position: [0, 1, 2]
                .map(|axis| next_if(addressed && axis < coordinates).unwrap_or_default()),
            layer: next_if(reads && texture.arrayed),
            reference: next_if(reads && fetch.shadow).unwrap_or_default(),
            level: std::array::from_fn(|_| next_if(true).unwrap_or_default()),
            results: [1, 2, 4, 8].map(|bit| (fetch.channels & bit != 0).then(|| results.next())?),
        }
    }

    /// How many sides a layer has.
    #[inline]
    pub fn axes(&self) -> usize {
        self.coordinates - usize::from(self.dimension == Dimension::Cube)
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
pub(crate) struct Bound<'a> {
    pub step: &'a FetchStep,
    pub texture: &'a Texture,
    pub sampler: &'a Sampler,
}

impl Bound<'_> {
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

    #[inline]
    fn is_anisotropic(self) -> bool {
        let fetch = &self.step.fetch;
        self.sampler.anisotropy > 1
            && matches!(fetch.kind, FetchKind::Sample | FetchKind::QueryLod)
            && fetch.level != Level::Explicit
    }
}

/// Runs a fetch on the active lanes, and returns the work of its taps.
#[inline(always)]
pub(crate) fn run<S: Simd>(
    simd: S,
    bound: Bound,
    registers: &mut Registers,
    active: &Active,
    workspace: &mut Workspace,
    footprints: &mut Footprints,
) -> u64 {
    footprints.start(bound.texture.address_bytes);
    match bound.step.fetch.kind {
        FetchKind::Texel | FetchKind::QuerySize => {
            unfiltered::run(simd, bound, registers, active, footprints)
        }
        FetchKind::QueryLod => {
            plan::make(simd, bound, registers, active, &mut workspace.plans);
            for vector in active.vectors() {
                footprints.charge(vector, active.booleans(simd, vector) & 1);
            }
            0
        }
        FetchKind::Sample | FetchKind::Gather(_) => {
            plan::make(simd, bound, registers, active, &mut workspace.plans);
            if bound.takes_packed_taps() {
                filter::run::<S, true>(simd, bound, registers, active, workspace, footprints)
            } else {
                filter::run::<S, false>(simd, bound, registers, active, workspace, footprints)
            }
        }
    }
}
