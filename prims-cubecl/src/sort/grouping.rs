//! A tile in shared memory, grouped by digit, so that writing it out coalesces.

use super::cargo::{stow, stowed};
use super::codec::Codec;
use super::span::Span;
use super::sweep::Sweep;
use super::top_down::Plan;
use crate::tile::*;
use cubecl::prelude::*;

/// The keys that a unit reads from shared memory before it writes any.
const BATCH: u32 = 4;

// The words of the facts.
const LEN: u32 = 0;
const SHIFT: u32 = 1;

#[derive(CubeType)]
pub(super) struct Grouping<W: Register> {
    codes: Shared<[W]>,
    /// The counters that rank the keys, and then the values.
    hold: Counters,
    /// For each digit, what turns a slot into a place in the output.
    offsets: Shared<[u32]>,
    facts: Counters,
    #[cube(comptime)]
    plan: Plan,
}

#[cube]
impl<W: Register> Grouping<W> {
    /// An empty one.
    pub fn new(#[comptime] plan: Plan) -> Grouping<W> {
        let (shape, digits) = (plan.tile, comptime!(plan.digits()));
        let facts = Counters::new(2u32, shape.cube);
        facts.fill(0u32);
        sync_cube();
        Grouping::<W> {
            codes: Shared::<[W]>::new_slice(comptime!(shape.len() as usize)),
            hold: Counters::new(comptime!(shape.scatter_words(digits, plan.ranks())), shape.cube),
            offsets: Shared::<[u32]>::new_slice(comptime!(digits as usize)),
            facts,
            plan,
        }
    }

    /// Starts to rank a tile in order. Gives how many keys have the digit that is this unit's number.
    pub fn count(&self, codec: &Codec<W>, span: &Span, codes: &mut Array<W>, shift: u32) -> u32 {
        let (shape, bits) = (comptime!(self.plan.tile), comptime!(self.plan.digit_bits));
        let ranking = Ranking::new(comptime!(1u32 << bits), shape.cube);
        let (first, _) = span.places();
        if comptime!(shape.moves_values() && shape.values_at == 0) {
            // The last tile's values are written out.
            sync_cube();
        }
        ranking.clear(&self.hold);
        sync_cube();
        #[unroll]
        for group in 0..comptime!(shape.groups()) {
            if group < span.groups {
                #[unroll]
                for round in comptime!(shape.first_of(group))..comptime!(shape.first_of(group + 1)) {
                    // Padding goes last.
                    let real = first + comptime!(round as u32 * TEAM) < span.len;
                    codes[round] = select(real, codes[round], !W::new(0));
                    ranking.count(&self.hold, codec.digit(codes[round], shift, bits, shape.job));
                }
            }
        }
        sync_cube();
        ranking.total(&self.hold)
    }

    /// Makes room for the `count` keys of this unit's digit, which go to `target` and on. Gives their
    /// first slot, and whether the tile has more digits than one. A barrier must follow.
    pub fn lay_out(&mut self, span: &Span, count: u32, target: u32, shift: u32) -> (u32, u32) {
        let (shape, digits) = (comptime!(self.plan.tile), comptime!(self.plan.digits()));
        let me = unit(shape.cube);
        // The upper half counts the digits that have keys.
        let weight = select(me < digits && count > 0, count + 0x1_0000, 0u32);
        let (before, total) = cube_scan::<u32>(weight, shape.cube);
        let start = before & 0xffff;
        if me < digits {
            self.offsets[me as usize] = target - start;
            if !span.in_order {
                self.hold.set(me, start);
            }
        }
        if me == 0 {
            self.facts.set(LEN, span.len);
            self.facts.set(SHIFT, shift);
        }
        (start, total >> 17)
    }

    /// Sends the keys of this unit's digit `distance` places further.
    pub fn move_on(&mut self, distance: u32) {
        self.offsets[unit(comptime!(self.plan.tile.cube)) as usize] += distance;
    }

