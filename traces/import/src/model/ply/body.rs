//! The numbers of a PLY file, as text or in either byte order.

use super::header::{Encoding, Property, Scalar};
use std::borrow::Cow;

const CUT_SHORT: &str = "the file ends too soon";

/// The lines of a file that may turn binary after its header. Blank ones are skipped.
pub struct Lines<'a> {
    pub rest: &'a [u8],
    pub number: usize,
}

impl<'a> Iterator for Lines<'a> {
    type Item = Cow<'a, str>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let line = self.rest.split_inclusive(|&byte| byte == b'\n').next()?;
            (self.rest, self.number) = (&self.rest[line.len()..], self.number + 1);
            if !line.trim_ascii().is_empty() {
                return Some(crate::assets::decode(line));
            }
        }
    }
}

/// Reads one vertex, face or other item. `take` gets each value, after the index of its property.
pub fn read_item(
    lines: &mut Lines,
    encoding: Encoding,
    properties: &[Property],
    take: impl FnMut(usize, f64) -> Result<(), String>,
) -> Result<(), String> {
    if encoding != Encoding::Ascii {
        let number = |scalar| binary_number(&mut lines.rest, scalar, encoding).ok_or(CUT_SHORT);
        return read_values(properties, number, take);
    }
    let line = lines.next().ok_or(CUT_SHORT)?;
    let mut words = line.split_ascii_whitespace();
    let number = |scalar| text_number(words.next().ok_or("the line has too few numbers")?, scalar);
    read_values(properties, number, take)?;
    match words.next() {
        Some(_) => Err("the line has more numbers than the header lists".into()),
        None => Ok(()),
    }
}

fn read_values<Cause: Into<String>>(
    properties: &[Property],
    mut number: impl FnMut(Scalar) -> Result<f64, Cause>,
    mut take: impl FnMut(usize, f64) -> Result<(), String>,
) -> Result<(), String> {
    for (index, property) in properties.iter().enumerate() {
        for _ in 0..property.length.map_or(Ok(1.0), &mut number).map_err(Cause::into)? as usize {
            take(index, number(property.value).map_err(Cause::into)?)?;
        }
    }
    Ok(())
}

fn text_number(word: &str, scalar: Scalar) -> Result<f64, String> {
    // Going by way of a double would round twice.
    let parsed = if matches!(scalar, Scalar::Float) {
        word.parse::<f32>().map(f64::from)
    } else {
        word.parse()
    };
    parsed.map_err(|_| format!("`{word}` is not a number"))
}

#[inline]
fn binary_number(rest: &mut &[u8], scalar: Scalar, encoding: Encoding) -> Option<f64> {
    let mut bits = |bytes: usize| {
        let (stored, append) =
            (rest.split_off(..bytes)?.iter(), |bits: u64, &byte: &u8| bits << 8 | u64::from(byte));
        Some(if encoding == Encoding::BigEndian {
            stored.fold(0, append)
        } else {
            stored.rfold(0, append)
        })
    };
    Some(match scalar {
        Scalar::Unsigned { bytes } => bits(bytes)? as f64,
        Scalar::Signed { bytes } => {
            ((bits(bytes)? << (64 - 8 * bytes)) as i64 >> (64 - 8 * bytes)) as f64
        }
        Scalar::Float => f32::from_bits(bits(4)? as u32).into(),
        Scalar::Double => f64::from_bits(bits(8)?),
    })
}
