//! The output file, which appears only once it holds frames and replaces only a recording.

use crate::{Error, Result};
use fragsim_format::{Cause, Reader};
use std::path::{Path, PathBuf};
use std::{fs, io};
use tempfile::TempDir;

pub struct Destination {
    path: PathBuf,
    /// Beside the file, so that the draft can be renamed.
    drafts: TempDir,
}

/// A temporary folder that no other user can enter.
pub fn private_folder(parent: &Path, prefix: &str) -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(prefix).tempdir_in(parent)
}

fn check_replaceable(path: &Path) -> Result<()> {
    let Ok(metadata) = fs::metadata(path) else { return Ok(()) };
    let is_foreign = || {
        Reader::open(path)
            .is_err_and(|error| matches!(error.cause, Cause::NotARecording | Cause::Io(_)))
    };
    if !metadata.is_file() || metadata.len() > 0 && is_foreign() {
        return Err(Error::at(
            path.display(),
            "this exists and is not a recording, so it is left alone",
        ));
    }
    Ok(())
}

impl Destination {
    /// Makes sure, before the program starts, that the file can be written.
    pub fn claim(path: &Path) -> Result<Self> {
        if !crate::trace::is_recording(path) {
            return Err(Error::at(path.display(), "the name of a recording must end in .ftrace"));
        }
        check_replaceable(path)?;
        let folder = path.parent().unwrap_or(path);
        let drafts =
            fs::create_dir_all(folder).and_then(|()| private_folder(folder, ".fragsim-recording-"));
        Ok(Self {
            path: path.into(),
            drafts: drafts.map_err(|error| Error::unwritable(path, error))?,
        })
    }

    /// Where the layer writes.
    pub fn draft(&self) -> PathBuf {
        self.drafts.path().join("draft.ftrace")
    }

    pub fn finish(&self) -> Result<()> {
        fragsim_format::finish(self.draft())
            .map_err(|error| Error::at(self.path.display(), error.cause))?;
        check_replaceable(&self.path)?;
        self.publish(&self.path)
    }

    /// Saves the frames of a failed attempt under a name that no file has, and returns it.
    pub fn keep_part(self) -> Result<PathBuf> {
        let others = (1..).map(|count| self.path.with_extension(format!("part-{count}.ftrace")));
        let mut names = [self.path.clone()].into_iter().chain(others);
        let free =
            names.find(|name| name.symlink_metadata().is_err()).expect("the names never end");
        self.publish(&free).map(|()| free)
    }

    fn publish(&self, path: &Path) -> Result<()> {
        fs::rename(self.draft(), path).map_err(|error| Error::unwritable(path, error))
    }
}
