//! Finding and opening a device.

use crate::Gpu;
use cubecl::Device;
use cubecl::device::{DeviceUnavailable, WgpuDeviceKind};
use cubecl::prelude::Client;
use prims_core::{Error, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};

impl Gpu {
    /// The first CUDA, HIP or hardware wgpu device, in that order. Never a software driver.
    pub fn best() -> Result<Self> {
        let hardware = [
            WgpuDeviceKind::DiscreteGpu(0),
            WgpuDeviceKind::IntegratedGpu(0),
            WgpuDeviceKind::VirtualGpu(0),
        ];
        let wgpu = || hardware.into_iter().map(Self::wgpu_on).reduce(Result::or);
        Self::cuda(0).or_else(|cuda| {
            Self::hip(0).or_else(|hip| {
                wgpu().and_then(Result::ok).ok_or_else(|| Error::Unavailable {
                    backend: "a GPU",
                    reason: format!("{cuda}; {hip}; no hardware adapter through wgpu"),
                })
            })
        })
    }

    /// The CUDA device `index`. Needs the `cuda` feature, a driver and the CUDA toolkit.
    pub fn cuda(index: usize) -> Result<Self> {
        configure();
        let device = Device::cuda(index);
        #[cfg(feature = "cuda")]
        if device.is_ok()
            && !cubecl::cuda::install::cuda_path().is_some_and(|path| path.join("include").is_dir())
        {
            let reason = "the CUDA toolkit was not found: set CUDA_PATH".into();
            return Err(Error::Unavailable { backend: "cuda", reason });
        }
        open("cuda", device, Device::client)
    }

    /// The HIP device `index`. Needs the `hip` feature and ROCm.
    pub fn hip(index: usize) -> Result<Self> {
        configure();
        open("hip", Device::rocm(index), Device::client)
    }

    /// The default wgpu adapter, which may be a software driver. Needs the `wgpu` feature.
    pub fn wgpu() -> Result<Self> {
        Self::wgpu_on(WgpuDeviceKind::DefaultDevice)
    }

    /// A chosen wgpu adapter.
    pub fn wgpu_on(kind: WgpuDeviceKind) -> Result<Self> {
        configure();
        let gpu = open("wgpu", Device::wgpu(kind.clone()), Device::client)?;
        #[cfg(feature = "vulkan")]
        if gpu.runtime == "wgpu<spirv>" && !has_explicit_layout(&gpu.client) {
            return Self::wgsl_on(kind);
        }
        Ok(gpu)
    }

    /// The default wgpu adapter through WGSL, even where the `vulkan` or `metal` feature would
    /// choose SPIR-V or MSL.
    pub fn wgsl() -> Result<Self> {
        Self::wgsl_on(WgpuDeviceKind::DefaultDevice)
    }

    fn wgsl_on(kind: WgpuDeviceKind) -> Result<Self> {
        let mut gpu = open("wgpu", Device::wgpu(kind), |device| match device {
            #[cfg(any(feature = "vulkan", feature = "metal"))]
            Device::Wgpu(device) => {
                use cubecl::__private::Runtime;
                cubecl::wgpu::WgpuRuntime::<cubecl::wgpu::WgslCompiler>::client(device)
            }
            _ => device.client(),
        })?;
        // The client still reports the name and the features of the other compiler.
        let limits = &mut gpu.tuning.limits;
        (limits.narrow_types, limits.device_fence, limits.plane_barrier) = (false, false, false);
        gpu.runtime = "wgpu<wgsl>";
        Ok(gpu)
    }
}

/// Turns on the disk cache, if that is a feature and the program has not configured CubeCL.
fn configure() {
    #[cfg(feature = "disk-cache")]
    {
        use cubecl::config::{CubeClRuntimeConfig, RuntimeConfig};
        let mut config = CubeClRuntimeConfig::from_current_dir().override_from_env();
        config.compilation.cache = true;
        CubeClRuntimeConfig::try_set(config);
    }
}

/// Without this extension, CubeCL's SPIR-V for shared memory is invalid, and crashes the driver.
#[cfg(feature = "vulkan")]
fn has_explicit_layout(client: &Client) -> bool {
    use cubecl::wgpu::wgpu::{Backends, Instance, hal::api::Vulkan};
    let adapters =
        cubecl::future::block_on(Instance::default().enumerate_adapters(Backends::VULKAN));
    let name = &client.properties().identity.name;
    adapters.iter().filter(|adapter| adapter.get_info().name == *name).all(|adapter| {
        // SAFETY: the raw adapter is only asked for its extensions.
        let raw = unsafe { adapter.as_hal::<Vulkan>() };
        let extension = c"VK_KHR_workgroup_memory_explicit_layout";
        raw.is_some_and(|raw| raw.physical_device_capabilities().supports_extension(extension))
    })
}

fn open(
    backend: &'static str,
    device: Result<Device, DeviceUnavailable>,
    connect: impl FnOnce(&Device) -> Client,
) -> Result<Gpu> {
    let unavailable = |reason| Error::Unavailable { backend, reason };
    let device = device.map_err(|error| {
        unavailable(match error {
            DeviceUnavailable::NotLinked(_) => format!("the `{backend}` feature is off"),
            DeviceUnavailable::NoSuchDevice { available: 0, .. } => "no driver or no device".into(),
            DeviceUnavailable::NoSuchDevice { .. } => error.to_string(),
        })
    })?;
    // CubeCL panics on a device that it lists but cannot start.
    let client = catch_unwind(AssertUnwindSafe(|| connect(&device)))
        .map_err(|_| unavailable("CubeCL could not start the device".into()))?;
    let gpu = Gpu::from_client(&client);
    let limits = gpu.tuning.limits;
    if limits.units < 256 || limits.shared_bytes < 16 << 10 {
        return Err(unavailable("cubes have under 256 units or 16 KiB of shared memory".into()));
    }
    Ok(gpu)
}
