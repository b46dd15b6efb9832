//! Moving each tile's keys to their digits' ranges, through shared memory so that writes coalesce.
//!
//! Cubes take tiles in order, so that neighbouring runs, which share sectors of memory, are written
//! while those are in the cache. A cube asks for one tile's keys before it writes out the last's.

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

/// A cube takes at most `turns` tiles.
#[cube(launch_unchecked)]
pub(super) fn scatter<W: Register>(
    sweep: &mut Sweep,
    lists: &mut Items,
    codec: &Codec<W>,
    level: &Level,
    tables: &Tables,
    flags: u32,
    turns: u32,
    #[comptime] plan: Plan,
) {
    scatter_tiles::<W>(sweep, &*lists, codec, level, tables, flags, turns, plan);
}

#[cube]
pub(super) fn scatter_tiles<W: Register>(
    sweep: &mut Sweep,
    lists: &Items,
    codec: &Codec<W>,
    level: &Level,
    tables: &Tables,
    flags: u32,
    turns: u32,
    #[comptime] plan: Plan,
) {
    let (shape, cube, job) = (plan.tile, plan.tile.cube, plan.tile.job);
    let items = comptime!(shape.items as usize);
    define_cargo(job);
    let tiles = broadcast(level.tile_count(lists));
    if tiles == 0 {
        terminate!();
    }
    let mut stage = Stage::<W>::new(plan);
    let mut record = Array::<u32>::new(comptime!(TILE_WORDS as usize));
    let mut tile = broadcast(level.take_tile(lists, true, cube));
    read_record(lists, tables, min(tile, tiles - 1), &mut record);
    let mut turn = 1u32;
    loop {
        let mut len = select(tile < tiles, record[LEN as usize], 0u32);
        if flags & READS_OUTPUT != 0 {
            len = select(lists.get::<u32>(record[SEGMENT as usize] + DONE) == 0, len, 0u32);
        }
        if comptime!(!job.stable) {
            if uniform(u32::cast_from(len > 0 && record[TOP as usize] <= plan.digit_bits), cube)
                != 0
            {
                refill::<W>(sweep, lists, codec, tables, tile, plan);
                len = 0;
            }
        }
        let (start, origin) = (record[START as usize], record[ORIGIN as usize]);
        let (first, last) = (start + stage.first_place(), start + max(len, 1u32) - 1);
        let shift = digit_shift(record[TOP as usize], plan);
        let next = level.take_tile(lists, turn < turns && tile < tiles, cube);
        let row = Row::load(lists, tables, min(tile, tiles - 1), &record, plan);
        let mut keys = Array::<W>::new(items);
        #[unroll]
        for round in 0..items {
            let index = first + comptime!(round as u32 * shape.step());
            keys[round] = sweep.from_keys.get_up_to::<W>(index, last);
        }

        stage.write_out(sweep, codec);
        if tile >= tiles {
            break;
        }

        let mut values = Array::<Value>::new(items);
        if comptime!(shape.moves_values()) {
            #[unroll]
            for round in 0..items {
                let index = first + comptime!(round as u32 * shape.step());
                values[round] = if comptime!(job.cargo == Cargo::Moved(1)) {
                    Vector::new(sweep.from_values.get_up_to::<u32>(index, last))
                } else {
                    cargo_at(&sweep.from_values, min(index, last), origin, job.cargo)
                };
            }
        }
        let (digit_start, mixed) = stage.lay_out(&row, len, shift);
        tile = broadcast(next);
        read_record(lists, tables, min(tile, tiles - 1), &mut record);
        if uniform(len, cube) > 0 {
            stage.fill(codec, &mut keys, &values, digit_start, uniform(mixed, cube) != 0);
        }
        sync_cube();
        turn += 1;
    }
}

#[cube]
fn read_record(lists: &Items, tables: &Tables, tile: u32, record: &mut Array<u32>) {
    #[unroll]
    for word in 0..TILE_WORDS {
        record[word as usize] = lists.get::<u32>(tables.tiles + tile * TILE_WORDS + word);
    }
}

