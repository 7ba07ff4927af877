//! Declares tables of intercepted functions.

/// A Vulkan function of any signature.
pub type Function = unsafe extern "system" fn();

/// What an extension adds to the name that a function has, or would have, in core Vulkan.
pub const SUFFIXES: [&str; 4] = ["", "KHR", "EXT", "AMD"];

pub struct Hook {
    /// With no suffix.
    pub name: &'static str,
    pub function: *const (),
}

pub fn without_suffix(name: &str) -> &str {
    SUFFIXES[1..].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
}

/// Each body has the device and the next layer's function, which it must call.
macro_rules! hooks {
    ($table:ident: |$device:ident, $next:ident| $(
        $name:ident($first:ident: $first_type:ty $(, $argument:ident: $type:ty)*) $(-> $result:ty)?
        $body:block
    )+) => {
        pub const $table: &[super::Hook] = &[$({
            unsafe extern "system" fn hook(
                $first: $first_type $(, $argument: $type)*
            ) $(-> $result)? {
                type Next = unsafe extern "system" fn($first_type $(, $type)*) $(-> $result)?;
                let $device = super::DEVICES.get($first);
                let next = $device.next[stringify!($name)];
                let $next = std::mem::transmute::<super::Function, Next>(next);
                $body
            }
            super::Hook { name: stringify!($name), function: hook as *const () }
        }),+];
    };
}

/// Each body runs before its call: a destroyed handle may be given out again at once.
macro_rules! notices {
    (|$objects:ident| $(
        $name:ident($first_type:ty $(, $argument:ident: $type:ty)*) $(-> $result:ty)? $body:block
    )+) => {
        hooks! { NOTICES: |device, next| $(
            $name(first: $first_type $(, $argument: $type)*) $(-> $result)? {
                {
                    let $objects = &mut *device.objects();
                    $body
                }
                next(first $(, $argument)*)
            }
        )+ }
    };
}

/// Each body runs after its call, if that did not fail.
macro_rules! creations {
    (|$objects:ident| $($name:ident($($argument:ident: $type:ty),+) $body:block)+) => {
        hooks! { CREATIONS: |device, next| $(
            $name(handle: vk::Device $(, $argument: $type)+) -> vk::Result {
                let result = next(handle $(, $argument)+);
                if result.as_raw() >= 0 {
                    let $objects = &mut *device.objects();
                    $body
                }
                result
            }
        )+ }
    };
}

/// Each body adds to the command buffer that its call records into.
macro_rules! commands {
    (|$list:ident| $($name:ident($($argument:ident: $type:ty),*) $body:block)+) => {
        hooks! { COMMANDS: |device, next| $(
            $name(buffer: vk::CommandBuffer $(, $argument: $type)*) {
                {
                    let $list = &mut super::Recording { objects: &mut device.objects(), buffer };
                    $body
                }
                next(buffer $(, $argument)*)
            }
        )+ }
    };
}
