//! Draws a scene's frame inside timestamps and queries.

use super::descriptors::Resources;
use super::device::{Gpu, Scope};
use super::memory::DeviceBuffer;
use super::pipeline::{self, BOTH_STAGES, Pipeline};
use super::refusals::measurable_pass;
use super::translate;
use crate::{Error, Result, picture};
use ash::vk::{self, AttachmentLoadOp as Load, QueryPipelineStatisticFlags as Statistic};
use fragsim_trace::{Draw, Frame, ImageId, Pass, Rect};
use std::collections::HashMap;
use std::rc::Rc;

pub struct Renderer<'a> {
    scope: Scope<'a>,
    frame: &'a Frame,
    pass: &'a Pass,
    resources: Resources,
    draws: Vec<(Rc<Pipeline>, vk::DescriptorSet)>,
    /// What shaders may write, and so must be put back before each repeat.
    storage: Vec<DeviceBuffer>,
    /// For the occlusion queries that the draws themselves ask for.
    draw_queries: vk::QueryPool,
}

impl<'a> Renderer<'a> {
    pub fn new(gpu: &'a Gpu, frame: &'a Frame) -> Result<Self> {
        let pass = measurable_pass(gpu, frame)?;
        let scope = Scope::new(gpu);
        let resources = Resources {
            buffers: frame
                .buffers
                .iter()
                .map(|buffer| scope.upload_buffer(&buffer.bytes))
                .collect::<Result<_>>()?,
            images: frame
                .images
                .iter()
                .map(|image| scope.upload_image(image))
                .collect::<Result<_>>()?,
        };
        let (mut pipelines, mut draws, mut storage) =
            (HashMap::<_, Rc<Pipeline>>::new(), Vec::new(), Vec::new());
        for (index, draw) in pass.draws.iter().enumerate() {
            let placed = |error| Error::at(draw.place(index), error);
            let key = pipeline::key(draw);
            let pipeline = match pipelines.get(&key) {
                Some(pipeline) => pipeline.clone(),
                None => Rc::new(scope.pipeline(frame, pass, draw).map_err(placed)?),
            };
            let (set, written) = scope
                .descriptor_set(draw, &pipeline.interface, pipeline.set_layout, &resources)
                .map_err(placed)?;
            storage.extend(written);
            draws.push((pipeline.clone(), set));
            pipelines.insert(key, pipeline);
        }
        let draw_queries = query_pool(&scope, vk::QueryType::OCCLUSION, draws.len().max(1) as u32)?;
        Ok(Self { scope, frame, pass, resources, draws, storage, draw_queries })
    }

    /// Microseconds from the end of the clear to the end of the draws and their resolve, for
    /// frames sent together.
    pub fn times(&self, repeats: u32) -> Result<Vec<f64>> {
        let (gpu, device) = (self.scope.gpu, &self.scope.gpu.device);
        let pool = query_pool(&self.scope, vk::QueryType::TIMESTAMP, 2 * repeats)?;
        gpu.submit(|commands| unsafe {
            device.cmd_reset_query_pool(commands, pool, 0, 2 * repeats);
            for repeat in 0..repeats {
                self.record_clear(commands);
                device.cmd_write_timestamp(
                    commands,
                    vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                    pool,
                    2 * repeat,
                );
                // Otherwise lavapipe takes the first timestamp again at each tile of the draws.
                if gpu.is_software() {
                    gpu.barrier(commands, &[]);
                }
                self.record_draws(commands, true);
                device.cmd_write_timestamp(
                    commands,
                    vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                    pool,
                    2 * repeat + 1,
                );
            }
        })?;
        let microseconds_per_tick = f64::from(gpu.properties.limits.timestamp_period) / 1000.0;
        let ticks = self.results::<1>(pool, 2 * repeats as usize)?;
        let spans = ticks.as_chunks().0.iter().map(|&[[start], [end]]| end.wrapping_sub(start));
        Ok(spans.map(|ticks| ticks as f64 * microseconds_per_tick).collect())
    }

