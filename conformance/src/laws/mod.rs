//! The laws of each primitive, beside its definition.

pub(crate) mod buckets;
pub(crate) mod difference;
pub(crate) mod errors;
pub(crate) mod find;
pub(crate) mod histogram;
pub(crate) mod memory;
pub(crate) mod scan;
pub(crate) mod sort;
pub(crate) mod trie;
