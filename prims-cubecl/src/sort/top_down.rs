//! Queueing a top-down sort. The host queues as many levels as any keys could need, and each launch
//! finds in the lists how much work these keys have left for it.

use super::bottom_up::PassesLaunch;
use super::forecast::forecast;
use super::count::{self, GUESSED, READS_OUTPUT, RECOUNT, WRITES_OUTPUT};
use super::finish::{RangesLaunch, Source};
use super::lists::*;
use super::plan::{Cargo, Job, Shape, digit_bits, most_passes};
use super::sweep::{Route, Store};
use super::{Sort, scatter, seed, split};
use crate::call::Call;
use crate::fill;
use crate::launch::launch;
use crate::limits::{Limits, Tuning, knob};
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
    /// The bottom-up passes that kernels are ready for, if any.
    pub most_passes: u32,
    /// The statuses that a look-back loads at a time.
    pub status_batch: u32,
    pub silent_tiles: bool,
}

impl Plan {
    fn new(tuning: &Tuning, job: Job) -> Self {
        let tile = Shape::tile(tuning, job);
        let part_len = Shape::large(tuning, job).len();
        Self { tile, digit_bits: digit_bits(tuning, job), part_len, most_passes: most_passes(tuning, job), status_batch: tuning.size(knob("LB", 16), 2) as u32, silent_tiles: tuning.silent_tiles }
    }

    /// Whether a scatter may have to keep the keys' order.
    pub fn ranks(&self) -> bool {
        self.tile.job.stable || self.most_passes > 0
    }

    /// The length of tiles that share `len` keys evenly among the multiprocessors.
    fn tile_len(&self, limits: &Limits, len: usize) -> usize {
        let tiles = len.div_ceil(self.tile.len() as usize).max(1).next_multiple_of(limits.processors);
        if knob("EVEN", 1) == 0 { return self.tile.len() as usize }
        len.div_ceil(tiles).max(knob("MINT", 1)).next_multiple_of(self.tile.grain() as usize)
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
    tile_len: usize,
    /// The tiles of a stripe, on the first level and on the others.
    stripe_tiles: [usize; 2],
    segments: usize,
    stripes: usize,
    tiles: usize,
    parts: usize,
    long_parts: usize,
    /// The rows of statuses for bottom-up passes.
    statuses: usize,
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
        let tile_len = plan.tile_len(&tuning.limits, len);
        let (long, whole_tiles) = (len / plan.part_len as usize, len / tile_len);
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
            tile_len,
            stripe_tiles,
            segments,
            stripes: whole_tiles / stripe_tiles[1] + segments,
            tiles: whole_tiles + segments,
            parts: (0..levels).map(parts_of).sum(),
            long_parts: long,
            statuses: plan.most_passes as usize * (whole_tiles + 2),
        }
    }

    /// The words of one level's segments and stripes. Levels take turns with two such lists.
    fn level_words(&self) -> usize {
        self.segments * SEGMENT_WORDS as usize + self.stripes
    }

    /// Where the tables are. Statuses take the place of the tiles' rows.
    fn layout(&self, plan: &Plan) -> Layout {
        let digits = plan.digits() as usize;
        let mut end = HEADER_WORDS as usize + 2 * self.level_words();
        let mut take = |words: usize| {
            let start = end.next_multiple_of(32);
            end = start + words;
            start as u32
        };
        Layout {
            // The row before the first tile's is read, though not used.
            tiles: take(self.tiles * TILE_WORDS as usize + digits),
            tile_rows: take(self.tiles.max(self.statuses) * digits),
            stripe_rows: take(self.stripes * digits),
            parts: take(2 * self.parts),
            long_parts: take(2 * self.long_parts),
            totals: take(plan.most_passes as usize * digits),
            words: end,
        }
    }
}

/// Where each table starts in the lists, and how long those are.
#[derive(Clone, Copy, Debug)]
struct Layout {
    tiles: u32,
    tile_rows: u32,
    stripe_rows: u32,
    parts: u32,
    long_parts: u32,
    totals: u32,
    words: usize,
}

/// A top-down sort whose scratch is allocated.
pub(super) struct TopDown<'a> {
    sort: &'a Sort,
    plan: Plan,
    capacity: Capacity,
    layout: Layout,
    /// The finish for parts that are too long for the usual one, if it is worth its launch.
    huge: Option<Shape>,
    /// The length of a row that may be sorted by bottom-up passes instead.
    row_for_passes: Option<usize>,
    /// How often a cube asks for what another is to publish, before it does without.
    polls: u32,
    lists: Region,
    /// None if no segment can be too long for the finish.
    spare: Option<Store>,
}

