//! Hashes of all that a result depends on: the trace's content, the config and the executable.

use crate::{Error, Result, config, output};
use blake3::{Hash, Hasher};
use fragsim_sim::Config;
use fragsim_trace::Trace;
use std::collections::HashMap;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

/// The program that is running.
pub struct Executable {
    pub path: PathBuf,
    pub hash: String,
}

impl Executable {
    pub fn current() -> Result<Self> {
        // This link outlasts a rebuild that replaces the file.
        let path = match cfg!(target_os = "linux") {
            true => Ok("/proc/self/exe".into()),
            false => std::env::current_exe(),
        };
        let hashed = path.and_then(|path| Ok(Self { hash: output::hash(&path)?, path }));
        hashed.map_err(|error| Error::at("cannot read fragsim's own executable", error))
    }
}

/// What a loaded trace holds.
#[derive(Clone, Copy)]
pub struct Content {
    pub hash: Hash,
    /// Roughly the memory that it takes.
    pub bytes: usize,
}

impl Content {
    /// Bulk data is hashed as it lies, and all else as its `Debug` text, so that no field can be
    /// forgotten. That text need only be stable for one executable.
    pub fn of(trace: &Trace) -> Self {
        let mut text = BufWriter::new(Hasher::new());
        // Frames share their bulk data.
        let mut blocks = HashMap::new();
        for frame in &trace.frames {
            let buffers = frame.buffers.iter().map(|buffer| &buffer.bytes[..]);
            let images = frame.images.iter().filter_map(|image| Some(&image.bytes.as_ref()?[..]));
            let shaders = frame.shaders.iter().map(|shader| bytemuck::cast_slice(&shader.spirv));
            let mut hash = |block: &[u8]| {
                *blocks.entry((block.as_ptr(), block.len())).or_insert_with(|| blake3::hash(block))
            };
            let hashes: Vec<_> = buffers.chain(images).chain(shaders).map(&mut hash).collect();

            let mut rest = frame.clone();
            rest.buffers.iter_mut().for_each(|buffer| buffer.bytes = Default::default());
            let images = rest.images.iter_mut().filter_map(|image| image.bytes.as_mut());
            images.for_each(|bytes| *bytes = Default::default());
            rest.shaders.iter_mut().for_each(|shader| shader.spirv = Default::default());
            write!(text, "{hashes:?}{rest:?}").expect("hashing cannot fail");
        }
        let hasher = text.into_inner().expect("hashing cannot fail");
        let bulk_bytes: usize = blocks.keys().map(|block| block.1).sum();
        Self { hash: hasher.finalize(), bytes: bulk_bytes + hasher.count() as usize }
    }
}

/// The hash of a point's config, and of its reference config if it has one.
pub fn of_configs<'a>(configs: impl IntoIterator<Item = &'a Config>) -> Result<Hash> {
    let text: Result<String> = configs.into_iter().map(config::to_ron).collect();
    Ok(blake3::hash(text?.as_bytes()))
}

/// The name of a point's result.
pub fn of_point(executable: &Executable, trace: Hash, configs: Hash) -> Hash {
    blake3::hash(format!("{} {trace} {configs}", executable.hash).as_bytes())
}
