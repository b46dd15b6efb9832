use super::plan::{Method, Plan};
use super::set::Set;
use crate::operator::invoke;
use crate::tile::*;
use cubecl::prelude::*;

// The words of the state, which is zero between searches.
const ARRIVALS: usize = 0;
const NEXT_TILE: usize = 1;
/// The first chunk with a hit, inverted so that zero means none.
const BEST: usize = 2;

/// With `resumes`, `position` holds the answer for earlier keys.
#[cube(launch_unchecked)]
pub(super) fn search<W: Register>(
    items: &Chunks,
    set: &Set,
    state: &mut [Atomic<u32>],
    position: &mut Items,
    resumes: u32,
    most_tiles: u32,
    #[comptime] plan: Plan,
    #[comptime] phase: Phase,
) {
    let lane_bits = comptime!(plan.lanes().ilog2());
    let (mut known, mut last) = (long(NONE, NONE), items.last);
    if resumes != 0 {
        known = position.long(0u32);
        let chunk =
            (known.extract(1usize) << (32 - lane_bits)) | (known.extract(0usize) >> lane_bits);
        if chunk < last {
            last = chunk + 1;
        }
    }
    if comptime!(phase != Phase::Finish) {
        search_tiles::<W>(items, set, &*state, last, most_tiles, plan);
    }
    if finishes(&state[ARRIVALS], phase) {
        let (chunk, first) = (!state[BEST].load(), Counters::new(1u32, plan.cube));
        first.fill(NONE);
        sync_global(plan.cube);
        if UNIT_POS_X < comptime!(plan.lanes() as u32) && chunk != NONE {
            if is_hit::<W>(items, set, chunk, UNIT_POS_X, plan) {
                first.at(0u32).fetch_min(UNIT_POS_X);
            }
        }
        sync_cube();
        if UNIT_POS_X == 0 {
            let lanes = (chunk << lane_bits) | first.get(0u32);
            let low = lanes - items.head;
            let high = (chunk >> (32 - lane_bits)) - u32::cast_from(lanes < items.head);
            let (known_low, known_high) = (known.extract(0usize), known.extract(1usize));
            if chunk != NONE && (high < known_high || (high == known_high && low < known_low)) {
                known = long(low, high);
            }
            position.set_long(0u32, known);
            put(&state[NEXT_TILE], 0u32, plan.cube);
            put(&state[BEST], 0u32, plan.cube);
        }
    }
}

#[cube]
fn search_tiles<W: Register>(
    items: &Chunks,
    set: &Set,
    state: &[Atomic<u32>],
    last: u32,
    most_tiles: u32,
    #[comptime] plan: Plan,
) {
    let (units, lanes) = (plan.cube.units, comptime!(plan.lanes() as u32));
    let mut next = next_tile(state, last, plan);
    let screen = Screen::<W>::new(set, plan);
    let best = Counters::new(1u32, plan.cube);
    best.fill(NONE);
    let mut taken = 0u32;
    loop {
        let start = broadcast(next);
        if start == NONE {
            break;
        }
        let mut chunks = Array::<Chunk>::new(plan.chunks);
        #[unroll]
        for round in 0..plan.chunks {
            chunks[round] = items.load(start + UNIT_POS_X + comptime!(round as u32 * units));
        }
        taken += 1;
        next = NONE;
        if taken < most_tiles {
            next = next_tile(state, last, plan);
        }
        let mut candidates = screen.candidates(items, set, &chunks, start + UNIT_POS_X, plan);
        while candidates != 0 {
            let candidate = u32::trailing_zeros(candidates);
            let chunk = start + UNIT_POS_X + candidate / lanes * units;
            candidates &= candidates - 1;
            if is_hit::<W>(items, set, chunk, candidate % lanes, plan) {
                best.at(0u32).fetch_min(chunk);
                candidates = 0;
            }
        }
        sync_cube();
        if UNIT_POS_X == 0 {
            if best.get(0u32) != NONE {
                state[BEST].fetch_max(!best.get(0u32));
                next = NONE;
            }
        }
    }
}

