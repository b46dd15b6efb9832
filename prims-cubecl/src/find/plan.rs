//! How keys are held, and the shape of a search.

use crate::limits::{Limits, Tuning};
use crate::operator::Function;
use crate::tile::Cube;
use prims_core::ElementType;

/// How an item is tested. A cheap test picks candidates, and an exact one confirms them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Method {
    /// Up to this many keys in registers.
    Compare(usize),
    /// A bit for each pattern of an 8- or 16-bit type.
    Bitmap,
    /// A Bloom filter of this many words, before a hash table of key numbers.
    Hashed(u32),
    /// A user's predicate, with every key.
    Predicate(Function),
}

impl Method {
    pub fn for_keys(limits: &Limits, element: ElementType, keys: usize) -> Self {
        let most_compared = if element.bytes() >= 4 { 12 } else { 4 };
        match [1, 4, 12].into_iter().find(|&few| keys <= few && few <= most_compared) {
            Some(few) => Self::Compare(few),
            None if element.bytes() <= 2 => Self::Bitmap,
            None => {
                let fits = 1 << ((limits.shared_bytes - 1024) / 4).ilog2();
                Self::Hashed(if keys <= 1 << 13 { 1 << 13 } else { 1 << 15 }.min(fits))
            }
        }
    }

    /// The words at the start of a set that each cube copies to shared memory.
    pub fn filter_words(self, element: ElementType) -> u32 {
        match self {
            Self::Bitmap => 1 << (element.bits() - 5),
            Self::Hashed(words) => words,
            Self::Compare(_) | Self::Predicate(_) => 0,
        }
    }

    /// The slots of the table that follows the filter: a power of two, at most half full.
    pub fn table_slots(self, keys: usize) -> usize {
        if matches!(self, Self::Hashed(_)) { (2 * keys).next_power_of_two() } else { 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Plan {
    pub cube: Cube,
    /// The chunks of one unit, which hold at most 32 items.
    pub chunks: usize,
    pub element: ElementType,
    pub method: Method,
}

impl Plan {
    pub fn new(tuning: &Tuning, element: ElementType, method: Method) -> Self {
        let units = if method.filter_words(element) > 1 << 13 { 1024 } else { 512 };
        let cube = tuning.limits.cube(tuning.size(units, 32));
        Self { cube, chunks: 2, element, method }
    }

    pub fn lanes(&self) -> usize {
        16 / self.element.bytes()
    }

    pub fn filter_words(&self) -> u32 {
        self.method.filter_words(self.element)
    }

    pub fn tile_chunks(&self) -> usize {
        self.chunks * self.cube.units as usize
    }

    /// How many cubes search, and how many tiles one of them may take.
    pub fn grid(&self, limits: &Limits, tiles: usize, keys: usize) -> (usize, usize) {
        let rounds_a_tile =
            128 + if matches!(self.method, Method::Predicate(_)) { keys } else { 0 };
        let most_tiles = (limits.rounds / rounds_a_tile).max(1);
        let resident = limits.resident(self.cube, 4 * self.filter_words() as usize);
        (resident.clamp(tiles.div_ceil(most_tiles), tiles), most_tiles)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_takes_at_most_eight_times_its_keys_and_64_kib() {
        for element in [ElementType::U8, ElementType::U16, ElementType::U32, ElementType::U64] {
            for keys in (0..26).flat_map(|bits| [1 << bits, (1 << bits) + 1]) {
                let method = Method::for_keys(&Limits::HOPPER, element, keys);
                let words = method.filter_words(element) as usize + method.table_slots(keys);
                assert!(4 * words <= 7 * keys * element.bytes() + (64 << 10), "{keys} {element}");
            }
        }
    }
}
