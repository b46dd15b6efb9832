//! Vectors and slices as buffers and views.

use crate::Cpu;
use core::ops::RangeBounds;
use prims_core::{Backend, Element, Error, Item, Result, Slice, SliceMut, check_len};

impl Backend for Cpu {
    type Buffer<T: Item> = Vec<T>;
    type View<'a, T: Item> = &'a [T];
    type ViewMut<'a, T: Item> = &'a mut [T];

    fn name(&self) -> String {
        format!("cpu ({} threads)", rayon::current_num_threads())
    }

    fn supports<T: Element>(&self) -> bool {
        true
    }

    fn alloc<T: Item>(&self, len: usize) -> Result<Vec<T>> {
        bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory {
            bytes: len.saturating_mul(size_of::<T>()) as u64,
            reason: "the host allocator refused".into(),
        })
    }

    fn write<T: Item>(&self, data: &[T], to: &mut [T]) -> Result<()> {
        check_len("the destination", data.len(), to.len())?;
        to.copy_from_slice(data);
        Ok(())
    }

    fn read<T: Item>(&self, from: &[T], data: &mut [T]) -> Result<()> {
        self.write(from, data)
    }

    fn download_async<T: Item>(
        &self,
        from: Self::View<'_, T>,
    ) -> impl Future<Output = Result<Vec<T>>> + Send {
        core::future::ready(self.download(from))
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }
}

macro_rules! slice {
    ($($holder:ty),*) => {$(
        impl<T: Item> Slice<Cpu, T> for $holder {
            fn len(&self) -> usize {
                <[T]>::len(self)
            }

            fn slice(&self, range: impl RangeBounds<usize>) -> &[T] {
                &self[(range.start_bound().cloned(), range.end_bound().cloned())]
            }
        }
    )*};
}
slice!(Vec<T>, &[T], &mut [T]);

macro_rules! slice_mut {
    ($($holder:ty),*) => {$(
        impl<T: Item> SliceMut<Cpu, T> for $holder {
            fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> &mut [T] {
                &mut self[(range.start_bound().cloned(), range.end_bound().cloned())]
            }
        }
    )*};
}
slice_mut!(Vec<T>, &mut [T]);
