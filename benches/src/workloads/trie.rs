use crate::data::*;
use crate::job::{Workload, bytes_of, job, job_with_reset};
use prims::Result;
use prims::prelude::*;

fn summary<B: ConcurrentTrie<u8>>(trie: &B::Trie) -> Result<Vec<u8>> {
    let top: Vec<_> = trie.top(100_000, b"")?.collect();
    Ok(format!("{:?} {top:?}", trie.totals()?).into())
}

/// Each call fills an empty trie.
fn insert<'a, B: ConcurrentTrie<u8>>(
    backend: &'a B,
    id: impl ToString,
    text: impl Fn() -> Vec<u8> + 'a,
) -> Workload<'a> {
    let workload = Workload::new(id, 0, move || {
        let (text, empty) = (backend.upload(&text())?, || backend.trie(Alphabet::ascii_letters()));
        let reset = move |trie: &mut B::Trie| empty().map(|empty| *trie = empty);
        job_with_reset(empty()?, reset, move |trie| trie.insert(text.slice(..)), summary::<B>)
    });
    workload.singly()
}

/// Looks up `WORDS` words, a tenth of which are in the trie.
fn look_up<B: ConcurrentTrie<u8>>(backend: &B) -> Workload<'_> {
    let workload = Workload::new("trie/look-ups/10M", 0, move || {
        let mut text = random_words(WORDS);
        let mut trie = backend.trie(Alphabet::ascii_letters())?;
        trie.insert(backend.upload(&text[..text.len() / 10])?.slice(..))?;
        text.retain(|&byte| byte != b' ');
        let (text, offsets) =
            (backend.upload(&text)?, backend.upload(&generate(WORDS + 1, |i| 8 * i as u32))?);
        let call = move |counts: &mut B::Buffer<u64>| {
            trie.count_words(
                WordBatch { text: text.slice(..), offsets: offsets.slice(..) },
                counts.slice_mut(..),
            )
        };
        job(backend.alloc(WORDS)?, call, |counts| bytes_of(backend, counts))
    });
    workload.singly()
}

fn list_all<'a, B: ConcurrentTrie<u8>>(backend: &'a B, text: &'a [u8]) -> Workload<'a> {
    let workload = Workload::new("trie/books/listing", 0, move || {
        let mut trie = backend.trie(Alphabet::ascii_letters())?;
        trie.insert(backend.upload(text)?.slice(..))?;
        let call =
            move |words: &mut Vec<_>| trie.words(b"").map(|listing| *words = listing.collect());
        job(Vec::new(), call, |words| Ok(format!("{words:?}").into()))
    });
    workload.singly()
}

pub fn workloads<'a, B: ConcurrentTrie<u8>>(backend: &'a B, text: &'a [u8]) -> Vec<Workload<'a>> {
    let mut list = vec![
        insert(backend, "trie/one-word/10M", || b"parallel ".repeat(WORDS)),
        insert(backend, "trie/random-words/10M", || random_words(WORDS)),
        look_up(backend),
    ];
    if !text.is_empty() {
        let copies =
            |copies| insert(backend, format!("trie/books/x{copies}"), move || text.repeat(copies));
        list.extend([1, 10, 32, 100].map(copies));
        list.push(list_all(backend, text));
    }
    list
}
