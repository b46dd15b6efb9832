//! A stable radix sort of records, each of which starts with an unsigned little-endian key of `K`
//! bytes. It splits on the top varying byte, with all threads, until a part fits the cache. A part is
//! then sorted by as many leading bytes as set most of its keys apart, from the lowest of those up.

use crate::share_len;
use rayon::prelude::*;

const DIGITS: usize = 256;
/// Up to this many records, counting digits costs more than comparing keys.
const COMPARE_LEN: usize = 48;
/// A part of this size and its copy stay in a core's cache.
const CACHE_BYTES: usize = 3 << 17;
/// The records that a split groups at a time.
const TILE_BYTES: usize = 1 << 17;

type Counts = [usize; DIGITS];

/// The bits of a key that are compared.
#[derive(Clone, Copy)]
pub struct Mask<const K: usize>(pub u64);

impl<const K: usize> Mask<K> {
    #[inline]
    pub fn key(self, record: &[u8]) -> u64 {
        let mut bytes = [0; 8];
        bytes[..K].copy_from_slice(&record[..K]);
        u64::from_le_bytes(bytes) & self.0
    }

    /// The function that gives a record's digit number `byte`.
    #[inline]
    fn digit<const R: usize>(self, byte: usize) -> impl Fn(&[u8; R]) -> usize + Copy + Sync {
        let (byte, bits) = (byte % K, (self.0 >> (8 * byte)) as u8);
        move |record| usize::from(record[byte] & bits)
    }

    /// The bits in which some record differs from `first`.
    fn varying<const R: usize>(self, records: &[[u8; R]], first: &[u8; R]) -> u64 {
        let first = self.key(first);
        records.iter().fold(0, |bits, record| bits | self.key(record) ^ first)
    }

    /// The first few records mostly show that the highest compared byte varies.
    fn top_varying_byte<const R: usize>(self, records: &[[u8; R]]) -> Option<usize> {
        let top_byte = |bits: u64| bits.checked_ilog2().map(|bit| bit as usize / 8);
        if top_byte(self.varying(&records[..COMPARE_LEN], &records[0])) == top_byte(self.0) {
            return top_byte(self.0);
        }
        let pieces = records.par_chunks(share_len(records.len()));
        top_byte(pieces.map(|piece| self.varying(piece, &records[0])).reduce(|| 0, |a, b| a | b))
    }
}

/// Sorts `records`, with `spare` as scratch of the same length.
pub fn sort<const K: usize, const R: usize>(
    records: &mut [[u8; R]],
    spare: &mut [[u8; R]],
    mask: Mask<K>,
) {
    sort_part(records, spare, false, mask);
}

/// Leaves the result in `other` if `moving`, and otherwise in `records`.
fn sort_part<const K: usize, const R: usize>(
    records: &mut [[u8; R]],
    other: &mut [[u8; R]],
    moving: bool,
    mask: Mask<K>,
) {
    let mut moved = false;
    if records.len() <= COMPARE_LEN {
        records.sort_by_key(|record| mask.key(record));
    } else if records.is_sorted_by_key(|record| mask.key(record)) {
        // Any other order shows within a few records, or costs less than a pass to find.
    } else if size_of_val(records) <= CACHE_BYTES {
        moved = sort_in_cache(records, other, mask);
    } else if let Some(byte) = mask.top_varying_byte(records) {
        return split(records, other, moving, byte, mask);
    }
    match (moved, moving) {
        (false, true) => other.copy_from_slice(records),
        (true, false) => records.copy_from_slice(other),
        _ => {}
    }
}

fn count<T>(records: &[T], digit: impl Fn(&T) -> usize) -> Counts {
    let mut counts = [0; DIGITS];
    records.iter().for_each(|record| counts[digit(record)] += 1);
    counts
}

fn total(counts: &[Counts]) -> Counts {
    counts
        .iter()
        .fold([0; DIGITS], |sums, more| core::array::from_fn(|digit| sums[digit] + more[digit]))
}

