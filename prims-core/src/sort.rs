//! Stable sorting by key bits.

use crate::{
    Backend, Element, ElementType, Error, InOut, Item, Result, Rows, Slice, SliceMut, check_len,
    check_limit,
};
use core::ops::Range;

/// The most elements in a view to be sorted.
pub const MAX_SORT_LEN: usize = 4_000_000_000;

/// The direction of a sort, and the key bits it looks at. Ties keep their order in both directions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Order {
    descending: bool,
    bits: Option<(u32, u32)>,
}

impl Order {
    /// Lowest key first.
    pub const fn ascending() -> Self {
        Self { descending: false, bits: None }
    }

    /// Highest key first.
    pub const fn descending() -> Self {
        Self { descending: true, bits: None }
    }

    /// Compares only these bits of [`Element::ordered`]. Fewer bits sort faster.
    pub const fn bits(self, bits: Range<u32>) -> Self {
        Self { bits: Some((bits.start, bits.end)), ..self }
    }

    /// Whether the highest key comes first.
    pub const fn is_descending(self) -> bool {
        self.descending
    }

    /// For backends: the compared bits of a key of type `key`, as a mask.
    pub fn mask(self, key: ElementType) -> Result<u64> {
        let bits = key.bits();
        let (start, end) = self.bits.unwrap_or((0, bits));
        if start > end || end > bits {
            return Err(Error::InvalidBitRange { start, end, bits });
        }
        Ok(((1u128 << end) - (1u128 << start)) as u64)
    }
}

