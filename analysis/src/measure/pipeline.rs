//! A draw's shaders and state as a graphics pipeline.

use super::descriptors::{self, Interface};
use super::{device::Scope, translate};
use crate::{Error, Result};
use ash::vk::{self, ShaderStageFlags as Stage};
use fragsim_trace::{Draw, Frame, LineShape, Pass, Rect, Subresource};
use std::ffi::CString;

pub const BOTH_STAGES: Stage = Stage::from_raw(Stage::VERTEX.as_raw() | Stage::FRAGMENT.as_raw());

pub struct Pipeline {
    pub handle: vk::Pipeline,
    pub layout: vk::PipelineLayout,
    pub set_layout: vk::DescriptorSetLayout,
    pub interface: Interface,
    pub constant_bytes: usize,
}

/// Equal for draws of a pass that can share a pipeline.
pub fn key(draw: &Draw) -> String {
    let Draw {
        vertex_shader,
        fragment_shader,
        viewport,
        raster,
        multisample,
        depth,
        stencil,
        colors,
        geometry,
        ..
    } = draw;
    let inputs = (
        geometry.topology,
        restarts(draw),
        format!("{:?}", vertex_input(draw)),
        constant_bytes(draw),
    );
    format!(
        "{:?}",
        (
            vertex_shader,
            fragment_shader,
            viewport,
            raster,
            multisample,
            depth,
            stencil,
            colors,
            inputs
        )
    )
}

fn restarts(draw: &Draw) -> bool {
    draw.geometry.indices.is_some_and(|indices| indices.restart)
}

/// Every device has room for 128.
fn constant_bytes(draw: &Draw) -> usize {
    draw.constants.len().max(128)
}

/// Attributes that interleave in one buffer share a binding, as they would in a real program.
/// Returns the index of each binding's first attribute, the bindings and the attributes.
pub fn vertex_input(
    draw: &Draw,
) -> (Vec<usize>, Vec<vk::VertexInputBindingDescription>, Vec<vk::VertexInputAttributeDescription>)
{
    let (mut leaders, mut bindings, mut described) = (Vec::new(), Vec::new(), Vec::new());
    let attributes = &draw.geometry.attributes;
    let stream = |index: usize| {
        (attributes[index].range.buffer, attributes[index].stride_bytes, attributes[index].step)
    };
    for (index, attribute) in attributes.iter().enumerate() {
        let offset =
            |leader: usize| attribute.range.offset.wrapping_sub(attributes[leader].range.offset);
        if !leaders.last().is_some_and(|&leader| {
            stream(leader) == stream(index) && offset(leader) < attribute.stride_bytes
        }) {
            let input_rate = if attribute.step != fragsim_trace::Step::Vertex {
                vk::VertexInputRate::INSTANCE
            } else {
                vk::VertexInputRate::VERTEX
            };
            bindings.push(vk::VertexInputBindingDescription {
                binding: leaders.len() as u32,
                stride: attribute.stride_bytes as u32,
                input_rate,
            });
            leaders.push(index);
        }
        let binding = leaders.len() - 1;
        described.push(vk::VertexInputAttributeDescription {
            location: attribute.location,
            binding: binding as u32,
            format: translate::format(attribute.format),
            offset: offset(leaders[binding]) as u32,
        });
    }
    (leaders, bindings, described)
}

