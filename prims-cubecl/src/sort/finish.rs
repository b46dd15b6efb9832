//! Sorting a range of keys in shared memory.
//!
//! The keys are split into about as many cells as there are keys, by the highest bits in which they
//! differ. Each key then counts the few keys of its cell that come before it. If a cell is crowded,
//! stable passes over the differing bits take the place of both steps.

use super::codec::{Codec, cargo_at, define_cargo};
use super::lists::{IN_ORDER, IN_OUTPUT, INVALID_OFFSETS};
use super::plan::Shape;
use super::sweep::Sweep;
use crate::tile::*;
use cubecl::prelude::*;

/// The most keys in a cell that are ranked by comparison.
const ROOMY: u32 = 48;

/// Where a launch finds its ranges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    /// Rows of equal length, the last of which may be cut short.
    Rows,
    /// The ragged segments that fit.
    Offsets,
    /// A list of parts.
    Parts,
}

#[derive(CubeLaunch, CubeType)]
pub(super) struct Ranges {
    lists: Items,
    offsets: Items,
    /// The number of ranges; for parts, where in the lists that is.
    count: u32,
    /// The stride of rows; for parts, where in the lists they are.
    stride: u32,
    row_len: u32,
    extent: u32,
    /// Whether rows are runs of one segment, and so count positions from its start.
    runs: u32,
}

#[cube(launch_unchecked)]
pub(super) fn finish<W: Register>(
    sweep: &mut Sweep,
    ranges: &Ranges,
    codec: &Codec<W>,
    #[comptime] source: Source,
    #[comptime] shape: Shape,
) {
    define_cargo(shape.job);
    let count = match source {
        Source::Rows => ranges.count,
        Source::Offsets => {
            select(ranges.lists.get::<u32>(INVALID_OFFSETS) == 0, ranges.count, 0u32)
        }
        Source::Parts => ranges.lists.get::<u32>(ranges.count),
    };
    for range in range_stepped(CUBE_POS as u32, count, CUBE_COUNT as u32) {
        let start = match source {
            Source::Rows => range * ranges.stride,
            Source::Offsets => ranges.offsets.get::<u32>(range),
            Source::Parts => ranges.lists.get::<u32>(ranges.stride + 2 * range),
        };
        let marked_len = match source {
            Source::Rows => min(ranges.row_len, ranges.extent - start),
            Source::Offsets => ranges.offsets.get::<u32>(range + 1) - start,
            Source::Parts => ranges.lists.get::<u32>(ranges.stride + 2 * range + 1),
        };
        let marks = if comptime!(source == Source::Parts) {
            marked_len & (IN_OUTPUT | IN_ORDER)
        } else {
            0u32.runtime()
        };
        let len = marked_len - marks;
        if len > 0 && len <= comptime!(shape.len()) {
            let origin = select(ranges.runs != 0, 0u32, start);
            finish_range::<W>(sweep, codec, start, len, marks, origin, shape);
        }
    }
}

/// The keys of a range in shared memory.
#[derive(CubeType)]
struct Stage<W: Register> {
    codes: Shared<[W]>,
    /// Each key's place in the range, if ties matter.
    places: Shared<[u32]>,
    cells: Counters,
}

