//! Stable ranking of a tile by digits, with no ballots, so that it holds for any plane width.
//!
//! Units work in teams of 16, each with a counter for every digit. The teams count their digits, and
//! the counts become starts. Then in each round a member adds, in one atomic, 1 to the low half of its
//! digit's counter and its own bit to the high half, whose change names the members with that digit.

use super::{Counters, Cube, sync_neighbours, unit, unit_in_loop};
use cubecl::prelude::*;

/// The bits in a digit.
pub(crate) const DIGIT_BITS: u32 = 8;
/// The values of a digit.
pub(crate) const DIGITS: u32 = 1 << DIGIT_BITS;

pub(crate) const TEAM: u32 = 16;

/// The counters that a [`Ranking`] needs for digits of `digits` values.
pub(crate) fn rank_words(digits: u32, cube: Cube) -> u32 {
    cube.units / TEAM * digits
}

/// The place in the tile of unit `me`'s first item, in the order that ranking keeps. Its others
/// follow at steps of [`TEAM`].
#[cube]
pub(crate) fn first_ranked(me: u32, #[comptime] items: u32) -> u32 {
    me / TEAM * comptime!(TEAM * items) + me % TEAM
}

/// One unit's part in ranking a tile. There are at most as many `digits` as units.
#[derive(CubeType)]
pub(crate) struct Ranking {
    me: u32,
    #[cube(comptime)]
    digits: u32,
    #[cube(comptime)]
    cube: Cube,
}

#[cube]
impl Ranking {
    pub fn new(#[comptime] digits: u32, #[comptime] cube: Cube) -> Ranking {
        Ranking { me: unit_in_loop(cube), digits, cube }
    }

    /// A barrier must follow.
    pub fn clear(&self, counters: &Counters) {
        #[unroll]
        for round in 0..comptime!(self.digits / TEAM) {
            counters.set(round * comptime!(self.cube.units) + self.me, 0u32);
        }
    }

    /// Counts an item. A barrier must follow the last.
    pub fn count(&self, counters: &Counters, digit: u32) {
        counters.bump(self.me / TEAM * comptime!(self.digits) + digit);
    }

    /// How many items have the digit that is this unit's number.
    pub fn total(&self, counters: &Counters) -> u32 {
        let digits = comptime!(self.digits);
        let mut total = 0u32;
        if self.me < digits {
            #[unroll]
            for team in 0..comptime!(self.cube.units / TEAM) {
                total += counters.get(team * digits + self.me);
            }
        }
        total
    }

    /// Takes the first slot of the digit that is this unit's number.
    pub fn start_at(&self, counters: &Counters, start: u32) {
        let (digits, teams) = (comptime!(self.digits), comptime!(self.cube.units / TEAM));
        if self.me < digits {
            // In batches, which overlap their loads and take few registers.
            let (batch, mut next) = (comptime!(teams.min(8)), start);
            let mut counts = Array::<u32>::new(comptime!(batch as usize));
            #[unroll]
            for turn in 0..comptime!(teams / batch) {
                let first = comptime!(turn * batch * digits) + self.me;
                #[unroll]
                for team in 0..batch {
                    counts[team as usize] = counters.get(first + team * digits);
                }
                #[unroll]
                for team in 0..batch {
                    counters.set(first + team * digits, next);
                    next += counts[team as usize];
                }
            }
        }
        sync_cube();
    }

    /// The slot of this unit's next item in the sorted tile. The whole cube must call it together.
    pub fn next_slot(&self, counters: &Counters, digit: u32) -> u32 {
        let cube = comptime!(self.cube);
        let at = self.me / TEAM * comptime!(self.digits) + digit;
        let bit = 0x1_0000u32 << (unit(cube) % TEAM);
        let before = counters.get(at);
        sync_neighbours(TEAM, cube);
        counters.add(at, bit + 1);
        sync_neighbours(TEAM, cube);
        (before & 0xffff) + u32::count_ones((counters.get(at) - before) & (bit - 0x1_0000))
    }
}
