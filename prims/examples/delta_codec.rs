//! Sorts timestamps, delta-encodes them, finds the first telling gap, and decodes them again, with
//! no transfers in between.

mod common;

use anyhow::{Result, ensure};
use clap::Parser;
use prims::prelude::*;
use prims::{NOT_FOUND, with_backend};

const SECOND: i64 = 1_000_000;
/// The gaps that a clock set by one or two hours leaves between ticks.
const CLOCK_JUMPS: [i64; 2] = [3601 * SECOND, 7201 * SECOND];
const TICKS: i64 = 1_000_000;

#[derive(Parser)]
struct Options {
    #[command(flatten)]
    device: common::Device,
}

/// The position of the first jump, and the timestamps after encoding and decoding.
fn round_trip<B>(backend: &B, timestamps: &[i64]) -> prims::Result<(u64, Vec<i64>)>
where
    B: RadixSort<i64> + AdjacentDifference<i64> + FindFirstOf<i64> + Scan<i64>,
{
    let (mut data, jumps) = (backend.upload(timestamps)?, backend.upload(&CLOCK_JUMPS)?);
    let mut position = backend.alloc(1)?;

    backend.sort(data.slice_mut(..), Order::ascending())?;
    backend.adjacent_difference_in_place(data.slice_mut(..), Subtract)?;
    backend.locate_first_of(data.slice(..), jumps.slice(..), position.slice_mut(..))?;
    backend.scan_with(InOut::InPlace(data.slice_mut(..)), ScanKind::Inclusive)?;

    Ok((backend.download(position.slice(..))?[0], backend.download(data.slice(..))?))
}

fn main() -> Result<()> {
    let jump_at = TICKS * 3 / 5;
    let tick = |i| (1_700_000_000 + i + if i >= jump_at { 3600 } else { 0 }) * SECOND;
    let in_order: Vec<i64> = (0..TICKS).map(tick).collect();
    let mut arrived = in_order.clone();
    fastrand::Rng::with_seed(1).shuffle(&mut arrived);

    let (position, decoded) = with_backend!(Options::parse().device.open()?, backend => {
        println!("{}", backend.name());
        round_trip(&backend, &arrived)?
    });
    ensure!(position != NOT_FOUND && position == jump_at as u64, "the jump was missed");
    ensure!(decoded == in_order, "decoding did not give the timestamps back");
    println!("{TICKS} timestamps encoded and decoded; the clock jumped at tick {position}");
    Ok(())
}
