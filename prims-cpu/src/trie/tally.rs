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
        let mut counts = HashMap::new();
        for_each_word(&text[from..next_gap(start + share)], is_gap, |word| {
            *counts.entry(word).or_insert(0) += 1;
        });
        counts
    };
    let starts = (0..text.len()).into_par_iter().step_by(share);
    let words: Vec<(&[S], u64)> = starts.flat_map_iter(tally_share).collect();
    if words.iter().any(|(word, _)| word.len() > MAX_WORD_LEN) {
        return Err(Error::WordTooLong { limit: MAX_WORD_LEN });
    }
    Ok(words)
}

/// Finds the borders of words 64 elements at a time: a branch on each element is often mispredicted.
fn for_each_word<'a, S>(
    text: &'a [S],
    is_gap: impl Fn(&S) -> bool,
    mut found: impl FnMut(&'a [S]),
) {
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
                found(&text[start..at]);
            }
            (start, inside) = (at, !inside);
            borders &= borders - 1;
        }
    }
    if inside {
        found(&text[start..]);
    }
}
