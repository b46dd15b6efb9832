//! Compiling kernels ahead of the calls that need them.

use crate::{Gpu, GpuBuffer};
use prims_core::prelude::*;
use prims_core::{Element, Item, Result};

impl Gpu {
    /// Compiles the kernels with which [`RadixSort::sort`] sorts `K`s, at any length.
    ///
    /// Other primitives use the same kernels at every length, so one call on a short buffer warms
    /// them up.
    pub fn warm_up_sort<K: Element>(&self) -> Result<()> {
        self.at_each_strategy(|gpu, keys: &mut GpuBuffer<K>| {
            gpu.sort(keys.slice_mut(..), Order::ascending())
        })
    }

    /// As [`warm_up_sort`](Self::warm_up_sort), for [`RadixSort::sort_pairs`].
    pub fn warm_up_sort_pairs<K: Element, V: Item>(&self) -> Result<()> {
        self.at_each_strategy(|gpu, keys: &mut GpuBuffer<K>| {
            let mut values = gpu.alloc::<V>(keys.len())?;
            gpu.sort_pairs(keys.slice_mut(..), values.slice_mut(..), Order::ascending())
        })
    }

    fn at_each_strategy<K: Element>(
        &self,
        sort: impl Fn(&Self, &mut GpuBuffer<K>) -> Result<()>,
    ) -> Result<()> {
        let mut gpu = self.clone();
        gpu.tuning.guess_from = 0;
        [2, 1 << 13, 1 << 18].into_iter().try_for_each(|len| sort(&gpu, &mut gpu.alloc(len)?))?;
        self.wait()
    }
}
