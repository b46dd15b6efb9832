//! Which way keys are sorted, and in what shapes.

use crate::limits::Tuning;
use crate::tile::{BANKS, Cube, DIGIT_BITS, DIGITS, TEAM, rank_words};

/// Rows up to this length are ranked by comparing every pair.
const TINY_ROW: usize = 32;

/// Up to this many sorted runs are merged, and not split.
const MOST_RUNS: usize = 32;

/// The tickets on each side of its own that a unit of the finish reads: an even number.
pub(super) const HALO: usize = 6;

/// What travels with the keys through a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Cargo {
    None,
    /// Values of this many words.
    Moved(usize),
    /// Positions, which the kernel makes.
    Indices,
}

impl Cargo {
    pub fn words(self) -> usize {
        match self {
            Self::None => 0,
            Self::Moved(words) => words,
            Self::Indices => 1,
        }
    }
}

/// What kernels know of the job when they are compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Job {
    pub key_width: usize,
    pub float: bool,
    pub cargo: Cargo,
    /// Whether keys that tie can be told apart. If not, no pass need keep their order.
    pub stable: bool,
}

/// A kernel that holds `items` keys in each unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    pub job: Job,
    pub cube: Cube,
    pub items: u32,
    /// The cells into which the finish splits its keys.
    pub cells: u32,
}

impl Shape {
    pub fn len(&self) -> u32 {
        self.cube.units * self.items
    }

    pub fn moves_values(&self) -> bool {
        self.job.cargo != Cargo::None
    }

    /// How far apart in a scatter's tile one unit's keys are.
    pub fn step(&self) -> u32 {
        if self.job.stable { TEAM } else { self.cube.units }
    }

    /// The digit values of the finish's passes over crowded keys.
    pub fn pass_digits(&self) -> u32 {
        self.cube.units.min(DIGITS).min(self.cells * 16 / self.cube.units)
    }

    /// Whether the finish sorts keys' places, and not the keys themselves.
    pub fn sorts_places(&self) -> bool {
        self.job.stable || self.job.key_width == 8
    }

    /// The bits of a ticket that hold a place. No place sets them all.
    pub fn place_bits(&self) -> u32 {
        if self.sorts_places() { self.len().ilog2() + 1 } else { 0 }
    }

    /// The cells that one unit of the finish scans: an odd number, to spread them over the banks.
    pub fn cells_a_unit(&self) -> u32 {
        (self.cells + 2 * BANKS).div_ceil(self.cube.units) | 1
    }

    /// The first of the cells that take padding. No unit scans both these and the keys' own.
    pub fn spare_cell(&self) -> u32 {
        self.cells.next_multiple_of(self.cells_a_unit())
    }

    /// The counters of the finish, which later hold the values.
    pub fn finish_words(&self) -> u32 {
        (self.cells_a_unit() * self.cube.units).max(self.value_words())
    }

    /// The same for a scatter.
    pub fn scatter_words(&self, digits: u32) -> u32 {
        let counters = if self.job.stable { rank_words(digits, self.cube) } else { digits + BANKS };
        counters.max(self.value_words())
    }

    fn value_words(&self) -> u32 {
        self.len() * self.job.cargo.words() as u32
    }

    fn code_words(&self) -> u32 {
        self.len() * self.job.key_width.div_ceil(4) as u32
    }

    /// This shape, with as many `step`s fewer items as its `words` of shared memory need to fit.
    fn fit(self, tuning: &Tuning, step: usize, words: impl Fn(&Self) -> u32) -> Self {
        let room = tuning.limits.shared_bytes - 3 * self.cube.scan_bytes(4) - 256;
        let mut shapes = (1..=self.items).rev().step_by(step).map(|items| Self { items, ..self });
        shapes.find(|shape| 4 * words(shape) as usize <= room).expect("16 KiB hold the least shape")
    }

    /// The shape that sorts up to `units * items` keys on chip. `items` is even.
    fn finish(tuning: &Tuning, job: Job, units: usize, items: usize) -> Self {
        let cube = tuning.limits.cube(units);
        let most_cells = (tuning.limits.shared_bytes / 16) as u32;
        let cells = 1 << ((units * items) as u32).min(most_cells).ilog2();
        Self { job, cube, items: items as u32, cells }.fit(tuning, 2, |shape| {
            let codes = if shape.sorts_places() { shape.code_words() } else { 0 };
            shape.len() + codes + shape.finish_words()
        })
    }

