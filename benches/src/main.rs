//! Prints a line for each workload: its id, who ran it, and the median milliseconds of a call.

use anyhow::{Context, Result, ensure};
use clap::Parser;
use prims::{AnyBackend, BackendChoice, Cpu, Primitives, with_backend};
use prims_benches::{Workload, cpu_peers, workloads};
use std::path::PathBuf;
use std::time::Instant;

/// Times prims.
#[derive(Parser)]
struct Options {
    /// One of cpu, cuda, hip, wgpu and wgsl. The CPU and wgpu are timed beside their peers.
    #[arg(long)]
    backend: BackendChoice,
    /// The text for the `trie/books` workloads.
    #[arg(long, value_name = "FILE")]
    text: Option<PathBuf>,
    /// Leaves out the workloads whose id holds any of these.
    #[arg(long, value_delimiter = ',')]
    skip: Vec<String>,
    /// Does not compare results with those of the CPU.
    #[arg(long)]
    no_check: bool,
    /// Also prints the time of each first call, which compiles its kernels.
    #[arg(long)]
    first_calls: bool,
    /// The timed samples of each workload.
    #[arg(long, default_value_t = 7)]
    samples: usize,
    /// Runs only the workloads whose id holds any of these.
    only: Vec<String>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let read = |path: &PathBuf| std::fs::read(path).with_context(|| path.display().to_string());
    let text = options.text.as_ref().map(read).transpose()?.unwrap_or_default();
    let any = options.backend.open()?;
    let on_cpu = matches!(any, AnyBackend::Cpu(_));
    with_backend!(any, backend => options.run(&backend, &text, on_cpu))
}

impl Options {
    fn run(&self, backend: &impl Primitives, text: &[u8], on_cpu: bool) -> Result<()> {
        let name = backend.name();
        println!("# card {}\n# {name}", name.split(" on ").last().unwrap_or_default());
        let (checks, mut failures) = (!on_cpu && !self.no_check, 0);
        let peers = match self.backend {
            #[cfg(feature = "wgpu")]
            BackendChoice::Wgpu | BackendChoice::Wgsl => prims_benches::wgpu_peers(),
            _ if on_cpu => cpu_peers(text),
            _ => Vec::new(),
        };
        let (ours, references) = (workloads(backend, text), workloads(&Cpu, text));
        let ours = ours.iter().zip(references.iter().map(|reference| checks.then_some(reference)));
        for (workload, reference) in ours.chain(peers.iter().map(|peer| (peer, None))) {
            let holds = |part: &String| workload.id.contains(part);
            let wanted = (self.only.is_empty() || self.only.iter().any(holds))
                && !self.skip.iter().any(holds);
            if wanted && let Err(error) = self.time(backend, workload, reference) {
                eprintln!("{}: {error:#}", workload.id);
                failures += 1;
            }
        }
        ensure!(failures == 0, "{failures} workloads failed");
        Ok(())
    }

    fn time(
        &self,
        backend: &impl Primitives,
        workload: &Workload,
        reference: Option<&Workload>,
    ) -> Result<()> {
        let (id, mut job) = (&workload.id, workload.prepare()?);
        backend.wait()?;
        let start = Instant::now();
        job.call()?;
        job.wait()?;
        backend.wait()?;
        if self.first_calls {
            println!("# first call\t{id}\t{:.1}", 1e3 * start.elapsed().as_secs_f64());
        }
        if let Some(reference) = reference {
            let mut expected = reference.prepare()?;
            expected.call()?;
            ensure!(job.output()? == expected.output()?, "the result is not the CPU's");
        }
        let samples = (0..self.samples).map(|_| workload.sample(backend, &mut *job));
        let mut times = samples.collect::<Result<Vec<_>, _>>()?;
        times.sort();
        if let Some(median) = times.get(times.len() / 2) {
            println!("{id}\t{}\t{:.4}", workload.who, 1e3 * median.as_secs_f64());
        }
        Ok(())
    }
}
