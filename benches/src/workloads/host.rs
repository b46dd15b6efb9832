//! Calls on ordinary slices, transfers included.

use super::SIZES;
use crate::data::*;
use crate::job::{Workload, bytes_of, job, job_with_reset};
use prims::prelude::*;
use prims::{Primitives, Result};

fn as_bytes<T: prims::Item>(items: &impl AsRef<[T]>) -> Result<Vec<u8>> {
    Ok(bytemuck::cast_slice(items.as_ref()).to_vec())
}

pub fn workloads<B: Primitives>(backend: &B) -> Vec<Workload<'_>> {
    let mut list = Vec::new();
    for bits in SIZES {
        let (id, len) = (|call| format!("host/{call}/2^{bits}"), 1 << bits);
        let keys = move || generate(len, uniform::<u32>);
        list.extend([
            Workload::new(id("write"), len, move || {
                let data = keys();
                let call =
                    move |buffer: &mut B::Buffer<u32>| backend.write(&data, buffer.slice_mut(..));
                job(backend.alloc(len)?, call, |buffer| bytes_of(backend, buffer))
            }),
            Workload::new(id("read"), len, move || {
                let buffer = backend.upload(&keys())?;
                job(vec![1u32; len], move |data| backend.read(buffer.slice(..), data), as_bytes)
            }),
            Workload::new(id("sort-slice"), len, move || {
                let input = keys();
                let reset = move |keys: &mut Vec<u32>| {
                    keys.copy_from_slice(&input);
                    Ok(())
                };
                job_with_reset(
                    keys(),
                    reset,
                    |keys| backend.sort_slice(keys, Order::ascending()),
                    as_bytes,
                )
            }),
            Workload::new(id("histogram-of-slice"), len, move || {
                let (samples, bins) = (generate(len, bell), Bins::even(-2.0..2.0, 256)?);
                let call = move |counts: &mut Vec<u64>| {
                    backend.histogram_of_slice(&samples, &bins).map(|new| *counts = new)
                };
                job(Vec::new(), call, as_bytes)
            }),
        ]);
    }
    list.into_iter().map(Workload::singly).collect()
}
