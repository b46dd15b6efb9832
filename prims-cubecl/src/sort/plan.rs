//! Which way keys are sorted, and in what shapes.

use crate::limits::{Tuning, knob};
use crate::tile::{BANKS, Cube, DIGIT_BITS, DIGITS, rank_words};

/// Rows up to this length are ranked by comparing every pair.
const TINY_ROW: usize = 32;

/// Up to this many sorted runs are merged by searching them all.
const MOST_RUNS: usize = 32;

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

    /// The digit values of the finish's passes over crowded keys.
    pub fn pass_digits(&self) -> u32 {
        self.cube.units.min(DIGITS).min(self.cells * 16 / self.cube.units)
    }

    /// The cells that one unit of the finish scans: an odd number, to spread them over the banks.
    /// The cells past the keys' own take padding.
    pub fn cells_a_unit(&self) -> u32 {
        (self.cells / self.cube.units + 1) | 1
    }

    /// The shapes that have at most `items` items a unit, largest first, and that fit the device.
    fn fit(self, tuning: &Tuning, bytes: impl Fn(&Self) -> usize) -> Self {
        let shapes = (1..=self.items).rev().map(|items| Self { items, ..self });
        let fits = |shape: &Self| bytes(shape) + 256 <= tuning.limits.shared_bytes;
        shapes.into_iter().find(fits).unwrap_or(Self { items: 1, ..self })
    }

    fn item_bytes(&self) -> usize {
        self.job.key_width.max(4) + 4 * self.job.cargo.words()
    }

    /// The shape that sorts up to `units * items` keys on chip.
    fn finish(tuning: &Tuning, job: Job, units: usize, items: usize) -> Self {
        let cube = tuning.limits.cube(units);
        let items = (units * items / cube.units as usize).min(18) as u32;
        let most_cells = (tuning.limits.shared_bytes / 16) as u32;
        let cells = 1 << (cube.units * items * knob("CELLS", 1) as u32).min(most_cells).ilog2();
        Self { job, cube, items, cells }.fit(tuning, |shape| {
            let origins = if job.stable { 4 } else { 0 };
            shape.len() as usize * (shape.item_bytes() + origins)
                + 4 * (shape.cells_a_unit() * cube.units) as usize
                + 2 * cube.scan_bytes(4)
        })
    }

    /// The largest finish. It has room for a 65,536th of 2^28 uniform keys, and their spread.
    pub fn large(tuning: &Tuning, job: Job) -> Self {
        let units =
            if job.stable || job.key_width == 8 { knob("FIN_US", 512) } else { knob("FIN_U", 512) };
        Self::finish(tuning, job, tuning.size(units, 32), tuning.size(4608 / units, 3))
    }

    /// The finish for short segments.
    pub fn small(tuning: &Tuning, job: Job) -> Self {
        Self::finish(tuning, job, tuning.size(64, 32), tuning.size(4, 1))
    }

    fn medium(tuning: &Tuning, job: Job) -> Self {
        Self::finish(tuning, job, tuning.size(256, 32), tuning.size(4, 2))
    }

    /// The tile of a scatter. It has a unit for each digit.
    pub fn tile(tuning: &Tuning, job: Job) -> Self {
        let roomy = tuning.limits.shared_bytes >= 96 << 10;
        let (units, items) = match (job.stable, job.key_width) {
            (false, 8) => (knob("SC_U8", 512), knob("SC_I8", 12)),
            (false, _) => (knob("SC_U", 512), knob("SC_I", 16)),
            (true, 8) => (knob("SC_US8", 256), knob("SC_IS8", 16)),
            (true, _) => (knob("SC_US", 256), knob("SC_IS", 20)),
        };
        let cube = tuning.limits.cube(tuning.size(if roomy { units } else { 256 }, 256));
        let items = tuning.size(items / job.cargo.words().div_ceil(2).max(1), 1) as u32;
        Self { job, cube, items, cells: 0 }.fit(tuning, |shape| {
            shape.len() as usize * shape.item_bytes()
                + 4 * (shape.scatter_counters(tuning) + DIGITS) as usize
                + 2 * cube.scan_bytes(4)
        })
    }

    fn scatter_counters(&self, tuning: &Tuning) -> u32 {
        if self.job.stable {
            rank_words(1 << digit_bits(tuning, self.job), self.cube)
        } else {
            DIGITS + BANKS
        }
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
        runs if runs <= tuning.size(knob("RUNS", MOST_RUNS), 6) => Strategy::Runs(large),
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
