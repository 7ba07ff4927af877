//! Declaring the parameters of a built-in scene, and setting them.

use crate::{ImportError, Setting, wording};

/// Something that `--set trace.NAME=VALUE` changes in a built-in scene.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// Its name in a setting.
    pub name: &'static str,
    /// Its default, as RON.
    pub default: &'static str,
    /// The least and greatest value, if it is a number with limits.
    pub range: Option<[f64; 2]>,
    /// What it does, with its unit.
    pub meaning: &'static str,
}

/// A struct made by [`parameters`].
pub trait Parameters: Default {
    const LIST: &[Parameter];

    /// Sets the parameter that the setting names.
    fn set(&mut self, setting: &Setting) -> Result<(), ImportError>;
}

/// Declares a struct of parameters. Each field's doc comment is its meaning.
macro_rules! parameters {
    (pub struct $name:ident {$(
        $(#[doc = $doc:literal])+
        $field:ident: $kind:ty = $default:expr $(=> $low:literal..=$high:literal)?,
    )+}) => {
        pub struct $name { $($(#[doc = $doc])+ $field: $kind,)+ }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)+ }
            }
        }

        impl $crate::builtin::parameters::Parameters for $name {
            const LIST: &[$crate::Parameter] = &[$($crate::Parameter {
                name: stringify!($field),
                default: stringify!($default),
                range: [$(Some([$low as f64, $high as f64]),)? None][0],
                meaning: concat!($($doc),+).trim_ascii(),
            },)+];

            fn set(&mut self, setting: &$crate::Setting) -> Result<(), $crate::ImportError> {
                match setting.path[..] {
                    $([stringify!($field)] => {
                        self.$field = setting.read()?;
                        $(if !($low..=$high).contains(&self.$field) {
                            return Err(setting.error(concat!("it must be from ", $low, " to ", $high)));
                        })?
                        Ok(())
                    })+
                    _ => Err($crate::builtin::parameters::unknown(setting, Self::LIST)),
                }
            }
        }
    };
}

pub(super) use parameters;

pub fn unknown(setting: &Setting, known: &[Parameter]) -> ImportError {
    let path = setting.path.join(".");
    let names = known.iter().map(|parameter| parameter.name).chain(["target", "draws"]);
    let in_target = ["width", "height", "samples", "format"].contains(&&*path);
    setting.error(match wording::closest(setting.path[0], ["target", "draws"]) {
        Some(name) => wording::unknown("field", setting.path[0], [name]),
        None if in_target => format!("unknown parameter `{path}`; did you mean `target.{path}`?"),
        None => wording::unknown("parameter", &path, names),
    })
}
