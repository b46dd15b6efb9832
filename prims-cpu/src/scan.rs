//! Sum each piece, then scan each piece from the sum of those before it.

use crate::{Cpu, share_len};
use prims_core::{InOut, Integer, Result, Scan, ScanKind};
use rayon::prelude::*;

impl<T: Integer> Scan<T> for Cpu {
    fn scan_with(&self, data: InOut<'_, Self, T>, kind: ScanKind) -> Result<()> {
        let share = share_len(data.checked_len("the output")?);
        match data {
            InOut::InPlace(data) => {
                let starts = starts(data, share);
                data.par_chunks_mut(share).zip(starts).for_each(|(piece, start)| {
                    scan(piece.iter_mut().map(|item| (*item, item)), start, kind);
                });
            }
            InOut::Into(input, output) => {
                let pieces = input.par_chunks(share).zip(output.par_chunks_mut(share));
                pieces.zip(starts(input, share)).for_each(|((input, output), start)| {
                    scan(input.iter().copied().zip(output), start, kind);
                });
            }
        }
        Ok(())
    }
}

fn add<T: Integer>(a: T, b: T) -> T {
    T::from_pattern(a.pattern().wrapping_add(b.pattern()))
}

/// The sum of everything before each piece.
fn starts<T: Integer>(input: &[T], share: usize) -> Vec<T> {
    let sum = |piece: &[T]| piece.iter().copied().fold(T::zeroed(), add);
    let mut sums: Vec<T> = input.par_chunks(share).map(sum).collect();
    scan(sums.iter_mut().map(|sum| (*sum, sum)), T::zeroed(), ScanKind::Exclusive);
    sums
}

fn scan<'a, T: Integer>(items: impl Iterator<Item = (T, &'a mut T)>, mut sum: T, kind: ScanKind) {
    for (item, output) in items {
        let before = sum;
        sum = add(sum, item);
        *output = if kind == ScanKind::Inclusive { sum } else { before };
    }
}
