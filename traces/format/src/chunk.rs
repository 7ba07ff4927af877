//! The file's header, and the compressed and checksummed chunks that follow it.

use crate::{Cause, VERSION};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};

const MAGIC: [u8; 8] = *b"\x89FTRACE\n";
/// Where the first chunk starts: after the magic bytes and the version.
pub const FIRST: u64 = 12;
const HEADER_BYTES: usize = 32;
/// Fast enough that a recorded program barely waits.
const COMPRESSION_LEVEL: i32 = 3;

/// What a chunk holds.
pub type Kind = [u8; 4];
/// The bytes of a buffer, image or shader.
pub const DATA: Kind = *b"DATA";
/// A frame's description.
pub const FRAME: Kind = *b"FRAM";
/// Where each frame is.
pub const INDEX: Kind = *b"INDX";

/// The start of a chunk.
#[derive(Clone, Copy)]
pub struct Header {
    /// Where the chunk starts in the file.
    pub at: u64,
    pub kind: Kind,
    /// The frame's number in a [`FRAME`] chunk, and otherwise 0.
    pub number: u32,
    stored_bytes: u64,
    /// The size of the contents before compression.
    pub plain_bytes: u64,
    checksum: u32,
}

impl Header {
    /// Where the next chunk starts.
    pub fn end(&self) -> u64 {
        (self.at + HEADER_BYTES as u64).saturating_add(self.stored_bytes)
    }
}

/// The `N` bytes of `bytes` from `start`.
pub fn field<const N: usize>(bytes: &[u8], start: usize) -> [u8; N] {
    std::array::from_fn(|offset| bytes[start + offset])
}

/// An open recording.
pub struct Chunks {
    file: File,
    length: u64,
}

impl Chunks {
    /// Starts a recording in an empty file.
    pub fn create(file: File) -> Result<Self, Cause> {
        let mut chunks = Self { file, length: 0 };
        chunks.append_bytes(&[&MAGIC, &VERSION.to_le_bytes()])?;
        Ok(chunks)
    }

    /// Checks that the file is a recording, of a known version.
    pub fn open(file: File) -> Result<Self, Cause> {
        let mut start = Vec::new();
        (&file).take(FIRST).read_to_end(&mut start)?;
        if start.iter().zip(MAGIC).any(|(&found, wanted)| found != wanted) {
            return Err(Cause::NotARecording);
        }
        if start.len() < FIRST as usize {
            return Err(Cause::Truncated);
        }
        match u32::from_le_bytes(field(&start, MAGIC.len())) {
            0 => Err(Cause::Damaged { at: MAGIC.len() as u64, how: "its version is 0" }),
            1..=VERSION => Ok(Self { length: file.metadata()?.len(), file }),
            newer => Err(Cause::Newer(newer)),
        }
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    /// Drops all after the first `length` bytes.
    pub fn truncate(&mut self, length: u64) -> Result<(), Cause> {
        self.length = length;
        Ok(self.file.set_len(length)?)
    }

    /// Adds `parts` to the file. If that fails, the file ends where it did before.
    pub fn append_bytes(&mut self, parts: &[&[u8]]) -> Result<(), Cause> {
        self.file.seek(SeekFrom::Start(self.length))?;
        if let Err(error) = parts.iter().try_for_each(|part| self.file.write_all(part)) {
            self.truncate(self.length)?;
            return Err(error.into());
        }
        self.length += parts.iter().map(|part| part.len() as u64).sum::<u64>();
        Ok(())
    }

    /// Adds a chunk, and returns where it starts.
    pub fn append(&mut self, kind: Kind, number: u32, contents: &[u8]) -> Result<u64, Cause> {
        let stored = zstd::bulk::compress(contents, COMPRESSION_LEVEL)?;
        let header = [
            &kind[..],
            &number.to_le_bytes(),
            &(stored.len() as u64).to_le_bytes(),
            &(contents.len() as u64).to_le_bytes(),
            &crc32fast::hash(&stored).to_le_bytes(),
        ]
        .concat();
        let at = self.length;
        self.append_bytes(&[&header, &crc32fast::hash(&header).to_le_bytes(), &stored])?;
        Ok(at)
    }

    /// The `N` bytes from `at`, unless the file ends first.
    pub fn bytes<const N: usize>(&mut self, at: u64) -> Result<Option<[u8; N]>, Cause> {
        if at.saturating_add(N as u64) > self.length {
            return Ok(None);
        }
        let mut bytes = [0; N];
        self.file.seek(SeekFrom::Start(at))?;
        self.file.read_exact(&mut bytes)?;
        Ok(Some(bytes))
    }

    /// The header of the chunk at `at`, unless the file ends before the chunk does.
    pub fn header(&mut self, at: u64) -> Result<Option<Header>, Cause> {
        let Some(bytes) = self.bytes::<HEADER_BYTES>(at)? else { return Ok(None) };
        if crc32fast::hash(&bytes[..28]) != u32::from_le_bytes(field(&bytes, 28)) {
            return Err(Cause::Damaged { at, how: "a chunk's header fails its checksum" });
        }
        let header = Header {
            at,
            kind: field(&bytes, 0),
            number: u32::from_le_bytes(field(&bytes, 4)),
            stored_bytes: u64::from_le_bytes(field(&bytes, 8)),
            plain_bytes: u64::from_le_bytes(field(&bytes, 16)),
            checksum: u32::from_le_bytes(field(&bytes, 24)),
        };
        Ok((header.end() <= self.length).then_some(header))
    }

    /// The header of a chunk that another part of the file refers to.
    pub fn referred(&mut self, at: u64, kind: Kind) -> Result<Header, Cause> {
        let found = self.header(at)?.filter(|header| header.kind == kind);
        found.ok_or(Cause::Damaged { at, how: "a chunk that should start here is missing" })
    }

    /// The contents of a chunk. The caller has held [`Header::plain_bytes`] to a limit.
    pub fn contents(&mut self, header: Header) -> Result<Vec<u8>, Cause> {
        let damaged = |how| Cause::Damaged { at: header.at, how };
        // Zstandard grows nothing by this much, so the limit also holds for the stored bytes.
        if header.stored_bytes > header.plain_bytes + header.plain_bytes / 64 + 1024 {
            return Err(damaged("a chunk is larger than its contents"));
        }
        let mut stored = vec![0; header.stored_bytes as usize];
        self.file.seek(SeekFrom::Start(header.at + HEADER_BYTES as u64))?;
        self.file.read_exact(&mut stored)?;
        if crc32fast::hash(&stored) != header.checksum {
            return Err(damaged("a chunk fails its checksum"));
        }
        let mut contents = Vec::new();
        contents.try_reserve_exact(header.plain_bytes as usize).map_err(std::io::Error::from)?;
        match zstd::bulk::Decompressor::new()?.decompress_to_buffer(&stored, &mut contents) {
            Ok(length) if length as u64 == header.plain_bytes => Ok(contents),
            _ => Err(damaged("a chunk does not decompress to its stated size")),
        }
    }
}
