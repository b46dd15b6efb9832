//! Counters in shared memory, and the atomic operations that CubeCL lowers slowly on CUDA.

use super::{Cube, NONE, Register, high_word};
use cubecl::prelude::*;

/// Words of shared memory this far apart share a bank.
pub(crate) const BANKS: u32 = 32;

/// A value for `gpu_asm!`, which would pass the address of a mutable variable in its place.
#[cube]
#[allow(clippy::eq_op, reason = "any operation makes a value")]
fn operand(value: u32) -> u32 {
    value | value
}

/// `value`, of which CUDA's compiler then knows nothing: it neither moves nor shares the work on it.
#[cube]
pub(crate) fn opaque(value: u32, #[comptime] cube: Cube) -> u32 {
    if comptime!(cube.ptx) {
        let value = operand(value);
        let result: u32;
        gpu_asm!("mov.b32 {}, {};", out(_) result, in(_) value, options(nomem));
        result
    } else {
        value
    }
}

/// Stores to an atomic word in global memory. CubeCL would exchange it.
#[cube]
pub(crate) fn put(word: &Atomic<u32>, value: u32, #[comptime] cube: Cube) {
    if comptime!(cube.ptx) {
        let value = operand(value);
        gpu_asm!(
            "{{ .reg .u64 a; cvta.to.global.u64 a, {}; st.relaxed.gpu.global.u32 [a], {}; }}",
            mem_inout(_) word, in(_) value, options(explicit_mem)
        );
    } else {
        word.store(value);
    }
}

/// Some value that a global word has held during this launch: it may come from the near cache.
#[cube]
pub(crate) fn peek(word: &Atomic<u32>, #[comptime] cube: Cube) -> u32 {
    if comptime!(cube.ptx) {
        let value: u32;
        gpu_asm!(
            "{{ .reg .u64 a; cvta.to.global.u64 a, {1}; ld.global.ca.u32 {0}, [a]; }}",
            out(_) value, mem_in(_) word, options(explicit_mem)
        );
        value
    } else {
        word.load()
    }
}

/// Sets a word that holds `empty` and never returns to it. Gives what the word held before and what
/// it holds now, which is `empty` only if the exchange failed spuriously, as it may on Metal.
#[cube]
pub(crate) fn claim(
    word: &Atomic<u32>,
    empty: u32,
    value: u32,
    #[comptime] cube: Cube,
) -> (u32, u32) {
    let old = word.compare_exchange_weak(empty, value);
    let now = if comptime!(cube.ptx) { select(old == empty, value, old) } else { word.load() };
    (old, now)
}

/// A cell's PTX address in shared memory. CubeCL's own atomics use slow generic addresses.
#[cube]
fn shared_address<C: CubePrimitive>(cell: &C) -> u32 {
    let address: u32;
    gpu_asm!(
        "{{ .reg .u64 a; cvta.to.shared.u64 a, {1}; cvt.u32.u64 {0}, a; }}",
        out(_) address, in(_) cell, options(pure, nomem)
    );
    address
}

/// Stores to shared memory before any later use of [`Counters`]. CUDA's assembler would run dozens
/// of those first, and keep all their results in registers.
#[cube]
pub(crate) fn store_in_turn<W: Register>(
    cells: &mut Shared<[W]>,
    index: u32,
    value: W,
    #[comptime] cube: Cube,
) {
    if comptime!(cube.ptx) {
        let address = shared_address::<W>(&cells[0]) + comptime!(size_of::<W>() as u32) * index;
        let (low, high) = (operand(u32::cast_from(value)), operand(high_word::<W>(value)));
        if comptime!(W::WIDE) {
            gpu_asm!(
                "st.volatile.shared.v2.u32 [{}], {{ {}, {} }};",
                in(_) address, in(_) low, in(_) high,
                options(explicit_mem, reads_address_space shared, writes_address_space shared)
            );
        } else {
            store_word(address, low);
        }
    } else {
        cells[index as usize] = value;
    }
}

#[cube]
fn store_word(address: u32, value: u32) {
    gpu_asm!(
        "st.volatile.shared.u32 [{}], {};",
        in(_) address, in(_) value,
        options(explicit_mem, reads_address_space shared, writes_address_space shared)
    );
}

/// Atomic words in shared memory. They start dirty.
#[derive(CubeType)]
pub(crate) struct Counters {
    words: Shared<[Atomic<u32>]>,
    #[cube(comptime)]
    len: u32,
    #[cube(comptime)]
    cube: Cube,
}

#[cube]
impl Counters {
    pub fn new(#[comptime] len: u32, #[comptime] cube: Cube) -> Counters {
        Counters { words: Shared::<[Atomic<u32>]>::new_slice(comptime!(len as usize)), len, cube }
    }

