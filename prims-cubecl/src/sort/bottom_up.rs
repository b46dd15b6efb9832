//! The way out for keys that a top-down sort would split too often: stable passes over the digits,
//! from the lowest up. The same launches make them, one pass for each level.
//!
//! The first level counts every pass's digits. After that no pass counts ahead: a tile publishes its
//! own counts, and looks back over those of the tiles before it.

use super::codec::Codec;
use super::lists::{BOTTOM_UP, Level};
use super::top_down::Plan;
use crate::tile::*;
use cubecl::prelude::*;
use prims_core::MAX_SORT_LEN;

// A status is one word, and so needs no fence. It is zero until its tile publishes.
/// Added to the count of the tile alone.
const OWN_COUNT: u32 = 1;
/// Added to the place after the tile's last key with the digit.
const RUNNING_COUNT: u32 = 1 << 17;
const _: () = assert!(MAX_SORT_LEN as u64 + (RUNNING_COUNT as u64) < 1 << 32);

/// The keys that a unit loads before it counts any.
const KEY_BATCH: u32 = 16;

/// The passes over a single row.
#[derive(CubeLaunch, CubeType)]
pub(super) struct Passes {
    /// How many there are, or 0 if this sort may not turn to them.
    pub count: u32,
    /// The one that this launch makes.
    pub current: u32,
    pub len: u32,
    pub tiles: u32,
    /// For each pass and digit, its count in the whole row.
    pub totals: u32,
    /// For each pass, a row that holds where each digit starts, and then a row for each tile.
    statuses: u32,
    /// How often a unit asks for a status before it counts that tile itself.
    polls: u32,
}

#[cube]
impl Passes {
    /// Whether the sort has turned to passes. A barrier must come between two runs of the same call.
    pub fn chosen(&self, lists: &Items, #[comptime] plan: Plan) -> bool {
        if comptime!(plan.most_passes > 0) {
            uniform(lists.get::<u32>(BOTTOM_UP), plan.tile.cube) != 0
        } else {
            false.runtime()
        }
    }

    /// The bit above the digit of `pass`. The last digits may overlap, which does no harm.
    pub fn top<W: Register>(&self, codec: &Codec<W>, pass: u32, #[comptime] plan: Plan) -> u32 {
        min(codec.lowest_bit() + (pass + 1) * plan.digit_bits, codec.top())
    }

    /// Where the status is of the digit that is this unit's number.
    fn status(&self, pass: u32, row: u32, #[comptime] plan: Plan) -> u32 {
        self.statuses
            + (pass * (self.tiles + 1) + row) * comptime!(plan.digits())
            + unit(plan.tile.cube)
    }

    /// Adds a stripe's keys to the totals, and clears its tiles' statuses.
    pub fn count_stripe<W: Register>(
        &self,
        keys: &Items,
        lists: &Items,
        codec: &Codec<W>,
        level: &Level,
        stripe: u32,
        #[comptime] plan: Plan,
    ) {
        let (cube, job, digits) = (plan.tile.cube, plan.tile.job, comptime!(plan.digits()));
        let first_tile = stripe * level.stripe_tiles;
        let tiles = min(level.stripe_tiles, self.tiles - first_tile);
        let start = first_tile * level.tile_len;
        let len = min(tiles * level.tile_len, self.len - start);
        let counters = Counters::new(comptime!(plan.most_passes * digits), cube);
        counters.fill(0u32);
        sync_cube();
        for first in range_stepped(UNIT_POS_X, len, comptime!(KEY_BATCH * cube.units)) {
            let mut batch = Array::<W>::new(comptime!(KEY_BATCH as usize));
            #[unroll]
            for round in 0..KEY_BATCH {
                let index = start + first + round * cube.units;
                batch[round as usize] = keys.get_up_to::<W>(index, start + len - 1);
            }
            #[unroll]
            for round in 0..KEY_BATCH {
                if first + round * cube.units < len {
                    let code = codec.encode(batch[round as usize], job);
                    #[unroll]
                    for pass in 0..plan.most_passes {
                        let shift = self.top::<W>(codec, pass, plan) - plan.digit_bits;
                        counters.bump(pass * digits + codec.digit(code, shift, plan.digit_bits, job));
                    }
                }
            }
        }
        sync_cube();
        if unit(cube) < digits {
            for pass in 0..self.count {
                let at = pass * digits + unit(cube);
                lists.atomic(self.totals + at).fetch_add(counters.get(at));
                for tile in first_tile..first_tile + tiles {
                    put(lists.atomic(self.status(pass, tile + 1, plan)), 0u32, cube);
                }
            }
        }
    }

