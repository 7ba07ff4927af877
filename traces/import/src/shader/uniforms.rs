//! Gives a draw's uniforms, textures and buffers their values by name.

use super::interface::{Field, Scalar, Uniform};
use super::{Module, webgl};
use crate::{ImportError, wording};
use fragsim_trace::{Binding, Frame, Resource, Slot};
use std::collections::BTreeMap;

/// The most elements of an array of descriptors that can be named.
const ELEMENTS: u32 = 1024;

#[derive(Clone)]
pub enum Value {
    Numbers(Vec<f64>),
    Resource(Resource),
}

/// A number, a boolean, or lists of them, flattened.
pub fn numbers(value: &ron::Value) -> Result<Vec<f64>, String> {
    match value {
        ron::Value::Number(number) => Ok(vec![number.into_f64()]),
        ron::Value::Bool(truth) => Ok(vec![u8::from(*truth).into()]),
        ron::Value::Seq(items) => {
            items.iter().map(numbers).collect::<Result<Vec<_>, _>>().map(|lists| lists.concat())
        }
        _ => Err("expected a number, `true`, `false` or a list of them".into()),
    }
}

pub struct Values<'a> {
    /// What the user names. Each must be declared.
    pub given: &'a BTreeMap<String, Value>,
    /// What a WebGL-style shader gets if it asks, beside `resolution`.
    pub offered: &'a [(&'a str, Value)],
    /// Of the target.
    pub size: [u32; 2],
}

impl Values<'_> {
    /// Adds bindings for the named values, and returns a warning for each uniform that is left at
    /// its default. Those with neither a value nor a default are left for the simulator to refuse.
    pub fn bind(
        &self,
        modules: &[&Module],
        frame: &mut Frame,
        bindings: &mut Vec<Binding>,
    ) -> Result<Vec<ImportError>, String> {
        self.check_names(modules)?;
        let mut warnings = Vec::new();
        for module in modules.iter().filter(|module| module.is_webgl() || !self.given.is_empty()) {
            for (at, uniform) in module.interface.uniforms.iter().enumerate() {
                // WebGL starts every sampler and block at unit 0.
                let declared = module.declared_slots.get(at).filter(|_| !uniform.is_loose);
                let unit = declared.and_then(|slot| bindings.iter().find(|it| it.slot == *slot));
                let unit = unit.map(|binding| binding.resource.clone());
                for (element, name) in (0..).zip(element_names(uniform)) {
                    let mut warn = |name: &str, cause| warnings.push(module.error(name, cause));
                    let resource = match (self.find(module, &name), &uniform.fields) {
                        (Some(Value::Resource(resource)), _) => resource,
                        (_, Some(fields)) if uniform.is_loose || self.names_any(fields) => {
                            let bytes = self.fill(module, fields, &mut warn)?;
                            Resource::Buffer(frame.add_bytes(bytes))
                        }
                        (Some(Value::Numbers(_)), _) if self.given.contains_key(&name) => {
                            return Err(format!("`{name}` needs a resource, not numbers"));
                        }
                        _ if !uniform.is_used || !module.is_webgl() => continue,
                        _ => unit_zero(module, uniform, &name, &unit, &mut warn)?,
                    };
                    let slot = Slot { element, ..uniform.slot };
                    bindings.retain(|binding| binding.slot != slot);
                    bindings.push(Binding { slot, resource });
                }
            }
        }
        Ok(warnings)
    }

    fn check_names(&self, modules: &[&Module]) -> Result<(), String> {
        let uniforms = modules.iter().flat_map(|module| &module.interface.uniforms);
        let names = uniforms.filter(|_| !self.given.is_empty()).flat_map(|uniform| {
            let fields = uniform.fields.iter().flatten().map(|field| field.name.clone());
            element_names(uniform).filter(|_| !uniform.is_loose).chain(fields)
        });
        let mut names: Vec<_> = names.collect();
        names.sort();
        names.dedup();
        match self.given.keys().find(|name| names.binary_search(name).is_err()) {
            Some(name) => Err(wording::unknown("uniform", name, names.iter().map(String::as_str))),
            None => Ok(()),
        }
    }

    fn names_any(&self, fields: &[Field]) -> bool {
        fields.iter().any(|field| self.given.contains_key(&field.name))
    }

    fn find(&self, module: &Module, name: &str) -> Option<Value> {
        let [width, height] = self.size.map(f64::from);
        let resolution = [("resolution", Value::Numbers(vec![width, height, 1.0]))];
        let mut offers = self.offered.iter().chain(&resolution).filter(|_| module.is_webgl());
        let offer = || offers.find(|(plain, _)| webgl::is_customary(name, plain)).map(|it| &it.1);
        self.given.get(name).or_else(offer).cloned()
    }

    /// The bytes of a block.
    fn fill(
        &self,
        module: &Module,
        fields: &[Field],
        warn: &mut impl FnMut(&str, String),
    ) -> Result<Vec<u8>, String> {
        let last = fields.iter().flat_map(|field| &field.offsets).max().copied().unwrap_or(0);
        let mut bytes = vec![0; (last as usize + 4).next_multiple_of(16)];
        for Field { name, scalar, offsets, is_used } in fields {
            let is_given = self.given.contains_key(name);
            let values = match self.find(module, name) {
                Some(Value::Numbers(values)) if values.len() == offsets.len() => values,
                // As a `vec2` takes the start of the resolution.
                Some(Value::Numbers(values)) if !is_given && values.len() > offsets.len() => values,
                Some(_) if is_given => {
                    return Err(format!("the uniform `{name}` needs {} number(s)", offsets.len()));
                }
                _ if *is_used => {
                    warn(name, format!("the uniform `{name}` is given no value, so it is 0"));
                    continue;
                }
                _ => continue,
            };
            for (&offset, value) in offsets.iter().zip(values) {
                let bits = match scalar {
                    Scalar::Float => (value as f32).to_bits(),
                    Scalar::Int if f64::from(value as i32) == value => {
                        (value as i32).cast_unsigned()
                    }
                    Scalar::Uint if f64::from(value as u32) == value => value as u32,
                    _ => {
                        return Err(format!(
                            "the uniform `{name}` is an integer, and cannot be {value}"
                        ));
                    }
                };
                bytes[offset as usize..][..4].copy_from_slice(&bits.to_le_bytes());
            }
        }
        Ok(bytes)
    }
}

fn element_names(uniform: &Uniform) -> impl Iterator<Item = String> {
    (0..uniform.count.unwrap_or(1).min(ELEMENTS)).map(|at| match uniform.count {
        Some(_) => format!("{}[{at}]", uniform.name),
        None => uniform.name.clone(),
    })
}

/// What a WebGL-style sampler or block reads when it is not named: the draw's first resource.
fn unit_zero(
    module: &Module,
    uniform: &Uniform,
    name: &str,
    unit: &Option<Resource>,
    warn: &mut impl FnMut(&str, String),
) -> Result<Resource, String> {
    let is_block = uniform.fields.is_some();
    let suits = |resource: &&Resource| matches!(resource, Resource::Buffer(_)) == is_block;
    let resource = unit.as_ref().filter(suits).filter(|_| !uniform.is_loose);
    let resource = resource.ok_or_else(|| format!("the uniform `{name}` is given no value"))?;
    let is_rival = |other: &&Uniform| other.is_used && other.fields.is_some() == is_block;
    if module.interface.uniforms.iter().filter(is_rival).count() > 1 || uniform.count.is_some() {
        warn(
            name,
            format!("the uniform `{name}` is given no value, so it reads the first resource"),
        );
    }
    Ok(resource.clone())
}
