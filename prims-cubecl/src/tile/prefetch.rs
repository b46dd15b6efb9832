//! Asking for memory before it is needed, where the device can be told to.

use super::Cube;
use cubecl::prelude::*;

/// How far apart prefetches are.
const STRIDE_BYTES: usize = 64;

/// The cube starts moving `len` cells to the device's cache. Only for a cube with PTX.
#[cube]
pub(super) fn prefetch<C: CubePrimitive>(
    cells: &[C],
    start: u32,
    len: u32,
    #[comptime] width: usize,
    #[comptime] cube: Cube,
) {
    let stride = comptime!((STRIDE_BYTES / width) as u32);
    for index in range_stepped(UNIT_POS_X * stride, len, cube.units * stride) {
        let cell = &cells[(start + index) as usize];
        gpu_asm!(
            "{{ .reg .u64 a; cvta.to.global.u64 a, {}; prefetch.global.L2 [a]; }}",
            mem_in(_) cell, options(explicit_mem)
        );
    }
}
