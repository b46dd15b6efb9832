//! Merging sorted runs by rank: a key's place is the number of keys before it in all the runs.

use super::cargo::{cargo_at, define_cargo};
use super::codec::Codec;
use super::plan::{Cargo, Job};
use super::sweep::Sweep;
use crate::tile::*;
use cubecl::prelude::*;

/// The runs that one unit searches side by side, to hide the latency of the loads.
const SEARCHES: usize = 4;

/// A cube takes `cube_len` keys of `rows` rows, each made of sorted runs. In place, those must be
/// whole rows. `helpers` units share the runs in which one key is sought.
#[cube(launch_unchecked)]
pub(super) fn merge<W: Register>(
    sweep: &mut Sweep,
    codec: &Codec<W>,
    rows: u32,
    row_len: u32,
    stride: u32,
    run_len: u32,
    cube_len: u32,
    #[comptime] helpers: u32,
    #[comptime] job: Job,
    #[comptime] cube: Cube,
) {
    define_cargo(job);
    let (keys, searches) = (comptime!(cube.units / helpers), comptime!(SEARCHES as u32));
    let (helper, local) = (UNIT_POS_X / keys, UNIT_POS_X % keys);
    let number = CUBE_POS as u32 * cube_len + local;
    let (origin, column) = (min(number / row_len, rows - 1) * stride, number % row_len);
    let key = sweep.from_keys.get::<W>(origin + column);
    let own = codec.compared(codec.encode(key, job), job);
    let mut value = Vector::new(0u32);
    if comptime!(job.cargo != Cargo::None) {
        value = cargo_at(&sweep.from_values, origin + column, origin + column, origin, job.cargo);
    }

    let own_run = column - column % run_len;
    let mut rank = select(helper == 0, column - own_run, 0u32);
    for first in range_stepped(helper * searches * run_len, row_len, helpers * searches * run_len) {
        let (mut found, mut ends) = (Array::<u32>::new(SEARCHES), Array::<u32>::new(SEARCHES));
        #[unroll]
        for search in 0..SEARCHES {
            // The key's own run, and those past the row, are searched as empty runs at its end.
            let start = first + run_len * comptime!(search as u32);
            found[search] = select(start == own_run, row_len, min(start, row_len));
            ends[search] = min(found[search] + run_len, row_len);
            rank -= found[search];
        }
        let mut step = 1u32 << (bit_length::<u32>(run_len) - 1);
        while step > 0 {
            #[unroll]
            for search in 0..SEARCHES {
                let further = min(found[search] + step, ends[search]);
                let other = codec.read(&sweep.from_keys, origin + further - 1, job);
                let earlier = other < own || (other == own && further <= column);
                found[search] = select(earlier, further, found[search]);
            }
            step /= 2;
        }
        #[unroll]
        for search in 0..SEARCHES {
            rank += found[search];
        }
    }

    let mut shares = Shared::<[u32]>::new_slice(comptime!(cube.units as usize));
    if comptime!(helpers > 1) {
        shares[UNIT_POS_X as usize] = rank;
    }
    sync_global(cube);
    if helper == 0 && local < cube_len && number / row_len < rows {
        #[unroll]
        for other in 1..helpers {
            rank += shares[(other * keys + local) as usize];
        }
        sweep.to_keys.set::<W>(origin + rank, key);
        if comptime!(job.cargo != Cargo::None) {
            sweep.to_values.set_value(origin + rank, value);
        }
    }
}
