//! Cube maps: from a direction to a face, and from one face to its neighbour.

use crate::vector::{Floats, Mask, SIGN_BIT, Words};
use fearless_simd::prelude::*;

pub(super) const FACES: u32 = 6;

/// For each face, the directions of its s and t coordinates and of its centre.
const BASES: [[[i32; 3]; 3]; FACES as usize] = [
    [[0, 0, -1], [0, -1, 0], [1, 0, 0]],
    [[0, 0, 1], [0, -1, 0], [-1, 0, 0]],
    [[1, 0, 0], [0, 0, 1], [0, 1, 0]],
    [[1, 0, 0], [0, 0, -1], [0, -1, 0]],
    [[1, 0, 0], [0, -1, 0], [0, 0, 1]],
    [[-1, 0, 0], [0, -1, 0], [0, 0, -1]],
];

/// The face that each lane's direction points at.
pub(super) struct Projection<S: Simd> {
    on_y: Mask<S>,
    on_z: Mask<S>,
    /// The sign bit of the direction's largest component.
    sign: Words<S>,
    /// The direction in the face's basis.
    local: [Floats<S>; 3],
}

impl<S: Simd> Projection<S> {
    #[inline(always)]
    pub fn new(direction: [Floats<S>; 3]) -> Self {
        let [x, y, z] = direction;
        let on_z = z.abs().simd_ge(x.abs()) & z.abs().simd_ge(y.abs());
        let on_y = !on_z & y.abs().simd_ge(x.abs());
        let major = on_z.select(z, on_y.select(y, x));
        let none = Words::splat(x.simd, 0);
        let sign = major.simd_lt(0.0).select(none + SIGN_BIT, none);
        let mut projection = Self { on_y, on_z, sign, local: direction };
        projection.local = projection.rotate(direction);
        projection
    }

    /// Applies [`BASES`].
    #[inline(always)]
    fn rotate(&self, [x, y, z]: [Floats<S>; 3]) -> [Floats<S>; 3] {
        let signed_x = Floats::from_bits(x.to_bits() ^ self.sign);
        let signed_y = Floats::from_bits(y.to_bits() ^ self.sign);
        let signed_z = Floats::from_bits(z.to_bits() ^ self.sign);
        [
            self.on_z.select(signed_x, self.on_y.select(x, -signed_z)),
            self.on_y.select(signed_z, -y),
            self.on_z.select(signed_z, self.on_y.select(signed_y, signed_x)),
        ]
    }

    #[inline(always)]
    pub fn face(&self) -> Words<S> {
        let face = self.sign >> 31;
        self.on_z.select(face + 4, self.on_y.select(face + 2, face))
    }

    /// The point on the face, from 0 to 1.
    #[inline(always)]
    pub fn coordinates(&self) -> [Floats<S>; 3] {
        let [s, t, major] = self.local;
        [s / major * 0.5 + 0.5, t / major * 0.5 + 0.5, Floats::splat(s.simd, 0.0)]
    }

    /// The derivative of [`Self::coordinates`], given that of the direction.
    #[inline(always)]
    pub fn gradient(&self, of_direction: [Floats<S>; 3]) -> [Floats<S>; 3] {
        let ([s, t, major], [ds, dt, dmajor]) = (self.local, self.rotate(of_direction));
        let (growth, scale) = (dmajor / major, major.recip() * 0.5);
        [(ds - s * growth) * scale, (dt - t * growth) * scale, Floats::splat(s.simd, 0.0)]
    }
}

/// The face and texel that touch texel `at` of `face` across an edge. `axis` is 0 to cross the left
/// or right edge and 1 for the top or bottom; `forwards` picks the right or bottom one.
pub(super) fn across_edge(
    face: u32,
    at: [u32; 2],
    size: u32,
    axis: usize,
    forwards: bool,
) -> (u32, [u32; 2]) {
    // In half texels from the cube's centre, the point slides over the edge and half a texel down.
    let size = size as i32;
    let mut local = [2 * at[0] as i32 + 1 - size, 2 * at[1] as i32 + 1 - size, size - 1];
    local[axis] = if forwards { size } else { -size };
    let basis = BASES[face as usize];
    let point: [i32; 3] = std::array::from_fn(|i| (0..3).map(|k| local[k] * basis[k][i]).sum());
    let along = |direction: [i32; 3]| (0..3).map(|i| direction[i] * point[i]).sum::<i32>();
    let face = BASES.iter().position(|basis| along(basis[2]) == size).expect("it is on the cube");
    (face as u32, [0, 1].map(|k| ((along(BASES[face][k]) + size - 1) / 2) as u32))
}
