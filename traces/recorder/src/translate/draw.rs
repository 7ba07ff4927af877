//! Draw calls.

use super::pass::{Bound, intersection, rect};
use super::usage::Access;
use super::{Call, Indirect, PendingDraw, Translator, state};
use crate::program::{Counts, DrawCall, Group, Span, Stage, format, has_built_in};
use crate::{Supported, refuse};
use ::spirv::BuiltIn;
use ash::vk::{self, Handle, ImageAspectFlags as Aspects};
use fragsim_trace::*;
use std::sync::Arc;

impl Counts {
    /// Makes `geometry`, whose indices start at their buffer's first, that of this draw.
    pub fn apply(self, geometry: &mut Geometry) -> Supported {
        geometry.vertex_count = self.vertices;
        geometry.instance_count = self.instances;
        geometry.vertex_offset = self.vertex_offset;
        geometry.first_instance = self.first_instance;
        if let Some(Indices { range, bytes_each, .. }) = &mut geometry.indices {
            let [skipped, length] =
                [self.first_index, self.vertices].map(|it| it as usize * *bytes_each);
            refuse([(skipped + length > range.length, "indices beyond the end of their buffer")])?;
            *range = BufferRange { offset: range.offset + skipped, length, ..*range };
        }
        refuse([(geometry.primitives() > limits::DRAW_TRIANGLES, "so many triangles")])
    }

    pub fn is_empty(self) -> bool {
        self.vertices == 0 || self.instances == 0
    }
}