/// What travels with the keys.
pub enum Values<'a, B: Backend, V: Item = u32> {
    /// Nothing. Write it as [`Values::none`], which needs no type.
    None,
    /// A value of 1, 2, 4, 8 or 16 bytes for each key.
    Moved(InOut<'a, B, V>),
    /// Each key's position in its segment before the sort. Write it as [`Values::indices`].
    Indices(B::ViewMut<'a, u32>),
}

impl<'a, B: Backend> Values<'a, B> {
    /// Keys alone.
    pub fn none() -> Self {
        Self::None
    }

    /// Writes each key's position in its segment before the sort to `indices`.
    pub fn indices(indices: B::ViewMut<'a, u32>) -> Self {
        Self::Indices(indices)
    }
}

/// The parts of a view that are sorted, each on its own. What lies outside them is untouched.
pub enum Segments<'a, B: Backend> {
    /// The whole view.
    Whole,
    /// Rows of equal length.
    Rows(Rows),
    /// Segment `i` is `offsets[i]..offsets[i + 1]`.
    ///
    /// If the offsets fall or point past the keys, nothing is sorted. A GPU backend learns that on
    /// the device, and reports [`Error::InvalidOffsets`] at its next wait or download.
    Offsets(B::View<'a, u32>),
}

/// For backends: checks the arguments of [`RadixSort::sort_with`], and returns [`Order::mask`].
pub fn check_sort<B: Backend, K: Element, V: Item>(
    keys: &InOut<'_, B, K>,
    values: &Values<'_, B, V>,
    segments: &Segments<'_, B>,
    order: Order,
) -> Result<u64> {
    let len = keys.checked_len("the output for the keys")?;
    check_limit("the number of keys", MAX_SORT_LEN, len)?;
    match values {
        Values::None => {}
        Values::Indices(indices) => check_len("the indices view", len, indices.len())?,
        Values::Moved(_) if !matches!(size_of::<V>(), 1 | 2 | 4 | 8 | 16) => {
            return Err(Error::InvalidValueSize { bytes: size_of::<V>() });
        }
        Values::Moved(values) => {
            check_len("the values view", len, values.checked_len("the output for the values")?)?;
        }
    }
    match segments {
        Segments::Whole => {}
        Segments::Rows(rows) => rows.check(len)?,
        Segments::Offsets(offsets) => {
            check_limit("the number of offsets", MAX_SORT_LEN, offsets.len())?;
        }
    }
    order.mask(K::TYPE)
}

/// A stable sort of keys, alone or with values. Floats sort as `total_cmp` does, payloads kept.
///
/// ```
/// # use prims_core::prelude::*;
/// # let backend = prims_cpu::Cpu;
/// let mut depths = backend.upload(&[0.5f32, -1.0, 0.5, 2.0])?;
/// let mut ids = backend.upload(b"abcd")?;
/// backend.sort_pairs(depths.slice_mut(..), ids.slice_mut(..), Order::descending())?;
/// assert_eq!(backend.download(ids.slice(..))?, b"dacb");
///
/// let mut matrix = backend.upload(&[3u8, 1, 2, 9, 8, 7])?;
/// let rows = Segments::Rows(Rows::new(2, 3));
/// let keys = InOut::InPlace(matrix.slice_mut(..));
/// backend.sort_with(keys, Values::none(), rows, Order::ascending())?;
/// assert_eq!(backend.download(matrix.slice(..))?, [1, 2, 3, 7, 8, 9]);
/// # Ok::<(), prims_core::Error>(())
/// ```
pub trait RadixSort<K: Element>: Backend {
    /// The general form: any of keys, pairs or indices; in place or not; whole or by segments.
    fn sort_with<V: Item>(
        &self,
        keys: InOut<'_, Self, K>,
        values: Values<'_, Self, V>,
        segments: Segments<'_, Self>,
        order: Order,
    ) -> Result<()>;

    /// Sorts keys in place.
    fn sort(&self, keys: Self::ViewMut<'_, K>, order: Order) -> Result<()> {
        self.sort_with(InOut::InPlace(keys), Values::none(), Segments::Whole, order)
    }

    /// Sorts keys into `sorted`.
    fn sort_into(
        &self,
        keys: Self::View<'_, K>,
        mut sorted: Self::ViewMut<'_, K>,
        order: Order,
    ) -> Result<()> {
        let keys = InOut::Into(keys.slice(..), sorted.slice_mut(..));
        self.sort_with(keys, Values::none(), Segments::Whole, order)
    }

    /// Sorts keys in place, and moves their values with them.
    fn sort_pairs<V: Item>(
        &self,
        keys: Self::ViewMut<'_, K>,
        values: Self::ViewMut<'_, V>,
        order: Order,
    ) -> Result<()> {
        let values = Values::Moved(InOut::InPlace(values));
        self.sort_with(InOut::InPlace(keys), values, Segments::Whole, order)
    }

    /// Sorts keys and their values into `sorted_keys` and `sorted_values`.
    fn sort_pairs_into<V: Item>(
        &self,
        keys: Self::View<'_, K>,
        values: Self::View<'_, V>,
        mut sorted_keys: Self::ViewMut<'_, K>,
        mut sorted_values: Self::ViewMut<'_, V>,
        order: Order,
    ) -> Result<()> {
        let keys = InOut::Into(keys.slice(..), sorted_keys.slice_mut(..));
        let values = Values::Moved(InOut::Into(values.slice(..), sorted_values.slice_mut(..)));
        self.sort_with(keys, values, Segments::Whole, order)
    }

    /// Writes the positions of the keys in sorted order. The sorted keys go to a temporary buffer:
    /// use [`Values::indices`] to keep them, or to sort them in place.
    fn argsort(
        &self,
        keys: Self::View<'_, K>,
        indices: Self::ViewMut<'_, u32>,
        order: Order,
    ) -> Result<()> {
        let mut sorted = self.alloc(keys.len())?;
        let keys = InOut::Into(keys.slice(..), sorted.slice_mut(..));
        self.sort_with(keys, Values::indices(indices), Segments::Whole, order)
    }

    /// Sorts an ordinary slice, transfers included.
    fn sort_slice(&self, keys: &mut [K], order: Order) -> Result<()> {
        let mut buffer = self.upload(keys)?;
        self.sort(buffer.slice_mut(..), order)?;
        self.read(buffer.slice(..), keys)
    }
}
