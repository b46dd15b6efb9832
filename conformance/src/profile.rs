//! Ways to make a GPU plan, so that small inputs reach every path.

use crate::{Law, Settings};
use prims::Gpu;

/// How a GPU plans while the laws run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Profile {
    /// As it does for users.
    Default,
    /// With small tiles, dirty scratch, launches of several rows, and tiles that never publish.
    Small,
    /// As `small`, within what WebGPU promises: no planes, fences, or 8- and 16-bit types.
    Baseline,
    /// As `default`, with no plane operations.
    NoPlanes,
}

impl Profile {
    /// A backend with state of its own, that plans this way. `plane_width` must be the device's own.
    pub(crate) fn apply(self, gpu: &Gpu, plane_width: Option<usize>) -> Gpu {
        let mut tuning = gpu.tuning();
        tuning.limits.plane_width = plane_width.or(tuning.limits.plane_width);
        match self {
            Self::Default | Self::Small => {}
            Self::Baseline => tuning.limits = tuning.limits.baseline(),
            Self::NoPlanes => (tuning.limits.plane_width, tuning.limits.ptx) = (None, false),
        }
        if self.is_small() {
            tuning.small_tiles = true;
            tuning.dirty_scratch = true;
            tuning.silent_tiles = true;
            tuning.limits.cubes_per_axis = 7;
            tuning.limits.processors = 2;
        }
        // SAFETY: the limits are only lowered, save for a plane width that the caller vouches for.
        unsafe { Gpu::from_client(gpu.client()).with_tuning(tuning) }
    }

    /// Whether a quick run tries this law here. Compiling takes most of the time, so types that
    /// share their kernels share a profile.
    pub(crate) fn takes(self, law: &Law) -> bool {
        match law.name.rsplit('/').next().unwrap_or_default() {
            "u32" => true,
            "u8" | "i8" => self == Self::Baseline,
            "i32" => self == Self::Default,
            _ if law.takes_cases() => self == Self::Small,
            _ => self == Self::Default,
        }
    }

    /// Small tiles make short inputs enough.
    pub(crate) fn limit(self, settings: Settings) -> Settings {
        let max_len = if self.is_small() { settings.max_len.min(30_000) } else { settings.max_len };
        Settings { max_len, ..settings }
    }

    fn is_small(self) -> bool {
        matches!(self, Self::Small | Self::Baseline)
    }
}

impl std::fmt::Display for Profile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(clap::ValueEnum::to_possible_value(self).expect("none is skipped").get_name())
    }
}
