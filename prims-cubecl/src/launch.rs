//! The one place where kernels are launched, and where regions become their arguments.

use crate::call::{Call, Flow};
use crate::region::{CHUNK_BYTES, Region};
use crate::tile::{Binding, Cell, Form, Phase};
use cubecl::prelude::*;
use cubecl::server::Handle;

/// Launches `cubes` cubes of shape `cube`. Large counts are rounded up, so a kernel checks its
/// `CUBE_POS` or strides by `CUBE_COUNT`.
macro_rules! launch {
    ($call:expr, $($kernel:ident)::+ $(<$($type:ty),+>)?, $cubes:expr, $cube:expr, $($argument:expr),+ $(,)?) => {{
        let (count, dim) = ($call.spread($cubes), cubecl::prelude::CubeDim::new_1d($cube.units));
        // SAFETY: each kernel bounds its indices by lengths that the host has checked against the
        // regions, or clamps them, and bounds its loops. Borrows keep outputs from aliasing.
        unsafe {
            $($kernel)::+::launch_unchecked$(::<$($type),+>)?(&$call.gpu.client, count, dim, $($argument),+)
        }
    }};
}
pub(crate) use launch;

impl Call<'_> {
    /// CubeCL does not check cube counts, and wgpu drops a whole batch of launches over one.
    pub fn spread(&self, cubes: usize) -> CubeCount {
        let rows = cubes.div_ceil(self.limits().cubes_per_axis).max(1);
        CubeCount::Static(cubes.div_ceil(rows) as u32, rows as u32, 1)
    }

    /// The launches of a kernel whose last cube finishes up: one, or two without a device fence.
    pub fn phases(&self) -> &'static [Phase] {
        if self.limits().device_fence { &[Phase::Both] } else { &[Phase::Work, Phase::Finish] }
    }

    /// A region that starts an allocation, as a plain slice.
    pub fn slice(&self, region: &Region) -> BufferArg {
        debug_assert_eq!(region.offset, 0);
        buffer(region.handle.clone(), region.len)
    }

    /// A region as [`Items`](crate::tile::Items).
    pub fn items(&self, region: &Region) -> Binding {
        let cell = match region.width {
            1 | 2 if !self.limits().narrow_types => Cell::PackedWord,
            1 => Cell::Byte,
            2 => Cell::Short,
            width => Cell::Words(width / 4),
        };
        let (handle, skip) = self.bind(region);
        let form = Form { cell, width: region.width, alias: None };
        let scalars = [skip / region.width, 0, 0, 0].map(|scalar| scalar as u32);
        Binding { buffer: buffer(handle, region.len), form, scalars }
    }

    /// A region of words as [`Items`](crate::tile::Items) that have atomic operations.
    pub fn atomics(&self, region: &Region) -> Binding {
        let mut binding = self.items(region);
        binding.form.cell = Cell::PackedWord;
        binding
    }

    /// A region that is not empty as [`Chunks`](crate::tile::Chunks).
    pub fn chunks(&self, region: &Region) -> Binding {
        let (handle, skip) = self.bind(region);
        // An adopted allocation may end inside its last chunk.
        let whole = handle.size_in_used().is_multiple_of(CHUNK_BYTES as u64);
        let cell = Cell::Words(if whole { 4 } else { 1 });
        let form = Form { cell, width: region.width, alias: None };
        let last = region.chunk_count() - 1;
        let tail = region.head() + region.len - last * (CHUNK_BYTES / region.width);
        let scalars = [skip / CHUNK_BYTES, region.head(), last, tail].map(|scalar| scalar as u32);
        Binding { buffer: buffer(handle, last + 1), form, scalars }
    }

    /// The output of a flow, whose input is the kernel's buffer number `input`.
    pub fn target(
        &self,
        flow: &Flow,
        input: usize,
        bind: fn(&Self, &Region) -> Binding,
    ) -> Binding {
        let binding = bind(self, &flow.to);
        if flow.in_place { binding.aliasing(input) } else { binding }
    }

    /// A handle to the region's chunks that starts where the runtime can bind it, and the bytes in
    /// it before the region.
    fn bind(&self, region: &Region) -> (Handle, usize) {
        let alignment = self.gpu.client.properties().memory.alignment as usize;
        let skip = region.offset % alignment.max(CHUNK_BYTES);
        let end = (region.offset + region.bytes()).next_multiple_of(CHUNK_BYTES);
        let start = region.offset - skip;
        (region.trimmed(start..end.max(start + CHUNK_BYTES)), skip)
    }
}

fn buffer(handle: Handle, len: usize) -> BufferArg {
    // SAFETY: the length is only declared; kernels are given their bounds as scalars.
    unsafe { BufferArg::from_raw_parts(handle, len) }
}
