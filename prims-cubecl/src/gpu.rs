//! The backend value.

use crate::call::{Call, State};
use crate::limits::{Limits, Tuning};
use crate::region::CHUNK_BYTES;
use cubecl::prelude::Client;
use cubecl::server::{Handle, ServerError};
use prims_core::{Element, ElementType, Error, Result};
use std::sync::{Arc, Mutex, PoisonError};

/// The GPU backend. Clones share one stream, whichever thread calls them.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) client: Client,
    /// The runtime, and for wgpu its shader language.
    pub(crate) runtime: &'static str,
    pub(crate) tuning: Tuning,
    /// A few unused bytes, whose handle names the device and the stream.
    pub(crate) home: Handle,
    state: Arc<Mutex<State>>,
}

impl Gpu {
    /// A backend on the caller's client, and on the stream that it uses on this thread. Work queued
    /// there before and after a primitive is ordered with it.
    pub fn from_client(client: &Client) -> Self {
        let mut client = client.clone();
        let home = client.empty(CHUNK_BYTES);
        // SAFETY: the stream is the client's own, and `Call` keeps threads from interleaving on it.
        unsafe { client.set_stream(home.stream) };
        let (runtime, tuning) = (client.name(), Tuning::new(Limits::of(&client)));
        Self { runtime, tuning, client, home, state: Arc::default() }
    }

    /// The client, fixed to this backend's stream: launch your own kernels through it.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// What the plans go by.
    pub fn tuning(&self) -> Tuning {
        self.tuning
    }

    /// A backend on the same stream that plans otherwise.
    ///
    /// # Safety
    /// The limits must claim nothing that the device lacks: kernels rely on them.
    pub unsafe fn with_tuning(&self, tuning: Tuning) -> Self {
        Self { tuning, ..self.clone() }
    }

    /// Starts a call, whose launches no other thread's come between.
    pub(crate) fn call(&self) -> Call<'_> {
        Call::new(self, self.state.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) fn has(&self, element: ElementType) -> bool {
        let limits = &self.tuning.limits;
        (element.bytes() < 8 || limits.int64) && (element != ElementType::F64 || limits.float64)
    }

    pub(crate) fn require<T: Element>(&self) -> Result<()> {
        if self.has(T::TYPE) { Ok(()) } else { Err(Error::UnsupportedType { element: T::TYPE }) }
    }

    /// CubeCL orders work within a stream only, so a buffer from another could race.
    pub(crate) fn check_home(&self, handle: &Handle) -> Result<()> {
        let at_home = handle.service == self.home.service && handle.stream == self.home.stream;
        if at_home { Ok(()) } else { Err(Error::ForeignBuffer) }
    }
}

impl std::fmt::Debug for Gpu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&prims_core::Backend::name(self))
    }
}

/// CubeCL's message on one line, without its backtrace.
pub(crate) fn reason(error: &ServerError) -> String {
    let text = error.to_string();
    let message = text.split("Backtrace").next().unwrap_or_default();
    message.split_whitespace().collect::<Vec<_>>().join(" ")
}
