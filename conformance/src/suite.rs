//! The list of laws.

use crate::case::{Case, for_all};
use crate::laws::*;
use crate::{Conforming, Settings, known};
use anyhow::Result;
use prims::{Backend, Element, Error, bf16, f16};

type Property = Box<dyn Fn(Case) -> Result<()> + Send + Sync>;

/// One law, bound to a backend.
pub struct Law {
    /// The primitive, and what is checked of it.
    pub name: String,
    body: Body,
}

enum Body {
    Once(Box<dyn Fn() -> Result<()> + Send + Sync>),
    ForAll(Property),
}

impl Law {
    pub(crate) fn once<B: Backend>(
        name: impl ToString,
        backend: B,
        body: impl Fn(&B) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.to_string(), body: Body::Once(Box::new(move || body(&backend))) }
    }

    /// A property of elements of type `T`.
    pub(crate) fn of<T: Element, B: Backend>(
        name: &str,
        backend: B,
        law: fn(&B, Case) -> Result<()>,
    ) -> Self {
        let name = format!("{name}/{}", T::TYPE);
        if backend.supports::<T>() {
            Self { name, body: Body::ForAll(Box::new(move |case| law(&backend, case))) }
        } else {
            Self::once(name, backend, |_| Err(Error::UnsupportedType { element: T::TYPE }.into()))
        }
    }

    /// Tries the law. It fails with [`Error::UnsupportedType`] if the backend lacks its type.
    pub fn check(&self, settings: Settings) -> Result<()> {
        match &self.body {
            Body::Once(body) => body(),
            Body::ForAll(property) => for_all(&self.name, settings, property),
        }
    }

    /// Whether the law is tried on random cases, and not on inputs of its own.
    pub fn takes_cases(&self) -> bool {
        matches!(self.body, Body::ForAll(_))
    }

    /// Tries the law on one case of `len` elements, which `seed` picks.
    pub fn try_once(&self, len: usize, seed: u64) -> Result<()> {
        let spread = crate::case::SPREADS[seed as usize % crate::case::SPREADS.len()];
        match &self.body {
            Body::Once(body) => body(),
            Body::ForAll(property) => property(Case { len, spread, seed }),
        }
    }
}

/// Every law, each with a backend of its own from `open`.
pub fn laws<B: Conforming>(open: &dyn Fn() -> B) -> Vec<Law> {
    let mut laws = properties(open);
    laws.extend([
        Law::once("errors/lengths", open(), errors::lengths),
        Law::once("errors/histogram", open(), errors::histogram),
        Law::once("errors/sort", open(), errors::sort),
        Law::once("errors/offsets", open(), errors::offsets),
        Law::once("errors/buckets", open(), errors::buckets),
        Law::once("errors/allocation", open(), errors::allocation),
        Law::once("trie/word-limit", open(), trie::word_limit),
        Law::once("threads", open(), memory::threads),
    ]);
    laws.extend(known::laws(open, include_str!("../known.jsonl")).expect("our own cases parse"));
    laws
}

/// The laws that take random cases.
pub(crate) fn properties<B: Conforming>(open: &dyn Fn() -> B) -> Vec<Law> {
    let mut laws = Vec::new();
    macro_rules! add {
        ($name:literal, $module:ident::$law:ident, all) => {
            add!($name, $module::$law, [u8, u16, u32, u64, i8, i16, i32, i64, f16, bf16, f32, f64])
        };
        ($name:literal, $module:ident::$law:ident, [$($type:ty),+]) => {
            laws.extend([$(Law::of::<$type, B>($name, open(), $module::$law::<B, $type>)),+])
        };
    }
    add!("memory", memory::round_trip, [u8, u16, u32, u64]);
    add!("difference/subtract", difference::subtract, all);
    add!("difference/xor", difference::xor, [u8, i16, f32, u64]);
    add!("difference/not-equal", difference::not_equal, all);
    add!("difference/blend", difference::blend, [i8, i32]);
    add!("difference/quotient", difference::quotient, [u16, u32]);
    add!("difference/rises", difference::rises, [i64]);
    add!("scan", scan::sums, [u8, u16, u32, u64, i8, i16, i32, i64]);
    add!("find/equal", find::equal_keys, all);
    add!("find/predicate", find::predicate, [u8, u32]);
    add!("histogram/even", histogram::even, all);
    add!("histogram/edges", histogram::edges, all);
    add!("histogram/modulo", histogram::modulo, [u8, u16, u32, u64, i8, i16, i32, i64]);
    add!("histogram/layout", histogram::layout, [u8, i16, f32]);
    add!("sort/keys", sort::keys, all);
    add!("sort/bits", sort::bits, [i8, u32, f64]);
    add!("sort/pairs", sort::pairs, [u8, f16, u32, f32, i64]);
    add!("sort/indices", sort::indices, [i16, f32]);
    add!("sort/value-widths", sort::value_widths, [u32]);
    add!("sort/rows", sort::rows, [u8, f32, u64]);
    add!("sort/ragged", sort::ragged, [i16, u32]);
    laws.push(Law::of::<u32, B>("buckets", open(), buckets::groups));
    add!("trie/counts", trie::counts, [u8, u16, u32]);
    add!("trie/stream", trie::stream, [u8, u32]);
    add!("trie/node-limit", trie::node_limit, [u8, u32]);
    laws
}
