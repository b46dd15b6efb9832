use super::{SIZES, near};
use crate::data::*;
use crate::job::{Workload, bytes_of, job};
use prims::prelude::*;
use prims::{Element, Primitives, Result, f16};

/// Which samples are counted, and into how many histograms.
#[derive(Clone, Copy)]
struct Form {
    len: usize,
    skip: usize,
    layout: Layout,
    histograms: usize,
}

fn flat(len: usize) -> Form {
    Form { len, skip: 0, layout: Layout::flat(), histograms: 1 }
}

fn count<'a, B: Histogram<T>, T: Element>(
    backend: &'a B,
    id: impl ToString,
    form: Form,
    sample: impl Fn(u64) -> T + Copy + Send + Sync + 'a,
    bins: impl Fn() -> Result<Bins<T>> + 'a,
) -> Workload<'a> {
    Workload::new(id, form.len, move || {
        let (samples, bins) = (backend.upload(&generate(form.skip + form.len, sample))?, bins()?);
        let counts = backend.alloc::<u32>(form.histograms * bins.count())?;
        let call = move |counts: &mut B::Buffer<u32>| {
            let (samples, counts) = (samples.slice(form.skip..), counts.slice_mut(..));
            backend.histogram_with::<u32>(samples, &bins, form.layout, Update::Overwrite, counts)
        };
        job(counts, call, |counts| bytes_of(backend, counts))
    })
}

/// Edges from -2 to 2 that crowd around zero.
fn squared_edges(bins: usize) -> Result<Bins<f32>> {
    let places = (0..=bins).map(|i| 2.0 * i as f32 / bins as f32 - 1.0);
    Bins::with_edges(places.map(|t| 2.0 * t * t.abs()).collect::<Vec<_>>())
}

pub fn workloads<B: Primitives>(b: &B) -> Vec<Workload<'_>> {
    let bytes = || Bins::<u8>::even(0..256, 256);
    let rgb = Form {
        layout: Layout::flat().channels(&[true, true, true, false]),
        histograms: 3,
        ..flat(1 << 30)
    };
    let batch = Form {
        layout: Layout::batch(Rows::new(1 << 14, 1 << 12)),
        histograms: 1 << 14,
        ..flat(1 << 26)
    };
    let region =
        Form { layout: Layout::region(Rows::new(8000, 7001).with_stride(8191)), ..flat(1 << 26) };
    let mut list = vec![
        count(b, "histogram-modulo/u32/quarter-hot/256/2^24", flat(1 << 24), quarter_hot, || {
            Bins::modulo(256)
        }),
        count(b, "histogram/u32/constant/256/odd", flat(ODD), |_| 7u32, || Bins::even(0..256, 256)),
        count(
            b,
            "histogram/u32/sorted/1000/odd",
            flat(ODD),
            |i| i as u32,
            || Bins::even(0..ODD as u32, 1000),
        ),
        count(b, "histogram/u32/zipf/1048576/odd", flat(ODD), zipf, || {
            Bins::even(0..1 << 20, 1 << 20)
        }),
        count(b, "histogram/u16/uniform/65536/odd", flat(ODD), uniform::<u16>, || {
            Bins::even(0..65536, 65536)
        }),
        count(
            b,
            "histogram/f64/bell/100/odd",
            flat(ODD),
            |i| f64::from(bell(i)),
            || Bins::even(-2.0..2.0, 100),
        ),
        count(
            b,
            "histogram/u8/offset1/256/odd",
            Form { skip: 1, ..flat(ODD) },
            uniform::<u8>,
            bytes,
        ),
        count(b, "histogram/u8/uniform/256/2^30", flat(1 << 30), uniform::<u8>, bytes),
        count(b, "histogram/rgba8/uniform/3x256/2^28", rgb, uniform::<u8>, bytes),
        count(b, "histogram/u8/constant/256/2^30", flat(1 << 30), |_| 7u8, bytes),
        count(
            b,
            "histogram/f16/bell/256/2^28",
            flat(1 << 28),
            |i| f16::from_f32(bell(i)),
            || Bins::even(-2.0..2.0, 256),
        ),
        count(
            b,
            "histogram/f32/product/777/odd",
            flat(ODD),
            |i| unit(2 * i) * unit(2 * i + 1),
            || Bins::even(0.0..1.0, 777),
        ),
        count(b, "histogram-batch/f32/bell/16384x64/2^26", batch, bell, || {
            Bins::even(-2.0..2.0, 64)
        }),
        count(b, "histogram-region/u8/uniform/256/2^26", region, uniform::<u8>, bytes),
    ];
    for bits in [16, 20, 24, 28] {
        let id = format!("histogram/u32/quarter-hot/256/2^{bits}");
        list.push(count(b, id, flat(1 << bits), quarter_hot, || Bins::even(0..256, 256)));
    }
    for bins in [100, 2048, 16384, 65536, 1 << 20] {
        let id = format!("histogram/f32/bell/{bins}/2^28");
        list.push(count(b, id, flat(1 << 28), bell, move || Bins::even(-2.0..2.0, bins)));
    }
    for bins in [2000, 60_000, 1_000_000] {
        let id = format!("histogram/f32/bell/inexact{bins}/2^28");
        list.push(count(b, id, flat(1 << 28), bell, move || Bins::even(-1.9..2.2, bins)));
    }
    for bins in [100, 2048] {
        let id = format!("histogram/f32/bell/edges{bins}/2^28");
        list.push(count(b, id, flat(1 << 28), bell, move || squared_edges(bins)));
    }
    for bits in SIZES {
        let id = format!("sizes/histogram/2^{bits}");
        list.push(count(b, id, flat(near(bits)), bell, || Bins::even(-1.5..1.5, 300)));
    }
    list
}
