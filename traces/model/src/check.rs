//! What makes a frame well formed, so that the simulator can index into it freely.

use crate::{BufferRange, Command, Draw, Frame, Image, Pass, Rect, Resource, Subresource};

/// The largest things that a frame may hold.
pub mod limits {
    /// Width, height or depth of an image, in texels.
    pub const IMAGE_SIDE: u32 = 16_384;
    /// Layers of an image.
    pub const IMAGE_LAYERS: u32 = 2048;
    /// All levels, layers and samples of one image.
    pub const IMAGE_BYTES: usize = 1 << 32;
    /// One buffer.
    pub const BUFFER_BYTES: usize = 1 << 31;
    /// Colour attachments of a pass.
    pub const COLOR_ATTACHMENTS: usize = 8;
    /// Triangles of one draw, over all its instances.
    pub const DRAW_TRIANGLES: u64 = 1 << 31;
}

/// Why a frame cannot be replayed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct FrameError {
    /// The image, pass, draw or command at fault.
    pub place: String,
    /// What is wrong with it.
    pub cause: String,
}

type Checked<T = ()> = Result<T, String>;

fn require(holds: bool, cause: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(cause()) }
}

fn placed(checked: Checked, place: impl FnOnce() -> String) -> Result<(), FrameError> {
    checked.map_err(|cause| FrameError { place: place(), cause })
}

impl Draw {
    /// Names the draw in a message. `index` counts from 0 in its pass.
    pub fn place(&self, index: usize) -> String {
        let origin = self.origin.as_ref().map(|origin| format!("{origin}: ")).unwrap_or_default();
        match self.name.as_str() {
            "" => format!("{origin}draw {index}"),
            name => format!("{origin}draw {index} ({name})"),
        }
    }
}

impl Image {
    /// Checks the image against [`limits`] and its contents against its size.
    pub fn check(&self) -> Result<(), String> {
        let [width, height, depth] = self.size;
        require(self.size.iter().all(|side| (1..=limits::IMAGE_SIDE).contains(side)), || {
            let size = if depth == 1 {
                format!("{width}×{height}")
            } else {
                format!("{width}×{height}×{depth}")
            };
            format!("the size is {size}, but each side must be from 1 to {}", limits::IMAGE_SIDE)
        })?;
        check_samples(self.samples)?;
        require((1..=limits::IMAGE_LAYERS).contains(&self.layers), || {
            format!("it has {} layers, not 1 to {}", self.layers, limits::IMAGE_LAYERS)
        })?;
        let full_chain = width.max(height).max(depth).ilog2() + 1;
        require((1..=full_chain).contains(&self.levels), || {
            format!("it has {} mip levels, not 1 to {full_chain}", self.levels)
        })?;
        let total = self.total_bytes();
        require(total <= limits::IMAGE_BYTES, || {
            format!("it needs {total} bytes, and the limit is {}", limits::IMAGE_BYTES)
        })?;
        let held = self.bytes.as_ref().map_or(total, |bytes| bytes.len());
        require(held == total, || format!("it holds {held} bytes, but its size needs {total}"))
    }
}

fn check_samples(samples: u32) -> Checked {
    require(samples.is_power_of_two() && samples <= 16, || {
        format!("samples is {samples}, but must be 1, 2, 4, 8 or 16")
    })
}

impl Frame {
    /// Checks that every handle and range lies inside the frame, and within [`limits`].
    pub fn check(&self) -> Result<(), FrameError> {
        for (index, image) in self.images.iter().enumerate() {
            placed(image.check(), || format!("image {index}"))?;
        }
        for (index, buffer) in self.buffers.iter().enumerate() {
            let fits = require(buffer.bytes.len() <= limits::BUFFER_BYTES, || {
                format!("it is larger than the limit of {} bytes", limits::BUFFER_BYTES)
            });
            placed(fits, || format!("buffer {index}"))?;
        }
        for (index, command) in self.commands.iter().enumerate() {
            placed(self.check_command(command), || format!("command {index}"))?;
        }
        for pass in self.passes() {
            for (index, draw) in pass.draws.iter().enumerate() {
                placed(self.check_draw(pass, draw), || draw.place(index))?;
            }
        }
        let shown = self.picture.map_or(Ok(()), |picture| self.subresource(picture).map(drop));
        placed(shown, || "the picture".into())
    }

