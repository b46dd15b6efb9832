use super::plan::Plan;
use crate::tile::*;
use cubecl::prelude::*;

/// How often a unit polls a status before the cube sums that tile itself.
const POLLS: u32 = 100;

#[cube(launch_unchecked)]
pub(super) fn publish_sums<W: Register>(
    input: &Chunks,
    statuses: &mut [Atomic<u32>],
    tiles: u32,
    shift: u32,
    epoch: u32,
    #[comptime] plan: Plan,
) {
    let tile = CUBE_POS as u32;
    if tile < tiles {
        let (_, sum) = cube_scan::<W>(share_of_tile::<W>(input, tile, shift, plan), plan.cube);
        if UNIT_POS_X == 0 {
            publish::<W>(&*statuses, tile, sum, OWN_SUM, epoch, plan.cube);
        }
    }
}

#[cube(launch_unchecked)]
pub(super) fn scan<W: Register>(
    input: &Chunks,
    output: &mut Chunks,
    statuses: &mut [Atomic<u32>],
    tiles: u32,
    shift: u32,
    epoch: u32,
    exclusive: u32,
    #[comptime] plan: Plan,
) {
    let (tile, me, units) = (CUBE_POS as u32, unit(plan.cube), plan.cube.units);
    if tile >= tiles {
        terminate!();
    }
    let first = tile * comptime!(plan.tile_chunks() as u32) + me;
    let mut chunks = Array::<Chunk>::new(plan.chunks);
    #[unroll]
    for round in 0..plan.chunks {
        chunks[round] = load(input, first + comptime!(round as u32 * units), shift, plan);
    }
    if comptime!(plan.ahead > 0) {
        let len = comptime!(plan.tile_chunks() as u32);
        input.prefetch((tile + plan.ahead) * len, len.runtime(), plan.cube);
    }

    // Chunks are dealt to the units in turn, so their sums change hands to be scanned in order.
    let mut sums = Shared::<[W]>::new_slice(comptime!(plan.tile_chunks() / 32 * 33));
    #[unroll]
    for round in 0..plan.chunks {
        sums[padded(me + comptime!(round as u32 * units))] = sum_of::<W>(chunks[round], plan);
    }
    sync_cube();
    let mut run = W::new(0);
    let mut starts = Array::<W>::new(plan.chunks);
    #[unroll]
    for part in 0..plan.chunks {
        starts[part] = run;
        run += sums[padded(me * comptime!(plan.chunks as u32) + comptime!(part as u32))];
    }
    let (before, total) = cube_scan::<W>(run, plan.cube);
    #[unroll]
    for part in 0..plan.chunks {
        let at = padded(me * comptime!(plan.chunks as u32) + comptime!(part as u32));
        sums[at] = before + starts[part];
    }

    let speaks = me == 0 && !(plan.silent_tiles.runtime() && tile % 3 == 1);
    if speaks {
        publish::<W>(&*statuses, tile, total, OWN_SUM, epoch, plan.cube);
    }
    let earlier = look_back::<W>(input, &*statuses, tile, shift, epoch, plan);
    if speaks {
        publish::<W>(&*statuses, tile, earlier + total, RUNNING_SUM, epoch, plan.cube);
    }
    if plan.races {
        sync_storage();
    }
    sync_cube();

    #[unroll]
    for round in 0..plan.chunks {
        let mut sum = earlier + sums[padded(me + comptime!(round as u32 * units))];
        let mut results = Array::<W>::new(comptime!(16 / plan.width));
        #[unroll]
        for lane in 0..comptime!(16 / plan.width) {
            let next = sum + element::<W>(chunks[round], lane, plan.width);
            results[lane] = select(exclusive != 0, sum, next);
            sum = next;
        }
        output
            .store_within(first + comptime!(round as u32 * units), pack::<W>(&results, plan.width));
    }
}

/// The sum of the tiles before `tile`. Each unit polls one of them.
#[cube]
fn look_back<W: Register>(
    input: &Chunks,
    statuses: &[Atomic<u32>],
    tile: u32,
    shift: u32,
    epoch: u32,
    #[comptime] plan: Plan,
) -> W {
    let units = plan.cube.units;
    // Twice the nearness of the nearest tile that ends the window, plus one if it is late.
    let stop = Counters::new(1u32, plan.cube);
    let (mut sum, mut unsummed, mut patience) = (W::new(0), tile, POLLS.runtime());
    while unsummed > 0 {
        stop.fill(0u32);
        sync_cube();
        let (distance, nearness) = (UNIT_POS_X, units - UNIT_POS_X);
        let (mut kind, mut value, mut polls) = (MISSING.runtime(), W::new(0), 0u32);
        while distance < unsummed && kind == MISSING && polls < patience {
            let (found_kind, found) = status::<W>(statuses, unsummed - 1 - distance, epoch);
            kind = found_kind;
            value = found;
            polls += 1;
        }
        let stops = distance < unsummed && kind != OWN_SUM;
        stop.raise(0u32, select(stops, 2 * nearness + u32::cast_from(kind == MISSING), 0u32));
        sync_cube();
        let verdict = broadcast(stop.get(0u32));
        let mut share = select(kind != MISSING && nearness >= verdict / 2, value, W::new(0));
        if verdict == 0 {
            unsummed -= min(unsummed, units);
        } else if verdict % 2 == 0 {
            unsummed = 0;
        } else {
            let late = unsummed - 1 - (units - verdict / 2);
            let own = share_of_tile::<W>(input, late, shift, plan);
            let mut sound = true;
            if plan.races {
                // A tile publishes before it overwrites, so if it is still silent we read its input.
                sync_storage();
                sound = broadcast(u32::cast_from(has_published::<W>(statuses, late, epoch))) == 0;
            }
            share += select(sound, own, W::new(0));
            unsummed = late + u32::cast_from(!sound);
            patience = 1;
        }
        let (_, window) = cube_scan::<W>(share, plan.cube);
        sum += window;
    }
    sum
}

/// The input that goes with output chunk `index`, with zeros before its start. `shift` is how many
/// bytes later than the output it starts in its chunk, and wraps if that is negative.
#[cube]
fn load(input: &Chunks, index: u32, shift: u32, #[comptime] plan: Plan) -> Chunk {
    let low_index = if plan.shifted { index - (shift >> 31) } else { index };
    let mut chunk = input.load(low_index);
    if low_index == 0 || low_index == NONE {
        chunk &= input.own_bits(low_index);
    }
    if plan.shifted {
        let mut high = input.load(low_index + 1);
        if low_index == NONE {
            high &= input.own_bits(0u32);
        }
        chunk = realign(chunk, high, shift & 15, plan.width);
    }
    chunk
}

#[cube]
fn sum_of<W: Register>(chunk: Chunk, #[comptime] plan: Plan) -> W {
    let mut sum = W::new(0);
    #[unroll]
    for lane in 0..comptime!(16 / plan.width) {
        sum += element::<W>(chunk, lane, plan.width);
    }
    sum
}

/// This unit's part of a tile's sum.
#[cube]
fn share_of_tile<W: Register>(input: &Chunks, tile: u32, shift: u32, #[comptime] plan: Plan) -> W {
    let first = tile * comptime!(plan.tile_chunks() as u32) + UNIT_POS_X;
    let mut sum = W::new(0);
    for round in 0..comptime!(plan.chunks as u32) {
        sum += sum_of::<W>(load(input, first + round * plan.cube.units, shift, plan), plan);
    }
    sum
}

/// Keeps strided accesses to shared memory off one bank.
#[cube]
fn padded(index: u32) -> usize {
    (index + index / 32) as usize
}
