//! A counting sort of each row.

use crate::Cpu;
use prims_core::{BucketShape, BucketSort, Result, SIGN_BIT};
use rayon::prelude::*;

impl BucketSort for Cpu {
    fn bucket_sort(
        &self,
        digits: &[u32],
        shape: BucketShape<'_>,
        entries: &mut [u32],
        ends: &mut [u32],
    ) -> Result<()> {
        shape.check(digits.len(), entries.len(), ends.len())?;
        let BucketShape { rows, bits, digit_bits } = shape;
        ends.fill(0);
        if rows.len == 0 {
            return Ok(());
        }
        let outputs = entries.par_chunks_mut(rows.stride).zip(ends.par_chunks_mut(1 << bits));
        outputs.zip(digits.par_chunks(rows.stride).zip(digit_bits)).for_each(
            |((entries, ends), (digits, digit_bits))| {
                sort_row(&digits[..rows.len], bits - digit_bits, entries, ends);
            },
        );
        Ok(())
    }
}

fn sort_row(digits: &[u32], shift: u32, entries: &mut [u32], ends: &mut [u32]) {
    let buckets = ends.len();
    let placed = (0u32..).zip(digits).filter(|&(_, &word)| word != 0).map(|(i, &word)| {
        let bucket = ((word - 1) << shift | i & ((1 << shift) - 1)) as usize & (buckets - 1);
        (bucket, i | word & SIGN_BIT)
    });
    placed.clone().for_each(|(bucket, _)| ends[bucket] += 1);
    let mut start = 0;
    for end in ends.iter_mut() {
        start += core::mem::replace(end, start);
    }
    for (bucket, entry) in placed {
        entries[ends[bucket] as usize] = entry;
        ends[bucket] += 1;
    }
}
