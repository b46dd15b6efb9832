//! Text that reaches a trie in chunks.

use crate::{ConcurrentTrie, Error, MAX_WORD_LEN, Result, Slice, Symbol, Trie};

/// Feeds a trie with chunks cut anywhere, even inside a word. The result is that of the joined text.
///
/// ```
/// # use prims_core::prelude::*;
/// # let backend = prims_cpu::Cpu;
/// let mut trie = backend.trie(Alphabet::tokens())?;
/// let mut stream = TextStream::new(&backend, &mut trie);
/// for chunk in ["to b", "e or not t", "o be"] {
///     stream.push(backend.upload(chunk.as_bytes())?.slice(..))?;
/// }
/// stream.finish()?;
/// assert_eq!(trie.totals()?.distinct, 4);
/// # Ok::<(), prims_core::Error>(())
/// ```
#[must_use = "the last word counts only once the stream is finished"]
pub struct TextStream<'a, B: ConcurrentTrie<S>, S: Symbol> {
    backend: &'a B,
    trie: &'a mut B::Trie,
    /// The start of the word that the last chunk cut.
    partial: Vec<S>,
}

impl<'a, B: ConcurrentTrie<S>, S: Symbol> TextStream<'a, B, S> {
    /// A stream into `trie`.
    pub fn new(backend: &'a B, trie: &'a mut B::Trie) -> Self {
        Self { backend, trie, partial: Vec::new() }
    }

    /// Counts the words that `chunk` completes. After an error, trie and stream are as before.
    pub fn push(&mut self, chunk: B::View<'_, S>) -> Result<()> {
        const TOO_LONG: Error = Error::WordTooLong { limit: MAX_WORD_LEN };
        let between_words = |element: &S| self.trie.alphabet().symbol(*element).is_none();
        let reach = chunk.len().min(MAX_WORD_LEN + 1);
        let head = self.backend.download(chunk.slice(..reach))?;
        let Some(first_gap) = head.iter().position(between_words) else {
            if self.partial.len() + chunk.len() > MAX_WORD_LEN {
                return Err(TOO_LONG);
            }
            self.partial.extend(head);
            return Ok(());
        };
        let mut tail = self.backend.download(chunk.slice(chunk.len() - reach..))?;
        let cut = tail.iter().rev().position(between_words).ok_or(TOO_LONG)?;

        let joined = self.backend.upload(&[&self.partial, &head[..first_gap]].concat())?;
        self.trie.insert_all(&[joined.slice(..), chunk.slice(first_gap..chunk.len() - cut)])?;
        self.partial = tail.split_off(reach - cut);
        Ok(())
    }

    /// Counts the last word.
    pub fn finish(self) -> Result<()> {
        self.trie.insert(self.backend.upload(&self.partial)?.slice(..))
    }
}
