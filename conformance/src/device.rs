//! Laws of the GPU backend alone: its strategies, its failures and its memory.

use crate::compare::{equal, same};
use crate::laws::histogram;
use crate::suite::properties;
use crate::{Law, Profile};
use anyhow::{Result, ensure};
use fastrand::Rng;
use prims::cubecl::prelude::*;
use prims::gpu::{HistogramMethod, Tuning};
use prims::prelude::{
    AdjacentDifference, Backend, Bins, Histogram, Order, RadixSort, Slice, SliceMut, Subtract,
};
use prims::{Error, Gpu, cubecl};

pub(crate) fn laws(open: &dyn Fn() -> Gpu, profile: Profile, large: bool) -> Vec<Law> {
    if large {
        return vec![
            Law::once("large/soak", open(), soak),
            Law::once("large/sort-memory", open(), sort_memory),
            Law::once("large/out-of-memory", open(), out_of_memory),
        ];
    }
    let mut laws = Vec::new();
    for method in [HistogramMethod::Global, HistogramMethod::Merged, HistogramMethod::Partial] {
        let forced = || retuned(&open(), |tuning| tuning.histogram = Some(method));
        let name = format!("histogram/{method:?}").to_lowercase();
        laws.push(Law::of::<u8, _>(&name, forced(), histogram::even::<_, u8>));
        laws.push(Law::of::<f32, _>(&name, forced(), histogram::layout::<_, f32>));
    }
    if profile == Profile::Default {
        laws.extend([
            Law::once("device/handles", open(), handles),
            Law::once("device/foreign-buffer", open(), foreign_buffer),
            Law::once("device/unsupported-type", open(), unsupported_type),
            Law::once("device/failed-launch", open(), failed_launch),
            Law::once("device/many-cubes", open(), many_cubes),
        ]);
    }
    laws
}

fn retuned(gpu: &Gpu, change: impl FnOnce(&mut Tuning)) -> Gpu {
    let mut tuning = gpu.tuning();
    change(&mut tuning);
    // SAFETY: callers lower limits, or raise them only to have a launch refused.
    unsafe { gpu.with_tuning(tuning) }
}

/// A handle of any length and offset is adopted with no copy, unless it is shared or short.
fn handles(gpu: &Gpu) -> Result<()> {
    let handle = gpu.client().create_from_slice(bytemuck::cast_slice(&[9u32, 8, 1, 4, 2, 7, 3]));
    let invalid = |outcome: prims::Result<_>| matches!(outcome, Err(Error::InvalidHandle { .. }));
    ensure!(invalid(gpu.adopt::<u32>(handle.clone(), 7)), "a shared handle was adopted");
    ensure!(invalid(gpu.adopt::<u32>(gpu.client().empty(8), 3)), "a short handle was adopted");
    let mut buffer = gpu.adopt::<u32>(handle.offset_start(4), 6)?;
    gpu.sort(buffer.slice_mut(..), Order::ascending())?;
    gpu.adjacent_difference_in_place(buffer.slice_mut(..), Subtract)?;
    let mut handle = buffer.into_handle();
    handle.offset_start = None;
    same("the handle", u32::from_bytes(&gpu.client().read_one(handle)?), &[9, 1, 1, 1, 1, 3, 1])
}

fn foreign_buffer(gpu: &Gpu) -> Result<()> {
    let mut client = gpu.client().clone();
    let mut stream = gpu.alloc::<u8>(1)?.handle().stream;
    stream.value += 1;
    // SAFETY: no memory passes between the two streams, which is what is checked.
    unsafe { client.set_stream(stream) };
    let mut foreign = Gpu::from_client(&client).upload(&[2u32, 1])?;
    equal(
        "a sort",
        gpu.sort(foreign.slice_mut(..), Order::ascending()),
        Err(Error::ForeignBuffer),
    )?;
    equal("a download", gpu.download(foreign.slice(..)), Err(Error::ForeignBuffer))
}

fn unsupported_type(gpu: &Gpu) -> Result<()> {
    let gpu = retuned(gpu, |tuning| tuning.limits.int64 = false);
    ensure!(!gpu.supports::<i64>() && gpu.supports::<i32>(), "support does not follow the limits");
    let expected = Err(Error::UnsupportedType { element: prims::ElementType::I64 });
    equal("a sort", gpu.sort_slice(&mut [2i64, 1], Order::ascending()), expected)
}