/// What the tables hold for a tile and for the digit that is this unit's number. Nothing is worked
/// out when they are loaded, since that would wait for them.
#[derive(CubeType)]
struct Row {
    /// The stripe's count up to the tile's end, and up to that of the tile before it.
    counts: (u32, u32),
    in_earlier_stripes: u32,
    digit_start: u32,
    opens_stripe: bool,
    in_first_stripe: bool,
}

#[cube]
impl Row {
    fn load(
        lists: &Items,
        tables: &Tables,
        tile: u32,
        record: &Array<u32>,
        #[comptime] plan: Plan,
    ) -> Row {
        let digits = comptime!(plan.digits());
        let digit = unit(plan.tile.cube) % digits;
        let (first, stripe) = (record[FIRST_STRIPE as usize], record[STRIPE as usize]);
        let own = tables.tile_rows + tile * digits + digit;
        Row {
            counts: (lists.get::<u32>(own), lists.get::<u32>(own - digits)),
            in_earlier_stripes: lists.get::<u32>(tables.stripe_rows + stripe * digits + digit),
            digit_start: lists.get::<u32>(tables.stripe_rows + first * digits + digit),
            opens_stripe: record[TURN as usize] == 0,
            in_first_stripe: stripe == first,
        }
    }

    /// How many of the tile's keys have the digit, and where the first of them goes.
    fn range(&self) -> (u32, u32) {
        let earlier = select(self.opens_stripe, 0u32, self.counts.1);
        let skipped = select(self.in_first_stripe, 0u32, self.in_earlier_stripes);
        (self.counts.0 - earlier, self.digit_start + skipped + earlier)
    }
}

/// A tile in shared memory, grouped by digit.
#[derive(CubeType)]
struct Stage<W: Register> {
    codes: Shared<[W]>,
    /// The counters that rank the keys, and then the values.
    hold: Counters,
    /// For each digit, what turns a slot into a place in the output.
    offsets: Shared<[u32]>,
    /// The tile's [`LEN`], and at [`TOP`] its digit's shift.
    facts: Counters,
    #[cube(comptime)]
    plan: Plan,
}

#[cube]
impl<W: Register> Stage<W> {
    /// An empty stage. A barrier must follow.
    fn new(#[comptime] plan: Plan) -> Stage<W> {
        let (shape, digits) = (plan.tile, comptime!(plan.digits()));
        let facts = Counters::new(TILE_WORDS, shape.cube);
        facts.fill(0u32);
        Stage::<W> {
            codes: Shared::<[W]>::new_slice(comptime!(shape.len() as usize)),
            hold: Counters::new(comptime!(shape.scatter_words(digits)), shape.cube),
            offsets: Shared::<[u32]>::new_slice(comptime!(digits as usize)),
            facts,
            plan,
        }
    }

    /// The place in the tile of this unit's first key.
    fn first_place(&self) -> u32 {
        let shape = comptime!(self.plan.tile);
        let me = unit_in_loop(shape.cube);
        if shape.job.stable { first_ranked(me, shape.items) } else { me }
    }

    /// Makes room for a tile. Gives the first slot of this unit's digit, and whether the keys have
    /// more digits than one. A barrier must follow.
    fn lay_out(&mut self, row: &Row, len: u32, shift: u32) -> (u32, u32) {
        let (shape, digits) = (comptime!(self.plan.tile), comptime!(self.plan.digits()));
        let me = unit(shape.cube);
        let (count, target) = row.range();
        // The upper half counts the digits that have keys.
        let weight = select(me < digits && count > 0, count + 0x1_0000, 0u32);
        let (before, total) = cube_scan::<u32>(weight, shape.cube);
        let start = before & 0xffff;
        if me < digits {
            self.offsets[me as usize] = target - start;
        }
        if me == 0 {
            self.facts.set(LEN, len);
            self.facts.set(TOP, shift);
        }
        if shape.job.stable {
            Ranking::new(digits, shape.cube).clear(&self.hold);
        } else if me < digits {
            self.hold.set(me, start);
        }
        (start, total >> 17)
    }

