//! Threads take pieces in order, and stop once a piece starts past the best hit.

use crate::{Cpu, TASK_LEN};
use hashbrown::HashSet;
use prims_core::{
    Element, FindFirstBy, FindFirstOf, MAX_KEYS, NOT_FOUND, Predicate, Result, check_len,
    check_limit,
};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

/// Up to this many keys are compared one by one.
const FEW_KEYS: usize = 8;

/// Keys prepared by [`FindFirstOf::key_set`] on the CPU.
#[derive(Clone, Debug)]
pub struct CpuKeySet<T>(Lookup<T>);

#[derive(Clone, Debug)]
enum Lookup<T> {
    Few(Vec<T>),
    /// By bit pattern, for 8- and 16-bit types.
    Table(Vec<bool>),
    Hashed(HashSet<u64>),
}

impl<T: Element> FindFirstOf<T> for Cpu {
    type KeySet = CpuKeySet<T>;

    fn key_set(&self, keys: &[T]) -> Result<CpuKeySet<T>> {
        check_limit("the number of keys", MAX_KEYS, keys.len())?;
        // The patterns equal to a key: none for NaN, and two for a float zero.
        let patterns = keys.iter().flat_map(|&key| {
            let candidates = [key.pattern(), key.pattern() ^ T::TYPE.top_bit()];
            candidates.into_iter().filter(move |&pattern| T::from_pattern(pattern) == key)
        });
        Ok(CpuKeySet(if keys.len() <= FEW_KEYS {
            Lookup::Few(keys.to_vec())
        } else if size_of::<T>() <= 2 {
            let mut table = vec![false; 1 << T::TYPE.bits().min(16)];
            patterns.for_each(|pattern| table[pattern as usize] = true);
            Lookup::Table(table)
        } else {
            Lookup::Hashed(patterns.collect())
        }))
    }

    fn locate_first_of(&self, items: &[T], keys: &[T], position: &mut [u64]) -> Result<()> {
        self.locate_first_in(items, &self.key_set(keys)?, position)
    }

    fn locate_first_in(
        &self,
        items: &[T],
        keys: &CpuKeySet<T>,
        position: &mut [u64],
    ) -> Result<()> {
        locate(items, position, &|piece| match &keys.0 {
            Lookup::Few(keys) => first_of_few(piece, keys),
            Lookup::Table(table) => piece.iter().position(|item| table[item.pattern() as usize]),
            Lookup::Hashed(set) => piece.iter().position(|item| set.contains(&item.pattern())),
        })
    }
}

impl<T: Element, P: Predicate<T>> FindFirstBy<T, P> for Cpu {
    fn locate_first_by(&self, items: &[T], keys: &[T], _: P, position: &mut [u64]) -> Result<()> {
        check_limit("the number of keys", MAX_KEYS, keys.len())?;
        locate(items, position, &|piece| {
            piece.iter().position(|&item| keys.iter().any(|&key| P::test(item, key)))
        })
    }
}

fn first_of_few<T: Element>(items: &[T], keys: &[T]) -> Option<usize> {
    if size_of::<T>() == 1 {
        let bytes = bytemuck::cast_slice(items);
        match *bytemuck::cast_slice(keys) {
            [a] => return memchr::memchr(a, bytes),
            [a, b] => return memchr::memchr2(a, b, bytes),
            [a, b, c] => return memchr::memchr3(a, b, c, bytes),
            _ => {}
        }
    }
    // A block is tested with no early exit, so that the test vectorises.
    const BLOCK: usize = 256;
    let holds = |block: &[T], key| block.iter().fold(false, |hit, item| hit | (item == key));
    let start =
        BLOCK * items.chunks(BLOCK).position(|block| keys.iter().any(|key| holds(block, key)))?;
    Some(start + items[start..].iter().position(|item| keys.contains(item))?)
}

type Search<'a, T> = dyn Fn(&[T]) -> Option<usize> + Sync + 'a;

fn locate<T: Element>(items: &[T], position: &mut [u64], search: &Search<T>) -> Result<()> {
    check_len("the position view", 1, position.len())?;
    let piece_len = 4 * TASK_LEN / size_of::<T>();
    let (next, best) = (AtomicUsize::new(0), AtomicU64::new(NOT_FOUND));
    let search_next = || {
        let start = next.fetch_add(piece_len, Relaxed);
        if start >= items.len() || start as u64 > best.load(Relaxed) {
            return false;
        }
        let hit = search(&items[start..items.len().min(start + piece_len)]);
        hit.map(|hit| best.fetch_min((start + hit) as u64, Relaxed)).is_none()
    };
    // An early hit, or a short input, wakes no other thread.
    if search_next() && search_next() {
        (0..rayon::current_num_threads()).into_par_iter().for_each(|_| while search_next() {});
    }
    position[0] = best.into_inner();
    Ok(())
}
