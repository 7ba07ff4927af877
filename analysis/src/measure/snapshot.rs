//! Pictures from within a frame. They are downloads added to its commands, so that a device and the
//! simulator take them in the same way.

use crate::picture;
use fragsim_trace::*;
use image::RgbaImage;

/// An image that a frame copies into a buffer of its own.
pub struct Snapshot {
    /// The buffer.
    pub buffer: BufferId,
    /// What it shows, such as `colour 0` or `depth`.
    pub name: String,
    format: Format,
    size: [u32; 2],
}

impl Snapshot {
    /// Ends `frame` with a copy of the top left of a part. There is none of stencil alone, or of
    /// multisampled depth.
    fn append(
        frame: &mut Frame,
        name: &str,
        part: Subresource,
        seen_as: Format,
        size: [u32; 2],
    ) -> Option<Self> {
        let Image { format: stored, samples, .. } = frame.images[part.image.0];
        let (format, aspect) = match seen_as.layout() {
            _ if stored.is_color() => (seen_as, Aspect::All),
            _ if samples > 1 || !stored.has_depth() => return None,
            Layout::Depth16Stencil8 => {
                (Format::new(Layout::Depth16, Numeric::Unorm)?, Aspect::Depth)
            }
            Layout::Depth24Stencil8 => {
                (Format::new(Layout::Depth24, Numeric::Unorm)?, Aspect::Depth)
            }
            Layout::Depth32Stencil8 => (Format::DEPTH32_FLOAT, Aspect::Depth),
            _ => (stored, Aspect::All),
        };
        let mut from = Region { part, corner: [0; 3], size: [size[0], size[1], 1] };
        if samples > 1 {
            let to =
                Region { part: frame.add_image(Image::target(stored, size, 1)).into(), ..from };
            frame.commands.push(Command::Transfer(Transfer::resolve(from, to)));
            from = to;
        }
        let row_bytes = size[0] as usize * format.bytes();
        let slice_bytes = row_bytes * size[1] as usize;
        let to =
            BufferTexels { range: frame.add_bytes(vec![0; slice_bytes]), row_bytes, slice_bytes };
        frame.commands.push(Command::Transfer(Transfer::Download { from, to, aspect }));
        Some(Self { buffer: to.range.buffer, name: name.into(), format, size })
    }

    /// Ends a checked frame with a copy of what it shows.
    pub fn of_picture(frame: &mut Frame) -> Option<Self> {
        let part = frame.picture?;
        let image = &frame.images[part.image.0];
        let (format, [width, height, _]) = (image.format, image.level_size(part.level));
        Self::append(frame, "picture", part, format, [width, height])
    }

    /// Follows each pass of a checked frame with copies of its first `most` attachments, colour
    /// first.
    pub fn of_passes(frame: &mut Frame, most: usize) -> Vec<Vec<Self>> {
        let mut passes = Vec::new();
        for mut command in std::mem::take(&mut frame.commands) {
            let Command::Pass(pass) = &mut command else {
                frame.commands.push(command);
                continue;
            };
            let mut shown = Vec::new();
            for (index, color) in pass.colors.iter_mut().enumerate() {
                shown.push((format!("colour {index}"), keep(color, frame)));
            }
            shown.extend(pass.depth_stencil.as_mut().map(|it| ("depth".into(), keep(it, frame))));
            let size = pass.size;
            frame.commands.push(command);
            let taken = shown.into_iter().filter_map(|(name, (part, format))| {
                Self::append(frame, &name, part, format, size)
            });
            passes.push(taken.take(most).collect());
        }
        passes
    }

    /// The picture in the buffer's bytes. Depth is grey, and an integer shows its low byte.
    pub fn picture(&self, bytes: &[u8]) -> RgbaImage {
        let format = self.format;
        if format.is_color() && !format.is_integer() {
            return picture::from_texels(format.without_srgb(), self.size, bytes);
        }
        let pixels = bytes.chunks_exact(format.bytes()).flat_map(|texel| {
            let value = format.decode(texel);
            let [red, green, blue, _] = match format.is_integer() {
                true => value.map(|channel| channel.to_bits() as u8),
                false => [(value[0] * 255.0).round() as u8; 4],
            };
            [red, green, blue, u8::MAX]
        });
        let pixels = pixels.take(4 * self.size[0] as usize * self.size[1] as usize).collect();
        RgbaImage::from_vec(self.size[0], self.size[1], pixels).expect("a texel for each pixel")
    }
}

/// Makes a pass store an attachment, and returns where its result lies and in what format.
fn keep<Value>(attachment: &mut Attachment<Value>, frame: &Frame) -> (Subresource, Format) {
    attachment.store = true;
    (attachment.resolve.unwrap_or(attachment.target), attachment.format_in(frame))
}
