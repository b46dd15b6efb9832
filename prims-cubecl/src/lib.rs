//! The GPU backend of prims: every kernel, once, for CUDA, HIP and wgpu.
//!
//! Each primitive's folder holds the trait's implementation, which checks arguments and queues
//! launches; a plan, which is a pure function of sizes and [`Limits`]; and the kernels.

mod buffer;
mod call;
mod buckets;
mod difference;
mod fill;
mod find;
mod operator;
mod scan;
mod sort;
mod trie;
mod warm_up;
mod gpu;
mod histogram;
mod launch;
mod limits;
mod open;
mod region;
mod tile;
mod transfer;
mod wrapping;

pub use buffer::{GpuBuffer, GpuView, GpuViewMut};
pub use cubecl;
pub use find::GpuKeySet;
pub use gpu::Gpu;
pub use operator::{GpuOperator, GpuPredicate, expand_operator, expand_predicate};
pub use trie::GpuTrie;
pub use wrapping::WrappingExpand;
pub use limits::{set_knobs, HistogramMethod, Limits, Tuning};