impl Translator<'_> {
    pub(super) fn draw(&mut self, call: DrawCall) {
        let single = self.labels.single.take();
        let Some(open) = &self.pass else { return };
        if matches!(call, DrawCall::Direct { counts, .. } if counts.is_empty()) {
            return;
        }
        let labels = self.labels.open.iter().skip(open.label_depth).chain(&single);
        let name = labels.map(String::as_str).collect::<Vec<_>>().join(" / ");
        let (attachments, area, size) = (open.attachments.clone(), open.area, open.pass.size);
        let draw = attachments.and_then(|bounds| self.pending_draw(call, &bounds, area, size));
        let Some(open) = &mut self.pass else { return };
        if open.attachments.as_ref().is_ok_and(Vec::is_empty) {
            open.pass.samples = self.state.settings.samples.max(1);
        }
        open.calls.push(Call { name, draw });
    }

    fn pending_draw(
        &mut self,
        call: DrawCall,
        bounds: &[Bound],
        area: Rect,
        size: [u32; 2],
    ) -> Supported<PendingDraw> {
        let pipeline = self.state.pipeline.clone().ok_or("drawing without a pipeline")?;
        pipeline.supported.clone()?;
        refuse([
            (self.state.in_transform_feedback, "transform feedback"),
            (self.state.is_conditional, "conditional rendering"),
        ])?;
        let settings = &self.state.settings;
        let vertex = settings.vertex_shader.clone().ok_or("drawing without a vertex shader")?;
        let fragment = settings.fragment_shader.clone().filter(|_| !settings.discard);
        let quads = settings.quads;
        let numbers_quads = quads.is_some()
            && fragment.iter().any(|it| has_built_in(&it.module.spirv, &[BuiltIn::PrimitiveId]));
        refuse([(numbers_quads, "gl_PrimitiveID of quads")])?;
        let scissor = if settings.discard {
            Rect::default()
        } else {
            intersection(rect(settings.scissor), area)
        };
        let is_bound = |aspect| !settings.discard && bounds.iter().any(|bound| bound.has(aspect));
        // A pipeline with no format for an aspect leaves an earlier one's test in the settings.
        let is_off = |is_unused, test| is_unused && pipeline.holds(Group::FragmentShader, &[test]);
        let has_depth = is_bound(Aspects::DEPTH)
            && !is_off(settings.unused.depth, vk::DynamicState::DEPTH_TEST_ENABLE);
        let has_stencil = is_bound(Aspects::STENCIL)
            && !is_off(settings.unused.stencil, vk::DynamicState::STENCIL_TEST_ENABLE);
        let colors = bounds.iter().filter_map(|bound| bound.color.map(|it| (it, bound.format())));
        let colors = colors.map(|(color, format)| match color.is_mapped {
            true => state::color(settings, color.index as usize, format),
            false => Ok(state::UNWRITTEN),
        });
        let mut constants = self.state.constants.clone();
        constants.resize(pipeline.constant_bytes, 0);
        let mut draw = Draw {
            constants,
            viewport: state::viewport(settings.viewport),
            raster: RasterState {
                scissor: Some(scissor).filter(|it| *it != Rect { corner: [0; 2], size }),
                ..state::raster(settings, self.context.strict_lines)?
            },
            multisample: state::multisample(settings)?,
            depth: if has_depth { state::depth(settings)? } else { None },
            stencil: if has_stencil { state::stencil(settings)? } else { None },
            colors: colors.collect::<Supported<_>>()?,
            occlusion_query: self.state.in_occlusion_query,
            fragment_shader: fragment.as_ref().map(|stage| self.shader(stage, "fragment")),
            ..Draw::new(Geometry::default(), self.shader(&vertex, "vertex"), ShaderId(0), size)
        };
        let indirect = self.geometry(call, &mut draw.geometry)?;
        let stores = self.bindings([Some(vertex), fragment], &mut draw.bindings)?;
        let depth = draw.depth.map_or(Aspects::empty(), |_| Aspects::DEPTH);
        let stencil = draw.stencil.map_or(Aspects::empty(), |_| Aspects::STENCIL);
        self.use_attachments(bounds, Aspects::COLOR | depth | stencil);
        Ok(PendingDraw { draw, indirect, quads, stores })
    }

    fn shader(&mut self, stage: &Arc<Stage>, kind: &'static str) -> ShaderId {
        self.work.stages.insert(ShaderId(stage.id), (stage.clone(), kind));
        ShaderId(stage.id)
    }

    fn geometry(&mut self, call: DrawCall, geometry: &mut Geometry) -> Supported<Option<Indirect>> {
        let (DrawCall::Direct { is_indexed, .. } | DrawCall::Indirect { is_indexed, .. }) = call;
        geometry.topology = state::topology(&self.state.settings)?;
        if is_indexed {
            let (span, kind) = self.state.index_buffer;
            let bytes_each = match kind {
                vk::IndexType::UINT8_KHR => 1,
                vk::IndexType::UINT16 => 2,
                _ => 4,
            };
            let restart = self.state.settings.restart;
            geometry.indices = Some(Indices { range: self.locate(span)?, bytes_each, restart });
        }
        let indirect = match call {
            DrawCall::Direct { counts, draw_id, .. } => {
                geometry.draw_id = draw_id;
                counts.apply(geometry)?;
                None
            }
            DrawCall::Indirect { records, stride, most, count, .. } => {
                let all_but_last = u64::from(most.saturating_sub(1)) * u64::from(stride);
                let records =
                    records.part(0, all_but_last + Indirect::record_bytes(is_indexed) as u64);
                let mut read = |span| self.use_buffer(span, Access::Read);
                let (records, count) = (read(records)?, count.map(read).transpose()?);
                Some(Indirect { records, stride_bytes: stride as usize, most, count })
            }
        };
        if let Some(indices) = geometry.indices {
            self.use_memory(indices.range, Access::Read);
        }
        for input in self.state.settings.attributes.clone() {
            let settings = &self.state.settings;
            let stride_bytes = settings.strides.get(&input.binding).map_or(0, |&it| it as usize);
            let step = settings.steps.get(&input.binding).copied().unwrap_or(Step::Vertex);
            let span =
                self.state.vertex_buffers.get(&input.binding).filter(|it| !it.buffer.is_null());
            let range = match span.map(|span: &Span| span.part(input.offset.into(), u64::MAX)) {
                Some(span) => self.locate(span)?,
                None => self.inline(Vec::new()),
            };
            let (location, format) = (input.location, format(input.format)?);
            geometry.attributes.push(Attribute { location, range, stride_bytes, format, step });
        }
        if indirect.is_none() {
            trim_attributes(geometry, None);
        }
        geometry.attributes.iter().for_each(|it| self.use_memory(it.range, Access::Read));
        Ok(indirect)
    }
}

/// Ends each attribute's range at the last value that the draw reads, where that is known.
pub fn trim_attributes(geometry: &mut Geometry, highest_index: Option<u32>) {
    let highest = match geometry.indices {
        Some(_) => highest_index,
        None => Some(geometry.vertex_count - 1),
    };
    let last_vertex =
        highest.map(|index| (i64::from(index) + i64::from(geometry.vertex_offset)).max(0) as usize);
    for attribute in &mut geometry.attributes {
        let last = match attribute.step {
            Step::Vertex => last_vertex,
            Step::Instances(divisor) => {
                let steps = (geometry.instance_count - 1).checked_div(divisor).unwrap_or(0);
                Some(geometry.first_instance as usize + steps as usize)
            }
        };
        let end = last
            .map_or(usize::MAX, |last| last * attribute.stride_bytes + attribute.format.bytes());
        attribute.range.length = attribute.range.length.min(end);
    }
}