    /// The largest finish. It has room for a 65,536th of 2^28 uniform keys, and their spread.
    pub fn large(tuning: &Tuning, job: Job) -> Self {
        Self::finish(tuning, job, tuning.size(256, 32), tuning.size(18, 4))
    }

    /// The finish for short segments.
    pub fn small(tuning: &Tuning, job: Job) -> Self {
        Self::finish(tuning, job, tuning.size(64, 32), tuning.size(4, 2))
    }

    fn medium(tuning: &Tuning, job: Job) -> Self {
        Self::finish(tuning, job, tuning.size(128, 32), tuning.size(10, 2))
    }

    /// The tile of a scatter, with a unit for each digit or more. Longer tiles write longer runs,
    /// which gains more than a second cube on the multiprocessor would.
    pub fn tile(tuning: &Tuning, job: Job) -> Self {
        let len = match (job.stable, job.key_width) {
            (false, 8) => 12 << 10,
            (false, _) => 20 << 10,
            (true, 8) => 8 << 10,
            (true, _) => 16 << 10,
        };
        let units = if tuning.limits.shared_bytes >= 96 << 10 { 512 } else { 256 };
        let cube = tuning.limits.cube(tuning.size(units, 256));
        let items = tuning.size(len / units / job.cargo.words().div_ceil(2).max(1), 1) as u32;
        let digits = 1 << digit_bits(tuning, job);
        // Words for each digit: offsets, a refill's starts, and a count's two in the same kernel.
        let rows = if tuning.limits.device_fence { 4 } else { 2 };
        Self { job, cube, items, cells: 0 }.fit(tuning, 1, |shape| {
            shape.code_words() + shape.scatter_words(digits) + rows * digits
        })
    }
}

/// The bits of one level. The counters of a stable rank of 8 bits would fill a small shared memory.
pub(super) fn digit_bits(tuning: &Tuning, job: Job) -> u32 {
    if job.stable && tuning.limits.shared_bytes < 48 << 10 { DIGIT_BITS - 2 } else { DIGIT_BITS }
}

/// How rows of equal length are sorted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Strategy {
    /// Each key counts the keys of its row that come before it.
    Compare,
    /// One cube sorts each row in shared memory.
    OnChip(Shape),
    /// Cubes sort runs of the one row, and each key then finds its place in every run.
    Runs(Shape),
    /// The keys are counted by value, and the output is filled from the counts.
    Fill,
    /// Scatters by leading digits, until the parts fit on chip.
    TopDown,
}

pub(super) fn strategy(tuning: &Tuning, job: Job, rows: usize, row_len: usize) -> Strategy {
    let large = Shape::large(tuning, job);
    let fits = |shape: &Shape| row_len <= shape.len() as usize;
    if rows > 1 {
        if row_len <= tuning.size(TINY_ROW, 8) {
            return Strategy::Compare;
        }
        let shapes = [Shape::small(tuning, job), Shape::medium(tuning, job), large];
        return shapes.into_iter().find(fits).map_or(Strategy::TopDown, Strategy::OnChip);
    }
    match row_len.div_ceil(large.len() as usize) {
        ..=1 => Strategy::OnChip(large),
        _ if job.key_width <= 2 && !job.stable => Strategy::Fill,
        runs if runs <= tuning.size(MOST_RUNS, 6) => Strategy::Runs(large),
        _ => Strategy::TopDown,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;

    #[test]
    fn the_strategy_follows_size_and_key_width() {
        let tuning = Tuning::new(Limits::HOPPER);
        let keys = |key_width| Job { key_width, float: false, cargo: Cargo::None, stable: false };
        assert!(matches!(strategy(&tuning, keys(4), 1, 4096), Strategy::OnChip(_)));
        assert!(matches!(strategy(&tuning, keys(4), 1, 1 << 16), Strategy::Runs(_)));
        assert_eq!(strategy(&tuning, keys(4), 1, 1 << 20), Strategy::TopDown);
        assert_eq!(strategy(&tuning, keys(2), 1, 1 << 20), Strategy::Fill);
        assert_eq!(strategy(&tuning, keys(4), 1 << 20, 8), Strategy::Compare);
    }
}
