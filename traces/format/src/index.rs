//! Where each frame lies: listed at the end of a finished file, and found by a walk in any other.

use crate::chunk::{self, Chunks, field};
use crate::error::check_size;
use crate::{Cause, limits};

const END_MAGIC: [u8; 8] = *b"FTRC-END";
/// The place of the index, then [`END_MAGIC`].
const TRAILER_BYTES: usize = 16;
/// A frame's number, then its place.
const ENTRY_BYTES: usize = 12;

/// The frames of a file, in order.
#[derive(Default)]
pub struct Index {
    pub numbers: Vec<u32>,
    /// Where each frame's chunk starts.
    pub places: Vec<u64>,
    /// Where the last complete frame ends, if the file was never finished.
    pub cut_at: Option<u64>,
}

impl Index {
    /// Checks that a frame of this number may come next.
    pub fn admit(&self, number: u32) -> Result<(), Cause> {
        let fault = match self.numbers.last() {
            Some(&last) if last >= number => {
                format!("frame {number} follows frame {last}, but the numbers must rise")
            }
            _ if self.numbers.len() == limits::FRAMES => {
                format!("the recording passes the limit of {} frames", limits::FRAMES)
            }
            _ => return Ok(()),
        };
        Err(Cause::Invalid(fault))
    }

    pub fn push(&mut self, number: u32, place: u64) -> Result<(), Cause> {
        self.admit(number)?;
        self.numbers.push(number);
        self.places.push(place);
        Ok(())
    }

    /// Ends the file with the index.
    pub fn write(&self, chunks: &mut Chunks) -> Result<(), Cause> {
        self.require_frames()?;
        let mut entries = Vec::new();
        for (number, place) in self.numbers.iter().zip(&self.places) {
            entries.extend(number.to_le_bytes());
            entries.extend(place.to_le_bytes());
        }
        let at = chunks.append(chunk::INDEX, 0, &entries)?;
        chunks.append_bytes(&[&at.to_le_bytes(), &END_MAGIC])
    }

    /// Finds at least one frame.
    pub fn read(chunks: &mut Chunks) -> Result<Self, Cause> {
        let trailer_at = chunks.length().saturating_sub(TRAILER_BYTES as u64);
        let index = match chunks.bytes::<TRAILER_BYTES>(trailer_at)? {
            Some(trailer) if trailer.ends_with(&END_MAGIC) => {
                Self::read_listed(chunks, u64::from_le_bytes(field(&trailer, 0)), trailer_at)?
            }
            _ => Self::walk(chunks)?,
        };
        index.require_frames()?;
        Ok(index)
    }

    fn require_frames(&self) -> Result<(), Cause> {
        match (self.numbers.is_empty(), self.cut_at) {
            (false, _) => Ok(()),
            (true, Some(_)) => Err(Cause::Truncated),
            (true, None) => Err(Cause::Invalid("the recording has no frames".into())),
        }
    }

    fn read_listed(chunks: &mut Chunks, at: u64, trailer_at: u64) -> Result<Self, Cause> {
        let header = chunks.header(at)?.filter(|header| {
            let is_whole = header.plain_bytes.is_multiple_of(ENTRY_BYTES as u64);
            header.kind == chunk::INDEX && header.end() == trailer_at && is_whole
        });
        let how = "the trailer does not lead to the index";
        let header = header.ok_or(Cause::Damaged { at: trailer_at, how })?;
        check_size("index", header.plain_bytes, (limits::FRAMES * ENTRY_BYTES) as u64)?;
        let mut index = Self::default();
        for entry in chunks.contents(header)?.chunks(ENTRY_BYTES) {
            index.push(u32::from_le_bytes(field(entry, 0)), u64::from_le_bytes(field(entry, 4)))?;
        }
        Ok(index)
    }

    fn walk(chunks: &mut Chunks) -> Result<Self, Cause> {
        let mut index = Self { cut_at: Some(chunk::FIRST), ..Self::default() };
        let mut at = chunk::FIRST;
        // After a power cut, a file may end in zeros that were never written.
        while chunks.bytes::<8>(at)? != Some([0; 8])
            && let Some(header) = chunks.header(at)?
        {
            match header.kind {
                chunk::DATA => {}
                chunk::FRAME => {
                    index.push(header.number, at)?;
                    index.cut_at = Some(header.end());
                }
                chunk::INDEX if chunks.bytes::<TRAILER_BYTES>(header.end())?.is_none() => break,
                chunk::INDEX => {
                    let how = "the file does not end with its trailer";
                    return Err(Cause::Damaged { at: header.end(), how });
                }
                _ => return Err(Cause::Damaged { at, how: "a chunk is of no known kind" }),
            }
            at = header.end();
        }
        Ok(index)
    }
}
