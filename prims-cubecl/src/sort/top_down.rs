//! Queueing a top-down sort. The host queues as many levels as any keys could need, and each launch
//! finds in the lists how much work these keys have left for it.

use super::count::{self, GUESSED, READS_OUTPUT, RECOUNT, WRITES_OUTPUT};
use super::finish::{RangesLaunch, Source};
use super::lists::*;
use super::plan::{Cargo, Job, Shape, digit_bits};
use super::sweep::{Route, Store};
use super::{Sort, scatter, seed, split};
use crate::call::Call;
use crate::fill;
use crate::launch::launch;
use crate::limits::{Limits, Tuning};
use crate::region::Region;
use crate::tile::{Phase, with_register};
use prims_core::{Result, Rows};

/// The rounds of resident cubes into which the first level's count, and each later one, is cut.
const STRIPE_WAVES: [usize; 2] = [1, 4];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Plan {
    pub tile: Shape,
    pub digit_bits: u32,
    /// The longest range that the finish takes.
    pub part_len: u32,
}

impl Plan {
    fn new(tuning: &Tuning, job: Job) -> Self {
        let tile = Shape::tile(tuning, job);
        let part_len = Shape::large(tuning, job).len();
        Self { tile, digit_bits: digit_bits(tuning, job), part_len }
    }

    /// About how many cubes run at once, with the registers that they take.
    fn resident(&self, limits: &Limits) -> usize {
        limits.resident(self.tile.cube, 0).div_ceil(2)
    }

    pub fn digits(&self) -> u32 {
        1 << self.digit_bits
    }

    fn carrying(mut self, cargo: Cargo) -> Self {
        self.tile.job.cargo = cargo;
        self
    }
}

/// The most that the lists can hold, whatever the keys.
#[derive(Clone, Copy, Debug)]
struct Capacity {
    levels: u32,
    /// The tiles of a stripe, on the first level and on the others.
    stripe_tiles: [usize; 2],
    segments: usize,
    stripes: usize,
    tiles: usize,
    parts: usize,
}

impl Capacity {
    /// For `len` keys in at most `roots` segments, with `bits` bits to compare.
    fn new(
        tuning: &Tuning,
        plan: &Plan,
        len: usize,
        roots: usize,
        bits: u32,
        in_place: bool,
    ) -> Self {
        // The last level writes the output, and in place the first must not.
        let levels =
            bits.div_ceil(plan.digit_bits).max(1).next_multiple_of(1 + u32::from(in_place));
        let (long, whole_tiles) = (len / plan.part_len as usize, len / plan.tile.len() as usize);
        let at_level =
            |level: u32| long.min(roots.saturating_mul(1 << (level * plan.digit_bits).min(32)));
        let segments = at_level(levels - 1);
        let resident = plan.resident(&tuning.limits);
        let stripe_tiles =
            STRIPE_WAVES.map(|waves| tuning.size(whole_tiles / (waves * resident) + 1, 2));
        // A part's parent block of digits is too long for one, and blocks nest `digit_bits` deep.
        let parts_of = |level| {
            let splits = at_level(level);
            (splits << plan.digit_bits).min(plan.digit_bits as usize * long + splits)
        };
        Self {
            levels,
            stripe_tiles,
            segments,
            stripes: whole_tiles / stripe_tiles[1] + segments,
            tiles: whole_tiles + segments,
            parts: (0..levels).map(parts_of).sum(),
        }
    }

    /// The words of one level's segments and stripes. Levels take turns with two such lists.
    fn level_words(&self) -> usize {
        self.segments * SEGMENT_WORDS as usize + self.stripes
    }

    /// Where the tiles, their rows, the stripes' rows and the parts start, and where those end.
    fn tables(&self, plan: &Plan) -> [usize; 5] {
        let digits = plan.digits() as usize;
        let mut end = HEADER_WORDS as usize + 2 * self.level_words();
        // The row before the first tile's is read, though not used.
        [
            0,
            self.tiles * TILE_WORDS as usize + digits,
            self.tiles * digits,
            self.stripes * digits,
            2 * self.parts,
        ]
        .map(|words| {
            end = (end + words).next_multiple_of(32);
            end
        })
    }
}

/// A top-down sort whose scratch is allocated.
pub(super) struct TopDown<'a> {
    sort: &'a Sort,
    plan: Plan,
    capacity: Capacity,
    lists: Region,
    /// None if no segment can be too long for the finish.
    spare: Option<Store>,
}

