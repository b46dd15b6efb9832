use super::binning::{Binning, DROPPED};
use super::plan::Plan;
use crate::HistogramMethod;
use crate::tile::*;
use cubecl::prelude::*;

/// The rows, and the plan's `Deal` of them.
#[derive(CubeLaunch, CubeType)]
pub(super) struct Work {
    row_len: u32,
    stride: u32,
    row_chunks: u32,
    group_chunks: u32,
    slices: u32,
    windows: u32,
    window_len: u32,
    group_len: u32,
    groups: u32,
    /// A bit for each channel that is counted.
    counted: u32,
}

#[cube(launch_unchecked)]
pub(super) fn count<W: Register>(
    samples: &Chunks,
    binning: &Binning<W>,
    work: &Work,
    totals: &mut [Atomic<u32>],
    counts: &mut Items,
    #[comptime] adds: bool,
    #[comptime] plan: Plan,
) {
    // Cubes that read the same samples run side by side, and share them in the cache.
    let (window, share) = (CUBE_POS as u32 % work.windows, CUBE_POS as u32 / work.windows);
    let (slice, group) = (share % work.slices, share / work.slices);
    let len = work.groups * work.group_len;
    if group < work.groups {
        let copy =
            if comptime!(plan.method == HistogramMethod::Partial) { slice } else { 0u32.runtime() };
        let tally = Tally::new(
            window * work.window_len,
            work.window_len,
            copy * len + group * work.group_len,
            plan,
        );
        let near = binning.near_table(plan);
        sync_cube();
        let tile = comptime!(plan.tile_chunks() as u32);
        for first in range_stepped(slice * tile + UNIT_POS_X, work.group_chunks, work.slices * tile)
        {
            count_chunks::<W>(samples, binning, &near, work, &tally, &*totals, group, first, plan);
        }
        sync_cube();
        tally.flush::<W>(binning, &near, work.group_len, &*totals, plan);
    }
    if plan.fused {
        if arrives_last(&totals[len as usize], CUBE_COUNT as u32) {
            for index in range_stepped(UNIT_POS_X, len, plan.cube.units) {
                publish_count(counts, index, totals[index as usize].exchange(0), adds);
            }
        }
    }
}

/// Sums `copies` arrays of totals into the counts.
#[cube(launch_unchecked)]
pub(super) fn reduce(
    totals: &[u32],
    counts: &mut Items,
    len: u32,
    copies: u32,
    #[comptime] adds: bool,
) {
    let index = global_unit();
    if index < len {
        let mut total = 0u32;
        for first in range_stepped(0u32, copies, 16u32) {
            #[unroll]
            for next in 0..16u32 {
                let found = totals[(min(first + next, copies - 1) * len + index) as usize];
                total += select(first + next < copies, found, 0u32);
            }
        }
        publish_count(counts, index, total, adds);
    }
}

#[cube]
fn publish_count(counts: &mut Items, index: u32, total: u32, #[comptime] adds: bool) {
    if comptime!(counts.form.width == 4) {
        let earlier = if adds { counts.get::<u32>(index) } else { 0u32.runtime() };
        counts.set::<u32>(index, earlier + total);
    } else {
        let earlier = if adds { counts.long(index) } else { long(0u32, 0u32) };
        let low = earlier.extract(0usize) + total;
        counts.set_long(index, long(low, earlier.extract(1usize) + u32::cast_from(low < total)));
    }
}

/// Counts this unit's chunks of a tile. Chunks are numbered through the group's rows.
#[cube]
fn count_chunks<W: Register>(
    samples: &Chunks,
    binning: &Binning<W>,
    near: &Shared<[W]>,
    work: &Work,
    tally: &Tally,
    totals: &[Atomic<u32>],
    group: u32,
    first: u32,
    #[comptime] plan: Plan,
) {
    let (lanes, width) = (comptime!(plan.lanes() as u32), comptime!(plan.element.bytes()));
    let mut chunks = Array::<Chunk>::new(plan.chunks);
    // Where each chunk starts in its row, which wraps if that is before the row.
    let mut columns = Array::<u32>::new(plan.chunks);
    #[unroll]
    for round in 0..plan.chunks {
        let number = first + comptime!(round as u32 * plan.cube.units);
        let row = if plan.spans_rows { number / work.row_chunks } else { group };
        let within = if plan.spans_rows { number % work.row_chunks } else { number };
        let start = samples.head + row * work.stride;
        chunks[round] = samples.load(start / lanes + within);
        columns[round] =
            select(number < work.group_chunks, within * lanes - start % lanes, work.row_len);
    }
    #[unroll]
    for round in 0..plan.chunks {
        let (chunk, column) = (chunks[round], columns[round]);
        let whole = column < work.row_len && column + lanes <= work.row_len;
        if whole && is_one_byte(chunk, plan) {
            tally.count_bytes(element::<u32>(chunk, 0usize, width), lanes.runtime(), plan);
        } else if whole {
            #[unroll]
            for lane in 0..comptime!(lanes as usize) {
                let place = column + comptime!(lane as u32 % plan.channels);
                let slot = slot_of::<W>(
                    element::<W>(chunk, lane, width),
                    place,
                    binning,
                    near,
                    work,
                    plan,
                );
                tally.count(slot, totals, plan);
            }
        } else {
            for lane in 0..lanes {
                if column + lane < work.row_len {
                    let sample = element_at::<W>(chunk, lane, width);
                    tally.count(
                        slot_of::<W>(sample, column + lane, binning, near, work, plan),
                        totals,
                        plan,
                    );
                }
            }
        }
    }
}

