//! Compiles kernels for devices that are not here. The laws run on a client that only records its
//! launches, so the kernels are those of the real launch path, planned for each device's limits.
//!
//! `CUDA_PATH` and `ROCM_PATH` say where NVRTC and hipRTC are.

mod recorder;
mod rtc;
mod targets;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use libtest_mimic::{Arguments, Completion, Trial};
use prims::Gpu;
use prims::cubecl::CubeKernel;
use prims::prelude::{Backend, Order, RadixSort, SliceMut};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use targets::{TARGETS, Target};

const NEEDS_A_FENCE: &str = "sort::split::split::Split";

#[derive(Parser)]
struct Options {
    /// The most variants of each kernel to compile for each target.
    #[arg(long, default_value_t = 3)]
    variants: usize,
    /// Runs only the laws whose name holds this.
    #[arg(long, default_value = "")]
    laws: String,
    /// Compiles only the kernels whose path holds this.
    #[arg(long, default_value = "")]
    kernels: String,
    /// Writes each source to this folder.
    #[arg(long)]
    sources: Option<PathBuf>,
    #[command(flatten)]
    harness: Arguments,
}

fn main() -> ExitCode {
    let options: &Options = Box::leak(Box::new(Options::parse()));
    let required = std::env::var_os("PRIMS_REQUIRE_COMPILERS").is_some();
    let trial = |(index, target): (usize, &'static Target)| {
        Trial::ignorable_test(format!("compile/{}", target.name), move || {
            match target.missing_tool() {
                Some(missing) if required => Err(missing.into()),
                Some(missing) => Ok(Completion::ignored_with(missing)),
                None => match compile_all(index, target, options) {
                    Ok(()) => Ok(Completion::Completed),
                    Err(error) => Err(format!("{error:#}").into()),
                },
            }
        })
    };
    libtest_mimic::run(&options.harness, TARGETS.iter().enumerate().map(trial).collect())
        .exit_code()
}

fn compile_all(index: usize, target: &Target, options: &Options) -> Result<()> {
    let (client, launched) = recorder::client(index as u16, target.runtime(), target.properties());
    let gpu = target.adapt(Gpu::from_client(&client));
    check_warm_up(&gpu, || launched.lock().expect("no panic").len())?;
    for law in prims_conformance::laws(&|| gpu.clone())
        .iter()
        .filter(|law| law.name.contains(&options.laws))
    {
        let rounds = if law.takes_cases() { 24 } else { 1 };
        for round in 0..rounds {
            // Nothing is computed, so every law fails: after its launches.
            _ = law.try_once([40, 900, 9_000, 300_000][round % 4] + round, round as u64);
        }
    }
    recorder::launch_the_rest(&gpu);
    let launched = std::mem::take(&mut *launched.lock().expect("no panic"));

    let mut by_name = BTreeMap::<_, Vec<Box<dyn CubeKernel>>>::new();
    for kernel in launched {
        let path =
            kernel.name().split('<').next().unwrap_or_default().replace("prims_cubecl::", "");
        by_name.entry(path).or_default().push(kernel);
    }
    // A device with no fence has a use for every kernel but one.
    if options.laws.is_empty() && gpu.tuning().limits.device_fence {
        ensure!(by_name.contains_key(NEEDS_A_FENCE), "the laws do not launch {NEEDS_A_FENCE}");
    } else if options.laws.is_empty() {
        let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("../prims-cubecl/src");
        ensure!(
            by_name.len() + 1 == count_kernels(&sources)?,
            "the laws launch only {:?}",
            by_name.keys()
        );
    }
    let mut compiled = 0;
    for (name, variants) in by_name.iter().filter(|(name, _)| name.contains(&options.kernels)) {
        let step = variants.len().div_ceil(options.variants);
        // Each target takes other variants.
        for (number, kernel) in variants.iter().enumerate().skip(index % step).step_by(step) {
            let source = target.compile(&**kernel).with_context(|| kernel.id().to_string())?;
            if let Some(folder) = &options.sources {
                let file = format!("{}-{}-{number}", target.name, name.replace("::", "-"));
                std::fs::write(folder.join(file), format!("/* {} */\n{source}", kernel.id()))?;
            }
            compiled += 1;
        }
    }
    let variants: usize = by_name.values().map(Vec::len).sum();
    println!("{}: {} kernels, {compiled} of {variants} variants", target.name, by_name.len());
    Ok(())
}

/// After warming up, a sort of any length launches no new kernel.
fn check_warm_up(gpu: &Gpu, kernels: impl Fn() -> usize) -> Result<()> {
    gpu.warm_up_sort::<u32>()?;
    let warm = kernels();
    for bits in 0..=24 {
        gpu.sort(gpu.alloc::<u32>(1 << bits)?.slice_mut(..), Order::ascending())?;
        gpu.wait()?;
        ensure!(kernels() == warm, "a warm sort of 2^{bits} keys launches a new kernel");
    }
    Ok(())
}

fn count_kernels(path: &Path) -> Result<usize> {
    if path.is_dir() {
        return path.read_dir()?.map(|entry| count_kernels(&entry?.path())).sum();
    }
    Ok(std::fs::read_to_string(path)?.matches("#[cube(launch").count())
}
