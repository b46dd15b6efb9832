//! Which arithmetic finds the bins of even float edges, however a device rounds, fuses or flushes.

use prims_core::Element;

/// The share of a bin near its edges below which a branch is cheaper than a load.
const RARE: f64 = 1.0 / 1024.0;

/// How `(x - origin) * scale` becomes an exact bin. Each way takes those two floats and a third.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Guess {
    /// Few samples are close to an edge, and only those branch to read it. The third float is
    /// [`mantissa_base`] plus the margin, in fixed point.
    Mantissa,
    /// Every edge is exactly the origin plus a multiple of the third float, so none is read.
    Steps,
    /// A sample that is within the third float of an edge reads it, with no branch.
    Table,
}

/// The pattern of the float from which on neighbours differ by one.
pub(super) fn mantissa_base(wide: bool) -> u64 {
    if wide { (1.0 / f64::EPSILON).to_bits() } else { (1.0 / f32::EPSILON).to_bits().into() }
}

impl Guess {
    /// The fastest way, its floats, and its bits of fraction. None if arithmetic can be half a bin off.
    pub fn for_edges<W: Element>(edges: &[W]) -> Option<(Self, [u64; 3], u32)> {
        let (epsilon, tiny, huge) = match size_of::<W>() {
            8 => (f64::EPSILON, f64::MIN_POSITIVE, f64::MAX),
            _ => (f32::EPSILON.into(), f32::MIN_POSITIVE.into(), f32::MAX.into()),
        };
        let bins = (edges.len() - 1) as f64;
        let (low, high) = (edges[0].as_f64(), edges[edges.len() - 1].as_f64());
        let scale = W::nearest(bins / (high - low)).as_f64();
        // At each edge, the arithmetic is within the margin of that edge's number.
        let error = |(at, edge): (usize, &W)| ((edge.as_f64() - low) * scale - at as f64).abs();
        let rounding = epsilon * (bins + low.abs().max(high.abs()) * scale);
        let margin = edges.iter().enumerate().map(error).fold(0.0, f64::max)
            + 2.0 * rounding
            + 4.0 * tiny * scale;
        if !(high - low < huge / 2.0 && (tiny..huge).contains(&scale) && margin < 0.45) {
            return None;
        }

        let unit = 1.0 / epsilon / edges.len().next_power_of_two() as f64;
        // Adding the base rounds again, and twice if a compiler regroups the terms.
        let fixed_margin = (margin * unit).ceil() + 2.0;
        let step = W::nearest((high - low) / bins).as_f64();
        let (guess, scale, third) = if fixed_margin / unit < RARE && scale * unit < huge {
            (Self::Mantissa, scale * unit, 1.0 / epsilon + fixed_margin)
        } else if are_exact_steps(edges, step) {
            (Self::Steps, scale, step)
        } else {
            (Self::Table, scale, margin)
        };
        Some((
            guess,
            [low, scale, third].map(|x| W::nearest(x).pattern()),
            (unit as u64).max(1).ilog2(),
        ))
    }
}

/// Whether `f32` arithmetic reaches every edge with no rounding and no subnormal.
fn are_exact_steps<W: Element>(edges: &[W], step: f64) -> bool {
    let holds = |x: f64| x == 0.0 || ((x as f32).is_normal() && f64::from(x as f32) == x);
    let low = edges[0].as_f64();
    let reached = |(at, edge): (usize, &W)| {
        let (rise, edge) = (at as f64 * step, edge.as_f64());
        holds(rise) && holds(edge) && low + rise == edge && edge - rise == low
    };
    size_of::<W>() == 4 && edges.iter().enumerate().all(reached)
}

#[cfg(test)]
mod tests {
    use super::*;
    use prims_core::Bins;

    #[test]
    fn the_way_follows_the_width_and_roundness_of_bins() {
        let way = |range: core::ops::Range<f32>, count| {
            let bins = Bins::<f32>::even(range, count).unwrap();
            Guess::for_edges(bins.edges().unwrap()).map(|found| found.0)
        };
        assert_eq!(way(-0.3..0.7, 100), Some(Guess::Mantissa));
        assert_eq!(way(0.0..30_000.0, 10_000), Some(Guess::Steps));
        assert_eq!(way(-0.3..0.7, 10_000), Some(Guess::Table));
        assert_eq!(way(1000.0..1001.0, 10_000), None);
    }
}
