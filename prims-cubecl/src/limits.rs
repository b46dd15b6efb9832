//! What plans know of a device, and the settings that override them.

use crate::tile::Cube;
use cubecl::features::{Plane, TypeUsage};
use cubecl::ir::{ElemType, FloatKind, UIntKind};
use cubecl::prelude::Client;

/// What a device can do. Lower these through [`Tuning`] to plan as for a lesser device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The bytes of shared memory in a cube.
    pub shared_bytes: usize,
    /// The units in a cube: a power of two, at least 256.
    pub units: usize,
    /// The multiprocessors, or a guess where the runtime does not say.
    pub processors: usize,
    /// The cubes along one axis of a launch.
    pub cubes_per_axis: usize,
    /// The width of a plane, if the device has plane operations and only one width.
    pub plane_width: Option<usize>,
    /// Whether a barrier can span just a plane.
    pub plane_barrier: bool,
    /// Whether a fence makes writes visible to other cubes.
    pub device_fence: bool,
    /// Whether kernels can hold PTX instructions.
    pub ptx: bool,
    /// Whether memory can be addressed by 8 and 16 bits.
    pub narrow_types: bool,
    /// Whether there are 64-bit integers.
    pub int64: bool,
    /// Whether there are 64-bit floats.
    pub float64: bool,
    /// The loop rounds that one unit may run in a launch.
    pub rounds: usize,
}

impl Limits {
    pub(crate) fn of(client: &Client) -> Self {
        let properties = client.properties();
        let (hardware, features) = (&properties.hardware, &properties.features);
        let has = |element: ElemType| properties.supports_type(element);
        let stores = |kind| properties.type_usage(ElemType::UInt(kind)).contains(TypeUsage::Buffer);
        let software = properties.identity.name.contains("llvmpipe");
        let one_width = hardware.plane_size_min == hardware.plane_size_max;
        let planes = one_width && features.plane.contains(Plane::Ops);
        Self {
            shared_bytes: hardware.max_shared_memory_size,
            units: 1 << hardware.max_units_per_cube.min(hardware.max_cube_dim.0).min(1024).ilog2(),
            processors: hardware.num_streaming_multiprocessors.unwrap_or(128) as usize,
            cubes_per_axis: hardware.max_cube_count.0.min(1 << 22) as usize,
            plane_width: planes.then_some(hardware.plane_size_min as usize),
            // HIP has the barrier, but does not advertise it.
            plane_barrier: client.name() == "hip" || features.plane.contains(Plane::Sync),
            device_fence: features.device_memory_scope,
            // Only CubeCL's C++ compiler takes PTX, and our `cuda` feature selects it.
            ptx: cfg!(feature = "cuda") && client.name() == "cuda",
            narrow_types: [UIntKind::U8, UIntKind::U16].into_iter().all(stores),
            int64: has(ElemType::UInt(UIntKind::U64)),
            float64: has(ElemType::Float(FloatKind::F64)),
            // Mesa's software driver ends a unit's loops after 65,535 rounds in all.
            rounds: if software { 1 << 14 } else { 1 << 30 },
        }
    }

    /// These limits, lowered to what WebGPU promises of every device.
    pub fn baseline(self) -> Self {
        Self {
            shared_bytes: 16 << 10,
            units: 256,
            plane_width: None,
            device_fence: false,
            ptx: false,
            narrow_types: false,
            ..self
        }
    }

    /// A cube of `units` units, or of as many as the device has.
    pub(crate) fn cube(&self, units: usize) -> Cube {
        let units = units.min(self.units);
        let plane = self.plane_width.filter(|&width| width <= units).unwrap_or(0) as u32;
        let plane_barrier = self.plane_barrier && plane > 0;
        Cube { units: units as u32, plane, plane_barrier, ptx: self.ptx }
    }

    /// About how many cubes run at once, if each takes `shared_bytes` of shared memory.
    pub(crate) fn resident(&self, cube: Cube, shared_bytes: usize) -> usize {
        let by_memory = self.shared_bytes.max(96 << 10) / (shared_bytes + 1024);
        self.processors * (2048 / cube.units as usize).min(by_memory).clamp(1, 32)
    }

    #[cfg(test)]
    pub(crate) const HOPPER: Self = Self {
        shared_bytes: 227 << 10,
        units: 1024,
        processors: 132,
        cubes_per_axis: 1 << 22,
        plane_width: Some(32),
        plane_barrier: true,
        device_fence: true,
        ptx: true,
        narrow_types: true,
        int64: true,
        float64: true,
        rounds: 1 << 30,
    };
}

/// Where a histogram is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HistogramMethod {
    /// By atomics on global memory, behind a shared cache of hot bins.
    Global,
    /// In shared bins, which each cube merges into the total by atomics.
    Merged,
    /// In shared bins, which each cube stores as a partial histogram for a reduction.
    Partial,
}

/// Overrides of the plans, so that tests reach every path with small inputs. Results do not depend
/// on them, and the defaults are the fastest known.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Tuning {
    /// The limits that plans go by.
    pub limits: Limits,
    /// Shrinks tiles, batches and thresholds.
    pub small_tiles: bool,
    /// Counts every histogram this way.
    pub histogram: Option<HistogramMethod>,
    /// Every third tile of a scan keeps its total to itself, as if it were never scheduled.
    pub silent_tiles: bool,
    /// Fills scratch memory with varying junk before each use.
    pub dirty_scratch: bool,
    /// From this length on, a sort chooses its first digit from the keys, for one more launch.
    pub(crate) guess_from: usize,
}

impl Tuning {
    pub(crate) fn new(limits: Limits) -> Self {
        Self {
            limits,
            small_tiles: false,
            histogram: None,
            silent_tiles: false,
            dirty_scratch: false,
            guess_from: 1 << 23,
        }
    }

    /// `normal`, or `small` if tiles are shrunk.
    pub(crate) fn size(&self, normal: usize, small: usize) -> usize {
        if self.small_tiles { small } else { normal }
    }
}
