use crate::case::{Case, Spread, up_to, values};
use crate::compare::agree;
use crate::guarded::Guarded;
use anyhow::{Context, Result};
use fastrand::Rng;
use prims::prelude::*;
use prims::{Count, Cpu, Element, Integer};

/// Bins, and their definition.
struct Rule<T: Element> {
    bins: Bins<T>,
    bin_of: Box<dyn Fn(T::Wide) -> Option<usize>>,
    /// Values at which the bin changes.
    borders: Vec<T::Wide>,
    description: String,
}

/// The value of an integer.
fn integer<T: Element>(value: T) -> i128 {
    i128::from(value.ordered()) - i128::from(T::TYPE.order_flips().0)
}

fn any_count(rng: &mut Rng) -> usize {
    match rng.usize(..8) {
        0 => 1 << rng.u32(..12),
        1 => rng.usize(300_000..400_000),
        2 | 3 => 1 + up_to(rng, 100_000),
        _ => 1 + up_to(rng, 300),
    }
}

impl<T: Element> Rule<T> {
    fn by_edges(bins: Bins<T>, closed: bool) -> Self {
        let edges = bins.edges().expect("these bins have edges").to_vec();
        let (borders, last) = (edges.clone(), edges.len() - 1);
        let description =
            format!("{last} bins from {:?} to {:?}, closed: {closed}", edges[0], edges[last]);
        let bin_of = move |x| match edges.partition_point(|&edge| edge <= x) {
            0 => None,
            above if above <= last => Some(above - 1),
            _ => (closed && x == edges[last]).then_some(last - 1),
        };
        Self { bins, bin_of: Box::new(bin_of), borders, description }
    }

    /// Bins between two of `samples`, or two other values.
    fn even(rng: &mut Rng, samples: &[T]) -> Self {
        loop {
            let spread = [Spread::Moderate, Spread::Uniform, Spread::Special][rng.usize(..3)];
            let mut bound = || match rng.choice(samples) {
                Some(sample) if rng.bool() => sample.widen(),
                _ => values(rng, 1, spread)[0],
            };
            let (mut low, mut high) = (bound(), bound());
            let (count, closed) = (any_count(rng), rng.bool());
            if !T::TYPE.is_float() && rng.usize(..3) == 0 {
                let span = ((count as u64) << rng.u32(..9)) - u64::from(closed);
                high = T::Wide::from_pattern(low.pattern().wrapping_add(span));
            } else if T::TYPE.is_float() && rng.usize(..3) == 0 {
                // Round edges, one of which is zero.
                let step = f64::from(rng.u32(1..4)) * 0.5f64.powi(rng.i32(0..20));
                let below = rng.usize(..=count.min(5)) as f64;
                [low, high] = [-below, count as f64 - below].map(|at| T::Wide::nearest(at * step));
            }
            let bins =
                if closed { Bins::even(low..=high, count) } else { Bins::even(low..high, count) };
            let Ok(bins) = bins else { continue };
            if T::TYPE.is_float() {
                return Self::by_edges(bins, closed);
            }
            let description = format!("{count} bins from {low:?} to {high:?}, closed: {closed}");
            let (low, n) = (integer(low), count as i128);
            let span = integer(high) - low + i128::from(closed);
            let bin_of = move |x| {
                let offset = integer(x) - low;
                (0..span).contains(&offset).then(|| (offset * n / span) as usize)
            };
            let borders =
                (0..=n).map(|i| T::Wide::from_pattern((low + i * span / n) as u64)).collect();
            return Self { bins, bin_of: Box::new(bin_of), borders, description };
        }
    }

    /// Moves some samples onto borders, or next to them.
    fn crowd_borders(&self, rng: &mut Rng, samples: &mut [T]) {
        for sample in samples.iter_mut().step_by(rng.usize(1..4)) {
            let ends = [self.borders[0], self.borders[self.borders.len() - 1]];
            let border =
                if rng.usize(..20) == 0 { rng.choice(&ends) } else { rng.choice(&self.borders) };
            let pattern = T::narrow(*border.expect("there are borders")).pattern();
            *sample = T::from_pattern(pattern.wrapping_add_signed(rng.i64(-1..=1)));
        }
    }
}

/// Which samples count, and towards which histogram.
#[derive(Clone, Debug)]
struct Form {
    rows: Rows,
    batch: bool,
    counted: Vec<bool>,
}

impl Form {
    fn flat(len: usize) -> Self {
        Self { rows: Rows::new(1, len), batch: false, counted: vec![true] }
    }

    fn layout(&self) -> Layout {
        let layout = if self.batch { Layout::batch(self.rows) } else { Layout::region(self.rows) };
        layout.channels(&self.counted)
    }

