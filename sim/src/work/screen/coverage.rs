//! Which samples of a tile a primitive covers.

use super::{bits_at, quad_bits};
use fragsim_shader::LaneMask;

/// The most samples in a pixel.
pub const MAX_SAMPLES: usize = 16;

/// The first lane's bits in [`Coverage::samples_of_quad`].
pub const EACH_SAMPLE: u64 = 0x1111_1111_1111_1111;

/// Vulkan's standard sample positions, in sixteenths of a pixel from its top-left corner.
#[rustfmt::skip]
pub fn sample_positions(samples: usize) -> &'static [[u8; 2]] {
    match samples {
        1 => &[[8, 8]],
        2 => &[[12, 12], [4, 4]],
        4 => &[[6, 2], [14, 6], [2, 10], [10, 14]],
        8 => &[[9, 5], [7, 11], [13, 9], [5, 3], [3, 13], [1, 7], [11, 15], [15, 1]],
        _ => &[
            [9, 9], [7, 5], [5, 10], [12, 7], [3, 6], [10, 13], [13, 11], [11, 3],
            [6, 14], [8, 1], [4, 2], [2, 12], [0, 8], [15, 4], [14, 15], [1, 0],
        ],
    }
}

/// One mask of a tile's lanes for each sample.
#[derive(Debug)]
pub struct Coverage {
    pixels: LaneMask,
    /// Empty for a single sample, which `pixels` then is.
    samples: Box<[LaneMask]>,
    quads: u64,
}

impl Clone for Coverage {
    /// A single sample, the usual case, makes no call to copy an empty slice.
    #[inline(always)]
    fn clone(&self) -> Self {
        let samples = if self.samples.is_empty() { Box::default() } else { self.samples.clone() };
        Self { samples, ..*self }
    }
}

impl Coverage {
    /// Nothing covered.
    #[inline]
    pub fn none(samples: usize) -> Self {
        let planes =
            if samples == 1 { Box::default() } else { vec![LaneMask::NONE; samples].into() };
        Self { pixels: LaneMask::NONE, samples: planes, quads: 0 }
    }

    /// The mask that `plane` gives for each sample's number.
    #[inline(always)]
    pub fn from_fn(samples: usize, mut plane: impl FnMut(usize) -> LaneMask) -> Self {
        if samples == 1 {
            let pixels = plane(0);
            return Self { pixels, samples: Box::default(), quads: quad_bits(&pixels) };
        }
        let mut coverage = Self::none(samples);
        coverage.update(
            #[inline(always)]
            |sample, _| plane(sample),
        );
        coverage
    }

    /// Lanes with any covered sample.
    #[inline]
    pub fn pixels(&self) -> &LaneMask {
        &self.pixels
    }

    /// Lanes with every sample covered.
    #[inline]
    pub fn whole_pixels(&self) -> LaneMask {
        self.planes().iter().fold(LaneMask::ALL, |whole, &plane| whole & plane)
    }

    /// One bit for each quad with any covered sample.
    #[inline]
    pub fn quads(&self) -> u64 {
        self.quads
    }

    /// The mask of each sample.
    #[inline]
    pub fn planes(&self) -> &[LaneMask] {
        if self.samples.is_empty() { std::slice::from_ref(&self.pixels) } else { &self.samples }
    }

    /// Replaces each sample's mask with what `change` makes of the sample's number and its mask.
    #[inline(always)]
    pub fn update(&mut self, mut change: impl FnMut(usize, LaneMask) -> LaneMask) {
        let mut pixels = LaneMask::NONE;
        let planes = if self.samples.is_empty() {
            std::slice::from_mut(&mut self.pixels)
        } else {
            &mut self.samples
        };
        for (sample, plane) in planes.iter_mut().enumerate() {
            *plane = change(sample, *plane);
            pixels = pixels | *plane;
        }
        (self.pixels, self.quads) = (pixels, quad_bits(&pixels));
    }

    /// One quad's coverage: four bits for each sample, one for each lane.
    #[inline]
    pub fn samples_of_quad(&self, quad: usize) -> u64 {
        let planes = self.planes().iter().rev();
        planes.fold(0, |bits, plane| bits << 4 | u64::from(bits_at(plane, 4 * quad) & 0xf))
    }

    /// Covered samples.
    #[inline(always)]
    pub fn sample_count(&self) -> u64 {
        if self.samples.is_empty() {
            return self.pixels.count().into();
        }
        self.samples.iter().map(|plane| u64::from(plane.count())).sum()
    }
}

/// A sample's position in its pixel, in pixels.
#[inline]
pub fn sample_offset(samples: usize, sample: usize) -> [f32; 2] {
    sample_positions(samples)[sample].map(|sixteenths| f32::from(sixteenths) / 16.0)
}
