//! Running sums.

use crate::{Backend, InOut, Integer, Result, Slice, SliceMut};

/// Whether an element counts towards its own sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScanKind {
    /// `out[i] = in[0] + ... + in[i]`: the inverse of the left difference.
    Inclusive,
    /// `out[i] = in[0] + ... + in[i - 1]`, and `out[0] = 0`.
    Exclusive,
}

/// Wrapping running sums of integers.
///
/// ```
/// # use prims_core::prelude::*;
/// # let backend = prims_cpu::Cpu;
/// let mut lengths = backend.upload(&[3u32, 0, 4, 1])?;
/// backend.scan_with(InOut::InPlace(lengths.slice_mut(..)), ScanKind::Exclusive)?;
/// assert_eq!(backend.download(lengths.slice(..))?, [0, 3, 3, 7]);
/// # Ok::<(), prims_core::Error>(())
/// ```
pub trait Scan<T: Integer>: Backend {
    /// The general form: either kind, in place or not.
    fn scan_with(&self, data: InOut<'_, Self, T>, kind: ScanKind) -> Result<()>;

    /// The inclusive sums, into `output`.
    fn inclusive_scan(
        &self,
        input: Self::View<'_, T>,
        mut output: Self::ViewMut<'_, T>,
    ) -> Result<()> {
        self.scan_with(InOut::Into(input.slice(..), output.slice_mut(..)), ScanKind::Inclusive)
    }

    /// The exclusive sums, into `output`.
    fn exclusive_scan(
        &self,
        input: Self::View<'_, T>,
        mut output: Self::ViewMut<'_, T>,
    ) -> Result<()> {
        self.scan_with(InOut::Into(input.slice(..), output.slice_mut(..)), ScanKind::Exclusive)
    }
}