#[cube]
fn finish_range<W: Register>(
    sweep: &mut Sweep,
    codec: &Codec<W>,
    start: u32,
    len: u32,
    marks: u32,
    origin: u32,
    #[comptime] shape: Shape,
) {
    let (cube, job, me) = (shape.cube, shape.job, unit(shape.cube));
    let (items, room) = (comptime!(shape.items as usize), comptime!(shape.len() as usize));
    let cell_bits = comptime!(shape.cells.ilog2());
    let mut values =
        Shared::<[Value]>::new_slice(comptime!(if shape.moves_values() { room } else { 1 }));
    let mut stage = Stage::<W> {
        codes: Shared::<[W]>::new_slice(room),
        places: Shared::<[u32]>::new_slice(comptime!(if job.stable { room } else { 1 })),
        cells: Counters::new(comptime!(shape.cells_a_unit() * cube.units), cube),
    };
    // The number of differing bits, and the fullest cell.
    let survey = Counters::new(2u32, cube);

    let mut codes = Array::<W>::new(items);
    let mut cargo = Array::<Value>::new(items);
    let differing = if marks & IN_OUTPUT != 0 {
        load::<W>(
            &sweep.to_keys,
            &sweep.to_values,
            codec,
            &mut codes,
            &mut cargo,
            start,
            len,
            origin,
            true,
            shape,
        )
    } else {
        load::<W>(
            &sweep.from_keys,
            &sweep.from_values,
            codec,
            &mut codes,
            &mut cargo,
            start,
            len,
            origin,
            false,
            shape,
        )
    };
    // The last range is done with the shared memory.
    sync_cube();
    survey.fill(0u32);
    stage.cells.fill(0u32);
    sync_cube();
    survey.raise(0u32, select(marks & IN_ORDER != 0, 0u32, bit_length::<W>(differing)));
    if comptime!(shape.moves_values()) {
        #[unroll]
        for round in 0..items {
            values[(me + comptime!(round as u32 * cube.units)) as usize] = cargo[round];
        }
    }
    // In place, every key is read before any is written.
    sync_global(cube);
    let bits = survey.get(0u32);
    let shift = max(bits, cell_bits.runtime()) - cell_bits;
    // Cells that hold equal keys need no ranking, unless ties matter.
    let ranks = shift > 0 || job.stable.runtime();

    // Padding goes to a cell for each unit, so that it takes no branch.
    let counted = select(bits > 0, len, 0u32);
    let (mut homes, mut slots) = (Array::<u32>::new(items), Array::<u32>::new(items));
    let mut fullest = 0u32;
    #[unroll]
    for round in 0..items {
        let cell = codec.digit(codes[round], shift, cell_bits, job);
        homes[round] =
            select(me + comptime!(round as u32 * cube.units) < counted, cell, shape.cells + me);
        slots[round] = stage.cells.add(homes[round], 1u32);
    }
    #[unroll]
    for round in 0..items {
        fullest = max(fullest, slots[round]);
    }
    if fullest >= ROOMY && ranks {
        survey.set(1u32, 1u32);
    }
    sync_cube();
    let by_cells = uniform(u32::cast_from(bits > 0 && survey.get(1u32) == 0), cube) != 0;
    if by_cells {
        scan_cells(&stage.cells, shape);
        #[unroll]
        for round in 0..items {
            slots[round] += stage.cells.get(homes[round]) & 0xffff;
        }
    } else {
        #[unroll]
        for round in 0..items {
            slots[round] = me + comptime!(round as u32 * cube.units);
        }
    }
    #[unroll]
    for round in 0..items {
        stage.put(slots[round], codes[round], me + comptime!(round as u32 * cube.units), shape);
    }
    sync_cube();
    if !by_cells {
        stage.sort_by_passes(codec, len, uniform(bits, cube), shape);
    }

    for slot in range_stepped(me, len, cube.units) {
        let code = stage.codes[slot as usize];
        let mut rank = slot;
        if by_cells && ranks {
            let cell = stage.cells.get(codec.digit(code, shift, cell_bits, job));
            rank = stage.rank_in_cell(codec, code, slot, cell, shape);
        }
        sweep.to_keys.set::<W>(start + rank, codec.decode(code, job));
        if comptime!(shape.moves_values()) {
            sweep.to_values.set_value(start + rank, values[stage.places[slot as usize] as usize]);
        }
    }
}

