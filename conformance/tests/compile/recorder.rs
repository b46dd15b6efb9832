//! A CubeCL server that runs nothing, and keeps the kernels that it is given.

use cubecl_common::device::{DeviceId, DeviceService, ServiceId};
use cubecl_environment::stream::StreamId;
use cubecl_server::allocator::ContiguousMemoryLayoutPolicy;
use cubecl_server::dry_run::LaunchMode;
use cubecl_server::id::KernelId;
use cubecl_server::logging::ServerLogger;
use cubecl_server::memory_management::{
    ManagedMemoryHandle, MemoryAllocationMode, StreamMemoryReport,
};
use cubecl_server::server::*;
use cubecl_server::storage::{ComputeStorage, ManagedResource, StorageHandle, StorageId};
use prims::Gpu;
use prims::cubecl::CubeKernel;
use prims::cubecl::bytes::Bytes;
use prims::cubecl::client::Client;
use prims::cubecl::future::DynFut;
use prims::cubecl::ir::{DeviceProperties, TargetProperties};
use prims::cubecl::profile::ProfileDuration;
use prims::prelude::*;
use std::collections::HashSet;
use std::sync::{Arc, Mutex};

/// Each kernel once, in the order of their first launches.
pub type Launched = Arc<Mutex<Vec<Box<dyn CubeKernel>>>>;

struct Recorder {
    utilities: Arc<ServerUtilities>,
    seen: HashSet<KernelId>,
    launched: Launched,
}

pub fn client(
    index: u16,
    runtime: &'static str,
    properties: DeviceProperties,
) -> (Client, Launched) {
    let (device, launched) = (DeviceId::new(0, index), Launched::default());
    let (utilities, _) = ServerUtilities::init(
        ServiceId::of::<Recorder>(device),
        runtime,
        properties,
        TargetProperties::default(),
        Arc::default(),
        ContiguousMemoryLayoutPolicy::new(256),
    );
    let recorder = Recorder {
        utilities: Arc::new(utilities),
        seen: HashSet::new(),
        launched: launched.clone(),
    };
    (Client::init(device, recorder), launched)
}

/// Makes the calls that the laws reach only after a right answer, and waits.
pub fn launch_the_rest(gpu: &Gpu) {
    fn ask<S: prims::Symbol>(gpu: &Gpu) -> prims::Result<()> {
        let trie = gpu.trie(Alphabet::separated_by(S::zeroed()))?;
        let (text, offsets, mut counts) = (gpu.alloc(4)?, gpu.alloc(2)?, gpu.alloc(1)?);
        let batch = || WordBatch { text: text.slice(..), offsets: offsets.slice(..) };
        trie.count_words(batch(), counts.slice_mut(..))?;
        trie.count_prefixes(batch(), counts.slice_mut(..))?;
        trie.words(&[]).map(drop)
    }
    [ask::<u8>, ask::<u16>, ask::<u32>].iter().for_each(|ask| _ = ask(gpu));
    _ = gpu.wait();
}

impl std::fmt::Debug for Recorder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Recorder")
    }
}

impl Server for Recorder {
    unsafe fn launch(
        &mut self,
        kernel: Box<dyn CubeKernel>,
        _: CubeCount,
        _: KernelArguments,
        _: StreamId,
        _: LaunchMode,
    ) {
        if self.seen.insert(kernel.id()) {
            self.launched.lock().expect("no panic").push(kernel);
        }
    }

    /// Every eight bytes read as a one: to the trie, a word that is too long, and one word to list.
    fn read(
        &mut self,
        reads: Vec<CopyDescriptor>,
        _: StreamId,
    ) -> DynFut<Result<Vec<Bytes>, ServerError>> {
        let ones = |read: &CopyDescriptor| {
            (0..read.handle.size_in_used()).map(|at| u8::from(at % 8 == 0)).collect()
        };
        let replies = reads.iter().map(ones).map(Bytes::from_bytes_vec).collect();
        Box::pin(std::future::ready(Ok(replies)))
    }

    fn utilities(&self) -> Arc<ServerUtilities> {
        self.utilities.clone()
    }

    fn logger(&self) -> Arc<ServerLogger> {
        self.utilities.logger.clone()
    }

    fn initialize_memory(
        &mut self,
        _: ManagedMemoryHandle,
        _: u64,
        _: StreamId,
    ) -> Result<(), ServerError> {
        Ok(())
    }

    fn write(&mut self, _: Vec<(CopyDescriptor, Bytes)>, _: StreamId) {}

    fn sync(&mut self, _: Vec<BufferBinding>, _: StreamId) -> DynFut<Result<(), ServerError>> {
        Box::pin(std::future::ready(Ok(())))
    }

    fn check(&mut self, _: Vec<BufferBinding>, _: StreamId) -> Result<(), ServerError> {
        Ok(())
    }

    fn flush(&mut self, _: StreamId) -> Result<(), ServerError> {
        Ok(())
    }

    fn memory_report(&mut self, _: StreamId) -> Option<StreamMemoryReport> {
        None
    }

    fn memory_cleanup(&mut self, _: StreamId) -> Result<(), ServerError> {
        Ok(())
    }

    fn allocation_mode(&mut self, _: MemoryAllocationMode, _: StreamId) {}

    fn start_profile(&mut self, _: StreamId) -> Result<ProfilingToken, ServerError> {
        unreachable!("prims does not profile")
    }

    fn end_profile(
        &mut self,
        _: StreamId,
        _: ProfilingToken,
    ) -> Result<ProfileDuration, ProfileError> {
        unreachable!("prims does not profile")
    }
}

impl ServerCommunication for Recorder {}

impl ServerStorage for Recorder {
    type Storage = NoStorage;

    fn get_resource(
        &mut self,
        _: BufferBinding,
        _: StreamId,
    ) -> Result<ManagedResource<()>, ServerError> {
        unreachable!("prims asks for no raw memory")
    }
}

impl DeviceService for Recorder {
    fn init(_: DeviceId) -> Self {
        unreachable!("a recorder is made with its client")
    }

    fn utilities(&self) -> Arc<dyn std::any::Any + Send + Sync> {
        self.utilities.clone()
    }
}

enum NoStorage {}

impl ComputeStorage for NoStorage {
    type Resource = ();

    fn alignment(&self) -> usize {
        match *self {}
    }

    fn get(&mut self, _: &StorageHandle) -> Result<(), IoError> {
        match *self {}
    }

    fn alloc(&mut self, _: u64) -> Result<StorageHandle, IoError> {
        match *self {}
    }

    fn dealloc(&mut self, _: StorageId) {}

    fn flush(&mut self) {}

    fn bytes_allocated(&self) -> u64 {
        match *self {}
    }
}
