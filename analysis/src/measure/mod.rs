//! Renders scenes on a real Vulkan device, for the times and counts that fragsim should predict.
//!
//! Vulkan is loaded at run time, so the commands that simulate do not need it.
//!
//! Every `unsafe` block in these modules is a Vulkan call, and all rest on the same facts: the
//! frame has passed [`Frame::check`], each handle belongs to a `Scope` that outlives its uses,
//! one thread uses the device, and each submission is waited for.
#![expect(unsafe_code, reason = "Vulkan is a foreign interface")]

mod descriptors;
mod device;
mod memory;
mod pipeline;
mod refusals;
mod renderer;
mod translate;

pub use device::Gpu;
pub(crate) use device::has_hardware_device;

use crate::{Error, Result, table};
use ash::vk;
use fragsim_trace::Frame;
use image::RgbaImage;
use renderer::Renderer;
use std::num::NonZeroU32;

/// What a device did on one frame.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// The time of the draws in each repeat, in microseconds, from the shortest to the longest.
    pub times: Vec<f64>,
    /// Triangles submitted.
    pub triangles: u64,
    /// Runs of the vertex shader.
    pub vertex_invocations: u64,
    /// Runs of the fragment shader. `None` on a software device, where the figure means nothing.
    pub fragments_shaded: Option<u64>,
    /// Samples that passed every test.
    pub samples_passed: u64,
    /// The colour target, with its samples averaged.
    pub picture: RgbaImage,
}

impl Measurement {
    /// The columns of [`Self::row`].
    pub const COLUMNS: [&str; 6] = [
        "scene",
        "microseconds",
        "triangles",
        "vertex_invocations",
        "fragments_shaded",
        "samples_passed",
    ];

    /// The median time.
    pub fn median_microseconds(&self) -> f64 {
        (self.times[(self.times.len() - 1) / 2] + self.times[self.times.len() / 2]) / 2.0
    }

    /// The shortest time.
    pub fn best_microseconds(&self) -> f64 {
        self.times[0]
    }

    /// A row for a table of measurements, with the median time or else the best.
    pub fn row(&self, scene: &str, best: bool) -> Vec<String> {
        let time = if best { self.best_microseconds() } else { self.median_microseconds() };
        let counts = [
            Some(self.triangles),
            Some(self.vertex_invocations),
            self.fragments_shaded,
            Some(self.samples_passed),
        ];
        [table::text_cell(scene), format!("{time:.3}")]
            .into_iter()
            .chain(counts.map(table::number_cell))
            .collect()
    }
}

impl Gpu {
    /// Times the frame of a scene `repeats` times, after as many to warm clocks and caches.
    pub fn measure(&self, frame: &Frame, repeats: NonZeroU32) -> Result<Measurement> {
        frame.check().map_err(Error::new)?;
        let renderer = Renderer::new(self, frame)?;
        renderer.times(repeats.get())?;
        let mut times = renderer.times(repeats.get())?;
        times.sort_by(f64::total_cmp);
        // One query at a time: an occlusion query can itself change where the depth test runs.
        let [triangles, vertex_invocations, fragments] =
            renderer.count(vk::QueryType::PIPELINE_STATISTICS)?;
        let [samples_passed] = renderer.count(vk::QueryType::OCCLUSION)?;
        let fragments_shaded = (!self.is_software()).then_some(fragments);
        Ok(Measurement {
            times,
            triangles,
            vertex_invocations,
            fragments_shaded,
            samples_passed,
            picture: renderer.picture()?,
        })
    }
}

impl From<vk::Result> for Error {
    fn from(result: vk::Result) -> Self {
        Self::at("Vulkan", format!("{result} ({result:?})"))
    }
}
