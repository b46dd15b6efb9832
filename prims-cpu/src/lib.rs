//! The CPU backend of prims, and the reference that the others are checked against: safe Rust,
//! threaded with rayon, on ordinary slices.
//!
//! ```
//! use prims_core::prelude::*;
//!
//! let mut keys = [3u32, 1, 2];
//! prims_cpu::Cpu.sort(&mut keys[..], Order::ascending())?;
//! assert_eq!(keys, [1, 2, 3]);
//! # Ok::<(), prims_core::Error>(())
//! ```
#![forbid(unsafe_code)]

#[cfg(target_endian = "big")]
compile_error!("prims needs a little-endian host");

mod buckets;
mod difference;
mod find;
mod histogram;
mod memory;
mod radix;
mod scan;
mod scratch;
mod sort;
mod trie;

pub use find::CpuKeySet;
pub use trie::CpuTrie;

/// The CPU backend. Its buffers are `Vec<T>`, its views are `&[T]` and `&mut [T]`, and it runs on
/// the current rayon pool.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cpu;

/// Elements in one task: enough to pay for handing it to another thread.
const TASK_LEN: usize = 1 << 16;

/// The length of the pieces that give each thread a few of `len` elements' tasks.
fn share_len(len: usize) -> usize {
    len.div_ceil(4 * rayon::current_num_threads()).max(TASK_LEN)
}
