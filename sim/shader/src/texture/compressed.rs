//! Decodes one block of a BC, ETC2, EAC or ASTC format.

use super::astc;
use fragsim_trace::{Format, Layout, Numeric};

/// The side of every block but ASTC's.
const SIDE: usize = 4;
const TEXELS: usize = SIDE * SIDE;

/// Magenta, which an illegal ASTC block decodes to.
const ERROR_COLOR: u32 = 0xffff_00ff;

/// What [`decode_block`] writes.
pub fn decoded_format(format: Format) -> Option<Format> {
    match format.layout() {
        Layout::Bc6 => Some(Format::RGBA16_FLOAT),
        Layout::EacR | Layout::EacRg => Format::new(Layout::Rg16, format.numeric()),
        _ => Format::new(Layout::Rgba8, format.numeric()),
    }
}

/// Writes a block's rows of texels, `pitch` bytes apart.
pub fn decode_block(format: Format, block: &[u8], texels: &mut [u8], pitch: usize) {
    let is_signed = matches!(format.numeric(), Numeric::Snorm | Numeric::Float);
    let mut spread = |decoded: &[u8], host_bytes: usize| {
        for (at, texel) in decoded.chunks(decoded.len() / TEXELS).enumerate() {
            let start = at / SIDE * pitch + at % SIDE * host_bytes;
            texels[start..][..texel.len()].copy_from_slice(texel);
        }
    };
    match format.layout() {
        Layout::Bc1Rgb | Layout::Bc1Rgba => bcdec_rs::bc1(block, texels, pitch),
        Layout::Bc2 => bcdec_rs::bc2(block, texels, pitch),
        Layout::Bc3 => bcdec_rs::bc3(block, texels, pitch),
        Layout::Bc4 => {
            let mut decoded = [0; TEXELS];
            bcdec_rs::bc4(block, &mut decoded, SIDE, is_signed);
            spread(&decoded, 4);
        }
        Layout::Bc5 => {
            let mut decoded = [0; 2 * TEXELS];
            bcdec_rs::bc5(block, &mut decoded, 2 * SIDE, is_signed);
            spread(&decoded, 4);
        }
        Layout::Bc6 => {
            let mut decoded = [0; 3 * TEXELS];
            bcdec_rs::bc6h_half(block, &mut decoded, 3 * SIDE, is_signed);
            spread(decoded.map(u16::to_le_bytes).as_flattened(), 8);
        }
        Layout::Bc7 => bcdec_rs::bc7(block, texels, pitch),
        Layout::Etc2Rgb => {
            spread(etc2(texture2ddecoder::decode_etc2_rgb_block, block).as_flattened(), 4)
        }
        Layout::Etc2RgbA1 => {
            // The crate leaves a transparent texel its colour, where the format makes it black.
            let decoded = etc2(texture2ddecoder::decode_etc2_rgba1_block, block)
                .map(|texel| if texel[3] == 0 { [0; 4] } else { texel });
            spread(decoded.as_flattened(), 4);
        }
        Layout::Etc2Rgba => {
            spread(etc2(texture2ddecoder::decode_etc2_rgba8_block, block).as_flattened(), 4)
        }
        Layout::EacR | Layout::EacRg => {
            let mut decoded = [[[0; 2]; 2]; TEXELS];
            for (channel, &half) in block.as_chunks().0.iter().enumerate() {
                for (texel, value) in decoded.iter_mut().zip(eac(half, is_signed)) {
                    texel[channel] = value.to_le_bytes();
                }
            }
            spread(decoded.as_flattened().as_flattened(), 4);
        }
        _ => {
            let [width, height] = format.block_size().map(|side| side as usize);
            let mut decoded = [ERROR_COLOR; 12 * 12];
            let bits = u128::from_le_bytes(block.try_into().expect("an ASTC block is 16 bytes"));
            if astc::is_legal(bits, format.block_size()) {
                texture2ddecoder::decode_astc_block(block, width, height, &mut decoded);
            }
            for (at, &texel) in decoded[..width * height].iter().enumerate() {
                texels[at / width * pitch + at % width * 4..][..4].copy_from_slice(&rgba(texel));
            }
        }
    }
}

/// The bytes of one of `texture2ddecoder`'s texels.
fn rgba(texel: u32) -> [u8; 4] {
    let [blue, green, red, alpha] = texel.to_le_bytes();
    [red, green, blue, alpha]
}

fn etc2(decode: fn(&[u8], &mut [u32]), block: &[u8]) -> [[u8; 4]; TEXELS] {
    let mut decoded = [0; TEXELS];
    decode(block, &mut decoded);
    decoded.map(rgba)
}

/// One channel of 11 bits, widened to 16.
///
/// The crate's EAC decoder keeps 8 bits, and misreads the indices. Its decoder of ETC2's alpha has
/// the same tables and indices, and gives the bare modifiers of a block with a multiplier of 1.
fn eac(mut block: [u8; 8], is_signed: bool) -> [u16; TEXELS] {
    const MIDDLE: u8 = 128;
    let (base, multiplier) = (block[0], (8 * i32::from(block[1] >> 4)).max(1));
    (block[0], block[1]) = (MIDDLE, 1 << 4 | block[1] & 0xf);
    etc2(texture2ddecoder::decode_etc2_a8_block, &block).map(|[.., alpha]| {
        let step = (i32::from(alpha) - i32::from(MIDDLE)) * multiplier;
        if is_signed {
            let value = (8 * i32::from(base.cast_signed().max(-127)) + step).clamp(-1023, 1023);
            (value.signum() * (value.abs() << 5 | value.abs() >> 5)) as u16
        } else {
            let value = (8 * i32::from(base) + 4 + step).clamp(0, 2047);
            (value << 5 | value >> 6) as u16
        }
    })
}
