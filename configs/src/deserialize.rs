//! Reads a type from a merged tree, noting which value it refused.

use crate::tree::{Field, Node};
use crate::{SettingsError, dialect};
use ron::{Error, error::Result};
use serde::de::{self, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};
use std::cell::OnceCell;

pub fn from_tree<T: de::DeserializeOwned>(root: &Node) -> Result<T, SettingsError> {
    let culprit = OnceCell::new();
    let value = T::deserialize(Value { node: root, culprit: &culprit });
    value.map_err(|error| SettingsError::new(culprit.get().unwrap_or(&root.place), error))
}

#[derive(Clone, Copy)]
struct Value<'a> {
    node: &'a Node,
    /// Errors pass outwards, so the first place noted is the innermost.
    culprit: &'a OnceCell<String>,
}

impl<'a> Value<'a> {
    fn blame<T>(self, place: &str, result: Result<T>) -> Result<T> {
        result.inspect_err(|_| _ = self.culprit.set(place.into()))
    }

    fn visit_fields<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_map(Fields {
            parent: self,
            rest: self.node.fields.as_deref().unwrap_or_default(),
        })
    }
}

/// A leaf goes to ron as the text that was written.
macro_rules! fields_or_text {
    ($($method:ident($($argument:ident: $kind:ty),*))*) => {$(
        fn $method<V: Visitor<'a>>(self, $($argument: $kind,)* visitor: V) -> Result<V::Value> {
            if self.node.fields.is_some() {
                return self.visit_fields(visitor);
            }
            let mut text = ron::Deserializer::from_str_with_options(&self.node.text, &dialect())?;
            let value = text.$method($($argument,)* visitor)?;
            text.end().map_err(|_| Error::Message(format!("`{}` is the wrong kind of value", self.node.text)))?;
            Ok(value)
        }
    )*};
}

type Names = &'static [&'static str];

impl<'a> Deserializer<'a> for Value<'a> {
    type Error = Error;

    fields_or_text! {
        deserialize_bool() deserialize_char() deserialize_f32() deserialize_f64()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64()
        deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf()
        deserialize_unit() deserialize_seq() deserialize_map() deserialize_identifier()
        deserialize_ignored_any() deserialize_tuple(length: usize)
        deserialize_unit_struct(name: &'static str)
        deserialize_newtype_struct(name: &'static str)
        deserialize_tuple_struct(name: &'static str, length: usize)
        deserialize_struct(name: &'static str, fields: Names)
    }

    /// For a field that takes a number or a name.
    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match (&self.node.fields, self.node.text.trim().parse()) {
            (Some(_), _) => self.visit_fields(visitor),
            (None, Ok(number)) => visitor.visit_u64(number),
            (None, Err(_)) => visitor.visit_str(self.node.text.trim()),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match (self.node.name.as_deref(), &self.node.fields) {
            (Some("None"), None) => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        name: &'static str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value> {
        match self.node {
            Node { name: None, .. } => Err(Error::Message(format!(
                "expected one of `{}`, without quotes",
                variants.join("`, `")
            ))),
            // Parameters with no names, such as `Fixed(8)`.
            Node { name: Some(variant), fields: None, text, .. } if variant != text => {
                ron::Deserializer::from_str_with_options(text, &dialect())?
                    .deserialize_enum(name, variants, visitor)
            }
            _ => visitor.visit_enum(self),
        }
    }
}

impl<'a> de::EnumAccess<'a> for Value<'a> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<(S::Value, Self)> {
        let name = self.node.name.as_deref().unwrap_or_default();
        Ok((seed.deserialize(IntoDeserializer::<Error>::into_deserializer(name))?, self))
    }
}

/// A bare name stands for a variant with no parameters given.
impl<'a> de::VariantAccess<'a> for Value<'a> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        match self.node.fields.iter().flatten().next() {
            Some(field) => {
                self.blame(&field.key_place, Err(de::Error::unknown_field(&field.key, &[])))
            }
            None => Ok(()),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<S::Value> {
        let rest = self.node.fields.as_deref().unwrap_or_default();
        seed.deserialize(de::value::MapAccessDeserializer::new(Fields { parent: self, rest }))
    }

    fn tuple_variant<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.visit_fields(visitor)
    }

    fn struct_variant<V: Visitor<'a>>(self, _: Names, visitor: V) -> Result<V::Value> {
        self.visit_fields(visitor)
    }
}

struct Fields<'a> {
    parent: Value<'a>,
    rest: &'a [Field],
}

impl<'a> de::MapAccess<'a> for Fields<'a> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(field) = self.rest.first() else { return Ok(None) };
        self.parent.blame(
            &field.key_place,
            seed.deserialize(field.key.as_str().into_deserializer()).map(Some),
        )
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value> {
        let node = &self.rest.split_off_first().ok_or(Error::Eof)?.value;
        self.parent.blame(&node.place, seed.deserialize(Value { node, ..self.parent }))
    }
}
