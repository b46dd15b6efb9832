//! Sorting ranges of keys that fit a cube: finding them, loading them and writing them out.

use super::cargo::{cargo_at, define_cargo, stow, stowed};
use super::codec::Codec;
use super::lists::{IN_ORDER, IN_OUTPUT, INVALID_OFFSETS};
use super::plan::{Cargo, Shape};
use super::stage::Stage;
use super::sweep::Sweep;
use crate::tile::*;
use cubecl::prelude::*;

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
    let (cube, job, items) = (shape.cube, shape.job, comptime!(shape.items as usize));
    let (in_output, last) = (marks & IN_OUTPUT != 0, start + len - 1);
    let mut keys = Array::<W>::new(items);
    let first_key = if in_output {
        load_keys::<W>(&sweep.to_keys, &mut keys, start, last, shape)
    } else {
        load_keys::<W>(&sweep.from_keys, &mut keys, start, last, shape)
    };
    let mut stage = Stage::<W>::new(len, shape);
    let has_ties = stage.sort(codec, &mut keys, first_key, marks & IN_ORDER != 0);

    if comptime!(shape.moves_values()) {
        let mut values = Array::<Value>::new(items);
        if in_output {
            let moved = comptime!(Cargo::Moved(job.cargo.words()));
            load_values(&sweep.to_values, &mut values, start, last, origin, moved, shape);
        } else {
            load_values(&sweep.from_values, &mut values, start, last, origin, job.cargo, shape);
        }
        let me = unit_in_loop(cube);
        #[unroll]
        for round in 0..items {
            stow(&stage.cells, me + comptime!(round as u32 * cube.units), values[round], shape);
        }
    }
    // In place, everything is read before anything is written.
    sync_global(cube);

    for slot in range_stepped(unit(cube), len, cube.units) {
        let ticket = stage.ticket(slot);
        let (code, mut rank) = (stage.code_of(ticket), slot);
        if comptime!(shape.sorts_places()) {
            if has_ties {
                rank = stage.break_tie(codec, slot, ticket, code);
            }
        }
        sweep.to_keys.set::<W>(start + rank, codec.decode(code, job));
        if comptime!(shape.moves_values()) {
            sweep
                .to_values
                .set_value(start + rank, stowed(&stage.cells, stage.place_of(ticket), shape));
        }
    }
}

/// Loads this unit's keys, with the last for padding, and gives the first.
#[cube]
fn load_keys<W: Register>(
    from: &Items,
    keys: &mut Array<W>,
    start: u32,
    last: u32,
    #[comptime] shape: Shape,
) -> W {
    let first = start + unit_in_loop(shape.cube);
    #[unroll]
    for round in 0..comptime!(shape.items as usize) {
        let index = first + comptime!(round as u32 * shape.cube.units);
        keys[round] = from.get_up_to::<W>(index, last);
    }
    from.get::<W>(start)
}

#[cube]
fn load_values(
    from: &Items,
    values: &mut Array<Value>,
    start: u32,
    last: u32,
    origin: u32,
    #[comptime] cargo: Cargo,
    #[comptime] shape: Shape,
) {
    let first = start + unit_in_loop(shape.cube);
    #[unroll]
    for round in 0..comptime!(shape.items as usize) {
        let index = first + comptime!(round as u32 * shape.cube.units);
        values[round] = cargo_at(from, min(index, last), origin, cargo);
    }
}
