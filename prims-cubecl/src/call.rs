//! One call's hold on the stream, and the memory that the backend keeps between calls.

use crate::gpu::reason;
use crate::histogram::RuleCache;
use crate::limits::{Limits, Tuning};
use crate::region::Region;
use crate::{Gpu, GpuView, GpuViewMut, fill};
use cubecl::server::{Handle, ServerError};
use prims_core::{Error, InOut, Item, Result, Slice};
use std::collections::HashMap;
use std::sync::{Arc, MutexGuard, Weak};

/// Scratch up to this size is kept: asking CubeCL for it again would cost as much as a launch.
const KEPT_SCRATCH_BYTES: usize = 4 << 20;

/// The words of [`Call::zeros`].
pub(crate) const ZERO_WORDS: usize = 1 << 14;

#[derive(Default)]
pub(crate) struct State {
    pub kept: Kept,
    /// The buffers written since the last wait, by address. CubeCL attaches failures to them.
    written: HashMap<usize, Weak<Handle>>,
    /// A word that the device sets if a sort's offsets were invalid.
    pub offsets_verdict: Option<Region>,
    /// The state of the generator behind [`Tuning::dirty_scratch`].
    junk: u32,
}

/// Memory that makes small calls cheap. A failure may spoil it, so a failure drops it.
#[derive(Default)]
pub(crate) struct Kept {
    scratch: Vec<Option<Region>>,
    zeros: Option<Region>,
    /// The statuses of a scan's tiles, and the last epoch written there.
    pub statuses: Option<(Region, u32)>,
    pub rules: RuleCache,
    /// The last digit widths of a bucket sort, and their copy on the device.
    pub digit_widths: Option<(Vec<u32>, Region)>,
}

pub(crate) struct Call<'a> {
    pub gpu: &'a Gpu,
    pub state: MutexGuard<'a, State>,
    scratch_taken: usize,
}

impl<'a> Call<'a> {
    pub fn new(gpu: &'a Gpu, state: MutexGuard<'a, State>) -> Self {
        Self { gpu, state, scratch_taken: 0 }
    }

    pub fn tuning(&self) -> &'a Tuning {
        &self.gpu.tuning
    }

    pub fn limits(&self) -> &'a Limits {
        &self.gpu.tuning.limits
    }

    pub fn input<T: Item>(&self, view: GpuView<'_, T>) -> Result<Region> {
        self.gpu.check_home(view.handle)?;
        let end = view.start + view.len();
        Ok(Region::new(Handle::clone(view.handle), end, size_of::<T>()).part(view.start..end))
    }

    pub fn output<T: Item>(&mut self, view: GpuViewMut<'_, T>) -> Result<Region> {
        let (region, handle) = (self.input(view.0)?, view.0.handle);
        let written = &mut self.state.written;
        if written.len() == written.capacity() {
            written.retain(|_, handle| handle.strong_count() > 0);
        }
        written.entry(Arc::as_ptr(handle).addr()).or_insert_with(|| Arc::downgrade(handle));
        Ok(region)
    }

    pub fn in_out<T: Item>(&mut self, data: InOut<'_, Gpu, T>) -> Result<Flow> {
        Ok(match data {
            InOut::InPlace(data) => Flow::in_place(self.output(data)?),
            InOut::Into(from, to) => Flow::between(self.input(from)?, self.output(to)?),
        })
    }

    /// Dirty memory, for this call only.
    pub fn scratch(&mut self, len: usize, width: usize) -> Result<Region> {
        let bytes = len.saturating_mul(width);
        let region = if bytes > KEPT_SCRATCH_BYTES {
            self.gpu.allocate(len, width)?
        } else {
            let (slots, slot) = (&mut self.state.kept.scratch, self.scratch_taken);
            self.scratch_taken += 1;
            slots.resize(slots.len().max(slot + 1), None);
            let kept = match slots[slot].take().filter(|kept| kept.len >= bytes) {
                Some(kept) => kept,
                None => self.gpu.allocate(bytes.next_power_of_two(), 1)?,
            };
            Region { len, width, ..slots[slot].insert(kept).clone() }
        };
        if self.tuning().dirty_scratch {
            let words = Region { len: bytes.div_ceil(4), width: 4, ..region.clone() };
            let junk = self.next_junk();
            fill::words(self, &words, junk);
        }
        Ok(region)
    }

    /// Junk does harm where it passes for a marker, a small index or a key, so it may be any of them.
    fn next_junk(&mut self) -> u32 {
        let random = self.state.junk.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        self.state.junk = random;
        [u32::MAX, u32::MAX, u32::MAX - 90, 0, 1, random >> 24, 1 << 31, random]
            [random as usize >> 29]
    }

    /// A region for an argument that the kernel does not use.
    pub fn placeholder(&self) -> Region {
        Region::new(self.gpu.home.clone(), 1, 4)
    }

    /// Runs `work`, and then lets later requests reuse the scratch that it took.
    pub fn scoped<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let taken = self.scratch_taken;
        let result = work(self);
        self.scratch_taken = taken;
        result
    }

    /// `len` words, all zero, that stay allocated for as long as the region is held.
    pub fn cleared(&self, len: usize) -> Result<Region> {
        let region = self.gpu.allocate(len, 4)?;
        fill::words(self, &region, 0);
        Ok(region)
    }

    /// Words that are zero before a kernel, and that it leaves zero: this saves a launch.
    pub fn zeros(&mut self) -> Result<Region> {
        let zeros = self.state.kept.zeros.take().map_or_else(|| self.cleared(ZERO_WORDS), Ok)?;
        Ok(self.state.kept.zeros.insert(zeros).clone())
    }

    /// The buffers written since this was last asked.
    pub fn take_written(&mut self) -> Vec<Arc<Handle>> {
        self.state.written.drain().filter_map(|(_, handle)| handle.upgrade()).collect()
    }

    pub fn failed(&mut self, error: &ServerError) -> Error {
        self.state.kept = Kept::default();
        Error::Device { reason: reason(error) }
    }
}

/// An input and its output, which may be the same memory.
#[derive(Clone, Debug)]
pub(crate) struct Flow {
    pub from: Region,
    pub to: Region,
    pub in_place: bool,
}

impl Flow {
    pub fn in_place(data: Region) -> Self {
        Self { from: data.clone(), to: data, in_place: true }
    }

    pub fn between(from: Region, to: Region) -> Self {
        Self { from, to, in_place: false }
    }
}
