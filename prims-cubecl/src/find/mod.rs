//! FindFirstOf. Cubes take tiles in order, and stop once a tile starts past the best hit.

mod kernels;
mod plan;
mod set;

use crate::call::Call;
use crate::launch::launch;
use crate::operator::Function;
use crate::region::Region;
use crate::tile::{Phase, with_register};
use crate::{Gpu, GpuPredicate, GpuView, GpuViewMut, fill};
use core::marker::PhantomData;
use plan::{Method, Plan};
use prims_core::{
    Element, ElementType, FindFirstBy, FindFirstOf, MAX_KEYS, NOT_FOUND, Result, Slice, check_len,
    check_limit,
};
use set::{SetLaunch, prepare};
use std::hash::{BuildHasher, RandomState};

/// Keys prepared on the device by [`FindFirstOf::key_set`].
#[derive(Debug)]
pub struct GpuKeySet<T>(Keys, PhantomData<T>);

#[derive(Clone, Debug)]
struct Keys {
    keys: Region,
    element: ElementType,
    method: Method,
    /// The filter, and then the table.
    lookup: Region,
    /// Random, so that no one can choose keys that collide.
    seed: u32,
}

impl<T: Element> FindFirstOf<T> for Gpu {
    type KeySet = GpuKeySet<T>;

    fn key_set(&self, keys: GpuView<'_, T>) -> Result<GpuKeySet<T>> {
        let mut call = self.call();
        let (keys, copy) = (checked(&call, keys)?, self.allocate(keys.len(), size_of::<T>())?);
        fill::copy(&call, &keys, &copy);
        let keys = Keys::new(&mut call, copy, T::TYPE, None, |call, len| call.gpu.allocate(len, 4));
        Ok(GpuKeySet(keys?, PhantomData))
    }

    fn locate_first_of(
        &self,
        items: GpuView<'_, T>,
        keys: GpuView<'_, T>,
        position: GpuViewMut<'_, u64>,
    ) -> Result<()> {
        self.search(items, |call| Keys::for_call(call, keys, None), Some(position)).map(drop)
    }

    fn locate_first_in(
        &self,
        items: GpuView<'_, T>,
        keys: &GpuKeySet<T>,
        position: GpuViewMut<'_, u64>,
    ) -> Result<()> {
        self.search(items, |_| Ok(keys.0.clone()), Some(position)).map(drop)
    }

    fn find_first_of(&self, items: GpuView<'_, T>, keys: GpuView<'_, T>) -> Result<Option<usize>> {
        self.search(items, |call| Keys::for_call(call, keys, None), None)
    }

    fn find_first_in(&self, items: GpuView<'_, T>, keys: &GpuKeySet<T>) -> Result<Option<usize>> {
        self.search(items, |_| Ok(keys.0.clone()), None)
    }
}

impl<T: Element, P: GpuPredicate<T>> FindFirstBy<T, P> for Gpu {
    fn locate_first_by(
        &self,
        items: GpuView<'_, T>,
        keys: GpuView<'_, T>,
        _: P,
        position: GpuViewMut<'_, u64>,
    ) -> Result<()> {
        let predicate = Some(Function::predicate::<T, P>());
        self.search(items, |call| Keys::for_call(call, keys, predicate), Some(position)).map(drop)
    }
}

fn checked<T: Element>(call: &Call, keys: GpuView<'_, T>) -> Result<Region> {
    call.gpu.require::<T>()?;
    check_limit("the number of keys", MAX_KEYS, keys.len())?;
    call.input(keys)
}

impl Gpu {
    /// Leaves the answer in `position`, or else waits for it.
    fn search<T: Element>(
        &self,
        items: GpuView<'_, T>,
        keys: impl FnOnce(&mut Call) -> Result<Keys>,
        position: Option<GpuViewMut<'_, u64>>,
    ) -> Result<Option<usize>> {
        let mut call = self.call();
        let (items, keys) = (call.input(items)?, keys(&mut call)?);
        self.check_home(&keys.keys.handle)?;
        if let Some(position) = position {
            check_len("the position view", 1, position.len())?;
            let position = call.output(position)?;
            return keys.search(&mut call, &items, &position).map(|()| None);
        }
        let position = call.scratch(1, 8)?;
        keys.search(&mut call, &items, &position)?;
        call.check_offsets()?;
        let index = call.download::<u64>(&position)?[0];
        Ok((index != NOT_FOUND).then_some(index as usize))
    }
}

impl Keys {
    fn for_call<T: Element>(
        call: &mut Call,
        keys: GpuView<'_, T>,
        predicate: Option<Function>,
    ) -> Result<Self> {
        Self::new(call, checked(call, keys)?, T::TYPE, predicate, |call, len| call.scratch(len, 4))
    }

    fn new(
        call: &mut Call,
        keys: Region,
        element: ElementType,
        predicate: Option<Function>,
        allocate: fn(&mut Call, usize) -> Result<Region>,
    ) -> Result<Self> {
        let method = predicate
            .map_or_else(|| Method::for_keys(call.limits(), element, keys.len), Method::Predicate);
        let words = method.filter_words(element) as usize + method.table_slots(keys.len);
        let seed = RandomState::new().hash_one(()) as u32;
        let set = Self { lookup: allocate(call, words)?, keys, element, method, seed };
        if words > 0 {
            // One cube can clear the set as well, which saves a launch.
            let plan = Plan { cube: call.limits().cube(1024), ..set.plan(call) };
            let cubes = set.keys.len.div_ceil(4 * plan.cube.units as usize);
            if cubes > 1 {
                fill::words(call, &set.lookup, 0);
            }
            with_register!(element.bytes(), W => {
                launch!(call, prepare<W>, cubes, plan.cube,
                    set.argument(call, &set.keys, Call::atomics), words as u32, plan);
            });
        }
        Ok(set)
    }

    fn plan(&self, call: &Call) -> Plan {
        Plan::new(call.tuning(), self.element, self.method)
    }

    fn argument<'a>(
        &self,
        call: &Call<'a>,
        keys: &Region,
        bind_lookup: fn(&Call<'a>, &Region) -> crate::tile::Binding,
    ) -> SetLaunch {
        let slot_mask = self.method.table_slots(keys.len).saturating_sub(1) as u32;
        let lookup = bind_lookup(call, &self.lookup);
        SetLaunch::new(call.items(keys), lookup, keys.len as u32, slot_mask, self.seed)
    }

    fn search(&self, call: &mut Call, items: &Region, position: &Region) -> Result<()> {
        if items.len == 0 || self.keys.len == 0 {
            fill::words(call, position, u32::MAX);
            return Ok(());
        }
        let (plan, state) = (self.plan(call), call.zeros()?);
        let tiles = items.chunk_count().div_ceil(plan.tile_chunks());
        let batch = match self.method {
            Method::Predicate(_) => call.tuning().size(call.limits().rounds / 4, 16),
            _ => self.keys.len,
        };
        for first in (0..self.keys.len).step_by(batch) {
            let keys = self.keys.part(first..self.keys.len.min(first + batch));
            let (cubes, most_tiles) = plan.grid(call.limits(), tiles, keys.len);
            for &phase in call.phases() {
                with_register!(items.width, W => {
                    let cubes = if phase == Phase::Finish { 1 } else { cubes };
                    launch!(call, kernels::search<W>, cubes, plan.cube,
                        call.chunks(items), self.argument(call, &keys, Call::items),
                        call.slice(&state), call.items(position),
                        u32::from(first > 0), most_tiles as u32, plan, phase);
                });
            }
        }
        Ok(())
    }
}
