//! The memory that one kernel of a sort reads and writes.

use super::plan::Cargo;
use crate::call::{Call, Flow};
use crate::region::Region;
use crate::tile::{Items, value_words};
use cubecl::prelude::*;
use prims_core::Result;

/// Keys, and their values if they have any yet.
#[derive(Clone, Debug)]
pub(super) struct Store {
    pub keys: Region,
    pub values: Option<Region>,
}

impl Store {
    /// Scratch of the same shape.
    pub fn spare(&self, call: &mut Call) -> Result<Self> {
        let mut like = |region: &Region| call.scratch(region.len, region.width);
        Ok(Self { keys: like(&self.keys)?, values: self.values.as_ref().map(like).transpose()? })
    }
}

/// From one store to another. Values that are only in the second are positions.
#[derive(Clone, Debug)]
pub(super) struct Route {
    pub from: Store,
    pub to: Store,
    pub keys_in_place: bool,
    pub values_in_place: bool,
}

impl Route {
    pub fn new(keys: Flow, values: Option<Flow>, indices: Option<Region>) -> Self {
        let values_in_place = values.as_ref().is_some_and(|values| values.in_place);
        let (from, to) = values.map(|values| (values.from, values.to)).unzip();
        Self {
            from: Store { keys: keys.from, values: from },
            to: Store { keys: keys.to, values: to.or(indices) },
            keys_in_place: keys.in_place,
            values_in_place,
        }
    }

    pub fn between(from: &Store, to: &Store) -> Self {
        Self { from: from.clone(), to: to.clone(), keys_in_place: false, values_in_place: false }
    }

    pub fn cargo(&self) -> Cargo {
        match (&self.from.values, &self.to.values) {
            (_, None) => Cargo::None,
            (None, Some(_)) => Cargo::Indices,
            (Some(values), Some(_)) => Cargo::Moved(value_words(values.width)),
        }
    }

    /// The route as a kernel's first argument. Absent values stand in as the keys, unused.
    pub fn argument(&self, call: &Call) -> SweepLaunch {
        let (from, to) = (&self.from, &self.to);
        let from_values = match &from.values {
            Some(values) => call.items(values),
            None => call.items(&from.keys).aliasing(0),
        };
        let to_keys = || call.items(&to.keys);
        let to_keys_position =
            if self.keys_in_place { 0 } else { 1 + usize::from(from.values.is_some()) };
        let to_values = match &to.values {
            Some(values) if self.values_in_place => call.items(values).aliasing(1),
            Some(values) => call.items(values),
            None => to_keys().aliasing(to_keys_position),
        };
        let to_keys = if self.keys_in_place { to_keys().aliasing(0) } else { to_keys() };
        SweepLaunch::new(call.items(&from.keys), from_values, to_keys, to_values)
    }
}

/// A [`Route`] inside a kernel.
#[derive(CubeLaunch, CubeType)]
pub(super) struct Sweep {
    pub from_keys: Items,
    pub from_values: Items,
    pub to_keys: Items,
    pub to_values: Items,
}
