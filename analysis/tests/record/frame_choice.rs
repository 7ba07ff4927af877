//! Which frames are kept, what the program's clock says in them, and what they share.
#![expect(unsafe_code, reason = "Vulkan is a foreign interface")]

use crate::tour::gpu::*;
use crate::{common::Workspace, frames, is_the_program, output, record_self};
use ash::vk::{self, BufferUsageFlags as BufferUse, ImageLayout as Layout, ImageUsageFlags as Use};
use fragsim_trace::{Command, Frame, Transfer};
use std::thread::sleep;
use std::time::{Duration, Instant};

/// Clears two images by turns, to the time in seconds, for ever. Each frame also copies the next
/// 256 bytes of one buffer. `pace` gets the time at which a frame was drawn.
fn tick(pace: impl Fn(Instant)) -> ! {
    unsafe {
        let gpu = Gpu::open();
        let images =
            [(); 2].map(|()| gpu.image(square(COLOR, SIDE, Use::TRANSFER_SRC | Use::TRANSFER_DST)));
        let from = gpu.buffer(BufferUse::TRANSFER_SRC, &[0u8; 1024]);
        let to = gpu.buffer(BufferUse::TRANSFER_DST, &[0u8; 256]);
        let (start, mut frame) = (Instant::now(), 0);
        loop {
            let (image, now) = (images[frame % 2], Instant::now());
            let time = vk::ClearColorValue { float32: [(now - start).as_secs_f32(); 4] };
            let part = vk::BufferCopy::default().src_offset(frame as u64 % 4 * 256).size(256);
            gpu.run(gpu.record(None, |buffer| {
                gpu.barrier(buffer, &[(image, Layout::UNDEFINED, Layout::GENERAL)]);
                let (device, all) = (&gpu.device, [image.range]);
                device.cmd_clear_color_image(buffer, image.handle, Layout::GENERAL, &time, &all);
                device.cmd_copy_buffer(buffer, from, to, &[part]);
                gpu.read_back(buffer, image);
            }));
            pace(now);
            frame += 1;
        }
    }
}

fn record(options: &str) -> (String, Vec<Frame>) {
    let workspace = Workspace::new();
    let text =
        output(&mut record_self(&workspace, &format!("--out a.ftrace --timeout 60 {options}")));
    (text, frames(&workspace, "a.ftrace"))
}

fn numbers(frames: &[Frame]) -> Vec<u32> {
    frames.iter().map(|frame| frame.number).collect()
}

/// From each frame to the next, by the program's clock.
fn milliseconds(frames: &[Frame]) -> Vec<f32> {
    let time = |frame: &Frame| match frame.commands[0] {
        Command::Transfer(Transfer::Clear { value, .. }) => value[0],
        _ => panic!("a clear"),
    };
    frames.windows(2).map(|pair| (1000.0 * (time(&pair[1]) - time(&pair[0]))).round()).collect()
}

#[test]
#[ignore = "needs lavapipe"]
fn a_slow_program_moves_by_the_rate_asked_for() {
    if is_the_program() {
        tick(|_| sleep(Duration::from_millis(30)));
    }
    let (text, frames) = record("--fps 100 --frames 2..10 --every 3");
    assert_eq!((numbers(&frames), milliseconds(&frames)), (vec![2, 5, 8], vec![30.0, 30.0]));
    assert!(!text.contains("ended before") && !text.contains("waited"), "{text}");

    let (_, frames) = record("--fps 100 --after 0.08 --frames 1..3");
    assert_eq!(numbers(&frames), [9, 10]);

    let (_, frames) = record("--every 2");
    assert_eq!(numbers(&frames), Vec::from_iter((0..20).step_by(2)));
    assert!(milliseconds(&frames).iter().all(|&it| it >= 60.0), "the clock is left alone");
}

#[test]
#[ignore = "needs lavapipe"]
fn a_program_that_waits_for_its_clock_goes_on() {
    if is_the_program() {
        tick(|drawn| {
            while drawn.elapsed() < Duration::from_millis(50) {
                sleep(Duration::from_millis(5));
            }
        });
    }
    let (text, frames) = record("--fps 10 --frames 1..4");
    assert!(milliseconds(&frames) == [100.0, 100.0] && !text.contains("waited"), "{text}");
    let (text, _) = record("--fps 100 --frames 1..4");
    assert!(text.contains("In 3 frames the program waited for its clock"), "{text}");
}

#[test]
#[ignore = "needs lavapipe"]
fn images_and_buffers_keep_their_identity() {
    if is_the_program() {
        tick(|_| {});
    }
    let (_, frames) = record("--frames 0..3");
    let [first, second, third] = [0, 1, 2].map(|at| &frames[at].identities);
    assert_eq!((first.images.len(), &first.images), (1, &third.images));
    assert_ne!(first.images, second.images);
    let sources = [first, second, third].map(|it| it.buffers[0]);
    assert_eq!(sources.map(|it| it.offset), [0, 256, 512]);
    assert_eq!(sources.map(|it| it.allocation), [sources[0].allocation; 3]);
    assert_eq!(first.buffers[1], second.buffers[1]);
    assert_ne!(first.buffers[2], second.buffers[2], "each frame is read back into a new buffer");
}
