//! What the examples share.

use prims::{AnyBackend, BackendChoice};

#[derive(clap::Args)]
pub struct Device {
    /// One of best, cpu, cuda, hip, wgpu and wgsl.
    #[arg(long, default_value = "best")]
    backend: BackendChoice,
}

impl Device {
    pub fn open(&self) -> prims::Result<AnyBackend> {
        let backend = self.backend.open()?;
        if self.backend == BackendChoice::Best && matches!(backend, AnyBackend::Cpu(_)) {
            eprintln!("No GPU was found for the features that are on, so this runs on the CPU.");
        }
        Ok(backend)
    }
}
