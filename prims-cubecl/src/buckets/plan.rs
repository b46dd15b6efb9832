//! The passes of a bucket sort.

use crate::limits::Tuning;
use crate::tile::Cube;

/// One pass groups each row's entries by the leading `bits` bits of their bucket.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pass {
    pub bits: u32,
    /// Those by which the last pass grouped them.
    pub earlier_bits: u32,
    pub plan: Plan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Plan {
    pub cube: Cube,
    pub items: u32,
    /// The groups that a tile counts in shared memory. It reaches any others by global atomics.
    pub window: u32,
    /// Whether the pass reads digits, and not the entries and buckets of an earlier one.
    pub first: bool,
    pub last: bool,
}

impl Plan {
    pub fn tile_len(&self) -> u32 {
        self.cube.units * self.items
    }
}

pub(super) fn passes(tuning: &Tuning, bits: u32) -> Vec<Pass> {
    let roomy = tuning.limits.shared_bytes >= 96 << 10;
    let cube = tuning.limits.cube(tuning.size(256, 32));
    let widest = tuning.size(if roomy { 11 } else { 9 }, 5) as u32;
    let pass = |earlier_bits, to_bits: u32, window_bits: u32| {
        let window = (1 << window_bits.min(widest)).max(cube.units);
        let room =
            (tuning.limits.shared_bytes - 8 * window as usize - cube.scan_bytes(4) - 256) / 8;
        let items =
            (room as u32 / cube.units - 1).min(tuning.size(if roomy { 24 } else { 12 }, 2) as u32);
        let plan = Plan { cube, items, window, first: earlier_bits == 0, last: to_bits == bits };
        Pass { bits: to_bits, earlier_bits, plan }
    };
    if bits <= widest {
        return vec![pass(0, bits, bits)];
    }
    let leading = (bits / 2).min(widest);
    // A tile may straddle two groups of the first pass.
    vec![pass(0, leading, leading), pass(leading, bits, bits - leading + 1)]
}
