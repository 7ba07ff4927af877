//! Passes: their attachments, clears and resolves.

use super::outputs::{ColorSlot, skipped_outputs};
use super::usage::Access;
use super::{Call, Step, Translator};
use crate::program::{ClearValue, ImageObject, Rendering, Target, ViewIn, aspect};
use crate::{Supported, refuse};
use ash::vk::{self, AttachmentLoadOp as Load, ImageAspectFlags as Aspects, RenderingFlags};
use fragsim_trace::*;
use std::sync::Arc;

/// The pass being translated. Barriers and clears may split it into several of the model's.
pub struct OpenPass {
    is_suspending: bool,
    /// How many of the open labels are from before it began.
    pub label_depth: usize,
    pub area: Rect,
    /// The colour attachments in the order of their outputs, and then any of depth and stencil.
    pub attachments: Supported<Vec<Bound>>,
    pub pass: Pass,
    pub calls: Vec<Call>,
}

/// An attachment of the open pass.
#[derive(Clone)]
pub struct Bound {
    image: Arc<ImageObject>,
    layout: vk::ImageLayout,
    part: Subresource,
    /// The image's own format, and the one that the pass sees.
    formats: [Format; 2],
    /// `None` for depth and stencil.
    pub color: Option<ColorSlot>,
    /// The aspects that the pass has, each with what the program asked for.
    aspects: Vec<(Aspects, Target)>,
    /// What the next of the model's passes starts from.
    clear: Option<ClearValue>,
}

impl Bound {
    pub fn has(&self, aspect: Aspects) -> bool {
        self.aspects.iter().any(|&(own, _)| own == aspect)
    }

    pub fn format(&self) -> Format {
        self.formats[1]
    }

    fn region(&self, Rect { corner: [x, y], size: [width, height] }: Rect) -> Region {
        Region { part: self.part, corner: [x, y, 0], size: [width, height, 1] }
    }

    fn attachment<Value>(&self, value: impl Fn(ClearValue) -> Value) -> Attachment<Value> {
        let [own, seen] = self.formats;
        let format = (seen != own).then_some(seen);
        Attachment { format, ..Attachment::new(self.part, self.clear.map(value)) }
    }
}

pub fn rect(vk::Rect2D { offset, extent }: vk::Rect2D) -> Rect {
    let corner = [offset.x, offset.y].map(|at| at.max(0).cast_unsigned());
    Rect { corner, size: [extent.width, extent.height] }
}

pub fn intersection(a: Rect, b: Rect) -> Rect {
    let corner = [0, 1].map(|axis| a.corner[axis].max(b.corner[axis]));
    let end = |rect: Rect, axis: usize| rect.corner[axis].saturating_add(rect.size[axis]);
    let size = [0, 1].map(|axis| end(a, axis).min(end(b, axis)).saturating_sub(corner[axis]));
    if size.contains(&0) { Rect::default() } else { Rect { corner, size } }
}

/// The stencil value of a clear.
pub fn stencil(value: ClearValue) -> u8 {
    value[1].to_bits() as u8
}

/// `old` with some aspects set from `new`.
fn merged(old: ClearValue, aspects: Aspects, new: ClearValue) -> ClearValue {
    let pick = |aspect, at: usize| if aspects.contains(aspect) { new[at] } else { old[at] };
    if aspects.contains(Aspects::COLOR) {
        new
    } else {
        [pick(Aspects::DEPTH, 0), pick(Aspects::STENCIL, 1), 0.0, 0.0]
    }
}

