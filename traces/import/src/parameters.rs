//! Declaring the parameters of a built-in scene or a model, and setting them.

use crate::scene::Target;
use crate::{ImportError, Setting, wording};

/// Something that `--set trace.NAME=VALUE` changes in a built-in scene or a model.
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

    /// Sets the parameter that the setting names. It might have been meant for one of `fields`.
    fn set(&mut self, setting: &Setting, fields: &[&str]) -> Result<(), ImportError>;
}

/// Declares a struct of parameters. Each field's doc comment is its meaning.
macro_rules! parameters {
    (pub struct $name:ident {$(
        $(#[doc = $doc:literal])+
        $visibility:vis $field:ident: $kind:ty = $default:expr $(=> $low:literal..=$high:literal)?,
    )+}) => {
        pub struct $name { $($(#[doc = $doc])+ $visibility $field: $kind,)+ }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)+ }
            }
        }

        impl $crate::parameters::Parameters for $name {
            const LIST: &[$crate::Parameter] = &[$($crate::Parameter {
                name: stringify!($field),
                default: stringify!($default),
                range: [$(Some([$low as f64, $high as f64]),)? None][0],
                meaning: concat!($($doc),+).trim_ascii(),
            },)+];

            fn set(&mut self, setting: &$crate::Setting, fields: &[&str]) -> Result<(), $crate::ImportError> {
                match setting.path[..] {
                    $([stringify!($field)] => {
                        self.$field = setting.read()?;
                        $(if !($low..=$high).contains(&self.$field) {
                            return Err(setting.error(concat!("it must be from ", $low, " to ", $high)));
                        })?
                        Ok(())
                    })+
                    _ => Err($crate::parameters::unknown(setting, Self::LIST, fields)),
                }
            }
        }
    };
}

pub(crate) use parameters;

pub fn unknown(setting: &Setting, known: &[Parameter], fields: &[&str]) -> ImportError {
    let path = setting.path.join(".");
    let names = known.iter().map(|parameter| parameter.name).chain(fields.iter().copied());
    let in_target = Target::FIELDS.contains(&&*path);
    setting.error(match wording::closest(setting.path[0], fields) {
        Some(name) => wording::unknown("field", setting.path[0], [*name]),
        None if in_target => format!("unknown parameter `{path}`; did you mean `target.{path}`?"),
        None => wording::unknown("parameter", &path, names),
    })
}
