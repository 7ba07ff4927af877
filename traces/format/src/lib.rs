//! Reads and writes `.ftrace` recordings. The book specifies the format.
//!
//! A tool that has frames of its own builds each as a [`Frame`](fragsim_trace::Frame), and gives
//! it to a [`Writer`]:
//!
//! ```
//! use fragsim_format::{Reader, Writer};
//! use fragsim_trace::{Attachment, Command, Format, Frame, Image, Pass};
//!
//! let mut frame = Frame { number: 7, ..Frame::default() };
//! let target = frame.add_image(Image::target(Format::RGBA8, [64, 64], 1));
//! frame.commands.push(Command::Pass(Pass {
//!     name: "clear to red".into(),
//!     size: [64, 64],
//!     samples: 1,
//!     colors: vec![Attachment::new(target, Some([1.0, 0.0, 0.0, 1.0]))],
//!     ..Pass::default()
//! }));
//! frame.picture = Some(target.into());
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("red.ftrace");
//! let mut writer = Writer::create(&path)?;
//! writer.add(&frame)?;
//! writer.finish()?;
//!
//! let reader = Reader::open(&path)?;
//! assert_eq!(reader.numbers(), [7]);
//! assert_eq!(reader.frame(0)?.passes().count(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chunk;
mod description;
mod error;
mod index;
mod reader;
mod writer;

pub use error::{Cause, Error};
pub use reader::Reader;
pub use writer::{Writer, finish};

/// The version of the format that is written. It and all before it are read.
pub const VERSION: u32 = 2;

/// The largest things that a recording may hold, besides [`fragsim_trace::limits`].
pub mod limits {
    /// Frames in one file.
    pub const FRAMES: usize = 1 << 24;
    /// The commands and lists of resources of one frame, before compression.
    pub const DESCRIPTION_BYTES: u64 = 1 << 28;
    /// All the buffers, images and shaders of one frame, before compression.
    pub const FRAME_BYTES: u64 = 1 << 33;
}