impl<'a> TopDown<'a> {
    pub fn rows(call: &mut Call, sort: &'a Sort, rows: Rows) -> Result<()> {
        let this = Self::new(call, sort, rows.count * rows.len, rows.count, 0)?;
        let guesses =
            rows.count == 1 && rows.len >= call.tuning().size(call.tuning().guess_from, 2000);
        let (keys, plan) = (&sort.route.from.keys, this.plan.carrying(Cargo::None));
        with_register!(keys.width, W => {
            launch!(call, seed::seed_rows<W>, 1, plan.tile.cube,
                call.items(keys), call.atomics(&this.lists), sort.codec(), this.level(0),
                rows.count as u32, rows.len as u32, rows.stride as u32, sort.top(), u32::from(guesses), plan);
        });
        this.split_and_finish(call, guesses);
        Ok(())
    }

    pub fn ragged(call: &mut Call, sort: &'a Sort, offsets: &Region) -> Result<()> {
        let (len, segments) = (sort.route.from.keys.len, offsets.len - 1);
        let (small, large) =
            (Shape::small(call.tuning(), sort.job), Shape::large(call.tuning(), sort.job));
        let given_parts = segments.min(len / small.len() as usize);
        let this = Self::new(call, sort, len, segments, given_parts)?;
        let verdict = call.state.offsets_verdict.take().map_or_else(|| call.cleared(1), Ok)?;
        let verdict = call.state.offsets_verdict.insert(verdict).clone();

        let (lists, cube) = (&this.lists, this.plan.tile.cube);
        let (cubes, parts) =
            (offsets.len.div_ceil(cube.units as usize), this.tables_at()[3] as u32);
        fill::words(call, &lists.part(0..HEADER_WORDS as usize), 0);
        launch!(
            call,
            seed::check_offsets,
            cubes,
            cube,
            call.items(offsets),
            call.atomics(lists),
            call.atomics(&verdict),
            offsets.len as u32,
            len as u32
        );
        launch!(
            call,
            seed::seed_offsets,
            cubes,
            cube,
            call.items(offsets),
            call.atomics(lists),
            this.level(0),
            parts,
            segments as u32,
            small.len(),
            sort.top(),
            this.plan.carrying(Cargo::None)
        );
        let ranges =
            RangesLaunch::new(call.items(lists), call.items(offsets), segments as u32, 0, 0, 0, 0);
        sort.finish(call, &sort.route, ranges, Source::Offsets, small, segments);
        sort.finish(
            call,
            &sort.route,
            this.parts(call, GIVEN_PART_COUNT),
            Source::Parts,
            large,
            given_parts,
        );
        this.split_and_finish(call, false);
        Ok(())
    }

    fn new(
        call: &mut Call,
        sort: &'a Sort,
        len: usize,
        roots: usize,
        given_parts: usize,
    ) -> Result<Self> {
        let (plan, route) = (Plan::new(call.tuning(), sort.job), &sort.route);
        let in_place = route.keys_in_place || route.values_in_place;
        let mut capacity =
            Capacity::new(call.tuning(), &plan, len, roots, sort.mask.count_ones(), in_place);
        capacity.parts = capacity.parts.max(given_parts);
        let lists = call.scratch(capacity.tables(&plan)[4], 4)?;
        let spare = (capacity.segments > 0).then(|| route.to.spare(call)).transpose()?;
        Ok(Self { sort, plan, capacity, lists, spare })
    }

    fn split_and_finish(&self, call: &Call, guesses: bool) {
        let Some(spare) = &self.spare else { return };
        let (sort, levels) = (self.sort, self.capacity.levels);
        let (mut from, output) = (&sort.route.from, &sort.route.to);
        for level in 0..levels {
            let (to, mut flags) = match ((levels - level) % 2 == 1, level) {
                (true, _) => (output, WRITES_OUTPUT),
                (false, 0) => (spare, 0),
                (false, _) => (spare, READS_OUTPUT),
            };
            if level == 0 && guesses {
                self.count(call, &from.keys, level, flags | GUESSED);
                flags |= RECOUNT;
            }
            let route = Route::between(from, to);
            if call.limits().device_fence {
                self.split(call, &route, level, flags);
            } else {
                self.count(call, &from.keys, level, flags);
                self.scatter(call, &route, level, flags);
            }
            from = to;
        }
        let (route, parts) = (Route::between(spare, output), self.parts(call, PART_COUNT));
        let likely_parts = 2 * output.keys.len / self.plan.part_len as usize;
        sort.finish(
            call,
            &route,
            parts,
            Source::Parts,
            Shape::large(call.tuning(), sort.job),
            likely_parts,
        );
    }