/// Moves `records` to `other` by digit number `byte`, and sorts each digit's part.
fn split<const K: usize, const R: usize>(
    mut records: &mut [[u8; R]],
    mut other: &mut [[u8; R]],
    moving: bool,
    byte: usize,
    mask: Mask<K>,
) {
    let digit = mask.digit(byte);
    let pieces = records.par_chunks(share_len(records.len()));
    let tile_len = TILE_BYTES / R;
    let count_tiles = |piece: &[_]| piece.chunks(tile_len).map(|tile| count(tile, digit)).collect();
    let counts: Vec<Vec<_>> = pieces.clone().map(count_tiles).collect();
    let totals: Vec<_> = counts.par_iter().map(|counts| total(counts)).collect();

    // Each piece owns a run of the output for each digit, so no two threads write one slice.
    let mut runs: Vec<Vec<_>> = counts.iter().map(|_| Vec::with_capacity(DIGITS)).collect();
    let mut rest = &mut *other;
    for digit in 0..DIGITS {
        for (runs, totals) in runs.iter_mut().zip(&totals) {
            runs.push(take(&mut rest, totals[digit]));
        }
    }
    // A tile is grouped in the cache, since single writes to far places would each wait for memory.
    pieces.zip(runs).zip(counts).for_each(|((piece, mut runs), counts)| {
        let mut grouped = vec![[0; R]; tile_len.min(piece.len())];
        for (tile, counts) in piece.chunks(tile_len).zip(&counts) {
            let mut grouped = &mut grouped[..];
            scatter(tile, grouped, counts, digit);
            for (run, &len) in runs.iter_mut().zip(counts) {
                take(run, len).copy_from_slice(take(&mut grouped, len));
            }
        }
    });

    let lens = total(&totals).into_iter();
    let parts: Vec<_> = lens.map(|len| (take(&mut other, len), take(&mut records, len))).collect();
    let below = Mask::<K>(mask.0 & !(u64::MAX << (8 * byte)));
    parts.into_par_iter().for_each(|(part, spare)| sort_part(part, spare, !moving, below));
}

/// Returns whether the result lies in `to`.
fn sort_in_cache<'a, const K: usize, const R: usize>(
    mut from: &'a mut [[u8; R]],
    mut to: &'a mut [[u8; R]],
    mask: Mask<K>,
) -> bool {
    let varying = mask.varying(from, &from[0]);
    let bytes = || (0..K).filter(|byte| varying >> (8 * byte) & 0xff != 0);
    let enough = (from.len().ilog2() as usize + 4).div_ceil(8);
    // A last pass costs less than looking for ties.
    let skipped =
        Some(bytes().count().saturating_sub(enough)).filter(|&bytes| bytes > 1).unwrap_or(0);

    let mut moved = false;
    for byte in bytes().skip(skipped) {
        let digit = mask.digit(byte);
        scatter(from, to, &count(from, digit), digit);
        (from, to, moved) = (to, from, !moved);
    }
    if let Some(lowest) = bytes().nth(skipped).filter(|_| skipped > 0) {
        let sorted_by = Mask::<K>(mask.0 & u64::MAX << (8 * lowest));
        for ties in from
            .chunk_by_mut(|a, b| sorted_by.key(a) == sorted_by.key(b))
            .filter(|ties| ties.len() > 1)
        {
            sort_part(ties, &mut to[..ties.len()], false, mask);
        }
    }
    moved
}

fn scatter<T: Copy>(from: &[T], to: &mut [T], counts: &Counts, digit: impl Fn(&T) -> usize) {
    let mut next = *counts;
    next.iter_mut().fold(0, |start, count| start + core::mem::replace(count, start));
    let mut place = |digit: usize| {
        next[digit] += 1;
        next[digit] - 1
    };
    // Four places are found before any is written, since loads would wait behind those writes.
    let (batches, rest) = from.as_chunks();
    for [a, b, c, d] in batches {
        let (digits, batch) = ([digit(a), digit(b), digit(c), digit(d)], [*a, *b, *c, *d]);
        let places = [place(digits[0]), place(digits[1]), place(digits[2]), place(digits[3])];
        places.into_iter().zip(batch).for_each(|(place, record)| to[place] = record);
    }
    rest.iter().for_each(|record| to[place(digit(record))] = *record);
}

/// Splits off the first `len` items.
pub fn take<'a, T>(items: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    items.split_off_mut(..len).expect("the lengths were checked")
}
