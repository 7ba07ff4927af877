//! The header of a PLY file, which says how the rest is laid out.

use super::body::Lines;

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Ascii,
    LittleEndian,
    BigEndian,
}

/// The type of a number.
#[derive(Clone, Copy)]
pub enum Scalar {
    Signed { bytes: usize },
    Unsigned { bytes: usize },
    Float,
    Double,
}

impl Scalar {
    /// The value of a colour channel at its brightest.
    pub fn full_scale(self) -> f64 {
        match self {
            Self::Unsigned { bytes: 2 } => 65535.0,
            Self::Unsigned { .. } | Self::Signed { .. } => 255.0,
            Self::Float | Self::Double => 1.0,
        }
    }
}

pub struct Property {
    pub name: String,
    /// The type of its length, if it is a list.
    pub length: Option<Scalar>,
    pub value: Scalar,
}

pub struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

impl Element {
    pub fn has(&self, name: &str) -> bool {
        self.properties.iter().any(|property| property.name == name)
    }
}

pub struct Header {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
    /// From the comment that MeshLab and scanners write.
    pub texture_files: Vec<String>,
}

pub fn parse(lines: &mut Lines) -> Result<Header, String> {
    if lines.next().as_deref().map(str::trim) != Some("ply") {
        return Err("a PLY file must start with the line `ply`".into());
    }
    let (mut encoding, mut elements) = (None, Vec::<Element>::new());
    let mut texture_files = Vec::new();
    loop {
        let line = lines.next().ok_or("the header has no `end_header`")?;
        let (name, length, value) = match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["comment", "TextureFile", _, ..] => {
                let name = line.split_once("TextureFile").unwrap_or_default().1;
                texture_files.push(name.trim().to_string());
                continue;
            }
            ["comment" | "obj_info", ..] => continue,
            ["end_header"] => {
                let encoding = encoding.ok_or("the header has no `format`")?;
                return Ok(Header { encoding, elements, texture_files });
            }
            ["format", name, _] => {
                encoding = Some(match name {
                    "ascii" => Encoding::Ascii,
                    "binary_little_endian" => Encoding::LittleEndian,
                    "binary_big_endian" => Encoding::BigEndian,
                    _ => return Err(format!("unknown format `{name}`")),
                });
                continue;
            }
            ["element", name, count] => {
                let count = count.parse().map_err(|_| format!("`{count}` is not a count"))?;
                elements.push(Element { name: name.into(), count, properties: Vec::new() });
                continue;
            }
            ["property", "list", length, value, name] => (name, Some(scalar(length)?), value),
            ["property", value, name] => (name, None, value),
            // Some programs sign the file with no `comment` in front.
            [word, ..] if elements.is_empty() && word.starts_with(char::is_uppercase) => continue,
            _ => {
                return Err(
                    "expected `format`, `element NAME COUNT`, `property TYPE NAME` or `end_header`"
                        .into(),
                );
            }
        };
        let element = elements.last_mut().ok_or("a property must follow an element")?;
        element.properties.push(Property { name: name.into(), length, value: scalar(value)? });
    }
}

fn scalar(name: &str) -> Result<Scalar, String> {
    Ok(match name {
        "char" | "int8" => Scalar::Signed { bytes: 1 },
        "short" | "int16" => Scalar::Signed { bytes: 2 },
        "int" | "int32" => Scalar::Signed { bytes: 4 },
        "uchar" | "uint8" => Scalar::Unsigned { bytes: 1 },
        "ushort" | "uint16" => Scalar::Unsigned { bytes: 2 },
        "uint" | "uint32" => Scalar::Unsigned { bytes: 4 },
        "float" | "float32" => Scalar::Float,
        "double" | "float64" => Scalar::Double,
        _ => return Err(format!("unknown type `{name}`")),
    })
}
