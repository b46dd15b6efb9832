//! Differences and scans.

use super::{SIZES, near};
use crate::data::*;
use crate::job::{Workload, bytes_of, job};
use prims::prelude::*;
use prims::{Element, Primitives, Result};

/// Where the input and the output start in their buffers. In place there is no input.
type Offsets = (Option<usize>, usize);

const COPYING: Offsets = (Some(0), 0);
const IN_PLACE: Offsets = (None, 0);

fn stream<B: Backend, T: Element>(
    backend: &B,
    id: impl ToString,
    len: usize,
    (from, to): Offsets,
    primitive: fn(&B, InOut<'_, B, T>) -> Result<()>,
) -> Workload<'_> {
    Workload::new(id, len, move || {
        let buffer = |offset| backend.upload(&generate(offset + len, uniform::<T>));
        let input = from.map(buffer).transpose()?;
        let call = move |output: &mut B::Buffer<T>| match input.as_ref().zip(from) {
            Some((input, from)) => {
                primitive(backend, InOut::Into(input.slice(from..), output.slice_mut(to..)))
            }
            None => primitive(backend, InOut::InPlace(output.slice_mut(to..))),
        };
        job(buffer(to)?, call, |output| bytes_of(backend, output))
    })
}

fn difference<B: AdjacentDifference<T>, T: Element>(
    backend: &B,
    data: InOut<'_, B, T>,
) -> Result<()> {
    backend.adjacent_difference_with(data, Subtract, Side::Left)
}

fn scan<B: Scan<T>, T: prims::Integer>(backend: &B, data: InOut<'_, B, T>) -> Result<()> {
    backend.scan_with(data, ScanKind::Exclusive)
}

pub fn workloads<B: Primitives>(b: &B) -> Vec<Workload<'_>> {
    let mut list = vec![
        stream(b, "scan/u32/2^20", 1 << 20, COPYING, scan::<B, u32>),
        stream(b, "scan/u32/2^28", 1 << 28, COPYING, scan::<B, u32>),
        stream(b, "scan/u8/2^30", 1 << 30, COPYING, scan::<B, u8>),
        stream(b, "scan/u64/2^27", 1 << 27, COPYING, scan::<B, u64>),
    ];
    let forms = [
        ("difference", COPYING),
        ("difference-in-place", IN_PLACE),
        ("difference-offset", (Some(1), 3)),
    ];
    for (family, offsets) in forms {
        list.extend([
            stream(b, format!("{family}/u8/2^30"), 1 << 30, offsets, difference::<B, u8>),
            stream(b, format!("{family}/u32/2^20"), 1 << 20, offsets, difference::<B, u32>),
            stream(b, format!("{family}/u32/2^28"), 1 << 28, offsets, difference::<B, u32>),
            stream(b, format!("{family}/u64/2^27"), 1 << 27, offsets, difference::<B, u64>),
        ]);
    }
    for bits in SIZES {
        for (suffix, offsets) in [("", COPYING), ("-in-place", IN_PLACE)] {
            let id = |call| format!("sizes/{call}{suffix}/2^{bits}");
            list.push(stream(b, id("difference"), near(bits), offsets, difference::<B, u32>));
            list.push(stream(b, id("scan"), near(bits), offsets, scan::<B, u32>));
        }
    }
    list
}
