//! Times the draws of a scene, without its clear.

use super::{Gpu, Snapshot, Work, renderer::Renderer};
use crate::{Error, Result, table};
use fragsim_trace::{Attachment, Command, Frame, Pass};
use image::RgbaImage;
use std::num::NonZeroU32;

/// What a device did on one scene.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// The draws and their resolve.
    pub work: Work,
    /// The colour target, with its samples averaged.
    pub picture: RgbaImage,
}

impl Measurement {
    /// The columns of [`Self::row`].
    pub fn columns() -> Vec<&'static str> {
        [&["scene"][..], &Work::COLUMNS].concat()
    }

    /// A row for a table of measurements, with the median time or else the best.
    pub fn row(&self, scene: &str, best: bool) -> Vec<String> {
        [vec![table::text_cell(scene)], self.work.cells(best)].concat()
    }
}

impl Gpu {
    /// Times the frame of a scene `repeats` times, after as many to warm clocks and caches.
    pub fn measure(&self, frame: &Frame, repeats: NonZeroU32) -> Result<Measurement> {
        frame.check().map_err(Error::new)?;
        let [Command::Pass(pass)] = &frame.commands[..] else {
            return Err(Error::new("a scene of anything but one pass cannot be measured"));
        };
        let mut frame =
            Frame { commands: split_clear(pass).map(Command::Pass).into(), ..frame.clone() };
        let snapshot = Snapshot::of_picture(&mut frame)
            .ok_or_else(|| Error::new("the scene shows nothing"))?;
        let renderer = Renderer::new(self, &frame)?;
        let times = renderer.warm_times(2, repeats)?.iter().map(|repeat| repeat[1]).collect();
        let work = Work::new(times, self.counts(&renderer)?.pop());
        Ok(Measurement { work, picture: snapshot.picture(&renderer.download(snapshot.buffer)?) })
    }
}

/// The clear becomes a pass of its own, so that the clock can start after it.
fn split_clear(pass: &Pass) -> [Pass; 2] {
    fn split<Value>(clear: &mut Attachment<Value>, draws: &mut Attachment<Value>) {
        (clear.store, clear.resolve) = (true, None);
        draws.store |= draws.resolve.is_none();
        draws.clear = None;
    }
    let (mut clear, mut draws) = (pass.clone(), pass.clone());
    clear.draws.clear();
    clear.colors.iter_mut().zip(&mut draws.colors).for_each(|(clear, draws)| split(clear, draws));
    (clear.depth_stencil.iter_mut().zip(&mut draws.depth_stencil))
        .for_each(|(clear, draws)| split(clear, draws));
    [clear, draws]
}
