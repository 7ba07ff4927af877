//! Joins the loader's chains of layers. The structures are those of `vk_layer.h`.

use super::chain::{self, Allocator};
use super::hook::{Function, without_suffix};
use super::{
    DEVICE_HOOKS, DEVICES, Device, Registry, SESSION, extensions, session, unknown_commands,
};
use ash::vk::{self, Handle};
use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;

const INTERFACE_VERSION: u32 = 2;
const LINK_INFO: u32 = 0;
const DATA_CALLBACK: u32 = 1;

pub type SetLoaderData = unsafe extern "system" fn(vk::Device, vk::CommandBuffer) -> vk::Result;

#[repr(C)]
struct Negotiation {
    kind: u32,
    next: *mut c_void,
    version: u32,
    get_instance_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
    get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
    get_physical_device_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
}

#[repr(C)]
struct LoaderInfo {
    kind: vk::StructureType,
    next: *const c_void,
    function: u32,
    /// A [`Link`] or a callback, as `function` says.
    value: *mut c_void,
}

#[repr(C)]
struct Link {
    next: *mut c_void,
    get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    /// For physical devices in an instance's chain, and for devices in a device's.
    get_other_proc_addr: Option<Function>,
}

pub struct Instance {
    pub calls: ash::Instance,
    get_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    get_physical_device_proc_addr: Option<Function>,
}

pub(super) static INSTANCES: Registry<Instance> = Registry::new();

impl Instance {
    pub unsafe fn find(&self, name: &CStr) -> Option<Function> {
        (self.get_proc_addr)(self.calls.handle(), name.as_ptr())
    }
}

fn address(function: Option<Function>) -> *const c_void {
    function.map_or(std::ptr::null(), |function| function as *const c_void)
}