    fn check_command(&self, command: &Command) -> Checked {
        match *command {
            Command::Pass(ref pass) => self.check_attachments(pass),
            Command::CopyBuffer { from, to } => {
                self.check_range(from)?;
                self.check_range(to)?;
                require(from.length == to.length, || "the two ranges differ in length".into())
            }
            Command::CopyImage { from, area, to, to_corner } => {
                let source = self.check_area(from, area)?;
                let target = self.check_area(to, Rect { corner: to_corner, ..area })?;
                require(target.samples == source.samples || target.samples == 1, || {
                    format!("it copies {} samples into {}", source.samples, target.samples)
                })
            }
        }
    }

    fn check_attachments(&self, pass: &Pass) -> Checked {
        check_samples(pass.samples)?;
        require(pass.size.iter().all(|side| (1..=limits::IMAGE_SIDE).contains(side)), || {
            format!("each side of a pass must be from 1 to {}", limits::IMAGE_SIDE)
        })?;
        require(pass.colors.len() <= limits::COLOR_ATTACHMENTS, || {
            format!("it has more than {} colour attachments", limits::COLOR_ATTACHMENTS)
        })?;
        let colors = pass.colors.iter().map(|color| (color.target, false));
        let targets: Vec<_> =
            colors.chain(pass.depth_stencil.iter().map(|depth| (depth.target, true))).collect();
        for (index, &(target, is_depth)) in targets.iter().enumerate() {
            let image = self.subresource(target)?;
            let [width, height, depth] = image.level_size(target.level);
            let fits = [width, height] == pass.size && depth == 1 && image.samples == pass.samples;
            require(fits, || {
                format!("attachment {index} differs from the pass in size or samples")
            })?;
            require(image.format.has_depth() == is_depth, || {
                format!("attachment {index} cannot have the format {:?}", image.format)
            })?;
            require(targets[..index].iter().all(|other| other.0 != target), || {
                format!("attachment {index} is attached twice")
            })?;
        }
        Ok(())
    }

    fn check_draw(&self, pass: &Pass, draw: &Draw) -> Checked {
        for shader in draw.fragment_shader.iter().chain([&draw.vertex_shader]) {
            require(shader.0 < self.shaders.len(), || format!("there is no shader {}", shader.0))?;
        }
        require(draw.colors.len() == pass.colors.len(), || {
            format!(
                "it has {} colour states for {} attachments",
                draw.colors.len(),
                pass.colors.len()
            )
        })?;
        let geometry = &draw.geometry;
        require(geometry.triangles() <= limits::DRAW_TRIANGLES, || {
            format!(
                "it has {} triangles, and the limit is {}",
                geometry.triangles(),
                limits::DRAW_TRIANGLES
            )
        })?;
        if let Some(indices) = geometry.indices {
            self.check_range(indices.range)?;
            require(matches!(indices.bytes_each, 2 | 4), || {
                "an index must be 2 or 4 bytes".into()
            })?;
            require(
                geometry.vertex_count as usize * indices.bytes_each <= indices.range.length,
                || format!("its index buffer holds fewer than {} indices", geometry.vertex_count),
            )?;
        }
        geometry.attributes.iter().try_for_each(|attribute| self.check_range(attribute.range))?;
        draw.bindings.iter().try_for_each(|binding| match binding.resource {
            Resource::Buffer(range) => self.check_range(range),
            Resource::Texture(image, _) => self.subresource(image.into()).map(drop),
            Resource::Sampler(_) => Ok(()),
        })
    }

    fn check_range(&self, range: BufferRange) -> Checked {
        let id = range.buffer.0;
        let buffer = self.buffers.get(id).ok_or_else(|| format!("there is no buffer {id}"))?;
        require(range.offset.saturating_add(range.length) <= buffer.bytes.len(), || {
            format!("{} bytes from {} lie outside buffer {id}", range.length, range.offset)
        })
    }

    fn check_area(&self, part: Subresource, area: Rect) -> Checked<&Image> {
        let image = self.subresource(part)?;
        let size = image.level_size(part.level);
        let inside =
            (0..2).all(|axis| area.corner[axis].saturating_add(area.size[axis]) <= size[axis]);
        require(inside, || format!("the rectangle lies outside image {}", part.image.0))?;
        Ok(image)
    }

    fn subresource(&self, part: Subresource) -> Checked<&Image> {
        let id = part.image.0;
        let image = self.images.get(id).ok_or_else(|| format!("there is no image {id}"))?;
        require(part.level < image.levels && part.layer < image.layers, || {
            format!("image {id} has no level {}, layer {}", part.level, part.layer)
        })?;
        Ok(image)
    }
}
