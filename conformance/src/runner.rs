//! The command line, and laws as tests.

use crate::{Conforming, Law, Profile, Settings, device, known, large, laws, text};
use anyhow::{Context, Result};
use clap::Parser;
use libtest_mimic::{Arguments, Completion, Trial};
use prims::{AnyBackend, Backend, Cpu};
use std::path::PathBuf;
use std::process::ExitCode;

/// Which laws run, and how hard.
#[derive(Debug, Parser)]
pub struct Options {
    /// Runs only the known answers in this file, which has a JSON object on each line.
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// Only fills a trie from this text, 100 times from its usual size and from its smallest.
    #[arg(long, value_name = "FILE")]
    text: Option<PathBuf>,
    /// Runs only the tests of billions of elements, and the soak. They need 40 GiB of memory.
    #[arg(long)]
    large: bool,
    /// The ways in which a GPU plans, each for every law. Without this, the laws of u32 run as
    /// default, small and baseline, and each of the others as one of those.
    #[arg(long, value_delimiter = ',')]
    profiles: Vec<Profile>,
    /// Uses plane operations of this width on a driver that has them but does not say so.
    #[arg(long)]
    plane_width: Option<usize>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    harness: Arguments,
}

/// Runs the laws as a test binary's `main`. Each law has a backend from `open` to itself.
pub fn run<B: Conforming>(open: impl Fn() -> B) -> ExitCode {
    let options = Options::parse();
    options
        .conclude(options.laws(&open).map(|laws| options.trials_of("laws", laws, options.settings)))
}

impl Options {
    /// The tests of one of our own backends.
    pub fn trials(&self, backend: &AnyBackend) -> Result<Vec<Trial>> {
        let AnyBackend::Gpu(gpu) = backend else {
            return Ok(self.trials_of("cpu", self.laws(&|| Cpu)?, self.settings));
        };
        let name = gpu.name();
        eprintln!("{name}");
        let runtime = name.split(' ').next().unwrap_or_default();
        let profiles = match &self.profiles[..] {
            [] if self.large || self.reads_file() => &[Profile::Default],
            [] => &[Profile::Default, Profile::Small, Profile::Baseline][..],
            chosen => chosen,
        };
        let mut trials = Vec::new();
        for &profile in profiles {
            let open = || profile.apply(gpu, self.plane_width);
            let mut laws = self.laws(&open)?;
            if self.profiles.is_empty() && profiles.len() > 1 {
                laws.retain(|law| profile.takes(law));
            }
            if !self.reads_file() {
                laws.extend(device::laws(&open, profile, self.large));
            }
            trials.extend(self.trials_of(
                &format!("{runtime}/{profile}"),
                laws,
                profile.limit(self.settings),
            ));
        }
        Ok(trials)
    }

    /// Runs the tests, and prints how many passed and failed.
    pub fn conclude(&self, trials: Result<Vec<Trial>>) -> ExitCode {
        let failing = |error| vec![Trial::test("setup", move || Err(format!("{error:#}").into()))];
        let harness = match trials {
            Ok(_) => &self.harness,
            Err(_) => &Arguments::default(),
        };
        let conclusion = libtest_mimic::run(harness, trials.unwrap_or_else(failing));
        if !harness.list {
            println!("{} passed, {} failed", conclusion.num_passed, conclusion.num_failed);
        }
        conclusion.exit_code()
    }

    fn reads_file(&self) -> bool {
        self.cases.is_some() || self.text.is_some()
    }

    fn laws<B: Conforming>(&self, open: &dyn Fn() -> B) -> Result<Vec<Law>> {
        if let Some(path) = &self.text {
            let text = std::fs::read(path).with_context(|| path.display().to_string())?;
            return Ok(text::laws(open, &text));
        }
        match &self.cases {
            Some(path) => std::fs::read_to_string(path)
                .map_err(Into::into)
                .and_then(|lines| known::laws(open, &lines))
                .with_context(|| path.display().to_string()),
            None if self.large => Ok(large::laws(open)),
            None => Ok(laws(open)),
        }
    }

    fn trials_of(&self, prefix: &str, laws: Vec<Law>, settings: Settings) -> Vec<Trial> {
        laws.into_iter().map(|law| self.trial(prefix, law, settings)).collect()
    }

    fn trial(&self, prefix: &str, law: Law, settings: Settings) -> Trial {
        let must_run = self.cases.is_some();
        Trial::ignorable_test(format!("{prefix}/{}", law.name), move || {
            let Err(error) = law.check(settings) else { return Ok(Completion::Completed) };
            match error.downcast_ref() {
                Some(lack @ prims::Error::UnsupportedType { .. }) if !must_run => {
                    Ok(Completion::ignored_with(lack))
                }
                _ => Err(format!("{error:#}").into()),
            }
        })
    }
}
