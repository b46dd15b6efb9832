//! Histogram. Cubes count into 32-bit totals, which are then published as the caller's counts.

mod binning;
mod guess;
mod kernels;
mod plan;
mod rule;

use crate::call::Call;
use crate::launch::launch;
use crate::region::Region;
use crate::tile::{Register, with_register};
use crate::{Gpu, GpuView, GpuViewMut, HistogramMethod, fill};
use binning::BinningLaunch;
use kernels::WorkLaunch;
use prims_core::{
    Bins, Count, Element, ElementType, Histogram, HistogramShape, Layout, Result, Rows, Slice,
    Update,
};
pub(crate) use rule::{Rule, RuleCache};

impl<T: Element> Histogram<T> for Gpu {
    fn histogram_with<C: Count>(
        &self,
        samples: GpuView<'_, T>,
        bins: &Bins<T>,
        layout: Layout,
        update: Update,
        counts: GpuViewMut<'_, C>,
    ) -> Result<()> {
        self.require::<T>()?;
        let shape = layout.resolve::<C>(samples.len(), bins.count(), update, counts.len())?;
        let mut call = self.call();
        let (samples, counts) = (call.input(samples)?, call.output(counts)?);
        let rule = Rule::of(&mut call, bins)?;
        histogram(&mut call, &samples, T::TYPE, &rule, shape, update, &counts)
    }
}

/// Counts in batches, so that indices and totals fit 32 bits.
pub(crate) fn histogram(
    call: &mut Call,
    samples: &Region,
    element: ElementType,
    rule: &Rule,
    shape: HistogramShape,
    update: Update,
    counts: &Region,
) -> Result<()> {
    let rows = shape.rows;
    if rows.count == 0 || rows.len == 0 {
        if update == Update::Overwrite {
            fill::words(call, counts, 0);
        }
        return Ok(());
    }
    // A multiple of every number of channels.
    let most_samples = call.tuning().size(3 << 29, 3 << 12);
    let most_groups = if shape.batch { (1 << 28) / shape.group_len() } else { usize::MAX };
    // A short row is dealt two chunks, however few samples it has.
    let most_rows = (most_samples / rows.stride.max(2)).clamp(1, most_groups);
    for row in (0..rows.count).step_by(most_rows) {
        for column in (0..rows.len).step_by(most_samples) {
            let mut batch = shape;
            let (count, len) =
                (most_rows.min(rows.count - row), most_samples.min(rows.len - column));
            batch.rows =
                Rows::new(count, len).with_stride(if count > 1 { rows.stride } else { len });
            let start = row * rows.stride + column;
            let samples = samples.part(start..start + batch.rows.extent());
            let first = if shape.batch { row * shape.group_len() } else { 0 };
            let counts = counts.part(first..first + batch.groups() * shape.group_len());
            let adds = update == Update::Add || column > 0 || (row > 0 && !shape.batch);
            call.scoped(|call| count_batch(call, &samples, element, rule, &batch, adds, &counts))?;
        }
    }
    Ok(())
}

fn count_batch(
    call: &mut Call,
    samples: &Region,
    element: ElementType,
    rule: &Rule,
    shape: &HistogramShape,
    adds: bool,
    counts: &Region,
) -> Result<()> {
    let (plan, deal) = plan::plan(call.tuning(), element, rule.kind, shape);
    let partial = plan.method == HistogramMethod::Partial;
    let copies = if partial { deal.slices } else { 1 };
    let totals = if plan.fused { call.zeros()? } else { call.scratch(copies * counts.len, 4)? };
    if !plan.fused && !partial {
        fill::words(call, &totals, 0);
    }
    let cubes = shape.groups() * deal.slices * deal.windows;
    let [len, stride, row_chunks, group_chunks, slices, windows, window_len, group_len, groups] = [
        shape.rows.len,
        shape.rows.stride,
        deal.row_chunks,
        deal.group_chunks,
        deal.slices,
        deal.windows,
        deal.window_len,
        shape.group_len(),
        shape.groups(),
    ]
    .map(|size| size as u32);
    let work = WorkLaunch::new(
        len,
        stride,
        row_chunks,
        group_chunks,
        slices,
        windows,
        window_len,
        group_len,
        groups,
        shape.counted,
    );
    let samples = call.chunks(samples);
    let table = match &rule.table {
        Some(table) => call.items(table),
        None => call.items(&call.placeholder()),
    };
    with_register!(element.bytes(), W => {
        let [whole, fraction_high, fraction_low] = rule.ratio.map(W::low);
        let (bins, low, reach) = (rule.bins as u32, W::low(rule.low), W::low(rule.reach));
        let binning =
            BinningLaunch::new(table, bins, rule.shift, low, reach, whole, fraction_high, fraction_low);
        launch!(call, kernels::count<W>, cubes, plan.cube,
            samples, binning, work, call.slice(&totals), call.items(counts), adds && plan.fused, plan);
    });
    if !plan.fused {
        let (cube, len) = (call.limits().cube(256), counts.len);
        launch!(
            call,
            kernels::reduce,
            len.div_ceil(cube.units as usize),
            cube,
            call.slice(&totals),
            call.items(counts),
            len as u32,
            copies as u32,
            adds
        );
    }
    Ok(())
}
