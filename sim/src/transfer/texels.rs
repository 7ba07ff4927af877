//! What a transfer does to the contents of buffers and images.

use super::blit::{Texels, convert, stretch};
use crate::resources::Resources;
use fragsim_trace::{Aspect, BufferTexels, Image, Region, Transfer};
use std::ops::Range;
use std::sync::Arc;

/// Rows of texels somewhere in a run of bytes.
struct Rows {
    start: usize,
    /// The distances between samples, rows and slices.
    strides: [usize; 3],
    /// Samples in a row, rows and slices.
    counts: [usize; 3],
    /// The bytes of each sample that take part.
    part: Range<usize>,
}

impl Rows {
    fn in_image(image: &Image, region: Region, aspect: Aspect) -> Self {
        let (format, samples) = (image.format, image.samples as usize);
        let [columns, rows, _] = format.blocks(image.level_size(region.part.level));
        let row_bytes = columns * samples * format.bytes();
        let ([x, y, z], [width, height, depth]) =
            (format.blocks(region.corner), format.blocks(region.size));
        Self {
            start: (z * rows + y) * row_bytes + x * samples * format.bytes(),
            strides: [format.bytes(), row_bytes, rows * row_bytes],
            counts: [width * samples, height, depth],
            part: format.aspect_bytes(aspect),
        }
    }

    /// The same texels, as a buffer holds them.
    fn in_buffer(&self, texels: BufferTexels, texel_bytes: usize) -> Self {
        Self {
            start: texels.range.offset,
            strides: [texel_bytes, texels.row_bytes, texels.slice_bytes],
            counts: self.counts,
            part: 0..self.part.len(),
        }
    }

    /// The same texels, whole and with no gaps.
    fn packed(&self) -> Self {
        let (texel_bytes, [width, height, _]) = (self.strides[0], self.counts);
        Self {
            start: 0,
            strides: [texel_bytes, width * texel_bytes, height * width * texel_bytes],
            counts: self.counts,
            part: self.part.clone(),
        }
    }

    fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let [width, height, depth] = self.counts;
        (0..depth * height).map(move |row| {
            let start =
                self.start + row / height * self.strides[2] + row % height * self.strides[1];
            start..start + width * self.strides[0]
        })
    }

    /// The texels in the layout of [`Self::packed`].
    fn read(&self, bytes: &[u8]) -> Vec<u8> {
        self.ranges().map(|row| &bytes[row]).collect::<Vec<_>>().concat()
    }

    /// Fills these rows of `bytes` from rows of the same shape.
    fn write(&self, bytes: &mut [u8], source: &Self, source_bytes: &[u8]) {
        let is_whole = |rows: &Self| rows.part.len() == rows.strides[0];
        for (to, from) in self.ranges().zip(source.ranges()) {
            let (to, from) = (&mut bytes[to], &source_bytes[from]);
            if is_whole(self) && is_whole(source) {
                to.copy_from_slice(from);
                continue;
            }
            let texels = to.chunks_mut(self.strides[0]).zip(from.chunks(source.strides[0]));
            for (to, from) in texels {
                let pairs = to[self.part.clone()].iter_mut().zip(&from[source.part.clone()]);
                pairs.for_each(|(to, from)| *to = *from);
            }
        }
    }
}

pub fn apply(transfer: Transfer, resources: &mut Resources) {
    let images = &resources.frame.images;
    let image = |region: Region| &images[region.part.image.0];
    let rows = |region: Region, aspect: Aspect| Rows::in_image(image(region), region, aspect);
    match transfer {
        Transfer::CopyBuffer { from, to } => {
            let buffers = &mut resources.buffers;
            let bytes = buffers[from.buffer.0][from.bytes()].to_vec();
            Arc::make_mut(&mut buffers[to.buffer.0])[to.bytes()].copy_from_slice(&bytes);
        }
        Transfer::CopyImage { from, to, aspect } => {
            let source = rows(from, aspect);
            let bytes = source.read(resources.texels(from.part));
            rows(to, aspect).write(resources.texels(to.part), &source.packed(), &bytes);
        }
        Transfer::Upload { from, to, aspect } => {
            let (target, bytes) =
                (rows(to, aspect), resources.buffers[from.range.buffer.0].clone());
            let source = target.in_buffer(from, image(to).format.buffer_bytes(aspect));
            target.write(resources.texels(to.part), &source, &bytes);
        }
        Transfer::Download { from, to, aspect } => {
            let source = rows(from, aspect);
            let bytes = source.read(resources.texels(from.part));
            let target = source.in_buffer(to, image(from).format.buffer_bytes(aspect));
            let buffer: &mut Vec<u8> = Arc::make_mut(&mut resources.buffers[to.range.buffer.0]);
            target.write(buffer, &source.packed(), &bytes);
        }
        Transfer::Blit { from, to, mirror, filter, aspect } => {
            let (source, format) = (image(from), image(to).format);
            // A filter may reach past the region, but not past the image.
            let is_plain = from.size == to.size && mirror == [false; 3];
            let read = if is_plain { from } else { Region::whole(from.part, source) };
            let samples = rows(read, Aspect::All).read(resources.texels(from.part));
            let bytes = if is_plain {
                convert(samples, source.format, source.samples, format)
            } else {
                let bytes = convert(samples, source.format, source.samples, source.format);
                let texels = Texels { bytes: &bytes, format: source.format, size: read.size };
                stretch(&texels, from, to.size, mirror, filter, format)
            };
            let target = rows(to, aspect);
            target.write(resources.texels(to.part), &target.packed(), &bytes);
        }
        Transfer::Clear { to, value, stencil, aspect } => {
            let format = image(to).format;
            let mut texel = vec![0; format.bytes()];
            format.encode(value, &mut texel);
            texel[format.aspect_bytes(Aspect::Stencil)].fill(stencil);
            let target = rows(to, aspect);
            let one_row = Rows { strides: [texel.len(), 0, 0], ..target.packed() };
            target.write(resources.texels(to.part), &one_row, &texel.repeat(target.counts[0]));
        }
    }
}
