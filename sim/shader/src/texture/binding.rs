//! What a draw binds to one of a program's textures.

use super::{FilterRules, Texture};
use fragsim_trace::Sampler;
use std::sync::Arc;

/// The images and samplers behind one entry of [`Program::textures`](crate::ir::Program::textures).
/// A fetch that lacks either gives zeros.
#[derive(Clone, Debug)]
pub struct TextureBinding {
    images: Vec<(u32, Arc<Texture>)>,
    samplers: Vec<(u32, Sampler)>,
    rules: FilterRules,
    /// From the first simulated address of any image to the last.
    pub(crate) span_bytes: u64,
}

/// One image, and how it is read.
pub(crate) type Descriptors<'a> = (&'a Texture, &'a Sampler, &'a FilterRules);

impl TextureBinding {
    /// For an [indexed](crate::ir::TextureUse::indexed) texture: each bound element, by its number.
    pub fn array(
        mut images: Vec<(u32, Arc<Texture>)>,
        mut samplers: Vec<(u32, Sampler)>,
        rules: FilterRules,
    ) -> Self {
        images.sort_by_key(|image| image.0);
        samplers.sort_by_key(|sampler| sampler.0);
        let addresses = || images.iter().map(|(_, image)| &image.addresses);
        let start = addresses().map(|range| range.start).min().unwrap_or(0);
        let span_bytes = addresses().map(|range| range.end - start).max().unwrap_or(0);
        Self { images, samplers, rules, span_bytes }
    }

    /// For any other texture.
    pub fn new(image: Arc<Texture>, sampler: Sampler, rules: FilterRules) -> Self {
        Self::array(vec![(0, image)], vec![(0, sampler)], rules)
    }

    #[inline]
    pub(crate) fn get(&self, [image, sampler]: [u32; 2]) -> Option<Descriptors<'_>> {
        Some((element(&self.images, image)?, element(&self.samplers, sampler)?, &self.rules))
    }
}

#[inline]
fn element<T>(elements: &[(u32, T)], number: u32) -> Option<&T> {
    elements.binary_search_by_key(&number, |element| element.0).ok().map(|at| &elements[at].1)
}
