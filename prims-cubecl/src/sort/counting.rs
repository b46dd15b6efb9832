//! Sorting 8- and 16-bit keys by counting each value, and writing it that many times.

use super::codec::{Codec, CodecLaunch};
use super::plan::Job;
use crate::call::{Call, Flow};
use crate::histogram::{Rule, histogram};
use crate::launch::launch;
use crate::region::Region;
use crate::scan::scan;
use crate::tile::*;
use cubecl::prelude::*;
use prims_core::{ElementType, Layout, Result, ScanKind, Update};

/// The chunks that one unit writes.
const CHUNKS: u32 = 16;

pub(super) fn sort(
    call: &mut Call,
    (from, to): (&Region, &Region),
    element: ElementType,
    descending: bool,
    codec: CodecLaunch<u32>,
    job: Job,
) -> Result<()> {
    let values = 1 << element.bits();
    let ends = call.scratch(values, 4)?;
    let shape = Layout::flat().resolve::<u32>(from.len, values, Update::Overwrite, values)?;
    histogram(
        call,
        from,
        element,
        &Rule::patterns(element, descending),
        shape,
        Update::Overwrite,
        &ends,
    )?;
    scan(call, &Flow::in_place(ends.clone()), ScanKind::Inclusive)?;
    let cube = call.limits().cube(call.tuning().size(256, 32));
    let cubes = to.chunk_count().div_ceil((CHUNKS * cube.units) as usize);
    launch!(
        call,
        fill_from_ends,
        cubes,
        cube,
        call.slice(&ends),
        call.chunks(to),
        codec,
        job,
        cube
    );
    Ok(())
}

#[cube(launch_unchecked)]
fn fill_from_ends(
    ends: &[u32],
    keys: &mut Chunks,
    codec: &Codec<u32>,
    #[comptime] job: Job,
    #[comptime] cube: Cube,
) {
    let (lanes, bits) = (comptime!(16 / job.key_width as u32), comptime!(8 * job.key_width as u32));
    let spread = comptime!(u32::MAX / ((1u32 << bits) - 1));
    let mut code = 0u32;
    for round in 0..CHUNKS {
        let index = (CUBE_POS as u32 * CHUNKS + round) * cube.units + UNIT_POS_X;
        if index <= keys.last {
            let (first, last) =
                (max(index * lanes, keys.head) - keys.head, index * lanes + lanes - 1 - keys.head);
            code = code_at(ends, first, code, bits);
            let mut chunk = Vector::new(codec.decode(code, job) * spread);
            if ends[code as usize] <= last {
                let mut patterns = Array::<u32>::new(comptime!(lanes as usize));
                #[unroll]
                for lane in 0..lanes {
                    code =
                        code_at(ends, max(index * lanes + lane, keys.head) - keys.head, code, bits);
                    patterns[comptime!(lane as usize)] = codec.decode(code, job);
                }
                chunk = pack::<u32>(&patterns, job.key_width);
            }
            keys.store_within(index, chunk);
        }
    }
}

/// The code of the key at `place` of the output, which is `least` or more, and mostly near it.
#[cube]
fn code_at(ends: &[u32], place: u32, least: u32, #[comptime] bits: u32) -> u32 {
    let last = comptime!((1u32 << bits) - 1);
    let mut code = least;
    if ends[code as usize] <= place {
        let near = ends[min(code + 3, last.runtime()) as usize] > place;
        let mut step = select(near, 2u32, comptime!(1u32 << (bits - 1)));
        while step > 0 {
            let further = min(code + step, last.runtime());
            code = select(ends[(further - 1) as usize] <= place, further, code);
            step /= 2;
        }
    }
    code
}
