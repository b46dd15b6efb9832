//! Counting each segment's digits, and planning its split.

use super::codec::Codec;
use super::lists::*;
use super::top_down::Plan;
use crate::tile::*;
use cubecl::prelude::*;

// What a launch is told about its level.
/// The level reads the output buffer.
pub(super) const READS_OUTPUT: u32 = 1;
/// The level writes the output buffer.
pub(super) const WRITES_OUTPUT: u32 = 2;
/// The segments' top bits are guessed, and a second count follows.
pub(super) const GUESSED: u32 = 4;
/// This is that second count.
pub(super) const RECOUNT: u32 = 8;

#[cube(launch_unchecked)]
pub(super) fn count<W: Register>(
    keys: &Items,
    lists: &mut Items,
    codec: &Codec<W>,
    level: &Level,
    next: &Level,
    tables: &Tables,
    flags: u32,
    #[comptime] plan: Plan,
    #[comptime] phase: Phase,
) {
    let lists = &*lists;
    let works = comptime!(phase != Phase::Finish);
    let tasks =
        broadcast(if works { level.stripe_count(lists) } else { level.segment_count(lists) });
    for task in range_stepped(CUBE_POS as u32, tasks, CUBE_COUNT as u32) {
        count_task::<W>(keys, lists, codec, level, next, tables, task, flags, plan, phase);
        sync_cube();
    }
}

/// A task is a stripe to count, or in [`Phase::Finish`] a segment to plan. A barrier must follow.
#[cube]
pub(super) fn count_task<W: Register>(
    keys: &Items,
    lists: &Items,
    codec: &Codec<W>,
    level: &Level,
    next: &Level,
    tables: &Tables,
    task: u32,
    flags: u32,
    #[comptime] plan: Plan,
    #[comptime] phase: Phase,
) {
    let works = comptime!(phase != Phase::Finish);
    let segment = if works { level.segment_of(lists, task) } else { level.segment(task) };
    let mut wanted = true;
    if flags & RECOUNT != 0 {
        wanted = broadcast(lists.get::<u32>(segment + DONE)) == 0;
    }
    if wanted {
        let (_, stripes) = level.cut(lists.get::<u32>(segment + LEN), comptime!(plan.tile.len()));
        if works {
            count_stripe::<W>(keys, lists, codec, level, tables, segment, task, plan);
        }
        let mut plans = comptime!(phase == Phase::Finish).runtime();
        if comptime!(phase == Phase::Both) {
            plans = arrives_last(lists.atomic(segment + ARRIVALS), stripes);
        }
        if plans {
            plan_split::<W>(lists, next, tables, segment, stripes, flags, plan);
        }
    }
}

#[cube]
fn count_stripe<W: Register>(
    keys: &Items,
    lists: &Items,
    codec: &Codec<W>,
    level: &Level,
    tables: &Tables,
    segment: u32,
    stripe: u32,
    #[comptime] plan: Plan,
) {
    let (cube, job, me) = (plan.tile.cube, plan.tile.job, UNIT_POS_X);
    let (tile_len, digits) = (comptime!(plan.tile.len()), comptime!(plan.digits()));
    let items = comptime!((tile_len / cube.units) as usize);
    let (start, len) = (lists.get::<u32>(segment + START), lists.get::<u32>(segment + LEN));
    let (top, first_stripe) =
        (lists.get::<u32>(segment + TOP), lists.get::<u32>(segment + FIRST_STRIPE));
    let first_tile = lists.get::<u32>(segment + FIRST_TILE);
    let (tiles, _) = level.cut(len, tile_len);
    let first = (stripe - first_stripe) * level.stripe_tiles;
    let first_key = keys.get::<W>(start);
    let (shift, pivot) = (digit_shift(top, plan), codec.encode(first_key, job));

    // The last two words gather the differing bits.
    let counters = Counters::new(comptime!(digits + 2), cube);
    counters.fill(0u32);
    let mut differing = W::new(0);
    for turn in 0..broadcast(min(level.stripe_tiles, tiles - first)) {
        let (tile, skipped) = (first_tile + first + turn, (first + turn) * tile_len);
        let here = min(len - skipped, tile_len);
        let mut codes = Array::<W>::new(items);
        if top > 0 {
            let (own, last) = (start + skipped + me, start + skipped + here - 1);
            #[unroll]
            for round in 0..items {
                codes[round] =
                    keys.get_up_to::<W>(own + comptime!(round as u32 * cube.units), last);
            }
        } else {
            // A segment with no bits left is only copied, and its keys need no reading.
            #[unroll]
            for round in 0..items {
                codes[round] = first_key;
            }
        }
        if me == 0 {
            let at = tables.tiles + tile * TILE_WORDS;
            put(lists.atomic(at + START), start + skipped, cube);
            put(lists.atomic(at + LEN), here, cube);
            put(lists.atomic(at + TOP), top, cube);
            put(lists.atomic(at + SEGMENT), segment, cube);
            put(lists.atomic(at + FIRST_STRIPE), first_stripe, cube);
            put(lists.atomic(at + STRIPE), stripe, cube);
            put(lists.atomic(at + TURN), turn, cube);
            put(lists.atomic(at + ORIGIN), start, cube);
        }
        sync_cube();
        #[unroll]
        for round in 0..items {
            codes[round] = codec.encode(codes[round], job);
            differing |= codes[round] ^ pivot;
            counters.bump(codec.digit(codes[round], shift, plan.digit_bits, job));
        }
        // The last key stood in for the padding.
        if me == cube.units - 1 {
            let last = codec.digit(codes[comptime!(items - 1)], shift, plan.digit_bits, job);
            counters.add(last, here - tile_len);
        }
        sync_cube();
        if me < digits {
            put(lists.atomic(tables.tile_rows + tile * digits + me), counters.get(me), cube);
        }
    }
    if me < digits {
        put(lists.atomic(tables.stripe_rows + stripe * digits + me), counters.get(me), cube);
    }
    differing = codec.compared(differing, job);
    counters.include(digits, u32::cast_from(differing));
    counters.include(comptime!(digits + 1), high_word::<W>(differing));
    sync_cube();
    if me < 2 {
        lists.atomic(segment + DIFFERING + me).fetch_or(counters.get(digits + me));
    }
}

