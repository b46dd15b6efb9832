//! Moving each tile's keys to their digits' ranges, through shared memory so that writes coalesce.

use super::codec::{Codec, cargo_at, define_cargo};
use super::count::{READS_OUTPUT, digit_shift};
use super::lists::*;
use super::sweep::Sweep;
use super::top_down::Plan;
use crate::tile::*;
use cubecl::prelude::*;

#[cube(launch_unchecked)]
pub(super) fn scatter<W: Register>(
    sweep: &mut Sweep,
    lists: &Items,
    codec: &Codec<W>,
    level: &Level,
    tables: &Tables,
    flags: u32,
    #[comptime] plan: Plan,
) {
    define_cargo(plan.tile.job);
    for tile in range_stepped(CUBE_POS as u32, level.tile_count(lists), CUBE_COUNT as u32) {
        let mut wanted = true;
        if flags & READS_OUTPUT != 0 {
            let segment = lists.get::<u32>(tables.tiles + tile * TILE_WORDS + SEGMENT);
            wanted = lists.get::<u32>(segment + DONE) == 0;
        }
        if wanted {
            scatter_tile::<W>(sweep, lists, codec, tables, tile, plan);
        }
    }
}

#[cube]
fn scatter_tile<W: Register>(
    sweep: &mut Sweep,
    lists: &Items,
    codec: &Codec<W>,
    tables: &Tables,
    tile: u32,
    #[comptime] plan: Plan,
) {
    let (shape, cube, job) = (plan.tile, plan.tile.cube, plan.tile.job);
    let (items, digits) = (comptime!(shape.items as usize), comptime!(plan.digits()));
    let carries = comptime!(shape.moves_values());
    let (me, record) = (unit(cube), tables.tiles + tile * TILE_WORDS);
    let (start, len) = (lists.get::<u32>(record + START), lists.get::<u32>(record + LEN));
    let shift = digit_shift(lists.get::<u32>(record + TOP), plan);

    let mut codes = Array::<W>::new(items);
    let mut values = Array::<Value>::new(items);
    #[unroll]
    for round in 0..items {
        let index = start + min(place_of(comptime!(round as u32), plan), len - 1);
        codes[round] = codec.encode(sweep.from_keys.get::<W>(index), job);
        if carries {
            values[round] =
                cargo_at(&sweep.from_values, index, lists.get::<u32>(record + ORIGIN), job);
        }
    }

    // Bit 16 marks a digit that has the whole tile, which then needs no ranking.
    let (count, target) = digit_range(lists, tables, tile, me, plan);
    let (before, total) = cube_scan::<u32>(count | (u32::cast_from(count == len) << 16), cube);
    let counters = Counters::new(
        comptime!(if job.stable { rank_words(digits, cube) } else { digits + BANKS }),
        cube,
    );
    let mut offsets = Shared::<[u32]>::new_slice(comptime!(digits as usize));
    if me < digits {
        offsets[me as usize] = target - (before & 0xffff);
        if comptime!(!job.stable) {
            counters.set(me, before);
        }
    }
    let mut slots = Array::<u32>::new(items);
    if broadcast(total) >> 16 != 0 {
        #[unroll]
        for round in 0..items {
            slots[round] = place_of(comptime!(round as u32), plan);
        }
    } else {
        #[unroll]
        for round in 0..items {
            let place = place_of(comptime!(round as u32), plan);
            let digit = codec.digit(codes[round], shift, plan.digit_bits, job);
            // Padding goes last, and takes no branch.
            slots[round] = if job.stable {
                select(place < len, digit, comptime!(digits - 1))
            } else {
                select(
                    place < len,
                    counters.add(select(place < len, digit, digits + me % BANKS), 1u32),
                    place,
                )
            };
        }
        if job.stable {
            rank_stably(&mut slots, &counters, digits, shape.items, cube);
        }
    }

    let mut staged_codes = Shared::<[W]>::new_slice(comptime!(shape.len() as usize));
    let mut staged_values =
        Shared::<[Value]>::new_slice(comptime!(if carries { shape.len() as usize } else { 1 }));
    #[unroll]
    for round in 0..items {
        staged_codes[slots[round] as usize] = codes[round];
        if carries {
            staged_values[slots[round] as usize] = values[round];
        }
    }
    sync_cube();
    #[unroll]
    for round in 0..shape.items {
        let slot = me + round * cube.units;
        if slot < len {
            let code = staged_codes[slot as usize];
            let index = offsets[codec.digit(code, shift, plan.digit_bits, job) as usize] + slot;
            sweep.to_keys.set::<W>(index, codec.decode(code, job));
            if carries {
                sweep.to_values.set_value(index, staged_values[slot as usize]);
            }
        }
    }
}

/// The place in the tile of this unit's item number `round`.
#[cube]
fn place_of(#[comptime] round: u32, #[comptime] plan: Plan) -> u32 {
    let shape = plan.tile;
    if shape.job.stable {
        ranked_place(round.runtime(), shape.items, shape.cube)
    } else {
        unit(shape.cube) + comptime!(round * shape.cube.units)
    }
}

/// How many of a tile's keys have `digit`, and where the first of them goes.
#[cube]
fn digit_range(
    lists: &Items,
    tables: &Tables,
    tile: u32,
    digit: u32,
    #[comptime] plan: Plan,
) -> (u32, u32) {
    let (record, digits) = (tables.tiles + tile * TILE_WORDS, comptime!(plan.digits()));
    let mut count = 0u32;
    let mut target = 0u32;
    if digit < digits {
        let (first, stripe) =
            (lists.get::<u32>(record + FIRST_STRIPE), lists.get::<u32>(record + STRIPE));
        let row = tables.tile_rows + tile * digits + digit;
        let previous = lists.get::<u32>(row - digits);
        let earlier = select(lists.get::<u32>(record + TURN) > 0, previous, 0u32);
        let in_stripes = lists.get::<u32>(tables.stripe_rows + stripe * digits + digit);
        let digit_start = lists.get::<u32>(tables.stripe_rows + first * digits + digit);
        count = lists.get::<u32>(row) - earlier;
        target = digit_start + select(stripe > first, in_stripes, 0u32) + earlier;
    }
    (count, target)
}