    /// Puts the units' keys and values in their slots. A barrier must follow.
    pub fn fill(
        &mut self,
        codec: &Codec<W>,
        span: &Span,
        codes: &Array<W>,
        values: &Array<Value>,
        digit_start: u32,
        mixed: bool,
    ) {
        let (shape, ranks) = (comptime!(self.plan.tile), comptime!(self.plan.ranks()));
        let (mut slots, (first, step)) = (Array::<u32>::new(comptime!(shape.items as usize)), span.places());
        #[unroll]
        for round in 0..comptime!(shape.items as usize) {
            slots[round] = first + comptime!(round as u32) * step;
        }
        if !mixed {
            #[unroll]
            for round in 0..comptime!(shape.items as usize) {
                if comptime!(round as u32 / shape.group()) < span.groups {
                    self.codes[slots[round] as usize] = codes[round];
                    if comptime!(shape.values_at > 0) {
                        stow(&self.hold, slots[round], values[round], shape);
                    }
                }
            }
        } else if !span.in_order {
            if comptime!(!shape.job.stable) {
                self.deal(codec, span, codes, &slots);
            }
        } else if ranks {
            self.rank(codec, span, codes, values, &mut slots, digit_start);
        }
        if comptime!(shape.moves_values() && shape.values_at == 0) {
            sync_cube();
            #[unroll]
            for round in 0..comptime!(shape.items as usize) {
                if comptime!(round as u32 / shape.group()) < span.groups {
                    stow(&self.hold, slots[round], values[round], shape);
                }
            }
        }
    }

    /// Gives keys their digit's slots in any order.
    fn deal(&mut self, codec: &Codec<W>, span: &Span, codes: &Array<W>, places: &Array<u32>) {
        let (shape, bits) = (comptime!(self.plan.tile), comptime!(self.plan.digit_bits));
        let (spare, shift) = (comptime!(1u32 << bits) + UNIT_POS_X % BANKS, self.facts.get(SHIFT));
        #[unroll]
        for group in 0..comptime!(shape.groups()) {
            if group < span.groups {
                #[unroll]
                for round in comptime!(shape.first_of(group))..comptime!(shape.first_of(group + 1)) {
                    // Padding stays in place, and takes no branch.
                    let digit = codec.digit(codes[round], shift, bits, shape.job);
                    let real = places[round] < span.len;
                    let slot = self.hold.add(select(real, digit, spare), 1u32);
                    self.codes[select(real, slot, places[round]) as usize] = codes[round];
                }
            }
        }
    }

    /// Gives keys that were counted their digit's slots in order.
    fn rank(
        &mut self,
        codec: &Codec<W>,
        span: &Span,
        codes: &Array<W>,
        values: &Array<Value>,
        slots: &mut Array<u32>,
        digit_start: u32,
    ) {
        let (shape, bits) = (comptime!(self.plan.tile), comptime!(self.plan.digit_bits));
        let ranking = Ranking::new(comptime!(1u32 << bits), shape.cube);
        ranking.start_at(&self.hold, digit_start);
        // Working the digits out again is cheaper than keeping them.
        let shift = self.facts.get(SHIFT);
        #[unroll]
        for group in 0..comptime!(shape.groups()) {
            if group < span.groups {
                #[unroll]
                for round in comptime!(shape.first_of(group))..comptime!(shape.first_of(group + 1)) {
                    let digit = codec.digit(codes[round], shift, bits, shape.job);
                    slots[round] = ranking.next_slot(&self.hold, digit);
                    store_in_turn::<W>(&mut self.codes, slots[round], codes[round], shape.cube);
                    if comptime!(shape.values_at > 0) {
                        stow(&self.hold, slots[round], values[round], shape);
                    }
                }
            }
        }
    }

    pub fn write_out(&self, sweep: &mut Sweep, codec: &Codec<W>) {
        let units = comptime!(self.plan.tile.cube.units);
        let (len, shift) = (self.facts.get(LEN), self.facts.get(SHIFT));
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