    fn define<T: Element>(&self, samples: &[T], rule: &Rule<T>) -> Vec<u64> {
        let channels = || (0..self.counted.len()).filter(|&channel| self.counted[channel]);
        let (bins, mut counts) = (rule.bins.count(), Vec::new());
        let groups: Vec<_> = if self.batch {
            (0..self.rows.count).map(|row| row..row + 1).collect()
        } else {
            std::iter::once(0..self.rows.count).collect()
        };
        for (rows, channel) in
            groups.iter().flat_map(|rows| channels().map(|channel| (rows.clone(), channel)))
        {
            let mut histogram = vec![0; bins];
            let columns = || (channel..self.rows.len).step_by(self.counted.len());
            let indices =
                rows.flat_map(|row| columns().map(move |column| row * self.rows.stride + column));
            indices
                .filter_map(|index| (rule.bin_of)(samples[index].widen()))
                .for_each(|bin| histogram[bin] += 1);
            counts.extend(histogram);
        }
        counts
    }
}

fn check<B: Histogram<T>, T: Element>(
    backend: &B,
    rng: &mut Rng,
    samples: &[T],
    rule: &Rule<T>,
    form: &Form,
) -> Result<()> {
    let defined = form.define(samples, rule);
    match rng.usize(..3) {
        0 => check_counts::<B, T, u32>(
            backend,
            rng,
            samples,
            rule,
            form,
            Update::Overwrite,
            &defined,
        ),
        1 => check_counts::<B, T, u64>(
            backend,
            rng,
            samples,
            rule,
            form,
            Update::Overwrite,
            &defined,
        ),
        _ => check_counts::<B, T, u64>(backend, rng, samples, rule, form, Update::Add, &defined),
    }
    .with_context(|| format!("{}, {form:?}", rule.description))
}

fn check_counts<B: Histogram<T>, T: Element, C: Count>(
    backend: &B,
    rng: &mut Rng,
    samples: &[T],
    rule: &Rule<T>,
    form: &Form,
    update: Update,
    defined: &[u64],
) -> Result<()> {
    // Adding to these carries into the upper word.
    let earlier = (5 << 32) - 2;
    let mut reference = vec![C::from_pattern(earlier); defined.len()];
    let guard = samples.first().copied().unwrap_or(T::zeroed());
    let (input, mut counts) =
        (Guarded::between(backend, rng, samples, guard)?, Guarded::new(backend, rng, &reference)?);
    backend.histogram_with::<C>(
        input.view(),
        &rule.bins,
        form.layout(),
        update,
        counts.view_mut(),
    )?;
    Cpu.histogram_with(samples, &rule.bins, form.layout(), update, &mut reference[..])?;
    let kept = if update == Update::Add { earlier } else { 0 };
    let defined: Vec<C> = defined.iter().map(|count| C::from_pattern(kept + count)).collect();
    agree("counts", &counts.contents()?, &reference, &defined)
}

pub fn even<B: Histogram<T>, T: Element>(backend: &B, case: Case) -> Result<()> {
    let rng = &mut case.rng();
    let mut samples: Vec<T> = case.values(rng);
    let rule = Rule::even(rng, &samples);
    rule.crowd_borders(rng, &mut samples);
    check(backend, rng, &samples, &rule, &Form::flat(case.len))
}

pub fn edges<B: Histogram<T>, T: Element>(backend: &B, case: Case) -> Result<()> {
    let rng = &mut case.rng();
    let mut samples: Vec<T> = case.values(rng);
    let count = any_count(rng).min(20_000);
    let mut edges: Vec<T::Wide> =
        values::<T>(rng, count, case.spread).into_iter().map(T::widen).collect();
    edges.extend([1.0, 2.0].map(T::Wide::nearest));
    edges.retain(|edge| !edge.as_f64().is_nan());
    edges.sort_by_key(|edge| edge.ordered());
    edges.dedup();
    let closed = rng.bool();
    let bins = if closed { Bins::with_closed_edges(edges)? } else { Bins::with_edges(edges)? };
    let rule = Rule::by_edges(bins, closed);
    rule.crowd_borders(rng, &mut samples);
    check(backend, rng, &samples, &rule, &Form::flat(case.len))
}

pub fn modulo<B: Histogram<T>, T: Integer>(backend: &B, case: Case) -> Result<()> {
    let rng = &mut case.rng();
    let (samples, count) = (case.values::<T>(rng), any_count(rng));
    let bin_of = Box::new(move |x| Some(integer(x).rem_euclid(count as i128) as usize));
    let rule = Rule {
        bins: Bins::modulo(count)?,
        bin_of,
        borders: Vec::new(),
        description: format!("modulo {count}"),
    };
    check(backend, rng, &samples, &rule, &Form::flat(case.len))
}

pub fn layout<B: Histogram<T>, T: Element>(backend: &B, case: Case) -> Result<()> {
    let rng = &mut case.rng();
    let mut samples: Vec<T> = case.values(rng);
    let mut counted: Vec<bool> = (0..rng.usize(1..=4)).map(|_| rng.bool()).collect();
    let channels = counted.len();
    counted[rng.usize(..channels)] = true;
    let (rows, rule) = (case.rows(rng, channels), Rule::even(rng, &samples));
    rule.crowd_borders(rng, &mut samples);
    let batch = rng.bool() && rows.count * rule.bins.count() < 1 << 19 && rows.count < 2000;
    check(backend, rng, &samples, &rule, &Form { rows, batch, counted })
}
