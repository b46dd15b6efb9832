//! Finding the first item that matches any key.

use crate::{Backend, Element, Predicate, Result, Slice, SliceMut};

/// The most keys in one search.
pub const MAX_KEYS: usize = 1 << 26;

/// The position that a search leaves on the device when nothing matches.
pub const NOT_FOUND: u64 = u64::MAX;

/// Finds the lowest index whose item equals any key. NaN matches nothing, and the zeros match.
///
/// Time follows the position of the hit, and hardly depends on the number of keys.
///
/// ```
/// # use prims_core::prelude::*;
/// # let backend = prims_cpu::Cpu;
/// let (text, stops) = (backend.upload(b"key=value;")?, backend.upload(b";=")?);
/// assert_eq!(backend.find_first_of(text.slice(..), stops.slice(..))?, Some(3));
///
/// let set = backend.key_set(stops.slice(..))?;
/// assert_eq!(backend.find_first_in(text.slice(4..), &set)?, Some(5));
/// # Ok::<(), prims_core::Error>(())
/// ```
pub trait FindFirstOf<T: Element>: Backend {
    /// Keys prepared for many searches.
    type KeySet: Send + Sync;

    /// Prepares a copy of `keys`.
    fn key_set(&self, keys: Self::View<'_, T>) -> Result<Self::KeySet>;

    /// Writes the index, or [`NOT_FOUND`], to the one element of `position`, with no wait.
    fn locate_first_of(
        &self,
        items: Self::View<'_, T>,
        keys: Self::View<'_, T>,
        position: Self::ViewMut<'_, u64>,
    ) -> Result<()>;

    /// As [`locate_first_of`](Self::locate_first_of), with prepared keys.
    fn locate_first_in(
        &self,
        items: Self::View<'_, T>,
        keys: &Self::KeySet,
        position: Self::ViewMut<'_, u64>,
    ) -> Result<()>;

    /// Waits for the index.
    fn find_first_of(
        &self,
        items: Self::View<'_, T>,
        keys: Self::View<'_, T>,
    ) -> Result<Option<usize>> {
        fetch(self, |position| self.locate_first_of(items, keys, position))
    }

    /// Waits for the index, with prepared keys.
    fn find_first_in(
        &self,
        items: Self::View<'_, T>,
        keys: &Self::KeySet,
    ) -> Result<Option<usize>> {
        fetch(self, |position| self.locate_first_in(items, keys, position))
    }
}

/// Finds the lowest index whose item passes a predicate with any key. Every key is tried.
///
/// ```
/// # use prims_core::{Predicate, prelude::*};
/// # let backend = prims_cpu::Cpu;
/// #[derive(Clone, Copy)]
/// struct Divides;
/// impl Predicate<u32> for Divides {
///     fn test(item: u32, key: u32) -> bool {
///         item % key == 0
///     }
/// }
/// let (items, keys) = (backend.upload(&[7, 11, 15, 4])?, backend.upload(&[2, 3])?);
/// assert_eq!(backend.find_first_by(items.slice(..), keys.slice(..), Divides)?, Some(2));
/// # Ok::<(), prims_core::Error>(())
/// ```
pub trait FindFirstBy<T: Element, P: Predicate<T>>: Backend {
    /// Writes the index, or [`NOT_FOUND`], to the one element of `position`, with no wait.
    fn locate_first_by(
        &self,
        items: Self::View<'_, T>,
        keys: Self::View<'_, T>,
        predicate: P,
        position: Self::ViewMut<'_, u64>,
    ) -> Result<()>;

    /// Waits for the index.
    fn find_first_by(
        &self,
        items: Self::View<'_, T>,
        keys: Self::View<'_, T>,
        predicate: P,
    ) -> Result<Option<usize>> {
        fetch(self, |position| self.locate_first_by(items, keys, predicate, position))
    }
}

fn fetch<B: Backend>(
    backend: &B,
    locate: impl FnOnce(B::ViewMut<'_, u64>) -> Result<()>,
) -> Result<Option<usize>> {
    let mut buffer = backend.alloc(1)?;
    locate(buffer.slice_mut(..))?;
    let mut position = [NOT_FOUND];
    backend.read(buffer.slice(..), &mut position)?;
    Ok((position[0] != NOT_FOUND).then_some(position[0] as usize))
}
