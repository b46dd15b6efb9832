use super::{SIZES, near};
use crate::data::*;
use crate::job::{Workload, bytes_of, job, job_with_reset};
use prims::prelude::*;
use prims::{Element, Primitives};

/// What is sorted. The input is left as it is.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Keys,
    Pairs,
    Indices,
    Rows(usize),
    /// Segments of random lengths, about this long.
    Ragged(usize),
}

fn sort<'a, B: RadixSort<K>, K: Element>(
    backend: &'a B,
    id: impl ToString,
    form: Form,
    len: usize,
    key: fn(u64) -> K,
) -> Workload<'a> {
    Workload::new(id, len, move || {
        let value_len = if matches!(form, Form::Pairs | Form::Indices) { len } else { 0 };
        let keys = backend.upload(&generate(len, key))?;
        let values = backend.upload(&generate(value_len, uniform::<u32>))?;
        let cuts = if let Form::Ragged(mean) = form { len / mean } else { 0 };
        let mut offsets = generate(cuts, |i| (mix(i) % len as u64) as u32);
        offsets.extend([0, len as u32]);
        offsets.sort_unstable();
        let offsets = backend.upload(&offsets)?;
        let call = move |(sorted, moved): &mut (B::Buffer<K>, B::Buffer<u32>)| {
            let values = match form {
                Form::Pairs => Values::Moved(InOut::Into(values.slice(..), moved.slice_mut(..))),
                Form::Indices => Values::indices(moved.slice_mut(..)),
                _ => Values::none(),
            };
            let segments = match form {
                Form::Rows(row) => Segments::Rows(Rows::new(len / row, row)),
                Form::Ragged(_) => Segments::Offsets(offsets.slice(..)),
                _ => Segments::Whole,
            };
            backend.sort_with(
                InOut::Into(keys.slice(..), sorted.slice_mut(..)),
                values,
                segments,
                Order::ascending(),
            )
        };
        job((backend.alloc(len)?, backend.alloc(value_len)?), call, |(keys, values)| {
            Ok([bytes_of(backend, keys)?, bytes_of(backend, values)?].concat())
        })
    })
}

fn in_place<B: RadixSort<f32>>(backend: &B, id: String, len: usize) -> Workload<'_> {
    let workload = Workload::new(id, len, move || {
        let input = generate(len, bell);
        job_with_reset(
            backend.upload(&input)?,
            move |keys| backend.write(&input, keys.slice_mut(..)),
            |keys| backend.sort(keys.slice_mut(..), Order::descending()),
            |keys| bytes_of(backend, keys),
        )
    });
    workload.singly()
}

type Keys = fn(u64) -> u32;

const AWKWARD: [(&str, Keys); 13] = [
    ("sorted", |i| (i * 41) as u32),
    ("reversed", |i| !(i * 41) as u32),
    ("equal", |_| 0x1234_5678),
    ("16-values", |i| uniform(mix(i) % 16)),
    ("zipf", |i| uniform(zipf(i).into())),
    ("one-outlier", |i| if i == 12345 { u32::MAX } else { (mix(i) >> 44) as u32 }),
    ("sawtooth", |i| (i % 100_003 * 40_009) as u32),
    ("clusters", |i| uniform::<u32>(mix(2 * i) % 1000).wrapping_add(mix(2 * i + 1) as u32 & 4095)),
    ("log-uniform", |i| uniform::<u32>(2 * i) >> (mix(2 * i + 1) % 32)),
    ("a-third-zero", |i| if mix(2 * i).is_multiple_of(3) { 0 } else { uniform(2 * i + 1) }),
    ("1000-values", |i| uniform(mix(i) % 1000)),
    ("zipf-ranks", zipf),
    ("near-zero", |i| (bell(i) * 1e5) as i32 as u32 ^ 1 << 31),
];

pub fn workloads<B: Primitives>(b: &B) -> Vec<Workload<'_>> {
    let and3 = |i| (mix(3 * i) & mix(3 * i + 1) & mix(3 * i + 2)) as u32;
    let mut list = vec![
        sort(b, "sort/u32/and3/2^28", Form::Keys, 1 << 28, and3),
        sort(b, "sort/u32/below-65536/2^28", Form::Keys, 1 << 28, |i| mix(i) as u32 & 65535),
        sort(b, "sort/f32/bell/2^28", Form::Keys, 1 << 28, bell),
        sort(b, "sort-pairs/f32/bell/2^22", Form::Pairs, 1 << 22, bell),
        sort(b, "sort/u16/uniform/2^28", Form::Keys, 1 << 28, uniform::<u16>),
        sort(b, "sort/u8/uniform/2^28", Form::Keys, 1 << 28, uniform::<u8>),
    ];
    for (family, form) in [("sort", Form::Keys), ("sort-pairs", Form::Pairs)] {
        for bits in [12, 16, 18, 20, 22, 24, 26, 28] {
            list.push(sort(
                b,
                format!("{family}/u32/uniform/2^{bits}"),
                form,
                1 << bits,
                uniform::<u32>,
            ));
        }
        for (size, len) in [("2e6", 2_000_000), ("7e6", 7_000_000), ("4e8", 400_000_000)] {
            list.push(sort(b, format!("{family}/u32/uniform/{size}"), form, len, uniform::<u32>));
        }
        for bits in [24, 28] {
            list.push(sort(
                b,
                format!("{family}/u64/uniform/2^{bits}"),
                form,
                1 << bits,
                uniform::<u64>,
            ));
        }
        for (name, key) in AWKWARD {
            list.push(sort(b, format!("{family}/u32/{name}/odd"), form, ODD, key));
            for (size, len) in [("2^20", 1 << 20), ("3e6", 3_000_000), ("2e7", 20_000_000)] {
                list.push(sort(b, format!("{family}/u32/{name}/{size}"), form, len, key));
            }
        }
    }
    for row in [8, 256, 4096, 1 << 14, 1 << 17] {
        list.push(sort(
            b,
            format!("sort-rows/u32/uniform/{row}/2^26"),
            Form::Rows(row),
            1 << 26,
            uniform::<u32>,
        ));
    }
    for bits in SIZES {
        let (id, len) = (|call| format!("sizes/{call}/2^{bits}"), near(bits));
        list.extend([
            sort(b, id("sort-into"), Form::Keys, len, uniform::<u32>),
            sort(b, id("sort-pairs"), Form::Pairs, len, uniform::<u32>),
            sort(b, id("argsort"), Form::Indices, len, bell),
            sort(b, id("sort-ragged"), Form::Ragged(1000), len, uniform::<u32>),
            in_place(b, id("sort-in-place"), len),
        ]);
    }
    list
}
