//! Typed lists of values in a glTF file's buffers.

use super::container::Container;
use super::schema::{Accessor, item, within};

/// The most values in an accessor that has no bytes to show for them, in a file with small buffers.
const UNBACKED_VALUES: usize = 1 << 16;

#[derive(Clone, Copy)]
enum Component {
    Byte,
    UnsignedByte,
    Short,
    UnsignedShort,
    UnsignedInt,
    Float,
}

impl Component {
    fn new(code: u32) -> Result<Self, String> {
        Ok(match code {
            5120 => Self::Byte,
            5121 => Self::UnsignedByte,
            5122 => Self::Short,
            5123 => Self::UnsignedShort,
            5125 => Self::UnsignedInt,
            5126 => Self::Float,
            _ => return Err(format!("{code} is not a `componentType`")),
        })
    }

    /// Its size, and what a normalised value is divided by.
    fn bytes_and_scale(self) -> (usize, f64) {
        match self {
            Self::Byte => (1, i8::MAX.into()),
            Self::UnsignedByte => (1, u8::MAX.into()),
            Self::Short => (2, i16::MAX.into()),
            Self::UnsignedShort => (2, u16::MAX.into()),
            Self::UnsignedInt => (4, u32::MAX.into()),
            Self::Float => (4, 1.0),
        }
    }

    /// The value at the start of `bytes`.
    #[inline]
    fn read(self, bytes: &[u8]) -> f64 {
        let word = || u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]);
        match self {
            Self::Byte => bytes[0].cast_signed().into(),
            Self::UnsignedByte => bytes[0].into(),
            Self::Short => i16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Self::UnsignedShort => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            Self::UnsignedInt => word().into(),
            Self::Float => f32::from_bits(word()).into(),
        }
    }
}

impl Container<'_> {
    /// How many values an accessor claims.
    pub fn count(&self, accessor: usize) -> Result<usize, String> {
        Ok(item(&self.document.accessors, accessor, "accessor")?.count)
    }

    /// Values of `N` components. Where `N` is 4, values of three get a 1.
    pub fn floats<const N: usize>(&self, index: usize) -> Result<Vec<[f32; N]>, String> {
        let accessor = item(&self.document.accessors, index, "accessor")?;
        let read = || {
            let components = match (&*accessor.shape, N) {
                ("VEC2", 2) | ("VEC3", 3) | ("VEC4", 4) | ("MAT4", 16) => N,
                ("VEC3", 4) => 3,
                (shape, _) => {
                    return Err(format!("its `type` is `{shape}`, not one of {N} numbers"));
                }
            };
            let component = Component::new(accessor.component_type)?;
            let (size, scale) = component.bytes_and_scale();
            let is_scaled = accessor.normalized && scale > 1.0;
            self.values(accessor, components * size, |bytes| {
                std::array::from_fn(|at| match at < components {
                    true if is_scaled => {
                        (component.read(&bytes[at * size..]) / scale).max(-1.0) as f32
                    }
                    true => component.read(&bytes[at * size..]) as f32,
                    false => 1.0,
                })
            })
        };
        read().map_err(within("accessor", index))
    }

    /// Indices of vertices, of which there are `vertex_count`.
    pub fn indices(&self, index: usize, vertex_count: usize) -> Result<Vec<u32>, String> {
        let accessor = item(&self.document.accessors, index, "accessor")?;
        let read = || {
            if accessor.shape != "SCALAR" {
                return Err(format!("its `type` is `{}`, not `SCALAR`", accessor.shape));
            }
            let component = Component::new(accessor.component_type)?;
            let size = component.bytes_and_scale().0;
            let indices = self.values(accessor, size, |bytes| component.read(bytes) as u32)?;
            match indices.iter().find(|&&index| index as usize >= vertex_count) {
                Some(index) => {
                    Err(format!("it names vertex {index}, but there are {vertex_count}"))
                }
                None => Ok(indices),
            }
        };
        read().map_err(within("accessor", index))
    }

    /// `convert` takes the `size` bytes of one value.
    fn values<T: Clone>(
        &self,
        accessor: &Accessor,
        size: usize,
        convert: impl Fn(&[u8]) -> T,
    ) -> Result<Vec<T>, String> {
        let Accessor { count, byte_offset, .. } = *accessor;
        let mut values = match accessor.buffer_view {
            Some(view) => self.elements(view, byte_offset, count, size)?.map(&convert).collect(),
            None if count <= UNBACKED_VALUES || self.buffers.iter().any(|it| it.len() >= count) => {
                vec![convert(&vec![0; size]); count]
            }
            None => return Err(format!("it has {count} values but no `bufferView`")),
        };
        if let Some(sparse) = &accessor.sparse {
            let component = Component::new(sparse.indices.component_type)?;
            let index_size = component.bytes_and_scale().0;
            let [indices, replacements] = [(&sparse.indices, index_size), (&sparse.values, size)]
                .map(|(list, size)| {
                    self.elements(list.buffer_view, list.byte_offset, sparse.count.min(count), size)
                });
            for (index, replacement) in indices?.zip(replacements?) {
                let index = component.read(index) as usize;
                let outside = || format!("its sparse index {index} is past its {count} values");
                *values.get_mut(index).ok_or_else(outside)? = convert(replacement);
            }
        }
        Ok(values)
    }

    fn elements(
        &self,
        view: usize,
        offset: usize,
        count: usize,
        size: usize,
    ) -> Result<impl Iterator<Item = &[u8]>, String> {
        let bytes = self.view(view)?.get(offset..).unwrap_or_default();
        let stride = self.document.buffer_views[view].byte_stride.max(size);
        if count > 0 && (count - 1).saturating_mul(stride).saturating_add(size) > bytes.len() {
            return Err(format!("its {count} values overrun buffer view {view}"));
        }
        Ok((0..count).map(move |at| &bytes[at * stride..][..size]))
    }

    /// The bytes of a buffer view.
    pub fn view(&self, index: usize) -> Result<&[u8], String> {
        let view = item(&self.document.buffer_views, index, "buffer view")?;
        let buffer = item(&self.buffers, view.buffer, "buffer")?;
        let bytes = buffer.get(view.byte_offset..).and_then(|rest| rest.get(..view.byte_length));
        bytes.ok_or_else(|| {
            format!(
                "buffer view {index} overruns the {} bytes of buffer {}",
                buffer.len(),
                view.buffer
            )
        })
    }
}
