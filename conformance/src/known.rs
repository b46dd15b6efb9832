//! Inputs with known answers, one JSON object a line. `docs/backends.md` gives the format.

use crate::compare::{equal, same};
use crate::laws::sort::{Cargo, Form};
use crate::laws::{buckets, difference, find, sort};
use crate::{Conforming, Law};
use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use prims::prelude::*;
use prims::{BucketShape, Element, PrimitivesOf, bf16, f16};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
struct Known {
    name: String,
    #[serde(rename = "type")]
    element: Option<String>,
    #[serde(default)]
    input: Vec<Value>,
    repeat: Option<usize>,
    #[serde(flatten)]
    op: Op,
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
enum Op {
    Histogram { low: Value, high: Value, closed: bool, bins: usize, counts: Vec<(usize, u64)> },
    Sort { descending: bool, bits: (u32, u32), order: Vec<u32> },
    Buckets { bits: u32, digit_bits: u32, buckets: Vec<Vec<u32>> },
    Find { keys: Vec<Value>, index: Option<usize> },
    Difference { side: String, output: Vec<Value> },
    Words { text: String, counts: Vec<(String, u64)>, nodes: u64 },
}

pub(crate) fn laws<B: Conforming>(open: &dyn Fn() -> B, lines: &str) -> Result<Vec<Law>> {
    let lines = (1..)
        .zip(lines.trim_start_matches('\u{feff}').lines())
        .filter(|(_, line)| !line.trim().is_empty());
    let law = |(number, line)| {
        let known: Known = serde_json::from_str(line).with_context(|| format!("line {number}"))?;
        Ok(Law::once(format!("known/{}", known.name), open(), move |backend| known.check(backend)))
    };
    let laws = lines.map(law).collect::<Result<Vec<_>>>()?;
    ensure!(!laws.is_empty(), "there are no cases");
    Ok(laws)
}

/// An integer is a number, and a float is its bit pattern in hex.
fn element<T: Element>(value: &Value) -> Result<T> {
    let hex =
        value.as_str().and_then(|text| u64::from_str_radix(text.strip_prefix("0x")?, 16).ok());
    let number = value.as_u64().or(value.as_i64().map(|number| number as u64));
    let pattern = if T::TYPE.is_float() { hex } else { number };
    pattern.map(T::from_pattern).with_context(|| format!("{value} is no {}", T::TYPE))
}

fn elements<T: Element>(values: &[Value]) -> Result<Vec<T>> {
    values.iter().map(element).collect()
}

impl Known {
    fn check<B: Conforming>(&self, backend: &B) -> Result<()> {
        let name = self.element.as_deref().unwrap_or("u32");
        macro_rules! by_type {
            ($($type:ident),*) => {
                match name {
                    $(stringify!($type) => self.check_as::<B, $type>(backend),)*
                    _ => bail!("`{name}` is no element type"),
                }
            };
        }
        match &self.op {
            Op::Buckets { bits, digit_bits, buckets } => {
                self.check_buckets(backend, *bits, *digit_bits, buckets)
            }
            Op::Words { text, counts, nodes } => self.check_words(backend, text, counts, *nodes),
            _ => by_type!(u8, u16, u32, u64, i8, i16, i32, i64, f16, bf16, f32, f64),
        }
    }

    fn check_as<B: PrimitivesOf<T>, T: Element>(&self, backend: &B) -> Result<()> {
        let (input, rng) =
            (elements::<T>(&self.input)?.repeat(self.repeat.unwrap_or(1)), &mut Rng::with_seed(1));
        match &self.op {
            Op::Histogram { low, high, closed, bins, counts } => {
                let (low, high) = (element(low)?, element(high)?);
                let bins = if *closed {
                    Bins::even(low..=high, *bins)
                } else {
                    Bins::even(low..high, *bins)
                }?;
                let found = backend.histogram_of_slice(&input, &bins)?.into_iter().enumerate();
                equal("the counts", &found.filter(|&(_, count)| count > 0).collect(), counts)
            }
            Op::Sort { descending, bits, order } => {
                let sorted = order.iter().map(|&from| input.get(from as usize).copied());
                let sorted: Vec<T> =
                    sorted.collect::<Option<_>>().context("the order points past the input")?;
                for cargo in [Cargo::None, Cargo::Values, Cargo::Indices] {
                    let form = Form {
                        descending: *descending,
                        bits: bits.0..bits.1,
                        ..Form::new::<T>(rng, cargo)
                    };
                    let positions: Vec<u32> =
                        (0..input.len() as u32).filter(|_| cargo == Cargo::Values).collect();
                    let (keys, values, indices) =
                        sort::run(backend, rng, &input, &positions, &form)?;
                    same("the keys", &keys, &sorted)?;
                    same(
                        "the order",
                        &[values, indices].concat(),
                        if cargo == Cargo::None { &[] } else { order },
                    )?;
                }
                Ok(())
            }
            Op::Find { keys, index } => find::check(backend, rng, &input, &elements(keys)?, *index),
            Op::Difference { side, output } => {
                let side = match side.as_str() {
                    "left" => Side::Left,
                    "right" => Side::Right,
                    _ => bail!("`{side}` is no side"),
                };
                [false, true].into_iter().try_for_each(|in_place| {
                    let actual = difference::run(backend, rng, &input, Subtract, side, in_place)?;
                    same("the output", &actual, &elements(output)?)
                })
            }
            Op::Buckets { .. } | Op::Words { .. } => unreachable!("these have one type"),
        }
    }

    fn check_buckets(
        &self,
        backend: &impl BucketSort,
        bits: u32,
        digit_bits: u32,
        expected: &[Vec<u32>],
    ) -> Result<()> {
        let digits = elements(&self.input)?;
        let shape =
            BucketShape { rows: Rows::new(1, digits.len()), bits, digit_bits: &[digit_bits] };
        let (entries, ends) = buckets::run(backend, &mut Rng::with_seed(1), &digits, shape)?;
        let ranges = [0].iter().chain(&ends).zip(&ends);
        let actual: Vec<_> =
            ranges.map(|(&start, &end)| entries[start as usize..end as usize].to_vec()).collect();
        let mut expected = expected.to_vec();
        expected.iter_mut().for_each(|bucket| bucket.sort_unstable());
        equal("the buckets", actual, expected)
    }

    fn check_words(
        &self,
        backend: &impl ConcurrentTrie<u8>,
        text: &str,
        counts: &[(String, u64)],
        nodes: u64,
    ) -> Result<()> {
        let mut trie = backend.trie(Alphabet::ascii_letters())?;
        trie.insert(backend.upload(text.repeat(self.repeat.unwrap_or(1)).as_bytes())?.slice(..))?;
        let words = trie
            .words(&[])?
            .map(|word| (String::from_utf8_lossy(&word.symbols).into_owned(), word.count));
        equal("the counts", &words.collect::<Vec<_>>()[..], counts)?;
        equal("the nodes", trie.totals()?.nodes, nodes)
    }
}
