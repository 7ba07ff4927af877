//! The layer's interface to Vulkan.
//!
//! Every hook passes its call on, and relies on the program using Vulkan validly: pointers, counts
//! and handles are taken as the specification describes them.

#[macro_use]
mod hook;

mod capture;
mod chain;
mod clock;
mod descriptors;
mod draw_commands;
mod extensions;
mod loader;
mod pipelines;
mod queues;
mod render_passes;
mod resources;
mod staging;
mod state_commands;
mod transfer_commands;
mod unknown_commands;

use crate::program::{Objects, Op};
use crate::session::Session;
use crate::{Channel, Event};
use ash::vk::{self, Handle};
use capture::Capture;
use hook::{Function, Hook};
use std::collections::{BTreeMap, HashMap};
use std::ffi::CString;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, RwLock};

const DEVICE_HOOKS: &[&[Hook]] = &[
    descriptors::COMMANDS,
    descriptors::CREATIONS,
    descriptors::NOTICES,
    draw_commands::COMMANDS,
    draw_commands::CREATIONS,
    draw_commands::HOOKS,
    draw_commands::NOTICES,
    loader::HOOKS,
    pipelines::CREATIONS,
    pipelines::HOOKS,
    pipelines::NOTICES,
    queues::HOOKS,
    render_passes::COMMANDS,
    render_passes::CREATIONS,
    render_passes::HOOKS,
    render_passes::NOTICES,
    resources::CREATIONS,
    resources::HOOKS,
    resources::NOTICES,
    state_commands::COMMANDS,
    transfer_commands::COMMANDS,
];

/// There is none if anything but `fragsim record` loaded the layer.
static SESSION: LazyLock<Option<Mutex<Session>>> = LazyLock::new(|| {
    let (channel, request) = Channel::inherited()?;
    // The loader would unload the layer with each instance, and the frame count with it.
    std::mem::forget(unsafe { libloading::Library::new(channel.library()) });
    // The layer has its own copy of the standard library, so this leaves a Rust program's alone.
    std::panic::set_hook(Box::new(|panic| {
        let failure = Event::Failed(format!("the recorder has a fault: it {panic}"));
        Channel::inherited().inspect(|(channel, _)| channel.report(&failure));
        end_program(1)
    }));
    let step_clock = request.clock_step.map(|step| {
        unsafe { clock::start(step) }.unwrap_or_else(|| {
            let cause = "--fps needs LD_PRELOAD to reach the program, and no space in TMPDIR";
            channel.report(&Event::Failed(cause.into()));
            end_program(1)
        })
    });
    Some(Mutex::new(Session::new(channel, request, step_clock)))
});

static DEVICES: Registry<Device> = Registry::new();

/// A panic ends the process, so no lock is ever met poisoned.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn session() -> MutexGuard<'static, Session> {
    lock(SESSION.as_ref().expect("the loader is turned away where there is no session"))
}

/// Ends the program without running its exit handlers, which would race with its other threads.
fn end_program(status: i32) -> ! {
    unsafe extern "C" {
        safe fn _exit(status: i32) -> !;
    }
    _exit(status)
}

fn fail(cause: String) -> ! {
    session().channel.report(&Event::Failed(cause));
    end_program(1)
}

/// The layer's record of each instance or device, found from any handle that dispatches to it.
struct Registry<T>(RwLock<BTreeMap<usize, Arc<T>>>);

impl<T> Registry<T> {
    const fn new() -> Self {
        Self(RwLock::new(BTreeMap::new()))
    }

    /// The loader starts each dispatchable object with a pointer to its parent's table.
    unsafe fn key(handle: impl Handle) -> usize {
        *(handle.as_raw() as *const usize)
    }

    unsafe fn get(&self, handle: impl Handle) -> Arc<T> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)[&Self::key(handle)].clone()
    }

    unsafe fn insert(&self, handle: impl Handle, value: T) {
        let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
        all.insert(Self::key(handle), Arc::new(value));
    }

    unsafe fn remove(&self, handle: impl Handle) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).remove(&Self::key(handle));
    }
}

struct Device {
    /// The next layer's core functions, for the recorder's own work.
    calls: ash::Device,
    /// Its function behind each hook.
    next: HashMap<&'static str, Function>,
    get_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    set_loader_data: loader::SetLoaderData,
    instance: Arc<loader::Instance>,
    physical: vk::PhysicalDevice,
    /// Those enabled whose effects the recorder could miss.
    unknown_extensions: Vec<String>,
    /// Locked before `capture`, which is locked before the session.
    objects: Mutex<Objects>,
    capture: Mutex<Capture>,
}

impl Device {
    fn objects(&self) -> MutexGuard<'_, Objects> {
        lock(&self.objects)
    }

    /// The next layer's function of this name, or of the extension that it came from.
    unsafe fn find(&self, name: &str) -> Option<Function> {
        let names =
            || hook::SUFFIXES.iter().filter_map(|it| CString::new([name, it].concat()).ok());
        let of_device = |name: CString| (self.get_proc_addr)(self.calls.handle(), name.as_ptr());
        // Debug labels come from an instance extension, and may be known to the instance alone.
        let of_instance = || self.instance.find(&CString::new([name, "EXT"].concat()).ok()?);
        names().find_map(of_device).or_else(|| name.contains("DebugUtils").then(of_instance)?)
    }
}

/// The command buffer that a hook adds to.
struct Recording<'a> {
    objects: &'a mut Objects,
    buffer: vk::CommandBuffer,
}

impl Recording<'_> {
    fn push(&mut self, op: Op) {
        self.objects.commands(self.buffer).ops.push(op);
    }

    fn extend(&mut self, ops: impl IntoIterator<Item = Op>) {
        self.objects.commands(self.buffer).ops.extend(ops);
    }

    fn set(&mut self, change: impl Fn(&mut crate::program::State) + Send + 'static) {
        self.push(Op::Set(Box::new(change)));
    }

    /// Reports a command whose structure carries an extension that the recorder does not know.
    unsafe fn check(&mut self, command: &str, chain: *const std::ffi::c_void) {
        if let Err(cause) = chain::known(chain) {
            self.push(Op::Unsupported { command: command.into(), cause });
        }
    }
}
