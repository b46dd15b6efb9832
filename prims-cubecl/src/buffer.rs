//! Device buffers, and views of them.

use crate::Gpu;
use core::marker::PhantomData;
use core::ops::{Bound, RangeBounds};
use cubecl::server::Handle;
use prims_core::{Error, Item, Result, Slice, SliceMut};
use std::sync::Arc;

/// Device memory that holds elements of type `T`.
#[derive(Debug)]
pub struct GpuBuffer<T> {
    handle: Arc<Handle>,
    len: usize,
    element: PhantomData<T>,
}

/// A shared borrow of part of a [`GpuBuffer`].
#[derive(Clone, Copy, Debug)]
pub struct GpuView<'a, T> {
    pub(crate) handle: &'a Arc<Handle>,
    pub(crate) start: usize,
    len: usize,
    element: PhantomData<T>,
}

/// An exclusive borrow of part of a [`GpuBuffer`].
#[derive(Debug)]
pub struct GpuViewMut<'a, T>(pub(crate) GpuView<'a, T>);

impl<T: Item> GpuBuffer<T> {
    pub(crate) fn new(handle: Handle, len: usize) -> Self {
        Self { handle: Arc::new(handle), len, element: PhantomData }
    }

    /// The CubeCL handle, for kernels launched through [`Gpu::client`]. It may be a few bytes
    /// longer than the elements.
    pub fn handle(&self) -> &Handle {
        &self.handle
    }

    /// Gives the memory back to CubeCL, with no copy.
    pub fn into_handle(self) -> Handle {
        Arc::unwrap_or_clone(self.handle)
    }
}

impl Gpu {
    /// Takes the first `len` elements of a handle that has no clones, with no copy.
    pub fn adopt<T: Item>(&self, handle: Handle, len: usize) -> Result<GpuBuffer<T>> {
        if !handle.can_mut() {
            return Err(Error::InvalidHandle { reason: "it has clones, which could alias it" });
        }
        // SAFETY: nothing else refers to the memory.
        unsafe { self.adopt_shared(handle, len) }
    }

    /// As [`adopt`](Self::adopt), for a handle that may have clones.
    ///
    /// # Safety
    /// A call that writes the buffer must not be given the same memory through another buffer, and
    /// no other stream may write the memory, or read it while a call writes it.
    pub unsafe fn adopt_shared<T: Item>(&self, handle: Handle, len: usize) -> Result<GpuBuffer<T>> {
        self.check_home(&handle)?;
        let start = handle.offset_start.unwrap_or(0);
        let trimmed = start.saturating_add(handle.offset_end.unwrap_or(0));
        let bytes = len.saturating_mul(size_of::<T>()) as u64;
        if trimmed.saturating_add(bytes) > handle.size() {
            return Err(Error::InvalidHandle { reason: "it is shorter than the elements" });
        }
        if !start.is_multiple_of(size_of::<T>().next_power_of_two().min(16) as u64) {
            return Err(Error::InvalidHandle { reason: "its offset is not aligned to an element" });
        }
        Ok(GpuBuffer::new(handle, len))
    }
}

impl<T: Item> GpuView<'_, T> {
    fn part(self, range: impl RangeBounds<usize>) -> Self {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len,
        };
        let len = self.len;
        assert!(start <= end && end <= len, "range {start}..{end} is outside a view of {len}");
        Self { start: self.start + start, len: end - start, ..self }
    }
}

impl<T: Item> Slice<Gpu, T> for GpuBuffer<T> {
    fn len(&self) -> usize {
        self.len
    }

    fn slice(&self, range: impl RangeBounds<usize>) -> GpuView<'_, T> {
        GpuView { handle: &self.handle, start: 0, len: self.len, element: PhantomData }.part(range)
    }
}

impl<T: Item> Slice<Gpu, T> for GpuView<'_, T> {
    fn len(&self) -> usize {
        self.len
    }

    fn slice(&self, range: impl RangeBounds<usize>) -> GpuView<'_, T> {
        self.part(range)
    }
}

impl<T: Item> Slice<Gpu, T> for GpuViewMut<'_, T> {
    fn len(&self) -> usize {
        self.0.len
    }

    fn slice(&self, range: impl RangeBounds<usize>) -> GpuView<'_, T> {
        self.0.part(range)
    }
}

impl<T: Item> SliceMut<Gpu, T> for GpuBuffer<T> {
    fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> GpuViewMut<'_, T> {
        GpuViewMut(self.slice(range))
    }
}

impl<T: Item> SliceMut<Gpu, T> for GpuViewMut<'_, T> {
    fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> GpuViewMut<'_, T> {
        GpuViewMut(self.slice(range))
    }
}
