//! Races in a trie are rare, so a real text is inserted many times.

use crate::compare::equal;
use crate::{Conforming, Law};
use anyhow::{Context, Result};
use prims::prelude::*;
use prims::{Cpu, TrieOptions, Word};

const RUNS: usize = 100;

pub(crate) fn laws<B: Conforming>(open: &dyn Fn() -> B, text: &[u8]) -> Vec<Law> {
    let usual = TrieOptions::default();
    let starts =
        [("text/usual", usual), ("text/smallest", TrieOptions { initial_nodes: 0, ..usual })];
    let law = |(name, options)| {
        let text = text.to_vec();
        Law::once(name, open(), move |backend: &B| {
            let (expected, text) = (listing(&Cpu, &text[..], usual)?, backend.upload(&text)?);
            (1..=RUNS).try_for_each(|run| {
                equal("the listing", &listing(backend, text.slice(..), options)?, &expected)
                    .with_context(|| format!("run {run}"))
            })
        })
    };
    starts.map(law).into()
}

fn listing<B: ConcurrentTrie<u8>>(
    backend: &B,
    text: B::View<'_, u8>,
    options: TrieOptions,
) -> Result<Vec<Word<u8>>> {
    let mut trie = backend.trie_with(Alphabet::ascii_letters(), options)?;
    trie.insert(text)?;
    Ok(trie.words(b"")?.collect())
}
