//! ConcurrentTrie: one table of edges that all units insert into, with no waiting.

mod growth;
mod insert;
mod listing;
mod plan;
mod queries;
mod table;

use crate::call::Call;
use crate::region::Region;
use crate::tile::NONE;
use crate::{Gpu, GpuView, GpuViewMut};
use growth::Store;
use prims_core::{
    Alphabet, ConcurrentTrie, Listing, MAX_NODES, Result, Slice, Symbol, Totals, Trie, TrieOptions,
    WordBatch,
};

/// A trie in device memory.
#[derive(Debug)]
pub struct GpuTrie<S> {
    gpu: Gpu,
    alphabet: Alphabet<S>,
    store: Store,
}

impl<S: Symbol> ConcurrentTrie<S> for Gpu {
    type Trie = GpuTrie<S>;

    fn trie_with(&self, alphabet: Alphabet<S>, options: TrieOptions) -> Result<GpuTrie<S>> {
        let mut call = self.call();
        let max_nodes = options.max_nodes.min(MAX_NODES);
        let first_bits = plan::first_bits(options.initial_nodes.min(max_nodes as usize));
        let (slots, counts) = growth::empty_table(&call, first_bits)?;
        let number = |symbol: Option<S>| symbol.map_or(NONE, |symbol| symbol.pattern() as u32);
        let (table, separator) = if size_of::<S>() == 1 {
            let symbols = (0..256).map(|byte| number(alphabet.symbol(S::from_pattern(byte))));
            (call.upload(&symbols.collect::<Vec<_>>())?, NONE)
        } else {
            (call.placeholder(), number(alphabet.separator()))
        };
        let store = Store {
            slots,
            counts,
            width: size_of::<S>(),
            alphabet: table,
            separator,
            max_nodes,
            first_bits,
            used: [1, 0],
            most_count: 0,
        };
        Ok(GpuTrie { gpu: self.clone(), alphabet, store })
    }
}

impl<S: Symbol> Trie<Gpu, S> for GpuTrie<S> {
    fn alphabet(&self) -> &Alphabet<S> {
        &self.alphabet
    }

    fn insert_all(&mut self, texts: &[GpuView<'_, S>]) -> Result<()> {
        let mut call = self.gpu.call();
        let texts = texts.iter().map(|&text| call.input(text)).collect::<Result<Vec<_>>>()?;
        self.store.insert(&mut call, &texts)
    }

    fn totals(&self) -> Result<Totals> {
        Ok(self.store.census(&mut self.gpu.call())?.totals)
    }

    fn count_words(&self, words: WordBatch<'_, Gpu, S>, counts: GpuViewMut<'_, u64>) -> Result<()> {
        let mut call = self.gpu.call();
        let [text, offsets, counts] = regions(&mut call, words, counts)?;
        self.store.look_up(&call, &text, &offsets, &counts);
        Ok(())
    }

    fn count_prefixes(
        &self,
        prefixes: WordBatch<'_, Gpu, S>,
        counts: GpuViewMut<'_, u64>,
    ) -> Result<()> {
        let mut call = self.gpu.call();
        let [text, offsets, counts] = regions(&mut call, prefixes, counts)?;
        self.store.count_prefixes(&mut call, &text, &offsets, &counts)
    }

    fn words(&self, prefix: &[S]) -> Result<Listing<S>> {
        self.store.list(&mut self.gpu.call(), prefix, None)
    }

    fn top(&self, k: usize, prefix: &[S]) -> Result<Listing<S>> {
        self.store.list(&mut self.gpu.call(), prefix, Some(k))
    }
}

fn regions<S: Symbol>(
    call: &mut Call,
    words: WordBatch<'_, Gpu, S>,
    counts: GpuViewMut<'_, u64>,
) -> Result<[Region; 3]> {
    words.check(counts.len())?;
    Ok([call.input(words.text)?, call.input(words.offsets)?, call.output(counts)?])
}
