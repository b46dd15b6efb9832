//! Adjacent differences, piece by piece.

use crate::{Cpu, TASK_LEN};
use prims_core::{AdjacentDifference, Element, InOut, Operator, Result, Side, check_len};
use rayon::prelude::*;

impl<T: Element, Op: Operator<T>> AdjacentDifference<T, Op> for Cpu {
    fn adjacent_difference_with(&self, data: InOut<'_, Self, T>, op: Op, side: Side) -> Result<()>
    where
        Op: Operator<T, Output = T>,
    {
        match data {
            InOut::InPlace(data) => in_place::<T, Op>(data, side),
            InOut::Into(input, output) => {
                let unpaired = if side == Side::Left { input.first() } else { input.last() };
                let unpaired = unpaired.copied().unwrap_or(T::zeroed());
                self.adjacent_map(input, output, op, side, unpaired)?;
            }
        }
        Ok(())
    }

    fn adjacent_map(
        &self,
        input: &[T],
        output: &mut [Op::Output],
        _: Op,
        side: Side,
        unpaired: Op::Output,
    ) -> Result<()> {
        check_len("the output", input.len(), output.len())?;
        let Some(pairs) = input.len().checked_sub(1) else { return Ok(()) };
        let (current, neighbours, output) = match side {
            Side::Left => {
                output[0] = unpaired;
                (&input[1..], input, &mut output[1..])
            }
            Side::Right => {
                output[pairs] = unpaired;
                (input, &input[1..], &mut output[..pairs])
            }
        };
        output.par_chunks_mut(TASK_LEN).enumerate().for_each(|(piece, output)| {
            let start = piece * TASK_LEN;
            for ((output, &a), &b) in
                output.iter_mut().zip(&current[start..]).zip(&neighbours[start..])
            {
                *output = Op::apply(a, b);
            }
        });
        Ok(())
    }
}

/// Each piece needs one original value from the piece beside it, so those are saved first.
fn in_place<T: Element, Op: Operator<T, Output = T>>(data: &mut [T], side: Side) {
    let outside = |start: usize| match side {
        Side::Left => start.checked_sub(1).map(|before| data[before]),
        Side::Right => data.get(start + TASK_LEN).copied(),
    };
    let saved: Vec<Option<T>> = (0..data.len()).step_by(TASK_LEN).map(outside).collect();
    data.par_chunks_mut(TASK_LEN).zip(saved).for_each(|(piece, outside)| {
        let last = piece.len() - 1;
        let border = if side == Side::Left {
            (0..last).rev().for_each(|i| piece[i + 1] = Op::apply(piece[i + 1], piece[i]));
            0
        } else {
            (0..last).for_each(|i| piece[i] = Op::apply(piece[i], piece[i + 1]));
            last
        };
        if let Some(neighbour) = outside {
            piece[border] = Op::apply(piece[border], neighbour);
        }
    });
}
