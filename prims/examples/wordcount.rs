//! Counts the words of files of any size, in memory that follows the number of different words.

mod common;
#[path = "common/text.rs"]
mod text;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use prims::prelude::*;
use prims::{Listing, with_backend};
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

const CHUNK_BYTES: u64 = 32 << 20;

#[derive(Clone, Copy, ValueEnum)]
enum Words {
    /// Whatever lies between ASCII white space, as it is written. UTF-8 words stay whole.
    Tokens,
    /// Runs of ASCII letters, in lower case. Any other character splits a word.
    Ascii,
}

/// Prints the most frequent words, with their counts.
#[derive(Parser)]
struct Options {
    #[command(flatten)]
    device: common::Device,
    /// What makes a word.
    #[arg(long, default_value = "tokens")]
    alphabet: Words,
    /// Prints every word in alphabetical order, and nothing else.
    #[arg(long, conflicts_with = "top")]
    all: bool,
    /// How many words to print.
    #[arg(long, default_value_t = 10)]
    top: usize,
    /// Prints only the words that start so.
    #[arg(long, default_value = "")]
    prefix: String,
    /// The files to read. `-` is standard input.
    #[arg(default_value = "-")]
    files: Vec<PathBuf>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let listing = with_backend!(options.device.open()?, backend => count(&backend, &options)?);
    match print(listing) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => Ok(outcome?),
    }
}

fn count<B: ConcurrentTrie<u8>>(backend: &B, options: &Options) -> Result<Listing<u8>> {
    let mut trie = backend.trie(match options.alphabet {
        Words::Tokens => Alphabet::tokens(),
        Words::Ascii => Alphabet::ascii_letters(),
    })?;
    let style = ProgressStyle::with_template("{bytes} read, {bytes_per_sec}")?;
    let progress = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    for path in &options.files {
        insert_file(backend, &mut trie, path, &progress)
            .with_context(|| path.display().to_string())?;
    }
    drop(progress);
    if options.all {
        return Ok(trie.words(options.prefix.as_bytes())?);
    }
    let prims::Totals { words, distinct, nodes } = trie.totals()?;
    eprintln!("{words} words, {distinct} distinct, {nodes} nodes, on {}", backend.name());
    Ok(trie.top(options.top, options.prefix.as_bytes())?)
}

fn insert_file<B: ConcurrentTrie<u8>>(
    backend: &B,
    trie: &mut B::Trie,
    path: &Path,
    progress: &ProgressBar,
) -> Result<()> {
    let file: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut text = text::decoded(file);
    let (mut stream, mut chunk) = (TextStream::new(backend, trie), Vec::new());
    while text.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)? > 0 {
        stream.push(backend.upload(&chunk)?.slice(..))?;
        progress.inc(chunk.len() as u64);
        chunk.clear();
    }
    Ok(stream.finish()?)
}

fn print(listing: Listing<u8>) -> io::Result<()> {
    let mut output = BufWriter::new(io::stdout().lock());
    for word in listing {
        output.write_all(&word.symbols)?;
        writeln!(output, " {}", word.count)?;
    }
    output.flush()
}
