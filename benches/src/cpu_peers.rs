//! What a Rust program would use on the CPU in place of prims, on the workloads of the same ids.

use crate::data::*;
use crate::job::{Workload, job};
use hashbrown::HashMap;
use rayon::prelude::*;
use rdst::RadixSort;
use std::hint::black_box;

const PIECE: usize = 1 << 16;

/// `call` works on the state that `prepare` makes. Its result is not checked.
fn peer<'a, S: 'a>(
    who: &'static str,
    id: &str,
    prepare: impl Fn() -> S + 'a,
    call: impl Fn(&mut S) + Copy + 'a,
) -> Workload<'a> {
    let call = move |state: &mut S| {
        call(black_box(state));
        Ok(())
    };
    Workload::new(id, usize::MAX, move || job(prepare(), call, |_| Ok(Vec::new()))).by(who)
}

/// Like our rows, a sort leaves its input as it is.
fn copied<T: Copy + Send + Sync>((input, output): &mut (Vec<T>, Vec<T>)) -> &mut [T] {
    output
        .par_chunks_mut(PIECE)
        .zip(input.par_chunks(PIECE))
        .for_each(|(to, from)| to.copy_from_slice(from));
    output
}

fn twice<T: Clone>(input: Vec<T>) -> (Vec<T>, Vec<T>) {
    (input.clone(), input)
}

fn count_words(text: &[u8]) -> usize {
    let lower: Vec<u8> = text.par_iter().map(u8::to_ascii_lowercase).collect();
    let words = lower.par_split(|byte| !byte.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    let counts = words.fold(HashMap::new, |mut counts, word| {
        *counts.entry(word).or_insert(0u64) += 1;
        counts
    });
    let merged = counts.reduce(HashMap::new, |mut all, some| {
        some.into_iter().for_each(|(word, count)| *all.entry(word).or_insert(0) += count);
        all
    });
    merged.len()
}

fn count_bins(samples: &[u32]) -> Vec<u32> {
    let count = |piece: &[u32]| {
        let mut counts = vec![0; 256];
        piece
            .iter()
            .filter(|&&sample| sample < 256)
            .for_each(|&sample| counts[sample as usize] += 1);
        counts
    };
    samples
        .par_chunks(PIECE)
        .map(count)
        .reduce(|| vec![0; 256], |a, b| a.iter().zip(b).map(|(a, b)| a + b).collect())
}

/// The peers' workloads. The one that reads `text` is left out if it is empty.
pub fn cpu_peers(text: &[u8]) -> Vec<Workload<'_>> {
    let mut list = Vec::new();
    for bits in [16, 20, 24, 28] {
        let (id, len) = (|family| format!("{family}/2^{bits}"), 1 << bits);
        let pairs = move || twice(generate(len, |i| (uniform::<u32>(i), i as u32)));
        let samples = move || generate(len, quarter_hot);
        list.extend([
            peer(
                "rdst",
                &id("sort/u32/uniform"),
                move || twice(generate(len, uniform::<u32>)),
                |keys| copied(keys).radix_sort_unstable(),
            ),
            peer("rayon", &id("sort-pairs/u32/uniform"), pairs, |pairs| {
                copied(pairs).par_sort_by_key(|pair| pair.0)
            }),
            peer("rayon", &id("histogram/u32/quarter-hot/256"), samples, |samples| {
                drop(black_box(count_bins(samples)))
            }),
        ]);
    }
    list.extend([
        peer(
            "rdst",
            "sort/u64/uniform/2^24",
            || twice(generate(1 << 24, uniform::<u64>)),
            |keys| copied(keys).radix_sort_unstable(),
        ),
        peer(
            "memchr",
            "find/u8/keys3/at100/2^30",
            || generate(1 << 30, |i| mix(i) as u8 | 1),
            |items| {
                black_box(memchr::memchr3(2, 4, 6, items));
            },
        ),
        peer(
            "rayon",
            "difference/u32/2^28",
            || twice(generate(1 << 28, uniform::<u32>)),
            |(input, output)| {
                let pairs = output[1..].par_iter_mut().zip(input.par_windows(2));
                pairs.for_each(|(output, pair)| *output = pair[1].wrapping_sub(pair[0]));
            },
        ),
        peer(
            "hashbrown",
            "trie/random-words/10M",
            || random_words(WORDS),
            |text| _ = black_box(count_words(text)),
        ),
    ]);
    for copies in [1, 32].into_iter().filter(|_| !text.is_empty()) {
        let id = format!("trie/books/x{copies}");
        list.push(peer(
            "hashbrown",
            &id,
            move || text.repeat(copies),
            |text| _ = black_box(count_words(text)),
        ));
    }
    list
}
