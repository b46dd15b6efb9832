//! Brings every form of sort down to records of bytes, so that few radix sorts are compiled.

use crate::radix::{self, Mask, take};
use crate::scratch::with_scratch;
use crate::{Cpu, TASK_LEN};
use bytemuck::{cast_slice, cast_slice_mut};
use core::ops::Range;
use prims_core::{
    Element, ElementType, Error, InOut, Item, Order, RadixSort, Result, Segments, Values,
    check_sort,
};
use rayon::prelude::*;

impl<K: Element> RadixSort<K> for Cpu {
    fn sort_with<V: Item>(
        &self,
        keys: InOut<'_, Self, K>,
        values: Values<'_, Self, V>,
        segments: Segments<'_, Self>,
        order: Order,
    ) -> Result<()> {
        let mask = check_sort(&keys, &values, &segments, order)?;
        let ranges = ranges(segments, keys.checked_len("the keys")?)?;
        let values = match values {
            Values::None => Column { input: None, output: &mut [], width: 0, indices: false },
            Values::Moved(values) => Column::new(values),
            Values::Indices(indices) => {
                Column { indices: true, ..Column::new(InOut::InPlace(indices)) }
            }
        };
        sort(Column::new(keys), values, &ranges, Encoding::new(K::TYPE, order, mask))
    }

    fn sort_slice(&self, keys: &mut [K], order: Order) -> Result<()> {
        self.sort(keys, order)
    }
}

/// The segments that are not empty.
fn ranges(segments: Segments<'_, Cpu>, len: usize) -> Result<Vec<Range<usize>>> {
    let filled = |range: &Range<usize>| !range.is_empty();
    Ok(match segments {
        Segments::Whole => core::iter::once(0..len).filter(filled).collect(),
        Segments::Rows(rows) => {
            let starts = (0..rows.count).map(|row| row * rows.stride);
            starts.map(|start| start..start + rows.len).take_while(filled).collect()
        }
        Segments::Offsets(offsets) => {
            if !offsets.is_sorted() || offsets.last().is_some_and(|&end| end as usize > len) {
                return Err(Error::InvalidOffsets);
            }
            offsets
                .windows(2)
                .map(|pair| pair[0] as usize..pair[1] as usize)
                .filter(filled)
                .collect()
        }
    })
}

/// Turns a key's pattern into the unsigned number that is sorted, and back.
#[derive(Clone, Copy)]
struct Encoding {
    flip: u64,
    /// Flipped as well if the pattern's top bit is set.
    flip_negative: u64,
    mask: u64,
}

impl Encoding {
    fn new(key: ElementType, order: Order, mask: u64) -> Self {
        let (clear, set) = key.order_flips();
        let flip = if order.is_descending() { !clear } else { clear };
        Self { flip, flip_negative: clear ^ set, mask }
    }

    /// Runs `sort` on the keys as unsigned little-endian numbers that rise in the order asked for.
    fn around<const K: usize>(self, keys: &mut [u8], sort: impl FnOnce(&mut [[u8; K]], Mask<K>)) {
        let keys = keys.as_chunks_mut().0;
        self.flip_all(keys, 0, self.flip);
        sort(keys, Mask(self.mask));
        self.flip_all(keys, self.flip, 0);
    }

    fn flip_all<const K: usize>(self, keys: &mut [[u8; K]], before: u64, after: u64) {
        if self.flip | self.flip_negative == 0 {
            return;
        }
        keys.par_chunks_mut(TASK_LEN).for_each(|keys| {
            for key in keys {
                let pattern = Mask::<K>(u64::MAX).key(key) ^ before;
                let negative = (pattern >> (8 * K - 1) & 1).wrapping_neg();
                key.copy_from_slice(
                    &(pattern ^ after ^ negative & self.flip_negative).to_le_bytes()[..K],
                );
            }
        });
    }
}

/// Keys or values, as bytes.
struct Column<'a> {
    input: Option<&'a [u8]>,
    output: &'a mut [u8],
    width: usize,
    /// Whether the input is each element's position.
    indices: bool,
}

impl<'a> Column<'a> {
    fn new<T: Item>(data: InOut<'a, Cpu, T>) -> Self {
        let (input, output) = match data {
            InOut::InPlace(data) => (None, data),
            InOut::Into(input, output) => (Some(cast_slice(input)), output),
        };
        Self { input, output: cast_slice_mut(output), width: size_of::<T>(), indices: false }
    }

