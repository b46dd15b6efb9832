use crate::data::*;
use crate::job::{Workload, job};
use prims::prelude::*;
use prims::{BucketShape, Result};
use rayon::prelude::*;

const WINDOWS: usize = 16;

/// The ends, and each row's entries, rising within each bucket.
fn settled<B: Backend>(
    backend: &B,
    entries: &B::Buffer<u32>,
    ends: &B::Buffer<u32>,
) -> Result<Vec<u8>> {
    let (entries, ends) = (backend.download(entries.slice(..))?, backend.download(ends.slice(..))?);
    let rows =
        entries.par_chunks(entries.len() / WINDOWS).zip(ends.par_chunks(ends.len() / WINDOWS));
    let settle = |(entries, ends): (&[u32], &[u32])| {
        let mut entries = entries[..ends[ends.len() - 1] as usize].to_vec();
        for (&start, &end) in [0].iter().chain(ends).zip(ends) {
            entries[start as usize..end as usize].sort_unstable();
        }
        bytemuck::cast_slice(&[ends, &entries].concat()).to_vec()
    };
    Ok(rows.map(settle).collect::<Vec<Vec<u8>>>().concat())
}

pub fn workloads<B: BucketSort>(backend: &B) -> Vec<Workload<'_>> {
    let workload = |(len_bits, bits): (u32, u32)| {
        let rows = Rows::new(WINDOWS, 1 << len_bits);
        let digit = move |i| match (mix(i) >> 1) % ((1 << bits) + 1) {
            0 => 0,
            magnitude => magnitude as u32 | (mix(i) as u32) << 31,
        };
        let workload = Workload::new(
            format!("buckets/{WINDOWS}x{bits}bit/2^{len_bits}"),
            rows.len,
            move || {
                let digits = backend.upload(&generate(rows.extent(), digit))?;
                let call = move |(entries, ends): &mut (B::Buffer<u32>, B::Buffer<u32>)| {
                    let shape = BucketShape { rows, bits, digit_bits: &[bits; WINDOWS] };
                    backend.bucket_sort(
                        digits.slice(..),
                        shape,
                        entries.slice_mut(..),
                        ends.slice_mut(..),
                    )
                };
                let outputs = (backend.alloc(rows.extent())?, backend.alloc(WINDOWS << bits)?);
                job(outputs, call, |(entries, ends)| settled(backend, entries, ends))
            },
        );
        workload.singly()
    };
    [(18, 11), (21, 14), (24, 17)].map(workload).into()
}
