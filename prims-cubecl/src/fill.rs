//! Filling and copying regions.

use crate::call::Call;
use crate::launch::launch;
use crate::region::Region;
use crate::tile::{Items, define_value, value_words};
use cubecl::prelude::*;

/// Sets every word of a region.
pub(crate) fn words(call: &Call, region: &Region, value: u32) {
    let (cube, words) = (call.limits().cube(256), region.with_width(4));
    for start in (0..words.len).step_by(1 << 31) {
        let part = words.part(start..words.len.min(start + (1 << 31)));
        let cubes = part.len.div_ceil(1024);
        launch!(call, fill_words, cubes, cube, call.items(&part), part.len as u32, value);
    }
}

/// Copies fewer than 2^32 elements.
pub(crate) fn copy(call: &Call, from: &Region, to: &Region) {
    let (cube, cubes) = (call.limits().cube(256), from.len.div_ceil(1024));
    let (len, words) = (from.len as u32, value_words(from.width));
    launch!(call, copy_items, cubes, cube, call.items(from), call.items(to), len, words);
}

#[cube(launch_unchecked)]
fn fill_words(words: &mut Items, len: u32, value: u32) {
    #[unroll]
    for round in 0..4u32 {
        let index = CUBE_POS as u32 * 1024 + round * 256 + UNIT_POS;
        if index < len {
            words.set::<u32>(index, value);
        }
    }
}

#[cube(launch_unchecked)]
fn copy_items(from: &Items, to: &mut Items, len: u32, #[comptime] words: usize) {
    define_value(words);
    #[unroll]
    for round in 0..4u32 {
        let index = CUBE_POS as u32 * 1024 + round * 256 + UNIT_POS;
        if index < len {
            to.set_value(index, from.value(index));
        }
    }
}
