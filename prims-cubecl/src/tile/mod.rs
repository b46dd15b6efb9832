//! The vocabulary that all kernels share. Whatever differs between devices is settled in here.

mod binding;
mod bits;
mod chunks;
mod counters;
mod cube;
mod items;
mod lookback;
mod rank;

pub(crate) use binding::{Binding, Cell, Form};
pub(crate) use bits::*;
pub(crate) use chunks::*;
pub(crate) use counters::*;
pub(crate) use cube::*;
pub(crate) use items::*;
pub(crate) use lookback::*;
pub(crate) use rank::*;
