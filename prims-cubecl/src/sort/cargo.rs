//! The values that travel with the keys.

use super::plan::{Cargo, Job, Shape};
use crate::tile::*;
use cubecl::prelude::*;

/// Defines [`Value`] for a job.
#[cube]
pub(super) fn define_cargo(#[comptime] job: Job) {
    define_value(comptime!(job.cargo.words().max(1)));
}

/// The value that goes with the key at `index`, in a segment that starts at `origin`.
#[cube]
pub(super) fn cargo_at(values: &Items, index: u32, origin: u32, #[comptime] cargo: Cargo) -> Value {
    if comptime!(cargo == Cargo::Indices) {
        Vector::new(index - origin)
    } else {
        values.value(index)
    }
}

/// Keeps a tile's value in counters that have done their work, since CubeCL frees no shared memory.
#[cube]
pub(super) fn stow(hold: &Counters, slot: u32, value: Value, #[comptime] shape: Shape) {
    if comptime!(shape.job.cargo.words() == 1) {
        hold.set(slot, u32::cast_from(value));
    } else {
        #[unroll]
        for word in 0..comptime!(shape.job.cargo.words()) {
            hold.set(slot + comptime!(word as u32 * shape.len()), value.extract(word));
        }
    }
}

#[cube]
pub(super) fn stowed(hold: &Counters, slot: u32, #[comptime] shape: Shape) -> Value {
    let mut value = Vector::new(hold.get(slot));
    #[unroll]
    for word in 1..comptime!(shape.job.cargo.words()) {
        value.insert(word, hold.get(slot + comptime!(word as u32 * shape.len())));
    }
    value
}
