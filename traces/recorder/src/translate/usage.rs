//! Which contents a batch needs, and when they can be copied.

use super::{Picture, Survey, Translator};
use crate::program::{ImageObject, Placement, Plane, Span, Transition, fresh_id};
use crate::snapshot::{Ranges, Wanted, WantedPlane};
use crate::{Supported, refuse};
use ash::vk::{self, ImageAspectFlags as Aspects, ImageLayout as Layout};
use fragsim_trace::{Aspect, BufferId, BufferRange, ImageId, Region, Subresource};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

#[derive(Default)]
pub struct Usage {
    pub images: HashMap<ImageId, Arc<ImageObject>>,
    pub planes: HashMap<Plane, PlaneUse>,
    buffers: HashMap<vk::Buffer, Placement>,
    used_memory: Ranges,
    written_memory: Ranges,
    /// The memory of the aliased images that have been written.
    written_aliases: HashMap<ImageId, Placement>,
    /// The images whose contents have been reported as missing.
    incomplete: HashSet<ImageId>,
}

#[derive(Default)]
pub struct PlaneUse {
    /// The layout that the batch's first mention of it names.
    first_layout: Layout,
    is_acquired: bool,
    is_discarded: bool,
    /// Where its contents come from, once a command uses them.
    pub source: Option<Source>,
    pub is_read: bool,
    pub is_written: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// They are undefined, overwritten, or in the frame already.
    Nowhere,
    Before,
    /// The image cannot be copied until the batch has taken it over.
    After,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    /// Reads and writes, or writes a part.
    Modify,
    Overwrite,
}

impl Usage {
    /// The planes that later batches of the frame need not copy.
    pub fn settled(&self) -> impl Iterator<Item = Plane> {
        self.planes.iter().filter_map(|(&plane, used)| {
            let image = &self.images[&plane.part.image];
            let is_known = used.source.is_some() || used.is_discarded && copyable(image).is_err();
            (is_known && !image.is_volatile()).then_some(plane)
        })
    }

    fn mention(&mut self, image: &Arc<ImageObject>, plane: Plane, layout: Layout) -> &mut PlaneUse {
        self.images.entry(image.id).or_insert_with(|| image.clone());
        let first = || PlaneUse { first_layout: layout, ..Default::default() };
        self.planes.entry(plane).or_insert_with(first)
    }
}

fn copyable(image: &ImageObject) -> Supported {
    refuse([
        (image.description.samples > 1, "a multisampled image's contents from an earlier frame"),
        (!image.description.is_copyable, "the contents of an image that cannot be copied"),
    ])
}

