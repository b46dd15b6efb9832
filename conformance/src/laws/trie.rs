use crate::case::{Case, up_to, values};
use crate::compare::{equal, same};
use crate::guarded::Guarded;
use anyhow::{Context, Result};
use fastrand::Rng;
use prims::prelude::*;
use prims::{Cpu, Error, MAX_WORD_LEN, Symbol, Totals};
use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};

/// The definition of a trie: each word's count.
struct Counts<S>(BTreeMap<Vec<S>, u64>);

impl<S: Symbol> Counts<S> {
    fn of(texts: &[&[S]], alphabet: &Alphabet<S>) -> Self {
        let mut counts = BTreeMap::new();
        let words =
            texts.iter().flat_map(|text| text.split(|&element| alphabet.symbol(element).is_none()));
        for word in words.filter(|word| !word.is_empty()) {
            *counts.entry(spell(word, alphabet).expect("a word has symbols")).or_default() += 1;
        }
        Self(counts)
    }

    fn totals(&self) -> Totals {
        let prefixes: BTreeSet<_> =
            self.0.keys().flat_map(|word| (1..=word.len()).map(|len| &word[..len])).collect();
        Totals {
            words: self.0.values().sum(),
            distinct: self.0.len() as u64,
            nodes: prefixes.len() as u64 + 1,
        }
    }

    fn under(&self, prefix: Option<Vec<S>>) -> Vec<(Vec<S>, u64)> {
        let Some(prefix) = prefix else { return Vec::new() };
        let words =
            self.0.range(prefix.clone()..).take_while(|(word, _)| word.starts_with(&prefix));
        words.map(|(word, &count)| (word.clone(), count)).collect()
    }
}

fn spell<S: Symbol>(word: &[S], alphabet: &Alphabet<S>) -> Option<Vec<S>> {
    word.iter().map(|&element| alphabet.symbol(element)).collect()
}

/// An alphabet, and a text in which some words are common and many are rare.
fn any_text<S: Symbol>(rng: &mut Rng, case: Case) -> (Alphabet<S>, Vec<S>) {
    let folded = Alphabet::from_fn(|byte| (byte % 16 != 0).then_some(byte / 2 + 128));
    let of_bytes: Box<dyn Any> = Box::new(
        rng.choice([Alphabet::ascii_letters(), Alphabet::tokens(), folded]).expect("some"),
    );
    let gap = S::from_pattern(if size_of::<S>() == 1 {
        32
    } else {
        [0, u64::MAX, rng.u64(..)][rng.usize(..3)]
    });
    let alphabet = match of_bytes.downcast() {
        Ok(alphabet) if rng.usize(..4) > 0 => *alphabet,
        _ => Alphabet::separated_by(gap),
    };
    let letter_count = 1 + up_to(rng, 200);
    let letters: Vec<S> = values(rng, letter_count, case.spread);
    let (longest, word_count) = (1 + up_to(rng, 40), 1 + up_to(rng, 3000));
    let word = |_| {
        (0..rng.usize(..=longest))
            .map(|_| letters[rng.usize(..letter_count)])
            .chain([gap])
            .collect()
    };
    let words: Vec<Vec<S>> = (0..word_count).map(word).collect();
    let text = std::iter::repeat_with(|| &words[up_to(rng, word_count - 1)]).flatten().copied();
    (alphabet, text.take(case.len.min(60_000)).collect())
}

/// Asks every kind of question, about pieces of `text`.
fn check<B: ConcurrentTrie<S>, S: Symbol>(
    backend: &B,
    rng: &mut Rng,
    trie: &B::Trie,
    text: &[S],
    counts: &Counts<S>,
) -> Result<()> {
    let alphabet = trie.alphabet();
    equal("the totals", trie.totals()?, counts.totals())?;
    let runs: Vec<_> =
        text.split_inclusive(|&element| alphabet.symbol(element).is_none()).collect();
    let mut asked = vec![&text[..0]];
    for run in (0..rng.usize(..80)).filter_map(|_| rng.choice(&runs)).collect::<Vec<_>>() {
        asked.push(&run[..if rng.bool() { run.len() - 1 } else { rng.usize(..=run.len()) }]);
    }

    let pairs = |listing: prims::Listing<S>| {
        listing.map(|word| (word.symbols, word.count)).collect::<Vec<_>>()
    };
    for prefix in asked.iter().take(3) {
        let mut words = counts.under(spell(prefix, alphabet));
        equal("the listing", &pairs(trie.words(prefix)?), &words)?;
        let k = up_to(rng, words.len() + 2);
        words.sort_by_key(|word| std::cmp::Reverse(word.1));
        words.truncate(k);
        equal("the top words", pairs(trie.top(k, prefix)?), words)?;
    }

    let mut offsets = vec![0];
    asked.iter().for_each(|word| offsets.push(offsets[offsets.len() - 1] + word.len() as u32));
    // The last two words end past the text, and before they start.
    offsets.extend([u32::MAX, 0]);
    let (joined, offsets) =
        (Guarded::new(backend, rng, &asked.concat())?, Guarded::new(backend, rng, &offsets)?);
    let mut answers = Guarded::poisoned(backend, rng, asked.len() + 2)?;
    let batch = || WordBatch { text: joined.view(), offsets: offsets.view() };
    let expected = |count: &dyn Fn(Option<Vec<S>>) -> u64| -> Vec<u64> {
        asked.iter().map(|word| count(spell(word, alphabet))).chain([0, 0]).collect()
    };
    trie.count_words(batch(), answers.view_mut())?;
    let count_of =
        |word: Option<Vec<S>>| word.and_then(|word| counts.0.get(&word).copied()).unwrap_or(0);
    same("the counts of words", &answers.contents()?, &expected(&count_of))?;
    trie.count_prefixes(batch(), answers.view_mut())?;
    let count_under = |prefix| counts.under(prefix).iter().map(|word| word.1).sum();
    same("the counts of prefixes", &answers.contents()?, &expected(&count_under))
}