impl<'a> TopDown<'a> {
    pub fn rows(call: &mut Call, sort: &'a Sort, rows: Rows) -> Result<()> {
        let mut this = Self::new(call, sort, rows.count * rows.len, rows.count, 0)?;
        let levels = this.capacity.levels;
        let may_turn = rows.count == 1 && (3..=this.plan.most_passes).contains(&levels);
        this.row_for_passes = may_turn.then_some(rows.len);
        let forecast = forecast(&this.plan, rows.len, this.longest_part(), levels);
        let guesses =
            rows.count == 1 && rows.len >= call.tuning().size(call.tuning().guess_from << knob("GF", 0), 2000);
        let (keys, plan) = (&sort.route.from.keys, this.plan.carrying(Cargo::None));
        with_register!(keys.width, W => {
            launch!(call, seed::seed_rows<W>, 1, plan.tile.cube,
                call.items(keys), call.atomics(&this.lists), sort.codec(), this.level(0), this.passes(0), forecast,
                rows.count as u32, rows.len as u32, rows.stride as u32, u32::from(guesses), plan);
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
            (offsets.len.div_ceil(cube.units as usize), this.layout.parts);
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
            this.parts(call, GIVEN_PART_COUNT, parts),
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
        let layout = capacity.layout(&plan);
        let lists = call.scratch(layout.words, 4)?;
        // Uniform keys that one level splits into usual parts are bound by the launches.
        let one_level = len < plan.part_len as usize * plan.digits() as usize * 15 / 16;
        let huge = Shape::huge(call.tuning(), sort.job).filter(|_| !one_level || call.tuning().small_tiles);
        let polls = if call.tuning().silent_tiles { 1 } else { 1 << 14 };
        let spare = (capacity.segments > 0).then(|| route.to.spare(call)).transpose()?;
        Ok(Self { sort, plan, capacity, layout, huge, row_for_passes: None, polls, lists, spare })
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
        let route = Route::between(spare, output);
        let parts = self.parts(call, PART_COUNT, self.layout.parts);
        let likely_parts = 2 * output.keys.len / self.plan.part_len as usize;
        sort.finish(
            call,
            &route,
            parts,
            Source::Parts,
            Shape::large(call.tuning(), sort.job),
            likely_parts,
        );
        if let Some(huge) = self.huge {
            let parts = self.parts(call, LONG_PART_COUNT, self.layout.long_parts);
            sort.finish(call, &route, parts, Source::Parts, huge, self.capacity.long_parts);
        }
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
                    self.level(level), self.level(level + 1), self.tables(), self.passes(level), flags, plan, phase);
            });
        }
    }

    fn split(&self, call: &Call, route: &Route, level: u32, flags: u32) {
        let plan = self.plan.carrying(route.cargo());
        let cubes = plan.resident(call.limits()).min(self.capacity.tiles);
        with_register!(route.from.keys.width, W => {
            launch!(call, split::split<W>, cubes, plan.tile.cube,
                route.argument(call), call.atomics(&self.lists), self.sort.codec(),
                self.level(level), self.level(level + 1), self.tables(), self.passes(level), flags, self.polls, plan);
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
                self.level(level), self.tables(), self.passes(level), flags, turns as u32, plan);
        });
    }

    fn level(&self, level: u32) -> LevelLaunch {
        let capacity = &self.capacity;
        let segments = HEADER_WORDS + level % 2 * capacity.level_words() as u32;
        let stripes = segments + capacity.segments as u32 * SEGMENT_WORDS;
        let stripe_tiles = capacity.stripe_tiles[usize::from(level > 0)] as u32;
        LevelLaunch::new(LEVEL_COUNTS + COUNTS_A_LEVEL * level, segments, stripes, stripe_tiles, capacity.tile_len as u32)
    }

    fn longest_part(&self) -> u32 {
        self.huge.map_or(self.plan.part_len, |huge| huge.len())
    }

    fn tables(&self) -> TablesLaunch {
        let Layout { tiles, tile_rows, stripe_rows, parts, long_parts, .. } = self.layout;
        TablesLaunch::new(tiles, tile_rows, stripe_rows, parts, long_parts, self.longest_part())
    }

    fn passes(&self, current: u32) -> PassesLaunch {
        let (count, len) = self.row_for_passes.map_or((0, 0), |len| (self.capacity.levels, len));
        let (tiles, layout) = (len.div_ceil(self.capacity.tile_len) as u32, &self.layout);
        PassesLaunch::new(count, current, len as u32, tiles, layout.totals, layout.tile_rows, self.polls)
    }

    fn parts(&self, call: &Call, count_at: u32, parts_at: u32) -> RangesLaunch {
        let (lists, unused) = (call.items(&self.lists), call.items(&call.placeholder()));
        RangesLaunch::new(lists, unused, count_at, parts_at, 0, 0, 0)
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
                assert!(4 * capacity.layout(&plan).words <= allowed, "{len} keys of {key_width}");
            }
        }
    }
}
