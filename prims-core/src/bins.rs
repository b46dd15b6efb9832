//! The bins of a histogram.

use crate::{Element, Error, Integer, Result, check_limit};
use core::ops::{Range, RangeInclusive};
use std::sync::Arc;

/// The most bins a histogram can have.
pub const MAX_BINS: usize = 1 << 24;

/// The range of even bins: `low..high` or `low..=high`.
#[derive(Clone, Copy, Debug)]
pub struct Interval<W> {
    low: W,
    high: W,
    closed: bool,
}

impl<W> From<Range<W>> for Interval<W> {
    fn from(range: Range<W>) -> Self {
        Self { low: range.start, high: range.end, closed: false }
    }
}

impl<W> From<RangeInclusive<W>> for Interval<W> {
    fn from(range: RangeInclusive<W>) -> Self {
        let (low, high) = range.into_inner();
        Self { low, high, closed: true }
    }
}

/// How a sample, widened to `W`, finds its bin.
#[derive(Debug)]
pub enum BinRule<W> {
    /// Integers: `(x - low) * bins / span`, rounded down.
    Even {
        /// The lowest value counted.
        low: W,
        /// How many values are counted.
        span: u128,
    },
    /// Bin `i` holds `edges[i] <= x < edges[i + 1]`.
    Edges {
        /// One more than there are bins, rising strictly.
        edges: Vec<W>,
        /// Whether the last bin also holds the last edge.
        closed: bool,
        /// Whether the edges are those of even float bins.
        even: bool,
    },
    /// Integers: `x.rem_euclid(bins)`.
    Modulo,
}

/// Validated bins for samples of type `T`. Build them once: clones are cheap, and a GPU backend
/// keeps their tables on the device for as long as a clone lives.
///
/// Bins are half-open. NaN and samples outside them are dropped, and `-0.0` equals `0.0`. Bounds
/// have the type [`Element::Wide`], so that `0..256` can cover the bytes.
#[derive(Clone, Debug)]
pub struct Bins<T: Element> {
    count: usize,
    rule: Arc<BinRule<T::Wide>>,
}

impl<T: Element> Bins<T> {
    /// `count` bins of equal width.
    ///
    /// An integer falls in bin `(x - low) * count / (high - low)`, exactly, and `low..=high` means
    /// `low..high + 1`. For floats, edge `i` is `low + (high - low) * i / count`, computed in `f64`
    /// and rounded to the wide type; `low..=high` closes the last bin.
    pub fn even(range: impl Into<Interval<T::Wide>>, count: usize) -> Result<Self> {
        let Interval { low, high, closed } = range.into();
        check_count(count)?;
        if T::TYPE.is_float() {
            return Self::from_edges(even_edges(low, high, count)?, closed, true);
        }
        if low > high || (low == high && !closed) {
            return Err(Error::EmptyBinRange);
        }
        let span = u128::from(high.ordered() - low.ordered()) + u128::from(closed);
        Ok(Self { count, rule: Arc::new(BinRule::Even { low, span }) })
    }

    /// A bin between each two neighbouring edges, which must rise strictly and may be infinite.
    pub fn with_edges(edges: impl Into<Vec<T::Wide>>) -> Result<Self> {
        Self::from_edges(edges.into(), false, false)
    }

    /// As [`with_edges`](Self::with_edges), with the last edge inside the last bin.
    pub fn with_closed_edges(edges: impl Into<Vec<T::Wide>>) -> Result<Self> {
        Self::from_edges(edges.into(), true, false)
    }

    /// `count` bins, in which `x` falls in bin `x.rem_euclid(count)`.
    pub fn modulo(count: usize) -> Result<Self>
    where
        T: Integer,
    {
        check_count(count)?;
        Ok(Self { count, rule: Arc::new(BinRule::Modulo) })
    }

    /// The number of bins.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The edges that define explicit bins and even float bins.
    pub fn edges(&self) -> Option<&[T::Wide]> {
        match &*self.rule {
            BinRule::Edges { edges, .. } => Some(edges),
            _ => None,
        }
    }

    /// For backends: the rule, which all clones share.
    pub fn rule(&self) -> &Arc<BinRule<T::Wide>> {
        &self.rule
    }

    fn from_edges(edges: Vec<T::Wide>, closed: bool, even: bool) -> Result<Self> {
        let count = edges.len().saturating_sub(1);
        check_count(count)?;
        let rises = |pair: &[T::Wide]| pair[0] < pair[1];
        if let Some(before) = edges.windows(2).position(|pair| !rises(pair)) {
            return Err(Error::EdgesNotRising { index: before + 1 });
        }
        Ok(Self { count, rule: Arc::new(BinRule::Edges { edges, closed, even }) })
    }
}

fn check_count(count: usize) -> Result<()> {
    if count == 0 {
        return Err(Error::NoBins);
    }
    check_limit("the number of bins", MAX_BINS, count)
}

fn even_edges<W: Element>(low: W, high: W, count: usize) -> Result<Vec<W>> {
    let (from, to, n) = (low.as_f64(), high.as_f64(), count as f64);
    if !from.is_finite() || !to.is_finite() {
        return Err(Error::NonFiniteBound);
    }
    if from >= to {
        return Err(Error::EmptyBinRange);
    }
    // Scaling by a power of two rounds nothing.
    let scale = if ((to - from) * n).is_finite() { 1.0 } else { 0.5f64.powi(32) };
    let (from, to) = (from * scale, to * scale);
    let inner = (1..count).map(|i| W::nearest((from + (to - from) * i as f64 / n) / scale));
    Ok([low].into_iter().chain(inner).chain([high]).collect())
}
