//! The laws that every prims backend obeys. Each compares whole outputs with those of `prims-cpu`,
//! and those with a definition of a few lines.
//!
//! A backend of your own runs them from a test with `harness = false`:
//!
//! ```no_run
//! # use prims::Cpu as MyBackend;
//! fn main() -> std::process::ExitCode {
//!     prims_conformance::run(|| MyBackend)
//! }
//! ```

mod case;
mod compare;
mod device;
mod guarded;
mod known;
mod large;
mod laws;
mod operators;
mod profile;
mod runner;
mod suite;
mod text;

pub use case::Settings;
pub use operators::{Above, Blend, Conforming, Quotient, Rises};
pub use profile::Profile;
pub use runner::{Options, run};
pub use suite::{Law, laws};
