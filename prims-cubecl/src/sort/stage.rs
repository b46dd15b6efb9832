//! Sorting a range of keys in shared memory.
//!
//! What moves is a one-word *ticket* for each key: the key itself if that is all there is, and else
//! its leading bits above its place in the range. Tickets are dealt into about as many cells as there
//! are keys, by the highest bits in which keys differ. Each is then near its final slot, and a few
//! exchanges of neighbours settle it. If a cell is crowded, stable passes over the digits sort instead.

use super::codec::Codec;
use super::plan::{HALO, Shape};
use crate::tile::*;
use cubecl::prelude::*;

/// The most keys in a cell that exchanges settle.
const ROOMY: u32 = 49;

// The words of the survey.
const DIFFERING_BITS: u32 = 0;
const FULLEST_CELL: u32 = 1;
const UNSORTED: u32 = 2;

#[derive(CubeType)]
pub(super) struct Stage<W: Register> {
    /// By slot, between two halos.
    tickets: Shared<[u32]>,
    /// By place, if tickets hold places.
    codes: Shared<[W]>,
    /// Free for other use once the keys are sorted.
    pub cells: Counters,
    survey: Counters,
    len: u32,
    #[cube(comptime)]
    shape: Shape,
}

#[cube]
impl<W: Register> Stage<W> {
    /// An empty stage for `len` keys.
    pub fn new(len: u32, #[comptime] shape: Shape) -> Stage<W> {
        let room = comptime!(shape.len() as usize);
        let mut stage = Stage::<W> {
            tickets: Shared::<[u32]>::new_aligned_slice(comptime!(room + 2 * HALO), 16usize),
            codes: Shared::<[W]>::new_slice(comptime!(if shape.sorts_places() { room } else { 1 })),
            cells: Counters::new(comptime!(shape.finish_words()), shape.cube),
            survey: Counters::new(3u32, shape.cube),
            len,
            shape,
        };
        // The last range is done with the shared memory.
        sync_cube();
        stage.survey.fill(0u32);
        let me = unit_in_loop(shape.cube);
        #[unroll]
        for round in 0..comptime!(shape.cells_a_unit()) {
            stage.cells.set(round * shape.cube.units + me, 0u32);
        }
        if UNIT_POS_X < comptime!(HALO as u32) {
            stage.tickets[UNIT_POS_X as usize] = 0;
            stage.tickets[comptime!(HALO + room) + UNIT_POS_X as usize] = NONE;
        }
        sync_cube();
        stage
    }

    /// Puts the tickets of the units' keys in order. Gives whether some may need [`Self::break_tie`].
    pub fn sort(
        &mut self,
        codec: &Codec<W>,
        keys: &mut Array<W>,
        first_key: W,
        in_order: bool,
    ) -> bool {
        let shape = comptime!(self.shape);
        let (cube, job, items) = (shape.cube, shape.job, comptime!(shape.items as usize));
        let (me, cell_bits) = (unit_in_loop(cube), comptime!(shape.cells.ilog2()));
        let (pivot, mut differing) = (codec.encode(first_key, job), W::new(0));
        #[unroll]
        for round in 0..items {
            keys[round] = codec.encode(keys[round], job);
            differing |= keys[round] ^ pivot;
        }
        let own_bits = bit_length::<W>(codec.compared(differing, job));
        self.survey.raise(DIFFERING_BITS, select(in_order, 0u32, own_bits));
        sync_cube();
        let bits = uniform(self.survey.get(DIFFERING_BITS), cube);
        let dropped = self.dropped_bits(bits);
        let (mut tickets, shift) = (Array::<u32>::new(items), self.cell_shift());
        #[unroll]
        for round in 0..items {
            let (code, place) = (keys[round], me + comptime!(round as u32 * cube.units));
            let mut ticket = u32::cast_from(code);
            if comptime!(shape.sorts_places()) {
                self.codes[place as usize] = code;
                let prefix = codec.digit(code, dropped, comptime!(32 - shape.place_bits()), job);
                ticket = (prefix << comptime!(shape.place_bits())) | place;
            }
            tickets[round] = select(place < self.len, ticket, NONE);
            self.cells.bump(self.cell_of(tickets[round], shift));
        }
        sync_cube();

        // A cell of equal keys is in order, unless ties matter.
        let fullest = select(bits > cell_bits || job.stable.runtime(), self.scan_cells(), 1u32);
        let by_cells = bits > 0 && fullest <= ROOMY;
        if by_cells {
            // Working the cells out again is cheaper than keeping them.
            let (mut slots, shift) = (Array::<u32>::new(items), self.cell_shift());
            #[unroll]
            for round in 0..items {
                slots[round] = self.cells.add(self.cell_of(tickets[round], shift), 1u32);
            }
            #[unroll]
            for round in 0..items {
                self.tickets[HALO + slots[round] as usize] = tickets[round];
            }
            sync_cube();
            for _ in range_stepped(1u32, fullest, comptime!(HALO as u32)) {
                self.exchange_neighbours();
            }
        } else {
            #[unroll]
            for round in 0..items {
                self.tickets[comptime!(HALO + round * cube.units as usize) + me as usize] =
                    tickets[round];
            }
            sync_cube();
            if bits > 0 {
                self.sort_by_passes(codec, bits);
            }
        }
        by_cells && dropped > 0
    }