/// A kernel that asks for too much shared memory is refused: that must not pass for success.
fn failed_launch(gpu: &Gpu) -> Result<()> {
    let greedy = retuned(gpu, |tuning| tuning.limits.shared_bytes = 1 << 20);
    let (samples, bins) = (gpu.upload(&[1u32, 1])?, Bins::modulo(1 << 17)?);
    let mut counts = gpu.upload(&vec![7u32; bins.count()])?;
    greedy.histogram(samples.slice(..), &bins, counts.slice_mut(..))?;
    ensure!(matches!(gpu.wait(), Err(Error::Device { .. })), "the wait reported nothing");
    ensure!(
        matches!(gpu.download(counts.slice(..)), Err(Error::Device { .. })),
        "stale counts were read"
    );
    gpu.histogram(samples.slice(..), &bins, counts.slice_mut(..))?;
    equal("the next call", gpu.download(counts.slice(..3))?, vec![0, 2, 0])
}

/// More cubes than wgpu takes along one axis.
fn many_cubes(gpu: &Gpu) -> Result<()> {
    let gpu = retuned(gpu, |tuning| tuning.small_tiles = true);
    let input: Vec<u32> = (1..9_000_000).map(|index| 3 * index).collect();
    let (from, mut to) = (gpu.upload(&input)?, gpu.alloc(input.len())?);
    gpu.adjacent_difference(from.slice(..), to.slice_mut(..), Subtract)?;
    same("the output", &gpu.download(to.slice(..))?, &vec![3; input.len()])
}

fn usage(gpu: &Gpu) -> prims::Result<cubecl::MemoryUsage> {
    gpu.wait().map(|()| gpu.client().memory_report(cubecl::MemoryScope::CurrentStream).usage())
}

/// Ten thousand random cases of every primitive, over which memory stays flat. With more types than
/// one, compiling would take most of the time.
fn soak(gpu: &Gpu) -> Result<()> {
    let (mut laws, rng) = (properties(&|| gpu.clone()), &mut Rng::with_seed(10));
    laws.retain(|law| law.name.ends_with("/u32") && !law.name.contains("value-widths"));
    let mut in_use = Vec::new();
    for _ in 0..10 {
        for _ in 0..1000 {
            let (law, len, seed) =
                (&laws[rng.usize(..laws.len())], crate::case::up_to(rng, 200_000), rng.u64(..));
            anyhow::Context::with_context(law.try_once(len, seed), || {
                format!("{}, length {len}, seed {seed}", law.name)
            })?;
        }
        in_use.push(usage(gpu)?.bytes_in_use);
    }
    ensure!(in_use[9] <= in_use[2] + (16 << 20), "memory in use grew: {in_use:?}");
    Ok(())
}

fn sort_memory(gpu: &Gpu) -> Result<()> {
    let keys = gpu.upload(&crate::case::random_items::<u32>(&mut Rng::with_seed(11), 1 << 24))?;
    let mut sorted = gpu.alloc(keys.len())?;
    let mut reserved_after = |calls| {
        (0..calls).try_for_each(|_| {
            gpu.sort_into(keys.slice(..), sorted.slice_mut(..), Order::ascending())
        })?;
        usage(gpu).map(|usage| usage.bytes_reserved)
    };
    let first = reserved_after(3)?;
    equal("the memory reserved after 1,000 sorts", reserved_after(1000)?, first)
}

/// With the device full, a sort in place is refused with its keys intact, and works once there is room.
fn out_of_memory(gpu: &Gpu) -> Result<()> {
    let keys: Vec<u32> = (0..1 << 27).rev().collect();
    let mut buffer = gpu.upload(&keys)?;
    let mut hoard = Vec::new();
    for bytes in [1 << 30, 1 << 27] {
        hoard.extend(std::iter::from_fn(|| gpu.alloc::<u8>(bytes).ok()));
    }
    let outcome = gpu.sort(buffer.slice_mut(..), Order::ascending());
    drop(hoard);
    ensure!(matches!(outcome, Err(Error::OutOfMemory { .. })), "the sort gave {outcome:?}");
    same("the keys", &gpu.download(buffer.slice(..))?, &keys)?;
    gpu.sort(buffer.slice_mut(..), Order::ascending())?;
    equal("the first keys", gpu.download(buffer.slice(..3))?, vec![0, 1, 2])
}
