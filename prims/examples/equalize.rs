//! Equalises the brightness of a PNG. The counts and their running sums stay on the device.

mod common;

use anyhow::{Context, Result};
use clap::Parser;
use image::{DynamicImage, ImageBuffer, Rgba};
use prims::prelude::*;
use prims::with_backend;
use std::path::PathBuf;

const LEVELS: usize = 1 << 16;

#[derive(Parser)]
struct Options {
    #[command(flatten)]
    device: common::Device,
    input: PathBuf,
    output: PathBuf,
}

/// For each level, how many pixels are no brighter.
fn running_counts<B: Histogram<u16> + Scan<u64>>(
    backend: &B,
    levels: &[u16],
) -> prims::Result<Vec<u64>> {
    let (levels, mut counts) = (backend.upload(levels)?, backend.alloc::<u64>(LEVELS)?);
    backend.histogram::<u64>(
        levels.slice(..),
        &Bins::even(0..LEVELS as u32, LEVELS)?,
        counts.slice_mut(..),
    )?;
    backend.scan_with(InOut::InPlace(counts.slice_mut(..)), ScanKind::Inclusive)?;
    backend.download(counts.slice(..))
}

fn main() -> Result<()> {
    let options = Options::parse();
    let image = image::open(&options.input).with_context(|| options.input.display().to_string())?;
    let levels = image.to_luma16();
    let running =
        with_backend!(options.device.open()?, backend => running_counts(&backend, &levels)?);

    let darkest = running.iter().copied().find(|&count| count > 0).unwrap_or(0);
    let others = running[LEVELS - 1] - darkest;
    let mut pixels: ImageBuffer<Rgba<u16>, _> = image.to_rgba16();
    for (pixel, &level) in pixels.pixels_mut().zip(levels.iter()).filter(|_| others > 0) {
        // The same step for each channel keeps the pixel's colour.
        let step =
            ((running[usize::from(level)] - darkest) * 65_535 / others) as i32 - i32::from(level);
        for channel in &mut pixel.0[..3] {
            *channel = (i32::from(*channel) + step).clamp(0, 65_535) as u16;
        }
    }
    let (deep, color) = (DynamicImage::from(pixels), image.color());
    let result = if color.bytes_per_pixel() > color.channel_count() {
        deep
    } else {
        deep.into_rgba8().into()
    };
    result.save(&options.output).with_context(|| options.output.display().to_string())
}
