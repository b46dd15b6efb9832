//! The laws on the CPU and on wgpu. `PRIMS_REQUIRE=wgpu,cuda,hip` names backends that must be there.

use clap::Parser;
use libtest_mimic::{Completion, Trial};
use prims::BackendChoice;
use prims_conformance::Options;
use std::process::ExitCode;

fn main() -> ExitCode {
    let options = Options::parse();
    let required = std::env::var("PRIMS_REQUIRE").unwrap_or_default();
    let required: Vec<_> = required.split(',').filter(|name| !name.is_empty()).collect();
    let others = required.iter().copied().filter(|name| !["cpu", "wgpu"].contains(name));
    let trials_of = |name: &str| match name.parse().and_then(BackendChoice::open) {
        Ok(backend) => options.trials(&backend),
        Err(error) if required.contains(&name) => Err(error.into()),
        Err(error) => {
            let ignored = move || Ok(Completion::ignored_with(error));
            Ok(vec![Trial::ignorable_test(name, ignored)])
        }
    };
    let trials: anyhow::Result<Vec<_>> =
        ["cpu", "wgpu"].into_iter().chain(others).map(trials_of).collect();
    options.conclude(trials.map(|trials| trials.into_iter().flatten().collect()))
}
