//! The statuses through which tiles pass on their sums.
//!
//! Not every device has a fence, so each atomic word holds 16 bits of the sum under a tag of its own.
//! The tag holds the launch's epoch, so that statuses need no clearing between launches.

use super::{Cube, Register, put};
use cubecl::prelude::*;

/// The tile has published nothing yet.
pub(crate) const MISSING: u32 = 0;
/// The sum is that of the tile alone.
pub(crate) const OWN_SUM: u32 = 1;
/// The sum is that of the tile and all before it.
pub(crate) const RUNNING_SUM: u32 = 2;

/// The last epoch that a tag can hold.
pub(crate) const LAST_EPOCH: u32 = (1 << 14) - 1;

#[cube]
pub(crate) fn publish<W: Register>(
    statuses: &[Atomic<u32>],
    tile: u32,
    sum: W,
    kind: u32,
    epoch: u32,
    #[comptime] cube: Cube,
) {
    let limbs = comptime!(size_of::<W>() as u32 / 2);
    #[unroll]
    for limb in 0..limbs {
        let bits = u32::cast_from(sum >> W::cast_from(16 * limb)) & 0xffff;
        put(&statuses[(tile * limbs + limb) as usize], (epoch << 18) | (kind << 16) | bits, cube);
    }
}

/// A tile's kind of sum, and the sum. A status caught while it changes is [`MISSING`].
#[cube]
pub(crate) fn status<W: Register>(statuses: &[Atomic<u32>], tile: u32, epoch: u32) -> (u32, W) {
    let limbs = comptime!(size_of::<W>() as u32 / 2);
    let first = statuses[(tile * limbs) as usize].load();
    let mut sum = W::cast_from(first & 0xffff);
    let mut whole = first >> 18 == epoch;
    #[unroll]
    for limb in 1..limbs {
        let word = statuses[(tile * limbs + limb) as usize].load();
        sum |= W::cast_from(word & 0xffff) << W::cast_from(16 * limb);
        whole = whole && word >> 16 == first >> 16;
    }
    (select(whole, (first >> 16) & 3, MISSING), sum)
}

/// Whether any part of a tile's status has been written.
#[cube]
pub(crate) fn has_published<W: Register>(statuses: &[Atomic<u32>], tile: u32, epoch: u32) -> bool {
    statuses[(tile * comptime!(size_of::<W>() as u32 / 2)) as usize].load() >> 18 == epoch
}
