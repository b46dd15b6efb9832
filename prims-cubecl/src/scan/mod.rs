//! Scan, in one pass: each tile publishes its sum and looks back over those of the tiles before it.
//! It polls a bounded number of times, and then sums a late tile itself.

mod kernels;
mod plan;

use crate::Gpu;
use crate::call::{Call, Flow};
use crate::launch::launch;
use crate::region::Region;
use crate::tile::{LAST_EPOCH, with_register};
use plan::Plan;
use prims_core::{InOut, Integer, Result, Scan, ScanKind};

impl<T: Integer> Scan<T> for Gpu {
    fn scan_with(&self, data: InOut<'_, Self, T>, kind: ScanKind) -> Result<()> {
        self.require::<T>()?;
        data.checked_len("the output")?;
        let mut call = self.call();
        let flow = call.in_out(data)?;
        scan(&mut call, &flow, kind)
    }
}

pub(crate) fn scan(call: &mut Call, flow: &Flow, kind: ScanKind) -> Result<()> {
    let Flow { from, to, in_place } = flow;
    if from.len == 0 {
        return Ok(());
    }
    let shift = (from.head() as i32 - to.head() as i32) * from.width as i32;
    let plan = Plan::new(call.tuning(), from.width, shift != 0, *in_place);
    let tiles = to.chunk_count().div_ceil(plan.tile_chunks());
    let (statuses, epoch) = statuses(call, tiles * from.width.max(4) / 2)?;
    let (shift, exclusive) = (shift as u32, u32::from(kind == ScanKind::Exclusive));
    with_register!(from.width, W => {
        if !plan::is_single_pass(call.tuning(), tiles, *in_place) {
            launch!(call, kernels::publish_sums<W>, tiles, plan.cube,
                call.chunks(from), call.slice(&statuses), tiles as u32, shift, epoch, plan);
        }
        launch!(call, kernels::scan<W>, tiles, plan.cube,
            call.chunks(from), call.target(flow, 0, Call::chunks), call.slice(&statuses),
            tiles as u32, shift, epoch, exclusive, plan);
    });
    Ok(())
}

/// At least `words` words of statuses, and an epoch that none of them holds.
fn statuses(call: &mut Call, words: usize) -> Result<(Region, u32)> {
    let last_epoch = call.tuning().size(LAST_EPOCH as usize, 5) as u32;
    let (region, epoch) = match call.state.kept.statuses.take() {
        Some((region, epoch)) if region.len >= words && epoch < last_epoch => (region, epoch + 1),
        _ => (call.cleared(words.next_power_of_two().max(1 << 12))?, 1),
    };
    Ok(call.state.kept.statuses.insert((region, epoch)).clone())
}
