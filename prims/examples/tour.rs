//! Runs the five primitives on the best device there is, and checks each against plain Rust.

mod common;
#[path = "common/text.rs"]
mod text;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use prims::prelude::*;
use prims::{PrimitivesOf, with_backend};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

const KEYS: usize = 1 << 22;

#[derive(Parser)]
struct Options {
    #[command(flatten)]
    device: common::Device,
    /// The text whose words are counted. Without one, it is this program's source.
    text_file: Option<PathBuf>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let text = match &options.text_file {
        Some(path) => read(path).with_context(|| path.display().to_string())?,
        None => include_bytes!("tour.rs").to_vec(),
    };
    with_backend!(options.device.open()?, backend => {
        println!("{}\n", backend.name());
        numbers(&backend)?;
        words(&backend, &text)
    })
}

fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut text = Vec::new();
    std::io::Read::read_to_end(&mut text::decoded(std::fs::File::open(path)?), &mut text)?;
    Ok(text)
}

/// Prints the time of a second call, since the first compiles its kernels.
fn timed<R>(
    backend: &impl Backend,
    name: &str,
    mut call: impl FnMut() -> prims::Result<R>,
) -> Result<R> {
    call()?;
    backend.wait()?;
    let start = Instant::now();
    let result = call()?;
    backend.wait()?;
    print!("{name:<19}{:>9.3} ms   ", 1e3 * start.elapsed().as_secs_f64());
    Ok(result)
}

fn numbers<B: PrimitivesOf<u32>>(backend: &B) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut host: Vec<u32> = (0..KEYS).map(|_| rng.u32(..1 << 31) + rng.u32(..1 << 31)).collect();
    let keys = backend.upload(&host)?;

    let (bins, mut counts) = (Bins::even(0..=u32::MAX, 4)?, backend.alloc::<u32>(4)?);
    timed(backend, "Histogram", || {
        backend.histogram::<u32>(keys.slice(..), &bins, counts.slice_mut(..))
    })?;
    let counts = backend.download(counts.slice(..))?;
    let expected =
        [0, 1, 2, 3].map(|bin| host.iter().filter(|&key| key >> 30 == bin).count() as u32);
    ensure!(counts == expected, "the counts are wrong");
    println!("{KEYS} keys fall in four bins as {counts:?}");

    let mut sorted = backend.alloc(KEYS)?;
    timed(backend, "RadixSort", || {
        backend.sort_into(keys.slice(..), sorted.slice_mut(..), Order::ascending())
    })?;
    host.sort_unstable();
    ensure!(backend.download(sorted.slice(..))? == host, "the order is wrong");
    println!("their median is {}", host[KEYS / 2]);

    let mut gaps = backend.alloc(KEYS)?;
    timed(backend, "AdjacentDifference", || {
        AdjacentDifference::<u32>::adjacent_difference(
            backend,
            sorted.slice(..),
            gaps.slice_mut(..),
            Subtract,
        )
    })?;
    let expected: Vec<u32> =
        host.iter().zip([0].iter().chain(&host)).map(|(key, before)| key - before).collect();
    ensure!(backend.download(gaps.slice(..))? == expected, "the gaps are wrong");
    println!("the widest gap between neighbours is {}", expected[1..].iter().max().unwrap_or(&0));

    let tiny = backend.upload(&[0, 1])?;
    let found =
        timed(backend, "FindFirstOf", || backend.find_first_of(gaps.slice(..), tiny.slice(..)))?;
    ensure!(found == expected.iter().position(|&gap| gap < 2), "the index is wrong");
    println!("the first gap of 0 or 1 is at {found:?}");
    Ok(())
}

fn words<B: ConcurrentTrie<u8>>(backend: &B, text: &[u8]) -> Result<()> {
    let on_device = backend.upload(text)?;
    let trie = timed(backend, "ConcurrentTrie", || {
        let mut trie = backend.trie(Alphabet::tokens())?;
        trie.insert(on_device.slice(..)).map(|()| trie)
    })?;
    let mut expected = BTreeMap::<Vec<u8>, u64>::new();
    let is_space = |byte: &u8| byte.is_ascii_whitespace() || *byte == 0x0b;
    for word in text.split(is_space).filter(|word| !word.is_empty()) {
        *expected.entry(word.to_vec()).or_default() += 1;
    }
    ensure!(
        trie.words(b"")?.map(|word| (word.symbols, word.count)).eq(expected),
        "the words are wrong"
    );
    let top = trie
        .top(3, b"")?
        .map(|word| format!("{} ({})", String::from_utf8_lossy(&word.symbols), word.count));
    println!("{} words, most often {}", trie.totals()?.words, top.collect::<Vec<_>>().join(", "));
    Ok(())
}
