//! Rows of equal length within a view.

use crate::{Error, Result};

/// Rows of equal length, the first at the start of the view. The gaps between them and whatever
/// follows the last are neither read nor written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    /// How many rows there are.
    pub count: usize,
    /// The elements in each.
    pub len: usize,
    /// The elements from the start of one row to the start of the next.
    pub stride: usize,
}

impl Rows {
    /// `count` rows of `len` elements, with no gaps.
    pub const fn new(count: usize, len: usize) -> Self {
        Self { count, len, stride: len }
    }

    /// The same rows, starting `stride` elements apart.
    pub const fn with_stride(self, stride: usize) -> Self {
        Self { stride, ..self }
    }

    /// The elements from the start of the first row to the end of the last.
    pub const fn extent(self) -> usize {
        match self.count {
            0 => 0,
            count => (count - 1).saturating_mul(self.stride).saturating_add(self.len),
        }
    }

    /// Checks that the rows do not overlap, and lie within a view of `len` elements.
    pub fn check(self, len: usize) -> Result<()> {
        if self.stride < self.len {
            return Err(Error::StrideTooShort { stride: self.stride, len: self.len });
        }
        if self.extent() > len {
            return Err(Error::RowsOutsideView { extent: self.extent(), len });
        }
        Ok(())
    }
}
