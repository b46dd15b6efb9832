//! The shape of a scan.

use crate::limits::Tuning;
use crate::tile::Cube;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Plan {
    pub cube: Cube,
    /// The chunks of one unit.
    pub chunks: usize,
    /// A cube asks for the tile this far past its own, so that memory stays busy while it looks back.
    pub ahead: u32,
    pub width: usize,
    /// Whether input and output start at different places in their chunks.
    pub shifted: bool,
    /// Whether a tile may be overwritten while another sums it.
    pub races: bool,
    pub silent_tiles: bool,
}

impl Plan {
    pub fn new(tuning: &Tuning, width: usize, shifted: bool, in_place: bool) -> Self {
        let roomy = tuning.limits.shared_bytes >= 48 << 10;
        let chunks = if roomy { 8 } else { 2 * width.min(2) };
        // The cache's size is not reported. NVIDIA cards with this much shared memory have 40 MB.
        let large_cache = tuning.limits.shared_bytes >= 160 << 10;
        Self {
            cube: tuning.limits.cube(tuning.size(512, 32)),
            chunks: tuning.size(chunks, 2),
            ahead: if large_cache { 100 } else { 0 },
            width,
            shifted,
            races: in_place && tuning.limits.device_fence,
            // A silent tile that was overwritten in place could not be summed by the others.
            silent_tiles: tuning.silent_tiles && !in_place,
        }
    }

    pub fn tile_chunks(&self) -> usize {
        self.chunks * self.cube.units as usize
    }
}

/// Whether tiles may sum late predecessors themselves. If not, a first launch publishes every sum.
pub(super) fn is_single_pass(tuning: &Tuning, tiles: usize, in_place: bool) -> bool {
    let limits = &tuning.limits;
    let rounds_a_tile = 128;
    tiles == 1 || ((limits.device_fence || !in_place) && tiles * rounds_a_tile <= limits.rounds)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;

    #[test]
    fn work_in_place_is_single_pass_only_with_a_fence() {
        assert!(is_single_pass(&Tuning::new(Limits::HOPPER), 1 << 20, true));
        assert!(is_single_pass(&Tuning::new(Limits::HOPPER.baseline()), 1000, false));
        assert!(!is_single_pass(&Tuning::new(Limits::HOPPER.baseline()), 1000, true));
    }
}
