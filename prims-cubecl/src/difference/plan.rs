//! The shape of a difference.

use crate::limits::Tuning;
use crate::operator::Function;
use crate::region::CHUNK_BYTES;
use crate::tile::Cube;

/// A unit works on groups: the fewest elements that fill whole chunks of input and of output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Plan {
    pub cube: Cube,
    /// The groups of one unit.
    pub groups: usize,
    pub in_width: usize,
    pub out_width: usize,
    pub left: bool,
    pub in_place: bool,
    /// Whether input and output start at the same element of their chunks.
    pub aligned: bool,
    /// Whether the element with no neighbour is copied, and not replaced by a given one.
    pub copies_unpaired: bool,
    pub operator: Function,
}

impl Plan {
    pub fn shape(tuning: &Tuning, in_place: bool) -> (Cube, usize) {
        let groups = if in_place { 2 } else { 1 };
        (tuning.limits.cube(tuning.size(512, 32)), groups)
    }

    pub fn group_len(&self) -> usize {
        CHUNK_BYTES / self.in_width.min(self.out_width)
    }

    pub fn in_chunks(&self) -> usize {
        self.group_len() * self.in_width / CHUNK_BYTES
    }

    pub fn out_chunks(&self) -> usize {
        self.group_len() * self.out_width / CHUNK_BYTES
    }

    pub fn tile_groups(&self) -> usize {
        self.groups * self.cube.units as usize
    }

    /// Where a group's lower operands start, relative to the input chunk of the same number: whole
    /// chunks, which may be negative and then wrap, and bytes.
    pub fn window(&self, in_head: usize, out_head: usize) -> (u32, u32) {
        let elements = in_head as i32 - out_head as i32 - i32::from(self.left);
        let bytes = elements * self.in_width as i32;
        (bytes.div_euclid(CHUNK_BYTES as i32) as u32, bytes.rem_euclid(CHUNK_BYTES as i32) as u32)
    }
}
