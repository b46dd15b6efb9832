//! Bad arguments give an error that names the cause, and nothing is written.

use crate::guarded::Guarded;
use anyhow::{Result, ensure};
use fastrand::Rng;
use prims::prelude::*;
use prims::{BucketShape, Error, Primitives};

macro_rules! refused {
    ($call:expr, $error:pat) => {{
        let outcome = $call.map(drop);
        ensure!(matches!(outcome, Err($error)), "{} gave {outcome:?}", stringify!($call));
    }};
}

type Words<'a, B> = Guarded<'a, B, u32>;

/// Runs `calls` on an input of 12 words and outputs of 12 and 5, none of which may change.
fn with_views<B: Backend>(
    backend: &B,
    calls: impl FnOnce(&Words<B>, &mut Words<B>, &mut Words<B>) -> Result<()>,
) -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    let input = Guarded::new(backend, rng, &[9, 3, 7, 1, 0, 4, 4, 8, 2, 6, 5, 1])?;
    let mut output = Guarded::new(backend, rng, &[5, 4, 3, 2, 1, 0, 9, 8, 7, 6, 5, 4])?;
    let mut short = Guarded::poisoned(backend, rng, 5)?;
    calls(&input, &mut output, &mut short)?;
    [input, output, short].iter().try_for_each(Guarded::check_unchanged)
}

pub fn lengths<B: Primitives>(backend: &B) -> Result<()> {
    with_views(backend, |input, _, short| {
        use Error::LengthMismatch as Mismatch;
        refused!(backend.write(&[1u32, 2], short.view_mut()), Mismatch { .. });
        refused!(backend.read(input.view(), &mut [0u32; 3]), Mismatch { .. });
        refused!(
            backend.inclusive_scan(input.view(), short.view_mut()),
            Mismatch { expected: 12, actual: 5, .. }
        );
        let difference = AdjacentDifference::<u32>::adjacent_difference;
        refused!(difference(backend, input.view(), short.view_mut(), Subtract), Mismatch { .. });
        let map = AdjacentDifference::<u32, NotEqual>::adjacent_map;
        refused!(
            map(backend, input.view(), short.view_mut(), NotEqual, Side::Left, 1),
            Mismatch { .. }
        );
        let mut positions = backend.alloc(2)?;
        refused!(
            backend.locate_first_of(input.view(), input.view(), positions.slice_mut(..)),
            Mismatch { .. }
        );
        Ok(())
    })
}

pub fn histogram<B: Primitives>(backend: &B) -> Result<()> {
    refused!(Bins::<u32>::even(0..9, 0), Error::NoBins);
    refused!(Bins::<u32>::modulo(prims::MAX_BINS + 1), Error::LimitExceeded { .. });
    refused!(Bins::<i8>::even(3..3, 1), Error::EmptyBinRange);
    refused!(Bins::<f32>::even(1.0..=0.0, 1), Error::EmptyBinRange);
    refused!(Bins::<f32>::even(0.0..f32::INFINITY, 1), Error::NonFiniteBound);
    refused!(Bins::<f64>::even(f64::NAN..1.0, 1), Error::NonFiniteBound);
    refused!(Bins::<f32>::even(1.0..1.000_000_1, 9), Error::EdgesNotRising { .. });
    refused!(Bins::<f32>::with_edges([-1.0, -0.0, 0.0]), Error::EdgesNotRising { index: 2 });
    refused!(Bins::<u8>::with_edges([4]), Error::NoBins);
    refused!(
        Layout::flat().resolve::<u32>(1 << 32, 5, Update::Overwrite, 5),
        Error::CountOverflow { .. }
    );
    with_views(backend, |input, output, counts| {
        let bins = Bins::<u32>::even(0..10, 5)?;
        refused!(
            backend.histogram::<u32>(input.view(), &bins, output.view_mut()),
            Error::LengthMismatch { .. }
        );
        let mut count = |layout, update| {
            backend.histogram_with::<u32>(input.view(), &bins, layout, update, counts.view_mut())
        };
        refused!(count(Layout::flat(), Update::Add), Error::AddToNarrowCounts);
        let mut count = |layout| count(layout, Update::Overwrite);
        refused!(
            count(Layout::region(Rows::new(2, 4).with_stride(3))),
            Error::StrideTooShort { .. }
        );
        refused!(count(Layout::region(Rows::new(4, 4))), Error::RowsOutsideView { .. });
        refused!(
            count(Layout::region(Rows::new(2, 5)).channels(&[true, false])),
            Error::PartialPixel { .. }
        );
        refused!(count(Layout::flat().channels(&[false; 3])), Error::InvalidChannels);
        refused!(count(Layout::flat().channels(&[true; 6])), Error::InvalidChannels);
        Ok(())
    })
}

