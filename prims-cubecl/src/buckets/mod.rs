//! BucketSort. Order within a bucket is free, so a tile reserves room in each with one atomic, and
//! the cursors end up as the buckets' ends. Many buckets take two passes, to keep writes coalesced.

mod kernels;
mod plan;

use crate::call::Call;
use crate::launch::launch;
use crate::region::Region;
use crate::{Gpu, GpuView, GpuViewMut, fill};
use kernels::SourceLaunch;
use prims_core::{BucketShape, BucketSort, Result, Slice};

impl BucketSort for Gpu {
    fn bucket_sort(
        &self,
        digits: GpuView<'_, u32>,
        shape: BucketShape<'_>,
        entries: GpuViewMut<'_, u32>,
        ends: GpuViewMut<'_, u32>,
    ) -> Result<()> {
        shape.check(digits.len(), entries.len(), ends.len())?;
        let mut call = self.call();
        let (digits, entries, ends) =
            (call.input(digits)?, call.output(entries)?, call.output(ends)?);
        bucket_sort(&mut call, digits, shape, &entries, &ends)
    }
}

fn bucket_sort(
    call: &mut Call,
    digits: Region,
    shape: BucketShape,
    entries: &Region,
    ends: &Region,
) -> Result<()> {
    let rows = shape.rows;
    if rows.count == 0 || rows.len == 0 {
        fill::words(call, ends, 0);
        return Ok(());
    }
    let passes = plan::passes(call.tuning(), shape.bits);
    let spare_len = if passes.len() > 1 { rows.extent() } else { 0 };
    let (spare_entries, spare_buckets) = (call.scratch(spare_len, 4)?, call.scratch(spare_len, 4)?);
    let spare_ends =
        call.scratch(if passes.len() > 1 { rows.count << passes[0].bits } else { 0 }, 4)?;
    let widths = digit_widths(call, shape.digit_bits)?;
    let placeholder = call.placeholder();

    for pass in passes {
        let (plan, tiles) = (pass.plan, rows.len.div_ceil(pass.plan.tile_len() as usize));
        let (words, buckets, row_facts) = if plan.first {
            (&digits, &placeholder, &widths)
        } else {
            (&spare_entries, &spare_buckets, &spare_ends)
        };
        let (to_entries, to_buckets, cursors) = if plan.last {
            (entries, &placeholder, ends)
        } else {
            (&spare_entries, &spare_buckets, &spare_ends)
        };
        let [count, len, stride, tiles_a_row] =
            [rows.count, rows.len, rows.stride, tiles].map(|size| size as u32);
        let source = || {
            let [words, buckets, row_facts] =
                [words, buckets, row_facts].map(|region| call.items(region));
            SourceLaunch::new(
                words,
                buckets,
                row_facts,
                count,
                len,
                stride,
                tiles_a_row,
                shape.bits,
                pass.bits,
                pass.earlier_bits,
            )
        };
        fill::words(call, cursors, 0);
        launch!(
            call,
            kernels::count,
            rows.count * tiles,
            plan.cube,
            source(),
            call.atomics(cursors),
            plan
        );
        let (cube, groups) = (call.limits().cube(256), rows.count << pass.earlier_bits);
        launch!(
            call,
            kernels::start_cursors,
            groups,
            cube,
            call.items(row_facts),
            call.items(cursors),
            groups as u32,
            pass.bits,
            pass.earlier_bits,
            cube
        );
        // The placeholder is bound once for reading; a last pass writes no buckets at all.
        let to_buckets =
            if plan.last { call.items(to_entries).aliasing(4) } else { call.items(to_buckets) };
        launch!(
            call,
            kernels::scatter,
            rows.count * tiles,
            plan.cube,
            source(),
            call.atomics(cursors),
            call.items(to_entries),
            to_buckets,
            plan
        );
    }
    Ok(())
}

/// The rows' digit widths on the device. A prover passes the same ones call after call.
fn digit_widths(call: &mut Call, widths: &[u32]) -> Result<Region> {
    let kept = match call.state.kept.digit_widths.take().filter(|(kept, _)| kept == widths) {
        Some(kept) => kept,
        None => (widths.to_vec(), call.upload(widths)?),
    };
    Ok(call.state.kept.digit_widths.insert(kept).1.clone())
}
