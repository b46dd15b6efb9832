//! Orders splats for a tiled renderer: by tile, and by depth within each. This program's own kernels
//! and the primitives share one stream, with no transfers and no waits between them.

mod common;

use anyhow::{Result, bail, ensure};
use clap::Parser;
use prims::cubecl::{self, prelude::*};
use prims::gpu::GpuBuffer;
use prims::prelude::{
    Backend, Bins, Histogram, InOut, Order, RadixSort, Scan, ScanKind, Slice, SliceMut,
};
use prims::{AnyBackend, Gpu};

const SPLATS: usize = 1 << 18;
/// The screen has this many tiles along each side.
const SIDE: u32 = 32;
const TILES: u32 = SIDE * SIDE;

#[derive(Parser)]
struct Options {
    #[command(flatten)]
    device: common::Device,
}

#[cube(launch)]
fn depths_and_ids(centres: &[f32], depths: &mut [f32], ids: &mut [u32]) {
    depths[ABSOLUTE_POS] = centres[3 * ABSOLUTE_POS + 2];
    ids[ABSOLUTE_POS] = ABSOLUTE_POS as u32;
}

#[cube(launch)]
fn tiles_of(centres: &[f32], ids: &[u32], tiles: &mut [u32]) {
    let at = 3 * ids[ABSOLUTE_POS] as usize;
    tiles[ABSOLUTE_POS] = tile_of(centres[at], centres[at + 1]);
}

#[cube]
fn tile_of(x: f32, y: f32) -> u32 {
    (y * SIDE as f32) as u32 * SIDE + (x * SIDE as f32) as u32
}

fn argument<T: prims::Item>(buffer: &GpuBuffer<T>) -> BufferArg {
    // SAFETY: the handle holds that many elements.
    unsafe { BufferArg::from_raw_parts(buffer.handle().clone(), buffer.len()) }
}

/// The splats' ids in drawing order, and where each tile's end.
fn order(gpu: &Gpu, centres: &GpuBuffer<f32>) -> prims::Result<(GpuBuffer<u32>, GpuBuffer<u32>)> {
    let (mut depths, mut ids, mut tiles) =
        (gpu.alloc::<f32>(SPLATS)?, gpu.alloc::<u32>(SPLATS)?, gpu.alloc::<u32>(SPLATS)?);
    let mut ends = gpu.alloc::<u32>(TILES as usize)?;
    let (cubes, cube) = (|| CubeCount::new_1d(SPLATS as u32 / 256), CubeDim::new_1d(256));

    depths_and_ids::launch(
        gpu.client(),
        cubes(),
        cube,
        argument(centres),
        argument(&depths),
        argument(&ids),
    );
    gpu.sort_pairs(depths.slice_mut(..), ids.slice_mut(..), Order::ascending())?;
    tiles_of::launch(
        gpu.client(),
        cubes(),
        cube,
        argument(centres),
        argument(&ids),
        argument(&tiles),
    );
    gpu.sort_pairs(
        tiles.slice_mut(..),
        ids.slice_mut(..),
        Order::ascending().bits(0..TILES.ilog2()),
    )?;
    gpu.histogram(tiles.slice(..), &Bins::even(0..TILES, TILES as usize)?, ends.slice_mut(..))?;
    gpu.scan_with(InOut::InPlace(ends.slice_mut(..)), ScanKind::Inclusive)?;
    Ok((ids, ends))
}

fn main() -> Result<()> {
    let AnyBackend::Gpu(gpu) = Options::parse().device.open()? else {
        bail!("this example's own kernels need a GPU; `--backend wgpu` accepts a software driver");
    };
    let mut rng = fastrand::Rng::with_seed(1);
    let centres: Vec<f32> = (0..3 * SPLATS).map(|_| rng.f32()).collect();
    let (ids, ends) = order(&gpu, &gpu.upload(&centres)?)?;
    let (ids, ends) = (gpu.download(ids.slice(..))?, gpu.download(ends.slice(..))?);

    let tile = |&id: &u32| tile_of(centres[3 * id as usize], centres[3 * id as usize + 1]);
    let mut expected: Vec<u32> = (0..SPLATS as u32).collect();
    expected.sort_by_key(|id| (tile(id), centres[3 * *id as usize + 2].to_bits()));
    ensure!(ids == expected, "the order is wrong");
    let end_of = |last| expected.partition_point(|id| tile(id) <= last) as u32;
    ensure!(ends.iter().copied().eq((0..TILES).map(end_of)), "the ranges are wrong");
    println!(
        "{}: {SPLATS} splats in {TILES} tiles; the first tile draws {} of them",
        gpu.name(),
        ends[0]
    );
    Ok(())
}
