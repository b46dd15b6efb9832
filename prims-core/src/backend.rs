//! Backends, their buffers, and views of those.

use crate::{Element, Item, Result, check_len};
use core::ops::RangeBounds;

/// A place where primitives run, and the memory they run on.
///
/// Primitives queue their work and return. Only calls that hand a value to the host wait.
///
/// ```
/// # use prims_core::prelude::*;
/// # let backend = prims_cpu::Cpu;
/// let mut buffer = backend.upload(&[1u32, 2, 3, 4])?;
/// backend.write(&[7, 8], buffer.slice_mut(1..3))?;
/// assert_eq!(backend.download(buffer.slice(..))?, [1, 7, 8, 4]);
/// # Ok::<(), prims_core::Error>(())
/// ```
///
/// The borrow checker keeps an input and an output from aliasing:
///
/// ```compile_fail,E0502
/// # use prims_core::prelude::*;
/// fn alias<B: Scan<u32>>(backend: &B, mut buffer: B::Buffer<u32>) {
///     backend.inclusive_scan(buffer.slice(..), buffer.slice_mut(..));
/// }
/// ```
///
/// and two outputs:
///
/// ```compile_fail,E0499
/// # use prims_core::prelude::*;
/// fn alias<B: RadixSort<u32>>(backend: &B, mut buffer: B::Buffer<u32>) {
///     backend.sort_pairs(buffer.slice_mut(..), buffer.slice_mut(..), Order::ascending());
/// }
/// ```
///
/// A view does not outlive its buffer:
///
/// ```compile_fail,E0505
/// # use prims_core::prelude::*;
/// fn dangle<B: Backend>(backend: &B, buffer: B::Buffer<u32>) {
///     let view = buffer.slice(..);
///     drop(buffer);
///     backend.download(view);
/// }
/// ```
pub trait Backend: Sized + Send + Sync + 'static {
    /// Owned memory.
    type Buffer<T: Item>: SliceMut<Self, T> + Send + Sync;
    /// A shared borrow of part of a buffer.
    type View<'a, T: Item>: Slice<Self, T> + Copy + Send + Sync;
    /// An exclusive borrow of part of a buffer.
    type ViewMut<'a, T: Item>: SliceMut<Self, T> + Send;

    /// The backend and its device, for people to read.
    fn name(&self) -> String;

    /// Whether the primitives accept elements of type `T` on this device.
    fn supports<T: Element>(&self) -> bool;

    /// A buffer of `len` elements whose values are unspecified.
    fn alloc<T: Item>(&self, len: usize) -> Result<Self::Buffer<T>>;

    /// Copies host data into a view of the same length.
    fn write<T: Item>(&self, data: &[T], to: Self::ViewMut<'_, T>) -> Result<()>;

    /// Copies a view into host memory of the same length, once the queued work is done.
    fn read<T: Item>(&self, from: Self::View<'_, T>, data: &mut [T]) -> Result<()>;

    /// [`download`](Self::download), without blocking the thread.
    fn download_async<T: Item>(
        &self,
        from: Self::View<'_, T>,
    ) -> impl Future<Output = Result<Vec<T>>> + Send;

    /// Waits for the queued work, and reports any of it that failed.
    fn wait(&self) -> Result<()>;

    /// A buffer holding a copy of `data`.
    fn upload<T: Item>(&self, data: &[T]) -> Result<Self::Buffer<T>> {
        let mut buffer = self.alloc(data.len())?;
        self.write(data, buffer.slice_mut(..))?;
        Ok(buffer)
    }

    /// The contents of a view, once the queued work is done.
    fn download<T: Item>(&self, from: Self::View<'_, T>) -> Result<Vec<T>> {
        let mut data = bytemuck::zeroed_vec(from.len());
        self.read(from, &mut data)?;
        Ok(data)
    }
}

/// A buffer or a view, which lends shared views.
pub trait Slice<B: Backend, T: Item> {
    /// The number of elements.
    fn len(&self) -> usize;

    /// Whether there are no elements.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A shared view of `range`.
    ///
    /// # Panics
    /// If the range is out of bounds, as indexing a slice does.
    fn slice(&self, range: impl RangeBounds<usize>) -> B::View<'_, T>;
}

/// A buffer or a mutable view, which lends mutable views. `slice_mut(..)` reborrows a view.
pub trait SliceMut<B: Backend, T: Item>: Slice<B, T> {
    /// A mutable view of `range`.
    ///
    /// # Panics
    /// If the range is out of bounds, as indexing a slice does.
    fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> B::ViewMut<'_, T>;
}

/// Where a primitive reads its input and writes its output.
pub enum InOut<'a, B: Backend, T: Item> {
    /// The output replaces the input.
    InPlace(B::ViewMut<'a, T>),
    /// The input is left unchanged, and the output goes to a view of the same length.
    Into(B::View<'a, T>, B::ViewMut<'a, T>),
}

impl<B: Backend, T: Item> InOut<'_, B, T> {
    /// The length of the input, or an error that names the output `what` if its length differs.
    pub fn checked_len(&self, what: &'static str) -> Result<usize> {
        match self {
            Self::InPlace(data) => Ok(data.len()),
            Self::Into(input, output) => {
                check_len(what, input.len(), output.len())?;
                Ok(input.len())
            }
        }
    }
}
