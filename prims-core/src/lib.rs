//! The traits, element types, options and errors of prims. No algorithms, and no GPU code.
//!
//! Depend on this crate alone to write code that is generic over backends:
//!
//! ```
//! use prims_core::prelude::*;
//!
//! fn deltas<B>(backend: &B, keys: &[u64]) -> prims_core::Result<Vec<u64>>
//! where
//!     B: RadixSort<u64> + AdjacentDifference<u64>,
//! {
//!     let mut buffer = backend.upload(keys)?;
//!     backend.sort(buffer.slice_mut(..), Order::ascending())?;
//!     backend.adjacent_difference_in_place(buffer.slice_mut(..), Subtract)?;
//!     backend.download(buffer.slice(..))
//! }
//! # assert_eq!(deltas(&prims_cpu::Cpu, &[30, 10, 25]).unwrap(), [10, 15, 5]);
//! ```
#![forbid(unsafe_code)]

mod alphabet;
mod backend;
mod bins;
mod buckets;
mod difference;
mod element;
mod error;
mod find;
mod histogram;
mod operator;
mod primitives;
mod rows;
mod scan;
mod sort;
mod stream;
mod trie;

pub use alphabet::{Alphabet, Symbol};
pub use backend::{Backend, InOut, Slice, SliceMut};
pub use bins::{BinRule, Bins, Interval, MAX_BINS};
pub use buckets::{BucketShape, BucketSort, MAX_BUCKET_BITS, SIGN_BIT};
pub use bytemuck::Pod;
pub use difference::{AdjacentDifference, Side};
pub use element::{Element, ElementType, Integer, Item};
pub use error::{Error, Result, check_len, check_limit};
pub use find::{FindFirstBy, FindFirstOf, MAX_KEYS, NOT_FOUND};
pub use half::{bf16, f16};
pub use histogram::{Count, Histogram, HistogramShape, Layout, Update};
pub use operator::{NotEqual, Operator, Predicate, Subtract, Xor};
pub use primitives::{Primitives, PrimitivesOf};
pub use rows::Rows;
pub use scan::{Scan, ScanKind};
pub use sort::{MAX_SORT_LEN, Order, RadixSort, Segments, Values, check_sort};
pub use stream::TextStream;
pub use trie::{
    ConcurrentTrie, Listing, MAX_NODES, MAX_WORD_LEN, Totals, Trie, TrieOptions, Word, WordBatch,
};

/// The traits and the option types, for a glob import.
pub mod prelude {
    pub use crate::{
        AdjacentDifference, Alphabet, Backend, Bins, BucketSort, ConcurrentTrie, FindFirstBy,
        FindFirstOf, Histogram, InOut, Layout, NotEqual, Order, RadixSort, Rows, Scan, ScanKind,
        Segments, Side, Slice, SliceMut, Subtract, TextStream, Trie, TrieOptions, Update, Values,
        WordBatch, Xor,
    };
}
