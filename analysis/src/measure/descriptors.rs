//! Binds a draw's resources in the way that its shaders declare them.

use super::{device::Scope, memory::DeviceBuffer, memory::DeviceImage, translate};
use crate::{Error, Result};
use ash::vk::{self, DescriptorType as Kind};
use fragsim_trace::{Draw, Resource, Shader, Slot};
use rspirv::dr::{self, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass};
use std::collections::{BTreeMap, HashSet};

/// The kind of descriptor at each binding of set 0.
pub type Interface = BTreeMap<u32, Kind>;

/// The resources that a shader's code names.
pub fn interface(shader: &Shader) -> Result<Interface> {
    let refuse = |cause: String| Error::at(&shader.name, cause);
    let module =
        dr::load_words(&**shader.spirv).map_err(|error| refuse(format!("bad SPIR-V: {error}")))?;
    let code = module.functions.iter().flat_map(dr::Function::all_inst_iter);
    let used: HashSet<_> = code
        .flat_map(|instruction| &instruction.operands)
        .filter_map(Operand::id_ref_any)
        .collect();
    let mut interface = Interface::new();
    for variable in
        module.types_global_values.iter().filter(|global| global.class.opcode == Op::Variable)
    {
        let Some(id) = variable.result_id.filter(|id| used.contains(id)) else { continue };
        let Some(&[Operand::LiteralBit32(binding)]) = decoration(&module, id, Decoration::Binding)
        else {
            continue;
        };
        let in_set_0 = matches!(
            decoration(&module, id, Decoration::DescriptorSet),
            None | Some([Operand::LiteralBit32(0)])
        );
        let kind = descriptor_kind(&module, variable).filter(|_| in_set_0);
        let kind = kind.ok_or_else(|| {
            refuse(format!("binding {binding} is not one buffer or 2D texture in set 0"))
        })?;
        interface.insert(binding, kind);
    }
    Ok(interface)
}

fn decoration(module: &dr::Module, id: u32, wanted: Decoration) -> Option<&[Operand]> {
    let start = [Operand::IdRef(id), Operand::Decoration(wanted)];
    module.annotations.iter().find_map(|annotation| annotation.operands.strip_prefix(&start))
}

fn descriptor_kind(module: &dr::Module, variable: &dr::Instruction) -> Option<Kind> {
    let definition =
        |id| module.types_global_values.iter().find(|global| global.result_id == Some(id));
    let [Operand::StorageClass(class), Operand::IdRef(pointee)] =
        definition(variable.result_type?)?.operands[..]
    else {
        return None;
    };
    let pointed_to = definition(pointee)?;
    match pointed_to.class.opcode {
        Op::TypeSampledImage => {
            let image = definition(pointed_to.operands.first()?.id_ref_any()?)?;
            let flat = Operand::Dim(rspirv::spirv::Dim::Dim2D);
            (image.operands.get(1) == Some(&flat)).then_some(Kind::COMBINED_IMAGE_SAMPLER)
        }
        Op::TypeStruct => {
            let writable = class == StorageClass::StorageBuffer
                || decoration(module, pointee, Decoration::BufferBlock).is_some();
            Some(if writable { Kind::STORAGE_BUFFER } else { Kind::UNIFORM_BUFFER })
        }
        _ => None,
    }
}

/// A frame's buffers and images on the device.
pub struct Resources {
    pub buffers: Vec<DeviceBuffer>,
    pub images: Vec<DeviceImage>,
}

impl Scope<'_> {
    /// A descriptor set for one draw, and the storage buffers in it.
    pub fn descriptor_set(
        &self,
        draw: &Draw,
        interface: &Interface,
        layout: vk::DescriptorSetLayout,
        resources: &Resources,
    ) -> Result<(vk::DescriptorSet, Vec<DeviceBuffer>)> {
        let device = &self.gpu.device;
        let size = |ty| vk::DescriptorPoolSize { ty, descriptor_count: interface.len() as u32 + 1 };
        let sizes =
            [Kind::COMBINED_IMAGE_SAMPLER, Kind::STORAGE_BUFFER, Kind::UNIFORM_BUFFER].map(size);
        let pool = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let pool = self.own(
            unsafe { device.create_descriptor_pool(&pool, None) }?,
            ash::Device::destroy_descriptor_pool,
        );
        let layouts = [layout];
        let one =
            vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        let set = unsafe { device.allocate_descriptor_sets(&one) }?[0];

        let mut storage = Vec::new();
        for (&binding, &kind) in interface {
            let slot = Slot { binding, ..Slot::default() };
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .dst_binding(binding)
                .descriptor_type(kind);
            let resource =
                draw.bindings.iter().find(|bound| bound.slot == slot).map(|bound| &bound.resource);
            match (resource, kind == Kind::COMBINED_IMAGE_SAMPLER) {
                (Some(Resource::Texture(view, sampler)), true) => {
                    let image = resources.images[view.first.image.0];
                    let texture = [vk::DescriptorImageInfo {
                        sampler: self.sampler(sampler)?,
                        image_view: image.view,
                        image_layout: image.layout,
                    }];
                    unsafe { device.update_descriptor_sets(&[write.image_info(&texture)], &[]) }
                }
                (Some(Resource::Buffer(range)), false) => {
                    let buffer = resources.buffers[range.buffer.0];
                    storage.extend((kind == Kind::STORAGE_BUFFER).then_some(buffer));
                    let part = [vk::DescriptorBufferInfo {
                        buffer: buffer.handle,
                        offset: range.offset as u64,
                        range: range.length as u64,
                    }];
                    unsafe { device.update_descriptor_sets(&[write.buffer_info(&part)], &[]) }
                }
                (_, true) => {
                    return Err(Error::new(format!("its shaders need a texture at {slot}")));
                }
                (_, false) => {
                    return Err(Error::new(format!("its shaders need a buffer at {slot}")));
                }
            }
        }
        Ok((set, storage))
    }

    fn sampler(&self, sampler: &fragsim_trace::Sampler) -> Result<vk::Sampler> {
        let info = translate::sampler(sampler)
            .ok_or_else(|| Error::new("only repeating textures can be measured"))?;
        if sampler.anisotropy > 1 && self.gpu.features.sampler_anisotropy == vk::FALSE {
            return Err(Error::at(self.gpu.name(), "it has no anisotropic filtering"));
        }
        Ok(self.own(
            unsafe { self.gpu.device.create_sampler(&info, None) }?,
            ash::Device::destroy_sampler,
        ))
    }
}
