//! The contents of a frame's buffers and images as its commands change them.

use crate::memory::Addresses;
use crate::screen::{ColorBuffer, DepthBuffer, Grid};
use fragsim_shader::Texture;
use fragsim_trace::{
    Attachment, DepthStencilValue, Format, Frame, Image, ImageId, Rect, Subresource,
};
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
    /// The frame's buffers, then the constants of the present pass.
    pub buffers: Vec<Arc<Vec<u8>>>,
    images: Vec<Image>,
    /// Parts of images that are newer here than in `images`.
    drawn: HashMap<Subresource, Drawn>,
    textures: HashMap<ImageId, Arc<Texture>>,
}

impl<'a> Resources<'a> {
    pub fn new(frame: &'a Frame, addresses: &'a Addresses) -> Self {
        Self {
            frame,
            addresses,
            buffers: frame.buffers.iter().map(|buffer| buffer.bytes.clone()).collect(),
            images: frame.images.clone(),
            drawn: HashMap::new(),
            textures: HashMap::new(),
        }
    }

    /// The texels of one part of an image, to read or change.
    fn texels(&mut self, part: Subresource) -> &mut [u8] {
        self.textures.remove(&part.image);
        let image = &mut self.images[part.image.0];
        let (range, total) = (image.byte_range(part.level, part.layer), image.total_bytes());
        let bytes =
            &mut Arc::make_mut(image.bytes.get_or_insert_with(|| Arc::new(vec![0; total])))[range];
        self.drawn.remove(&part).inspect(|drawn| drawn.to_image(bytes));
        bytes
    }

    /// An image as it stands now, ready to sample.
    pub fn texture(&mut self, id: ImageId) -> Arc<Texture> {
        let newer: Vec<_> = self.drawn.keys().filter(|part| part.image == id).copied().collect();
        newer.into_iter().for_each(|part| _ = self.texels(part));
        let (image, address) = (&self.images[id.0], self.addresses.image(id));
        self.textures.entry(id).or_insert_with(|| Arc::new(Texture::new(image, address))).clone()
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

    /// Copies a rectangle, converting the format and averaging samples where the images differ.
    pub fn copy_image(
        &mut self,
        from: Subresource,
        area: Rect,
        to: Subresource,
        to_corner: [u32; 2],
    ) {
        let frame = self.frame;
        let (source, target) = (&frame.images[from.image.0], &frame.images[to.image.0]);
        let row = |image: &Image, part: Subresource, corner: [u32; 2], y: u32| {
            let pixel_bytes = image.format.bytes() * image.samples as usize;
            let first = (corner[1] + y) as usize * image.level_size(part.level)[0] as usize
                + corner[0] as usize;
            first * pixel_bytes..(first + area.size[0] as usize) * pixel_bytes
        };
        let read = self.texels(from);
        let rows: Vec<_> =
            (0..area.size[1]).map(|y| read[row(source, from, area.corner, y)].to_vec()).collect();
        let written = self.texels(to);
        for (y, texels) in (0..).zip(rows) {
            convert(
                &texels,
                source.format,
                source.samples / target.samples,
                &mut written[row(target, to, to_corner, y)],
                target.format,
            );
        }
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

/// Writes the mean of each run of `samples` texels, in another format.
fn convert(from: &[u8], from_format: Format, samples: u32, to: &mut [u8], to_format: Format) {
    if (from_format, samples) == (to_format, 1) {
        return to.copy_from_slice(&from[..to.len()]);
    }
    let pixels = from.chunks_exact(from_format.bytes() * samples as usize);
    for (pixel, out) in pixels.zip(to.chunks_exact_mut(to_format.bytes())) {
        let texels = pixel.chunks_exact(from_format.bytes());
        if from_format == to_format && from_format.is_normalized() {
            // In whole numbers, so that a tie always rounds the same way.
            for (channel, out) in out.iter_mut().enumerate() {
                let sum: u32 = texels.clone().map(|texel| u32::from(texel[channel])).sum();
                *out = ((sum + samples / 2) / samples) as u8;
            }
        } else {
            let add = |sum: [f32; 4], texel: [f32; 4]| {
                std::array::from_fn(|channel| sum[channel] + texel[channel])
            };
            let sum = texels.map(|texel| from_format.decode(texel)).fold([0.0; 4], add);
            to_format.encode(sum.map(|channel| channel / samples as f32), out);
        }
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
    /// The pixels by row, each the mean of its samples, in any format.
    pub fn to_format(&self, format: Format) -> Vec<u8> {
        let pixels = self.size[0] as usize * self.size[1] as usize;
        let mut drawn_texels = Vec::new();
        let texels = match &self.contents {
            Contents::Texels(texels) => texels,
            Contents::Drawn(drawn) => {
                drawn_texels.resize(pixels * self.samples as usize * self.format.bytes(), 0);
                drawn.to_image(&mut drawn_texels);
                &drawn_texels
            }
        };
        let mut converted = vec![0; pixels * format.bytes()];
        convert(texels, self.format, self.samples, &mut converted, format);
        converted
    }

    /// The pixels by row, as red, green, blue and alpha bytes.
    pub fn to_rgba8(&self) -> Vec<u8> {
        self.to_format(Format::Rgba8)
    }
}
