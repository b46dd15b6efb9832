//! A level's count and scatter in one launch, for devices with a fence.
//!
//! No cube depends on another's progress: one that tires of waiting for the counts just leaves. The
//! cube that ends the counting never waits, and takes whatever tiles the others have not.

use super::codec::Codec;
use super::count::count_task;
use super::lists::{Level, Tables};
use super::scatter::scatter_tiles;
use super::sweep::Sweep;
use super::top_down::Plan;
use crate::tile::*;
use cubecl::prelude::*;

/// A cube asks at most `polls` times whether the counting has ended.
#[cube(launch_unchecked)]
pub(super) fn split<W: Register>(
    sweep: &mut Sweep,
    lists: &mut Items,
    codec: &Codec<W>,
    level: &Level,
    next: &Level,
    tables: &Tables,
    flags: u32,
    polls: u32,
    #[comptime] plan: Plan,
) {
    let lists = &*lists;
    let stripes = broadcast(level.stripe_count(lists));
    if stripes == 0 {
        terminate!();
    }
    loop {
        let stripe = broadcast(level.take_stripe(lists));
        if stripe >= stripes {
            break;
        }
        let keys = &sweep.from_keys;
        count_task::<W>(keys, lists, codec, level, next, tables, stripe, flags, plan, Phase::Both);
        sync_storage();
        if UNIT_POS_X == 0 {
            level.stripes_counted(lists).fetch_add(1);
        }
    }
    let mut counted = 0u32;
    let mut asked = 0u32;
    while UNIT_POS_X == 0 && counted < stripes && asked < polls {
        counted = level.stripes_counted(lists).load();
        asked += 1;
    }
    if broadcast(counted) == stripes {
        sync_storage();
        scatter_tiles::<W>(sweep, lists, codec, level, tables, flags, NONE, plan);
    }
}
