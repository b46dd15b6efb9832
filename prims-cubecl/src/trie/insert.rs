//! Inserting text, and taking an insertion back.
//!
//! Each unit takes the words that start in its span of the text, one element in each round so that
//! neighbours keep in step. When the table is full it notes how far it came, and goes on from there
//! once the table has grown.

use super::plan::Plan;
use super::table::*;
use crate::tile::*;
use cubecl::prelude::*;
use prims_core::MAX_WORD_LEN;

// The words of the report.
/// The slots taken in the last generation.
pub(super) const USED: u32 = 0;
pub(super) const FULL: u32 = 1;
pub(super) const TOO_LONG: u32 = 2;
pub(super) const REPORT_WORDS: usize = 4;

/// In place of a node: the word began in an earlier span.
const FOREIGN: u32 = NONE - 1;

/// A cube reports the slots that it takes in lots of this many.
const LOT: u32 = 64;

/// What a launch does with the progress of its spans.
pub(super) const BEGIN: u32 = 0;
pub(super) const RESUME: u32 = 1;
/// Subtracts the words that were counted.
pub(super) const UNDO_PART: u32 = 2;
pub(super) const UNDO_ALL: u32 = 3;

/// A batch of text. Places count from the start of its first chunk.
#[derive(CubeLaunch, CubeType)]
pub(super) struct Batch {
    text: Chunks,
    /// The words that start from here to `to` are the batch's. The text goes on to `end`.
    from: u32,
    to: u32,
    end: u32,
    span_len: u32,
    mode: u32,
    /// Whether a count could pass 32 bits.
    carries: u32,
    most_used: u32,
}

/// `report` holds the report, and then the progress of each span.
#[cube(launch_unchecked)]
pub(super) fn insert(
    table: &mut Table,
    counts: &mut [Atomic<u32>],
    report: &mut [Atomic<u32>],
    spelling: &Spelling,
    batch: &Batch,
    #[comptime] plan: Plan,
) {
    let (cube, lanes) = (plan.cube, comptime!(16 / plan.width as u32));
    let hot = HotCounts::new(plan.hot_slots, cube);
    // The slots that the cube took, and whether it may take more.
    let growth = Counters::new(2u32, cube);
    if UNIT_POS_X == 0 {
        let open = batch.mode <= RESUME && report[USED as usize].load() < batch.most_used;
        growth.set(0u32, 0u32);
        growth.set(1u32, u32::cast_from(open));
    }
    sync_cube();
    let mut open = growth.get(1u32) != 0;
    sync_cube();

    let span = global_unit();
    if span * batch.span_len < batch.to {
        let progress = &report[REPORT_WORDS + span as usize];
        let mut at = max(span * batch.span_len, batch.from);
        let mut stop = min((span + 1) * batch.span_len, batch.to);
        if batch.mode == RESUME {
            at = progress.load();
        } else if batch.mode == UNDO_PART {
            stop = progress.load();
        }
        let (mut node, mut word_start, mut reached) = (ROOT.runtime(), at, stop);
        if at > batch.text.head && at < stop {
            let element =
                element_at::<u32>(batch.text.load((at - 1) / lanes), (at - 1) % lanes, plan.width);
            let (_, in_word) = spelling.symbol(element, plan);
            node = select(in_word, FOREIGN, ROOT);
        }
        let mut chunk = batch.text.load(at / lanes);
        while at < stop || (node != ROOT && node != FOREIGN) {
            let (symbol, in_word) =
                spelling.symbol(element_at::<u32>(chunk, at % lanes, plan.width), plan);
            at += 1;
            if at % lanes == 0 {
                chunk = batch.text.load(at / lanes);
            }
            if !in_word || at > batch.end {
                if node != ROOT && node != FOREIGN {
                    if !hot.try_count(node) {
                        add_count(&*counts, node, 1u32, batch);
                    }
                }
                node = ROOT;
                word_start = at;
            } else if node != FOREIGN {
                let mut made = 0u32;
                node = table.child(node, symbol, open, &mut made, plan);
                if made > 0 {
                    open = take_slots(&growth, &*report, made, batch.most_used);
                }
                let too_long = at - word_start > MAX_WORD_LEN as u32;
                if too_long || node == NONE {
                    put(&report[select(too_long, TOO_LONG, FULL) as usize], 1u32, cube);
                    reached = word_start;
                    break;
                }
            }
        }
        if batch.mode <= RESUME {
            put(progress, reached, cube);
        }
    }
    sync_cube();

    for slot in range_stepped(UNIT_POS_X, plan.hot_slots, cube.units) {
        if hot.keys.get(slot) != NONE {
            add_count(&*counts, hot.keys.get(slot), hot.counts.get(slot), batch);
        }
    }
    if UNIT_POS_X == 0 {
        report[USED as usize].fetch_add(growth.get(0u32) % LOT);
    }
}

/// Notes that `made` slots were taken, and gives whether more may be.
#[cube]
fn take_slots(growth: &Counters, report: &[Atomic<u32>], made: u32, most_used: u32) -> bool {
    if growth.add(0u32, made) % LOT + made >= LOT {
        if report[USED as usize].fetch_add(LOT) + LOT >= most_used {
            growth.at(1u32).store(0);
        }
    }
    // An atomic read, since other units may be clearing the word.
    growth.add(1u32, 0u32) != 0
}

#[cube]
fn add_count(counts: &[Atomic<u32>], node: u32, amount: u32, batch: &Batch) {
    let (low, high) = (&counts[2 * node as usize], &counts[2 * node as usize + 1]);
    if batch.carries == 0 {
        // This does not wait for the old value.
        low.fetch_add(amount);
    } else if amount > 0 {
        add_long(
            low,
            high,
            if batch.mode <= RESUME { long(amount, 0u32) } else { long(!amount + 1, NONE) },
        );
    }
}

/// Marks every slot on the way to a counted word.
#[cube(launch_unchecked)]
pub(super) fn mark_live(table: &mut Table, counts: &Items) {
    let mut node = global_unit();
    if node < table.len() {
        if !is_zero(counts.long(node)) {
            // Whoever marked a slot goes on to those above it.
            while node != ROOT && table.slots.atomic(node).fetch_or(MARK) & MARK == 0 {
                let (above, _) = table.above(node);
                node = above;
            }
        }
    }
}

/// Empties the slots that are not marked. They are younger than all others, so no probe passes them.
#[cube(launch_unchecked)]
pub(super) fn sweep_dead(table: &mut Table) {
    let node = global_unit();
    if node != ROOT && node < table.len() {
        let word = table.slots.get::<u32>(node);
        table.slots.set::<u32>(node, select(word & MARK != 0, word - MARK, 0u32));
    }
}
