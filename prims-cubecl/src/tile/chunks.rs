//! Streaming through a view by aligned loads of 16 bytes, whatever its offset and element width.

use super::binding::{cells, cells_mut, declare_scalar};
use super::{Binding, Cell, Cube, Form, Register, high_word, join};
use cubecl::prelude::*;

pub(crate) type Chunk = Vector<u32, Const<4>>;

/// The chunks that one prefetch stands for.
const PREFETCHED: u32 = 4;

/// A view, by chunk. The first and last chunks may hold elements that are not the view's.
#[derive(CubeType)]
pub(crate) struct Chunks {
    buffer: Box<[u32]>,
    skip: u32,
    /// The view's first element in chunk 0.
    pub head: u32,
    /// The index of the last chunk.
    pub last: u32,
    /// Where the view ends in the last chunk.
    pub tail: u32,
    #[cube(comptime)]
    pub form: Form,
}

impl LaunchArg for Chunks {
    type RuntimeArg = Binding;
    type CompilationArg = Form;

    fn register(binding: Binding, launcher: &mut KernelLauncher) -> Form {
        binding.register(4, launcher)
    }

    fn expand(form: &Form, builder: &mut KernelBuilder) -> ChunksExpand {
        let buffer = form.declare(builder);
        let [skip, head, last, tail] = [(); 4].map(|()| declare_scalar(builder));
        ChunksExpand { buffer, skip, head, last, tail, form: *form }
    }
}

#[cube]
impl Chunks {
    /// Chunk `index`, or the last chunk for an index past it.
    pub fn load(&self, index: u32) -> Chunk {
        let at = (self.skip + min(index, self.last)) as usize;
        if comptime!(self.form.cell == Cell::Words(4)) {
            cells::<Chunk>(&self.buffer)[at]
        } else {
            let mut chunk = Vector::new(0u32);
            #[unroll]
            for word in 0..4usize {
                if self.has_word(min(index, self.last), word) {
                    chunk.insert(word, self.buffer[4 * at + word]);
                }
            }
            chunk
        }
    }

    /// The cube starts moving up to `len` chunks to the cache, where the device can be told to.
    pub fn prefetch(&self, start: u32, len: u32, #[comptime] cube: Cube) {
        if comptime!(cube.ptx && self.form.cell == Cell::Words(4)) {
            let len = min(len, max(self.last, start) - start);
            let (chunks, first) = (cells::<Chunk>(&self.buffer), self.skip + start);
            for index in range_stepped(UNIT_POS_X * PREFETCHED, len, cube.units * PREFETCHED) {
                let chunk = &chunks[(first + index) as usize];
                gpu_asm!(
                    "{{ .reg .u64 a; cvta.to.global.u64 a, {}; prefetch.global.L2 [a]; }}",
                    mem_in(_) chunk, options(explicit_mem)
                );
            }
        }
    }

    /// Overwrites a whole chunk.
    pub fn store(&mut self, index: u32, chunk: Chunk) {
        let at = (self.skip + index) as usize;
        if comptime!(self.form.cell == Cell::Words(4)) {
            cells_mut::<Chunk>(&mut self.buffer)[at] = chunk;
        } else {
            #[unroll]
            for word in 0..4usize {
                if self.has_word(index, word) {
                    self.buffer[4 * at + word] = chunk.extract(word);
                }
            }
        }
    }

    /// Overwrites the view's elements in a chunk, which may lie past the last.
    pub fn store_within(&mut self, index: u32, chunk: Chunk) {
        if self.is_inner(index) {
            self.store(index, chunk);
        } else if index <= self.last {
            let own = self.own_bits(index);
            self.store(index, (chunk & own) | (self.load(index) & !own));
        }
    }

    /// Whether a chunk lies between the first and the last, so that all of it is the view's.
    pub fn is_inner(&self, index: u32) -> bool {
        index > 0 && index < self.last
    }

    /// Whether element `lane` of a chunk is the view's.
    pub fn holds(&self, index: u32, lane: u32) -> bool {
        (index > 0 || lane >= self.head)
            && (index < self.last || (index == self.last && lane < self.tail))
    }

    /// The bits of a chunk that are the view's.
    pub fn own_bits(&self, index: u32) -> Chunk {
        let width = comptime!(self.form.width as u32);
        let from = select(index == 0, self.head * width, 0u32);
        let to =
            select(index < self.last, 16u32, select(index == self.last, self.tail * width, 0u32));
        let mut bits = Vector::new(0u32);
        #[unroll]
        for word in 0..4usize {
            bits.insert(word, bytes_below(to, word) & !bytes_below(from, word));
        }
        bits
    }

