//! Choosing a backend at run time.

use crate::{Error, Result};
use core::str::FromStr;

/// A backend to open. It parses from its name in lower case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BackendChoice {
    /// A hardware GPU if there is one, and otherwise the CPU.
    #[default]
    Best,
    /// The CPU.
    Cpu,
    /// The first CUDA device.
    Cuda,
    /// The first HIP device.
    Hip,
    /// The default wgpu adapter, which may be a software driver.
    Wgpu,
    /// The same adapter through WGSL, even where a feature would choose SPIR-V or MSL.
    Wgsl,
}

impl FromStr for BackendChoice {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "best" => Self::Best,
            "cpu" => Self::Cpu,
            "cuda" => Self::Cuda,
            "hip" => Self::Hip,
            "wgpu" => Self::Wgpu,
            "wgsl" => Self::Wgsl,
            _ => {
                let reason = format!("`{name}` is none of best, cpu, cuda, hip, wgpu and wgsl");
                return Err(Error::Unavailable { backend: "the backend", reason });
            }
        })
    }
}

/// A backend chosen at run time. [`with_backend!`](crate::with_backend) runs generic code on it.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "a program has one of these")]
pub enum AnyBackend {
    /// The CPU.
    #[cfg(feature = "cpu")]
    Cpu(crate::Cpu),
    /// A GPU.
    #[cfg(feature = "cubecl")]
    Gpu(crate::Gpu),
}

impl BackendChoice {
    /// Opens the backend. Only [`Best`](Self::Best) ever gives the CPU in place of a GPU.
    pub fn open(self) -> Result<AnyBackend> {
        let off = |backend| {
            Err(Error::Unavailable { backend, reason: format!("the `{backend}` feature is off") })
        };
        match self {
            #[cfg(feature = "cpu")]
            Self::Cpu => Ok(AnyBackend::Cpu(crate::Cpu)),
            #[cfg(not(feature = "cpu"))]
            Self::Cpu => off("cpu"),
            #[cfg(feature = "cubecl")]
            Self::Best => crate::Gpu::best()
                .map(AnyBackend::Gpu)
                .or_else(|no_gpu| Self::Cpu.open().map_err(|_| no_gpu)),
            #[cfg(not(feature = "cubecl"))]
            Self::Best => Self::Cpu.open(),
            #[cfg(feature = "cuda")]
            Self::Cuda => crate::Gpu::cuda(0).map(AnyBackend::Gpu),
            #[cfg(feature = "hip")]
            Self::Hip => crate::Gpu::hip(0).map(AnyBackend::Gpu),
            #[cfg(feature = "wgpu")]
            Self::Wgpu => crate::Gpu::wgpu().map(AnyBackend::Gpu),
            #[cfg(feature = "wgpu")]
            Self::Wgsl => crate::Gpu::wgsl().map(AnyBackend::Gpu),
            #[allow(unreachable_patterns, reason = "every feature may be on")]
            _ => off(match self {
                Self::Cuda => "cuda",
                Self::Hip => "hip",
                _ => "wgpu",
            }),
        }
    }
}

/// Evaluates an expression with the backend inside an [`AnyBackend`].
///
/// ```
/// use prims::{BackendChoice, prelude::*, with_backend};
///
/// let mut keys = [3u32, 1, 2];
/// with_backend!(BackendChoice::Best.open()?, backend => {
///     backend.sort_slice(&mut keys, Order::ascending())?
/// });
/// assert_eq!(keys, [1, 2, 3]);
/// # Ok::<(), prims::Error>(())
/// ```
#[macro_export]
macro_rules! with_backend {
    ($any:expr, $backend:ident => $body:expr) => {{
        let any = $any;
        'done: {
            $crate::__if_cpu! { if let $crate::AnyBackend::Cpu($backend) = any { break 'done $body; } }
            $crate::__if_gpu! { if let $crate::AnyBackend::Gpu($backend) = any { break 'done $body; } }
            unreachable!("each backend has its feature")
        }
    }};
}
