//! The GPU backend of prims: every kernel, once, for CUDA, HIP and wgpu.
//!
//! Each primitive's folder holds the trait's implementation, which checks arguments and queues
//! launches; a plan, which is a pure function of sizes and [`Limits`]; and the kernels.
#![allow(
    clippy::collapsible_if,
    clippy::manual_is_multiple_of,
    reason = "in a kernel, `&&` may evaluate both sides, and integers lack most methods"
)]

mod buckets;
mod buffer;
mod call;
mod difference;
mod fill;
mod find;
mod gpu;
mod histogram;
mod host_copy;
mod launch;
mod limits;
mod loan;
mod open;
mod operator;
mod region;
mod scan;
mod sort;
mod tile;
mod transfer;
mod trie;
mod warm_up;
mod wrapping;

pub use buffer::{GpuBuffer, GpuView, GpuViewMut};
pub use cubecl;
pub use find::GpuKeySet;
pub use gpu::Gpu;
pub use limits::{HistogramMethod, Limits, Tuning};
pub use operator::{GpuOperator, GpuPredicate, expand_operator, expand_predicate};
pub use trie::GpuTrie;
pub use wrapping::WrappingExpand;