impl Scope<'_> {
    pub fn pipeline(&self, frame: &Frame, pass: &Pass, draw: &Draw) -> Result<Pipeline> {
        let device = &self.gpu.device;
        let shaders =
            [(Stage::VERTEX, Some(draw.vertex_shader)), (Stage::FRAGMENT, draw.fragment_shader)];
        let (mut interface, mut modules) = (Interface::new(), Vec::new());
        for (stage, shader) in
            shaders.into_iter().filter_map(|(stage, id)| Some((stage, &frame.shaders[id?.0])))
        {
            interface.extend(descriptors::interface(shader)?);
            let module = unsafe {
                device.create_shader_module(
                    &vk::ShaderModuleCreateInfo::default().code(&shader.spirv),
                    None,
                )
            }?;
            let entry_point = CString::new(&*shader.entry_point).map_err(Error::new)?;
            modules.push((
                stage,
                self.own(module, ash::Device::destroy_shader_module),
                entry_point,
            ));
        }
        let stages = modules.iter().map(|(stage, module, name)| {
            vk::PipelineShaderStageCreateInfo::default().stage(*stage).module(*module).name(name)
        });
        let stages: Vec<_> = stages.collect();
        let constant_bytes = constant_bytes(draw);
        let (layout, set_layout) = self.layouts(&interface, constant_bytes as u32)?;

        let (_, bindings, attributes) = vertex_input(draw);
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(translate::topology(draw.geometry.topology))
            .primitive_restart_enable(restarts(draw));
        let viewports = [translate::viewport(draw.viewport)];
        let scissors = [translate::rect(
            draw.raster.scissor.unwrap_or(Rect { corner: [0; 2], size: pass.size }),
        )];
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        let sample_mask = [draw.multisample.sample_mask];
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::from_raw(pass.samples))
            .sample_mask(&sample_mask)
            .sample_shading_enable(draw.multisample.sample_shading)
            .min_sample_shading(1.0)
            .alpha_to_coverage_enable(draw.multisample.alpha_to_coverage);
        let colors: Vec<_> = draw.colors.iter().copied().map(translate::color).collect();
        let blend_constant = draw
            .colors
            .iter()
            .find_map(|color| color.blend)
            .map_or([0.0; 4], |blend| blend.constant);
        let blend = vk::PipelineColorBlendStateCreateInfo::default()
            .attachments(&colors)
            .blend_constants(blend_constant);
        let (mut raster, depth_stencil) =
            (translate::raster(draw.raster), translate::depth_stencil(draw));
        let mut bresenham = vk::PipelineRasterizationLineStateCreateInfoEXT::default()
            .line_rasterization_mode(vk::LineRasterizationModeEXT::BRESENHAM);
        if draw.raster.line_shape == LineShape::Bresenham && self.gpu.has_bresenham_lines {
            raster = raster.push_next(&mut bresenham);
        }

        let format = |target: Subresource| frame.images[target.image.0].format;
        let color_formats: Vec<_> =
            pass.colors.iter().map(|color| translate::format(format(color.target))).collect();
        let depth = pass.depth_stencil.as_ref().map(|depth| format(depth.target));
        let mut targets = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&color_formats)
            .depth_attachment_format(depth.map(translate::format).unwrap_or_default())
            .stencil_attachment_format(
                depth
                    .filter(|format| format.has_stencil())
                    .map(translate::format)
                    .unwrap_or_default(),
            );
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth_stencil)
            .color_blend_state(&blend)
            .layout(layout)
            .push_next(&mut targets);
        let created =
            unsafe { device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
        let handle =
            self.own(created.map_err(|failure| failure.1)?[0], ash::Device::destroy_pipeline);
        Ok(Pipeline { handle, layout, set_layout, interface, constant_bytes })
    }

    fn layouts(
        &self,
        interface: &Interface,
        constant_bytes: u32,
    ) -> Result<(vk::PipelineLayout, vk::DescriptorSetLayout)> {
        let (device, room) = (&self.gpu.device, self.gpu.properties.limits.max_push_constants_size);
        if constant_bytes > room {
            return Err(Error::at(
                self.gpu.name(),
                format!("it takes at most {} constants", room / 4),
            ));
        }
        let bindings = interface.iter().map(|(&binding, &kind)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding)
                .descriptor_type(kind)
                .descriptor_count(1)
                .stage_flags(BOTH_STAGES)
        });
        let bindings: Vec<_> = bindings.collect();
        let set = unsafe {
            device.create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                None,
            )
        }?;
        let sets = [self.own(set, ash::Device::destroy_descriptor_set_layout)];
        let constants =
            [vk::PushConstantRange::default().stage_flags(BOTH_STAGES).size(constant_bytes)];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets)
            .push_constant_ranges(&constants);
        Ok((
            self.own(
                unsafe { device.create_pipeline_layout(&info, None) }?,
                ash::Device::destroy_pipeline_layout,
            ),
            set,
        ))
    }
}
