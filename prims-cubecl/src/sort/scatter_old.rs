//! Moving each tile's keys to their digits' ranges, through shared memory so that writes coalesce.

use super::cargo::{cargo_at, define_cargo, stow, stowed};
use super::codec::Codec;
use super::count::{READS_OUTPUT, digit_shift};
use super::lists::*;
use super::plan::Cargo;
use super::refill::refill;
use super::sweep::Sweep;
use super::top_down::Plan;
use crate::tile::*;
use cubecl::prelude::*;

/// The keys that a unit reads from shared memory before it writes any.
const BATCH: u32 = 4;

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
        if plan.tile.refills {
            if wanted && lists.get::<u32>(tables.tiles + tile * TILE_WORDS + TOP) <= plan.digit_bits
            {
                refill::<W>(sweep, lists, codec, tables, tile, plan);
                wanted = false;
            }
        }
        if wanted {
            if comptime!(plan.tile.ahead > 0) {
                let record = tables.tiles
                    + min(tile + plan.tile.ahead, level.tile_count(lists) - 1) * TILE_WORDS;
                let (start, len) =
                    (lists.get::<u32>(record + START), lists.get::<u32>(record + LEN));
                sweep.from_keys.prefetch(start, len, plan.tile.cube);
            }
            scatter_tile::<W>(sweep, lists, codec, tables, tile, plan);
        }
    }
}

/// A tile in shared memory, grouped by digit.
#[derive(CubeType)]
struct Staged<W: Register> {
    codes: Shared<[W]>,
    /// The counters that rank the keys, and then the values.
    hold: Counters,
    /// For each digit, what turns a slot into a place in the output.
    offsets: Shared<[u32]>,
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
    let (me, record) = (unit_in_loop(cube), tables.tiles + tile * TILE_WORDS);
    // The places of this unit's keys in the tile.
    let first = if job.stable { first_ranked(me, shape.items) } else { me };
    let step = comptime!(if job.stable { TEAM } else { cube.units });
    let (start, len) = (lists.get::<u32>(record + START), lists.get::<u32>(record + LEN));
    let shift = digit_shift(lists.get::<u32>(record + TOP), plan);
    let mut staged = Staged::<W> {
        codes: Shared::<[W]>::new_slice(comptime!(shape.len() as usize)),
        hold: Counters::new(comptime!(shape.scatter_words(digits) + 1), cube),
        offsets: Shared::<[u32]>::new_slice(comptime!(digits as usize)),
    };

    let (count, target) = digit_range(lists, tables, tile, me, plan);
    let mut codes = Array::<W>::new(items);
    #[unroll]
    for round in 0..items {
        let index = start + first + comptime!(round as u32 * step);
        codes[round] = codec.encode(sweep.from_keys.get_up_to::<W>(index, start + len - 1), job);
    }
    if comptime!(job.cargo == Cargo::Moved(1)) {
        sweep.from_values.prefetch(start, len, cube);
    }

    // Bit 16 marks a digit that has the whole tile, which then needs no ranking.
    let (before, total) = cube_scan::<u32>(count | (u32::cast_from(count == len) << 16), cube);
    if me < digits {
        staged.offsets[me as usize] = target - (before & 0xffff);
    }
    let ranking = Ranking::new(digits, cube);
    if job.stable {
        ranking.clear(&staged.hold);
        if me == 0 {
            staged.hold.set(comptime!(shape.scatter_words(digits)).runtime(), shift);
        }
    } else if me < digits {
        staged.hold.set(me, before);
    }
    let ranked = select(broadcast(total) >> 16 == 0, len, 0u32);
    let mut slots = Array::<u32>::new(items);
    if comptime!(!job.stable) {
        #[unroll]
        for round in 0..items {
            // Keys that are not ranked stay in place, and take no branch.
            let place = first + comptime!(round as u32 * step);
            let digit = codec.digit(codes[round], shift, plan.digit_bits, job);
            let slot = staged.hold.add(select(place < ranked, digit, digits + me % BANKS), 1u32);
            slots[round] = select(place < ranked, slot, place);
        }
        #[unroll]
        for round in 0..items {
            staged.codes[slots[round] as usize] = codes[round];
        }
    } else if ranked > 0 {
        #[unroll]
        for round in 0..items {
            // Padding goes last.
            codes[round] =
                select(first + comptime!(round as u32 * step) < len, codes[round], !W::new(0));
            ranking.count(&staged.hold, codec.digit(codes[round], shift, plan.digit_bits, job));
        }
        sync_cube();
        ranking.start_at(&staged.hold, before & 0xffff);
        // Working the digits out again is cheaper than keeping them.
        let same_shift = staged.hold.get(comptime!(shape.scatter_words(digits)).runtime());
        #[unroll]
        for round in 0..items {
            let digit = codec.digit(codes[round], same_shift, plan.digit_bits, job);
            slots[round] = ranking.next_slot(&staged.hold, digit);
            staged.codes[slots[round] as usize] = codes[round];
        }
    } else {
        #[unroll]
        for round in 0..items {
            slots[round] = first + comptime!(round as u32 * step);
            staged.codes[slots[round] as usize] = codes[round];
        }
    }
    // Values are loaded only now, into the registers that the keys have left.
    if comptime!(shape.moves_values()) {
        let origin = lists.get::<u32>(record + ORIGIN);
        let mut values = Array::<Value>::new(items);
        #[unroll]
        for round in 0..items {
            let index = min(start + first + comptime!(round as u32 * step), start + len - 1);
            values[round] = cargo_at(&sweep.from_values, index, origin, job.cargo);
        }
        sync_cube();
        #[unroll]
        for round in 0..items {
            stow(&staged.hold, slots[round], values[round], shape);
        }
    }
    sync_cube();

    let mut slot = me;
    while slot + comptime!((BATCH - 1) * cube.units) < len {
        staged.write_out(sweep, codec, slot, shift, comptime!(BATCH as usize), plan);
        slot += comptime!(BATCH * cube.units);
    }
    while slot < len {
        staged.write_out(sweep, codec, slot, shift, 1usize, plan);
        slot += cube.units;
    }
}

#[cube]
impl<W: Register> Staged<W> {
    /// Writes this unit's next `count` keys, from slot `first` on.
    fn write_out(
        &self,
        sweep: &mut Sweep,
        codec: &Codec<W>,
        first: u32,
        shift: u32,
        #[comptime] count: usize,
        #[comptime] plan: Plan,
    ) {
        let (shape, job) = (plan.tile, plan.tile.job);
        let mut codes = Array::<W>::new(count);
        let mut values = Array::<Value>::new(count);
        #[unroll]
        for round in 0..count {
            let slot = first + comptime!(round as u32 * shape.cube.units);
            codes[round] = self.codes[slot as usize];
            if comptime!(shape.moves_values()) {
                values[round] = stowed(&self.hold, slot, shape);
            }
        }
        #[unroll]
        for round in 0..count {
            let offset =
                self.offsets[codec.digit(codes[round], shift, plan.digit_bits, job) as usize];
            let index = offset + first + comptime!(round as u32 * shape.cube.units);
            sweep.to_keys.set::<W>(index, codec.decode(codes[round], job));
            if comptime!(shape.moves_values()) {
                sweep.to_values.set_value(index, values[round]);
            }
        }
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
