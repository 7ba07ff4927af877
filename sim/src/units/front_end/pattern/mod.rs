//! Patterns in which tiles of the screen are interleaved among some owners.

use crate::engine::policies;

policies! {
    /// How tiles of the screen are interleaved.
    pub enum Pattern: fn(u32) -> dyn Interleaving {
        diagonal::Diagonal,
        checkerboard::Checkerboard,
        stripes::Stripes,
    }
}

/// A pattern, built for a number of owners.
pub trait Interleaving {
    /// Who owns the tile in a column and row.
    fn owner(&self, cell: [u32; 2]) -> u32;
}

impl<Owner: Fn([u32; 2]) -> u32> Interleaving for Owner {
    fn owner(&self, cell: [u32; 2]) -> u32 {
        self(cell)
    }
}
