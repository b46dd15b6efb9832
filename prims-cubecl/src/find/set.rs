//! A set of keys on the device.

use super::plan::{Method, Plan};
use crate::operator::invoke;
use crate::tile::*;
use cubecl::prelude::*;

#[derive(CubeLaunch, CubeType)]
pub(super) struct Set {
    pub keys: Items,
    /// The filter, and then the table, whose slots hold a key's number plus one.
    pub lookup: Items,
    pub len: u32,
    slot_mask: u32,
    seed: u32,
}

#[cube]
impl Set {
    pub fn key<W: Register>(&self, index: u32, #[comptime] plan: Plan) -> W {
        canonical::<W>(self.keys.get::<W>(index), plan.element)
    }

    /// The word of the filter that holds a canonical pattern, and its bits there.
    pub fn filter_bits<W: Register>(&self, pattern: W, #[comptime] plan: Plan) -> (u32, u32) {
        let (mut word, mut bits) =
            (u32::cast_from(pattern) / 32, 1u32 << (u32::cast_from(pattern) % 32));
        if comptime!(plan.method != Method::Bitmap) {
            let hash = self.hash::<W>(pattern);
            let more = (hash ^ (hash >> 15)) * 0x2c1b_3c6du32;
            word = hash >> comptime!(32 - plan.filter_words().ilog2());
            bits = (1u32 << (more >> 27)) | (1u32 << ((more >> 22) & 31)) | (1u32 << (more & 31));
        }
        (word, bits)
    }

    /// Whether an item matches, exactly.
    pub fn contains<W: Register>(&self, item: W, #[comptime] plan: Plan) -> bool {
        let (pattern, mut found) = (canonical::<W>(item, plan.element), false);
        match comptime!(plan.method) {
            Method::Compare(_) => {
                for index in 0..self.len {
                    found = found || self.key::<W>(index, plan) == pattern;
                }
            }
            Method::Bitmap => {
                let (word, bits) = self.filter_bits::<W>(pattern, plan);
                found = self.lookup.get::<u32>(word) & bits != 0;
            }
            Method::Hashed(words) => {
                let mut slot = scramble(self.hash::<W>(pattern));
                let mut entry = self.lookup.get::<u32>(words + (slot & self.slot_mask));
                while entry != 0 && !found {
                    found = self.key::<W>(entry - 1, plan) == pattern;
                    slot += 1;
                    entry = self.lookup.get::<u32>(words + (slot & self.slot_mask));
                }
            }
            Method::Predicate(test) => {
                let mut index = 0u32;
                while index < self.len && !found {
                    found = invoke::<W, bool>(item, self.keys.get::<W>(index), test);
                    index += 1;
                }
            }
        }
        if comptime!(!matches!(plan.method, Method::Predicate(_))) {
            found = found && !is_nan::<W>(item, plan.element);
        }
        found
    }

    /// Multiplies by a random odd number: the high bits of that are a universal hash.
    fn hash<W: Register>(&self, pattern: W) -> u32 {
        let factor = join::<W>(self.seed | 1, scramble(self.seed));
        if comptime!(W::WIDE) {
            high_word::<W>(pattern * factor)
        } else {
            u32::cast_from(pattern * factor)
        }
    }
}

/// Enters the keys in a cleared set. A lone cube clears its `words` itself.
#[cube(launch_unchecked)]
pub(super) fn prepare<W: Register>(set: &mut Set, words: u32, #[comptime] plan: Plan) {
    let units = plan.cube.units;
    if CUBE_COUNT == 1 {
        for word in range_stepped(UNIT_POS_X, words, units) {
            put(set.lookup.atomic(word), 0u32, plan.cube);
        }
        sync_global(plan.cube);
    }
    for index in
        range_stepped(CUBE_POS as u32 * units + UNIT_POS_X, set.len, CUBE_COUNT as u32 * units)
    {
        let key = set.key::<W>(index, plan);
        let (word, bits) = set.filter_bits::<W>(key, plan);
        set.lookup.atomic(word).fetch_or(bits);
        if comptime!(plan.method != Method::Bitmap) {
            let mut slot = scramble(set.hash::<W>(key));
            loop {
                let at = comptime!(plan.filter_words()) + (slot & set.slot_mask);
                let (_, entry) = claim(set.lookup.atomic(at), 0u32, index + 1, plan.cube);
                if entry != 0 {
                    if set.key::<W>(entry - 1, plan) == key {
                        break;
                    }
                    slot += 1;
                }
            }
        }
    }
}
