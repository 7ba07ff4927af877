//! Lists of interchangeable policies.

/// Turns lines of `file::Name` into modules and a RON enum with one variant for each.
///
/// `Name` is the policy's config struct. Its file gives it `const COUNTERS: &[Counter]` and a
/// method `build`, which takes the listed argument and returns the policy.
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
            pub(crate) const COUNTERS: &[&[$crate::stats::Counter]] =
                &[$($(#[$when])? $file::$name::COUNTERS),+];

            pub(crate) fn build(&self, parameters: $parameters) -> Box<dyn $policy> {
                match self {
                    $($(#[$when])? Self::$name(config) => Box::new(config.build(parameters)),)+
                }
            }
        }
    };
}

pub(crate) use policies;
