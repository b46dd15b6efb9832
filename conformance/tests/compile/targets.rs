//! The devices for which kernels are compiled, with their published limits.

use crate::rtc::{HIPRTC, NVRTC};
use anyhow::{Result, anyhow, ensure};
use cubecl_cpp::MslCompiler;
use cubecl_cpp::shared::{CompilationOptions, CppCompiler};
use cubecl_cpp::target::{Cuda, Hip};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use prims::Gpu;
use prims::cubecl::ir::features::{Features, Plane, TypeUsage};
use prims::cubecl::ir::*;
use prims::cubecl::profile::TimingMethod;
use prims::cubecl::wgpu::WgslCompiler;
use prims::cubecl::{Compiler, CubeKernel, define_kernel};

#[derive(Clone, Copy, PartialEq)]
enum Language {
    Cuda,
    Hip,
    Msl,
    Wgsl,
}

pub struct Target {
    pub name: &'static str,
    language: Language,
    shared_kib: usize,
    units: u32,
    plane: u32,
}

pub static TARGETS: [Target; 7] = [
    Target { name: "sm_90", language: Language::Cuda, shared_kib: 227, units: 1024, plane: 32 },
    Target { name: "sm_75", language: Language::Cuda, shared_kib: 64, units: 1024, plane: 32 },
    Target { name: "gfx90a", language: Language::Hip, shared_kib: 64, units: 1024, plane: 64 },
    Target { name: "gfx942", language: Language::Hip, shared_kib: 64, units: 1024, plane: 64 },
    Target { name: "gfx1100", language: Language::Hip, shared_kib: 64, units: 1024, plane: 32 },
    Target { name: "apple", language: Language::Msl, shared_kib: 32, units: 1024, plane: 32 },
    Target { name: "webgpu", language: Language::Wgsl, shared_kib: 16, units: 256, plane: 32 },
];

impl Target {
    pub fn runtime(&self) -> &'static str {
        ["cuda", "hip", "wgpu<msl>", "wgpu<wgsl>"][self.language as usize]
    }

    pub fn missing_tool(&self) -> Option<String> {
        match self.language {
            Language::Cuda => NVRTC.locate().err(),
            Language::Hip => HIPRTC.locate().err(),
            Language::Msl | Language::Wgsl => None,
        }
    }

    pub fn properties(&self) -> DeviceProperties {
        let hardware = HardwareProperties {
            load_width: 128,
            vector_register_count: None,
            plane_size_min: self.plane,
            plane_size_max: self.plane,
            max_bindings: 7,
            max_shared_memory_size: self.shared_kib << 10,
            max_cube_count: (65_535, 65_535, 65_535),
            max_units_per_cube: self.units,
            max_cube_dim: (self.units, self.units, 64),
            num_streaming_multiprocessors: None,
            num_tensor_cores: None,
            min_tensor_cores_dim: None,
            num_cpu_cores: None,
            last_level_cache_size: None,
            max_vector_size: 4,
            cube_mma_reserved_shared_memory: 0,
        };
        let identity = DeviceIdentity {
            name: self.name.into(),
            fingerprint: self.name.into(),
            physical: None,
        };
        let memory = MemoryDeviceProperties::new(1 << 27, 256);
        let mut properties = DeviceProperties::new(
            Features::default(),
            memory,
            hardware,
            TimingMethod::System,
            identity,
        );
        if self.language == Language::Wgsl {
            properties.register_address_type(AddressType::U32);
            for element in [
                ElemType::UInt(UIntKind::U32),
                ElemType::Int(IntKind::I32),
                ElemType::Float(FloatKind::F32),
            ] {
                properties.register_type_usage(element, TypeUsage::all());
            }
        } else {
            cubecl_cpp::register_supported_types(&mut properties);
            properties.features.plane.insert(Plane::Ops);
            properties.features.plane.insert(Plane::Sync);
            properties.features.device_memory_scope = true;
        }
        properties
    }

    /// Settles what `properties` leaves open.
    pub fn adapt(&self, gpu: Gpu) -> Gpu {
        let mut tuning = gpu.tuning();
        tuning.limits.ptx = self.language == Language::Cuda;
        tuning.limits.float64 &= self.language != Language::Msl;
        // SAFETY: no kernel runs.
        unsafe { gpu.with_tuning(tuning) }
    }

    /// The source, once whatever compiler there is for it has taken it.
    pub fn compile(&self, kernel: &dyn CubeKernel) -> Result<String> {
        let definition = define_kernel(kernel)?;
        let mut options =
            CompilationOptions { warp_size: self.plane as usize, ..Default::default() };
        options.supports_features.grid_constants = self.language == Language::Cuda;
        let cpp =
            |kernel: cubecl_cpp::ComputeKernel| (kernel.to_string(), kernel.shared_memory_size);
        let (source, shared_bytes) = match self.language {
            Language::Cuda => cpp(CppCompiler::<Cuda>::default().compile(definition, &options)?),
            Language::Hip => cpp(CppCompiler::<Hip>::default().compile(definition, &options)?),
            Language::Msl => cpp(MslCompiler::default().compile(definition, &options)?),
            Language::Wgsl => {
                let shader = WgslCompiler.compile(definition, &Default::default())?;
                ensure!(
                    shader.buffers.len() < 8,
                    "it binds {} buffers, and its scalars",
                    shader.buffers.len()
                );
                (shader.to_string(), shader.shared_memory_size)
            }
        };
        ensure!(
            shared_bytes <= self.shared_kib << 10,
            "it takes {shared_bytes} bytes of shared memory"
        );
        match self.language {
            Language::Cuda => {
                NVRTC.compile(&source, &[&format!("--gpu-architecture={}", self.name)])?
            }
            Language::Hip => HIPRTC.compile(
                &source,
                &["--std=c++17", "-O3", &format!("--offload-arch={}", self.name)],
            )?,
            Language::Msl => {}
            Language::Wgsl => {
                let module = naga::front::wgsl::parse_str(&source)
                    .map_err(|error| anyhow!(error.emit_to_string(&source)))?;
                let outcome =
                    Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module);
                outcome.map_err(|error| anyhow!(error.emit_to_string(&source)))?;
            }
        }
        Ok(source)
    }
}
