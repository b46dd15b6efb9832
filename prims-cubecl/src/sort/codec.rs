//! Keys as unsigned numbers that rise in the order asked for.

use super::plan::Job;
use crate::tile::*;
use cubecl::prelude::*;

#[derive(CubeLaunch, CubeType)]
pub(super) struct Codec<W: Register> {
    /// The bits to flip in a key whose top bit is clear.
    flips: W,
    /// The bits that are compared.
    mask: W,
}

#[cube]
impl<W: Register> Codec<W> {
    pub fn encode(&self, key: W, #[comptime] job: Job) -> W {
        fold_sign::<W>(key, job) ^ self.flips
    }

    pub fn decode(&self, code: W, #[comptime] job: Job) -> W {
        fold_sign::<W>(code ^ self.flips, job)
    }

    /// The part of a code by which it is sorted.
    pub fn compared(&self, code: W, #[comptime] job: Job) -> W {
        if job.stable { code & self.mask } else { code }
    }

    pub fn lowest_bit(&self) -> u32 {
        max(bit_length::<W>(self.mask & (W::new(0) - self.mask)), 1u32) - 1
    }

    /// The compared part of the key at `index`.
    pub fn read(&self, keys: &Items, index: u32, #[comptime] job: Job) -> W {
        self.compared(self.encode(keys.get::<W>(index), job), job)
    }

    /// `bits` compared bits of a code, from bit `shift` up.
    pub fn digit(&self, code: W, shift: u32, #[comptime] bits: u32, #[comptime] job: Job) -> u32 {
        u32::cast_from(self.compared(code, job) >> W::cast_from(shift))
            & comptime!((1u32 << bits) - 1)
    }
}

/// Flips the magnitude of a negative float. This is its own inverse.
#[cube]
fn fold_sign<W: Register>(key: W, #[comptime] job: Job) -> W {
    let magnitude = constant::<W>(comptime!((1u64 << (8 * job.key_width - 1)) - 1));
    if job.float { select(key > magnitude, key ^ magnitude, key) } else { key }
}
