//! Combining each element with its neighbour.

use crate::{Backend, Element, InOut, Operator, Result, Slice, SliceMut, Subtract};

/// Which neighbour an element is combined with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// `out[i] = op(in[i], in[i - 1])`. The first element has no neighbour.
    Left,
    /// `out[i] = op(in[i], in[i + 1])`. The last element has no neighbour.
    Right,
}

/// Applies an operator to each element and its neighbour: always to the original values, also in
/// place, and never to anything outside the view.
///
/// ```
/// # use prims_core::prelude::*;
/// # let backend = prims_cpu::Cpu;
/// let mut data = backend.upload(&[5u8, 5, 3, 3])?;
/// let mut starts = backend.alloc(4)?;
/// backend.adjacent_map(data.slice(..), starts.slice_mut(..), NotEqual, Side::Left, 1)?;
/// assert_eq!(backend.download(starts.slice(..))?, [1, 0, 1, 0]);
///
/// backend.adjacent_difference_in_place(data.slice_mut(..), Subtract)?;
/// assert_eq!(backend.download(data.slice(..))?, [5, 0, 254, 0]);
/// # Ok::<(), prims_core::Error>(())
/// ```
pub trait AdjacentDifference<T: Element, Op: Operator<T> = Subtract>: Backend {
    /// The general form. The element that has no neighbour is copied.
    fn adjacent_difference_with(&self, data: InOut<'_, Self, T>, op: Op, side: Side) -> Result<()>
    where
        Op: Operator<T, Output = T>;

    /// The form whose output has any type. The element that has no neighbour gives `unpaired`.
    fn adjacent_map(
        &self,
        input: Self::View<'_, T>,
        output: Self::ViewMut<'_, Op::Output>,
        op: Op,
        side: Side,
        unpaired: Op::Output,
    ) -> Result<()>;

    /// The left difference, into `output`.
    fn adjacent_difference(
        &self,
        input: Self::View<'_, T>,
        mut output: Self::ViewMut<'_, T>,
        op: Op,
    ) -> Result<()>
    where
        Op: Operator<T, Output = T>,
    {
        let data = InOut::Into(input.slice(..), output.slice_mut(..));
        self.adjacent_difference_with(data, op, Side::Left)
    }

    /// The left difference, in place.
    fn adjacent_difference_in_place(&self, data: Self::ViewMut<'_, T>, op: Op) -> Result<()>
    where
        Op: Operator<T, Output = T>,
    {
        self.adjacent_difference_with(InOut::InPlace(data), op, Side::Left)
    }
}
