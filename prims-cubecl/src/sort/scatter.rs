//! Moving each tile's keys to their digits' ranges.
//!
//! Cubes take tiles in order, so that neighbouring runs, which share sectors of memory, are written
//! while those are in the cache. A cube asks for one tile's keys before it writes out the last's.

use super::bottom_up::Passes;
use super::cargo::define_cargo;
use super::codec::Codec;
use super::count::{READS_OUTPUT, digit_shift};
use super::grouping::Grouping;
use super::lists::*;
use super::refill::refill;
use super::span::Span;
use super::sweep::Sweep;
use super::top_down::Plan;
use crate::tile::*;
use cubecl::prelude::*;

/// A cube takes at most `turns` tiles.
#[cube(launch_unchecked)]
pub(super) fn scatter<W: Register>(
    sweep: &mut Sweep,
    lists: &mut Items,
    codec: &Codec<W>,
    level: &Level,
    tables: &Tables,
    passes: &Passes,
    flags: u32,
    turns: u32,
    #[comptime] plan: Plan,
) {
    scatter_tiles::<W>(sweep, &*lists, codec, level, tables, passes, flags, turns, plan);
}

#[cube]
pub(super) fn scatter_tiles<W: Register>(
    sweep: &mut Sweep,
    lists: &Items,
    codec: &Codec<W>,
    level: &Level,
    tables: &Tables,
    passes: &Passes,
    flags: u32,
    turns: u32,
    #[comptime] plan: Plan,
) {
    let (shape, cube, job) = (plan.tile, plan.tile.cube, plan.tile.job);
    let (items, digits) = (comptime!(shape.items as usize), comptime!(plan.digits()));
    define_cargo(job);
    let (ticket, listed) = (level.take_tile(lists, true, cube), level.tile_count(lists));
    let bottom_up = passes.chosen(lists, plan);
    let tiles = broadcast(select(bottom_up, passes.tiles, listed));
    let mut tile = broadcast(ticket);
    if tile >= tiles {
        terminate!();
    }
    let in_order = job.stable.runtime() || bottom_up;
    let mut grouping = Grouping::<W>::new(plan);
    let mut record = Array::<u32>::new(comptime!(TILE_WORDS as usize));
    read_record(lists, tables, tile, bottom_up, &mut record);
    let mut turn = 1u32;
    loop {
        let mut len = select(tile < tiles, record[LEN as usize], 0u32);
        let mut row = Row::none();
        if bottom_up {
            record[START as usize] = min(tile, tiles - 1) * level.tile_len;
            record[TOP as usize] = passes.top::<W>(codec, passes.current, plan);
            len = select(tile < tiles, min(passes.len - record[START as usize], level.tile_len), 0u32);
        } else {
            if flags & READS_OUTPUT != 0 {
                len = select(lists.get::<u32>(record[SEGMENT as usize] + DONE) == 0, len, 0u32);
            }
            if comptime!(!job.stable) {
                if uniform(u32::cast_from(len > 0 && record[TOP as usize] <= plan.digit_bits), cube) != 0 {
                    refill::<W>(sweep, lists, codec, tables, &record, plan);
                    len = 0;
                }
            }
            row.load(lists, tables, min(tile, tiles - 1), &record, plan);
        }
        let span = Span::new(record[START as usize], uniform(len, cube), in_order, shape);
        let (origin, shift) = (record[ORIGIN as usize], digit_shift(record[TOP as usize], plan));
        let mut keys = Array::<W>::new(items);
        span.load_keys::<W>(&sweep.from_keys, &mut keys);

        grouping.write_out(sweep, codec);
        if tile >= tiles {
            break;
        }

        let next = level.take_tile(lists, turn < turns, cube);
        let mut values = Array::<Value>::new(items);
        if comptime!(shape.moves_values()) {
            span.load_values(&sweep.from_values, &mut values, origin);
        }
        #[unroll]
        for round in 0..items {
            keys[round] = codec.encode(keys[round], job);
        }
        let (listed_count, target) = row.range();
        let mut count = listed_count;
        if comptime!(plan.ranks()) {
            if in_order {
                count = grouping.count(codec, &span, &mut keys, shift);
            }
        }
        let speaks = bottom_up && unit(cube) < digits;
        if speaks && !(plan.silent_tiles.runtime() && tile % 3 == 1) {
            passes.publish(lists, tile, count, plan);
        }
        let (start, mixed) = grouping.lay_out(&span, count, target, shift);
        let next_tile = broadcast(next);
        read_record(lists, tables, min(next_tile, tiles - 1), bottom_up, &mut record);
        grouping.fill(codec, &span, &keys, &values, start, uniform(mixed, cube) != 0);
        if speaks {
            grouping.move_on(passes.look_back::<W>(&sweep.from_keys, lists, codec, level, tile, count, plan));
        }
        sync_cube();
        tile = next_tile;
        turn += 1;
    }
}

/// The tiles of bottom-up passes have no records, and get zeros.
#[cube]
fn read_record(lists: &Items, tables: &Tables, tile: u32, bottom_up: bool, record: &mut Array<u32>) {
    #[unroll]
    for word in 0..TILE_WORDS {
        record[word as usize] = 0;
    }
    if !bottom_up {
        #[unroll]
        for word in 0..TILE_WORDS {
            record[word as usize] = lists.get::<u32>(tables.tiles + tile * TILE_WORDS + word);
        }
    }
}

/// What the tables hold for a tile and for the digit that is this unit's number. Nothing is worked
/// out when they are loaded, since that would wait for them.
#[derive(CubeType, CubeTypeMut)]
struct Row {
    /// The stripe's count up to the tile's end, and up to that of the tile before it.
    through: u32,
    before: u32,
    in_earlier_stripes: u32,
    digit_start: u32,
    opens_stripe: bool,
    in_first_stripe: bool,
}

#[cube]
impl Row {
    fn none() -> Row {
        Row { through: 0, before: 0, in_earlier_stripes: 0, digit_start: 0, opens_stripe: true, in_first_stripe: true }
    }

    fn load(
        &mut self,
        lists: &Items,
        tables: &Tables,
        tile: u32,
        record: &Array<u32>,
        #[comptime] plan: Plan,
    ) {
        let digits = comptime!(plan.digits());
        let digit = unit(plan.tile.cube) % digits;
        let (first, stripe) = (record[FIRST_STRIPE as usize], record[STRIPE as usize]);
        let own = tables.tile_rows + tile * digits + digit;
        self.through = lists.get::<u32>(own);
        self.before = lists.get::<u32>(own - digits);
        self.in_earlier_stripes = lists.get::<u32>(tables.stripe_rows + stripe * digits + digit);
        self.digit_start = lists.get::<u32>(tables.stripe_rows + first * digits + digit);
        self.opens_stripe = record[TURN as usize] == 0;
        self.in_first_stripe = stripe == first;
    }

    /// How many of the tile's keys have the digit, and where the first of them goes.
    fn range(&self) -> (u32, u32) {
        let earlier = select(self.opens_stripe, 0u32, self.before);
        let skipped = select(self.in_first_stripe, 0u32, self.in_earlier_stripes);
        (self.through - earlier, self.digit_start + skipped + earlier)
    }
}
