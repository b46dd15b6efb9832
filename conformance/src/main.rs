//! Runs the laws on one backend, on a machine that need not have a Rust toolchain.

use clap::Parser;
use prims::BackendChoice;
use prims_conformance::Options;
use std::process::ExitCode;

/// Checks a prims backend against the reference.
#[derive(Parser)]
struct Command {
    /// One of cpu, cuda, hip, wgpu and wgsl.
    #[arg(long)]
    backend: BackendChoice,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    let Command { backend, options } = Command::parse();
    options.conclude(backend.open().map_err(Into::into).and_then(|any| options.trials(&any)))
}
