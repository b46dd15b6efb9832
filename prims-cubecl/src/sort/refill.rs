//! Keys that differ in their last digit alone, and carry nothing, are known from their counts. They
//! are written in order with no reading.

use super::codec::Codec;
use super::lists::*;
use super::sweep::Sweep;
use super::top_down::Plan;
use crate::tile::*;
use cubecl::prelude::*;

/// Writes what the sorted segment holds in the range of `tile`.
#[cube]
pub(super) fn refill<W: Register>(
    sweep: &mut Sweep,
    lists: &Items,
    codec: &Codec<W>,
    tables: &Tables,
    tile: u32,
    #[comptime] plan: Plan,
) {
    let (job, digits) = (plan.tile.job, comptime!(plan.digits()));
    let record = tables.tiles + tile * TILE_WORDS;
    let (start, len) = (lists.get::<u32>(record + START), lists.get::<u32>(record + LEN));
    let row = tables.stripe_rows + lists.get::<u32>(record + FIRST_STRIPE) * digits;
    let mut starts = Shared::<[u32]>::new_slice(comptime!(digits as usize));
    if UNIT_POS_X < digits {
        starts[UNIT_POS_X as usize] = lists.get::<u32>(row + UNIT_POS_X);
    }
    let leading = codec.read(&sweep.from_keys, start, job) & !W::cast_from(comptime!(digits - 1));
    sync_cube();
    let mut digit = 0u32;
    let mut end = 0u32;
    for offset in range_stepped(UNIT_POS_X, len, plan.tile.cube.units) {
        if start + offset >= end {
            digit = 0;
            #[unroll]
            for halving in 0..plan.digit_bits {
                let further = digit + comptime!(digits >> (halving + 1));
                digit = select(starts[further as usize] <= start + offset, further, digit);
            }
            end = select(digit + 1 < digits, starts[((digit + 1) % digits) as usize], NONE);
        }
        sweep.to_keys.set::<W>(start + offset, codec.decode(leading | W::cast_from(digit), job));
    }
    sync_cube();
}
