//! Which ASTC blocks are legal in the LDR profile. The decoder takes that for granted, and may panic
//! on any other.

/// The bits of one weight, in fifteenths, for ranges of 2, 3, 4, 5, 6, 8 and on to 32 values.
const WEIGHT_FIFTEENTHS: [u32; 12] = [15, 24, 30, 35, 39, 45, 50, 54, 60, 65, 69, 75];
const HDR_ENDPOINT_MODES: [u32; 6] = [2, 3, 7, 11, 14, 15];
const VOID_EXTENT: u32 = 0x1fc;

fn field(block: u128, first: u32, bits: u32) -> u32 {
    (block >> first) as u32 & ((1 << bits) - 1)
}

/// What a block mode says of the weights.
struct WeightGrid {
    size: [u32; 2],
    planes: u32,
    /// An index into [`WEIGHT_FIFTEENTHS`].
    range: u32,
}

impl WeightGrid {
    /// `None` for a reserved mode.
    fn of(block: u128) -> Option<Self> {
        let [low, shape, a, b, high] = [0, 2, 5, 7, 9].map(|first| field(block, first, 2));
        let (size, high) = match (low, shape, b) {
            (0, _, 0) => ([12, a + 2], high),
            (0, _, 1) => ([a + 2, 12], high),
            (0, _, 2) => ([a + 6, high + 6], 0),
            (0, ..) => (*[[6, 10], [10, 6]].get(a as usize)?, high),
            (_, 0, _) => ([b + 4, a + 2], high),
            (_, 1, _) => ([b + 8, a + 2], high),
            (_, 2, _) => ([a + 2, b + 8], high),
            (.., 0 | 1) => ([a + 2, b + 6], high),
            _ => ([b, a + 2], high),
        };
        let range = if low == 0 { shape } else { low } << 1 | field(block, 4, 1);
        Some(Self { size, planes: 1 + (high >> 1), range: range.checked_sub(2)? + 6 * (high & 1) })
    }
}

pub fn is_legal(block: u128, [width, height]: [u32; 2]) -> bool {
    if field(block, 0, 9) == VOID_EXTENT {
        let [left, right, top, bottom] = [12, 25, 38, 51].map(|first| field(block, first, 13));
        let is_unbounded = left & right & top & bottom == 0x1fff;
        return field(block, 9, 3) == 0b110 && (is_unbounded || left < right && top < bottom);
    }
    let Some(WeightGrid { size: [columns, rows], planes, range }) = WeightGrid::of(block) else {
        return false;
    };
    let (weights, partitions) = (columns * rows * planes, field(block, 11, 2) + 1);
    let weight_bits = (weights * WEIGHT_FIFTEENTHS[range as usize]).div_ceil(15);
    let grid_fits = columns <= width && rows <= height && weights <= 64;
    if !grid_fits || !(24..=96).contains(&weight_bits) || partitions + planes > 5 {
        return false;
    }

    // Partitions with endpoint modes of their own keep the rest of those below the weights.
    let class = field(block, 23, 2);
    let extra_bits = if partitions > 1 && class > 0 { 3 * partitions - 4 } else { 0 };
    let selectors =
        field(block, 25, 4) | field(block, 128 - weight_bits - extra_bits, extra_bits) << 4;
    let mut modes = (0..partitions).map(|at| match (partitions, class) {
        (1, _) => field(block, 13, 4),
        (_, 0) => selectors,
        _ => (class - 1 + (selectors >> at & 1)) << 2 | selectors >> (partitions + 2 * at) & 3,
    });
    let values: u32 = modes.clone().map(|mode| 2 * (mode / 4 + 1)).sum();
    let header_bits = if partitions == 1 { 17 } else { 29 } + extra_bits + 2 * (planes - 1);
    // The coarsest endpoints take 13 bits for five values.
    let endpoints_fit = header_bits + (13 * values).div_ceil(5) + weight_bits <= 128;
    values <= 18 && endpoints_fit && !modes.any(|mode| HDR_ENDPOINT_MODES.contains(&mode))
}
