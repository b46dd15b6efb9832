//! Grouping signed digits by bucket, as a multi-scalar multiplication does.

use crate::{Backend, Error, MAX_SORT_LEN, Result, Rows, check_len, check_limit};

/// The most bits in a bucket number.
pub const MAX_BUCKET_BITS: u32 = 26;

/// The bit of a digit, and of an entry, that holds its sign.
pub const SIGN_BIT: u32 = 1 << 31;

/// The rows of a [`BucketSort`] and the widths of their digits.
#[derive(Clone, Copy, Debug)]
pub struct BucketShape<'a> {
    /// One row for each window. The digits and the entries are both laid out so.
    pub rows: Rows,
    /// Each row has `2^bits` buckets.
    pub bits: u32,
    /// The width of each row's digits, at most `bits`. A short top window has fewer.
    pub digit_bits: &'a [u32],
}

impl BucketShape<'_> {
    /// For backends: checks the shape against the lengths of the three views.
    pub fn check(&self, digits: usize, entries: usize, ends: usize) -> Result<()> {
        let Self { rows, bits, digit_bits } = *self;
        check_limit("the number of bucket bits", MAX_BUCKET_BITS as usize, bits as usize)?;
        check_limit("the length of a row", SIGN_BIT as usize, rows.len)?;
        check_limit("the number of digits", MAX_SORT_LEN, digits)?;
        check_limit("the number of buckets", MAX_SORT_LEN, ends)?;
        check_len("the list of digit widths", rows.count, digit_bits.len())?;
        if let Some(row) = digit_bits.iter().position(|&width| width > bits) {
            return Err(Error::InvalidDigitBits { row, digit_bits: digit_bits[row], bits });
        }
        rows.check(digits)?;
        check_len("the entries view", digits, entries)?;
        check_len("the ends view", rows.count << bits, ends)
    }
}

/// Groups each row's signed digits by bucket.
///
/// With `shift = bits - digit_bits`, a zero word is dropped, and word `i` goes to bucket
/// `(((word - 1) << shift) | (i % 2^shift)) % 2^bits` as the entry `i | (word & SIGN_BIT)`.
///
/// ```
/// # use prims_core::{BucketShape, SIGN_BIT, prelude::*};
/// # let backend = prims_cpu::Cpu;
/// let digits = backend.upload(&[4, 0, SIGN_BIT | 1, 3])?;
/// let (mut entries, mut ends) = (backend.alloc(4)?, backend.alloc(4)?);
/// let shape = BucketShape { rows: Rows::new(1, 4), bits: 2, digit_bits: &[2] };
/// backend.bucket_sort(digits.slice(..), shape, entries.slice_mut(..), ends.slice_mut(..))?;
/// assert_eq!(backend.download(ends.slice(..))?, [1, 1, 2, 3]);
/// assert_eq!(backend.download(entries.slice(..3))?, [SIGN_BIT | 2, 3, 0]);
/// # Ok::<(), prims_core::Error>(())
/// ```
pub trait BucketSort: Backend {
    /// Writes each row's entries by rising bucket, in any order within one, and to `ends` where
    /// each of its `2^bits` buckets ends, counted from the row's start. A row's unused tail is
    /// untouched.
    fn bucket_sort(
        &self,
        digits: Self::View<'_, u32>,
        shape: BucketShape<'_>,
        entries: Self::ViewMut<'_, u32>,
        ends: Self::ViewMut<'_, u32>,
    ) -> Result<()>;
}
