//! The workloads by which prims is timed. The command line and criterion both draw on this list,
//! and `peers/peers.cu` times the same ones, on the same data, with other libraries.

mod cpu_peers;
mod data;
mod job;
#[cfg(feature = "wgpu")]
mod wgpu_peers;
mod workloads;

pub use cpu_peers::cpu_peers;
pub use job::{Job, Workload};
#[cfg(feature = "wgpu")]
pub use wgpu_peers::wgpu_peers;
pub use workloads::workloads;
