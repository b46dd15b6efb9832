#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod choice;
mod macros;

pub use choice::{AnyBackend, BackendChoice};
pub use prims_core::*;
#[cfg(feature = "cpu")]
pub use prims_cpu::{Cpu, CpuKeySet, CpuTrie};
#[cfg(feature = "cubecl")]
pub use prims_cubecl::{self as gpu, Gpu, cubecl};
