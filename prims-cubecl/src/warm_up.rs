//! Compiling kernels ahead of the calls that need them.

use crate::Gpu;
use prims_core::prelude::*;
use prims_core::{Element, Item, Result};

impl Gpu {
    /// Compiles the kernels with which [`RadixSort::sort`] sorts `K`s, at any length.
    ///
    /// Other primitives use the same kernels at every length, so one call on a short buffer warms
    /// them up.
    pub fn warm_up_sort<K: Element>(&self) -> Result<()> {
        self.at_each_strategy(|keys: &mut crate::GpuBuffer<K>| {
            self.sort(keys.slice_mut(..), Order::ascending())
        })
    }

    /// As [`warm_up_sort`](Self::warm_up_sort), for [`RadixSort::sort_pairs`].
    pub fn warm_up_sort_pairs<K: Element, V: Item>(&self) -> Result<()> {
        self.at_each_strategy(|keys: &mut crate::GpuBuffer<K>| {
            let mut values = self.alloc::<V>(keys.len())?;
            self.sort_pairs(keys.slice_mut(..), values.slice_mut(..), Order::ascending())
        })
    }

    fn at_each_strategy<K: Element>(
        &self,
        sort: impl Fn(&mut crate::GpuBuffer<K>) -> Result<()>,
    ) -> Result<()> {
        [2, 1 << 13, 1 << 18].into_iter().try_for_each(|len| sort(&mut self.alloc(len)?))?;
        self.wait()
    }
}