/// Whether a chunk repeats one byte that is counted by value, so that one atomic can stand for 16.
#[cube]
fn is_one_byte(chunk: Chunk, #[comptime] plan: Plan) -> bool {
    let repeated = (chunk.extract(0usize) & 0xff) * 0x0101_0101;
    let mut differing = 0u32;
    #[unroll]
    for word in 0..4usize {
        differing |= chunk.extract(word) ^ repeated;
    }
    if comptime!(plan.bytes_are_slots()) { differing == 0 } else { false.runtime() }
}

/// A sample's place among the counts of its group: by counted channel, and then by bin.
#[cube]
fn slot_of<W: Register>(
    sample: W,
    column: u32,
    binning: &Binning<W>,
    near: &Shared<[W]>,
    work: &Work,
    #[comptime] plan: Plan,
) -> u32 {
    let mut slot =
        if plan.by_value { u32::cast_from(sample) } else { binning.bin_of(sample, near, plan) };
    if comptime!(plan.channels > 1) {
        let channel = 1u32 << (column % plan.channels);
        let bins = if plan.by_value { 256u32.runtime() } else { binning.bins };
        let before = u32::count_ones(work.counted & (channel - 1));
        slot += select(work.counted & channel != 0, before * bins, DROPPED);
    }
    slot
}

/// A cube's own counts: a window of the bins, or a cache of hot ones.
#[derive(CubeType)]
struct Tally {
    bins: Counters,
    hot: HotCounts,
    start: u32,
    len: u32,
    /// Where the group's totals start.
    base: u32,
}

#[cube]
impl Tally {
    /// A barrier must follow.
    fn new(start: u32, len: u32, base: u32, #[comptime] plan: Plan) -> Tally {
        let global = comptime!(plan.method == HistogramMethod::Global);
        let bins = Counters::new(
            comptime!(if global { 1 } else { (plan.capacity + 1) * plan.copies }),
            plan.cube,
        );
        bins.fill(0u32);
        let hot = HotCounts::new(comptime!(if global { plan.capacity } else { 2 }), plan.cube);
        Tally { bins, hot, start, len, base }
    }

    fn count(&self, slot: u32, totals: &[Atomic<u32>], #[comptime] plan: Plan) {
        let copy = UNIT_POS_X % plan.copies;
        if comptime!(plan.method == HistogramMethod::Global) {
            if slot < DROPPED {
                if !self.hot.try_count(slot) {
                    totals[(self.base + slot) as usize].fetch_add(1);
                }
            }
        } else if comptime!(plan.bytes_are_slots()) {
            self.bins.bump(slot * plan.copies + copy);
        } else {
            self.bins.bump_below(slot - self.start, self.len, copy, plan.copies);
        }
    }

    fn count_bytes(&self, byte: u32, count: u32, #[comptime] plan: Plan) {
        self.bins.add(byte * plan.copies + UNIT_POS_X % plan.copies, count);
    }

    fn flush<W: Register>(
        &self,
        binning: &Binning<W>,
        near: &Shared<[W]>,
        group_len: u32,
        totals: &[Atomic<u32>],
        #[comptime] plan: Plan,
    ) {
        let global = comptime!(plan.method == HistogramMethod::Global);
        let len = if global { plan.capacity.runtime() } else { self.len };
        for index in range_stepped(UNIT_POS_X, len, plan.cube.units) {
            let (mut slot, mut total) = (self.start + index, 0u32);
            if global {
                slot = self.hot.keys.get(index);
                total = self.hot.counts.get(index);
            } else {
                #[unroll]
                for copy in 0..plan.copies {
                    total += self.bins.get(index * plan.copies + (index + copy) % plan.copies);
                }
            }
            if plan.by_value {
                slot = slot / 256 * binning.bins
                    + binning.bin_of(W::cast_from(slot % 256), near, plan);
            }
            if slot < group_len {
                if comptime!(plan.method == HistogramMethod::Partial) {
                    put(&totals[(self.base + slot) as usize], total, plan.cube);
                } else if total != 0 {
                    totals[(self.base + slot) as usize].fetch_add(total);
                }
            }
        }
    }
}
