use super::plan::Plan;
use crate::tile::*;
use cubecl::prelude::*;
use prims_core::SIGN_BIT;

/// What a pass reads.
#[derive(CubeLaunch, CubeType)]
pub(super) struct Source {
    /// The digits, or the first pass's entries.
    words: Items,
    /// The first pass's buckets.
    buckets: Items,
    /// Each row's digit width, or the ends of the first pass's groups.
    row_facts: Items,
    rows: u32,
    row_len: u32,
    stride: u32,
    tiles_a_row: u32,
    bucket_bits: u32,
    bits: u32,
    earlier_bits: u32,
}

#[cube]
impl Source {
    /// Loads this cube's tile, with [`NONE`] as the bucket of what is dropped. Gives the row, and
    /// the first group of the tile's window.
    fn load(
        &self,
        entries: &mut Array<u32>,
        buckets: &mut Array<u32>,
        #[comptime] plan: Plan,
    ) -> (u32, u32) {
        let row = min(CUBE_POS as u32 / self.tiles_a_row, self.rows - 1);
        let first = (CUBE_POS as u32 - row * self.tiles_a_row) * comptime!(plan.tile_len());
        let (base, last) = (row * self.stride, self.row_len - 1);
        let fact = self.row_facts.get::<u32>(((row + 1) << self.earlier_bits) - 1);
        #[unroll]
        for round in 0..comptime!(plan.items as usize) {
            let column = first + UNIT_POS_X + comptime!(round as u32 * plan.cube.units);
            let word = self.words.get::<u32>(base + min(column, last));
            if plan.first {
                let shift = self.bucket_bits - fact;
                let bucket = (((word - 1) << shift) | (column & ((1u32 << shift) - 1)))
                    & ((1u32 << self.bucket_bits) - 1);
                entries[round] = column | (word & SIGN_BIT);
                buckets[round] = select(column <= last && word != 0, bucket, NONE);
            } else {
                entries[round] = word;
                buckets[round] =
                    select(column < fact, self.buckets.get::<u32>(base + min(column, last)), NONE);
            }
        }
        let mut window = 0u32;
        if comptime!(!plan.first) {
            let added = self.bits - self.earlier_bits;
            // Past the row's entries lies junk, whose window could hold the group of `NONE`.
            let leader = self.buckets.get::<u32>(base + min(first, last));
            window = select(first < fact, leader >> added << added, 0u32);
        }
        (row, window)
    }

    fn group_of(&self, bucket: u32) -> u32 {
        bucket >> (self.bucket_bits - self.bits)
    }

    /// A bucket's group, counted from the window's first. That of [`NONE`] is past any window.
    fn local(&self, bucket: u32, window: u32) -> u32 {
        self.group_of(bucket) - window
    }

    /// Whether a bucket lies outside the window, which in a first pass holds them all.
    fn is_stray(&self, bucket: u32, window: u32, #[comptime] plan: Plan) -> bool {
        bucket != NONE && self.local(bucket, window) >= plan.window
    }

    fn strays(&self, buckets: &Array<u32>, window: u32, #[comptime] plan: Plan) -> bool {
        let mut found = false;
        if comptime!(!plan.first) {
            #[unroll]
            for round in 0..comptime!(plan.items as usize) {
                found = found || self.is_stray(buckets[round], window, plan);
            }
        }
        found
    }
}

#[cube(launch_unchecked)]
pub(super) fn count(source: &Source, counts: &mut Items, #[comptime] plan: Plan) {
    let items = comptime!(plan.items as usize);
    let (mut entries, mut buckets) = (Array::<u32>::new(items), Array::<u32>::new(items));
    let (row, window) = source.load(&mut entries, &mut buckets, plan);
    let counters = Counters::new(comptime!(plan.window + BANKS), plan.cube);
    counters.fill(0u32);
    sync_cube();
    #[unroll]
    for round in 0..items {
        counters.bump_below(source.local(buckets[round], window), plan.window, 0u32, 1u32);
    }
    if source.strays(&buckets, window, plan) {
        #[unroll]
        for round in 0..items {
            if source.is_stray(buckets[round], window, plan) {
                counts.atomic((row << source.bits) + source.group_of(buckets[round])).fetch_add(1);
            }
        }
    }
    sync_cube();
    #[unroll]
    for round in 0..comptime!(plan.window / plan.cube.units) {
        let local = UNIT_POS_X + round * plan.cube.units;
        let count = counters.get(local);
        if count > 0 {
            counts.atomic((row << source.bits) + window + local).fetch_add(count);
        }
    }
}

