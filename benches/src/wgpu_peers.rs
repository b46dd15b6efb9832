//! The `lampshade` crate, on a wgpu device of its own and the workloads of the same ids.

use crate::data::*;
use crate::job::{Job, Workload};
use lampshade::{Context, Histogram, KeyValueSorter, Sorter};
use prims::cubecl::future::block_on;
use prims::{Error, Result};
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{Buffer, BufferUsages, Device};

type Call = Box<dyn FnMut(&Buffer, &Buffer, u32) -> Result<(), lampshade::Error>>;

struct Peer {
    device: Device,
    input: Buffer,
    output: Buffer,
    len: u32,
    call: Call,
}

fn failed(error: impl ToString) -> Error {
    Error::Device { reason: error.to_string() }
}

impl Job for Peer {
    fn call(&mut self) -> Result<()> {
        (self.call)(&self.input, &self.output, self.len).map_err(failed)
    }

    fn wait(&mut self) -> Result<()> {
        self.device.poll(wgpu::PollType::wait_indefinitely()).map(drop).map_err(failed)
    }

    fn output(&self) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }
}

/// The input is `2^bits` elements of `words` words. The result is not checked.
fn peer<'a>(
    family: &str,
    bits: u32,
    words: usize,
    word: fn(u64) -> u32,
    open: fn(&Context) -> Call,
) -> Workload<'a> {
    let len = 1 << bits;
    let workload = Workload::new(format!("{family}/2^{bits}"), len, move || {
        let context = block_on(Context::init()).map_err(failed)?;
        let data = generate(len * words, word);
        let contents = bytemuck::cast_slice(&data);
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let [input, output] = [(); 2].map(|()| {
            context.device.create_buffer_init(&BufferInitDescriptor {
                label: None,
                contents,
                usage,
            })
        });
        let call = open(&context);
        Ok(Box::new(Peer { device: context.device, input, output, len: len as u32, call }))
    });
    workload.by("lampshade")
}

/// The peer's workloads. It refuses to sort 2^27 keys or more.
pub fn wgpu_peers<'a>() -> Vec<Workload<'a>> {
    let keys = |context: &Context| -> Call {
        let mut sorter = Sorter::from_context(context);
        Box::new(move |input, output, len| sorter.sort_gpu_to_gpu(input, output, len))
    };
    let pairs = |context: &Context| -> Call {
        let mut sorter = KeyValueSorter::from_context(context);
        Box::new(move |input, output, len| sorter.sort_gpu_to_gpu(input, output, len))
    };
    let histogram = |context: &Context| -> Call {
        let bins = Histogram::from_context(context);
        Box::new(move |input, output, len| bins.histogram_gpu_to_gpu(input, output, len, 256))
    };
    let mut list = Vec::new();
    for bits in [16, 20, 24, 26] {
        list.push(peer("sort/u32/uniform", bits, 1, uniform, keys));
        list.push(peer("sort-pairs/u32/uniform", bits, 2, |i| uniform(i / 2), pairs));
    }
    for bits in [16, 20, 24, 28] {
        list.push(peer("histogram/u32/quarter-hot/256", bits, 1, quarter_hot, histogram));
    }
    list
}