pub fn sort<B: Primitives>(backend: &B) -> Result<()> {
    with_views(backend, |input, keys, short| {
        let order = Order::ascending();
        refused!(backend.sort(keys.view_mut(), order.bits(4..33)), Error::InvalidBitRange { .. });
        refused!(
            backend.sort(keys.view_mut(), order.bits(std::ops::Range { start: 9, end: 2 })),
            Error::InvalidBitRange { .. }
        );
        refused!(
            backend.sort_into(input.view(), short.view_mut(), order),
            Error::LengthMismatch { .. }
        );
        refused!(
            backend.sort_pairs::<u32>(keys.view_mut(), short.view_mut(), order),
            Error::LengthMismatch { .. }
        );
        refused!(
            backend.argsort(input.view(), short.view_mut(), order),
            Error::LengthMismatch { .. }
        );
        let mut triples = backend.alloc::<[u8; 3]>(12)?;
        refused!(
            backend.sort_pairs::<[u8; 3]>(keys.view_mut(), triples.slice_mut(..), order),
            Error::InvalidValueSize { bytes: 3 }
        );
        let rows = Segments::Rows(Rows::new(5, 3));
        refused!(
            backend.sort_with(InOut::InPlace(keys.view_mut()), Values::none(), rows, order),
            Error::RowsOutsideView { .. }
        );
        Ok(())
    })
}

pub fn offsets<B: Primitives>(backend: &B) -> Result<()> {
    with_views(backend, |_, keys, _| {
        for offsets in [&[0, 8, 4, 12][..], &[0, 6, 13], &[0, u32::MAX, 12], &[13]] {
            let offsets = backend.upload(offsets)?;
            let (keys, segments) =
                (InOut::InPlace(keys.view_mut()), Segments::Offsets(offsets.slice(..)));
            let queued = backend.sort_with(keys, Values::none(), segments, Order::ascending());
            refused!(queued.and_then(|()| backend.wait()), Error::InvalidOffsets);
        }
        Ok(())
    })
}

pub fn buckets<B: Primitives>(backend: &B) -> Result<()> {
    with_views(backend, |digits, entries, ends| {
        let mut sort = |bits, digit_bits| {
            let shape = BucketShape { rows: Rows::new(1, 12), bits, digit_bits };
            backend.bucket_sort(
                digits.view(),
                shape,
                entries.view_mut(),
                ends.view_mut().slice_mut(..4),
            )
        };
        refused!(sort(27, &[2]), Error::LimitExceeded { .. });
        refused!(sort(2, &[3]), Error::InvalidDigitBits { .. });
        refused!(sort(2, &[2, 2]), Error::LengthMismatch { .. });
        refused!(sort(3, &[2]), Error::LengthMismatch { .. });
        Ok(())
    })
}

pub fn allocation<B: Primitives>(backend: &B) -> Result<()> {
    with_views(backend, |_, _, _| {
        for len in [1 << 50, usize::MAX] {
            // Unless it is used, the compiler removes a host allocation.
            refused!(
                std::hint::black_box(backend.alloc::<u32>(len)),
                Error::LimitExceeded { .. } | Error::OutOfMemory { .. }
            );
        }
        Ok(())
    })
}