/// The lowest bit of the digit that ends at bit `top`.
#[cube]
pub(super) fn digit_shift(top: u32, #[comptime] plan: Plan) -> u32 {
    max(top, plan.digit_bits.runtime()) - plan.digit_bits
}

/// Turns a counted segment's rows into places, and lists what its split will leave to be done.
#[cube]
fn plan_split<W: Register>(
    lists: &Items,
    next: &Level,
    tables: &Tables,
    segment: u32,
    stripes: u32,
    flags: u32,
    #[comptime] plan: Plan,
) {
    let cube = plan.tile.cube;
    let differing =
        join::<W>(lists.get::<u32>(segment + DIFFERING), lists.get::<u32>(segment + DIFFERING + 1));
    let (top, true_top) = (lists.get::<u32>(segment + TOP), bit_length::<W>(differing));
    let missed = true_top > top;
    let finished = true_top == 0 && flags & READS_OUTPUT != 0;
    // Every unit has read the top bit before it changes.
    sync_global(cube);
    if UNIT_POS_X == 0 {
        put(lists.atomic(segment + TOP), max(top, true_top), cube);
        let done = select(flags & GUESSED != 0, !missed, finished);
        put(lists.atomic(segment + DONE), u32::cast_from(done), cube);
    }
    if broadcast(u32::cast_from(missed || finished)) == 0 {
        let rows = tables.stripe_rows
            + lists.get::<u32>(segment + FIRST_STRIPE) * comptime!(plan.digits());
        let len = sum_stripes(lists, rows, stripes, plan);
        let (before, _) = cube_scan::<u32>(len, cube);
        let start = lists.get::<u32>(segment + START) + before;
        if unit(cube) < comptime!(plan.digits()) {
            put(lists.atomic(rows + unit(cube)), start, cube);
        }
        let below = (W::new(1) << W::cast_from(digit_shift(top, plan))) - W::new(1);
        list_children(
            lists,
            next,
            tables,
            start,
            len,
            bit_length::<W>(differing & below),
            flags,
            plan,
        );
    }
}

/// Replaces each stripe's count of this unit's digit by the count before it, and gives the total.
#[cube]
fn sum_stripes(lists: &Items, rows: u32, stripes: u32, #[comptime] plan: Plan) -> u32 {
    let (digit, digits) = (unit(plan.tile.cube), comptime!(plan.digits()));
    let mut total = 0u32;
    if digit < digits {
        // Loads are issued in batches, since one cube must hide their latency.
        for first in range_stepped(0u32, stripes, 32u32) {
            let mut counts = Array::<u32>::new(32usize);
            #[unroll]
            for turn in 0..32usize {
                let stripe = min(first + comptime!(turn as u32), stripes - 1);
                counts[turn] = lists.get::<u32>(rows + stripe * digits + digit);
            }
            #[unroll]
            for turn in 0..32usize {
                let stripe = first + comptime!(turn as u32);
                if stripe < stripes {
                    put(lists.atomic(rows + stripe * digits + digit), total, plan.tile.cube);
                    total += counts[turn];
                }
            }
        }
    }
    total
}

/// Unit `d` brings the range of digit `d`, whose keys differ only below bit `top`. A long range
/// becomes a segment. Short ones are joined, by aligned blocks of digits, into parts that fill a cube.
#[cube]
fn list_children(
    lists: &Items,
    next: &Level,
    tables: &Tables,
    start: u32,
    len: u32,
    top: u32,
    flags: u32,
    #[comptime] plan: Plan,
) {
    let (cube, digits) = (plan.tile.cube, comptime!(plan.digits()));
    let (digit, in_output) = (unit(cube), flags & WRITES_OUTPUT != 0);
    let mut starts = Shared::<[u32]>::new_slice(comptime!(digits as usize + 1));
    if digit < digits {
        starts[digit as usize] = start;
    }
    if digit == digits - 1 {
        starts[comptime!(digits as usize)] = start + len;
    }
    sync_cube();
    let mut part_len = 0u32;
    if digit < digits && (top > 0 || !in_output) {
        if len > plan.part_len {
            next.enqueue(lists, start, len, top, comptime!(plan.tile.len()), cube);
        }
        #[unroll]
        for bits in 0..comptime!(plan.digit_bits + 1) {
            let first = digit >> bits << bits;
            let joined =
                starts[(first + comptime!(1u32 << bits)) as usize] - starts[first as usize];
            if joined <= plan.part_len {
                part_len = select(first == digit, joined, 0u32);
            }
        }
    }
    let (before, parts) = cube_scan::<u32>(u32::cast_from(part_len > 0), cube);
    let mut first_part = 0u32;
    if UNIT_POS_X == 0 {
        first_part = lists.atomic(PART_COUNT).fetch_add(parts);
    }
    let part = tables.parts + 2 * (broadcast(first_part) + before);
    if part_len > 0 {
        let marks = select(in_output, IN_OUTPUT, 0u32) | select(top == 0, IN_ORDER, 0u32);
        put(lists.atomic(part), start, cube);
        put(lists.atomic(part + 1), part_len | marks, cube);
    }
}
