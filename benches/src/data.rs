//! The inputs, as functions of the index. `peers/peers.cu` has the same ones.

use prims::Element;
use rayon::prelude::*;

/// The length of the workloads whose id ends in `odd`.
pub const ODD: usize = 100_000_007;

/// The words of the workloads whose id ends in `10M`.
pub const WORDS: usize = 10_000_000;

/// The `i`th random word: splitmix64.
pub fn mix(i: u64) -> u64 {
    let z = i.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

pub fn uniform<T: Element>(i: u64) -> T {
    T::from_pattern(mix(i))
}

/// From 0 up to 1.
pub fn unit(i: u64) -> f32 {
    (mix(i) >> 40) as f32 / (1 << 24) as f32
}

/// A bell curve from -2 to 2.
pub fn bell(i: u64) -> f32 {
    unit(4 * i) + unit(4 * i + 1) + unit(4 * i + 2) + unit(4 * i + 3) - 2.0
}

/// A quarter are 1, and the others uniform below 256.
pub fn quarter_hot(i: u64) -> u32 {
    if i.is_multiple_of(4) { 1 } else { mix(i) as u32 & 255 }
}

/// Roughly Zipf below 2^20: each power of two is as likely as another.
pub fn zipf(i: u64) -> u32 {
    let bit = 1 << (mix(2 * i) % 20);
    bit | mix(2 * i + 1) as u32 & (bit - 1)
}

/// Words of eight random letters, with a space after each.
pub fn random_words(count: usize) -> Vec<u8> {
    generate(9 * count, |i| if i % 9 == 8 { b' ' } else { b'a' + (mix(i) % 26) as u8 })
}

pub fn generate<T: Send>(len: usize, value: impl Fn(u64) -> T + Sync + Send) -> Vec<T> {
    (0..len).into_par_iter().map(|i| value(i as u64)).collect()
}
