//! Where a histogram is counted, and how the work is dealt out.

use super::rule::{Kind, guide_cells};
use crate::limits::{HistogramMethod, Tuning};
use crate::region::CHUNK_BYTES;
use crate::tile::{BANKS, Cube};
use prims_core::{ElementType, HistogramShape};

/// Past this many passes over the samples, global atomics are faster.
const MOST_WINDOWS: usize = 6;

/// The slots of a cube's cache of hot bins.
const HOT_SLOTS: usize = 16384;

/// The most words that copies of the bins may take, so that two cubes fit a multiprocessor.
const MOST_COPIED_WORDS: usize = 24576;

/// The most counts that the last cube publishes by itself.
const MOST_FUSED_COUNTS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Plan {
    pub cube: Cube,
    /// The chunks of one unit.
    pub chunks: usize,
    pub element: ElementType,
    pub kind: Kind,
    pub method: HistogramMethod,
    /// Whether bytes are counted by value, and the rule is applied to the 256 counts.
    pub by_value: bool,
    pub channels: u32,
    /// Whether one histogram spans several rows.
    pub spans_rows: bool,
    /// The bins that a cube holds, or the slots of its cache of hot ones.
    pub capacity: u32,
    /// The copies of each bin: with one for each lane, no two lanes meet on a bank.
    pub copies: u32,
    /// The entries of the rule's table that are copied to shared memory.
    pub near_table: usize,
    /// Those of them that are the guide.
    pub guide_cells: u32,
    /// Whether the last cube publishes the counts, so that there is one launch in all.
    pub fused: bool,
}

/// One cube counts one window of bins over one slice of one group's samples.
#[derive(Clone, Copy, Debug)]
pub(super) struct Deal {
    pub windows: usize,
    pub window_len: usize,
    pub slices: usize,
    /// The most chunks that a row touches.
    pub row_chunks: usize,
    pub group_chunks: usize,
}

pub(super) fn plan(
    tuning: &Tuning,
    element: ElementType,
    kind: Kind,
    shape: &HistogramShape,
) -> (Plan, Deal) {
    let limits = &tuning.limits;
    let lanes = CHUNK_BYTES / element.bytes();
    let row_chunks = (shape.rows.len + lanes - 1).div_ceil(lanes);
    let group_chunks = row_chunks * if shape.batch { 1 } else { shape.rows.count };
    let short_rows = shape.groups() > 1 && group_chunks < 1 << 12;

    let by_value =
        element.bytes() == 1 && tuning.histogram.is_none_or(|m| m == HistogramMethod::Merged);
    let len = if by_value { 256 * shape.group_len() / shape.bins } else { shape.group_len() };
    let register = element.bytes().max(4);
    let table = guide_cells(shape.bins) + shape.bins.next_power_of_two();
    let near = kind == Kind::Search
        && !by_value
        && !short_rows
        && table * register <= limits.shared_bytes / 3;
    let near_table = if near { table } else { 0 };
    let room = tuning.size((limits.shared_bytes - near_table * register - 256) / 4, 1024);

    let windows = len.div_ceil(room);
    let method = tuning.histogram.unwrap_or(match windows {
        _ if by_value || (len <= MOST_FUSED_COUNTS && shape.groups() == 1) => {
            HistogramMethod::Merged
        }
        ..=MOST_WINDOWS => HistogramMethod::Partial,
        _ => HistogramMethod::Global,
    });
    let (windows, capacity, copies) = if method == HistogramMethod::Global {
        (1, 1 << (room / 2).min(HOT_SLOTS).ilog2(), 1)
    } else {
        let capacity = if by_value { len } else { len.next_power_of_two().max(128).min(room) };
        let spare = if short_rows { 1 } else { room.min(MOST_COPIED_WORDS) / capacity };
        (windows, capacity, 1 << spare.clamp(1, BANKS as usize).ilog2())
    };

    let cube = limits.cube(tuning.size(if short_rows { 128 } else { 1024 }, 32));
    let plan = Plan {
        cube,
        chunks: 4,
        element,
        kind,
        method,
        by_value,
        channels: shape.channels as u32,
        spans_rows: !shape.batch && shape.rows.count > 1,
        capacity: capacity as u32,
        copies: copies as u32,
        near_table,
        guide_cells: if near { guide_cells(shape.bins) as u32 } else { 0 },
        fused: limits.device_fence
            && method != HistogramMethod::Partial
            && shape.groups() * shape.group_len() <= MOST_FUSED_COUNTS,
    };
    let resident = limits.resident(cube, 4 * capacity * copies + near_table * register);
    // A slice should outweigh the bins that it clears and flushes.
    let least_slice = plan.tile_chunks().max(capacity / lanes);
    let slices = (resident / (windows * shape.groups())).min(group_chunks / least_slice).max(1);
    (plan, Deal { windows, window_len: len.div_ceil(windows), slices, row_chunks, group_chunks })
}

impl Plan {
    pub fn lanes(&self) -> usize {
        CHUNK_BYTES / self.element.bytes()
    }

    /// Whether every sample is a byte that is its own slot.
    pub fn bytes_are_slots(&self) -> bool {
        self.by_value && self.channels == 1
    }

    pub fn tile_chunks(&self) -> usize {
        self.chunks * self.cube.units as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;
    use prims_core::{Layout, Update};

    fn planned(samples: usize, bins: usize) -> (Plan, Deal) {
        let shape = Layout::flat().resolve::<u32>(samples, bins, Update::Overwrite, bins).unwrap();
        plan(&Tuning::new(Limits::HOPPER), ElementType::U32, Kind::Shift, &shape)
    }

    #[test]
    fn few_bins_take_one_launch_of_the_same_kernel_at_any_length() {
        assert!(planned(1000, 256).0.fused);
        assert_eq!(planned(1000, 256).0, planned(1 << 30, 256).0);
    }

    #[test]
    fn partial_histograms_stay_under_64_mib() {
        for bins in (0..=24).map(|bits| 1 << bits) {
            let (plan, deal) = planned(1 << 31, bins);
            assert!(plan.method != HistogramMethod::Partial || 4 * deal.slices * bins < 64 << 20);
        }
    }
}
