//! Listing words in order: they are selected, spelt out, and merge-sorted on the device.

use super::growth::Store;
use super::table::*;
use crate::call::{Call, Flow};
use crate::fill;
use crate::launch::launch;
use crate::region::Region;
use crate::scan::scan;
use crate::tile::*;
use cubecl::prelude::*;
use prims_core::{Listing, MAX_SORT_LEN, Result, ScanKind, Symbol, check_limit};

/// Words spelt out: word `i` is `symbols[ends[i - 1]..ends[i]]`.
struct Spelt {
    symbols: Region,
    ends: Region,
    counts: Region,
}

impl Store {
    /// The words under `prefix`: all in alphabetical order, or the `top` most frequent.
    pub fn list<S: Symbol>(
        &self,
        call: &mut Call,
        prefix: &[S],
        top: Option<usize>,
    ) -> Result<Listing<S>> {
        let nodes = self.select(call, prefix)?;
        let wanted = nodes.len.min(top.unwrap_or(usize::MAX));
        if wanted == 0 {
            return Ok(Listing::new(Vec::new(), Vec::new()));
        }
        let spelt = self.spell(call, &nodes, None)?;
        let order = sort(call, &spelt, wanted, top.is_some())?;
        let spelt = self.spell(call, &nodes, Some(&order))?;
        let (ends, counts) = (call.download::<u32>(&spelt.ends)?, call.download(&spelt.counts)?);
        let lens = [0].iter().chain(&ends).zip(&ends).map(|(start, end)| (end - start) as usize);
        Ok(Listing::new(call.download(&spelt.symbols)?, lens.zip(counts).collect()))
    }

    /// The last nodes of the words under `prefix`, in any order.
    fn select<S: Symbol>(&self, call: &mut Call, prefix: &[S]) -> Result<Region> {
        let distinct = self.census(call)?.totals.distinct as usize;
        let offsets = call.upload(&[0, u32::try_from(prefix.len()).unwrap_or(u32::MAX)])?;
        let (text, top) = (call.upload(prefix)?, call.scratch(1, 4)?);
        self.look_up(call, &text, &offsets, &top);
        let (nodes, found) = (call.scratch(distinct, 4)?, call.scratch(1, 4)?);
        fill::words(call, &found, 0);
        let cube = call.limits().cube(256);
        launch!(
            call,
            select_under,
            self.slots.len.div_ceil(cube.units as usize),
            cube,
            self.table(call, Call::items),
            call.items(&self.counts),
            call.slice(&top),
            call.slice(&nodes),
            call.slice(&found),
            cube
        );
        Ok(nodes.part(0..call.download::<u32>(&found)?[0] as usize))
    }

    /// Spells the words of `nodes`, or those of them that `order` picks.
    fn spell(&self, call: &mut Call, nodes: &Region, order: Option<&Region>) -> Result<Spelt> {
        let (len, cube) = (order.unwrap_or(nodes).len, call.limits().cube(256));
        let (ends, counts, total) =
            (call.scratch(len, 4)?, call.scratch(len, 8)?, call.scratch(1, 8)?);
        let picks = |call: &Call| {
            let (nodes, order) =
                (call.items(nodes), call.items(order.unwrap_or(&call.placeholder())));
            PicksLaunch::new(nodes, order, len as u32)
        };
        let (cubes, ordered) = (len.div_ceil(cube.units as usize), u32::from(order.is_some()));
        fill::words(call, &total, 0);
        launch!(
            call,
            measure,
            cubes,
            cube,
            self.table(call, Call::items),
            picks(call),
            ordered,
            call.slice(&ends),
            call.slice(&total),
            cube
        );
        let total = call.download::<u64>(&total)?[0] as usize;
        check_limit("the number of symbols in a listing", MAX_SORT_LEN, total)?;
        scan(call, &Flow::in_place(ends.clone()), ScanKind::Inclusive)?;
        let symbols = call.scratch(total, self.width)?;
        launch!(
            call,
            spell,
            cubes,
            cube,
            self.table(call, Call::items),
            picks(call),
            ordered,
            call.slice(&ends),
            call.items(&symbols)
        );
        launch!(
            call,
            pick_counts,
            cubes,
            cube,
            call.items(&self.counts),
            picks(call),
            ordered,
            call.slice(&counts)
        );
        Ok(Spelt { symbols, ends, counts })
    }
}

/// The numbers of the first `wanted` words in order.
fn sort(call: &mut Call, spelt: &Spelt, wanted: usize, by_count: bool) -> Result<Region> {
    let (len, cube) = (spelt.ends.len, call.limits().cube(256));
    let (mut from, mut to) = (call.scratch(len, 4)?, call.scratch(len, 4)?);
    for pass in 0..len.next_power_of_two().ilog2().max(1) {
        let [symbols, ends, counts] =
            [&spelt.symbols, &spelt.ends, &spelt.counts].map(|part| call.items(part));
        launch!(
            call,
            merge_runs,
            len.div_ceil(cube.units as usize),
            cube,
            WordOrderLaunch::new(symbols, ends, counts, by_count.into()),
            call.slice(&from),
            call.slice(&to),
            len as u32,
            1 << pass,
            wanted as u32
        );
        (from, to) = (to, from);
    }
    Ok(from.part(0..wanted))
}

