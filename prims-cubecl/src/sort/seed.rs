//! Filling the first level's lists.

use super::bottom_up::Passes;
use super::codec::Codec;
use super::forecast::{Forecast, SAMPLES_A_UNIT};
use super::lists::*;
use super::top_down::Plan;
use crate::tile::*;
use cubecl::prelude::*;

/// One cube lists the rows. A single row is sampled: to choose between levels and passes and, if the
/// sort `guesses`, to start its digit at the highest bit in which the samples differ.
#[cube(launch_unchecked)]
pub(super) fn seed_rows<W: Register>(
    keys: &Items,
    lists: &mut Items,
    codec: &Codec<W>,
    level: &Level,
    passes: &Passes,
    forecast: &Forecast,
    rows: u32,
    len: u32,
    stride: u32,
    guesses: u32,
    #[comptime] plan: Plan,
) {
    let (cube, job) = (plan.tile.cube, plan.tile.job);
    let mut codes = Array::<W>::new(comptime!(SAMPLES_A_UNIT as usize));
    let (pivot, mut differing) = (codec.read(keys, 0u32, job), W::new(0));
    #[unroll]
    for round in 0..SAMPLES_A_UNIT {
        let sample = u32::mul_hi(scramble(round * cube.units + UNIT_POS_X + 1), len);
        codes[round as usize] = codec.read(keys, sample, job);
        differing |= codes[round as usize] ^ pivot;
    }
    let sampled = Counters::new(1u32, cube);
    sampled.fill(0u32);
    if UNIT_POS_X < HEADER_WORDS {
        put(lists.atomic(UNIT_POS_X), 0u32, cube);
    }
    for total in range_stepped(UNIT_POS_X, comptime!(plan.most_passes * plan.digits()), cube.units) {
        put(lists.atomic(passes.totals + total), 0u32, cube);
    }
    sync_global(cube);
    sampled.raise(0u32, bit_length::<W>(differing));
    sync_cube();
    let top = select(guesses != 0, max(sampled.get(0u32), 1u32), codec.top());
    for row in range_stepped(UNIT_POS_X, rows, cube.units) {
        level.enqueue(&*lists, row * stride, len, top, cube);
    }
    if comptime!(plan.most_passes > 0) {
        if passes.count > 0 {
            let bottom_up = forecast.favours_passes::<W>(codec, &codes, top, plan);
            if UNIT_POS_X == 0 {
                put(lists.atomic(BOTTOM_UP), u32::cast_from(bottom_up), cube);
            }
        }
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
            level.enqueue(&*lists, start, len, top, cube);
        } else if len > short {
            let number = lists.atomic(GIVEN_PART_COUNT).fetch_add(1);
            put_part(&*lists, parts, number, start, len, cube);
        }
    }
}
