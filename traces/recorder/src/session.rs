//! What all devices of the process share: the frame count and the output file.

use crate::{Channel, Event, FrameEnd, Request};
use ash::vk;
use fragsim_format::Writer;
use fragsim_trace::Frame;
use std::collections::HashSet;

pub struct Session {
    pub channel: Channel,
    pub request: Request,
    /// The number of the frame that the program is drawing.
    pub frame: u32,
    pub has_swapchain: bool,
    /// The devices that have been given commands in this frame.
    pub busy_devices: HashSet<vk::Device>,
    writer: Option<Writer>,
}

impl Session {
    pub fn new(channel: Channel, request: Request) -> Self {
        channel.report(&Event::Loaded);
        Self {
            channel,
            request,
            frame: 0,
            has_swapchain: false,
            busy_devices: HashSet::new(),
            writer: None,
        }
    }

    pub fn is_wanted(&self) -> bool {
        self.request.frames.contains(&self.frame.into())
    }

    pub fn frame_end(&self) -> FrameEnd {
        let usual = if self.has_swapchain { FrameEnd::Present } else { FrameEnd::Readback };
        self.request.frame_end.unwrap_or(usual)
    }

    pub fn end_frame(&mut self) {
        self.channel.report(&Event::Ended(self.frame));
        self.frame += 1;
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
                self.request.frames = 0..0;
                return Ok(false);
            }
        };
        writer.add(frame)?;
        self.channel.report(&Event::Recorded(frame.into()));
        Ok(u64::from(frame.number) + 1 == self.request.frames.end)
    }
}