    /// Turns the totals into each digit's start.
    pub fn plan_starts(&self, lists: &Items, #[comptime] plan: Plan) {
        let (cube, digits) = (plan.tile.cube, comptime!(plan.digits()));
        for pass in 0..self.count {
            let total = lists.get::<u32>(self.totals + pass * digits + unit(cube) % digits);
            let (start, _) = cube_scan::<u32>(total, cube);
            if unit(cube) < digits {
                put(lists.atomic(self.status(pass, 0u32, plan)), start + RUNNING_COUNT, cube);
            }
            sync_cube();
        }
    }

    /// Publishes how many keys of `tile` have this unit's digit.
    pub fn publish(&self, lists: &Items, tile: u32, count: u32, #[comptime] plan: Plan) {
        let status = self.status(self.current, tile + 1, plan);
        put(lists.atomic(status), count + OWN_COUNT, plan.tile.cube);
    }

    /// Where the `count` keys of `tile` with this unit's digit go.
    pub fn look_back<W: Register>(
        &self,
        keys: &Items,
        lists: &Items,
        codec: &Codec<W>,
        level: &Level,
        tile: u32,
        count: u32,
        #[comptime] plan: Plan,
    ) -> u32 {
        let batch = comptime!(plan.status_batch as usize);
        // A tile's row is one past its number.
        let mut row = tile;
        let mut sum = 0u32;
        let mut polls = 0u32;
        while row != NONE {
            let mut statuses = Array::<u32>::new(batch);
            #[unroll]
            for back in 0..batch {
                let earlier = row - min(row, comptime!(back as u32).runtime());
                statuses[back] = lists.get::<u32>(self.status(self.current, earlier, plan));
            }
            polls += 1;
            if statuses[0] == 0 && polls >= self.polls {
                statuses[0] = self.count_late::<W>(keys, codec, level, row - 1, plan) + OWN_COUNT;
            }
            let mut goes_on = true;
            #[unroll]
            for back in 0..batch {
                let (status, running) = (statuses[back], statuses[back] >= RUNNING_COUNT);
                goes_on = goes_on && status != 0 && row != NONE;
                sum += select(goes_on, status - select(running, RUNNING_COUNT, OWN_COUNT), 0u32);
                row = select(goes_on, select(running, NONE, row - 1), row);
            }
        }
        let status = self.status(self.current, tile + 1, plan);
        put(lists.atomic(status), sum + count + RUNNING_COUNT, plan.tile.cube);
        sum
    }

    /// Counts this unit's digit in a tile whose cube may not be running. It is never the last tile.
    fn count_late<W: Register>(
        &self,
        keys: &Items,
        codec: &Codec<W>,
        level: &Level,
        tile: u32,
        #[comptime] plan: Plan,
    ) -> u32 {
        let (job, bits) = (plan.tile.job, plan.digit_bits);
        let shift = self.top::<W>(codec, self.current, plan) - bits;
        let mut count = 0u32;
        for index in tile * level.tile_len..(tile + 1) * level.tile_len {
            let digit = codec.digit(codec.read(keys, index, job), shift, bits, job);
            count += u32::cast_from(digit == unit(plan.tile.cube));
        }
        count
    }
}
