//! AdjacentDifference. A unit loads the aligned chunks around its output, and shifts them into place
//! twice: once for the elements and once for their neighbours.

mod kernels;
mod plan;

use crate::call::{Call, Flow};
use crate::launch::launch;
use crate::operator::Function;
use crate::region::CHUNK_BYTES;
use crate::tile::{Register, with_register};
use crate::{Gpu, GpuOperator, GpuView, GpuViewMut};
use plan::Plan;
use prims_core::{AdjacentDifference, Element, InOut, Operator, Result, Side, Slice, check_len};

impl<T: Element, Op: GpuOperator<T>> AdjacentDifference<T, Op> for Gpu {
    fn adjacent_difference_with(&self, data: InOut<'_, Self, T>, _: Op, side: Side) -> Result<()>
    where
        Op: Operator<T, Output = T>,
    {
        self.require::<T>()?;
        data.checked_len("the output")?;
        let mut call = self.call();
        let flow = call.in_out(data)?;
        difference(&mut call, &flow, Function::operator::<T, Op>(), side, None)
    }

    fn adjacent_map(
        &self,
        input: GpuView<'_, T>,
        output: GpuViewMut<'_, Op::Output>,
        _: Op,
        side: Side,
        unpaired: Op::Output,
    ) -> Result<()> {
        self.require::<T>()?;
        self.require::<Op::Output>()?;
        check_len("the output", input.len(), output.len())?;
        let mut call = self.call();
        let flow = Flow::between(call.input(input)?, call.output(output)?);
        difference(&mut call, &flow, Function::operator::<T, Op>(), side, Some(unpaired.pattern()))
    }
}

fn difference(
    call: &mut Call,
    flow: &Flow,
    operator: Function,
    side: Side,
    unpaired: Option<u64>,
) -> Result<()> {
    let Flow { from, to, in_place } = flow;
    if from.len == 0 {
        return Ok(());
    }
    let (cube, groups) = Plan::shape(call.tuning(), *in_place);
    let plan = Plan {
        cube,
        groups,
        in_width: from.width,
        out_width: to.width,
        left: side == Side::Left,
        in_place: *in_place,
        aligned: from.head() == to.head(),
        copies_unpaired: unpaired.is_none(),
        operator,
    };
    let tiles = to.chunk_count().div_ceil(plan.out_chunks() * plan.tile_groups());
    let borders = call.scratch(if *in_place { tiles } else { 0 }, CHUNK_BYTES)?;
    if *in_place && tiles > 1 {
        let cubes = tiles.div_ceil(cube.units as usize);
        launch!(
            call,
            kernels::save_borders,
            cubes,
            cube,
            call.chunks(from),
            call.slice(&borders),
            tiles as u32,
            plan
        );
    }
    let (lead, shift) = plan.window(from.head(), to.head());
    with_register!(from.width, W => with_register!(to.width, R => {
        launch!(call, kernels::difference<W, R>, tiles, cube,
            call.chunks(from), call.target(flow, 0, Call::chunks), call.slice(&borders),
            tiles as u32, lead, shift, R::low(unpaired.unwrap_or(0)), plan);
    }));
    Ok(())
}
