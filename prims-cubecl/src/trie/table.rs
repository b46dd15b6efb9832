//! The table of edges, and walking it.
//!
//! A node *is* the slot that holds the edge to it. The slot's home is a one-to-one function of the
//! parent, given the label, so the slot need hold only the label and its distance from home: one
//! word, set by one compare-exchange. The same facts give the parent back.
//!
//! Growing doubles the table and leaves the old slots where they are, so that no node is renamed. The
//! table is thus a row of *generations*, of which only the last takes new nodes.

use super::plan::Plan;
use crate::tile::*;
use cubecl::prelude::*;

pub(super) const ROOT: u32 = 0;

// A slot holds, from bit 0 up: its distance from home plus one, a mark, the bit of the parent that
// the home does not give, and the label.
const REACH: u32 = 0x7f;
pub(super) const MARK: u32 = 1 << 7;
const TAG_SHIFT: u32 = 8;
const LABEL_SHIFT: u32 = 9;
/// The root's slot, which no edge matches.
pub(super) const ROOT_SLOT: u32 = !MARK;

// A symbol that is too large for a label takes two steps, each with 16 of its bits.
const UPPER_HALF: u32 = 1 << 21;
const LOWER_HALF: u32 = 2 << 21;

const STRIDE: u32 = 0x9e37_79b1;
const STRIDE_INVERSE: u32 = 0x0e8b_2f51;
const _: () = assert!(STRIDE.wrapping_mul(STRIDE_INVERSE) == 1);

#[derive(CubeLaunch, CubeType)]
pub(super) struct Table {
    pub slots: Items,
    /// The first generation has `2^first_bits` slots, and all together have `2^bits`.
    pub first_bits: u32,
    pub bits: u32,
}

#[cube]
impl Table {
    pub fn len(&self) -> u32 {
        1u32 << self.bits
    }

    /// The first slot of the generation that ends at `2^bits`.
    pub fn generation_start(&self, bits: u32) -> u32 {
        select(bits == self.first_bits, 0u32, 1u32 << (bits - 1))
    }

    /// The node under `parent` by `symbol`, or [`NONE`]. If it `may_grow`, a missing node is made
    /// while there is room, and `made` counts the slots that this took.
    pub fn child(
        &self,
        parent: u32,
        symbol: u32,
        may_grow: bool,
        made: &mut u32,
        #[comptime] plan: Plan,
    ) -> u32 {
        let (mut node, mut label) = (parent, symbol);
        if comptime!(plan.width == 4) {
            if symbol >= UPPER_HALF {
                node = self.step(node, UPPER_HALF | (symbol >> 16), may_grow, made, plan);
                label = LOWER_HALF | (symbol & 0xffff);
            }
            if node != NONE {
                node = self.step(node, label, may_grow, made, plan);
            }
        } else {
            node = self.step(node, label, may_grow, made, plan);
        }
        node
    }

    fn step(
        &self,
        parent: u32,
        label: u32,
        may_grow: bool,
        made: &mut u32,
        #[comptime] plan: Plan,
    ) -> u32 {
        let (mut bits, mut distance) = (max(bit_length::<u32>(parent), self.first_bits), 0u32);
        let mut node = NONE.runtime();
        let mut won = 0u32;
        while node == NONE && bits <= self.bits {
            let start = self.generation_start(bits);
            let last = (1u32 << bits) - 1 - start;
            let tag = 2 * label + u32::cast_from(parent > last);
            let slot = start + ((parent * STRIDE + hash_tag(tag) + distance) & last);
            let wanted = (tag << TAG_SHIFT) + distance + 1;
            let mut found = self.read(slot, plan);
            if plan.inserts {
                if found == 0 && bits == self.bits {
                    found = self.slots.atomic(slot).load();
                    while found == 0 && may_grow {
                        let (old, now) = claim(self.slots.atomic(slot), 0u32, wanted, plan.cube);
                        won += u32::cast_from(old == 0 && now == wanted);
                        found = now;
                    }
                }
            }
            distance += 1;
            if found == wanted {
                node = slot;
            } else if found == 0 || distance == REACH || distance > last {
                bits += 1;
                distance = 0;
            }
        }
        *made += won;
        node
    }

    /// A slot never changes once it is set, so a stale read can only miss it.
    fn read(&self, slot: u32, #[comptime] plan: Plan) -> u32 {
        if plan.inserts {
            peek(self.slots.atomic(slot), plan.cube)
        } else {
            self.slots.get::<u32>(slot)
        }
    }

    /// The slot above `node`, and the label between them.
    pub fn above(&self, node: u32) -> (u32, u32) {
        let (word, bits) =
            (self.slots.get::<u32>(node), max(bit_length::<u32>(node), self.first_bits));
        let last = (1u32 << bits) - 1 - self.generation_start(bits);
        let tag = word >> TAG_SHIFT;
        let low = ((node + 1 - (word & REACH) - hash_tag(tag)) * STRIDE_INVERSE) & last;
        (low + (tag & 1) * (last + 1), word >> LABEL_SHIFT)
    }

    /// The node above `node`, and the symbol between them.
    pub fn parent(&self, node: u32) -> (u32, u32) {
        let (slot, label) = self.above(node);
        let (mut parent, mut symbol) = (slot, label);
        if label >= LOWER_HALF {
            let (top, upper) = self.above(slot);
            parent = top;
            symbol = (upper << 16) | (label & 0xffff);
        }
        (parent, symbol)
    }
}

/// Whether a slot holds a node, and not nothing or half a step.
#[cube]
pub(super) fn is_node(word: u32) -> bool {
    word != 0 && (word >> LABEL_SHIFT) & (UPPER_HALF | LOWER_HALF) != UPPER_HALF
}

#[cube]
fn hash_tag(tag: u32) -> u32 {
    let product = tag * 0x85eb_ca6bu32;
    product ^ (product >> 15)
}

/// An alphabet: a table for bytes, and otherwise a separator.
#[derive(CubeLaunch, CubeType)]
pub(super) struct Spelling {
    table: Items,
    separator: u32,
}

#[cube]
impl Spelling {
    /// An element's symbol, and whether it has one.
    pub fn symbol(&self, element: u32, #[comptime] plan: Plan) -> (u32, bool) {
        let symbol =
            if comptime!(plan.width == 1) { self.table.get::<u32>(element) } else { element };
        (symbol, symbol != self.separator)
    }
}

/// Adds a 64-bit amount to a count of two atomic words. It is whole once all adds are done.
#[cube]
pub(super) fn add_long(low: &Atomic<u32>, high: &Atomic<u32>, amount: Long) {
    let (amount_low, amount_high) = (amount.extract(0usize), amount.extract(1usize));
    let carried = amount_high + u32::cast_from(low.fetch_add(amount_low) > !amount_low);
    if carried != 0 {
        high.fetch_add(carried);
    }
}

#[cube]
pub(super) fn is_zero(count: Long) -> bool {
    count.extract(0usize) | count.extract(1usize) == 0
}
