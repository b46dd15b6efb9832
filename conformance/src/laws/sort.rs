use crate::case::{Case, random_items, up_to};
use crate::compare::agree;
use crate::guarded::{Guarded, Passage, poison};
use anyhow::{Context, Result};
use fastrand::Rng;
use prims::prelude::*;
use prims::{Cpu, Element, Item};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cargo {
    None,
    Values,
    Indices,
}

#[derive(Clone, Debug)]
pub enum Cut {
    Whole,
    Rows(Rows),
    Offsets(Vec<u32>),
}

/// One way to call a sort.
#[derive(Clone, Debug)]
pub struct Form {
    pub cargo: Cargo,
    pub cut: Cut,
    pub descending: bool,
    pub bits: Range<u32>,
    pub keys_in_place: bool,
    pub values_in_place: bool,
}

impl Form {
    pub fn new<K: Element>(rng: &mut Rng, cargo: Cargo) -> Self {
        let keys_in_place = rng.bool();
        let values_in_place = keys_in_place != (rng.usize(..8) == 0);
        Self {
            cargo,
            cut: Cut::Whole,
            descending: rng.bool(),
            bits: 0..K::TYPE.bits(),
            keys_in_place,
            values_in_place,
        }
    }

    fn with_any_bits(mut self, rng: &mut Rng) -> Self {
        let (a, b) = (rng.u32(..=self.bits.end), rng.u32(..=self.bits.end));
        self.bits = a.min(b)..a.max(b);
        self
    }

    fn segments(&self, len: usize) -> Vec<Range<usize>> {
        match &self.cut {
            Cut::Whole => std::iter::once(0..len).collect(),
            Cut::Rows(rows) => {
                (0..rows.count).map(|row| row * rows.stride..row * rows.stride + rows.len).collect()
            }
            Cut::Offsets(offsets) => {
                offsets.windows(2).map(|ends| ends[0] as usize..ends[1] as usize).collect()
            }
        }
    }

    /// For each place of the output that is written: where its key was, and where its segment starts.
    fn define(&self, ordered: &[u64]) -> Vec<Option<(usize, usize)>> {
        let mask = ((1u128 << self.bits.end) - (1u128 << self.bits.start)) as u64;
        let mut sources = vec![None; ordered.len()];
        for segment in self.segments(ordered.len()) {
            let mut order: Vec<usize> = segment.clone().collect();
            order.sort_by_key(|&i| mask & if self.descending { !ordered[i] } else { ordered[i] });
            segment
                .clone()
                .zip(order)
                .for_each(|(to, from)| sources[to] = Some((from, segment.start)));
        }
        sources
    }
}

/// The keys, values and indices after a sort.
pub type Sorted<K, V> = (Vec<K>, Vec<V>, Vec<u32>);

pub fn run<B: RadixSort<K>, K: Element, V: Item>(
    backend: &B,
    rng: &mut Rng,
    keys: &[K],
    values: &[V],
    form: &Form,
) -> Result<Sorted<K, V>> {
    let index_count = if form.cargo == Cargo::Indices { keys.len() } else { 0 };
    let mut keys = Passage::new(Guarded::new(backend, rng, keys)?, rng, form.keys_in_place)?;
    let mut values = Passage::new(Guarded::new(backend, rng, values)?, rng, form.values_in_place)?;
    let mut indices = Guarded::poisoned(backend, rng, index_count)?;
    let offsets;
    let segments = match &form.cut {
        Cut::Whole => Segments::Whole,
        Cut::Rows(rows) => Segments::Rows(*rows),
        Cut::Offsets(list) => {
            offsets = Guarded::new(backend, rng, list)?;
            Segments::Offsets(offsets.view())
        }
    };
    let cargo = match form.cargo {
        Cargo::None => Values::None,
        Cargo::Values => Values::Moved(values.in_out()),
        Cargo::Indices => Values::Indices(indices.view_mut()),
    };
    let order = if form.descending { Order::descending() } else { Order::ascending() };
    backend.sort_with(keys.in_out(), cargo, segments, order.bits(form.bits.clone()))?;
    Ok((keys.result()?, values.result()?, indices.contents()?))
}

