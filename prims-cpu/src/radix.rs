//! A stable radix sort of records. It splits on the top varying digit, with all threads, until a
//! part fits the cache, and finishes each part from the lowest digit up.

use crate::share_len;
use prims_core::Item;
use rayon::prelude::*;

const DIGIT_BITS: u32 = 8;
const DIGITS: usize = 1 << DIGIT_BITS;
/// Up to this many records, counting digits costs more than comparing keys.
const COMPARE_LEN: usize = 48;
/// A part of this size and its copy stay in a core's cache.
const CACHE_BYTES: usize = 1 << 18;

/// Sorts `items` by `key`, with `spare` as scratch of the same length.
pub fn sort<T: Item>(items: &mut [T], spare: &mut [T], key: impl Fn(&T) -> u64 + Copy + Sync) {
    sort_part(items, spare, false, key);
}

/// Leaves the result in `other` if `moving`, and otherwise in `items`.
fn sort_part<T: Item>(
    items: &mut [T],
    other: &mut [T],
    moving: bool,
    key: impl Fn(&T) -> u64 + Copy + Sync,
) {
    let mut moved = false;
    if items.len() <= COMPARE_LEN {
        items.sort_by_key(key);
    } else {
        let first = key(&items[0]);
        let differing = |piece: &[T]| piece.iter().fold(0, |bits, item| bits | key(item) ^ first);
        let large = size_of_val(items) > CACHE_BYTES;
        let varying = if large {
            items.par_chunks(share_len(items.len())).map(differing).reduce(|| 0, |a, b| a | b)
        } else {
            differing(items)
        };
        let top = u64::BITS - varying.leading_zeros();
        let many_digits = top.saturating_sub(varying.trailing_zeros()) > 4 * DIGIT_BITS;
        if varying != 0 && (large || many_digits) {
            return split(items, other, moving, top.saturating_sub(DIGIT_BITS), key);
        }
        moved = sort_from_lowest_digit(items, other, varying, key);
    }
    match (moved, moving) {
        (false, true) => other.copy_from_slice(items),
        (true, false) => items.copy_from_slice(other),
        _ => {}
    }
}

fn count<T>(items: &[T], digit: impl Fn(&T) -> usize) -> [usize; DIGITS] {
    let mut counts = [0; DIGITS];
    items.iter().for_each(|item| counts[digit(item)] += 1);
    counts
}

/// Moves `items` to `other` by the digit at `shift`, and sorts each digit's part.
fn split<T: Item>(
    mut items: &mut [T],
    mut other: &mut [T],
    moving: bool,
    shift: u32,
    key: impl Fn(&T) -> u64 + Copy + Sync,
) {
    let digit = |item: &T| (key(item) >> shift) as usize % DIGITS;
    let pieces = items.par_chunks(share_len(items.len()));
    let counts: Vec<_> = pieces.clone().map(|piece| count(piece, digit)).collect();

    // Each piece owns a run of the output for each digit, so no two threads write one slice.
    let mut runs: Vec<Vec<_>> = counts.iter().map(|_| Vec::with_capacity(DIGITS)).collect();
    let mut rest = &mut *other;
    for digit in 0..DIGITS {
        for (runs, counts) in runs.iter_mut().zip(&counts) {
            runs.push(take(&mut rest, counts[digit]).iter_mut());
        }
    }
    pieces.zip(runs).for_each(|(piece, mut runs)| {
        let runs = &mut runs[..DIGITS];
        for item in piece {
            *runs[digit(item)].next().expect("the digits were counted") = *item;
        }
    });

    let lens = (0..DIGITS).map(|digit| counts.iter().map(|counts| counts[digit]).sum());
    let parts: Vec<_> = lens.map(|len| (take(&mut other, len), take(&mut items, len))).collect();
    parts.into_par_iter().for_each(|(part, spare)| sort_part(part, spare, !moving, key));
}

/// Returns whether the result lies in `to`.
fn sort_from_lowest_digit<'a, T: Item>(
    mut from: &'a mut [T],
    mut to: &'a mut [T],
    mut varying: u64,
    key: impl Fn(&T) -> u64,
) -> bool {
    let mut moved = false;
    while varying != 0 {
        let shift = varying.trailing_zeros();
        let digit = |item: &T| (key(item) >> shift) as usize % DIGITS;
        let mut next = count(from, digit);
        next.iter_mut().fold(0, |start, count| start + core::mem::replace(count, start));
        for item in &*from {
            let next = &mut next[digit(item)];
            to[*next] = *item;
            *next += 1;
        }
        (from, to, moved) = (to, from, !moved);
        varying &= !((DIGITS as u64 - 1) << shift);
    }
    moved
}

/// Splits off the first `len` items.
pub fn take<'a, T>(items: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    items.split_off_mut(..len).expect("the lengths were checked")
}