/// One cube turns the counts within one group of the earlier pass, or one row, into starts.
#[cube(launch_unchecked)]
pub(super) fn start_cursors(
    earlier_ends: &Items,
    cursors: &mut Items,
    groups: u32,
    bits: u32,
    earlier_bits: u32,
    #[comptime] cube: Cube,
) {
    let (group, len) = (CUBE_POS as u32, 1u32 << (bits - earlier_bits));
    if group < groups {
        let mut start = 0u32;
        if group & ((1u32 << earlier_bits) - 1) != 0 {
            start = earlier_ends.get::<u32>(group - 1);
        }
        for first in range_stepped(0u32, len, cube.units) {
            let (inside, index) = (first + unit(cube) < len, group * len + first + unit(cube));
            let count = if inside { cursors.get::<u32>(index) } else { 0u32.runtime() };
            let (before, total) = cube_scan::<u32>(count, cube);
            if inside {
                cursors.set::<u32>(index, start + before);
            }
            start += total;
            sync_cube();
        }
    }
}

#[cube(launch_unchecked)]
pub(super) fn scatter(
    source: &Source,
    cursors: &mut Items,
    to_entries: &mut Items,
    to_buckets: &mut Items,
    #[comptime] plan: Plan,
) {
    let (items, units) = (comptime!(plan.items as usize), plan.cube.units);
    let (mut entries, mut buckets) = (Array::<u32>::new(items), Array::<u32>::new(items));
    let (row, window) = source.load(&mut entries, &mut buckets, plan);
    let (base, first_cursor) = (row * source.stride, row << source.bits);
    let counters = Counters::new(comptime!(plan.window + BANKS), plan.cube);
    counters.fill(0u32);
    sync_cube();
    #[unroll]
    for round in 0..items {
        counters.bump_below(source.local(buckets[round], window), plan.window, 0u32, 1u32);
    }
    if source.strays(&buckets, window, plan) {
        #[unroll]
        for round in 0..items {
            if source.is_stray(buckets[round], window, plan) {
                let cursor = cursors.atomic(first_cursor + source.group_of(buckets[round]));
                let index = base + cursor.fetch_add(1);
                write(to_entries, to_buckets, index, entries[round], buckets[round], plan);
            }
        }
    }
    sync_cube();

    // The order of groups in shared memory is free, so a unit scans those that it reserves.
    let share = comptime!((plan.window / units) as usize);
    let (mut counts, mut reserved) = (Array::<u32>::new(share), Array::<u32>::new(share));
    let mut sum = 0u32;
    #[unroll]
    for round in 0..share {
        let local = UNIT_POS_X + comptime!(round as u32 * units);
        counts[round] = counters.get(local);
        reserved[round] = 0;
        if counts[round] > 0 {
            reserved[round] =
                cursors.atomic(first_cursor + window + local).fetch_add(counts[round]);
        }
        sum += counts[round];
    }
    let (before, len) = cube_scan::<u32>(sum, plan.cube);
    let mut start = before;
    #[unroll]
    for round in 0..share {
        counters.set(UNIT_POS_X + comptime!(round as u32 * units), start);
        reserved[round] -= start;
        start += counts[round];
    }
    sync_cube();

    // What is not in the window goes to spare counters and slots, so that it takes no branch.
    let mut staged = Shared::<[Long]>::new_slice(comptime!((plan.tile_len() + units) as usize));
    let mut slots = Array::<u32>::new(items);
    #[unroll]
    for round in 0..items {
        let local = source.local(buckets[round], window);
        let inside = local < plan.window;
        let slot = counters.add(select(inside, local, plan.window + UNIT_POS_X % BANKS), 1u32);
        slots[round] = select(inside, slot, comptime!(plan.tile_len()) + UNIT_POS_X);
    }
    #[unroll]
    for round in 0..items {
        staged[slots[round] as usize] = long(entries[round], buckets[round]);
    }
    let mut offsets = Shared::<[u32]>::new_slice(comptime!(plan.window as usize));
    #[unroll]
    for round in 0..share {
        offsets[(UNIT_POS_X + comptime!(round as u32 * units)) as usize] = base + reserved[round];
    }
    sync_cube();
    for round in 0..(len + units - 1 - UNIT_POS_X) / units {
        let slot = UNIT_POS_X + round * units;
        let pair = staged[slot as usize];
        let (entry, bucket) = (pair.extract(0usize), pair.extract(1usize));
        let index = offsets[source.local(bucket, window) as usize] + slot;
        write(to_entries, to_buckets, index, entry, bucket, plan);
    }
}

#[cube]
fn write(
    entries: &mut Items,
    buckets: &mut Items,
    index: u32,
    entry: u32,
    bucket: u32,
    #[comptime] plan: Plan,
) {
    entries.set::<u32>(index, entry);
    if comptime!(!plan.last) {
        buckets.set::<u32>(index, bucket);
    }
}
