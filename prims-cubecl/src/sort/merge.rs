//! Merging sorted runs by rank: a key's place is the number of keys before it in all the runs.

use super::cargo::{cargo_at, define_cargo};
use super::codec::Codec;
use super::plan::{Cargo, Job};
use super::sweep::Sweep;
use crate::tile::*;
use cubecl::prelude::*;

/// A unit takes one key of `rows` rows, each made of sorted runs. In place, a cube's `cube_len` keys
/// must be whole rows. `searches` runs are searched side by side, to hide the latency of the loads.
#[cube(launch_unchecked)]
pub(super) fn merge<W: Register>(
    sweep: &mut Sweep,
    codec: &Codec<W>,
    rows: u32,
    row_len: u32,
    stride: u32,
    run_len: u32,
    cube_len: u32,
    #[comptime] searches: usize,
    #[comptime] job: Job,
    #[comptime] cube: Cube,
) {
    define_cargo(job);
    let number = CUBE_POS as u32 * cube_len + UNIT_POS_X;
    let active = UNIT_POS_X < cube_len && number / row_len < rows;
    let (origin, column) = (min(number / row_len, rows - 1) * stride, number % row_len);
    let key = sweep.from_keys.get::<W>(origin + column);
    let own = codec.compared(codec.encode(key, job), job);
    let mut value = Vector::new(0u32);
    if comptime!(job.cargo != Cargo::None) {
        value = cargo_at(&sweep.from_values, origin + column, origin, job.cargo);
    }
    let mut rank = 0u32;
    for first in range_stepped(0u32, row_len, run_len * comptime!(searches as u32)) {
        let mut found = Array::<u32>::new(searches);
        #[unroll]
        for search in 0..searches {
            found[search] = 0;
        }
        let mut step = 1u32 << (bit_length::<u32>(run_len) - 1);
        while step > 0 {
            #[unroll]
            for search in 0..searches {
                let taken = found[search] + step;
                let rival = first + run_len * comptime!(search as u32) + taken - 1;
                let other = codec.read(&sweep.from_keys, origin + min(rival, row_len - 1), job);
                let earlier = other < own || (other == own && rival < column);
                found[search] =
                    select(taken <= run_len && rival < row_len && earlier, taken, found[search]);
            }
            step /= 2;
        }
        #[unroll]
        for search in 0..searches {
            rank += found[search];
        }
    }
    sync_global(cube);
    if active {
        sweep.to_keys.set::<W>(origin + rank, key);
        if comptime!(job.cargo != Cargo::None) {
            sweep.to_values.set_value(origin + rank, value);
        }
    }
}
