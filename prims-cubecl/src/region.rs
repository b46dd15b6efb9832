//! Views with their element type erased, so that the code that queues kernels is compiled once.

use crate::Gpu;
use crate::gpu::reason;
use core::ops::Range;
use cubecl::server::Handle;
use prims_core::{Error, Result};

/// The bytes in the widest load, to which buffers are padded.
pub(crate) const CHUNK_BYTES: usize = 16;

/// `len` elements of `width` bytes, starting `offset` bytes into an allocation.
#[derive(Clone, Debug)]
pub(crate) struct Region {
    /// The whole allocation.
    pub handle: Handle,
    pub offset: usize,
    pub len: usize,
    pub width: usize,
}

impl Region {
    pub fn new(mut handle: Handle, len: usize, width: usize) -> Self {
        let offset = handle.offset_start.take().unwrap_or(0) as usize;
        handle.offset_end = None;
        Self { handle, offset, len, width }
    }

    pub fn bytes(&self) -> usize {
        self.len * self.width
    }

    pub fn part(&self, range: Range<usize>) -> Self {
        debug_assert!(range.start <= range.end && range.end <= self.len);
        Self { offset: self.offset + range.start * self.width, len: range.len(), ..self.clone() }
    }

    /// The same bytes, as elements of another width.
    pub fn with_width(&self, width: usize) -> Self {
        Self { len: self.bytes() / width, width, ..self.clone() }
    }

    /// The elements of the first chunk that lie before the region.
    pub fn head(&self) -> usize {
        self.offset % CHUNK_BYTES / self.width
    }

    /// The chunks that the region touches.
    pub fn chunk_count(&self) -> usize {
        (self.offset % CHUNK_BYTES + self.bytes()).div_ceil(CHUNK_BYTES)
    }

    /// A handle to these bytes of the allocation, or to as many as it has.
    pub fn trimmed(&self, bytes: Range<usize>) -> Handle {
        let after = self.handle.size().saturating_sub(bytes.end as u64);
        self.handle.clone().offset_start(bytes.start as u64).offset_end(after)
    }
}

impl Gpu {
    /// Dirty memory. CubeCL would report a failure only once the memory is used, which is too late
    /// for work in place.
    pub(crate) fn allocate(&self, len: usize, width: usize) -> Result<Region> {
        let bytes = len.saturating_mul(width) as u64;
        let limit = self.client.properties().memory.max_page_size & !(CHUNK_BYTES as u64 - 1);
        if bytes > limit {
            let what = "the size of a buffer in bytes";
            return Err(Error::LimitExceeded { what, limit, actual: bytes });
        }
        let handle = self.client.empty((bytes as usize).max(1).next_multiple_of(CHUNK_BYTES));
        match self.client.check([&handle]) {
            Ok(()) => Ok(Region::new(handle, len, width)),
            Err(error) => Err(Error::OutOfMemory { bytes, reason: reason(&error) }),
        }
    }
}
