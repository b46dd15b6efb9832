use crate::case::{Case, random_items};
use crate::compare::same;
use crate::guarded::Guarded;
use anyhow::Result;
use prims::cubecl::future::block_on;
use prims::prelude::*;
use prims::{Element, Primitives};

pub fn round_trip<B: Backend, T: Element>(backend: &B, case: Case) -> Result<()> {
    let rng = &mut case.rng();
    let data: Vec<T> = case.values(rng);
    let mut buffer = Guarded::<B, T>::poisoned(backend, rng, case.len)?;
    backend.write(&data, buffer.view_mut())?;
    same("the buffer", &buffer.contents()?, &data)?;
    same("a download", &backend.download(buffer.view())?, &data)?;
    same("an async download", &block_on(backend.download_async(buffer.view()))?, &data)?;
    Ok(backend.wait()?)
}

/// Eight threads share the backend, and each takes over a buffer that another has work queued on.
pub fn threads<B: Primitives>(backend: &B) -> Result<()> {
    let rng = &mut fastrand::Rng::with_seed(8);
    let mut expected: Vec<Vec<u32>> =
        (0..8).map(|thread| random_items(rng, 300 << thread)).collect();
    let mut buffers =
        expected.iter().map(|data| backend.upload(data)).collect::<Result<Vec<_>, _>>()?;
    fn step<B: Primitives>(backend: &B, mut data: B::ViewMut<'_, u32>) -> prims::Result<()> {
        backend.sort(data.slice_mut(..), Order::ascending())?;
        backend.scan_with(InOut::InPlace(data), ScanKind::Inclusive)
    }
    for _ in 0..4 {
        buffers = std::thread::scope(|scope| {
            let work = |mut buffer: B::Buffer<u32>| {
                scope.spawn(move || step(backend, buffer.slice_mut(..)).map(|()| buffer))
            };
            let threads: Vec<_> = buffers.into_iter().map(work).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().expect("no panic"))
                .collect::<Result<_, _>>()
        })?;
        expected.iter_mut().try_for_each(|data| step(&prims::Cpu, data))?;
    }
    let check = |(buffer, expected): (&B::Buffer<u32>, &Vec<u32>)| {
        same("a thread's buffer", &backend.download(buffer.slice(..))?, expected)
    };
    buffers.iter().zip(&expected).try_for_each(check)
}