    fn has_word(&self, index: u32, #[comptime] word: usize) -> bool {
        index < self.last
            || self.tail * comptime!(self.form.width as u32) > comptime!(4 * word as u32)
    }
}

/// The bits of a chunk's `word` that lie in its first `bytes` bytes.
#[cube]
fn bytes_below(bytes: u32, #[comptime] word: usize) -> u32 {
    let start = comptime!(4 * word as u32);
    let inside = max(bytes, start) - start;
    select(inside >= 4, 0xffff_ffffu32, (1u32 << (8 * (inside & 3))) - 1)
}

/// Element `lane` of a chunk, as a bit pattern.
#[cube]
pub(crate) fn element<W: Register>(
    chunk: Chunk,
    #[comptime] lane: usize,
    #[comptime] width: usize,
) -> W {
    let word = chunk.extract(comptime!(lane * width / 4));
    if comptime!(width == 8) {
        join::<W>(word, chunk.extract(comptime!(2 * lane + 1)))
    } else if comptime!(width == 4) {
        W::cast_from(word)
    } else {
        let shift = comptime!((lane * width % 4 * 8) as u32);
        W::cast_from((word >> shift) & comptime!((1u32 << (8 * width)) - 1))
    }
}

/// As [`element`], for a lane that is known only at run time.
#[cube]
pub(crate) fn element_at<W: Register>(chunk: Chunk, lane: u32, #[comptime] width: usize) -> W {
    let byte = lane * comptime!(width as u32);
    let low = select(byte & 8 == 0, chunk.extract(0usize), chunk.extract(2usize));
    let high = select(byte & 8 == 0, chunk.extract(1usize), chunk.extract(3usize));
    if comptime!(width == 8) {
        join::<W>(low, high)
    } else {
        let word = select(byte & 4 == 0, low, high) >> (8 * (byte & 3));
        W::cast_from(word & comptime!(u32::MAX >> (32 - 8 * width)))
    }
}

/// The chunk of these elements, each cut to `width` bytes.
#[cube]
pub(crate) fn pack<W: Register>(elements: &Array<W>, #[comptime] width: usize) -> Chunk {
    let mut chunk = Vector::new(0u32);
    #[unroll]
    for word in 0..4usize {
        let first = comptime!(4 * word / width);
        if comptime!(width == 8 && word % 2 == 1) {
            chunk.insert(word, high_word::<W>(elements[first]));
        } else if comptime!(width >= 4) {
            chunk.insert(word, u32::cast_from(elements[first]));
        } else {
            let mut bits = 0u32;
            #[unroll]
            for lane in 0..comptime!(4 / width) {
                let pattern = u32::cast_from(elements[comptime!(first + lane)]);
                let cut = pattern & comptime!((1u32 << (8 * width)) - 1);
                bits |= cut << comptime!((8 * width * lane) as u32);
            }
            chunk.insert(word, bits);
        }
    }
    chunk
}

/// The 16 bytes that start `bytes` into `low`, which `high` follows. `bytes` is at most 16, and a
/// multiple of `width`.
#[cube]
pub(crate) fn realign(low: Chunk, high: Chunk, bytes: u32, #[comptime] width: usize) -> Chunk {
    let mut words = Array::<u32>::new(8usize);
    #[unroll]
    for word in 0..4usize {
        words[word] = low.extract(word);
        words[word + 4] = high.extract(word);
    }
    #[unroll]
    for word in 0..6usize {
        words[word] = select(bytes & 8 == 0, words[word], words[word + 2]);
    }
    if comptime!(width < 8) {
        #[unroll]
        for word in 0..5usize {
            words[word] = select(bytes & 4 == 0, words[word], words[word + 1]);
        }
    }
    let mut chunk = Vector::new(0u32);
    #[unroll]
    for word in 0..4usize {
        let mut bits = words[word];
        if comptime!(width < 4) {
            // Two shifts, since one of 32 is undefined.
            let shift = 8 * (bytes & 3);
            bits = (bits >> shift) | (words[word + 1] << 1u32 << (31 - shift));
        }
        chunk.insert(word, select(bytes == 16, high.extract(word), bits));
    }
    chunk
}
