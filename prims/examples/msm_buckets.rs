//! The bucket method of a multi-scalar multiplication, with integers modulo a prime for points.

mod common;

use anyhow::{Result, ensure};
use clap::Parser;
use num_bigint::BigUint;
use prims::prelude::*;
use prims::{BucketShape, SIGN_BIT, with_backend};

const PRIME: u64 = (1 << 61) - 1;
const POINTS: usize = 1 << 16;
const SCALAR_BITS: u32 = 255;
const WINDOW_BITS: u32 = 13;
/// Signed digits need half as many buckets.
const BUCKET_BITS: u32 = WINDOW_BITS - 1;
const WINDOWS: u32 = SCALAR_BITS / WINDOW_BITS + 1;

#[derive(Parser)]
struct Options {
    #[command(flatten)]
    device: common::Device,
}

fn add(a: u64, b: u64) -> u64 {
    (a + b) % PRIME
}

fn times(point: u64, factor: u64) -> u64 {
    (u128::from(point) * u128::from(factor) % u128::from(PRIME)) as u64
}

/// A row of digits for each window, each a magnitude of up to `2^BUCKET_BITS` and a sign.
fn recode(scalars: &[BigUint]) -> Vec<u32> {
    let mut digits = vec![0; WINDOWS as usize * scalars.len()];
    for (index, scalar) in scalars.iter().enumerate() {
        let mut carry = 0;
        for window in 0..WINDOWS {
            let bit = |at: u32| u32::from(scalar.bit((window * WINDOW_BITS + at).into())) << at;
            let value = (0..WINDOW_BITS).map(bit).sum::<u32>() + carry;
            carry = u32::from(value > 1 << BUCKET_BITS);
            digits[window as usize * scalars.len() + index] =
                match value.abs_diff(carry << WINDOW_BITS) {
                    0 => 0,
                    magnitude => magnitude | (carry * SIGN_BIT),
                };
        }
    }
    digits
}

/// The entries and the ends of every window's buckets.
fn bucket<B: BucketSort>(
    backend: &B,
    digits: &[u32],
    shape: BucketShape,
) -> prims::Result<(Vec<u32>, Vec<u32>)> {
    let digits = backend.upload(digits)?;
    let (mut entries, mut ends) =
        (backend.alloc(digits.len())?, backend.alloc(shape.rows.count << shape.bits)?);
    backend.bucket_sort(digits.slice(..), shape, entries.slice_mut(..), ends.slice_mut(..))?;
    Ok((backend.download(entries.slice(..))?, backend.download(ends.slice(..))?))
}

/// The sum of each bucket times its digit. A short window spreads a digit over `2^shift` buckets.
fn window_sum(points: &[u64], entries: &[u32], ends: &[u32], shift: u32) -> u64 {
    let signed_point = |&entry: &u32| {
        let point = points[(entry & !SIGN_BIT) as usize];
        if entry & SIGN_BIT == 0 { point } else { PRIME - point }
    };
    let ranges =
        [0].iter().chain(ends).zip(ends).map(|(&start, &end)| start as usize..end as usize);
    let sums = ranges.map(|range| entries[range].iter().map(signed_point).fold(0, add));
    sums.zip(0..).map(|(sum, bucket)| times(sum, (bucket >> shift) + 1)).fold(0, add)
}

fn main() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let points: Vec<u64> = (0..POINTS).map(|_| rng.u64(..PRIME)).collect();
    let scalar = |_| BigUint::new((0..8).map(|_| rng.u32(..)).collect()) >> (256 - SCALAR_BITS);
    let scalars: Vec<BigUint> = (0..POINTS).map(scalar).collect();

    let widths = (0..WINDOWS).map(|window| BUCKET_BITS.min(SCALAR_BITS - window * WINDOW_BITS));
    let digit_bits: Vec<u32> = widths.collect();
    let shape = BucketShape {
        rows: Rows::new(WINDOWS as usize, POINTS),
        bits: BUCKET_BITS,
        digit_bits: &digit_bits,
    };
    let (entries, ends) = with_backend!(Options::parse().device.open()?, backend => {
        println!("{}", backend.name());
        bucket(&backend, &recode(&scalars), shape)?
    });

    let windows = entries.chunks(POINTS).zip(ends.chunks(1 << BUCKET_BITS)).zip(&digit_bits);
    let by_buckets = windows.rev().fold(0, |sum, ((entries, ends), width)| {
        add(times(sum, 1 << WINDOW_BITS), window_sum(&points, entries, ends, BUCKET_BITS - width))
    });
    let direct =
        scalars.iter().zip(&points).map(|(scalar, &point)| scalar * point).sum::<BigUint>() % PRIME;
    ensure!(BigUint::from(by_buckets) == direct, "the buckets sum to {by_buckets}, not {direct}");
    println!(
        "{POINTS} scalars in {WINDOWS} windows: the buckets and the direct sum both give {direct}"
    );
    Ok(())
}
