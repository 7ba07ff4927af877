//! Spares an OpenGL window's depth buffer the stores that nothing reads.
//!
//! Swapping buffers leaves depth and stencil undefined, so a native driver keeps them on chip. Zink
//! asks Vulkan to store them all the same.

use super::references::{Reference, draw_references, transfer_references};
use fragsim_trace::{Command, Frame, ImageId, Pass};

/// The frame's picture must be a window's.
pub fn discard_window_depth(frame: &mut Frame) {
    let Some(window) = frame.picture else { return };
    let to_window = frame.passes().filter(|pass| pass.images().any(|part| part == window));
    let mut depths =
        Vec::from_iter(to_window.filter_map(|it| Some(it.depth_stencil.as_ref()?.target.image)));
    depths.dedup();
    for image in depths {
        discard(frame, image);
    }
}

fn discard(frame: &mut Frame, image: ImageId) {
    let [width, height, _] = frame.images[image.0].size;
    // A program that reads the last frame's depth will read this one's too.
    let mut is_live = frame.images[image.0].bytes.is_some();
    for command in frame.commands.iter_mut().rev() {
        if let Command::Pass(Pass { size, depth_stencil: Some(depth), .. }) = command
            && depth.target.image == image
        {
            depth.store &= is_live;
            is_live = depth.clear.is_none() || is_live && *size != [width, height];
        }
        let mut visit =
            |it: Reference| is_live |= matches!(it, Reference::Image(id) if *id == image);
        match command {
            Command::Pass(pass) => {
                pass.draws.iter_mut().for_each(|draw| draw_references(draw, &mut visit));
            }
            Command::Transfer(transfer) => transfer_references(transfer, &mut visit),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fragsim_trace::*;

    /// `c` is a pass that clears depth, `l` one that loads it, and `r` a copy from it.
    fn stores(commands: &str, has_earlier_depth: bool) -> Vec<bool> {
        let mut frame = Frame::default();
        let color = frame.add_image(Image::target(Format::RGBA8, [4, 4], 1));
        let shape = Image::target(Format::DEPTH32_FLOAT, [4, 4], 1);
        let bytes = has_earlier_depth.then(|| vec![0; 64].into());
        let [depth, copy] = [bytes, None].map(|bytes| frame.add_image(Image { bytes, ..shape }));
        let [from, to] = [depth, copy].map(|image| Region::whole(image.into(), &shape));
        let far = DepthStencilValue { depth: 1.0, stencil: 0 };
        frame.commands.extend(commands.chars().map(|command| match command {
            'r' => Command::Transfer(Transfer::CopyImage { from, to, aspect: Aspect::All }),
            _ => Command::Pass(Pass {
                size: [4, 4],
                colors: vec![Attachment::new(color, None)],
                depth_stencil: Some(Attachment::new(depth, (command == 'c').then_some(far))),
                ..Pass::default()
            }),
        }));
        frame.picture = Some(color.into());
        discard_window_depth(&mut frame);
        frame.passes().map(|pass| pass.depth_stencil.as_ref().unwrap().store).collect()
    }

    #[test]
    fn depth_is_stored_only_for_a_reader() {
        assert_eq!(stores("clc", false), [true, false, false]);
        assert_eq!(stores("crc", false), [true, false]);
        assert_eq!(stores("lc", true), [false, true]);
    }
}
