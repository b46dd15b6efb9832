//! Sizes at which 32-bit indices and counts give out.

use crate::case::{SPREADS, random_items, values};
use crate::compare::{equal, same};
use crate::{Conforming, Law};
use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use prims::prelude::*;
use prims::{Cpu, Error, Primitives};

const PAST_32_BITS: usize = (1 << 32) + 5;

pub(crate) fn laws<B: Conforming>(open: &dyn Fn() -> B) -> Vec<Law> {
    vec![
        Law::once("large/sort-pairs", open(), sort_pairs),
        Law::once("large/sort-spreads", open(), sort_spreads),
        Law::once("large/sort-keys", open(), sort_keys),
        Law::once("large/sort-rows", open(), sort_rows),
        Law::once("large/bytes", open(), bytes),
        Law::once("large/bins", open(), bins),
        Law::once("large/word-counts", open(), word_counts),
    ]
}

fn sort_pairs<B: Primitives>(backend: &B) -> Result<()> {
    sort_both_ways(backend, random_items(&mut Rng::with_seed(1), 70_000_000))
}

/// How a long sort goes depends on its keys, and on how many there are.
fn sort_spreads<B: Primitives>(backend: &B) -> Result<()> {
    let rng = &mut Rng::with_seed(6);
    for len in [400_000, 1_100_000, 4_000_000, 13_000_000] {
        for spread in SPREADS {
            let len = len + rng.usize(..100_000);
            sort_both_ways(backend, values(rng, len, spread))
                .with_context(|| format!("{len} keys, {spread:?}"))?;
        }
    }
    Ok(())
}

/// Sorts the keys alone, and with values.
fn sort_both_ways<B: Primitives>(backend: &B, mut keys: Vec<u32>) -> Result<()> {
    let mut values: Vec<u32> = (0..keys.len() as u32).collect();
    let (mut device_keys, mut device_values) = (backend.upload(&keys)?, backend.upload(&values)?);
    let mut alone = backend.upload(&keys)?;
    backend.sort(alone.slice_mut(..), Order::ascending())?;
    backend.sort_pairs::<u32>(
        device_keys.slice_mut(..),
        device_values.slice_mut(..),
        Order::ascending(),
    )?;
    Cpu.sort_pairs(&mut keys[..], &mut values[..], Order::ascending())?;
    same("the keys alone", &backend.download(alone.slice(..))?, &keys)?;
    same("the keys", &backend.download(device_keys.slice(..))?, &keys)?;
    same("the values", &backend.download(device_values.slice(..))?, &values)
}

fn sort_keys<B: Primitives>(backend: &B) -> Result<()> {
    let mut keys: Vec<u32> = random_items(&mut Rng::with_seed(2), (1 << 30) + 1);
    let mut buffer = backend.upload(&keys)?;
    backend.sort(buffer.slice_mut(..), Order::ascending())?;
    Cpu.sort(&mut keys[..], Order::ascending())?;
    same("the keys", &backend.download(buffer.slice(..))?, &keys)
}

fn sort_rows<B: Primitives>(backend: &B) -> Result<()> {
    for rows in [Rows::new(1 << 20, 8), Rows::new(500, 16_000), Rows::new(2, 1 << 24)] {
        let mut keys: Vec<u32> = random_items(&mut Rng::with_seed(3), rows.extent());
        let (mut buffer, order) = (backend.upload(&keys)?, Order::descending());
        backend.sort_with(
            InOut::InPlace(buffer.slice_mut(..)),
            Values::none(),
            Segments::Rows(rows),
            order,
        )?;
        Cpu.sort_with(InOut::InPlace(&mut keys[..]), Values::none(), Segments::Rows(rows), order)?;
        same("the keys", &backend.download(buffer.slice(..))?, &keys)?;
    }
    Ok(())
}

fn bytes<B: Primitives>(backend: &B) -> Result<()> {
    let mut data = vec![7u8; PAST_32_BITS];
    let (mut buffer, bins) = (backend.upload(&data)?, Bins::<u8>::even(0..16, 4)?);
    let (mut counts, mut narrow) = (backend.alloc::<u64>(4)?, backend.alloc::<u32>(4)?);
    backend.histogram::<u64>(buffer.slice(..), &bins, counts.slice_mut(..))?;
    same("the counts", &backend.download(counts.slice(..))?, &[0, PAST_32_BITS as u64, 0, 0])?;
    let refused = backend.histogram::<u32>(buffer.slice(..), &bins, narrow.slice_mut(..));
    ensure!(matches!(refused, Err(Error::CountOverflow { .. })), "u32 counts gave {refused:?}");
    let refused = backend.sort(buffer.slice_mut(..), Order::ascending());
    ensure!(matches!(refused, Err(Error::LimitExceeded { .. })), "a sort gave {refused:?}");

    let hit = PAST_32_BITS - 2;
    backend.write(&[9], buffer.slice_mut(hit..=hit))?;
    equal(
        "the hit",
        backend.find_first_of(buffer.slice(..), backend.upload(&[9u8])?.slice(..))?,
        Some(hit),
    )?;

    Rng::with_seed(4).fill(&mut data);
    backend.write(&data, buffer.slice_mut(..))?;
    AdjacentDifference::<u8>::adjacent_difference_in_place(
        backend,
        buffer.slice_mut(..),
        Subtract,
    )?;
    let mut differences = backend.download(buffer.slice(..))?;
    Cpu.scan_with(InOut::InPlace(&mut differences[..]), ScanKind::Inclusive)?;
    same("the summed differences", &differences, &data)?;
    backend.scan_with(InOut::InPlace(buffer.slice_mut(..)), ScanKind::Inclusive)?;
    backend.read(buffer.slice(..), &mut differences)?;
    same("the scan", &differences, &data)
}

fn bins<B: Primitives>(backend: &B) -> Result<()> {
    let samples: Vec<u32> = random_items(&mut Rng::with_seed(5), 50_000_000);
    let bins = Bins::even(5..4_000_000_000, prims::MAX_BINS)?;
    same(
        "the counts",
        &backend.histogram_of_slice(&samples, &bins)?,
        &Cpu.histogram_of_slice(&samples, &bins)?,
    )
}

fn word_counts<B: Primitives>(backend: &B) -> Result<()> {
    let text = backend.upload(&b"a ".repeat(1 << 28))?;
    let mut trie = ConcurrentTrie::<u8>::trie(backend, Alphabet::ascii_letters())?;
    (0..17).try_for_each(|_| trie.insert(text.slice(..)))?;
    equal("the count", trie.words(b"")?.map(|word| word.count).collect(), vec![17 << 28])
}
