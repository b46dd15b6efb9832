//! Moving data between the host and the device, and waiting.

use crate::call::Call;
use crate::region::Region;
use crate::{Gpu, GpuBuffer, GpuView, GpuViewMut, fill, host_copy, loan};
use core::ops::Range;
use cubecl::bytes::Bytes;
use cubecl::future::block_on;
use cubecl::server::ServerError;
use prims_core::{Backend, Element, Error, Item, Result, Slice, check_len};

/// Transfers go in pieces, so that CubeCL reuses its pinned staging and copies overlap.
const PIECE: usize = 32 << 20;

impl Backend for Gpu {
    type Buffer<T: Item> = GpuBuffer<T>;
    type View<'a, T: Item> = GpuView<'a, T>;
    type ViewMut<'a, T: Item> = GpuViewMut<'a, T>;

    fn name(&self) -> String {
        format!("{} on {}", self.runtime, self.client.properties().identity.name)
    }

    fn supports<T: Element>(&self) -> bool {
        self.has(T::TYPE)
    }

    fn alloc<T: Item>(&self, len: usize) -> Result<GpuBuffer<T>> {
        Ok(GpuBuffer::new(self.allocate(len, size_of::<T>())?.handle, len))
    }

    fn write<T: Item>(&self, data: &[T], to: GpuViewMut<'_, T>) -> Result<()> {
        check_len("the destination", data.len(), to.len())?;
        let mut call = self.call();
        let to = call.output(to)?;
        call.write(bytemuck::cast_slice(data), &to)
    }

    fn read<T: Item>(&self, from: GpuView<'_, T>, data: &mut [T]) -> Result<()> {
        check_len("the destination", from.len(), data.len())?;
        let mut call = self.call();
        let from = call.input(from)?;
        call.check_offsets()?;
        call.read(&from, bytemuck::cast_slice_mut(data))
    }

    fn download_async<T: Item>(
        &self,
        from: Self::View<'_, T>,
    ) -> impl Future<Output = Result<Vec<T>>> + Send {
        let len = from.len();
        let mut call = self.call();
        let requests = call.input(from).map(|from| {
            let verdict = call.state.offsets_verdict.take();
            (verdict.map(|verdict| self.request(&verdict)), self.request(&from))
        });
        drop(call);
        async move {
            let (verdict, contents) = requests?;
            let failed = |error| self.call().failed(&error);
            if let Some(verdict) = verdict {
                judge_offsets(verdict.await.map_err(failed)?.bytes())?;
            }
            let mut data = bytemuck::zeroed_vec(len);
            let contents = contents.await.map_err(failed)?;
            host_copy::copy(contents.bytes(), bytemuck::cast_slice_mut(&mut data));
            Ok(data)
        }
    }

    fn wait(&self) -> Result<()> {
        let mut call = self.call();
        let written = call.take_written();
        let done = block_on(self.client.sync_buffers(written.iter().map(|handle| &**handle)));
        let verdict = call.check_offsets();
        done.map_err(|error| call.failed(&error)).and(verdict)
    }
}

/// Bytes read back, of which `range` was asked for.
struct Reply {
    words: Bytes,
    range: Range<usize>,
}

impl Reply {
    fn bytes(&self) -> &[u8] {
        &self.words[self.range.clone()]
    }
}

impl Gpu {
    /// Queues a read. wgpu copies whole words only.
    fn request(
        &self,
        from: &Region,
    ) -> impl Future<Output = Result<Reply, ServerError>> + Send + use<'_> {
        let skip = from.offset % 4;
        let range = skip..skip + from.bytes();
        let handle = from.trimmed(from.offset - skip..from.offset + from.bytes());
        let words = self.client.read_async(vec![handle]);
        async move { Ok(Reply { words: words.await?.remove(0), range }) }
    }
}

impl Call<'_> {
    pub fn write(&mut self, data: &[u8], to: &Region) -> Result<()> {
        // wgpu copies whole words only, so a kernel places the bytes around them.
        let grain = if self.gpu.runtime.starts_with("wgpu") { 4 } else { 1 };
        let start = (to.offset.next_multiple_of(grain) - to.offset).min(data.len());
        let end = data.len() - (data.len() - start) % grain;
        for edge in [0..start, end..data.len()].into_iter().filter(|edge| !edge.is_empty()) {
            let mut word = [0; 4];
            word[..edge.len()].copy_from_slice(&data[edge.clone()]);
            let staged = self.scratch(4, 1)?;
            self.write(&word, &staged)?;
            fill::copy(self, &staged.part(0..edge.len()), &to.with_width(1).part(edge));
        }
        let places = (to.offset + start..).step_by(PIECE);
        let pieces = places.zip(data[start..end].chunks(PIECE));
        let pieces = pieces.map(|(at, piece)| (to.trimmed(at..at + piece.len()), piece));
        loan::write_all(&self.gpu.client, pieces);
        Ok(())
    }

    /// A new allocation that holds `data`.
    pub fn upload<T: Item>(&mut self, data: &[T]) -> Result<Region> {
        let region = self.gpu.allocate(data.len(), size_of::<T>())?;
        self.write(bytemuck::cast_slice(data), &region)?;
        Ok(region)
    }

    pub fn read(&mut self, from: &Region, data: &mut [u8]) -> Result<()> {
        let (gpu, from) = (self.gpu, from.with_width(1));
        let mut requests = (0..data.len())
            .step_by(PIECE)
            .map(|at| gpu.request(&from.part(at..from.len.min(at + PIECE))))
            .peekable();
        for piece in data.chunks_mut(PIECE) {
            let request = requests.next().expect("there is a request for each piece");
            // The next piece crosses the bus while this one is copied.
            requests.peek();
            host_copy::copy(block_on(request).map_err(|error| self.failed(&error))?.bytes(), piece);
        }
        Ok(())
    }

    pub fn download<T: Item>(&mut self, from: &Region) -> Result<Vec<T>> {
        let mut data = bytemuck::zeroed_vec(from.bytes() / size_of::<T>());
        self.read(from, bytemuck::cast_slice_mut(&mut data))?;
        Ok(data)
    }

    pub fn check_offsets(&mut self) -> Result<()> {
        match self.state.offsets_verdict.take() {
            Some(verdict) => judge_offsets(&self.download(&verdict)?),
            None => Ok(()),
        }
    }
}

fn judge_offsets(verdict: &[u8]) -> Result<()> {
    if verdict == [0; 4] { Ok(()) } else { Err(Error::InvalidOffsets) }
}