impl Translator<'_> {
    /// Where a span lies in memory, cut off at its buffer's end.
    pub(super) fn locate(&mut self, span: Span) -> Supported<BufferRange> {
        let buffer = self.context.objects.buffers.get(&span.buffer).ok_or("a destroyed buffer")?;
        let placement = buffer.placement.ok_or("a sparse buffer")?;
        self.work.usage.buffers.insert(span.buffer, placement);
        let offset = placement.length.min(span.offset as usize);
        let length = (placement.length - offset).min(span.size as usize);
        Ok(BufferRange { offset: placement.offset + offset, length, ..placement })
    }

    pub(super) fn use_buffer(&mut self, span: Span, access: Access) -> Supported<BufferRange> {
        self.locate(span).inspect(|&range| self.use_memory(range, access))
    }

    pub(super) fn use_memory(&mut self, range: BufferRange, access: Access) {
        let usage = &mut self.work.usage;
        usage.used_memory.insert(range);
        if access != Access::Read {
            usage.written_memory.insert(range);
        }
    }

    pub(super) fn inline(&mut self, bytes: Vec<u8>) -> BufferRange {
        let length = bytes.len();
        let fresh = || BufferRange { buffer: BufferId(fresh_id()), offset: 0, length };
        *self.work.inline.entry(bytes).or_insert_with(fresh)
    }

    pub(super) fn image(&self, handle: vk::Image) -> Supported<Arc<ImageObject>> {
        let image = self.context.objects.images.get(&handle).ok_or("a destroyed image")?;
        image.shape().map(|_| image.clone())
    }

    pub(super) fn transition(&mut self, transition: &Transition) {
        let Some((image, planes)) = transition.planes(self.context.objects) else { return };
        for plane in planes {
            let used = self.work.usage.mention(image, plane, transition.from);
            if used.source.is_none() {
                used.is_discarded |=
                    transition.from == Layout::UNDEFINED && transition.to != transition.from;
                used.is_acquired |= transition.new_family == Some(self.context.queue_family);
            }
        }
    }

    pub(super) fn use_region(
        &mut self,
        image: &Arc<ImageObject>,
        layout: Layout,
        (region, aspect): (Region, Aspect),
        access: Access,
    ) {
        let Ok(shape) = image.shape() else { return };
        let is_whole = region == Region::whole(region.part, shape);
        let access = if access == Access::Overwrite && !is_whole { Access::Modify } else { access };
        for plane in Plane::all(region.part, shape.format, aspect) {
            self.use_plane(image, layout, plane, access);
        }
    }

    /// Contents that cannot be had are an omission. The command itself is kept, and sees zeros.
    pub(super) fn use_plane(
        &mut self,
        image: &Arc<ImageObject>,
        layout: Layout,
        plane: Plane,
        access: Access,
    ) {
        if self.work.usage.mention(image, plane, layout).source.is_none() {
            let source = match access {
                Access::Overwrite => Ok(Source::Nowhere),
                _ => self.source(image, plane),
            };
            self.work.usage.mention(image, plane, layout).source =
                Some(*source.as_ref().unwrap_or(&Source::Nowhere));
            source.err().into_iter().for_each(|cause| self.omit_contents(image, cause));
        }
        let usage = &mut self.work.usage;
        let used = usage.mention(image, plane, layout);
        used.is_read |= access != Access::Overwrite;
        used.is_written |= access != Access::Read;
        if let Some(&placement) = self.context.objects.aliases.get(&image.handle)
            && access != Access::Read
        {
            usage.written_aliases.insert(image.id, placement);
        }
    }

    fn omit_contents(&mut self, image: &ImageObject, cause: String) {
        if !self.work.usage.incomplete.insert(image.id) {
            return;
        }
        let [width, height, _] = image.description.size;
        self.omit(&format!("a {width}×{height} image of {:?}", image.description.format), cause);
    }

    fn layout_before(&self, image: &ImageObject, plane: Plane) -> Layout {
        match self.work.usage.planes.get(&plane) {
            Some(used) if self.context.is_held => used.first_layout,
            _ => self.context.objects.layout(image, plane),
        }
    }

    fn source(&self, image: &ImageObject, plane: Plane) -> Supported<Source> {
        let usage = &self.work.usage;
        let (used, layout) = (&usage.planes[&plane], self.layout_before(image, plane));
        let is_undefined = used.is_discarded || layout == Layout::UNDEFINED;
        let is_settled = !self.context.is_held && self.context.settled.contains(&plane);
        if is_settled || is_undefined && !image.description.is_linear {
            return Ok(Source::Nowhere);
        }
        copyable(image)?;
        if let Some(&own) = self.context.objects.aliases.get(&image.handle) {
            let mut written = Ranges::default();
            let others = usage.written_aliases.iter().filter(|(id, _)| **id != image.id);
            others.for_each(|(_, &other)| written.insert(other));
            let is_aliased = written.overlaps(own) || usage.written_memory.overlaps(own);
            refuse([(is_aliased && !is_undefined, "contents written through aliased memory")])?;
        }
        // No barrier can return an image to the layout that it was created in.
        let is_new = is_undefined || layout == Layout::PREINITIALIZED;
        Ok(if is_new || used.is_acquired { Source::After } else { Source::Before })
    }

    pub(super) fn show(
        &mut self,
        Picture { image, level, layer }: Picture,
    ) -> Supported<Subresource> {
        let image = self.image(image)?;
        copyable(&image)?;
        refuse([(image.description.is_3d, "a slice of a 3D image")])?;
        let plane =
            Plane { part: Subresource { image: image.id, level, layer }, is_stencil: false };
        self.use_plane(&image, self.context.objects.layout(&image, plane), plane, Access::Read);
        Ok(plane.part)
    }

    pub(super) fn wanted(&mut self, survey: &Survey) -> [Wanted; 2] {
        let (mut before, mut after, mut lost) = (Vec::new(), Vec::new(), HashMap::new());
        let usage = &self.work.usage;
        for (&plane, used) in &usage.planes {
            let image = &usage.images[&plane.part.image];
            let layout_after = |plane| {
                survey.layouts.get(&plane).copied().unwrap_or(self.layout_before(image, plane))
            };
            let is_late = used.source == Some(Source::After);
            if used.source == Some(Source::Before) {
                before.extend(wanted_plane(image, plane, |it| self.layout_before(image, it)));
            } else if is_late && used.is_written && !used.is_discarded {
                lost.insert(image.id, image.clone());
            }
            // What a batch leaves in a volatile image shows whether the host changes it later.
            let is_watched = used.is_written && image.is_volatile() && copyable(image).is_ok();
            if is_late || is_watched || self.work.picture == Some(plane.part) {
                after.extend(wanted_plane(image, plane, layout_after));
            }
        }
        for image in lost.values() {
            self.omit_contents(image, "contents that one submission takes over and changes".into());
        }
        let usage = &mut self.work.usage;
        let memory = [&mut usage.used_memory, &mut usage.written_memory].map(std::mem::take);
        let [used, written] = memory;
        [(used, before), (written, after)].map(|(memory, planes)| Wanted {
            memory,
            buffers: usage.buffers.clone(),
            planes,
        })
    }
}

fn wanted_plane(
    image: &Arc<ImageObject>,
    plane: Plane,
    layout_of: impl Fn(Plane) -> Layout,
) -> Option<WantedPlane> {
    let (format, layout) = (image.shape().ok()?.format, layout_of(plane));
    let alike = Plane::all(plane.part, format, Aspect::All).filter(|&it| layout_of(it) == layout);
    let aspects = alike.fold(Aspects::empty(), |aspects, it| aspects | it.aspects(format));
    let has_contents = !matches!(layout, Layout::UNDEFINED | Layout::PREINITIALIZED);
    has_contents.then(|| WantedPlane { image: image.clone(), plane, layout, aspects })
}