    /// The `N` values of one query around the draws.
    pub fn count<const N: usize>(&self, kind: vk::QueryType) -> Result<[u64; N]> {
        let device = &self.scope.gpu.device;
        let pool = query_pool(&self.scope, kind, 1)?;
        let is_occlusion = kind == vk::QueryType::OCCLUSION;
        let precision =
            if is_occlusion { vk::QueryControlFlags::PRECISE } else { Default::default() };
        self.scope.gpu.submit(|commands| unsafe {
            device.cmd_reset_query_pool(commands, pool, 0, 1);
            self.record_clear(commands);
            device.cmd_begin_query(commands, pool, 0, precision);
            // Queries of one kind cannot nest.
            self.record_draws(commands, !is_occlusion);
            device.cmd_end_query(commands, pool, 0);
        })?;
        Ok(self.results(pool, 1)?[0])
    }

    /// What the last frame drew.
    pub fn picture(&self) -> Result<image::RgbaImage> {
        let color = &self.pass.colors[0];
        let ImageId(index) = color.resolve.unwrap_or(color.target).image;
        let image = &self.frame.images[index];
        let texels = self.scope.download(image, self.resources.images[index])?;
        Ok(picture::from_texels(image.format.without_srgb(), self.pass.size, &texels))
    }

    fn results<const N: usize>(&self, pool: vk::QueryPool, count: usize) -> Result<Vec<[u64; N]>> {
        let mut values = vec![[0; N]; count];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        unsafe { self.scope.gpu.device.get_query_pool_results(pool, 0, &mut values, flags) }?;
        Ok(values)
    }

    /// The clear is a pass of its own, so that the clock can start after it.
    fn record_clear(&self, commands: vk::CommandBuffer) {
        let gpu = self.scope.gpu;
        gpu.barrier(commands, &[]);
        self.storage.iter().for_each(|buffer| buffer.record_reset(&gpu.device, commands));
        unsafe {
            gpu.device.cmd_reset_query_pool(
                commands,
                self.draw_queries,
                0,
                self.draws.len().max(1) as u32,
            )
        };
        self.record_pass(commands, Load::CLEAR, || {});
        gpu.barrier(commands, &[]);
    }

    fn record_draws(&self, commands: vk::CommandBuffer, with_draw_queries: bool) {
        let device = &self.scope.gpu.device;
        let graphics = vk::PipelineBindPoint::GRAPHICS;
        let mut bound = vk::Pipeline::null();
        self.record_pass(commands, Load::LOAD, || unsafe {
            for (index, (draw, (pipeline, set))) in
                (0..).zip(self.pass.draws.iter().zip(&self.draws))
            {
                if std::mem::replace(&mut bound, pipeline.handle) != pipeline.handle {
                    device.cmd_bind_pipeline(commands, graphics, pipeline.handle);
                }
                device.cmd_bind_descriptor_sets(
                    commands,
                    graphics,
                    pipeline.layout,
                    0,
                    &[*set],
                    &[],
                );
                let mut constants = draw.constants.clone();
                constants.resize(pipeline.constant_bytes, 0);
                device.cmd_push_constants(commands, pipeline.layout, BOTH_STAGES, 0, &constants);
                if with_draw_queries && draw.occlusion_query {
                    device.cmd_begin_query(
                        commands,
                        self.draw_queries,
                        index,
                        vk::QueryControlFlags::PRECISE,
                    );
                    self.record_geometry(commands, draw);
                    device.cmd_end_query(commands, self.draw_queries, index);
                } else {
                    self.record_geometry(commands, draw);
                }
            }
        });
    }

