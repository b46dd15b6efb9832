//! Placing a sample in its bin, by the numbers that `rule` prepared.

use super::guess::{Guess, mantissa_base};
use super::plan::Plan;
use super::rule::Kind;
use crate::tile::*;
use cubecl::prelude::*;

/// A bin past any window, even with a channel's base added.
pub(super) const DROPPED: u32 = 1 << 30;

#[derive(CubeLaunch, CubeType)]
pub(super) struct Binning<W: Register> {
    table: Items,
    pub bins: u32,
    shift: u32,
    low: W,
    reach: W,
    whole: W,
    fraction_high: W,
    fraction_low: W,
}

#[cube]
impl<W: Register> Binning<W> {
    /// A copy of the table in shared memory, if the plan has room for one. A barrier must follow.
    pub fn near_table(&self, #[comptime] plan: Plan) -> Shared<[W]> {
        let mut near = Shared::<[W]>::new_slice(comptime!(plan.near_table.max(1)));
        if comptime!(plan.near_table > 0) {
            let len = self.bins + plan.guide_cells;
            for index in range_stepped(UNIT_POS_X, len, plan.cube.units) {
                near[index as usize] = self.table.get::<W>(index);
            }
        }
        near
    }

    pub fn bin_of(&self, sample: W, near: &Shared<[W]>, #[comptime] plan: Plan) -> u32 {
        let wide = widen::<W>(sample, plan.element);
        let offset = ordered::<W>(wide, comptime!(plan.element.wide())) - self.low;
        let counted = offset <= self.reach;
        match comptime!(plan.kind) {
            Kind::Bits => u32::cast_from(ordered::<W>(sample, plan.element) ^ self.low),
            Kind::Shift => {
                select(counted, u32::cast_from(offset >> W::cast_from(self.shift)), DROPPED)
            }
            Kind::Scale => select(counted, u32::cast_from(self.scaled(offset)), DROPPED),
            Kind::Modulo => {
                let multiple = u32::cast_from(self.scaled(offset)) * self.bins;
                let bin = u32::cast_from(offset) - multiple + self.shift;
                min(bin, bin - self.bins)
            }
            Kind::Guess(Guess::Mantissa) => self.by_mantissa(wide, offset, plan),
            Kind::Guess(Guess::Table) => select(counted, self.by_table(wide, offset), DROPPED),
            Kind::Guess(Guess::Steps) => {
                select(counted, self.by_steps(wide, offset, plan), DROPPED)
            }
            Kind::Search => {
                select(counted, self.search(min(offset, self.reach), near, plan), DROPPED)
            }
        }
    }

    fn scaled(&self, offset: W) -> W {
        let middle = offset * self.fraction_high;
        let carry = middle + high_product::<W>(offset, self.fraction_low) < middle;
        offset * self.whole + high_product::<W>(offset, self.fraction_high) + W::cast_from(carry)
    }

    /// The place of a float among the bins, by arithmetic that may be a little off.
    fn place(&self, wide: W) -> W::Float {
        let (origin, scale) =
            (W::Float::reinterpret(self.whole), W::Float::reinterpret(self.fraction_high));
        (W::Float::reinterpret(wide) - origin) * scale
    }

    /// Adding a large number leaves the place in the mantissa, with `shift` bits of fraction.
    fn by_mantissa(&self, wide: W, offset: W, #[comptime] plan: Plan) -> u32 {
        let (base, shift) =
            (constant::<W>(comptime!(mantissa_base(W::WIDE))), W::cast_from(self.shift));
        let fixed =
            W::reinterpret(self.place(wide) + W::Float::reinterpret(self.fraction_low)) - base;
        let (near, counted) = (fixed >> shift, offset <= self.reach);
        let mut bin = select(near < W::cast_from(self.bins), u32::cast_from(near), DROPPED);
        if fixed & ((W::new(1) << shift) - W::new(1)) <= (self.fraction_low - base) * W::new(2) {
            bin = min(bin, self.bins - 1);
            bin = select(counted, bin - u32::cast_from(offset < self.table.get::<W>(bin)), DROPPED);
        }
        if comptime!(plan.cube.keeps_infinities()) { bin } else { select(counted, bin, DROPPED) }
    }

    fn by_table(&self, wide: W, offset: W) -> u32 {
        let (place, margin) = (self.place(wide), W::Float::reinterpret(self.fraction_low));
        let bin = min(u32::cast_from(i32::cast_from(place + margin)), self.bins - 1);
        // With no branch, loads overlap. Most read the first edge, which no sample is below.
        let close = place - W::Float::cast_from(bin) <= margin;
        bin - u32::cast_from(offset < self.table.get::<W>(select(close, bin, 0u32)))
    }

    fn by_steps(&self, wide: W, offset: W, #[comptime] plan: Plan) -> u32 {
        let (origin, step) =
            (W::Float::reinterpret(self.whole), W::Float::reinterpret(self.fraction_low));
        let nearest = i32::cast_from(self.place(wide) + W::Float::new(0.5f32));
        let bin = min(u32::cast_from(nearest), self.bins - 1);
        let edge = W::reinterpret(origin + W::Float::cast_from(bin) * step);
        // An edge at zero starts at -0.
        let lowest = select(
            edge == W::new(0),
            constant::<W>(comptime!(plan.element.wide().top_bit())),
            edge,
        );
        bin - u32::cast_from(
            offset < ordered::<W>(lowest, comptime!(plan.element.wide())) - self.low,
        )
    }

    fn search(&self, offset: W, near: &Shared<[W]>, #[comptime] plan: Plan) -> u32 {
        let cell = u32::cast_from(offset >> W::cast_from(self.shift));
        let guide = u32::cast_from(self.entry(self.bins + cell, near, plan));
        let (mut bin, mut step) = (guide & 0xff_ffff, 1u32 << (guide >> 24) >> 1u32);
        while step > 0 {
            let further = min(bin + step, self.bins - 1);
            bin = select(self.entry(further, near, plan) <= offset, further, bin);
            step /= 2;
        }
        bin
    }

    fn entry(&self, index: u32, near: &Shared<[W]>, #[comptime] plan: Plan) -> W {
        if comptime!(plan.near_table > 0) {
            near[index as usize]
        } else {
            self.table.get::<W>(index)
        }
    }
}
