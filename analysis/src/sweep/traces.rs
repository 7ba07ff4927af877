//! The distinct traces of a sweep, each loaded once for all of its points.

use super::key::Content;
use super::points::Point;
use crate::run::{self, LoadedTrace};
use crate::{Error, Result, parallel};
use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// Traces stay in memory from their check to their points until they take this much. The rest are
/// loaded a second time, so that memory does not grow with their number.
pub const KEPT_BYTES: usize = 256 << 20;

/// A trace with one choice of frames and settings.
pub struct SharedTrace<'a> {
    first_point: Point<'a>,
    pub content: Content,
    loaded: Mutex<Option<Arc<LoadedTrace>>>,
    users: AtomicUsize,
}

/// Loads the distinct traces of `points`. Also returns the index of each point's trace.
pub fn load_all<'a>(
    points: &[Point<'a>],
    kept_bytes: usize,
    jobs: NonZeroUsize,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<(Vec<SharedTrace<'a>>, Vec<usize>)> {
    let (mut first_points, mut known) = (Vec::new(), HashMap::new());
    let indices = points.iter().map(|point| {
        let trace = &point.trace.base;
        let frames = trace.frames.as_ref().map(|frames| &frames.0);
        *known.entry((&trace.path, frames, point.trace_settings())).or_insert_with(|| {
            first_points.push(*point);
            first_points.len() - 1
        })
    });
    let indices = indices.collect();
    let room = AtomicUsize::new(kept_bytes);
    let traces = parallel::map(&first_points, jobs, |&first_point| {
        let (loaded, content) = load(&first_point)?;
        let take_room = |room: usize| room.checked_sub(content.bytes);
        let is_kept = first_points.len() == 1
            || room.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take_room).is_ok();
        progress(1.0 / first_points.len() as f64);
        let loaded = Mutex::new(is_kept.then_some(loaded));
        Ok(SharedTrace { first_point, content, loaded, users: AtomicUsize::new(0) })
    })?;
    Ok((traces, indices))
}

impl SharedTrace<'_> {
    /// Announces one call of [`Self::take`].
    pub fn reserve(&self) {
        self.users.fetch_add(1, Ordering::Relaxed);
    }

    /// The trace, which is freed when the last point that reserved it is done.
    pub fn take(&self) -> Result<Arc<LoadedTrace>> {
        let mut slot = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let loaded = match slot.take() {
            Some(loaded) => loaded,
            None => {
                let (loaded, content) = load(&self.first_point)?;
                if content.hash != self.content.hash {
                    let cause = "it changed while the sweep ran; run the sweep again";
                    return Err(Error::at(self.first_point.trace.base.path.display(), cause));
                }
                loaded
            }
        };
        if self.users.fetch_sub(1, Ordering::Relaxed) > 1 {
            *slot = Some(loaded.clone());
        }
        Ok(loaded)
    }
}

fn load(point: &Point) -> Result<(Arc<LoadedTrace>, Content)> {
    let trace = &point.trace;
    let loaded =
        run::load_with(&trace.base.path, &point.trace_settings(), trace.base.frames.as_ref());
    let loaded = loaded.map_err(|error| {
        // The importers place a bad setting as the argument of `fragsim run` that would give it.
        let cause = error.to_string();
        let cause = cause.strip_prefix("--set ").unwrap_or(&cause);
        Error::at(&trace.place, format!("the trace `{}`: {cause}", trace.label))
    })?;
    let content = Content::of(&loaded.trace);
    Ok((Arc::new(loaded), content))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sweep::{file::SweepFile, points};

    #[test]
    fn traces_are_shared_and_those_past_the_budget_are_checked_when_loaded_again() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
        let triangle = |y| format!("v 0 0 0\nv 1 0 0\nv 0 {y} 0\nf 1 2 3");
        write("s.ron", r#"(traces: ["*.obj"], vary: {"core.count": [1, 2]})"#);
        for (kept_bytes, is_kept) in [(KEPT_BYTES, true), (0, false)] {
            ["a.obj", "b.obj"].into_iter().for_each(|name| write(name, &triangle(1)));
            let file = SweepFile::read(&folder.path().join("s.ron")).unwrap();
            let points = points::all(&file).unwrap();
            let (traces, indices) =
                load_all(&points, kept_bytes, NonZeroUsize::MIN, &drop).unwrap();
            assert_eq!(indices, [0, 0, 1, 1]);
            indices.iter().for_each(|&index| traces[index].reserve());

            let (first, second) = (traces[0].take().unwrap(), traces[0].take().unwrap());
            assert!(Arc::ptr_eq(&first, &second));
            assert_eq!(Arc::strong_count(&first), 2, "only the points still hold it");
            write("b.obj", &triangle(2));
            assert_eq!(traces[1].take().is_ok(), is_kept);
        }
    }
}
