//! Which of a tile's keys each unit takes.

use super::cargo::cargo_at;
use super::plan::Shape;
use crate::tile::*;
use cubecl::prelude::*;

/// One unit's view of a tile. A short tile costs less, since its units take fewer groups of keys.
#[derive(CubeType)]
pub(super) struct Span {
    start: u32,
    pub len: u32,
    pub groups: u32,
    /// Whether the units take keys in the order that ranking keeps.
    pub in_order: bool,
    #[cube(comptime)]
    shape: Shape,
}

#[cube]
impl Span {
    pub fn new(start: u32, len: u32, in_order: bool, #[comptime] shape: Shape) -> Span {
        let grain = comptime!(shape.grain());
        Span { start, len, groups: (len + comptime!(grain - 1)) / grain, in_order, shape }
    }

    /// The length with the padding, for which the last key stands in.
    pub fn padded_len(&self) -> u32 {
        self.groups * comptime!(self.shape.grain())
    }

    /// The place in the tile of this unit's first key, and the step to each of its others.
    pub fn places(&self) -> (u32, u32) {
        let shape = comptime!(self.shape);
        let me = unit_in_loop(shape.cube);
        let ranked = first_ranked(me, self.groups * comptime!(shape.group()));
        (select(self.in_order, ranked, me), select(self.in_order, TEAM, shape.cube.units))
    }

    pub fn load_keys<W: Register>(&self, from: &Items, keys: &mut Array<W>) {
        let shape = comptime!(self.shape);
        let ((first, step), last) = (self.places(), self.start + self.len - 1);
        #[unroll]
        for group in 0..comptime!(shape.groups()) {
            // Without this, the compiler keeps the last tile's keys for the groups that are skipped.
            #[unroll]
            for round in comptime!(shape.first_of(group))..comptime!(shape.first_of(group + 1)) {
                keys[round] = W::new(0);
            }
            if group < self.groups {
                #[unroll]
                for round in comptime!(shape.first_of(group))..comptime!(shape.first_of(group + 1)) {
                    let index = self.start + first + comptime!(round as u32) * step;
                    keys[round] = from.get_up_to::<W>(index, last);
                }
            }
        }
    }

    /// The values of a segment that starts at `origin`.
    pub fn load_values(&self, from: &Items, values: &mut Array<Value>, origin: u32) {
        let shape = comptime!(self.shape);
        let ((first, step), last) = (self.places(), self.start + self.len - 1);
        #[unroll]
        for group in 0..comptime!(shape.groups()) {
            #[unroll]
            for round in comptime!(shape.first_of(group))..comptime!(shape.first_of(group + 1)) {
                values[round] = Vector::new(0u32);
            }
            if group < self.groups {
                #[unroll]
                for round in comptime!(shape.first_of(group))..comptime!(shape.first_of(group + 1)) {
                    let index = self.start + first + comptime!(round as u32) * step;
                    values[round] = cargo_at(from, index, last, origin, shape.job.cargo);
                }
            }
        }
    }
}