    /// The low bits of a key that its ticket has no room for.
    fn dropped_bits(&self, bits: u32) -> u32 {
        let room = comptime!(32 - self.shape.place_bits());
        max(bits, room.runtime()) - room
    }

    /// Where a ticket's cell is in it.
    fn cell_shift(&self) -> u32 {
        let (bits, cell_bits) =
            (self.survey.get(DIFFERING_BITS), comptime!(self.shape.cells.ilog2()));
        max(bits, cell_bits.runtime()) - cell_bits - self.dropped_bits(bits)
            + comptime!(self.shape.place_bits())
    }

    /// The greatest ticket, which padding has, goes to cells past the others, and so takes no branch.
    fn cell_of(&self, ticket: u32, shift: u32) -> u32 {
        let spare = comptime!(self.shape.spare_cell()) + UNIT_POS_X % BANKS;
        select(ticket == NONE, spare, (ticket >> shift) % comptime!(self.shape.cells))
    }

    pub fn ticket(&self, slot: u32) -> u32 {
        self.tickets[(comptime!(HALO as u32) + slot) as usize]
    }

    pub fn place_of(&self, ticket: u32) -> u32 {
        ticket & comptime!((1u32 << self.shape.place_bits()) - 1)
    }

    pub fn code_of(&self, ticket: u32) -> W {
        if comptime!(self.shape.sorts_places()) {
            self.codes[self.place_of(ticket) as usize]
        } else {
            W::cast_from(ticket)
        }
    }

    /// The final slot of a key, whose neighbours' tickets may hold the same leading bits.
    pub fn break_tie(&self, codec: &Codec<W>, slot: u32, ticket: u32, code: W) -> u32 {
        let (job, places) = (comptime!(self.shape.job), comptime!(1u32 << self.shape.place_bits()));
        let (own, mut rank) = (codec.compared(code, job), slot);
        if min(self.ticket(slot - 1) ^ ticket, self.ticket(slot + 1) ^ ticket) < places {
            let mut other = slot;
            while self.ticket(other - 1) ^ ticket < places && other > 0 {
                other -= 1;
                rank -= u32::cast_from(codec.compared(self.code_of(self.ticket(other)), job) > own);
            }
            other = slot + 1;
            while self.ticket(other) ^ ticket < places && other < self.len {
                rank += u32::cast_from(codec.compared(self.code_of(self.ticket(other)), job) < own);
                other += 1;
            }
        }
        rank
    }

    /// Replaces each cell's count by its first slot. Gives the greatest count, padding aside.
    fn scan_cells(&self) -> u32 {
        let shape = comptime!(self.shape);
        let share = comptime!(shape.cells_a_unit() as usize);
        let first = unit_in_loop(shape.cube) * comptime!(share as u32);
        let mut starts = Array::<u32>::new(share);
        let mut sum = 0u32;
        let mut fullest = 0u32;
        #[unroll]
        for cell in 0..share {
            let count = self.cells.get(first + comptime!(cell as u32));
            starts[cell] = sum;
            sum += count;
            fullest = max(fullest, count);
        }
        self.survey.raise(FULLEST_CELL, select(first < shape.cells, fullest, 0u32));
        let (before, _) = cube_scan::<u32>(sum, shape.cube);
        #[unroll]
        for cell in 0..share {
            self.cells.set(first + comptime!(cell as u32), before + starts[cell]);
        }
        sync_cube();
        uniform(self.survey.get(FULLEST_CELL), shape.cube)
    }

    /// Replaces each cell's first slot by the number of earlier cells that hold keys. Gives how many do.
    fn number_cells(&self) -> u32 {
        let shape = comptime!(self.shape);
        let share = comptime!(shape.cells_a_unit());
        let (first, mut occupied) = (unit_in_loop(shape.cube) * share, 0u32);
        if first < shape.cells {
            for cell in 0..share {
                let holds = self.cells.get(first + cell) != self.cells.get(first + cell + 1);
                occupied |= u32::cast_from(holds) << cell;
            }
        }
        let (before, total) = cube_scan::<u32>(u32::count_ones(occupied), shape.cube);
        for cell in 0..share {
            self.cells.set(first + cell, before + u32::count_ones(occupied & ((1u32 << cell) - 1)));
        }
        sync_cube();
        uniform(total, shape.cube)
    }

