//! Counts words within a thread first, so that threads do not queue on the common ones.

use crate::TASK_LEN;
use hashbrown::HashMap;
use prims_core::{Alphabet, Error, MAX_WORD_LEN, Result, Symbol};
use rayon::prelude::*;

/// The words of `text` as they are written there, with counts. A word may come several times.
pub fn tally<'a, S: Symbol>(text: &'a [S], alphabet: &Alphabet<S>) -> Result<Vec<(&'a [S], u64)>> {
    let in_word: [bool; 256] =
        core::array::from_fn(|byte| alphabet.symbol(S::from_pattern(byte as u64)).is_some());
    let separator = alphabet.separator();
    let is_gap = |element: &S| match size_of::<S>() {
        1 => !in_word[element.pattern() as usize],
        _ => Some(*element) == separator,
    };
    let share = text.len().div_ceil(rayon::current_num_threads()).max(TASK_LEN);
    let next_gap = |from: usize| {
        let rest = &text[from.min(text.len())..];
        text.len() - rest.len() + rest.iter().position(is_gap).unwrap_or(rest.len())
    };
    let tally_share = |start: usize| {
        let from = if start == 0 { 0 } else { next_gap(start) };
        let (mut short, mut long) = (HashMap::new(), HashMap::new());
        for_each_word(&text[from..next_gap(start + share)], is_gap, |at, len| {
            let word = &text[from + at..][..len];
            match packed(&text[from + at..], len) {
                Some(key) => short.entry(key).or_insert((word, 0)).1 += 1,
                None => *long.entry(word).or_insert(0) += 1,
            }
        });
        short.into_values().chain(long)
    };
    let starts = (0..text.len()).into_par_iter().step_by(share);
    let words: Vec<(&[S], u64)> = starts.flat_map_iter(tally_share).collect();
    if words.iter().any(|(word, _)| word.len() > MAX_WORD_LEN) {
        return Err(Error::WordTooLong { limit: MAX_WORD_LEN });
    }
    Ok(words)
}

/// The first `len` elements of `rest` as one number, if they fit: that hashes and compares faster.
fn packed<S: Symbol>(rest: &[S], len: usize) -> Option<u128> {
    let bits = 8 * len * size_of::<S>();
    let bytes = bytemuck::cast_slice(rest).first_chunk().filter(|_| bits < 128)?;
    Some(u128::from_le_bytes(*bytes) & ((1 << bits) - 1) | 1 << bits)
}

/// Gives each word's start and length. Borders are found 64 elements at a time: a branch on each
/// element is often mispredicted.
fn for_each_word<S>(text: &[S], is_gap: impl Fn(&S) -> bool, mut found: impl FnMut(usize, usize)) {
    let (mut start, mut inside) = (0, false);
    for (block, elements) in text.chunks(64).enumerate() {
        let letters = elements
            .iter()
            .rev()
            .fold(0u64, |bits, element| bits << 1 | u64::from(!is_gap(element)));
        let mut borders = letters ^ (letters << 1 | u64::from(inside));
        while borders != 0 {
            let at = 64 * block + borders.trailing_zeros() as usize;
            if inside {
                found(start, at - start);
            }
            (start, inside) = (at, !inside);
            borders &= borders - 1;
        }
    }
    if inside {
        found(start, text.len() - start);
    }
}
