//! Filling the first level's lists.

use super::codec::Codec;
use super::lists::*;
use super::top_down::Plan;
use crate::tile::*;
use cubecl::prelude::*;

/// One cube lists the rows. If it `guesses`, the one row's digit starts at the highest bit in which
/// a sample of its keys differ.
#[cube(launch_unchecked)]
pub(super) fn seed_rows<W: Register>(
    keys: &Items,
    lists: &mut Items,
    codec: &Codec<W>,
    level: &Level,
    rows: u32,
    len: u32,
    stride: u32,
    top: u32,
    guesses: u32,
    #[comptime] plan: Plan,
) {
    let (cube, job) = (plan.tile.cube, plan.tile.job);
    let sampled = Counters::new(1u32, cube);
    sampled.fill(0u32);
    if UNIT_POS_X < HEADER_WORDS {
        put(lists.atomic(UNIT_POS_X), 0u32, cube);
    }
    sync_global(cube);
    let mut first_top = top;
    if guesses != 0 {
        let sample = u32::mul_hi(scramble(UNIT_POS_X + 1), len);
        sampled.raise(
            0u32,
            bit_length::<W>(codec.read(keys, sample, job) ^ codec.read(keys, 0u32, job)),
        );
        sync_cube();
        first_top = max(sampled.get(0u32), 1u32);
    }
    for row in range_stepped(UNIT_POS_X, rows, cube.units) {
        level.enqueue(&*lists, row * stride, len, first_top, comptime!(plan.tile.len()), cube);
    }
}

#[cube(launch_unchecked)]
pub(super) fn check_offsets(
    offsets: &Items,
    lists: &mut Items,
    verdict: &mut Items,
    count: u32,
    len: u32,
) {
    let index = global_unit();
    if index < count {
        let (offset, next) =
            (offsets.get::<u32>(index), offsets.get::<u32>(min(index + 1, count - 1)));
        if offset > next || next > len {
            lists.atomic(INVALID_OFFSETS).store(1);
            verdict.atomic(0u32).store(1);
        }
    }
}

/// Lists the ragged segments that are longer than `short`.
#[cube(launch_unchecked)]
pub(super) fn seed_offsets(
    offsets: &Items,
    lists: &mut Items,
    level: &Level,
    parts: u32,
    segments: u32,
    short: u32,
    top: u32,
    #[comptime] plan: Plan,
) {
    let cube = plan.tile.cube;
    let index = global_unit();
    if index < segments && lists.get::<u32>(INVALID_OFFSETS) == 0 {
        let start = offsets.get::<u32>(index);
        let len = offsets.get::<u32>(index + 1) - start;
        if len > plan.part_len {
            level.enqueue(&*lists, start, len, top, comptime!(plan.tile.len()), cube);
        } else if len > short {
            let part = parts + 2 * lists.atomic(GIVEN_PART_COUNT).fetch_add(1);
            put(lists.atomic(part), start, cube);
            put(lists.atomic(part + 1), len, cube);
        }
    }
}
