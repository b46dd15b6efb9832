//! Views with guard elements around them.

use crate::compare::same;
use anyhow::Result;
use fastrand::Rng;
use prims::{Backend, InOut, Item, Slice, SliceMut};
use std::ops::Range;

/// What outputs hold before a call, and guards by default.
pub(crate) fn poison<T: Item>() -> T {
    bytemuck::pod_read_unaligned(&vec![0xa5; size_of::<T>()])
}

/// A view at a random offset of a buffer, the rest of which must stay as it is.
pub(crate) struct Guarded<'a, B: Backend, T: Item> {
    backend: &'a B,
    buffer: B::Buffer<T>,
    initial: Vec<T>,
    range: Range<usize>,
}

impl<'a, B: Backend, T: Item> Guarded<'a, B, T> {
    pub fn new(backend: &'a B, rng: &mut Rng, data: &[T]) -> Result<Self> {
        Self::between(backend, rng, data, poison())
    }

    pub fn poisoned(backend: &'a B, rng: &mut Rng, len: usize) -> Result<Self> {
        Self::new(backend, rng, &vec![poison(); len])
    }

    pub fn between(backend: &'a B, rng: &mut Rng, data: &[T], guard: T) -> Result<Self> {
        let before = [0, rng.usize(..20), rng.usize(..20), rng.usize(..700)][rng.usize(..4)];
        let initial = [&vec![guard; before], data, &vec![guard; rng.usize(..40)]].concat();
        Ok(Self {
            backend,
            buffer: backend.upload(&initial)?,
            initial,
            range: before..before + data.len(),
        })
    }

    pub fn view(&self) -> B::View<'_, T> {
        self.buffer.slice(self.range.clone())
    }

    pub fn view_mut(&mut self) -> B::ViewMut<'_, T> {
        self.buffer.slice_mut(self.range.clone())
    }

    /// The view's elements, if the guards are whole.
    pub fn contents(&self) -> Result<Vec<T>> {
        let (all, Range { start, end }) =
            (self.backend.download(self.buffer.slice(..))?, self.range.clone());
        same("the elements before the view", &all[..start], &self.initial[..start])?;
        same("the elements after the view", &all[end..], &self.initial[end..])?;
        Ok(all[start..end].to_vec())
    }

    pub fn check_unchanged(&self) -> Result<()> {
        same("a view that must not change", &self.contents()?, &self.initial[self.range.clone()])
    }
}

/// An input, and a poisoned output unless the work is in place.
pub(crate) struct Passage<'a, B: Backend, T: Item> {
    input: Guarded<'a, B, T>,
    output: Option<Guarded<'a, B, T>>,
}

impl<'a, B: Backend, T: Item> Passage<'a, B, T> {
    pub fn new(input: Guarded<'a, B, T>, rng: &mut Rng, in_place: bool) -> Result<Self> {
        let output = (!in_place).then(|| Guarded::poisoned(input.backend, rng, input.range.len()));
        Ok(Self { output: output.transpose()?, input })
    }

    pub fn in_out(&mut self) -> InOut<'_, B, T> {
        match &mut self.output {
            Some(output) => InOut::Into(self.input.view(), output.view_mut()),
            None => InOut::InPlace(self.input.view_mut()),
        }
    }

    pub fn result(&self) -> Result<Vec<T>> {
        match &self.output {
            Some(output) => self.input.check_unchanged().and_then(|()| output.contents()),
            None => self.input.contents(),
        }
    }
}
