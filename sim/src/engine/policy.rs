//! Registries of interchangeable policies.

use super::CounterInfo;

/// Gives no counters to a policy that declares none.
pub trait NoCounters {
    const COUNTERS: &[CounterInfo] = &[];
}

impl<Policy> NoCounters for Policy {}

/// Turns lines of `file::Name` into modules and a RON enum, in which a config finds each by name.
///
/// `Name` is the policy's config struct. Its file gives it a method `build`, which takes the listed
/// argument and returns the policy, and may give it `const COUNTERS: &[CounterInfo]`.
macro_rules! policies {
    (
        $(#[$doc:meta])*
        pub enum $choice:ident: fn($parameters:ty) -> dyn $policy:path {
            $($(#[$when:meta])? $file:ident::$name:ident,)+
        }
    ) => {
        $($(#[$when])? mod $file;)+

        $(#[$doc])*
        #[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
        pub enum $choice {
            $(
                $(#[$when])?
                #[doc = concat!("The policy in `", stringify!($file), ".rs`.")]
                $name($file::$name),
            )+
        }

        impl $choice {
            /// The counters of every policy. Those of policies not chosen are null.
            pub(crate) fn counters() -> Vec<$crate::engine::CounterInfo> {
                use $crate::engine::NoCounters;
                [$($(#[$when])? $file::$name::COUNTERS),+].concat()
            }

            pub(crate) fn build(&self, parameters: $parameters) -> Box<dyn $policy> {
                match self {
                    $($(#[$when])? Self::$name(config) => Box::new(config.build(parameters)),)+
                }
            }
        }
    };
}

pub(crate) use policies;
