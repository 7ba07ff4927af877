//! The contents of a frame's buffers and images as its commands change them.

use crate::binding::TextureCache;
use crate::memory::Addresses;
use crate::screen::{ColorBuffer, DepthBuffer, Grid};
use crate::transfer::convert;
use fragsim_trace::{Attachment, DepthStencilValue, Format, Frame, Image, ImageId, Subresource};
use std::collections::HashMap;
use std::sync::Arc;

/// An attachment as a pass left it. It stays in tiles until something else reads it.
pub enum Drawn {
    Color(ColorBuffer),
    Depth(DepthBuffer),
}

impl Drawn {
    fn to_image(&self, bytes: &mut [u8]) {
        match self {
            Self::Color(buffer) => buffer.to_image(bytes),
            Self::Depth(buffer) => buffer.to_image(bytes),
        }
    }
}

pub struct Resources<'a> {
    pub frame: &'a Frame,
    pub addresses: &'a Addresses,
    /// The frame's buffers, then the constants and storage images of the present pass.
    pub buffers: Vec<Arc<Vec<u8>>>,
    images: Vec<Image>,
    /// Parts of images that are newer here than in `images`.
    drawn: HashMap<Subresource, Drawn>,
    pub textures: TextureCache,
    /// Each storage image of the present pass, and where it is in `buffers`.
    lent: Vec<(ImageId, usize)>,
}

impl<'a> Resources<'a> {
    pub fn new(frame: &'a Frame, addresses: &'a Addresses) -> Self {
        Self {
            frame,
            addresses,
            buffers: frame.buffers.iter().map(|buffer| buffer.bytes.clone()).collect(),
            images: frame.images.clone(),
            drawn: HashMap::new(),
            textures: TextureCache::default(),
            lent: Vec::new(),
        }
    }

    /// The texels of one part of an image, to read or change.
    pub fn texels(&mut self, part: Subresource) -> &mut [u8] {
        self.textures.forget(part.image);
        let image = &mut self.images[part.image.0];
        let (range, total) = (image.byte_range(part.level, part.layer), image.total_bytes());
        let bytes =
            &mut Arc::make_mut(image.bytes.get_or_insert_with(|| Arc::new(vec![0; total])))[range];
        self.drawn.remove(&part).inspect(|drawn| drawn.to_image(bytes));
        bytes
    }

    /// An image as it stands now.
    pub fn image(&mut self, id: ImageId) -> &Image {
        let newer: Vec<_> = self.drawn.keys().filter(|part| part.image == id).copied().collect();
        newer.into_iter().for_each(|part| _ = self.texels(part));
        &self.images[id.0]
    }

    /// Puts an image's bytes among `buffers`, for shaders to change, and returns where.
    pub fn lend(&mut self, id: ImageId) -> usize {
        if let Some(&(_, index)) = self.lent.iter().find(|lent| lent.0 == id) {
            return index;
        }
        let image = self.image(id);
        let bytes = image.bytes.clone().unwrap_or_else(|| Arc::new(vec![0; image.total_bytes()]));
        self.lent.push((id, self.buffers.len()));
        self.buffers.push(bytes);
        self.buffers.len() - 1
    }

    /// Takes back what was lent to a pass's shaders, and drops their constants.
    pub fn unbind(&mut self) {
        for (id, index) in self.lent.drain(..) {
            self.textures.forget(id);
            self.images[id.0].bytes = Some(self.buffers[index].clone());
        }
        self.buffers.truncate(self.frame.buffers.len());
    }

    pub fn format(&self, part: Subresource) -> Format {
        self.images[part.image.0].format
    }

    /// A colour attachment as a pass finds it.
    pub fn load_color(&mut self, grid: Grid, attachment: &Attachment<[f32; 4]>) -> ColorBuffer {
        let format = self.format(attachment.target);
        match (attachment.clear, self.drawn.remove(&attachment.target)) {
            (Some(color), _) => ColorBuffer::cleared(grid, format, color),
            (None, Some(Drawn::Color(buffer))) => buffer,
            (None, _) => ColorBuffer::from_image(grid, format, self.texels(attachment.target)),
        }
    }

    /// A depth attachment as a pass finds it.
    pub fn load_depth(
        &mut self,
        grid: Grid,
        attachment: &Attachment<DepthStencilValue>,
    ) -> DepthBuffer {
        let format = self.format(attachment.target);
        match (attachment.clear, self.drawn.remove(&attachment.target)) {
            (Some(value), _) => DepthBuffer::cleared(grid, format, value),
            (None, Some(Drawn::Depth(buffer))) => buffer,
            (None, _) => DepthBuffer::from_image(grid, format, self.texels(attachment.target)),
        }
    }

    pub fn store(&mut self, part: Subresource, drawn: Drawn) {
        self.drawn.insert(part, drawn);
    }

    /// One part of an image as the frame leaves it.
    pub fn take_picture(&mut self, part: Subresource) -> Picture {
        let image = &self.frame.images[part.image.0];
        let [width, height, _] = image.level_size(part.level);
        let contents = self
            .drawn
            .remove(&part)
            .map_or_else(|| Contents::Texels(self.texels(part).to_vec()), Contents::Drawn);
        Picture { size: [width, height], format: image.format, samples: image.samples, contents }
    }
}

enum Contents {
    Drawn(Drawn),
    Texels(Vec<u8>),
}

/// What a frame shows.
pub struct Picture {
    /// Width and height in pixels.
    pub size: [u32; 2],
    format: Format,
    samples: u32,
    contents: Contents,
}

impl Picture {
    /// The pixels by row, each the mean of its samples, in any format. Those of an sRGB image stay on
    /// its curve, as a display shows them.
    pub fn to_format(&self, format: Format) -> Vec<u8> {
        let pixels = self.size[0] as usize * self.size[1] as usize;
        let texels = match &self.contents {
            Contents::Texels(texels) => texels.clone(),
            Contents::Drawn(drawn) => {
                let mut texels = vec![0; pixels * self.samples as usize * self.format.bytes()];
                drawn.to_image(&mut texels);
                texels
            }
        };
        convert(texels, self.format.without_srgb(), self.samples, format)
    }

    /// The pixels by row, as red, green, blue and alpha bytes.
    pub fn to_rgba8(&self) -> Vec<u8> {
        self.to_format(Format::RGBA8)
    }
}
