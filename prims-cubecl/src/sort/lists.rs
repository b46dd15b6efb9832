//! The work lists of a top-down sort, which kernels fill for one another in one buffer of words.
//!
//! A *segment* is a range of keys too long for one cube, to be split by its next digit. It is cut
//! into *tiles*, which cubes scatter, and those are grouped in *stripes*, which cubes count. A *part*
//! is a range that one cube can finish.

use crate::tile::*;
use cubecl::prelude::*;

// The first words of the buffer.
pub(super) const INVALID_OFFSETS: u32 = 0;
/// The number of parts that the scatters made.
pub(super) const PART_COUNT: u32 = 1;
/// The number of ragged segments that are parts as they stand.
pub(super) const GIVEN_PART_COUNT: u32 = 2;
/// For each level, the numbers of its segments, stripes and tiles, and of the tiles taken, the
/// stripes taken and the stripes counted.
pub(super) const LEVEL_COUNTS: u32 = 4;
pub(super) const COUNTS_A_LEVEL: u32 = 6;
pub(super) const HEADER_WORDS: u32 = 96;

// The words of a segment.
pub(super) const START: u32 = 0;
pub(super) const LEN: u32 = 1;
/// Keys may differ only below this bit.
pub(super) const TOP: u32 = 2;
pub(super) const FIRST_TILE: u32 = 3;
pub(super) const FIRST_STRIPE: u32 = 4;
/// The bits in which the keys were found to differ, in two words.
pub(super) const DIFFERING: u32 = 5;
pub(super) const ARRIVALS: u32 = 7;
/// Set if the segment needs no scatter; or, after a guess of `TOP`, if it needs no second count.
pub(super) const DONE: u32 = 8;
pub(super) const SEGMENT_WORDS: u32 = 9;

// The words of a tile. `START`, `LEN` and `TOP` are as for a segment.
pub(super) const SEGMENT: u32 = 3;
pub(super) const STRIPE: u32 = 5;
/// The tile's number in its stripe.
pub(super) const TURN: u32 = 6;
pub(super) const ORIGIN: u32 = 7;
pub(super) const TILE_WORDS: u32 = 8;

// A part is its start, and its length with these flags.
/// The keys are in the output already.
pub(super) const IN_OUTPUT: u32 = 1 << 31;
/// The keys are in order already.
pub(super) const IN_ORDER: u32 = 1 << 30;

/// Where one level's lists are.
#[derive(CubeLaunch, CubeType)]
pub(super) struct Level {
    counts: u32,
    segments: u32,
    /// The segment of each stripe.
    stripes: u32,
    pub stripe_tiles: u32,
}

#[cube]
impl Level {
    pub fn segment_count(&self, lists: &Items) -> u32 {
        lists.get::<u32>(self.counts)
    }

    pub fn stripe_count(&self, lists: &Items) -> u32 {
        lists.get::<u32>(self.counts + 1)
    }

    pub fn tile_count(&self, lists: &Items) -> u32 {
        lists.get::<u32>(self.counts + 2)
    }

    /// For unit 0, the first tile that no cube has taken, if one is `wanted`.
    pub fn take_tile(&self, lists: &Items, wanted: bool, #[comptime] cube: Cube) -> u32 {
        let mut tile = NONE.runtime();
        // If CUDA's compiler saw that the address is uniform, it would wait here for the result.
        if UNIT_POS_X < opaque(u32::cast_from(wanted), cube) {
            tile = lists.atomic(self.counts + 3 + UNIT_POS_X).fetch_add(1);
        }
        tile
    }

    /// For unit 0, the first stripe that no cube has taken.
    pub fn take_stripe(&self, lists: &Items) -> u32 {
        let mut stripe = 0u32;
        if UNIT_POS_X == 0 {
            stripe = lists.atomic(self.counts + 4).fetch_add(1);
        }
        stripe
    }

    pub fn stripes_counted<'a>(&self, lists: &'a Items) -> &'a Atomic<u32> {
        lists.atomic(self.counts + 5)
    }

    /// Where segment `number` is.
    pub fn segment(&self, number: u32) -> u32 {
        self.segments + number * SEGMENT_WORDS
    }

    pub fn segment_of(&self, lists: &Items, stripe: u32) -> u32 {
        lists.get::<u32>(self.stripes + stripe)
    }

    /// The tiles and the stripes of a segment of `len` keys.
    pub fn cut(&self, len: u32, #[comptime] tile_len: u32) -> (u32, u32) {
        let tiles = (len - 1) / tile_len + 1;
        (tiles, (tiles - 1) / self.stripe_tiles + 1)
    }

    pub fn enqueue(
        &self,
        lists: &Items,
        start: u32,
        len: u32,
        top: u32,
        #[comptime] tile_len: u32,
        #[comptime] cube: Cube,
    ) {
        let (tiles, stripes) = self.cut(len, tile_len);
        let segment = self.segment(lists.atomic(self.counts).fetch_add(1));
        let first_stripe = lists.atomic(self.counts + 1).fetch_add(stripes);
        let first_tile = lists.atomic(self.counts + 2).fetch_add(tiles);
        put(lists.atomic(segment + START), start, cube);
        put(lists.atomic(segment + LEN), len, cube);
        put(lists.atomic(segment + TOP), top, cube);
        put(lists.atomic(segment + FIRST_TILE), first_tile, cube);
        put(lists.atomic(segment + FIRST_STRIPE), first_stripe, cube);
        #[unroll]
        for word in DIFFERING..SEGMENT_WORDS {
            put(lists.atomic(segment + word), 0u32, cube);
        }
        for stripe in 0..stripes {
            put(lists.atomic(self.stripes + first_stripe + stripe), segment, cube);
        }
    }
}

/// Where the lists are that every level reuses.
#[derive(CubeLaunch, CubeType)]
pub(super) struct Tables {
    pub tiles: u32,
    /// For each tile and digit, the count so far in the stripe.
    pub tile_rows: u32,
    /// For each stripe and digit, its count; and once planned, the count in the stripes before it.
    /// The first stripe's row then holds where each digit starts.
    pub stripe_rows: u32,
    pub parts: u32,
}
