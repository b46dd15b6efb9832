//! Judging from a sample whether a top-down sort would cost more than bottom-up passes.
//!
//! A key takes one more level for each digit after which its range is still too long for the finish.
//! That shows in how many other samples share its leading digits.

use super::codec::Codec;
use super::count::digit_shift;
use super::top_down::Plan;
use crate::limits::knob;
use crate::tile::*;
use cubecl::prelude::*;

/// The keys that one unit samples.
pub(super) const SAMPLES_A_UNIT: u32 = 4;

/// The keys in whose time a level's launch and planning are done.
const FIXED_COST: f64 = 4e6;

// The words of the tally.
const CROWDED: u32 = 0;
const FULLEST: u32 = 1;
const SINGLE: u32 = 2;

/// Costs are in samples: a level that moves all the keys costs as many as there are.
#[derive(CubeLaunch, CubeType)]
pub(super) struct Forecast {
    /// A range with this many samples is probably too long, and with `surely` almost certainly.
    probably: u32,
    surely: u32,
    /// What a level costs however few keys it moves.
    least_cost: u32,
    /// What the levels after the first may cost before passes are cheaper.
    budget: u32,
}

/// For `len` keys, of which the finish takes `part_len` at a time, and `passes` passes.
pub(super) fn forecast(plan: &Plan, len: usize, part_len: u32, passes: u32) -> ForecastLaunch {
    let samples = f64::from(SAMPLES_A_UNIT * plan.tile.cube.units);
    let in_a_part = samples * f64::from(part_len) / len as f64;
    let fixed = FIXED_COST / (FIXED_COST + len as f64);
    // A pass saves a level's count and planning, but must be stable.
    let pass = 0.45 * fixed + (1.0 - fixed) * if plan.tile.job.stable { 0.85 } else { 1.0 };
    let finish = 0.5;
    let budget = f64::from(passes.saturating_sub(1)) * pass - finish;
    ForecastLaunch::new(
        (in_a_part + 2.0) as u32,
        (2.0 * in_a_part + 8.0) as u32,
        (fixed * samples) as u32,
        match knob("UP", 2) { 0 => NONE, 1 => 0, _ => (budget * samples) as u32 },
    )
}

#[cube]
impl Forecast {
    /// `codes` are this unit's samples, which differ only below bit `top`.
    pub fn favours_passes<W: Register>(
        &self,
        codec: &Codec<W>,
        codes: &Array<W>,
        top: u32,
        #[comptime] plan: Plan,
    ) -> bool {
        let (cube, each) = (plan.tile.cube, comptime!(SAMPLES_A_UNIT as usize));
        let samples = comptime!(SAMPLES_A_UNIT * cube.units);
        let (table, tally) = (HotCounts::new(comptime!(2 * samples), cube), Counters::new(3u32, cube));
        let mut equals = Array::<u32>::new(each);
        let mut sharers = Array::<u32>::new(each);
        tally.fill(0u32);
        count_sharers::<W>(&table, codes, 0u32, &mut equals);
        #[unroll]
        for round in 0..each {
            if equals[round] == 1 {
                tally.bump(SINGLE);
            }
        }
        sync_cube();
        // Equal keys need no splitting, but keys that were sampled once stand for many unseen ones.
        let unseen = tally.get(SINGLE) > comptime!(samples / 16);

        let mut cost = 0u32;
        let mut shift = uniform(digit_shift(top, plan), cube);
        while shift > codec.lowest_bit() {
            tally.fill(0u32);
            count_sharers::<W>(&table, codes, shift, &mut sharers);
            let mut fullest = 0u32;
            #[unroll]
            for round in 0..each {
                if sharers[round] >= self.probably && (unseen || sharers[round] > equals[round]) {
                    tally.bump(CROWDED);
                    fullest = max(fullest, sharers[round]);
                }
            }
            tally.raise(FULLEST, fullest);
            sync_cube();
            let least = select(tally.get(FULLEST) >= self.surely, self.least_cost, 0u32);
            let level_cost = broadcast(max(tally.get(CROWDED), least));
            cost += level_cost;
            shift = select(level_cost > 0, digit_shift(shift, plan), 0u32);
        }
        cost >= self.budget
    }
}

/// For each sample, how many have the same bits from `shift` up.
#[cube]
fn count_sharers<W: Register>(
    table: &HotCounts,
    codes: &Array<W>,
    shift: u32,
    sharers: &mut Array<u32>,
) {
    table.clear();
    sync_cube();
    #[unroll]
    for round in 0..comptime!(SAMPLES_A_UNIT as usize) {
        table.try_count(prefix::<W>(codes[round], shift));
    }
    sync_cube();
    #[unroll]
    for round in 0..comptime!(SAMPLES_A_UNIT as usize) {
        sharers[round] = max(table.count_of(prefix::<W>(codes[round], shift)), 1u32);
    }
    sync_cube();
}

/// Halved after it is scrambled, so that it is never [`NONE`].
#[cube]
fn prefix<W: Register>(code: W, shift: u32) -> u32 {
    scramble(u32::cast_from(code) >> shift) >> 1
}
