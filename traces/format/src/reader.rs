//! Reads any frame of a recording without the others.

use crate::chunk::{self, Chunks};
use crate::description::Description;
use crate::error::check_size;
use crate::index::Index;
use crate::{Cause, Error, limits};
use fragsim_trace::Frame;
use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// An open recording, which threads can share.
pub struct Reader {
    path: PathBuf,
    index: Index,
    source: Mutex<Source>,
}

struct Source {
    chunks: Chunks,
    /// The data of the frame read last, by its place. The next frame shares most of it.
    recent: HashMap<u64, Arc<Vec<u8>>>,
}

impl Reader {
    /// Opens a recording that has at least one complete frame. No frame is decoded yet.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let open = || {
            let mut chunks = Chunks::open(File::open(path)?)?;
            let index = Index::read(&mut chunks)?;
            let source = Mutex::new(Source { chunks, recent: HashMap::new() });
            Ok(Self { path: path.into(), index, source })
        };
        open().map_err(|cause: Cause| cause.at(path, None))
    }

    /// The recorded program's number for each frame. They rise.
    pub fn numbers(&self) -> &[u32] {
        &self.index.numbers
    }

    /// Whether the file was never finished or has lost its end, so that frames may be missing.
    pub fn is_cut_short(&self) -> bool {
        self.index.cut_at.is_some()
    }

    /// Decodes a frame, which passes [`Frame::check`].
    ///
    /// # Panics
    ///
    /// If `index` is not an index into [`Self::numbers`].
    pub fn frame(&self, index: usize) -> Result<Frame, Error> {
        let number = self.index.numbers[index];
        let mut source = self.source.lock().unwrap_or_else(PoisonError::into_inner);
        let frame = source.frame(number, self.index.places[index]);
        frame.map_err(|cause| cause.at(&self.path, Some(number)))
    }
}

impl Source {
    fn frame(&mut self, number: u32, at: u64) -> Result<Frame, Cause> {
        let Self { chunks, recent } = self;
        let header = chunks.referred(at, chunk::FRAME)?;
        if header.number != number {
            return Err(Cause::Damaged { at, how: "the index lists another frame here" });
        }
        check_size("commands", header.plain_bytes, limits::DESCRIPTION_BYTES)?;
        let description = Description::decode(&chunks.contents(header)?)?;

        let mut headers = HashMap::new();
        description.check_size(|at| {
            let header = chunks.referred(at, chunk::DATA)?;
            headers.insert(at, header);
            Ok(header.plain_bytes)
        })?;
        recent.retain(|at, _| headers.contains_key(at));
        description.into_frame(number, |at| {
            if let Some(bytes) = recent.get(&at) {
                return Ok(Arc::clone(bytes));
            }
            let bytes = Arc::new(chunks.contents(headers[&at])?);
            recent.insert(at, Arc::clone(&bytes));
            Ok(bytes)
        })
    }
}