    fn record_geometry(&self, commands: vk::CommandBuffer, draw: &Draw) {
        let (device, geometry) = (&self.scope.gpu.device, &draw.geometry);
        let located = |range: fragsim_trace::BufferRange| {
            (self.resources.buffers[range.buffer.0].handle, range.offset as u64)
        };
        let leaders = pipeline::vertex_input(draw).0.into_iter();
        let (buffers, offsets): (Vec<_>, Vec<_>) =
            leaders.map(|index| located(geometry.attributes[index].range)).unzip();
        let &fragsim_trace::Geometry {
            vertex_count,
            instance_count,
            vertex_offset,
            first_instance,
            ..
        } = geometry;
        unsafe {
            if !buffers.is_empty() {
                device.cmd_bind_vertex_buffers(commands, 0, &buffers, &offsets);
            }
            let Some(indices) = geometry.indices else {
                return device.cmd_draw(
                    commands,
                    vertex_count,
                    instance_count,
                    vertex_offset as u32,
                    first_instance,
                );
            };
            let (buffer, offset) = located(indices.range);
            let kind =
                if indices.bytes_each == 2 { vk::IndexType::UINT16 } else { vk::IndexType::UINT32 };
            device.cmd_bind_index_buffer(commands, buffer, offset, kind);
            device.cmd_draw_indexed(
                commands,
                vertex_count,
                instance_count,
                0,
                vertex_offset,
                first_instance,
            );
        }
    }

    fn record_pass(&self, commands: vk::CommandBuffer, load: Load, record_inside: impl FnOnce()) {
        let attachment = |ImageId(index), clear| {
            let image = self.resources.images[index];
            vk::RenderingAttachmentInfo::default()
                .image_view(image.view)
                .image_layout(image.layout)
                .load_op(load)
                .clear_value(clear)
        };
        let color = &self.pass.colors[0];
        let clear = vk::ClearColorValue { float32: color.clear.unwrap_or_default() };
        let mut colors = [attachment(color.target.image, vk::ClearValue { color: clear })];
        if let Some(part) = color.resolve.filter(|_| load == Load::LOAD) {
            let resolved = self.resources.images[part.image.0];
            colors[0] = colors[0]
                .resolve_mode(vk::ResolveModeFlags::AVERAGE)
                .resolve_image_view(resolved.view)
                .resolve_image_layout(resolved.layout);
            if !color.store {
                colors[0].store_op = vk::AttachmentStoreOp::DONT_CARE;
            }
        }
        let area = translate::rect(Rect { corner: [0; 2], size: self.pass.size });
        let mut info = vk::RenderingInfo::default()
            .render_area(area)
            .layer_count(1)
            .color_attachments(&colors);
        let depth = self.pass.depth_stencil.as_ref().and_then(|depth| {
            let clear = vk::ClearDepthStencilValue {
                depth: depth.clear?.depth,
                stencil: depth.clear?.stencil.into(),
            };
            let has_stencil = self.frame.images[depth.target.image.0].format.has_stencil();
            Some((
                attachment(depth.target.image, vk::ClearValue { depth_stencil: clear }),
                has_stencil,
            ))
        });
        if let Some((depth, has_stencil)) = &depth {
            info = info.depth_attachment(depth);
            if *has_stencil {
                info = info.stencil_attachment(depth);
            }
        }
        unsafe { self.scope.gpu.device.cmd_begin_rendering(commands, &info) };
        record_inside();
        unsafe { self.scope.gpu.device.cmd_end_rendering(commands) };
    }
}

fn query_pool(scope: &Scope, kind: vk::QueryType, count: u32) -> Result<vk::QueryPool> {
    let mut info = vk::QueryPoolCreateInfo::default().query_type(kind).query_count(count);
    if kind == vk::QueryType::PIPELINE_STATISTICS {
        info.pipeline_statistics = Statistic::INPUT_ASSEMBLY_PRIMITIVES
            | Statistic::VERTEX_SHADER_INVOCATIONS
            | Statistic::FRAGMENT_SHADER_INVOCATIONS;
    }
    Ok(scope.own(
        unsafe { scope.gpu.device.create_query_pool(&info, None) }?,
        ash::Device::destroy_query_pool,
    ))
}