fn any_options(rng: &mut Rng) -> TrieOptions {
    TrieOptions { initial_nodes: [0, 100, 20_000][rng.usize(..3)], ..TrieOptions::default() }
}

/// Inserts `text` with letters all around it.
fn insert<B: ConcurrentTrie<S>, S: Symbol>(
    backend: &B,
    rng: &mut Rng,
    trie: &mut B::Trie,
    text: &[S],
) -> Result<()> {
    Ok(trie.insert(Guarded::between(backend, rng, text, S::from_pattern(b'q'.into()))?.view())?)
}

pub fn counts<B: ConcurrentTrie<S>, S: Symbol>(backend: &B, case: Case) -> Result<()> {
    fn run<B: ConcurrentTrie<S>, S: Symbol>(backend: &B, case: Case) -> Result<()> {
        let rng = &mut case.rng();
        let (alphabet, text) = any_text(rng, case);
        let (first, second) = text.split_at(rng.usize(..=text.len()));
        let mut trie = backend.trie_with(alphabet.clone(), any_options(rng))?;
        insert(backend, rng, &mut trie, first)?;
        insert(backend, rng, &mut trie, second)?;
        check(backend, rng, &trie, &text, &Counts::of(&[first, second], &alphabet))
    }
    run::<_, S>(&Cpu, case).context("the reference")?;
    run(backend, case)
}

pub fn stream<B: ConcurrentTrie<S>, S: Symbol>(backend: &B, case: Case) -> Result<()> {
    let rng = &mut case.rng();
    let (alphabet, text) = any_text(rng, case);
    let mut trie = backend.trie_with(alphabet.clone(), any_options(rng))?;
    let (mut stream, mut rest) = (TextStream::new(backend, &mut trie), &text[..]);
    for pieces_left in (0..10).rev() {
        let chunk =
            rest.split_off(..if pieces_left > 0 { up_to(rng, rest.len()) } else { rest.len() });
        stream.push(Guarded::new(backend, rng, chunk.expect("it is within the text"))?.view())?;
    }
    stream.finish()?;
    check(backend, rng, &trie, &text, &Counts::of(&[&text], &alphabet))
}

/// An insertion is refused exactly if it passes the limit, and then changes nothing.
pub fn node_limit<B: ConcurrentTrie<S>, S: Symbol>(backend: &B, case: Case) -> Result<()> {
    let rng = &mut case.rng();
    let (alphabet, text) = any_text(rng, case);
    let (first, second) = text.split_at(up_to(rng, text.len()));
    let (before, after) =
        (Counts::of(&[first], &alphabet), Counts::of(&[first, second], &alphabet));
    let (least, needed) = (before.totals().nodes, after.totals().nodes);
    let limit = [needed, least.max(needed - 1), rng.u64(least..=needed)][rng.usize(..3)];
    let mut trie = backend
        .trie_with(alphabet.clone(), TrieOptions { max_nodes: limit, ..any_options(rng) })?;
    insert(backend, rng, &mut trie, first)?;
    let outcome = trie.insert(backend.upload(second)?.slice(..));
    equal(
        "the outcome",
        outcome,
        if limit < needed { Err(Error::TooManyNodes { limit }) } else { Ok(()) },
    )?;
    insert(backend, rng, &mut trie, first)?;
    let kept = if limit < needed { &text[..0] } else { second };
    check(backend, rng, &trie, &text, &Counts::of(&[first, kept, first], &alphabet))
}

pub fn word_limit<B: ConcurrentTrie<u8>>(backend: &B) -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    let (longest, alphabet) = ("x".repeat(MAX_WORD_LEN), Alphabet::ascii_letters());
    let fine = format!("a few words {longest} a");
    let mut trie = backend.trie(alphabet.clone())?;
    insert(backend, rng, &mut trie, fine.as_bytes())?;
    let filler = "more of a text ".repeat(700);
    for text in [format!("{filler}y{longest} {filler}"), format!("{filler}{longest}x")] {
        let outcome = trie.insert(backend.upload(text.as_bytes())?.slice(..));
        equal("the outcome", outcome, Err(Error::WordTooLong { limit: MAX_WORD_LEN }))?;
    }
    check(backend, rng, &trie, fine.as_bytes(), &Counts::of(&[fine.as_bytes()], &alphabet))
}
