//! Totals, and the counts of words and prefixes.

use super::growth::Store;
use super::plan::Plan;
use super::table::*;
use crate::call::Call;
use crate::fill;
use crate::launch::launch;
use crate::region::Region;
use crate::tile::*;
use cubecl::prelude::*;
use prims_core::{MAX_WORD_LEN, Result, Totals};

/// The slots that one unit of a census visits.
const CENSUS_SLOTS: u32 = 16;

pub(super) struct Census {
    pub totals: Totals,
    /// The slots taken in the last generation, and in the others.
    pub used: [usize; 2],
}

impl Store {
    pub fn census(&self, call: &mut Call) -> Result<Census> {
        let (cube, sums) = (call.limits().cube(256), call.scratch(6, 4)?);
        fill::words(call, &sums, 0);
        launch!(
            call,
            census,
            self.slots.len.div_ceil((CENSUS_SLOTS * cube.units) as usize),
            cube,
            self.table(call, Call::items),
            call.items(&self.counts),
            call.slice(&sums),
            cube
        );
        let sums: Vec<u64> = call.download::<u32>(&sums)?.into_iter().map(u64::from).collect();
        let totals = Totals { words: sums[0] | sums[1] << 32, distinct: sums[2], nodes: sums[3] };
        Ok(Census { totals, used: [sums[4] as usize, sums[5] as usize] })
    }

    /// Writes each word's count to 8-byte `answers`, or its node to 4-byte ones.
    pub fn look_up(&self, call: &Call, text: &Region, offsets: &Region, answers: &Region) {
        let plan = Plan::query(call.tuning(), self.width);
        let words = WordsLaunch::new(
            call.items(text),
            call.items(offsets),
            text.len as u32,
            answers.len as u32,
        );
        launch!(
            call,
            look_up,
            answers.len.div_ceil(plan.cube.units as usize),
            plan.cube,
            self.table(call, Call::items),
            call.items(&self.counts),
            self.spelling(call),
            words,
            call.items(answers),
            plan
        );
    }

    /// Every word climbs to the root, and adds its count to the prefixes that it passes.
    pub fn count_prefixes(
        &self,
        call: &mut Call,
        text: &Region,
        offsets: &Region,
        counts: &Region,
    ) -> Result<()> {
        let (nodes, sums) = (call.scratch(counts.len, 4)?, call.scratch(counts.len, 8)?);
        let askers = call.scratch(self.slots.len, 4)?;
        self.look_up(call, text, offsets, &nodes);
        fill::words(call, &askers, NONE);
        fill::words(call, &sums, 0);
        let cube = call.limits().cube(256);
        let (len, cubes) = (counts.len as u32, |len: usize| len.div_ceil(cube.units as usize));
        launch!(
            call,
            name_askers,
            cubes(counts.len),
            cube,
            call.slice(&nodes),
            call.slice(&askers),
            len
        );
        launch!(
            call,
            sum_prefixes,
            cubes(self.slots.len),
            cube,
            self.table(call, Call::items),
            call.items(&self.counts),
            call.slice(&askers),
            call.slice(&sums)
        );
        launch!(
            call,
            answer_prefixes,
            cubes(counts.len),
            cube,
            call.slice(&nodes),
            call.slice(&askers),
            call.slice(&sums),
            call.items(counts),
            len
        );
        Ok(())
    }
}

/// Sums the words (in two words), the distinct words, the nodes, and the slots taken in the last
/// generation and in the others.
#[cube(launch_unchecked)]
fn census(table: &Table, counts: &Items, sums: &mut [Atomic<u32>], #[comptime] cube: Cube) {
    let near = Counters::new(6u32, cube);
    near.fill(0u32);
    sync_cube();
    for round in 0..CENSUS_SLOTS {
        let slot = (CUBE_POS as u32 * CENSUS_SLOTS + round) * cube.units + UNIT_POS_X;
        let word = if slot < table.len() { table.slots.get::<u32>(slot) } else { 0u32.runtime() };
        if word != 0 {
            if !is_zero(counts.long(slot)) {
                add_long(near.at(0u32), near.at(1u32), counts.long(slot));
                near.bump(2u32);
            }
            if is_node(word) {
                near.bump(3u32);
            }
            near.bump(4 + u32::cast_from(slot < table.generation_start(table.bits)));
        }
    }
    sync_cube();
    if UNIT_POS_X == 0 {
        add_long(&sums[0], &sums[1], long(near.get(0u32), near.get(1u32)));
    } else if UNIT_POS_X >= 2 && UNIT_POS_X < 6 {
        sums[UNIT_POS_X as usize].fetch_add(near.get(UNIT_POS_X));
    }
}

#[derive(CubeLaunch, CubeType)]
struct Words {
    text: Items,
    offsets: Items,
    text_len: u32,
    count: u32,
}

#[cube(launch_unchecked)]
fn look_up(
    table: &Table,
    counts: &Items,
    spelling: &Spelling,
    words: &Words,
    answers: &mut Items,
    #[comptime] plan: Plan,
) {
    let word = global_unit();
    if word < words.count {
        let (mut at, end) = (words.offsets.get::<u32>(word), words.offsets.get::<u32>(word + 1));
        let sound = at <= end && end <= words.text_len && end - at <= MAX_WORD_LEN as u32;
        let (mut node, mut made) = (select(sound, ROOT, NONE), 0u32);
        while node != NONE && at < end {
            let (symbol, in_word) = spelling.symbol(words.text.get::<u32>(at), plan);
            node = if in_word {
                table.child(node, symbol, false, &mut made, plan)
            } else {
                NONE.runtime()
            };
            at += 1;
        }
        if comptime!(answers.form.width == 4) {
            answers.set::<u32>(word, node);
        } else {
            // The root's count is zero.
            answers.set_long(word, counts.long(select(node == NONE, ROOT, node)));
        }
    }
}

/// Of the prefixes that end on one node, the first is summed for all.
#[cube(launch_unchecked)]
fn name_askers(nodes: &[u32], askers: &mut [Atomic<u32>], len: u32) {
    let prefix = global_unit();
    if prefix < len {
        if nodes[prefix as usize] != NONE {
            askers[nodes[prefix as usize] as usize].fetch_min(prefix);
        }
    }
}

#[cube(launch_unchecked)]
fn sum_prefixes(table: &Table, counts: &Items, askers: &[u32], sums: &mut [Atomic<u32>]) {
    let mut node = global_unit();
    if node < table.len() {
        let count = counts.long(node);
        while !is_zero(count) {
            let asker = askers[node as usize];
            if asker != NONE {
                add_long(&sums[2 * asker as usize], &sums[2 * asker as usize + 1], count);
            }
            if node == ROOT {
                break;
            }
            let (parent, _) = table.parent(node);
            node = parent;
        }
    }
}

#[cube(launch_unchecked)]
fn answer_prefixes(nodes: &[u32], askers: &[u32], sums: &[Long], counts: &mut Items, len: u32) {
    let prefix = global_unit();
    if prefix < len {
        let node = nodes[prefix as usize];
        let sum =
            if node == NONE { long(0u32, 0u32) } else { sums[askers[node as usize] as usize] };
        counts.set_long(prefix, sum);
    }
}
