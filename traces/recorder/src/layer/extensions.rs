//! The device extensions that the recorder knows, and what it lets Zink see of a device.

use super::chain;
use super::loader::INSTANCES;
use ash::vk::{self, TaggedStructure};
use std::ffi::c_char;

/// The recorder either follows what each of these adds, or notices when that is used. Zink is
/// offered only those that leave its work in a form that replays.
const FOR_ZINK: &str = include_str!("extensions_for_zink.txt");
const NOT_FOR_ZINK: &str = include_str!("extensions_not_for_zink.txt");

pub fn is_known(extension: &str) -> bool {
    lists(FOR_ZINK, extension) || lists(NOT_FOR_ZINK, extension)
}

fn lists(list: &str, extension: &str) -> bool {
    list.lines().any(|line| line == extension)
}

pub unsafe extern "system" fn offer_extensions(
    physical: vk::PhysicalDevice,
    layer: *const c_char,
    count: &mut u32,
    out: *mut vk::ExtensionProperties,
) -> vk::Result {
    let calls = &INSTANCES.get(physical).calls;
    if !layer.is_null() {
        return (calls.fp_v1_0().enumerate_device_extension_properties)(
            physical, layer, count, out,
        );
    }
    let mut offered = match calls.enumerate_device_extension_properties(physical) {
        Ok(all) => all,
        Err(error) => return error,
    };
    offered.retain(|it| lists(FOR_ZINK, &chain::text(it.extension_name.as_ptr())));
    let given = if out.is_null() { offered.len() } else { offered.len().min(*count as usize) };
    if !out.is_null() {
        out.copy_from(offered.as_ptr(), given);
    }
    *count = given as u32;
    if given < offered.len() { vk::Result::INCOMPLETE } else { vk::Result::SUCCESS }
}

/// With 16-bit arithmetic, which the simulator lacks, Zink would use it for `mediump` values.
pub unsafe extern "system" fn offer_features(
    physical: vk::PhysicalDevice,
    features: &mut vk::PhysicalDeviceFeatures2,
) {
    type Core<'a> = vk::PhysicalDeviceVulkan12Features<'a>;
    type Extension<'a> = vk::PhysicalDeviceShaderFloat16Int8Features<'a>;
    INSTANCES.get(physical).calls.get_physical_device_features2(physical, features);
    features.features.shader_int16 = vk::FALSE;
    let mut next = features.p_next.cast::<vk::BaseOutStructure>();
    while !next.is_null() {
        match (*next).s_type {
            Core::STRUCTURE_TYPE => (*next.cast::<Core>()).shader_float16 = vk::FALSE,
            Extension::STRUCTURE_TYPE => (*next.cast::<Extension>()).shader_float16 = vk::FALSE,
            _ => {}
        }
        next = (*next).p_next;
    }
}
