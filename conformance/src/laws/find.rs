use crate::Above;
use crate::case::{Case, Spread, up_to, values};
use crate::compare::equal;
use crate::guarded::Guarded;
use anyhow::{Context, Result};
use fastrand::Rng;
use prims::prelude::*;
use prims::{Cpu, Element, Integer, NOT_FOUND, Predicate};

fn define<T: Element>(items: &[T], keys: &[T]) -> Option<usize> {
    // Equal values have equal bits, save for the zeros.
    let keys: std::collections::HashSet<u64> = keys.iter().map(|&key| one_zero(key)).collect();
    items.iter().position(|&item| !item.as_f64().is_nan() && keys.contains(&one_zero(item)))
}

fn one_zero<T: Element>(value: T) -> u64 {
    if value == T::zeroed() { 0 } else { value.pattern() }
}

/// Searches in each of the four ways, with a key all around the items.
pub fn check<B: FindFirstOf<T>, T: Element>(
    backend: &B,
    rng: &mut Rng,
    items: &[T],
    keys: &[T],
    expected: Option<usize>,
) -> Result<()> {
    let items =
        Guarded::between(backend, rng, items, keys.first().copied().unwrap_or(T::zeroed()))?;
    let (mut keys, mut position) =
        (Guarded::new(backend, rng, keys)?, Guarded::poisoned(backend, rng, 1)?);
    let on_device = vec![expected.map_or(NOT_FOUND, |index| index as u64)];
    equal("the index", backend.find_first_of(items.view(), keys.view())?, expected)?;
    backend.locate_first_of(items.view(), keys.view(), position.view_mut())?;
    equal("the position", &position.contents()?, &on_device)?;

    let set = backend.key_set(keys.view())?;
    backend.write(&vec![T::zeroed(); keys.view().len()], keys.view_mut())?;
    equal("the index by a set", backend.find_first_in(items.view(), &set)?, expected)?;
    backend.write(&[7], position.view_mut())?;
    backend.locate_first_in(items.view(), &set, position.view_mut())?;
    equal("the position by a set", position.contents()?, on_device)?;
    items.check_unchanged()
}

pub fn equal_keys<B: FindFirstOf<T>, T: Element>(backend: &B, case: Case) -> Result<()> {
    let rng = &mut case.rng();
    let key_count = if rng.bool() { rng.usize(..15) } else { up_to(rng, 20_000) };
    let mut keys: Vec<T> = values(rng, key_count, case.spread);
    let spread = if rng.bool() { case.spread } else { Spread::Uniform };
    let mut items: Vec<T> = values(rng, case.len, spread);
    // Without this, most hits would come at once.
    let miss = T::from_pattern(rng.u64(..));
    keys.retain(|&key| key != miss);
    let (listed, quiet) =
        (keys.iter().map(|&key| one_zero(key)), rng.usize(..=case.len + case.len / 4));
    let listed: std::collections::HashSet<u64> = listed.collect();
    let hits = |item: &&mut T| !item.as_f64().is_nan() && listed.contains(&one_zero(**item));
    items.iter_mut().take(quiet).filter(hits).for_each(|item| *item = miss);
    for _ in 0..rng.usize(..4) {
        if let (Some(at), Some(&key)) = (rng.choice(quiet..case.len), rng.choice(&keys)) {
            items[at] = key;
        }
    }
    let expected = define(&items, &keys);
    check(&Cpu, rng, &items, &keys, expected).context("the reference")?;
    check(backend, rng, &items, &keys, expected).with_context(|| format!("{} keys", keys.len()))
}

pub fn predicate<B: FindFirstBy<T, Above>, T: Integer>(backend: &B, case: Case) -> Result<()>
where
    Above: Predicate<T>,
{
    let rng = &mut case.rng();
    let mut below = |len: usize, range: std::ops::Range<u64>| -> Vec<T> {
        (0..len).map(|_| T::from_pattern(rng.u64(range.clone()))).collect()
    };
    let (mut items, keys) = (below(case.len, 0..100), below(case.seed as usize % 40, 100..160));
    for _ in 0..rng.usize(..6) {
        if let Some(at) = rng.choice(0..case.len) {
            items[at] = T::from_pattern(rng.u64(100..130));
        }
    }
    let expected = items.iter().position(|item| keys.iter().any(|key| item > key));
    equal("the reference's index", Cpu.find_first_by(&items[..], &keys[..], Above)?, expected)?;
    let (items, keys) =
        (Guarded::new(backend, rng, &items)?, Guarded::between(backend, rng, &keys, T::zeroed())?);
    equal("the index", backend.find_first_by(items.view(), keys.view(), Above)?, expected)
}
