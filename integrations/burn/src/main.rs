//! Sorts and argsorts a Burn tensor along its last axis with no copy, beside Burn's own sort.
//!
//! `cargo run --release --features wgpu` (or `cuda`), in this folder.

use anyhow::{Result, anyhow, ensure};
use burn::tensor::{DType, Device, Distribution, Int, Tensor};
use burn_cubecl::{CubeBackend, tensor::CubeTensor};
use prims::Gpu;
use prims::prelude::*;
use std::time::Instant;

const SHAPE: [usize; 2] = [1000, 3000];

type Sorted = (Tensor<2>, Tensor<2, Int>);

fn primitive(tensor: Tensor<2>) -> Result<CubeTensor> {
    tensor.try_into_primitive::<CubeBackend>().map_err(|error| anyhow!("{error:?}"))
}

fn sort_with_indices(gpu: &Gpu, tensor: Tensor<2>) -> Result<Sorted> {
    let input = primitive(tensor)?;
    let (shape, strides) = (input.meta.shape(), input.meta.strides());
    ensure!(input.dtype == DType::F32, "the tensor must hold f32");
    ensure!(strides[1] == 1 && !input.meta.is_tiled(), "the last axis must be contiguous");
    // Burn pads rows on CUDA. The outputs are padded alike.
    let rows = Rows::new(shape[0], shape[1]).with_stride(strides[0]);

    // SAFETY: the buffer is only read, on the stream that Burn uses on this thread.
    let keys = unsafe { gpu.adopt_shared::<f32>(input.handle.clone(), rows.extent())? };
    let padded = rows.count * rows.stride;
    let (mut sorted, mut indices) = (gpu.alloc::<f32>(padded)?, gpu.alloc::<u32>(padded)?);
    gpu.sort_with(
        InOut::Into(keys.slice(..), sorted.slice_mut(..keys.len())),
        Values::indices(indices.slice_mut(..keys.len())),
        Segments::Rows(rows),
        Order::ascending(),
    )?;

    let like_input = |handle, dtype| CubeTensor { handle, dtype, ..input.clone() };
    Ok((
        Tensor::from_primitive::<CubeBackend>(like_input(sorted.into_handle(), DType::F32)),
        Tensor::from_primitive::<CubeBackend>(like_input(indices.into_handle(), DType::I32)),
    ))
}

/// Prints the time of a second call, since the first compiles its kernels.
fn timed(name: &str, device: &Device, sort: impl Fn() -> Result<Sorted>) -> Result<Sorted> {
    sort()?;
    device.sync()?;
    let start = Instant::now();
    let sorted = sort()?;
    device.sync()?;
    println!("{name:<6}{:>10.3} ms", 1e3 * start.elapsed().as_secs_f64());
    Ok(sorted)
}

fn main() -> Result<()> {
    #[cfg(feature = "cuda")]
    let device = Device::cuda(0);
    #[cfg(not(feature = "cuda"))]
    let device = Device::wgpu(Default::default());
    let tensor = Tensor::<2>::random(SHAPE, Distribution::Normal(0.0, 1.0), &device);
    let gpu = Gpu::from_client(&primitive(tensor.clone())?.client);
    println!("{SHAPE:?} f32, {}", gpu.name());

    let (sorted, indices) = timed("prims", &device, || sort_with_indices(&gpu, tensor.clone()))?;
    let (expected, _) = timed("Burn", &device, || Ok(tensor.clone().sort_with_indices(1)))?;
    // Burn's order of ties is its own, so the indices are checked by what they pick.
    let expected = expected.into_data();
    ensure!(sorted.into_data() == expected, "the values differ from Burn's");
    ensure!(tensor.gather(1, indices).into_data() == expected, "the indices pick other values");
    Ok(())
}
