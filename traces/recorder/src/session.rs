//! What all devices of the process share: the frame count and the output file.

use crate::{Channel, Event, FrameEnd, Request};
use ash::vk;
use fragsim_format::Writer;
use fragsim_trace::Frame;
use std::collections::HashSet;
use std::time::Instant;

/// Moves the program's clock on by a frame, and tells whether it had already gone further.
pub type StepClock = extern "C" fn() -> bool;

pub struct Session {
    pub channel: Channel,
    pub request: Request,
    /// The number of the frame that the program is drawing.
    pub frame: u32,
    pub has_swapchain: bool,
    /// The devices that have been given commands in this frame.
    pub busy_devices: HashSet<vk::Device>,
    writer: Option<Writer>,
    step_clock: Option<StepClock>,
    start: Instant,
    /// The frame that the selection counts as 0, once its time has come.
    origin: Option<u32>,
}

impl Session {
    pub fn new(channel: Channel, request: Request, step_clock: Option<StepClock>) -> Self {
        channel.report(&Event::Loaded);
        Self {
            origin: request.selection.after.is_zero().then_some(0),
            start: Instant::now(),
            step_clock,
            channel,
            request,
            frame: 0,
            has_swapchain: false,
            busy_devices: HashSet::new(),
            writer: None,
        }
    }

    /// A frame's number as the selection counts it.
    fn counted(&self, frame: u32) -> Option<u64> {
        frame.checked_sub(self.origin?).map(u64::from)
    }

    pub fn is_wanted(&self) -> bool {
        self.counted(self.frame).is_some_and(|frame| self.request.selection.contains(frame))
    }

    pub fn frame_end(&self) -> FrameEnd {
        let usual = if self.has_swapchain { FrameEnd::Present } else { FrameEnd::Readback };
        self.request.frame_end.unwrap_or(usual)
    }

    pub fn end_frame(&mut self) {
        self.channel.report(&Event::Ended(self.frame));
        let has_overrun = self.step_clock.is_some_and(|step| step());
        let first = self.request.selection.frames.start;
        if has_overrun && self.counted(self.frame).is_some_and(|frame| frame >= first) {
            self.channel.report(&Event::ClockOverran);
        }
        self.frame += 1;
        // A stepped clock lands just short of round times, so the nearest frame is taken.
        let elapsed = self.start.elapsed() + self.request.clock_step.unwrap_or_default() / 2;
        if self.origin.is_none() && elapsed >= self.request.selection.after {
            self.origin = Some(self.frame);
        }
        self.busy_devices.clear();
    }

    /// Writes a frame, and says whether it was the last one wanted.
    pub fn write(&mut self, frame: &Frame) -> Result<bool, fragsim_format::Error> {
        // The file is no longer the layer's once the command has ended.
        self.writer.take_if(|_| !self.channel.output.exists());
        let writer = match &mut self.writer {
            Some(writer) => writer,
            None if self.channel.claim() => {
                self.writer.insert(Writer::create(&self.channel.output)?)
            }
            None => {
                // That has happened, or another of the program's processes is being recorded.
                self.request.selection.frames = 0..0;
                return Ok(false);
            }
        };
        writer.add(frame)?;
        self.channel.report(&Event::Recorded(frame.into()));
        Ok(self.counted(frame.number).is_some_and(|it| self.request.selection.is_last(it)))
    }
}
