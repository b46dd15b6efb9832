//! Each task counts into bins of its own, and those are summed.

use crate::{Cpu, TASK_LEN};
use prims_core::{
    BinRule, Bins, Count, Element, Histogram, HistogramShape, Layout, Result, Update,
};
use rayon::prelude::*;

impl<T: Element> Histogram<T> for Cpu {
    fn histogram_with<C: Count>(
        &self,
        samples: &[T],
        bins: &Bins<T>,
        layout: Layout,
        update: Update,
        counts: &mut [C],
    ) -> Result<()> {
        let shape = layout.resolve::<C>(samples.len(), bins.count(), update, counts.len())?;
        counts.par_chunks_mut(shape.group_len()).enumerate().for_each(|(group, counts)| {
            let found = count_group(&samples[group * shape.rows.stride..], bins, &shape);
            for (count, found) in counts.iter_mut().zip(found) {
                let earlier = if update == Update::Add { count.pattern() } else { 0 };
                *count = C::from_pattern(earlier.wrapping_add(found));
            }
        });
        Ok(())
    }

    fn histogram_of_slice(&self, samples: &[T], bins: &Bins<T>) -> Result<Vec<u64>> {
        let mut counts = vec![0; bins.count()];
        self.histogram(samples, bins, &mut counts[..])?;
        Ok(counts)
    }
}

/// Counts the group whose first row starts `samples`.
fn count_group<T: Element>(samples: &[T], bins: &Bins<T>, shape: &HistogramShape) -> Vec<u64> {
    let rows = shape.rows;
    let pixels = rows.len / shape.channels * if shape.batch { 1 } else { rows.count };
    // Spare tasks let a fast thread relieve a slow one, but each has counts to clear and to sum.
    let per_thread = if shape.group_len() <= TASK_LEN { 16 } else { 1 };
    let tasks = (pixels / TASK_LEN.max(shape.group_len()))
        .clamp(1, per_thread * rayon::current_num_threads());
    let count_share = |task: usize| {
        let mut counts = vec![0; shape.group_len()];
        let share = pixels.div_ceil(tasks) * shape.channels;
        let (mut at, end) = (task * share, (pixels * shape.channels).min((task + 1) * share));
        while at < end {
            let (row, column) = (at / rows.len, at % rows.len);
            let run = &samples[row * rows.stride + column..][..(rows.len - column).min(end - at)];
            let counted = (0..shape.channels).filter(|channel| shape.counted >> channel & 1 == 1);
            for (channel, counts) in counted.zip(counts.chunks_mut(shape.bins)) {
                count(&run[channel..], shape.channels, bins.rule(), counts);
            }
            at += run.len();
        }
        counts
    };
    let sum = |a: Vec<u64>, b: Vec<u64>| a.into_iter().zip(b).map(|(a, b)| a + b).collect();
    (0..tasks).into_par_iter().map(count_share).reduce_with(sum).expect("there is a task")
}

/// Adds every `step`th sample to `counts`.
fn count<T: Element>(samples: &[T], step: usize, rule: &BinRule<T::Wide>, counts: &mut [u64]) {
    let bins = counts.len() as u64;
    match *rule {
        BinRule::Modulo if T::TYPE.is_unsigned() => {
            tally(samples, step, counts, |x| Some(x.pattern() % bins));
        }
        BinRule::Modulo => tally(samples, step, counts, |x| {
            let value = x.ordered().wrapping_sub(<T::Wide>::TYPE.top_bit()) as i64;
            Some(value.rem_euclid(bins as i64) as u64)
        }),
        BinRule::Even { low, span } => {
            // A sample below `low` wraps to an offset past the span.
            let offset = |x: T::Wide| x.ordered().wrapping_sub(low.ordered());
            let width = span / u128::from(bins);
            if span == bins.into() {
                tally(samples, step, counts, |x| Some(offset(x)));
            } else if width.is_power_of_two() && width * u128::from(bins) == span && width < 1 << 64
            {
                let shift = width.ilog2();
                tally(samples, step, counts, |x| Some(offset(x) >> shift));
            } else {
                tally(samples, step, counts, |x| {
                    let bin = u128::from(offset(x)) * u128::from(bins) / span;
                    (bin < bins.into()).then_some(bin as u64)
                });
            }
        }
        BinRule::Edges { ref edges, closed, .. } => {
            let last = counts.len() - 1;
            let (low, high) = (edges[0], edges[last + 1]);
            let scale = bins as f64 / (high.as_f64() - low.as_f64());
            let bin_of = |x: T::Wide| {
                let guess = (((x.as_f64() - low.as_f64()) * scale) as u32 as usize).min(last);
                if edges[guess] <= x && x < edges[guess + 1] {
                    return Some(guess as u32);
                }
                let inside = low <= x && (x < high || (closed && x == high));
                inside.then(|| edges[1..=last].partition_point(|&edge| edge <= x) as u32)
            };
            // Loads of edges would wait for the stores to counts, so a block's bins are found first.
            let mut found = [0; 256];
            for block in samples.chunks(found.len() * step) {
                let found = &mut found[..block.len().div_ceil(step)];
                for (index, bin) in found.iter_mut().enumerate() {
                    *bin = bin_of(block[index * step].widen()).unwrap_or(u32::MAX);
                }
                tally::<u32>(found, 1, counts, |bin| Some(bin.into()));
            }
        }
    }
}

/// Bins past the end of `counts` are dropped.
fn tally<T: Element>(
    samples: &[T],
    step: usize,
    counts: &mut [u64],
    bin_of: impl Fn(T::Wide) -> Option<u64>,
) {
    let mut add = |sample: &T| {
        if let Some(bin) = bin_of(sample.widen()).filter(|&bin| bin < counts.len() as u64) {
            counts[bin as usize] += 1;
        }
    };
    if step == 1 {
        // Copying a batch first keeps its loads ahead of the stores to unknown places.
        let (batches, rest) = samples.as_chunks::<8>();
        batches.iter().for_each(|&batch| batch.iter().for_each(&mut add));
        rest.iter().for_each(add);
    } else {
        samples.iter().step_by(step).for_each(add);
    }
}