    /// `HALO + 1` rounds of an odd-even transposition sort, in which `n` rounds sort a cell of `n`.
    /// A unit works out its own slots from those and a halo, with no word from the others.
    fn exchange_neighbours(&mut self) {
        let items = comptime!(self.shape.items as usize);
        let (first, width) = (UNIT_POS_X as usize * items, comptime!(items + 2 * HALO));
        let mut window = Array::<u32>::new(width);
        #[unroll]
        for at in 0..width {
            window[at] = self.tickets[first + at];
        }
        sync_cube();
        if first < self.len as usize {
            #[unroll]
            for round in 0..comptime!(HALO + 1) {
                #[unroll]
                for pair in 0..comptime!(width / 2 - round) {
                    let at = comptime!(round + 2 * pair);
                    let (left, right) = (window[at], window[comptime!(at + 1)]);
                    window[at] = min(left, right);
                    window[comptime!(at + 1)] = max(left, right);
                }
            }
            #[unroll]
            for at in HALO..comptime!(HALO + items) {
                self.tickets[first + at] = window[at];
            }
        }
        sync_cube();
    }

    /// Sorts by the low `bits` bits, least significant digit first. A few distinct keys mostly have
    /// a cell each, so if one pass can sort by cell, that is tried first.
    fn sort_by_passes(&mut self, codec: &Codec<W>, bits: u32) {
        let shape = comptime!(self.shape);
        let (cube, job, items) = (shape.cube, shape.job, comptime!(shape.items as usize));
        let (digits, digit_bits) =
            (comptime!(shape.pass_digits()), comptime!(shape.pass_digits().ilog2()));
        let mut shift = if job.stable { codec.lowest_bit() } else { 0u32.runtime() };
        // A number and not a flag: CubeCL's SPIR-V is invalid if a loop ends by setting a constant.
        let mut pass = u32::cast_from(self.number_cells() >= digits || bits <= shift + digit_bits);
        while shift < bits {
            let by_cell = pass == 0;
            let (first, cell_shift) =
                (first_ranked(unit_in_loop(cube), shape.items), self.cell_shift());
            let (mut tickets, mut own_digits) =
                (Array::<u32>::new(items), Array::<u32>::new(items));
            #[unroll]
            for round in 0..items {
                tickets[round] = self.ticket(first + comptime!(round as u32 * TEAM));
                let ticket = tickets[round];
                own_digits[round] = if by_cell {
                    self.cells.get(self.cell_of(ticket, cell_shift))
                } else {
                    let code = self.code_of(select(ticket == NONE, 0u32, ticket));
                    select(
                        ticket == NONE,
                        comptime!(digits - 1),
                        codec.digit(code, shift, digit_bits, job),
                    )
                };
            }
            sync_cube();
            let ranking = Ranking::new(digits, cube);
            ranking.clear(&self.cells);
            sync_cube();
            #[unroll]
            for round in 0..items {
                ranking.count(&self.cells, own_digits[round]);
            }
            sync_cube();
            let (start, _) = cube_scan::<u32>(ranking.total(&self.cells), cube);
            ranking.start_at(&self.cells, start);
            #[unroll]
            for round in 0..items {
                let slot = ranking.next_slot(&self.cells, own_digits[round]);
                store_in_turn::<u32>(
                    &mut self.tickets,
                    comptime!(HALO as u32) + slot,
                    tickets[round],
                    cube,
                );
            }
            sync_cube();
            if !by_cell {
                shift += digit_bits;
            } else if self.is_sorted(codec) {
                shift = bits;
            }
            pass += 1;
        }
    }

    fn is_sorted(&self, codec: &Codec<W>) -> bool {
        let (cube, job) = (comptime!(self.shape.cube), comptime!(self.shape.job));
        let mut falls = false;
        for slot in range_stepped(UNIT_POS_X + 1, self.len, cube.units) {
            let (left, right) =
                (self.code_of(self.ticket(slot - 1)), self.code_of(self.ticket(slot)));
            falls = falls || codec.compared(left, job) > codec.compared(right, job);
        }
        self.survey.raise(UNSORTED, u32::cast_from(falls));
        sync_cube();
        uniform(self.survey.get(UNSORTED), cube) == 0
    }
}
