//! The framing of a SPIR-V module, for all that look into one.

/// The words before the first instruction.
pub const HEADER_WORDS: usize = 5;

/// Each instruction's opcode and operands. An instruction whose length is wrong ends the walk with
/// its place in words.
pub fn instructions(module: &[u32]) -> impl Iterator<Item = Result<(u32, &[u32]), usize>> {
    let mut rest = module.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (first, at) = (*rest.first()?, module.len() - rest.len());
        let Some([_, operands @ ..]) = rest.split_off(..(first >> 16) as usize) else {
            rest = &[];
            return Some(Err(at));
        };
        Some(Ok((first & 0xffff, operands)))
    })
}

/// The bytes of the string that starts these operands.
pub fn string(operands: &[u32]) -> Vec<u8> {
    operands.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect()
}