    /// Sets all the words. A barrier must follow.
    pub fn fill(&self, value: u32) {
        let (len, units) = (comptime!(self.len), comptime!(self.cube.units));
        #[unroll(len <= 16 * units)]
        for round in 0..comptime!(len / units) {
            self.set(round * units + UNIT_POS_X, value);
        }
        if UNIT_POS_X < comptime!(len % units) {
            self.set(comptime!(len - len % units) + UNIT_POS_X, value);
        }
    }

    pub fn get(&self, index: u32) -> u32 {
        if comptime!(self.cube.ptx) {
            let address = self.address(index);
            let value: u32;
            gpu_asm!(
                "ld.volatile.shared.u32 {}, [{}];",
                out(_) value, in(_) address,
                options(explicit_mem, reads_address_space shared, writes_address_space shared)
            );
            value
        } else {
            self.words[index as usize].load()
        }
    }

    pub fn set(&self, index: u32, value: u32) {
        if comptime!(self.cube.ptx) {
            store_word(self.address(index), operand(value));
        } else {
            self.words[index as usize].store(value);
        }
    }

    pub fn at(&self, index: u32) -> &Atomic<u32> {
        &self.words[index as usize]
    }

    /// Adds `amount`, and gives the earlier value.
    pub fn add(&self, index: u32, amount: u32) -> u32 {
        if comptime!(self.cube.ptx) {
            let (address, amount) = (self.address(index), operand(amount));
            let earlier: u32;
            gpu_asm!(
                "atom.shared.add.u32 {}, [{}], {};",
                out(_) earlier, in(_) address, in(_) amount,
                options(explicit_mem, reads_address_space shared, writes_address_space shared)
            );
            earlier
        } else {
            self.words[index as usize].fetch_add(amount)
        }
    }

    /// Adds one. On CUDA the lanes that meet on a word are merged.
    pub fn bump(&self, index: u32) {
        if comptime!(self.cube.ptx) {
            let address = self.address(index);
            gpu_asm!(
                "red.shared.add.u32 [{}], 1;",
                in(_) address,
                options(explicit_mem, reads_address_space shared, writes_address_space shared)
            );
        } else {
            self.words[index as usize].fetch_add(1);
        }
    }

    /// Adds one to word `column` of `row`, if that is below `rows`. Row `rows` must exist, and is spoilt.
    pub fn bump_below(&self, row: u32, rows: u32, column: u32, #[comptime] columns: u32) {
        if comptime!(self.cube.ptx) {
            // Lanes that meet there cost nothing, and a branch would.
            self.bump(min(row, rows) * columns + column);
        } else if row < rows {
            self.bump(row * columns + column);
        }
    }

    fn address(&self, index: u32) -> u32 {
        shared_address::<Atomic<u32>>(&self.words[0]) + 4 * index
    }

    /// Sets these bits of a word. A barrier must follow.
    pub fn include(&self, index: u32, bits: u32) {
        if comptime!(self.cube.ptx) {
            let (address, bits) = (self.address(index), operand(bits));
            gpu_asm!(
                "red.shared.or.b32 [{}], {};",
                in(_) address, in(_) bits,
                options(explicit_mem, reads_address_space shared, writes_address_space shared)
            );
        } else if bits & !self.get(index) != 0 {
            self.words[index as usize].fetch_or(bits);
        }
    }

    /// Raises a word to the greatest `value` of all units. A barrier must follow.
    pub fn raise(&self, index: u32, value: u32) {
        if comptime!(self.cube.ptx) {
            // The assembler merges the lanes of a plane.
            let (address, value) = (self.address(index), operand(value));
            gpu_asm!(
                "red.shared.max.u32 [{}], {};",
                in(_) address, in(_) value,
                options(explicit_mem, reads_address_space shared, writes_address_space shared)
            );
        } else if value > self.get(index) {
            self.words[index as usize].fetch_max(value);
        }
    }
}

/// A cache of counts in front of global counters, so that hot ones see one atomic from each cube.
/// A slot stays with the first key that asks for it, which is likely to be a frequent one.
#[derive(CubeType)]
pub(crate) struct HotCounts {
    pub keys: Counters,
    pub counts: Counters,
}

#[cube]
impl HotCounts {
    /// `slots` is a power of two. A barrier must follow.
    pub fn new(#[comptime] slots: u32, #[comptime] cube: Cube) -> HotCounts {
        let (keys, counts) = (Counters::new(slots, cube), Counters::new(slots, cube));
        keys.fill(NONE);
        counts.fill(0u32);
        HotCounts { keys, counts }
    }

    /// Counts `key`, unless its slot is another's.
    pub fn try_count(&self, key: u32) -> bool {
        let slot = (key * 0x9e37_79b1u32) >> comptime!(32 - self.keys.len.ilog2());
        let mut owner = self.keys.get(slot);
        if owner == NONE {
            let (_, now) = claim(self.keys.at(slot), NONE, key, comptime!(self.keys.cube));
            owner = now;
        }
        if owner == key {
            self.counts.bump(slot);
        }
        owner == key
    }
}