    /// The output of each range, holding its input.
    fn fill(mut self, ranges: &[Range<usize>]) -> Vec<&'a mut [u8]> {
        let mut end = 0;
        let parts = ranges.iter().map(|range| {
            take(&mut self.output, (range.start - end) * self.width);
            end = range.end;
            take(&mut self.output, range.len() * self.width)
        });
        let mut parts: Vec<_> = parts.collect();
        parts.par_iter_mut().zip(ranges).for_each(|(part, range)| {
            if let Some(input) = self.input {
                let input = input[range.start * self.width..].par_chunks(TASK_LEN);
                let pieces = part.par_chunks_mut(TASK_LEN).zip(input);
                pieces.for_each(|(to, from)| to.copy_from_slice(&from[..to.len()]));
            } else if self.indices {
                cast_slice_mut(part).iter_mut().zip(0u32..).for_each(|(index, i)| *index = i);
            }
        });
        parts
    }
}

type SortSegment = fn(&mut [u8], &mut [u8], &mut [u8], Encoding);

fn sort(keys: Column, values: Column, ranges: &[Range<usize>], encoding: Encoding) -> Result<()> {
    macro_rules! by_widths {
        ($($key:literal),*) => {
            match (keys.width, values.width) {
                $(
                    ($key, 0) => sort_keys::<$key> as SortSegment,
                    ($key, 1) => sort_pairs::<$key, 1, { $key + 1 }>,
                    ($key, 2) => sort_pairs::<$key, 2, { $key + 2 }>,
                    ($key, 4) => sort_pairs::<$key, 4, { $key + 4 }>,
                    ($key, 8) => sort_pairs::<$key, 8, { $key + 8 }>,
                    ($key, 16) => sort_pairs::<$key, 16, { $key + 16 }>,
                )*
                _ => unreachable!("the widths were checked"),
            }
        };
    }
    let sort_segment = by_widths!(1, 2, 4, 8);
    let per_item = if values.width == 0 { keys.width } else { 2 * (keys.width + values.width) };
    with_scratch(per_item * ranges.iter().map(Range::len).sum::<usize>(), |mut rest| {
        let scratch: Vec<_> =
            ranges.iter().map(|range| take(&mut rest, per_item * range.len())).collect();
        (keys.fill(ranges), values.fill(ranges), scratch)
            .into_par_iter()
            .for_each(|(keys, values, scratch)| sort_segment(keys, values, scratch, encoding));
    })
}

fn sort_keys<const K: usize>(
    keys: &mut [u8],
    _: &mut [u8],
    scratch: &mut [u8],
    encoding: Encoding,
) {
    encoding.around::<K>(keys, |keys, mask| radix::sort(keys, scratch.as_chunks_mut().0, mask));
}

/// A record of `R` bytes is a key of `K` and a value of `V`.
fn sort_pairs<const K: usize, const V: usize, const R: usize>(
    keys: &mut [u8],
    values: &mut [u8],
    scratch: &mut [u8],
    encoding: Encoding,
) {
    let values = values.as_chunks_mut::<V>().0;
    let (records, spare) = scratch.as_chunks_mut::<R>().0.split_at_mut(values.len());
    encoding.around::<K>(keys, |keys, mask| {
        let columns = keys.par_chunks(TASK_LEN).zip(values.par_chunks(TASK_LEN));
        records.par_chunks_mut(TASK_LEN).zip(columns).for_each(|(records, (keys, values))| {
            for ((record, key), value) in records.iter_mut().zip(keys).zip(values) {
                record[..K].copy_from_slice(key);
                record[K..].copy_from_slice(value);
            }
        });
        radix::sort(records, spare, mask);
        let columns = keys.par_chunks_mut(TASK_LEN).zip(values.par_chunks_mut(TASK_LEN));
        records.par_chunks(TASK_LEN).zip(columns).for_each(|(records, (keys, values))| {
            for ((record, key), value) in records.iter().zip(keys).zip(values) {
                key.copy_from_slice(&record[..K]);
                value.copy_from_slice(&record[K..]);
            }
        });
    });
}
