use crate::case::Case;
use crate::compare::agree;
use crate::guarded::{Guarded, poison};
use anyhow::{Context, Result};
use fastrand::Rng;
use prims::prelude::*;
use prims::{BucketShape, Cpu, SIGN_BIT};

/// The entries, rising within each bucket, and the ends.
type Grouped = (Vec<u32>, Vec<u32>);

fn define(digits: &[u32], shape: BucketShape) -> Grouped {
    let (mut entries, mut ends) = (vec![poison(); digits.len()], Vec::new());
    for (row, digit_bits) in shape.digit_bits.iter().enumerate() {
        let (start, shift) = (row * shape.rows.stride, shape.bits - digit_bits);
        let words =
            (0u32..).zip(&digits[start..start + shape.rows.len]).filter(|&(_, &word)| word != 0);
        let bucket =
            |i: u32, word: u32| ((word - 1) << shift | (i % (1 << shift))) % (1 << shape.bits);
        let mut placed: Vec<_> =
            words.map(|(i, &word)| (bucket(i, word), i | word & SIGN_BIT)).collect();
        placed.sort_unstable();
        entries[start..].iter_mut().zip(&placed).for_each(|(entry, placed)| *entry = placed.1);
        ends.extend(
            (0..1 << shape.bits)
                .map(|bucket| placed.partition_point(|placed| placed.0 <= bucket) as u32),
        );
    }
    (entries, ends)
}

pub fn run<B: BucketSort>(
    backend: &B,
    rng: &mut Rng,
    digits: &[u32],
    shape: BucketShape,
) -> Result<Grouped> {
    let input = Guarded::new(backend, rng, digits)?;
    let mut entries = Guarded::poisoned(backend, rng, digits.len())?;
    let mut ends = Guarded::poisoned(backend, rng, shape.rows.count << shape.bits)?;
    backend.bucket_sort(input.view(), shape, entries.view_mut(), ends.view_mut())?;
    input.check_unchanged()?;
    let (mut entries, ends) = (entries.contents()?, ends.contents()?);
    for (row, ends) in ends.chunks(1 << shape.bits).enumerate() {
        let row = &mut entries[(row * shape.rows.stride).min(digits.len())..];
        for (&start, &end) in [0].iter().chain(ends).zip(ends) {
            row.get_mut(start as usize..end as usize)
                .context("the ends fall or pass the row")?
                .sort_unstable();
        }
    }
    Ok((entries, ends))
}

pub fn groups<B: BucketSort>(backend: &B, case: Case) -> Result<()> {
    let rng = &mut case.rng();
    let mut digits: Vec<u32> = case.values(rng);
    digits
        .iter_mut()
        .step_by(rng.usize(1..9))
        .for_each(|digit| *digit &= rng.u32(..2).wrapping_neg());
    let mut rows = case.rows(rng, 1);
    rows.count = rows.count.min(40);
    let bits = rng.u32(..=19 - rows.count.max(1).ilog2());
    let digit_bits: Vec<u32> =
        (0..rows.count).map(|_| if rng.bool() { bits } else { rng.u32(..=bits) }).collect();
    let shape = BucketShape { rows, bits, digit_bits: &digit_bits };
    let (actual, reference) = (run(backend, rng, &digits, shape)?, run(&Cpu, rng, &digits, shape)?);
    let defined = define(&digits, shape);
    agree("ends", &actual.1, &reference.1, &defined.1)
        .and_then(|()| agree("entries", &actual.0, &reference.0, &defined.0))
        .with_context(|| format!("{shape:?}"))
}
