//! A workload, and how it is timed.

use prims::{Backend, Item, Result, Slice};
use std::time::{Duration, Instant};

/// A workload whose inputs are in place.
pub trait Job {
    /// Makes the call that is timed.
    fn call(&mut self) -> Result<()>;

    /// Restores what a call spoils, outside the timing.
    fn reset(&mut self) -> Result<()> {
        Ok(())
    }

    /// Waits for the calls, if they are not queued on the backend.
    fn wait(&mut self) -> Result<()> {
        Ok(())
    }

    /// The result of the calls so far, in a form that is the same on every backend.
    fn output(&self) -> Result<Vec<u8>>;
}

type Prepare<'a> = Box<dyn Fn() -> Result<Box<dyn Job + 'a>> + 'a>;

/// One row of the benchmark.
pub struct Workload<'a> {
    /// The primitive, its input, and its size.
    pub id: String,
    /// Whose code is timed.
    pub who: &'static str,
    /// The calls that are queued before one wait.
    pub calls: u32,
    prepare: Prepare<'a>,
}

impl<'a> Workload<'a> {
    pub(crate) fn new(
        id: impl ToString,
        len: usize,
        prepare: impl Fn() -> Result<Box<dyn Job + 'a>> + 'a,
    ) -> Self {
        let calls = if len >= 1 << 26 { 3 } else { 50 };
        Self { id: id.to_string(), who: "prims", calls, prepare: Box::new(prepare) }
    }

    /// One call for each wait, as a job that needs resetting must have.
    pub(crate) fn singly(self) -> Self {
        Self { calls: 1, ..self }
    }

    /// The same work, by a peer.
    pub(crate) fn by(self, who: &'static str) -> Self {
        Self { who, ..self }
    }

    /// Makes the inputs.
    pub fn prepare(&self) -> Result<Box<dyn Job + 'a>> {
        (self.prepare)()
    }

    /// One sample: the wall time of the queued calls and a wait, for each call.
    pub fn sample(&self, backend: &impl Backend, job: &mut dyn Job) -> Result<Duration> {
        job.reset()?;
        backend.wait()?;
        let start = Instant::now();
        (0..self.calls).try_for_each(|_| job.call())?;
        job.wait()?;
        backend.wait()?;
        Ok(start.elapsed() / self.calls)
    }
}

/// A job that is made of closures over a state.
pub(crate) fn job<'a, S: 'a>(
    state: S,
    call: impl Fn(&mut S) -> Result<()> + 'a,
    output: impl Fn(&S) -> Result<Vec<u8>> + 'a,
) -> Result<Box<dyn Job + 'a>> {
    job_with_reset(state, |_| Ok(()), call, output)
}

pub(crate) fn job_with_reset<'a, S: 'a>(
    state: S,
    reset: impl Fn(&mut S) -> Result<()> + 'a,
    call: impl Fn(&mut S) -> Result<()> + 'a,
    output: impl Fn(&S) -> Result<Vec<u8>> + 'a,
) -> Result<Box<dyn Job + 'a>> {
    let (reset, call, output) = (Box::new(reset), Box::new(call), Box::new(output));
    Ok(Box::new(Closures { state, reset, call, output }))
}

type Step<'a, S> = Box<dyn Fn(&mut S) -> Result<()> + 'a>;
type Output<'a, S> = Box<dyn Fn(&S) -> Result<Vec<u8>> + 'a>;

struct Closures<'a, S> {
    state: S,
    reset: Step<'a, S>,
    call: Step<'a, S>,
    output: Output<'a, S>,
}

impl<S> Job for Closures<'_, S> {
    fn call(&mut self) -> Result<()> {
        (self.call)(&mut self.state)
    }

    fn reset(&mut self) -> Result<()> {
        (self.reset)(&mut self.state)
    }

    fn output(&self) -> Result<Vec<u8>> {
        (self.output)(&self.state)
    }
}

pub(crate) fn bytes_of<B: Backend, T: Item>(backend: &B, buffer: &B::Buffer<T>) -> Result<Vec<u8>> {
    Ok(bytemuck::cast_slice(&backend.download(buffer.slice(..))?).to_vec())
}
