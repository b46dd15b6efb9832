//! RadixSort. Long ranges are split by their leading digits until they fit a cube, which finishes
//! them on chip: most keys cross memory three times, however wide they are.

mod cargo;
mod codec;
mod count;
mod counting;
mod finish;
mod lists;
mod merge;
mod plan;
mod refill;
mod scatter;
mod seed;
mod split;
mod stage;
mod sweep;
mod top_down;

use crate::Gpu;
use crate::call::Call;
use crate::launch::launch;
use crate::region::Region;
use crate::tile::{Register, with_register};
use codec::CodecLaunch;
use finish::{RangesLaunch, Source};
use plan::{Cargo, Job, Shape, Strategy};
use prims_core::{
    Element, ElementType, InOut, Item, Order, RadixSort, Result, Rows, Segments, Values, check_sort,
};
use sweep::Route;
use top_down::TopDown;

impl<K: Element> RadixSort<K> for Gpu {
    fn sort_with<V: Item>(
        &self,
        keys: InOut<'_, Self, K>,
        values: Values<'_, Self, V>,
        segments: Segments<'_, Self>,
        order: Order,
    ) -> Result<()> {
        self.require::<K>()?;
        let mask = check_sort(&keys, &values, &segments, order)?;
        let mut call = self.call();
        let keys = call.in_out(keys)?;
        let whole = Rows::new(1, keys.from.len);
        let route = match values {
            Values::None => Route::new(keys, None, None),
            Values::Moved(values) => Route::new(keys, Some(call.in_out(values)?), None),
            Values::Indices(indices) => Route::new(keys, None, Some(call.output(indices)?)),
        };
        let sort = Sort::new(route, K::TYPE, mask, order.is_descending());
        match segments {
            Segments::Whole => sort.rows(&mut call, whole),
            Segments::Rows(rows) => sort.rows(&mut call, rows),
            Segments::Offsets(offsets) => {
                let offsets = call.input(offsets)?;
                sort.ragged(&mut call, &offsets)
            }
        }
    }
}

/// A sort whose arguments are checked.
struct Sort {
    route: Route,
    element: ElementType,
    mask: u64,
    descending: bool,
    job: Job,
}

impl Sort {
    fn new(route: Route, element: ElementType, mask: u64, descending: bool) -> Self {
        let cargo = route.cargo();
        let stable = cargo != Cargo::None || mask != element.all_bits();
        let job = Job { key_width: element.bytes(), float: element.is_float(), cargo, stable };
        Self { route, element, mask, descending, job }
    }

    fn rows(&self, call: &mut Call, rows: Rows) -> Result<()> {
        if rows.count == 0 || rows.len == 0 {
            return Ok(());
        }
        let rows = if rows.count == 1 { Rows::new(1, rows.len) } else { rows };
        let route = &self.route;
        match plan::strategy(call.tuning(), self.job, rows.count, rows.len) {
            Strategy::Compare => self.merge(call, route, rows, 1),
            Strategy::OnChip(shape) => self.finish_rows(call, route, rows, None, shape),
            Strategy::Runs(shape) => self.merge_runs(call, rows.len, shape)?,
            Strategy::Fill => {
                let keys = (&route.from.keys.part(0..rows.len), &route.to.keys.part(0..rows.len));
                counting::sort(call, keys, self.element, self.descending, self.codec(), self.job)?;
            }
            Strategy::TopDown => TopDown::rows(call, self, rows)?,
        }
        Ok(())
    }

    fn ragged(&self, call: &mut Call, offsets: &Region) -> Result<()> {
        if offsets.len == 0 { Ok(()) } else { TopDown::ragged(call, self, offsets) }
    }

    /// Sorts runs of `len` keys on chip, and merges them.
    fn merge_runs(&self, call: &mut Call, len: usize, shape: Shape) -> Result<()> {
        let (route, spare) = (&self.route, self.route.to.spare(call)?);
        let count = len.div_ceil(shape.len() as usize);
        let runs = Rows::new(count, len.div_ceil(count));
        self.finish_rows(call, &Route::between(&route.from, &spare), runs, Some(len), shape);
        self.merge(call, &Route::between(&spare, &route.to), Rows::new(1, len), runs.len);
        Ok(())
    }

    /// Sorts each row on chip. With `runs_of`, the rows are the runs of a segment of that length.
    fn finish_rows(
        &self,
        call: &Call,
        route: &Route,
        rows: Rows,
        runs_of: Option<usize>,
        shape: Shape,
    ) {
        let sizes = [rows.count, rows.stride, rows.len, runs_of.unwrap_or(rows.extent())];
        let [count, stride, len, extent] = sizes.map(|size| size as u32);
        let [lists, offsets] = [(); 2].map(|()| call.items(&route.from.keys).aliasing(0));
        let ranges =
            RangesLaunch::new(lists, offsets, count, stride, len, extent, runs_of.is_some().into());
        self.finish(call, route, ranges, Source::Rows, shape, rows.count);
    }

    /// Launches the finish, for about `count` ranges.
    fn finish(
        &self,
        call: &Call,
        route: &Route,
        ranges: RangesLaunch,
        source: Source,
        mut shape: Shape,
        count: usize,
    ) {
        shape.job.cargo = route.cargo();
        let limits = call.limits();
        let rounds_a_range = 2048;
        let cubes = count
            .min(16 * limits.resident(shape.cube, 0))
            .max((count * rounds_a_range).div_ceil(limits.rounds));
        with_register!(self.job.key_width, W => {
            launch!(call, finish::finish<W>, cubes, shape.cube,
                route.argument(call), ranges, self.codec(), source, shape);
        });
    }

    fn merge(&self, call: &Call, route: &Route, rows: Rows, run_len: usize) {
        let (cube, job) = (
            call.limits().cube(if run_len == 1 { 256 } else { 128 }),
            Job { cargo: route.cargo(), ..self.job },
        );
        let units = cube.units as usize;
        let (cube_len, searches) =
            if run_len == 1 { (units - units % rows.len, 4) } else { (units, 16) };
        let sizes = [rows.count, rows.len, rows.stride, run_len, cube_len];
        let [count, len, stride, run_len, keys_a_cube] = sizes.map(|size| size as u32);
        with_register!(job.key_width, W => {
            launch!(call, merge::merge<W>, (rows.count * rows.len).div_ceil(cube_len), cube,
                route.argument(call), self.codec(), count, len, stride, run_len, keys_a_cube, searches, job, cube);
        });
    }

    fn codec<W: Register>(&self) -> CodecLaunch<W> {
        let reversal = if self.descending { self.element.all_bits() } else { 0 };
        CodecLaunch::new(W::low(self.element.order_flips().0 ^ reversal), W::low(self.mask))
    }

    /// The bit above the highest that is compared.
    fn top(&self) -> u32 {
        u64::BITS - self.mask.leading_zeros()
    }
}