/// Loads this unit's keys and values, and gives the bits in which the keys differ from the first.
#[cube]
fn load<W: Register>(
    keys: &Items,
    values: &Items,
    codec: &Codec<W>,
    codes: &mut Array<W>,
    cargo: &mut Array<Value>,
    start: u32,
    len: u32,
    origin: u32,
    #[comptime] from_output: bool,
    #[comptime] shape: Shape,
) -> W {
    let (pivot, mut differing) = (codec.encode(keys.get::<W>(start), shape.job), W::new(0));
    #[unroll]
    for round in 0..comptime!(shape.items as usize) {
        let index =
            start + min(unit(shape.cube) + comptime!(round as u32 * shape.cube.units), len - 1);
        codes[round] = codec.encode(keys.get::<W>(index), shape.job);
        differing |= codes[round] ^ pivot;
        if comptime!(shape.moves_values()) {
            cargo[round] = if from_output {
                values.value(index)
            } else {
                cargo_at(values, index, origin, shape.job)
            };
        }
    }
    codec.compared(differing, shape.job)
}

/// Replaces each cell's count by its start, with its end in the upper half.
#[cube]
fn scan_cells(cells: &Counters, #[comptime] shape: Shape) {
    let share = comptime!(shape.cells_a_unit() as usize);
    let first = unit(shape.cube) * comptime!(share as u32);
    let mut counts = Array::<u32>::new(share);
    let mut sum = 0u32;
    #[unroll]
    for cell in 0..share {
        counts[cell] = cells.get(first + comptime!(cell as u32));
        sum += counts[cell];
    }
    let (before, _) = cube_scan::<u32>(sum, shape.cube);
    let mut start = before;
    #[unroll]
    for cell in 0..share {
        let end = start + counts[cell];
        cells.set(first + comptime!(cell as u32), start + end * 0x1_0000);
        start = end;
    }
    sync_cube();
}

#[cube]
impl<W: Register> Stage<W> {
    fn put(&mut self, slot: u32, code: W, place: u32, #[comptime] shape: Shape) {
        self.codes[slot as usize] = code;
        if shape.job.stable {
            self.places[slot as usize] = place;
        }
    }

    /// The final place of the key in `slot`.
    fn rank_in_cell(
        &self,
        codec: &Codec<W>,
        code: W,
        slot: u32,
        cell: u32,
        #[comptime] shape: Shape,
    ) -> u32 {
        let own = codec.compared(code, shape.job);
        let (mut rank, mut other) = (cell & 0xffff, (cell & 0xffff) + 1);
        while other < cell >> 16 {
            // Steps over the key itself.
            let rival = select(other <= slot, other - 1, other);
            let key = codec.compared(self.codes[rival as usize], shape.job);
            let mut wins_tie = rival < slot;
            if shape.job.stable {
                if key == own {
                    wins_tie = self.places[rival as usize] < self.places[slot as usize];
                }
            }
            rank += u32::cast_from(key < own || (key == own && wins_tie));
            other += 1;
        }
        rank
    }

    /// Sorts the staged keys by their low `bits` bits, least significant digit first.
    fn sort_by_passes(&mut self, codec: &Codec<W>, len: u32, bits: u32, #[comptime] shape: Shape) {
        let (items, digits) = (comptime!(shape.items as usize), comptime!(shape.pass_digits()));
        let digit_bits = comptime!(digits.ilog2());
        let mut shift = if shape.job.stable { codec.lowest_bit() } else { 0u32.runtime() };
        while shift < bits {
            let mut codes = Array::<W>::new(items);
            let mut places = Array::<u32>::new(items);
            let mut slots = Array::<u32>::new(items);
            #[unroll]
            for round in 0..items {
                let slot = ranked_place(comptime!(round as u32).runtime(), shape.items, shape.cube);
                codes[round] = self.codes[slot as usize];
                places[round] = if shape.job.stable { self.places[slot as usize] } else { slot };
                let digit = codec.digit(codes[round], shift, digit_bits, shape.job);
                slots[round] = select(slot < len, digit, comptime!(digits - 1));
            }
            rank_stably(&mut slots, &self.cells, digits, shape.items, shape.cube);
            #[unroll]
            for round in 0..items {
                self.put(slots[round], codes[round], places[round], shape);
            }
            sync_cube();
            shift += digit_bits;
        }
    }
}
