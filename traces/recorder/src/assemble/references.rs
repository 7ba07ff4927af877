//! Every handle in a command.

use fragsim_trace::{Attachment, BufferRange, Command, ImageId, Resource, ShaderId, Transfer};

pub enum Reference<'a> {
    /// Memory whose contents matter.
    Source(&'a mut BufferRange),
    /// Memory that is overwritten.
    Destination(&'a mut BufferRange),
    Image(&'a mut ImageId),
    Shader(&'a mut ShaderId),
}

use Reference::{Destination, Image, Shader, Source};

pub fn references(command: &mut Command, visit: &mut dyn FnMut(Reference)) {
    let pass = match command {
        Command::Pass(pass) => pass,
        Command::Transfer(transfer) => return transfer_references(transfer, visit),
    };
    pass.colors.iter_mut().for_each(|color| attachment_references(color, visit));
    pass.depth_stencil.iter_mut().for_each(|depth| attachment_references(depth, visit));
    for draw in &mut pass.draws {
        visit(Shader(&mut draw.vertex_shader));
        draw.fragment_shader.iter_mut().for_each(|shader| visit(Shader(shader)));
        draw_references(draw, visit);
    }
}

/// All but its shaders.
pub fn draw_references(draw: &mut fragsim_trace::Draw, visit: &mut dyn FnMut(Reference)) {
    draw.geometry.indices.iter_mut().for_each(|indices| visit(Source(&mut indices.range)));
    draw.geometry.attributes.iter_mut().for_each(|attribute| visit(Source(&mut attribute.range)));
    for binding in &mut draw.bindings {
        match &mut binding.resource {
            Resource::Buffer(range) | Resource::Texels(range, _) => visit(Source(range)),
            Resource::Texture(view, _) | Resource::Image(view) => {
                visit(Image(&mut view.first.image))
            }
            Resource::Sampler(_) => {}
        }
    }
}

fn attachment_references<Value>(it: &mut Attachment<Value>, visit: &mut dyn FnMut(Reference)) {
    visit(Image(&mut it.target.image));
    it.resolve.iter_mut().for_each(|resolve| visit(Image(&mut resolve.image)));
}

pub fn transfer_references(transfer: &mut Transfer, visit: &mut dyn FnMut(Reference)) {
    let [from, to] = match transfer {
        Transfer::CopyBuffer { from, to } => [Source(from), Destination(to)],
        Transfer::CopyImage { from, to, .. } | Transfer::Blit { from, to, .. } => {
            [Image(&mut from.part.image), Image(&mut to.part.image)]
        }
        Transfer::Upload { from, to, .. } => [Source(&mut from.range), Image(&mut to.part.image)],
        // It leaves the gaps between its rows alone.
        Transfer::Download { from, to, .. } => [Image(&mut from.part.image), Source(&mut to.range)],
        Transfer::Clear { to, .. } => return visit(Image(&mut to.part.image)),
    };
    visit(from);
    visit(to);
}