    fn count(&self, call: &Call, keys: &Region, level: u32, flags: u32) {
        let plan = self.plan.carrying(Cargo::None);
        let resident = plan.resident(call.limits());
        for &phase in call.phases() {
            let tasks =
                if phase == Phase::Finish { self.capacity.segments } else { self.capacity.stripes };
            with_register!(keys.width, W => {
                launch!(call, count::count<W>, tasks.min(2 * resident), plan.tile.cube,
                    call.items(keys), call.atomics(&self.lists), self.sort.codec(),
                    self.level(level), self.level(level + 1), self.tables(), flags, plan, phase);
            });
        }
    }

    fn split(&self, call: &Call, route: &Route, level: u32, flags: u32) {
        let plan = self.plan.carrying(route.cargo());
        let cubes = plan.resident(call.limits()).min(self.capacity.tiles);
        let polls: u32 = if call.tuning().silent_tiles { 1 } else { 1 << 14 };
        with_register!(route.from.keys.width, W => {
            launch!(call, split::split<W>, cubes, plan.tile.cube,
                route.argument(call), call.atomics(&self.lists), self.sort.codec(),
                self.level(level), self.level(level + 1), self.tables(), flags, polls, plan);
        });
    }

    fn scatter(&self, call: &Call, route: &Route, level: u32, flags: u32) {
        let plan = self.plan.carrying(route.cargo());
        let (limits, tiles) = (call.limits(), self.capacity.tiles);
        let turns = call.tuning().size(limits.rounds / 128, 3);
        let cubes = limits.resident(plan.tile.cube, 0).clamp(tiles.div_ceil(turns), tiles);
        with_register!(route.from.keys.width, W => {
            launch!(call, scatter::scatter<W>, cubes, plan.tile.cube,
                route.argument(call), call.atomics(&self.lists), self.sort.codec(),
                self.level(level), self.tables(), flags, turns as u32, plan);
        });
    }

    fn level(&self, level: u32) -> LevelLaunch {
        let capacity = &self.capacity;
        let segments = HEADER_WORDS + level % 2 * capacity.level_words() as u32;
        let stripes = segments + capacity.segments as u32 * SEGMENT_WORDS;
        let stripe_tiles = capacity.stripe_tiles[usize::from(level > 0)] as u32;
        LevelLaunch::new(LEVEL_COUNTS + COUNTS_A_LEVEL * level, segments, stripes, stripe_tiles)
    }

    fn tables_at(&self) -> [usize; 5] {
        self.capacity.tables(&self.plan)
    }

    fn tables(&self) -> TablesLaunch {
        let [tiles, tile_rows, stripe_rows, parts, _] = self.tables_at().map(|at| at as u32);
        TablesLaunch::new(tiles, tile_rows, stripe_rows, parts)
    }

    fn parts(&self, call: &Call, count_at: u32) -> RangesLaunch {
        let (lists, unused) = (call.items(&self.lists), call.items(&call.placeholder()));
        RangesLaunch::new(lists, unused, count_at, self.tables_at()[3] as u32, 0, 0, 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lists_take_under_a_quarter_of_the_data_and_16_mib() {
        let tuning = Tuning::new(Limits::HOPPER);
        for (key_width, value_width) in [(1, 1), (2, 1), (4, 0), (4, 4), (8, 0), (8, 16)] {
            let cargo = if value_width == 0 {
                Cargo::None
            } else {
                Cargo::Moved(usize::div_ceil(value_width, 4))
            };
            let plan =
                Plan::new(&tuning, Job { key_width, float: false, cargo, stable: value_width > 0 });
            for len in [1 << 18, 1 << 24, 1 << 31] {
                let capacity = Capacity::new(&tuning, &plan, len, 1, 8 * key_width as u32, true);
                let allowed = len * (key_width + value_width) / 4 + (16 << 20);
                assert!(4 * capacity.tables(&plan)[4] <= allowed, "{len} keys of {key_width}");
            }
        }
    }
}
