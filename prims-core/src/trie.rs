//! A trie of word counts that all threads fill at once.

use crate::{Alphabet, Backend, Result, Slice, Symbol, check_len, check_limit};

/// The most symbols in a word.
pub const MAX_WORD_LEN: usize = 4096;

/// The most nodes in a trie.
pub const MAX_NODES: u64 = 1 << 29;

/// How a trie starts, and where it stops growing. The defaults suit any text.
#[derive(Clone, Copy, Debug)]
pub struct TrieOptions {
    /// Room for about this many nodes is made at first.
    pub initial_nodes: usize,
    /// An insertion that would pass this many nodes, or [`MAX_NODES`], is refused.
    pub max_nodes: u64,
}

impl Default for TrieOptions {
    fn default() -> Self {
        Self { initial_nodes: 1 << 19, max_nodes: MAX_NODES }
    }
}

/// The size of a trie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Totals {
    /// The words inserted, repeats included.
    pub words: u64,
    /// The different words.
    pub distinct: u64,
    /// The different prefixes of those words, the empty one included.
    pub nodes: u64,
}

/// A word as its alphabet spells it, and how often it was inserted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word<S> {
    /// The word.
    pub symbols: Vec<S>,
    /// Its count.
    pub count: u64,
}

/// An iterator over words, held flat on the host.
#[derive(Clone, Debug)]
pub struct Listing<S> {
    symbols: std::vec::IntoIter<S>,
    words: std::vec::IntoIter<(usize, u64)>,
}

impl<S> Listing<S> {
    /// For backends: the words' symbols joined, and each word's length and count.
    pub fn new(symbols: Vec<S>, words: Vec<(usize, u64)>) -> Self {
        Self { symbols: symbols.into_iter(), words: words.into_iter() }
    }
}

impl<S> Iterator for Listing<S> {
    type Item = Word<S>;

    fn next(&mut self) -> Option<Word<S>> {
        let (len, count) = self.words.next()?;
        Some(Word { symbols: self.symbols.by_ref().take(len).collect(), count })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.words.size_hint()
    }
}

impl<S> ExactSizeIterator for Listing<S> {}

/// Words to look up: word `i` is `text[offsets[i]..offsets[i + 1]]`, read through the alphabet.
///
/// A word counts 0 if it holds an element outside the alphabet, or its offsets fall or point past
/// the text.
pub struct WordBatch<'a, B: Backend, S: Symbol> {
    /// The words, joined.
    pub text: B::View<'a, S>,
    /// One more than there are words.
    pub offsets: B::View<'a, u32>,
}

impl<B: Backend, S: Symbol> WordBatch<'_, B, S> {
    /// For backends: checks the batch against the number of counts asked for.
    pub fn check(&self, counts: usize) -> Result<()> {
        check_limit("the length of a batch's text", crate::MAX_SORT_LEN, self.text.len())?;
        check_limit("the number of words in a batch", 1 << 30, counts)?;
        check_len("the counts view", self.offsets.len().saturating_sub(1), counts)
    }
}

/// Makes tries in the backend's memory.
///
/// ```
/// # use prims_core::prelude::*;
/// # let backend = prims_cpu::Cpu;
/// let mut trie = backend.trie(Alphabet::ascii_letters())?;
/// trie.insert(backend.upload(b"The cat, the hat")?.slice(..))?;
/// let top = trie.top(1, b"")?.next().unwrap();
/// assert_eq!((&top.symbols[..], top.count), (&b"the"[..], 2));
/// assert_eq!(trie.totals()?.nodes, 10);
/// # Ok::<(), prims_core::Error>(())
/// ```
pub trait ConcurrentTrie<S: Symbol>: Backend {
    /// The backend's trie.
    type Trie: Trie<Self, S>;

    /// An empty trie.
    fn trie_with(&self, alphabet: Alphabet<S>, options: TrieOptions) -> Result<Self::Trie>;

    /// An empty trie with the default options.
    fn trie(&self, alphabet: Alphabet<S>) -> Result<Self::Trie> {
        self.trie_with(alphabet, TrieOptions::default())
    }
}

/// Word counts in a trie that grows as needed. See [`ConcurrentTrie`] for an example, and
/// [`TextStream`](crate::TextStream) for text that comes in chunks.
pub trait Trie<B: Backend, S: Symbol>: Send + Sync {
    /// What makes a word.
    fn alphabet(&self) -> &Alphabet<S>;

    /// Counts the words of several texts, each of which ends its last word. Waits for the device.
    ///
    /// After a word that is too long, or with no room to grow, the trie answers as it did before.
    fn insert_all(&mut self, texts: &[B::View<'_, S>]) -> Result<()>;

    /// The numbers of words, distinct words and nodes.
    fn totals(&self) -> Result<Totals>;

    /// Writes how often each word was inserted.
    fn count_words(&self, words: WordBatch<'_, B, S>, counts: B::ViewMut<'_, u64>) -> Result<()>;

    /// Writes how many inserted words, repeats included, start with each prefix. One call visits
    /// the whole trie, so ask for many prefixes at once.
    fn count_prefixes(
        &self,
        prefixes: WordBatch<'_, B, S>,
        counts: B::ViewMut<'_, u64>,
    ) -> Result<()>;

    /// The words that start with `prefix`, in alphabetical order.
    fn words(&self, prefix: &[S]) -> Result<Listing<S>>;

    /// The `k` most frequent words that start with `prefix`, ties in alphabetical order.
    fn top(&self, k: usize, prefix: &[S]) -> Result<Listing<S>>;

    /// [`insert_all`](Self::insert_all) with one text.
    fn insert(&mut self, text: B::View<'_, S>) -> Result<()> {
        self.insert_all(&[text])
    }
}