impl Translator<'_> {
    fn bound(&self, ViewIn(view, layout): ViewIn, color: Option<ColorSlot>) -> Supported<Bound> {
        let object = self.context.objects.views.get(&view).ok_or("a destroyed image view")?;
        let (view, own) = (object.view.clone()?, object.image.shape()?.format);
        let formats = [own, view.format.unwrap_or(own)];
        if let Some(format) = formats.iter().find(|format| !format.is_drawable()) {
            return Err(format!("drawing into the format {format:?}"));
        }
        let (image, aspects) = (object.image.clone(), Vec::new());
        Ok(Bound { image, layout, part: view.first, formats, color, aspects, clear: None })
    }

    fn attachments(&self, rendering: &Rendering) -> Supported<Vec<Bound>> {
        rendering.supported.clone()?;
        refuse([(rendering.colors.len() > limits::COLOR_ATTACHMENTS, "so many attachments")])?;
        let mut attachments = Vec::new();
        for (index, target) in (0..).zip(&rendering.colors) {
            let Some(target) = *target else { continue };
            let bound = self.bound(target.view, Some(ColorSlot::new(index)))?;
            attachments.push(Bound { aspects: vec![(Aspects::COLOR, target)], ..bound });
        }
        if let Some(target) = rendering.depth.or(rendering.stencil) {
            let bound = self.bound(target.view, None)?;
            let depth = rendering.depth.filter(|_| bound.format().has_depth());
            let stencil = rendering.stencil.filter(|_| bound.format().has_stencil());
            let aspects = [Some(Aspects::DEPTH).zip(depth), Some(Aspects::STENCIL).zip(stencil)];
            attachments.push(Bound { aspects: aspects.into_iter().flatten().collect(), ..bound });
        }
        for (at, bound) in attachments.iter().enumerate() {
            let samples = |bound: &Bound| bound.image.description.samples;
            refuse([
                (samples(bound) != samples(&attachments[0]), "mixed sample counts"),
                (attachments[..at].iter().any(|it| it.part == bound.part), "a repeated attachment"),
            ])?;
        }
        Ok(attachments)
    }

    pub(super) fn begin_pass(&mut self, rendering: &Rendering) {
        let is_suspending = rendering.flags.contains(RenderingFlags::SUSPENDING);
        if let Some(open) = &mut self.pass
            && rendering.flags.contains(RenderingFlags::RESUMING)
        {
            open.is_suspending = is_suspending;
            return self.map_outputs(&[]);
        }
        let (area, attachments) = (rect(rendering.area), self.attachments(rendering));
        let bounds = attachments.clone().unwrap_or_default();
        let pass = Pass {
            name: self.labels.open.join(" / "),
            size: [0, 1].map(|axis| (area.corner[axis] + area.size[axis]).max(1)),
            samples: bounds.first().map_or(1, |bound| bound.image.description.samples),
            ..Pass::default()
        };
        let label_depth = self.labels.open.len();
        self.pass = Some(OpenPass {
            is_suspending,
            label_depth,
            area,
            attachments,
            pass,
            calls: Vec::new(),
        });

        for (index, bound) in bounds.iter().enumerate() {
            self.work.usage.images.insert(bound.image.id, bound.image.clone());
            let with = |load| bound.aspects.iter().filter(move |(_, target)| target.load == load);
            let (mut cleared, mut value) = (Aspects::empty(), ClearValue::default());
            for &(aspect, target) in with(Load::CLEAR) {
                (cleared, value) = (cleared | aspect, merged(value, aspect, target.clear));
            }
            // Undefined contents are never loaded. Zeros stand for them where a clear is free.
            let unloaded = with(Load::DONT_CARE).fold(cleared, |all, &(aspect, _)| all | aspect);
            if area.corner == [0; 2] && aspect(bound.format(), unloaded) == Aspect::All {
                cleared = unloaded;
            }
            self.clear(index, cleared, value, area);
        }
    }

    pub(super) fn clear_attachment(
        &mut self,
        aspects: Aspects,
        color_index: u32,
        value: ClearValue,
        area: vk::Rect2D,
    ) {
        let Some(open) = &self.pass else { return };
        let bounds = match &open.attachments {
            Ok(_) if self.state.is_conditional => Err("conditional rendering".into()),
            attachments => attachments.clone(),
        };
        let bounds = match bounds {
            Ok(bounds) => bounds,
            Err(cause) => return self.omit("vkCmdClearAttachments", cause),
        };
        let color = aspects.contains(Aspects::COLOR).then_some(color_index);
        if let Some(index) = bounds.iter().position(|it| it.color.map(|it| it.index) == color) {
            let own = bounds[index].aspects.iter().fold(Aspects::empty(), |all, it| all | it.0);
            self.clear(index, aspects & own, value, intersection(rect(area), open.area));
        }
    }

    fn open_attachment(&mut self, index: usize) -> Option<&mut Bound> {
        self.pass.as_mut()?.attachments.as_mut().ok()?.get_mut(index)
    }

    fn clear(
        &mut self,
        index: usize,
        aspects: Aspects,
        value: ClearValue,
        area: Rect,
    ) -> Option<()> {
        if aspects.is_empty() || area.size.contains(&0) {
            return None;
        }
        self.split_pass();
        let fills_pass = area == Rect { corner: [0; 2], size: self.pass.as_ref()?.pass.size };
        let bound = self.open_attachment(index)?.clone();
        let (region, aspect) = (bound.region(area), aspect(bound.format(), aspects));
        self.use_region(&bound.image, bound.layout, (region, aspect), Access::Overwrite);
        let mut value = merged(bound.clear.unwrap_or_default(), aspects, value);
        if fills_pass && (aspect == Aspect::All || bound.clear.is_some()) {
            self.open_attachment(index)?.clear = Some(value);
            return Some(());
        }
        if bound.clear.is_some() {
            self.emit_pass(|_| {});
        }
        if let [own, seen] = bound.formats
            && own != seen
        {
            let mut texel = vec![0; seen.bytes()];
            seen.encode(value, &mut texel);
            value = own.decode(&texel);
        }
        let clear = Transfer::Clear { to: region, value, stencil: stencil(value), aspect };
        self.work.steps.push(Step::Transfer(clear));
        Some(())
    }

    /// Notes that a draw reads and writes these aspects of the attachments.
    pub(super) fn use_attachments(&mut self, bounds: &[Bound], aspects: Aspects) {
        for bound in bounds {
            for &(own, _) in bound.aspects.iter().filter(|(own, _)| aspects.contains(*own)) {
                let what = (bound.region(Rect::default()), aspect(bound.format(), own));
                self.use_region(&bound.image, bound.layout, what, Access::Modify);
            }
        }
    }

    /// Lets later commands see what the draws so far have done.
    pub(super) fn split_pass(&mut self) {
        if self.pass.as_ref().is_some_and(|open| !open.calls.is_empty()) {
            self.emit_pass(|_| {});
        }
    }

    /// Emits the clears and draws so far, unless `finish` still leaves it nothing to do.
    fn emit_pass(&mut self, finish: impl FnOnce(&mut Pass)) {
        let Some(open) = &mut self.pass else { return };
        let (mut pass, calls) = (open.pass.clone(), std::mem::take(&mut open.calls));
        pass.skipped_outputs = open.attachments.as_deref().map_or(0, skipped_outputs);
        let mut has_work = !calls.is_empty();
        for bound in open.attachments.iter_mut().flatten() {
            if bound.color.is_some() {
                pass.colors.push(bound.attachment(|color| color));
            } else {
                let value =
                    |it: ClearValue| DepthStencilValue { depth: it[0], stencil: stencil(it) };
                pass.depth_stencil = Some(bound.attachment(value));
            }
            has_work |= bound.clear.take().is_some();
        }
        finish(&mut pass);
        has_work |= pass.colors.iter().any(|color| color.resolve.is_some())
            || pass.depth_stencil.as_ref().is_some_and(|depth| depth.resolve.is_some());
        if has_work {
            self.work.steps.push(Step::Pass(pass, calls));
        }
    }

    pub(super) fn end_pass(&mut self) {
        let Some(open) = self.pass.as_ref().filter(|open| !open.is_suspending) else { return };
        let (area, bounds) = (open.area, open.attachments.clone());
        if let Err(cause) = &bounds
            && open.calls.is_empty()
        {
            self.omit("a pass with no draws", cause.clone());
        }
        let (mut endings, mut blits) = (Vec::new(), Vec::new());
        for bound in bounds.iter().flatten() {
            let resolves = self.resolves(bound, area).unwrap_or_else(|cause| {
                self.omit("a resolve", cause);
                Vec::new()
            });
            let is_stored = |(_, it): &(_, Target)| it.store == vk::AttachmentStoreOp::STORE;
            let store = bound.aspects.iter().any(is_stored);
            endings.push(match resolves[..] {
                [(to, Aspect::All)] if area.corner == [0; 2] => (store, Some(to.part)),
                _ => (store || !resolves.is_empty(), None),
            });
            if endings.last().is_some_and(|(_, resolve)| resolve.is_none()) {
                blits.extend(resolves.into_iter().map(|(to, aspect)| {
                    let (from, mirror) = (bound.region(area), [false; 3]);
                    Step::Transfer(Transfer::Blit {
                        from,
                        to,
                        mirror,
                        filter: Filter::Nearest,
                        aspect,
                    })
                }));
            }
        }
        self.emit_pass(|pass| {
            let colors = pass.colors.iter_mut().map(|it| (&mut it.store, &mut it.resolve));
            let depth = pass.depth_stencil.iter_mut().map(|it| (&mut it.store, &mut it.resolve));
            for ((store, resolve), ending) in colors.chain(depth).zip(endings) {
                (*store, *resolve) = ending;
            }
        });
        self.work.steps.extend(blits);
        self.pass = None;
    }

    /// Where an attachment is resolved to: once for all of it, or once for each aspect.
    fn resolves(&mut self, bound: &Bound, area: Rect) -> Supported<Vec<(Region, Aspect)>> {
        let mut resolves: Vec<(Region, Aspect)> = Vec::new();
        for &(aspects, target) in bound.aspects.iter().filter(|_| !area.size.contains(&0)) {
            let Some((view, mode)) = target.resolve else { continue };
            if aspects != Aspects::COLOR && mode != vk::ResolveModeFlags::SAMPLE_ZERO {
                return Err(format!("resolving depth or stencil by {mode:?}"));
            }
            let into = self.bound(view, None)?;
            let is_alike = aspects == Aspects::COLOR || into.format() == bound.format();
            refuse([(!is_alike, "a resolve between depth formats")])?;
            let what = (into.region(area), aspect(into.format(), aspects));
            self.use_attachments(std::slice::from_ref(bound), aspects);
            self.use_region(&into.image, into.layout, what, Access::Overwrite);
            match &mut resolves[..] {
                [(to, aspect)] if *to == what.0 => *aspect = Aspect::All,
                _ => resolves.push(what),
            }
        }
        Ok(resolves)
    }
}
