//! Writes a recording, a frame at a time.

use crate::chunk::{self, Chunks};
use crate::description::Description;
use crate::index::Index;
use crate::{Cause, Error};
use fragsim_trace::Frame;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::path::{Path, PathBuf};

/// A recording that is being written. The [crate's example](crate) shows its use.
pub struct Writer {
    path: PathBuf,
    chunks: Chunks,
    index: Index,
    /// Where the data with each hash lies.
    stored: HashMap<blake3::Hash, u64>,
}

impl Writer {
    /// Starts a recording, in place of any file at `path`.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let file = File::options().read(true).write(true).create(true).truncate(true).open(path);
        let chunks = file.map_err(Cause::from).and_then(Chunks::create);
        let chunks = chunks.map_err(|cause| cause.at(path, None))?;
        Ok(Self { path: path.into(), chunks, index: Index::default(), stored: HashMap::new() })
    }

    /// Adds a frame, which must pass [`Frame::check`] and have a higher number than the last.
    /// Buffers, images and shaders whose bytes are in the file already are not stored again.
    ///
    /// On return the frame is with the operating system, so it outlives a killed process. After
    /// an error the file is still sound, and takes more frames.
    pub fn add(&mut self, frame: &Frame) -> Result<(), Error> {
        self.append(frame).map_err(|cause| cause.at(&self.path, Some(frame.number)))
    }

    fn append(&mut self, frame: &Frame) -> Result<(), Cause> {
        self.index.admit(frame.number)?;
        let description = Description::of(frame, |bytes| {
            Ok(match self.stored.entry(blake3::hash(bytes)) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => *new.insert(self.chunks.append(chunk::DATA, 0, bytes)?),
            })
        })?;
        description.check_size(|at| Ok(self.chunks.referred(at, chunk::DATA)?.plain_bytes))?;
        let at = self.chunks.append(chunk::FRAME, frame.number, &description.encode()?)?;
        self.index.push(frame.number, at)
    }

    /// Adds the index. Without it the file reads as one that was cut short.
    pub fn finish(mut self) -> Result<(), Error> {
        self.index.write(&mut self.chunks).map_err(|cause| cause.at(&self.path, None))
    }
}

/// Finishes a recording whose [`Writer`] is gone, so that it no longer reads as cut short, and
/// returns the numbers of its frames. An incomplete frame is dropped; a finished file is left
/// alone.
pub fn finish(path: impl AsRef<Path>) -> Result<Vec<u32>, Error> {
    let path = path.as_ref();
    let finish = || {
        let mut chunks = Chunks::open(File::options().read(true).write(true).open(path)?)?;
        let index = Index::read(&mut chunks)?;
        if let Some(end) = index.cut_at {
            chunks.truncate(end)?;
            index.write(&mut chunks)?;
        }
        Ok(index.numbers)
    };
    finish().map_err(|cause: Cause| cause.at(path, None))
}
