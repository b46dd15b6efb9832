//! Turning bins into the numbers and tables that a kernel needs to place a sample exactly.

use super::guess::Guess;
use crate::call::Call;
use crate::region::Region;
use core::any::Any;
use prims_core::{BinRule, Bins, Element, ElementType, Result};
use std::sync::{Arc, Weak};

/// The cells of the guide that narrows a search among edges.
pub(super) fn guide_cells(bins: usize) -> usize {
    (8 * bins.next_power_of_two()).clamp(1 << 12, 1 << 14)
}

/// How a sample's offset from the lowest value counted, in ordered bits, becomes its bin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// The sample's own ordered bits, with those of `low` flipped.
    Bits,
    /// Even bins whose width is a power of two.
    Shift,
    /// Other even integer bins: the offset times `ratio`.
    Scale,
    /// The remainder after a quotient by `ratio`, plus `shift`.
    Modulo,
    /// Even float bins: arithmetic, and at most one comparison with an edge.
    Guess(Guess),
    /// A search among the few edges that the guide leaves.
    Search,
}

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub(super) kind: Kind,
    pub(super) bins: usize,
    pub(super) low: u64,
    /// The greatest offset counted.
    pub(super) reach: u64,
    pub(super) shift: u32,
    /// A whole part and two registers of fraction; or the floats of a [`Guess`].
    pub(super) ratio: [u64; 3],
    /// The offset of each edge, and then the guide.
    pub(super) table: Option<Region>,
}

impl Rule {
    /// One bin for each pattern of an 8- or 16-bit type, in the order of their values or against it.
    pub fn patterns(element: ElementType, descending: bool) -> Self {
        let low = if descending { element.all_bits() } else { 0 };
        Self::new(Kind::Bits, 1 << element.bits(), low, element.all_bits())
    }

    pub(super) fn of<T: Element>(call: &mut Call, bins: &Bins<T>) -> Result<Self> {
        let (count, wide) = (bins.count(), <T::Wide>::TYPE);
        Ok(match bins.rule().as_ref() {
            &BinRule::Even { low, span } => {
                let (width, even) = (span / count as u128, span.is_multiple_of(count as u128));
                let rule = Self::new(Kind::Scale, count, low.ordered(), (span - 1) as u64);
                if even && width.is_power_of_two() && width.ilog2() < wide.bits() {
                    Self { kind: Kind::Shift, shift: width.ilog2(), ..rule }
                } else {
                    Self { ratio: fixed_point(count as u128, span, wide.bits()), ..rule }
                }
            }
            BinRule::Modulo => {
                let bias = wide.order_flips().0;
                Self {
                    shift: (-i128::from(bias)).rem_euclid(count as i128) as u32,
                    ratio: fixed_point(1, count as u128, wide.bits()),
                    ..Self::new(Kind::Modulo, count, 0, wide.all_bits())
                }
            }
            BinRule::Edges { edges, closed, even } => {
                let cached = call.state.kept.rules.0.get(&Arc::as_ptr(bins.rule()).addr());
                if let Some((_, rule)) = cached {
                    return Ok(rule.clone());
                }
                let rule = Self::with_edges(call, edges, *closed, *even)?;
                call.state.kept.rules.keep(bins.rule(), rule.clone());
                rule
            }
        })
    }

    fn new(kind: Kind, bins: usize, low: u64, reach: u64) -> Self {
        Self { kind, bins, low, reach, shift: 0, ratio: [0; 3], table: None }
    }

    fn with_edges<W: Element>(
        call: &mut Call,
        edges: &[W],
        closed: bool,
        even: bool,
    ) -> Result<Self> {
        // An edge at zero stands for two patterns.
        let twin = |edge: W| {
            Some(W::from_pattern(edge.pattern() ^ W::TYPE.top_bit())).filter(|&x| x == edge)
        };
        let lowest = |edge: W| edge.ordered().min(twin(edge).unwrap_or(edge).ordered());
        let highest = |edge: W| edge.ordered().max(twin(edge).unwrap_or(edge).ordered());
        let (bins, low) = (edges.len() - 1, lowest(edges[0]));
        let reach = if closed { highest(edges[bins]) } else { lowest(edges[bins]) - 1 } - low;
        let mut table: Vec<u64> = edges[..bins].iter().map(|&edge| lowest(edge) - low).collect();
        let mut rule = Self::new(Kind::Search, bins, low, reach);
        if let Some((guess, ratio, shift)) = even.then(|| Guess::for_edges(edges)).flatten() {
            rule = Self { kind: Kind::Guess(guess), ratio, shift, ..rule };
            if guess == Guess::Steps {
                return Ok(rule);
            }
        } else {
            rule.shift =
                (u64::BITS - reach.leading_zeros()).saturating_sub(guide_cells(bins).ilog2());
            table.extend(guide(&table, rule.shift));
        }
        rule.table = Some(match size_of::<W>() {
            8 => call.upload(&table)?,
            _ => call.upload(&table.iter().map(|&entry| entry as u32).collect::<Vec<_>>())?,
        });
        Ok(rule)
    }
}

/// `numerator / denominator`, rounded up to `2 * bits` bits of fraction. The error, times an offset
/// of `bits` bits, stays under `1 / denominator`, so the product rounds down exactly.
fn fixed_point(numerator: u128, denominator: u128, bits: u32) -> [u64; 3] {
    let high = (numerator % denominator) << bits;
    let low = (high % denominator) << bits;
    [numerator / denominator, high / denominator, low.div_ceil(denominator)].map(|part| part as u64)
}

/// For each cell of offsets: its first bin, and from bit 24 up, how many halvings find any other.
fn guide(edges: &[u64], shift: u32) -> Vec<u64> {
    let bin_of = |offset: u64| edges.partition_point(|&edge| edge <= offset) as u64 - 1;
    let entry = |cell: u64| {
        let (first, last) = (bin_of(cell << shift), bin_of((cell << shift) | ((1 << shift) - 1)));
        first | u64::from(u64::BITS - (last - first).leading_zeros()) << 24
    };
    (0..guide_cells(edges.len()) as u64).map(entry).collect()
}

/// Rules with tables, by the address of their bins, which the weak reference keeps from reuse.
#[derive(Default)]
pub(crate) struct RuleCache(std::collections::HashMap<usize, (Weak<dyn Any + Send + Sync>, Rule)>);

impl RuleCache {
    fn keep<W: Element>(&mut self, bins: &Arc<BinRule<W>>, rule: Rule) {
        self.0.retain(|_, (bins, _)| bins.strong_count() > 0);
        self.0.insert(Arc::as_ptr(bins).addr(), (Arc::downgrade(bins) as Weak<_>, rule));
    }
}
