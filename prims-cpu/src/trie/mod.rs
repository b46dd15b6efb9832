//! One trie, filled from all threads. An insertion first makes the nodes of its words, which can
//! be repeated after growing or undone after an error, and only then adds their counts.

mod nodes;
mod tally;

use crate::Cpu;
use hashbrown::HashMap;
use nodes::{Nodes, ROOT};
use prims_core::{
    Alphabet, ConcurrentTrie, Error, Listing, MAX_NODES, Result, Symbol, Totals, Trie, TrieOptions,
    WordBatch,
};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A trie in host memory.
#[derive(Debug)]
pub struct CpuTrie<S> {
    alphabet: Alphabet<S>,
    nodes: Nodes,
    max_nodes: u64,
}

impl<S: Symbol> ConcurrentTrie<S> for Cpu {
    type Trie = CpuTrie<S>;

    fn trie_with(&self, alphabet: Alphabet<S>, options: TrieOptions) -> Result<CpuTrie<S>> {
        let max_nodes = options.max_nodes.min(MAX_NODES);
        let nodes = Nodes::new(options.initial_nodes.min(max_nodes as usize))?;
        Ok(CpuTrie { alphabet, nodes, max_nodes })
    }
}

impl<S: Symbol> Trie<Cpu, S> for CpuTrie<S> {
    fn alphabet(&self) -> &Alphabet<S> {
        &self.alphabet
    }

    fn insert_all(&mut self, texts: &[&[S]]) -> Result<()> {
        let tallies = texts.iter().map(|text| tally::tally(text, &self.alphabet));
        let words = tallies.collect::<Result<Vec<_>>>()?.concat();
        let before = self.nodes.checkpoint();
        let ends = self.make_nodes(&words).inspect_err(|_| self.nodes.restore(before))?;
        ends.into_par_iter().zip(words).for_each(|(end, (_, count))| {
            self.nodes.count(end).fetch_add(count, Relaxed);
        });
        Ok(())
    }

    fn totals(&self) -> Result<Totals> {
        Ok(Totals {
            words: self.counted().map(|(_, count)| count).sum(),
            distinct: self.counted().count() as u64,
            nodes: self.nodes.len() as u64,
        })
    }

    fn count_words(&self, words: WordBatch<'_, Cpu, S>, counts: &mut [u64]) -> Result<()> {
        words.check(counts.len())?;
        counts.par_iter_mut().zip(self.find_all(words)).for_each(|(count, node)| {
            *count = node.map_or(0, |node| self.nodes.count(node).load(Relaxed));
        });
        Ok(())
    }

    fn count_prefixes(&self, prefixes: WordBatch<'_, Cpu, S>, counts: &mut [u64]) -> Result<()> {
        prefixes.check(counts.len())?;
        let asked: Vec<_> = self.find_all(prefixes).collect();
        let sums: HashMap<_, _> =
            asked.iter().flatten().map(|&node| (node, AtomicU64::new(0))).collect();
        self.counted().for_each(|(end, count)| {
            for sum in self.lineage(end).filter_map(|node| sums.get(&node)) {
                sum.fetch_add(count, Relaxed);
            }
        });
        for (count, node) in counts.iter_mut().zip(asked) {
            *count = node.map_or(0, |node| sums[&node].load(Relaxed));
        }
        Ok(())
    }

    fn words(&self, prefix: &[S]) -> Result<Listing<S>> {
        let mut words = self.spell_under(prefix);
        words.par_sort_unstable_by(|a, b| a.1.cmp(&b.1));
        Ok(listing(words))
    }

    fn top(&self, k: usize, prefix: &[S]) -> Result<Listing<S>> {
        let mut words = self.spell_under(prefix);
        if k < words.len() {
            words.select_nth_unstable(k);
            words.truncate(k);
        }
        words.par_sort_unstable();
        Ok(listing(words))
    }
}

/// A word, ordered as `top` orders them.
type Ranked<S> = (Reverse<u64>, Vec<S>);

fn listing<S>(words: Vec<Ranked<S>>) -> Listing<S> {
    let entries = words.iter().map(|(count, symbols)| (symbols.len(), count.0)).collect();
    Listing::new(words.into_iter().flat_map(|(_, symbols)| symbols).collect(), entries)
}

impl<S: Symbol> CpuTrie<S> {
    /// The last node of each word.
    fn make_nodes(&mut self, words: &[(&[S], u64)]) -> Result<Vec<u32>> {
        let mut ends = vec![ROOT; words.len()];
        loop {
            let missing = ends.par_iter_mut().zip(words).filter(|(end, _)| **end == ROOT);
            let done = missing.try_for_each(|(end, (word, _))| {
                let symbol = |&element| self.symbol(element).expect("a word holds only symbols");
                *end = self.nodes.end_of(word.iter().map(symbol))?;
                Some(())
            });
            if self.nodes.len() as u64 > self.max_nodes {
                return Err(Error::TooManyNodes { limit: self.max_nodes });
            }
            match done {
                Some(()) => return Ok(ends),
                None => self.nodes.grow()?,
            }
        }
    }

    fn symbol(&self, element: S) -> Option<u32> {
        Some(self.alphabet.symbol(element)?.pattern() as u32)
    }

    fn descend(&self, word: &[S]) -> Option<u32> {
        word.iter().try_fold(ROOT, |node, &element| self.nodes.child(node, self.symbol(element)?))
    }

    fn find_all(
        &self,
        batch: WordBatch<'_, Cpu, S>,
    ) -> impl IndexedParallelIterator<Item = Option<u32>> {
        batch
            .offsets
            .par_windows(2)
            .map(move |ends| self.descend(batch.text.get(ends[0] as usize..ends[1] as usize)?))
    }

    /// `node` and all above it.
    fn lineage(&self, node: u32) -> impl Iterator<Item = u32> {
        self.nodes.path(node).map(|(node, _)| node).chain([ROOT])
    }

    /// Each word's last node, and its count.
    fn counted(&self) -> impl ParallelIterator<Item = (u32, u64)> {
        let nodes = (0..self.nodes.taken() as u32).into_par_iter();
        nodes
            .map(|node| (node, self.nodes.count(node).load(Relaxed)))
            .filter(|&(_, count)| count > 0)
    }

    fn spell_under(&self, prefix: &[S]) -> Vec<Ranked<S>> {
        let Some(top) = self.descend(prefix) else { return Vec::new() };
        let spell = |(end, count)| {
            let path = self.nodes.path(end);
            let mut symbols: Vec<S> =
                path.map(|(_, symbol)| S::from_pattern(symbol.into())).collect();
            symbols.reverse();
            (Reverse(count), symbols)
        };
        self.counted()
            .filter(|&(end, _)| self.lineage(end).any(|node| node == top))
            .map(spell)
            .collect()
    }
}
