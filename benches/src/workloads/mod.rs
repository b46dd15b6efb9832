//! The list of workloads, a file for each family.

mod buckets;
mod find;
mod histogram;
mod host;
mod sort;
mod streaming;
mod trie;

use crate::Workload;
use prims::Primitives;

/// The powers of two at which the `sizes/` workloads call each interface.
const SIZES: [u32; 6] = [8, 12, 16, 20, 24, 28];

/// A length near `2^bits` that fills no tile.
fn near(bits: u32) -> usize {
    (1 << bits) - (1 << bits) / 37 - 1
}

/// Every workload. Those of the trie that read `text` are left out if it is empty.
pub fn workloads<'a, B: Primitives>(backend: &'a B, text: &'a [u8]) -> Vec<Workload<'a>> {
    let families = [
        histogram::workloads(backend),
        sort::workloads(backend),
        buckets::workloads(backend),
        find::workloads(backend),
        streaming::workloads(backend),
        trie::workloads(backend, text),
        host::workloads(backend),
    ];
    families.into_iter().flatten().collect()
}