/// For unit 0, the first chunk of a tile that could hold a better hit.
#[cube]
fn next_tile(state: &[Atomic<u32>], last: u32, #[comptime] plan: Plan) -> u32 {
    let mut start = NONE.runtime();
    if UNIT_POS_X == 0 {
        let (tile, len) = (state[NEXT_TILE].fetch_add(1), comptime!(plan.tile_chunks() as u32));
        if tile <= min(last, !state[BEST].load()) / len {
            start = tile * len;
        }
    }
    start
}

#[cube]
fn is_hit<W: Register>(
    items: &Chunks,
    set: &Set,
    chunk: u32,
    lane: u32,
    #[comptime] plan: Plan,
) -> bool {
    let mut hit = false;
    if items.holds(chunk, lane) {
        let item = element_at::<W>(items.load(chunk), lane, comptime!(plan.element.bytes()));
        hit = set.contains::<W>(item, plan);
    }
    hit
}

/// What a cube keeps near to rule out most items.
#[derive(CubeType)]
struct Screen<W: Register> {
    keys: Array<W>,
    filter: Shared<[u32]>,
}

#[cube]
impl<W: Register> Screen<W> {
    /// A barrier must follow.
    fn new(set: &Set, #[comptime] plan: Plan) -> Screen<W> {
        let few = comptime!(if let Method::Compare(few) = plan.method { few } else { 1 });
        let mut keys = Array::<W>::new(few);
        #[unroll]
        for index in 0..few {
            keys[index] = set.key::<W>(min(comptime!(index as u32).runtime(), set.len - 1), plan);
        }
        let words = comptime!(plan.filter_words());
        let mut filter = Shared::<[u32]>::new_slice(comptime!(words.max(1) as usize));
        // Unrolled, so that the loads overlap.
        #[unroll(words <= 32 * plan.cube.units)]
        for round in 0..comptime!(words.div_ceil(plan.cube.units)) {
            let word = round * plan.cube.units + UNIT_POS_X;
            if comptime!(words >= plan.cube.units).runtime() || word < words {
                filter[word as usize] = set.lookup.get::<u32>(word);
            }
        }
        Screen::<W> { keys, filter }
    }

    /// A bit for each item of this unit's chunks that may match.
    fn candidates(
        &self,
        items: &Chunks,
        set: &Set,
        chunks: &Array<Chunk>,
        first: u32,
        #[comptime] plan: Plan,
    ) -> u32 {
        let (lanes, width) = (comptime!(plan.lanes()), comptime!(plan.element.bytes()));
        let count = comptime!(plan.chunks * lanes);
        let mut patterns = Array::<W>::new(count);
        #[unroll]
        for at in 0..count {
            patterns[at] =
                element::<W>(chunks[comptime!(at / lanes)], comptime!(at % lanes), width);
        }
        let mut candidates = 0u32;
        match comptime!(plan.method) {
            Method::Predicate(test) => {
                // The predicate sees the first item in place of whatever lies outside the view.
                let stand_in = element_at::<W>(items.load(0u32), items.head, width);
                #[unroll]
                for at in 0..count {
                    let chunk = first + comptime!((at / lanes) as u32 * plan.cube.units);
                    let inside = items.holds(chunk, comptime!((at % lanes) as u32).runtime());
                    patterns[at] = select(inside, patterns[at], stand_in);
                }
                for index in 0..set.len {
                    let key = set.keys.get::<W>(index);
                    #[unroll]
                    for at in 0..count {
                        if invoke::<W, bool>(patterns[at], key, test) {
                            candidates |= comptime!(1u32 << at);
                        }
                    }
                }
            }
            _ =>
            {
                #[unroll]
                for at in 0..count {
                    if self.admits(set, canonical::<W>(patterns[at], plan.element), plan) {
                        candidates |= comptime!(1u32 << at);
                    }
                }
            }
        }
        candidates
    }

    fn admits(&self, set: &Set, pattern: W, #[comptime] plan: Plan) -> bool {
        match comptime!(plan.method) {
            Method::Compare(few) => {
                let mut equal = false;
                #[unroll]
                for index in 0..few {
                    equal = equal || pattern == self.keys[index];
                }
                equal
            }
            _ => {
                let (word, bits) = set.filter_bits::<W>(pattern, plan);
                bits & !self.filter[word as usize] == 0
            }
        }
    }
}