fn check<B: RadixSort<K>, K: Element, V: Item>(
    backend: &B,
    rng: &mut Rng,
    case: Case,
    form: Form,
) -> Result<()> {
    let keys: Vec<K> = case.values(rng);
    let values: Vec<V> = random_items(rng, if form.cargo == Cargo::Values { case.len } else { 0 });
    let sources = form.define(&keys.iter().map(|key| key.ordered()).collect::<Vec<_>>());
    fn gather<T: Item>(input: &[T], sources: &[Option<(usize, usize)>], in_place: bool) -> Vec<T> {
        let untouched = |item| if in_place { item } else { poison() };
        input
            .iter()
            .zip(sources)
            .map(|(&item, source)| source.map_or(untouched(item), |(from, _)| input[from]))
            .collect()
    }
    let indices =
        sources.iter().map(|source| source.map_or(poison(), |(from, start)| (from - start) as u32));
    let indices: Vec<u32> = indices.filter(|_| form.cargo == Cargo::Indices).collect();

    let (actual, reference) =
        (run(backend, rng, &keys, &values, &form)?, run(&Cpu, rng, &keys, &values, &form)?);
    agree("keys", &actual.0, &reference.0, &gather(&keys, &sources, form.keys_in_place))
        .and_then(|()| {
            agree(
                "values",
                &actual.1,
                &reference.1,
                &gather(&values, &sources, form.values_in_place),
            )
        })
        .and_then(|()| agree("indices", &actual.2, &reference.2, &indices))
        .with_context(|| format!("{:.300}", format!("{form:?}")))
}

/// Checks the form that `form` draws, with 4-byte values if it has any.
fn check_form<B: RadixSort<K>, K: Element>(
    backend: &B,
    case: Case,
    form: impl FnOnce(&mut Rng) -> Form,
) -> Result<()> {
    let rng = &mut case.rng();
    let form = form(rng);
    check::<B, K, u32>(backend, rng, case, form)
}

fn any_form<K: Element>(rng: &mut Rng) -> Form {
    let cargo = [Cargo::None, Cargo::Values, Cargo::Indices][rng.usize(..3)];
    let form = Form::new::<K>(rng, cargo);
    if cargo != Cargo::None && rng.usize(..4) == 0 { form.with_any_bits(rng) } else { form }
}

pub fn keys<B: RadixSort<K>, K: Element>(backend: &B, case: Case) -> Result<()> {
    check_form::<B, K>(backend, case, |rng| Form::new::<K>(rng, Cargo::None))
}

pub fn bits<B: RadixSort<K>, K: Element>(backend: &B, case: Case) -> Result<()> {
    check_form::<B, K>(backend, case, |rng| {
        let cargo = if rng.bool() { Cargo::None } else { Cargo::Values };
        Form::new::<K>(rng, cargo).with_any_bits(rng)
    })
}

pub fn pairs<B: RadixSort<K>, K: Element>(backend: &B, case: Case) -> Result<()> {
    check_form::<B, K>(backend, case, |rng| Form::new::<K>(rng, Cargo::Values))
}

pub fn indices<B: RadixSort<K>, K: Element>(backend: &B, case: Case) -> Result<()> {
    check_form::<B, K>(backend, case, |rng| Form::new::<K>(rng, Cargo::Indices))
}

pub fn value_widths<B: RadixSort<K>, K: Element>(backend: &B, case: Case) -> Result<()> {
    let rng = &mut case.rng();
    let form = Form::new::<K>(rng, Cargo::Values);
    match rng.usize(..4) {
        0 => check::<B, K, u8>(backend, rng, case, form).context("1-byte values"),
        1 => check::<B, K, [u8; 2]>(backend, rng, case, form).context("2-byte values"),
        2 => check::<B, K, [f32; 2]>(backend, rng, case, form).context("8-byte values"),
        _ => check::<B, K, [u32; 4]>(backend, rng, case, form).context("16-byte values"),
    }
}

pub fn rows<B: RadixSort<K>, K: Element>(backend: &B, case: Case) -> Result<()> {
    check_form::<B, K>(backend, case, |rng| Form {
        cut: Cut::Rows(case.rows(rng, 1)),
        ..any_form::<K>(rng)
    })
}

pub fn ragged<B: RadixSort<K>, K: Element>(backend: &B, case: Case) -> Result<()> {
    check_form::<B, K>(backend, case, |rng| {
        let count = up_to(rng, 600);
        let mut offsets: Vec<u32> = (0..count).map(|_| up_to(rng, case.len) as u32).collect();
        offsets.extend([0, case.len as u32].into_iter().filter(|_| rng.bool()));
        offsets.sort_unstable();
        Form { cut: Cut::Offsets(offsets), ..any_form::<K>(rng) }
    })
}