#[cube(launch_unchecked)]
fn select_under(
    table: &Table,
    counts: &Items,
    top: &[u32],
    nodes: &mut [u32],
    found: &mut [Atomic<u32>],
    #[comptime] cube: Cube,
) {
    let (end, mut chosen) = (global_unit(), false);
    if end < table.len() && !is_zero(counts.long(end)) {
        let mut node = end;
        while node != top[0] && node != ROOT && top[0] != ROOT {
            let (parent, _) = table.parent(node);
            node = parent;
        }
        chosen = node == top[0] || top[0] == ROOT;
    }
    let (before, total) = cube_scan::<u32>(u32::cast_from(chosen), cube);
    let mut first = 0u32;
    if UNIT_POS_X == 0 {
        first = found[0].fetch_add(total);
    }
    let at = broadcast(first) + before;
    if chosen {
        nodes[at as usize] = end;
    }
}

#[derive(CubeLaunch, CubeType)]
struct Picks {
    nodes: Items,
    order: Items,
    len: u32,
}

#[cube]
impl Picks {
    fn node(&self, word: u32, ordered: u32) -> u32 {
        self.nodes.get::<u32>(if ordered != 0 { self.order.get::<u32>(word) } else { word })
    }
}

#[cube(launch_unchecked)]
fn measure(
    table: &Table,
    picks: &Picks,
    ordered: u32,
    lens: &mut [u32],
    total: &mut [Atomic<u32>],
    #[comptime] cube: Cube,
) {
    let (word, mut len) = (global_unit(), 0u32);
    if word < picks.len {
        let mut node = picks.node(word, ordered);
        while node != ROOT {
            let (parent, _) = table.parent(node);
            node = parent;
            len += 1;
        }
        lens[word as usize] = len;
    }
    let (_, sum) = cube_scan::<u32>(len, cube);
    if UNIT_POS_X == 0 {
        add_long(&total[0], &total[1], long(sum, 0u32));
    }
}

#[cube(launch_unchecked)]
fn spell(table: &Table, picks: &Picks, ordered: u32, ends: &[u32], symbols: &mut Items) {
    let word = global_unit();
    if word < picks.len {
        let (mut node, mut at) = (picks.node(word, ordered), ends[word as usize]);
        while node != ROOT {
            let (parent, symbol) = table.parent(node);
            node = parent;
            at -= 1;
            symbols.set::<u32>(at, symbol);
        }
    }
}

#[cube(launch_unchecked)]
fn pick_counts(counts: &Items, picks: &Picks, ordered: u32, picked: &mut [Long]) {
    let word = global_unit();
    if word < picks.len {
        picked[word as usize] = counts.long(picks.node(word, ordered));
    }
}

#[derive(CubeLaunch, CubeType)]
struct WordOrder {
    symbols: Items,
    ends: Items,
    counts: Items,
    by_count: u32,
}

#[cube]
impl WordOrder {
    fn start(&self, word: u32) -> u32 {
        if word > 0 { self.ends.get::<u32>(word - 1) } else { 0u32.runtime() }
    }

    /// No two words are equal.
    fn precedes(&self, left: u32, right: u32) -> bool {
        let mut a = 0u32;
        let mut b = 0u32;
        if self.by_count != 0 {
            let (left_count, right_count) = (self.counts.long(left), self.counts.long(right));
            let high_differs = left_count.extract(1usize) != right_count.extract(1usize);
            a = !select(high_differs, left_count.extract(1usize), left_count.extract(0usize));
            b = !select(high_differs, right_count.extract(1usize), right_count.extract(0usize));
        }
        let (mut i, mut j) = (self.start(left), self.start(right));
        let (left_end, right_end) = (self.ends.get::<u32>(left), self.ends.get::<u32>(right));
        while a == b && i < left_end && j < right_end {
            a = self.symbols.get::<u32>(i);
            b = self.symbols.get::<u32>(j);
            i += 1;
            j += 1;
        }
        select(a == b, j < right_end, a < b)
    }
}

/// Merges pairs of runs by rank. Only the first `wanted` of each run are kept.
#[cube(launch_unchecked)]
fn merge_runs(order: &WordOrder, from: &[u32], to: &mut [u32], len: u32, run: u32, wanted: u32) {
    let at = global_unit();
    if at < len && at % run < wanted {
        let word = if run == 1 { at } else { from[at as usize] };
        let other = (at - at % run) ^ run;
        let (mut low, mut high) = (0u32, min(min(run, wanted), max(len, other) - other));
        while low < high {
            let middle = (low + high) / 2;
            let rival = if run == 1 { other } else { from[(other + middle) as usize] };
            if order.precedes(rival, word) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        to[(at - at % (2 * run) + at % run + low) as usize] = word;
    }
}
