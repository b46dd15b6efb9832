//! What the units of a cube do together, with plane operations or without.

use super::{Register, opaque};
use cubecl::prelude::*;

/// The shape of a cube, and what its units can use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Cube {
    pub units: u32,
    /// The width of a plane, or 0 to use no plane operations.
    pub plane: u32,
    pub plane_barrier: bool,
    pub ptx: bool,
}

impl Cube {
    /// The shared memory that one call of [`cube_scan`] takes.
    pub fn scan_bytes(self, width: usize) -> usize {
        let units = self.units as usize;
        width
            * if self.scans_by_plane(width) {
                units / self.plane as usize
            } else {
                units + units / 8
            }
    }

    /// Whether float arithmetic is defined for infinities and NaN. WGSL and SPIR-V leave it open.
    pub fn keeps_infinities(self) -> bool {
        self.ptx
    }

    /// Only CUDA is known to shuffle 64 bits.
    fn scans_by_plane(self, width: usize) -> bool {
        self.plane > 0 && (width == 4 || self.ptx)
    }
}

/// This unit's place in the cube, in the order of [`cube_scan`]. wgpu does not promise that planes
/// follow `UNIT_POS`.
#[cube]
pub(crate) fn unit(#[comptime] cube: Cube) -> u32 {
    if comptime!(cube.plane > 0 && !cube.ptx) {
        PLANE_POS * cube.plane + UNIT_POS_PLANE
    } else {
        UNIT_POS_X
    }
}

/// [`unit`], for use in a loop. CUDA's compiler would work out before the loop all that follows from
/// it, and keep dozens of registers for that.
#[cube]
pub(crate) fn unit_in_loop(#[comptime] cube: Cube) -> u32 {
    opaque(unit(cube), cube)
}

/// A barrier among each `units` neighbouring units. The whole cube must reach it.
#[cube]
pub(crate) fn sync_neighbours(#[comptime] units: u32, #[comptime] cube: Cube) {
    if comptime!(cube.plane_barrier && cube.plane >= units) {
        sync_plane();
    } else {
        sync_cube();
    }
}

/// A barrier that also orders the cube's own accesses to global memory.
#[cube]
pub(crate) fn sync_global(#[comptime] cube: Cube) {
    // On CUDA the plain barrier does that, and the other one fences the whole device.
    if comptime!(!cube.ptx) {
        sync_storage();
    }
    sync_cube();
}

/// The sum of `value` over the units before this one, and over all. A barrier must come between two
/// runs of the same call.
#[cube]
pub(crate) fn cube_scan<W: Register>(value: W, #[comptime] cube: Cube) -> (W, W) {
    let me = unit(cube);
    let by_plane = comptime!(cube.scans_by_plane(size_of::<W>()));
    let group = comptime!(if by_plane { cube.plane } else { cube.units.min(32) });
    let groups = comptime!(cube.units / group);
    let mut totals = Shared::<[W]>::new_slice(comptime!(groups as usize));
    let mut before = if by_plane {
        let inclusive = lane_scan::<W>(value, group, cube);
        if me % group == group - 1 {
            totals[(me / group) as usize] = inclusive;
        }
        sync_cube();
        inclusive - value
    } else {
        let mut sums = Shared::<[W]>::new_slice(comptime!((cube.units + groups) as usize));
        sums[(me + me / group) as usize] = value;
        sync_cube();
        if me < groups {
            let mut sum = W::new(0);
            for member in 0..group {
                let at = (me * (group + 1) + member) as usize;
                let next = sum + sums[at];
                sums[at] = sum;
                sum = next;
            }
            totals[me as usize] = sum;
        }
        sync_cube();
        sums[(me + me / group) as usize]
    };
    let mut total = W::new(0);
    if comptime!(by_plane && groups <= group) {
        let sum = totals[(me % groups) as usize];
        let inclusive = lane_scan::<W>(sum, groups, cube);
        before += plane_shuffle(inclusive - sum, me / group);
        total += plane_shuffle(inclusive, comptime!(groups - 1));
    } else {
        #[unroll(groups <= 32)]
        for other in 0..groups {
            let sum = totals[other as usize];
            before += select(other < me / group, sum, W::new(0));
            total += sum;
        }
    }
    (before, total)
}

/// The inclusive sums over the first `lanes` lanes of a plane, all of which must be active.
#[cube]
fn lane_scan<W: Register>(value: W, #[comptime] lanes: u32, #[comptime] cube: Cube) -> W {
    if cube.ptx {
        // CubeCL's shuffles take whichever lanes have converged.
        sync_plane();
    }
    let mut sum = value;
    #[unroll]
    for step in 0..comptime!(lanes.ilog2()) {
        let distance = comptime!(1u32 << step);
        sum +=
            select(unit(cube) % cube.plane >= distance, plane_shuffle_up(sum, distance), W::new(0));
    }
    sum
}

/// Unit 0's `value`, in a form that barriers may depend on. A barrier must come between two runs
/// of the same call.
#[cube]
pub(crate) fn broadcast(value: u32) -> u32 {
    let mut slot = Shared::<[u32]>::new_slice(1usize);
    if UNIT_POS_X == 0 {
        slot[0] = value;
    }
    workgroup_uniform_load(&slot[0])
}

/// As [`broadcast`], for a value that all units agree on. Only WGSL needs to be shown that they do.
#[cube]
pub(crate) fn uniform(value: u32, #[comptime] cube: Cube) -> u32 {
    if cube.ptx { value } else { broadcast(value) }
}

/// Which part of a kernel a launch runs. With a device fence the last cube to end its work also
/// finishes up; without one, that takes a second launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Phase {
    Work,
    Finish,
    Both,
}

/// Whether this cube is the last of `cubes` to arrive, and so sees the others' writes through its
/// atomic loads. `arrivals` starts and ends at zero. Needs a device fence.
#[cube]
pub(crate) fn arrives_last(arrivals: &Atomic<u32>, cubes: u32) -> bool {
    sync_storage();
    let mut arrived = 0u32;
    if UNIT_POS_X == 0 {
        arrived = arrivals.fetch_add(1) + 1;
        if arrived == cubes {
            arrivals.store(0);
        }
    }
    let last = broadcast(arrived) == cubes;
    if last {
        sync_storage();
    }
    last
}

/// Whether this cube is to finish up after all the cubes of the launch.
#[cube]
pub(crate) fn finishes(arrivals: &Atomic<u32>, #[comptime] phase: Phase) -> bool {
    if comptime!(phase == Phase::Both) {
        arrives_last(arrivals, CUBE_COUNT as u32)
    } else {
        comptime!(phase == Phase::Finish).runtime()
    }
}

/// This unit's number in the whole launch.
#[cube]
pub(crate) fn global_unit() -> u32 {
    CUBE_POS as u32 * CUBE_DIM_X + UNIT_POS_X
}
