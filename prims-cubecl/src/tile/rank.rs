//! Stable ranking of a tile by digits, with no ballots, so that it holds for any plane width.
//!
//! Units work in teams of 16, each with a counter for every digit. In a round each member adds, in
//! one atomic, 1 to the low half of its digit's counter and its own bit to the high half. The change
//! of the high half over the round names the members with the same digit.

use super::{Counters, Cube, cube_scan, sync_neighbours, unit};
use cubecl::prelude::*;

/// The bits in a digit.
pub(crate) const DIGIT_BITS: u32 = 8;
/// The values of a digit.
pub(crate) const DIGITS: u32 = 1 << DIGIT_BITS;

const TEAM: u32 = 16;

/// The counters that [`rank_stably`] needs for digits of `digits` values.
pub(crate) fn rank_words(digits: u32, cube: Cube) -> u32 {
    cube.units / TEAM * digits
}

/// The place in the tile of this unit's item number `round`, in the order that ranking keeps.
#[cube]
pub(crate) fn ranked_place(round: u32, #[comptime] items: u32, #[comptime] cube: Cube) -> u32 {
    let me = unit(cube);
    me / TEAM * comptime!(TEAM * items) + me % TEAM + round * TEAM
}

/// Replaces each digit in `slots` by its item's place once the tile is stably sorted by digit.
/// There are at most as many `digits` as units.
#[cube]
pub(crate) fn rank_stably(
    slots: &mut Array<u32>,
    counters: &Counters,
    #[comptime] digits: u32,
    #[comptime] items: u32,
    #[comptime] cube: Cube,
) {
    let me = unit(cube);
    let (row, bit) = (me / TEAM * digits, 0x1_0000u32 << (me % TEAM));
    #[unroll]
    for round in 0..comptime!(digits / TEAM) {
        counters.set(round * cube.units + me, 0u32);
    }
    sync_cube();
    #[unroll]
    for round in 0..comptime!(items as usize) {
        let at = row + slots[round];
        let before = counters.get(at);
        sync_neighbours(TEAM, cube);
        counters.add(at, bit + 1);
        sync_neighbours(TEAM, cube);
        let earlier_peers = ((counters.get(at) - before) & (bit - 1)) >> 16;
        slots[round] = (at << 16) | ((before & 0xffff) + u32::count_ones(earlier_peers));
    }
    sync_cube();

    let teams = comptime!(cube.units / TEAM);
    let mut total = 0u32;
    if me < digits {
        #[unroll]
        for team in 0..teams {
            total += counters.get(team * digits + me);
        }
    }
    let (start, _) = cube_scan::<u32>(total & 0xffff, cube);
    if me < digits {
        let mut next = start;
        #[unroll]
        for team in 0..teams {
            let count = counters.get(team * digits + me) & 0xffff;
            counters.set(team * digits + me, next);
            next += count;
        }
    }
    sync_cube();
    #[unroll]
    for round in 0..comptime!(items as usize) {
        slots[round] = counters.get(slots[round] >> 16) + (slots[round] & 0xffff);
    }
}