unsafe fn function(address: *const ()) -> Option<Function> {
    transmute::<*const (), Option<Function>>(address)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn fragsim_negotiate(negotiation: &mut Negotiation) -> vk::Result {
    if negotiation.version < INTERFACE_VERSION || SESSION.is_none() {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    }
    negotiation.version = INTERFACE_VERSION;
    negotiation.get_instance_proc_addr = Some(get_instance_proc_addr);
    negotiation.get_device_proc_addr = Some(get_device_proc_addr);
    negotiation.get_physical_device_proc_addr = Some(get_physical_device_proc_addr);
    vk::Result::SUCCESS
}

unsafe fn device_hook(name: &str) -> Option<Function> {
    let mut hooks = DEVICE_HOOKS.iter().copied().flatten();
    function(hooks.find(|hook| hook.name == without_suffix(name))?.function)
}

unsafe extern "system" fn get_instance_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> Option<Function> {
    let (text, hides) = (chain::text(name), !session().request.offers_everything);
    function(match text.as_str() {
        "vkGetInstanceProcAddr" => get_instance_proc_addr as _,
        "vkGetDeviceProcAddr" => get_device_proc_addr as _,
        "vkCreateInstance" => create_instance as _,
        "vkDestroyInstance" => destroy_instance as _,
        "vkCreateDevice" => create_device as _,
        "vkEnumerateDeviceExtensionProperties" if hides => extensions::offer_extensions as _,
        "vkGetPhysicalDeviceFeatures" if hides => extensions::offer_features as _,
        "vkGetPhysicalDeviceFeatures2" | "vkGetPhysicalDeviceFeatures2KHR" if hides => {
            extensions::offer_features2 as _
        }
        _ if instance.is_null() => return None,
        _ => {
            let next = INSTANCES.get(instance).find(CStr::from_ptr(name))?;
            return device_hook(&text).or(Some(next));
        }
    })
}

unsafe extern "system" fn get_physical_device_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> Option<Function> {
    let next = INSTANCES.get(instance).get_physical_device_proc_addr?;
    transmute::<Function, vk::PFN_vkGetInstanceProcAddr>(next)(instance, name)
}

unsafe extern "system" fn get_device_proc_addr(
    device: vk::Device,
    name: *const c_char,
) -> Option<Function> {
    let text = chain::text(name);
    if text == "vkGetDeviceProcAddr" {
        return function(get_device_proc_addr as _);
    }
    let next = (DEVICES.get(device).get_proc_addr)(device, name)?;
    device_hook(&text).or_else(|| unknown_commands::hook(CStr::from_ptr(name))).or(Some(next))
}

unsafe fn loader_info(
    chain: *const c_void,
    kind: vk::StructureType,
    function: u32,
) -> *mut LoaderInfo {
    let mut info = chain.cast_mut().cast::<LoaderInfo>();
    while (*info).kind != kind || (*info).function != function {
        info = (*info).next.cast_mut().cast();
    }
    info
}

/// Takes this layer's link off the chain, for the next layer to find its own.
unsafe fn take_link(chain: *const c_void, kind: vk::StructureType) -> Link {
    let info = loader_info(chain, kind, LINK_INFO);
    let link = (*info).value.cast::<Link>().read();
    (*info).value = link.next;
    link
}

unsafe extern "system" fn create_instance(
    info: &vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    created: *mut vk::Instance,
) -> vk::Result {
    let link = take_link(info.p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO);
    let get_proc_addr = link.get_instance_proc_addr;
    let load = |instance, name: &CStr| address(get_proc_addr(instance, name.as_ptr()));
    let create = load(vk::Instance::null(), c"vkCreateInstance");
    let result =
        transmute::<*const c_void, vk::PFN_vkCreateInstance>(create)(info, allocator, created);
    if result == vk::Result::SUCCESS {
        let calls = ash::Instance::load_with(|name| load(*created, name), *created);
        let get_physical_device_proc_addr = link.get_other_proc_addr;
        INSTANCES
            .insert(*created, Instance { calls, get_proc_addr, get_physical_device_proc_addr });
    }
    result
}

unsafe extern "system" fn destroy_instance(
    handle: vk::Instance,
    allocator: Option<&vk::AllocationCallbacks>,
) {
    let instance = INSTANCES.get(handle);
    INSTANCES.remove(handle);
    instance.calls.destroy_instance(allocator);
}

unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    created: *mut vk::Device,
) -> vk::Result {
    const KIND: vk::StructureType = vk::StructureType::LOADER_DEVICE_CREATE_INFO;
    let (link, instance) = (take_link(info.p_next, KIND), INSTANCES.get(physical));
    let create = (link.get_instance_proc_addr)(instance.calls.handle(), c"vkCreateDevice".as_ptr());
    let (Some(create), Some(get_proc_addr)) = (create, link.get_other_proc_addr) else {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    };
    let get_proc_addr = transmute::<Function, vk::PFN_vkGetDeviceProcAddr>(get_proc_addr);
    let callback = (*loader_info(info.p_next, KIND, DATA_CALLBACK)).value;
    let result =
        transmute::<Function, vk::PFN_vkCreateDevice>(create)(physical, info, allocator, created);
    if result != vk::Result::SUCCESS {
        return result;
    }
    let enabled = chain::slice(info.pp_enabled_extension_names, info.enabled_extension_count);
    let enabled = enabled.iter().map(|&name| chain::text(name));
    let mut device = Device {
        calls: ash::Device::load_with(
            |name| address(get_proc_addr(*created, name.as_ptr())),
            *created,
        ),
        next: Default::default(),
        get_proc_addr,
        set_loader_data: transmute::<*mut c_void, SetLoaderData>(callback),
        instance,
        physical,
        unknown_extensions: enabled.filter(|name| !extensions::is_known(name)).collect(),
        objects: Default::default(),
        capture: Default::default(),
    };
    let hooks = DEVICE_HOOKS.iter().copied().flatten();
    device.next = hooks.filter_map(|hook| Some((hook.name, device.find(hook.name)?))).collect();
    DEVICES.insert(*created, device);
    result
}

hooks! { HOOKS: |device, next|
    vkDestroyDevice(handle: vk::Device, allocator: Allocator) {
        device.catch_up();
        DEVICES.remove(handle);
        next(handle, allocator);
    }
}
