//! Holds the encoding of every stored type to `schema.txt`, which the book shows.
//!
//! A decoder that makes up its input sees the name and type of all that a description can hold.

use super::Description;
use serde::de::value::{Error, U32Deserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Visitor};

/// The lines of each struct and enum, in order of first use.
#[derive(Default)]
struct Schema {
    types: Vec<(&'static str, Vec<String>)>,
    /// Chooses each enum's variant.
    random: u64,
}

impl Schema {
    fn set(&mut self, name: &'static str, line: usize, text: String) {
        let known = self.types.iter().position(|(known, _)| *known == name);
        let at = known.unwrap_or_else(|| {
            self.types.push((name, Vec::new()));
            self.types.len() - 1
        });
        let lines = &mut self.types[at].1;
        lines.resize(lines.len().max(line + 1), String::new());
        // A generic struct has a type for each use.
        let (field, kind) = text.split_once(": ").unwrap_or_default();
        match &mut lines[line] {
            old if old.is_empty() => *old = text,
            old if old.contains(kind) => {}
            old => *old = format!("{field}: {} or {kind}", &old[field.len() + 2..]),
        }
    }

    /// Gives `visitor` a sequence of `length` values, and lists their types.
    fn sequence<'de, V: Visitor<'de>>(
        &mut self,
        length: usize,
        visitor: V,
    ) -> Result<(V::Value, Vec<String>), Error> {
        let mut values = Values { schema: self, length, kinds: Vec::new() };
        Ok((visitor.visit_seq(&mut values)?, values.kinds))
    }
}

/// Makes up one value, and writes its type to `kind`.
struct Tracer<'a> {
    schema: &'a mut Schema,
    kind: &'a mut String,
}

struct Values<'a> {
    schema: &'a mut Schema,
    length: usize,
    kinds: Vec<String>,
}

impl<'de> de::SeqAccess<'de> for Values<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        if self.kinds.len() == self.length {
            return Ok(None);
        }
        let kind = self.kinds.push_mut(String::new());
        seed.deserialize(Tracer { schema: self.schema, kind }).map(Some)
    }
}

fn named(fields: &[&str], kinds: Vec<String>) -> Vec<String> {
    fields.iter().zip(kinds).map(|(field, kind)| format!("{field}: {kind}")).collect()
}

macro_rules! plain {
    ($($method:ident $visit:ident $kind:literal $value:expr;)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.kind.push_str($kind);
            visitor.$visit($value)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Tracer<'_> {
    type Error = Error;

    // 37 is also a format's number.
    plain! {
        deserialize_bool visit_bool "bool" false;
        deserialize_u8 visit_u8 "u8" 0;
        deserialize_u32 visit_u32 "u32" 37;
        deserialize_u64 visit_u64 "u64" 0;
        deserialize_i32 visit_i32 "i32" 0;
        deserialize_f32 visit_f32 "f32" 0.0;
        deserialize_string visit_str "string" "";
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i64 u16 f64 char str bytes byte_buf unit unit_struct tuple_struct map identifier
        ignored_any
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(de::Error::custom("the book does not say how such a value is stored"))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.kind.push_str("optional ");
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let (value, kinds) = self.schema.sequence(1, visitor)?;
        *self.kind += &format!("[{}]", kinds[0]);
        Ok(value)
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let (value, kinds) = self.schema.sequence(length, visitor)?;
        *self.kind += &format!("({})", kinds.join(", "));
        Ok(value)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.kind.push_str(name);
        self.schema.set(name, 0, format!("struct {name}"));
        let (value, kinds) = self.schema.sequence(fields.len(), visitor)?;
        for (index, line) in named(fields, kinds).into_iter().enumerate() {
            self.schema.set(name, index + 1, line);
        }
        Ok(value)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.kind.push_str(name);
        let schema = self.schema;
        schema.set(name, 0, format!("enum {name}"));
        schema.random = schema.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let index = (schema.random >> 33) as usize % variants.len();
        let mut line = variants[index].to_owned();
        let value = visitor.visit_enum(Variant(Tracer { schema, kind: &mut line }, index))?;
        schema.set(name, index + 1, line);
        Ok(value)
    }
}

/// Makes up the variant of this index.
struct Variant<'a>(Tracer<'a>, usize);

impl<'de, 'a> de::EnumAccess<'de> for Variant<'a> {
    type Error = Error;
    type Variant = Tracer<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Tracer<'a>), Error> {
        Ok((seed.deserialize(U32Deserializer::new(self.1 as u32))?, self.0))
    }
}

impl<'de> de::VariantAccess<'de> for Tracer<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        self.kind.push_str(": ");
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Error> {
        self.kind.push_str(": ");
        de::Deserializer::deserialize_tuple(self, length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let (value, kinds) = self.schema.sequence(fields.len(), visitor)?;
        *self.kind += &format!(": {{ {} }}", named(fields, kinds).join(", "));
        Ok(value)
    }
}

#[test]
fn the_encoding_is_the_one_in_the_book() {
    let mut schema = Schema::default();
    // Enough rounds to choose every variant many times.
    for _ in 0..2000 {
        Description::deserialize(Tracer { schema: &mut schema, kind: &mut String::new() }).unwrap();
    }
    let listed: Vec<_> = schema.types.iter().map(|(_, lines)| lines.join("\n    ")).collect();
    let found = listed.join("\n\n") + "\n";
    assert!(
        found.lines().eq(include_str!("../../schema.txt").lines()),
        "{found}\nThe stored types have changed to the above. Files of every version must stay \
         readable: see \"Changing the format\" in the book, and then update schema.txt."
    );
}
