use super::{SIZES, near};
use crate::data::*;
use crate::job::{Workload, job};
use prims::prelude::*;
use prims::{Element, Primitives};

/// Items are odd and keys even over the whole range, so that no range check tells them apart.
fn find<B: FindFirstOf<T>, T: Element>(
    backend: &B,
    id: impl ToString,
    len: usize,
    key_count: usize,
    hit: usize,
    prepared: bool,
) -> Workload<'_> {
    Workload::new(id, len, move || {
        let keys = generate(key_count, |i| T::from_pattern(mix(!i) & !1));
        let items =
            generate(len, |i| if i == hit as u64 { keys[0] } else { T::from_pattern(mix(i) | 1) });
        let (items, keys) = (backend.upload(&items)?, backend.upload(&keys)?);
        let set = prepared.then(|| backend.key_set(keys.slice(..))).transpose()?;
        let call = move |found: &mut Option<usize>| {
            *found = match &set {
                Some(set) => backend.find_first_in(items.slice(..), set)?,
                None => backend.find_first_of(items.slice(..), keys.slice(..))?,
            };
            Ok(())
        };
        job(None, call, |found| Ok(format!("{found:?}").into()))
    })
}

pub fn workloads<B: Primitives>(b: &B) -> Vec<Workload<'_>> {
    let len = 1 << 28;
    let mut list = vec![
        find::<B, u8>(b, "find/u8/keys3/at100/2^30", 4 * len, 3, usize::MAX, false),
        find::<B, u8>(b, "find/u8/keys100/at100/2^30", 4 * len, 100, usize::MAX, false),
        find::<B, u64>(b, "find/u64/keys1000/at100/2^27", len / 2, 1000, len, false),
        find::<B, u32>(b, "find/u32/keys100000/at100/2^28", len, 100_000, len, false),
        find::<B, u32>(b, "find/u32/keys1/at0/2^28", len, 1, 0, false),
        // With no items, this is one launch that does nothing, and the read-back.
        find::<B, u32>(b, "find/u32/keys1/no-items", 0, 1, 0, false),
    ];
    for percent in [10, 50, 100] {
        for keys in [1, 10, 100, 1000] {
            let id = format!("find/u32/keys{keys}/at{percent}/2^28");
            list.push(find::<B, u32>(b, id, len, keys, len * percent / 100, false));
        }
    }
    for bits in SIZES {
        for (call, prepared) in [("find", false), ("find-in-set", true)] {
            list.push(find::<B, u32>(
                b,
                format!("sizes/{call}/2^{bits}"),
                near(bits),
                300,
                len,
                prepared,
            ));
        }
    }
    list
}
