use super::plan::Plan;
use crate::operator::invoke;
use crate::tile::*;
use cubecl::prelude::*;

/// The one chunk that a tile reads in place and another tile overwrites.
#[cube]
fn border_of(tile: u32, #[comptime] plan: Plan) -> u32 {
    let len = comptime!(plan.tile_groups() as u32);
    if plan.left { tile * len - 1 } else { tile * len + len }
}

#[cube(launch_unchecked)]
pub(super) fn save_borders(
    data: &Chunks,
    borders: &mut [Chunk],
    tiles: u32,
    #[comptime] plan: Plan,
) {
    let tile = global_unit();
    if tile < tiles {
        borders[tile as usize] = data.load(border_of(tile, plan));
    }
}

#[cube(launch_unchecked)]
pub(super) fn difference<W: Register, R: Register>(
    input: &Chunks,
    output: &mut Chunks,
    borders: &[Chunk],
    tiles: u32,
    lead: u32,
    shift: u32,
    unpaired: R,
    #[comptime] plan: Plan,
) {
    let tile = CUBE_POS as u32;
    if tile >= tiles {
        terminate!();
    }
    let first = tile * comptime!(plan.tile_groups() as u32) + UNIT_POS_X;
    let span = comptime!(plan.in_chunks() + 1);
    let mut windows = Array::<Chunk>::new(comptime!(plan.groups * span));
    #[unroll]
    for round in 0..plan.groups {
        let group = first + comptime!(round as u32 * plan.cube.units);
        #[unroll]
        for part in 0..span {
            let index = group * comptime!(span as u32 - 1) + lead + comptime!(part as u32);
            let at = comptime!(round * span + part);
            if comptime!(plan.in_place && plan.left == (part == 0)) {
                if index == border_of(tile, plan) {
                    windows[at] = borders[tile as usize];
                } else {
                    windows[at] = input.load(index);
                }
            } else {
                windows[at] = input.load(index);
            }
        }
    }
    if plan.in_place {
        sync_global(plan.cube);
    }
    #[unroll]
    for round in 0..plan.groups {
        let parts = comptime!(plan.out_chunks() as u32);
        let index = (first + comptime!(round as u32 * plan.cube.units)) * parts;
        let window = comptime!(round * span);
        if index > 0 && index + parts <= output.last {
            write_group::<W, R>(output, index, &windows, shift, unpaired, window, false, plan);
        } else if index <= output.last {
            write_group::<W, R>(output, index, &windows, shift, unpaired, window, true, plan);
        }
    }
}

/// Writes a group's chunks from `index` on. At an `edge` of the view, the operator is kept from
/// whatever lies outside it.
#[cube]
fn write_group<W: Register, R: Register>(
    output: &mut Chunks,
    index: u32,
    windows: &Array<Chunk>,
    shift: u32,
    unpaired: R,
    #[comptime] window: usize,
    #[comptime] edge: bool,
    #[comptime] plan: Plan,
) {
    let (width, lanes) = (plan.in_width, comptime!(16 / plan.out_width));
    let bytes = if plan.aligned { comptime!(plan.window(0, 0).1).runtime() } else { shift };
    let mut currents = Array::<Chunk>::new(comptime!(plan.in_chunks()));
    let mut neighbours = Array::<Chunk>::new(comptime!(plan.in_chunks()));
    #[unroll]
    for part in 0..comptime!(plan.in_chunks()) {
        let (low, high) =
            (windows[comptime!(window + part)], windows[comptime!(window + part + 1)]);
        let lower = realign(low, high, bytes, width);
        let upper = realign(low, high, bytes + comptime!(width as u32), width);
        currents[part] = if plan.left { upper } else { lower };
        neighbours[part] = if plan.left { lower } else { upper };
    }
    #[unroll]
    for part in 0..comptime!(plan.out_chunks()) {
        let at = index + comptime!(part as u32);
        let mut results = Array::<R>::new(lanes);
        #[unroll]
        for lane in 0..lanes {
            let source = comptime!((part * lanes + lane) * width / 16);
            let source_lane = comptime!((part * lanes + lane) % (16 / width));
            let current = element::<W>(currents[source], source_lane, width);
            let neighbour = element::<W>(neighbours[source], source_lane, width);
            if edge {
                results[lane] = if plan.copies_unpaired { R::cast_from(current) } else { unpaired };
                if is_paired(&*output, at, comptime!(lane as u32).runtime(), plan.left) {
                    results[lane] = invoke::<W, R>(current, neighbour, plan.operator);
                }
            } else {
                results[lane] = invoke::<W, R>(current, neighbour, plan.operator);
            }
        }
        if edge {
            output.store_within(at, pack::<R>(&results, plan.out_width));
        } else {
            output.store(at, pack::<R>(&results, plan.out_width));
        }
    }
}

#[cube]
fn is_paired(output: &Chunks, index: u32, lane: u32, #[comptime] left: bool) -> bool {
    let at_end = if left {
        index == 0 && lane == output.head
    } else {
        index == output.last && lane + 1 == output.tail
    };
    output.holds(index, lane) && !at_end
}