    /// Puts the units' keys and values in their slots. A barrier must follow.
    fn fill(
        &mut self,
        codec: &Codec<W>,
        keys: &mut Array<W>,
        values: &Array<Value>,
        digit_start: u32,
        mixed: bool,
    ) {
        let (shape, bits) = (comptime!(self.plan.tile), comptime!(self.plan.digit_bits));
        let (job, items, digits) =
            (shape.job, comptime!(shape.items as usize), comptime!(1u32 << bits));
        let (first, len, shift) = (self.first_place(), self.facts.get(LEN), self.facts.get(TOP));
        let mut slots = Array::<u32>::new(items);
        #[unroll]
        for round in 0..items {
            slots[round] = first + comptime!(round as u32 * shape.step());
            keys[round] = codec.encode(keys[round], job);
        }
        if !mixed {
            #[unroll]
            for round in 0..items {
                self.codes[slots[round] as usize] = keys[round];
            }
        } else if job.stable {
            let ranking = Ranking::new(digits, shape.cube);
            #[unroll]
            for round in 0..items {
                // Padding goes last.
                keys[round] = select(slots[round] < len, keys[round], !W::new(0));
                ranking.count(&self.hold, codec.digit(keys[round], shift, bits, job));
            }
            sync_cube();
            ranking.start_at(&self.hold, digit_start);
            // Working the digits out again is cheaper than keeping them.
            let shift = self.facts.get(TOP);
            #[unroll]
            for round in 0..items {
                slots[round] =
                    ranking.next_slot(&self.hold, codec.digit(keys[round], shift, bits, job));
                store_in_turn::<W>(&mut self.codes, slots[round], keys[round], shape.cube);
            }
        } else {
            #[unroll]
            for round in 0..items {
                // Padding stays in place, and takes no branch.
                let (digit, real) =
                    (codec.digit(keys[round], shift, bits, job), slots[round] < len);
                let slot = self.hold.add(select(real, digit, digits + UNIT_POS_X % BANKS), 1u32);
                self.codes[select(real, slot, slots[round]) as usize] = keys[round];
            }
        }
        if comptime!(shape.moves_values()) {
            sync_cube();
            #[unroll]
            for round in 0..items {
                stow(&self.hold, slots[round], values[round], shape);
            }
        }
    }

    fn write_out(&self, sweep: &mut Sweep, codec: &Codec<W>) {
        let units = comptime!(self.plan.tile.cube.units);
        let (len, shift) = (self.facts.get(LEN), self.facts.get(TOP));
        let mut slot = UNIT_POS_X;
        while slot + comptime!((BATCH - 1) * units) < len {
            self.write_batch(sweep, codec, slot, shift, comptime!(BATCH as usize));
            slot += comptime!(BATCH * units);
        }
        while slot < len {
            self.write_batch(sweep, codec, slot, shift, 1usize);
            slot += units;
        }
    }

    /// Writes this unit's next `count` keys, from slot `first` on.
    fn write_batch(
        &self,
        sweep: &mut Sweep,
        codec: &Codec<W>,
        first: u32,
        shift: u32,
        #[comptime] count: usize,
    ) {
        let (shape, bits) = (comptime!(self.plan.tile), comptime!(self.plan.digit_bits));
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
            let offset = self.offsets[codec.digit(codes[round], shift, bits, shape.job) as usize];
            let index = offset + first + comptime!(round as u32 * shape.cube.units);
            sweep.to_keys.set::<W>(index, codec.decode(codes[round], shape.job));
            if comptime!(shape.moves_values()) {
                sweep.to_values.set_value(index, values[round]);
            }
        }
    }
}
