//! Counting samples into bins.

use crate::{Backend, Bins, Element, Error, Result, Rows, Slice, SliceMut, check_len};

/// The type of a histogram's counts: `u32` or `u64`.
pub trait Count: Element {}
impl Count for u32 {}
impl Count for u64 {}

/// What becomes of the counts that are already there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// They are replaced.
    Overwrite,
    /// They are added to, so that data can be streamed through. Needs `u64` counts.
    Add,
}

/// Where the samples lie in a view, and how many histograms they make.
///
/// The counts hold one histogram after another: by row for a batch, then by counted channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    rows: Option<Rows>,
    batch: bool,
    channels: usize,
    counted: u32,
}

impl Layout {
    /// Every element of the view, in one histogram.
    pub const fn flat() -> Self {
        Self { rows: None, batch: false, channels: 1, counted: 1 }
    }

    /// A 2-D region, in one histogram. Lengths and strides count samples, not pixels.
    pub const fn region(rows: Rows) -> Self {
        Self { rows: Some(rows), ..Self::flat() }
    }

    /// One histogram for each row.
    pub const fn batch(rows: Rows) -> Self {
        Self { batch: true, ..Self::region(rows) }
    }

    /// One to four interleaved channels, with a histogram for each that is `true`.
    pub fn channels(self, counted: &[bool]) -> Self {
        let mask = counted.iter().rev().fold(0, |mask, &counted| mask << 1 | u32::from(counted));
        Self { channels: counted.len(), counted: mask, ..self }
    }

    /// For backends: checks the arguments of a call, and says what it is to do.
    pub fn resolve<C: Count>(
        self,
        samples: usize,
        bins: usize,
        update: Update,
        counts: usize,
    ) -> Result<HistogramShape> {
        let Self { batch, channels, counted, .. } = self;
        if channels > 4 || counted == 0 {
            return Err(Error::InvalidChannels);
        }
        let mut rows = self.rows.unwrap_or(Rows::new(1, samples));
        rows.check(samples)?;
        if !rows.len.is_multiple_of(channels) {
            return Err(Error::PartialPixel { len: rows.len, channels });
        }
        if !batch && (rows.stride == rows.len || rows.count <= 1 || rows.len == 0) {
            rows = Rows::new(1, rows.count * rows.len);
        }
        let shape = HistogramShape { rows, batch, channels, counted, bins };
        check_len("the counts view", shape.groups().saturating_mul(shape.group_len()), counts)?;
        if size_of::<C>() < 8 {
            let samples = (rows.len / channels * if batch { 1 } else { rows.count }) as u64;
            if update == Update::Add {
                return Err(Error::AddToNarrowCounts);
            }
            if samples > u32::MAX.into() {
                return Err(Error::CountOverflow { samples });
            }
        }
        Ok(shape)
    }
}

/// For backends: a [`Layout`] that fits its arguments.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HistogramShape {
    /// The samples. A region with no gaps is one row.
    pub rows: Rows,
    /// Whether each row has histograms of its own.
    pub batch: bool,
    /// The samples in a pixel.
    pub channels: usize,
    /// Bit `c` is set if channel `c` is counted.
    pub counted: u32,
    /// The bins in one histogram.
    pub bins: usize,
}

impl HistogramShape {
    /// How many sets of samples are counted apart: the rows of a batch, or else one.
    pub fn groups(&self) -> usize {
        if self.batch { self.rows.count } else { 1 }
    }

    /// The counts of one group: a histogram for each counted channel.
    pub fn group_len(&self) -> usize {
        self.counted.count_ones() as usize * self.bins
    }
}

/// Counts samples into [`Bins`], exactly.
///
/// ```
/// # use prims_core::prelude::*;
/// # let backend = prims_cpu::Cpu;
/// let bins = Bins::even(0.0..=1.0, 2)?;
/// let samples = backend.upload(&[0.1f32, 0.5, 1.0, 7.0, f32::NAN])?;
/// let mut counts = backend.alloc::<u32>(2)?;
/// backend.histogram(samples.slice(..), &bins, counts.slice_mut(..))?;
/// assert_eq!(backend.download(counts.slice(..))?, [1, 2]);
/// # Ok::<(), prims_core::Error>(())
/// ```
pub trait Histogram<T: Element>: Backend {
    /// The general form: channels, regions, batches, and adding to earlier counts.
    fn histogram_with<C: Count>(
        &self,
        samples: Self::View<'_, T>,
        bins: &Bins<T>,
        layout: Layout,
        update: Update,
        counts: Self::ViewMut<'_, C>,
    ) -> Result<()>;

    /// Overwrites `counts`, one for each bin, with the histogram of all the samples.
    fn histogram<C: Count>(
        &self,
        samples: Self::View<'_, T>,
        bins: &Bins<T>,
        counts: Self::ViewMut<'_, C>,
    ) -> Result<()> {
        self.histogram_with(samples, bins, Layout::flat(), Update::Overwrite, counts)
    }

    /// The histogram of an ordinary slice, transfers included.
    fn histogram_of_slice(&self, samples: &[T], bins: &Bins<T>) -> Result<Vec<u64>> {
        let samples = self.upload(samples)?;
        let mut counts = self.alloc(bins.count())?;
        self.histogram(samples.slice(..), bins, counts.slice_mut(..))?;
        self.download(counts.slice(..))
    }
}
