//! The shapes of a trie's kernels, and the sizes of its table.

use crate::limits::Tuning;
use crate::tile::Cube;

/// The table has at most `2^MOST_BITS` slots.
pub(super) const MOST_BITS: u32 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Plan {
    pub cube: Cube,
    /// The bytes in an element of the text.
    pub width: usize,
    /// Whether the kernel makes nodes.
    pub inserts: bool,
    /// The slots of a cube's cache of counts.
    pub hot_slots: u32,
}

impl Plan {
    pub fn query(tuning: &Tuning, width: usize) -> Self {
        Self { cube: tuning.limits.cube(256), width, inserts: false, hot_slots: 0 }
    }

    pub fn insertion(tuning: &Tuning, width: usize) -> Self {
        let fits = 1 << (tuning.limits.shared_bytes / 16).ilog2();
        let hot_slots = tuning.size(usize::min(2048, fits), 16) as u32;
        Self { cube: tuning.limits.cube(tuning.size(256, 32)), width, inserts: true, hot_slots }
    }
}

/// The elements that one launch inserts.
pub(super) fn batch_len(tuning: &Tuning) -> usize {
    tuning.size(1 << 29, 1 << 12)
}

/// The elements in which one unit's words start: a whole number of chunks. There are at most about
/// 2^20 such spans in a batch, each of which keeps a word of progress.
pub(super) fn span_len(tuning: &Tuning, len: usize) -> usize {
    (len >> 20).next_multiple_of(16).max(tuning.size(48, 16))
}

/// The bits of a first table with room for about `nodes` nodes.
pub(super) fn first_bits(nodes: usize) -> u32 {
    (2 * nodes.clamp(8, 1 << (MOST_BITS - 1))).next_power_of_two().ilog2()
}

/// The nodes that a generation takes. Probes are short up to this load, and after doubling a node
/// still has under 64 bytes.
pub(super) fn most_load(slots: usize) -> usize {
    slots / 16 * 9
}
