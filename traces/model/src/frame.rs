//! Frames and the commands in them.

use crate::{Buffer, BufferId, BufferRange, Draw, Image, ImageId, Shader, ShaderId, Subresource};

/// A named sequence of frames.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// What results call this trace.
    pub name: String,
    /// In the order that the program drew them.
    pub frames: Vec<Frame>,
}

/// One frame with all that it needs, so that it replays alone.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// The recorded program's frame number. A scene is frame 0.
    pub number: u32,
    /// Buffers as they stand when the frame starts.
    pub buffers: Vec<Buffer>,
    /// Images as they stand when the frame starts.
    pub images: Vec<Image>,
    /// Shaders that the draws name.
    pub shaders: Vec<Shader>,
    /// In submission order. Each sees the results of all before it.
    pub commands: Vec<Command>,
    /// What the frame shows when it ends.
    pub picture: Option<Subresource>,
}

impl Frame {
    /// Adds a buffer and returns its handle.
    pub fn add_buffer(&mut self, buffer: Buffer) -> BufferId {
        self.buffers.push(buffer);
        BufferId(self.buffers.len() - 1)
    }

    /// Adds an image and returns its handle.
    pub fn add_image(&mut self, image: Image) -> ImageId {
        self.images.push(image);
        ImageId(self.images.len() - 1)
    }

    /// Adds a shader and returns its handle.
    pub fn add_shader(&mut self, shader: Shader) -> ShaderId {
        self.shaders.push(shader);
        ShaderId(self.shaders.len() - 1)
    }

    /// The render passes, in order.
    pub fn passes(&self) -> impl Iterator<Item = &Pass> {
        self.commands.iter().filter_map(|command| match command {
            Command::Pass(pass) => Some(pass),
            _ => None,
        })
    }
}

/// One step of a frame.
#[derive(Clone, Debug)]
pub enum Command {
    /// Draws into a set of attachments.
    Pass(Pass),
    /// Copies bytes between buffers. An update from the host is a copy from a buffer of its own.
    CopyBuffer {
        /// The bytes to read.
        from: BufferRange,
        /// Where they go; the same length.
        to: BufferRange,
    },
    /// Copies a rectangle, converting the format and averaging samples where the two differ.
    CopyImage {
        /// The image to read.
        from: Subresource,
        /// The texels to read.
        area: Rect,
        /// The image to write.
        to: Subresource,
        /// Where the rectangle's top-left texel lands.
        to_corner: [u32; 2],
    },
}

/// Draws that share their attachments, which all have one size and sample count.
#[derive(Clone, Debug, Default)]
pub struct Pass {
    /// What results call this pass.
    pub name: String,
    /// Width and height in pixels.
    pub size: [u32; 2],
    /// Samples per pixel: 1, 2, 4, 8 or 16.
    pub samples: u32,
    /// Indexed by the fragment shader's output location.
    pub colors: Vec<Attachment<[f32; 4]>>,
    /// The depth and stencil buffer, if there is one.
    pub depth_stencil: Option<Attachment<DepthStencilValue>>,
    /// In submission order.
    pub draws: Vec<Draw>,
}

/// An image that a pass draws into.
#[derive(Clone, Debug)]
pub struct Attachment<Value> {
    /// Where the pixels live.
    pub target: Subresource,
    /// The value that the pass starts from, or `None` to keep the image's contents.
    pub clear: Option<Value>,
    /// Whether anything after the pass needs the result. A tiler skips the store otherwise.
    pub store: bool,
}

/// One sample of a depth and stencil buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DepthStencilValue {
    /// From 0 to 1.
    pub depth: f32,
    /// Ignored by formats with no stencil.
    pub stencil: u8,
}

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    /// The top-left pixel.
    pub corner: [u32; 2],
    /// Width and height.
    pub size: [u32; 2],
}
