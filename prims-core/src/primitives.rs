//! One bound for a backend that has everything.

use crate::{
    AdjacentDifference, BucketSort, ConcurrentTrie, Element, FindFirstOf, Histogram, NotEqual,
    RadixSort, Scan, Subtract, Xor, bf16, f16,
};

macro_rules! alias {
    ($(#[$doc:meta])* $name:ident $(<$parameter:ident>)? = $($bounds:tt)+) => {
        $(#[$doc])*
        pub trait $name $(<$parameter: Element>)?: $($bounds)+ {}
        impl<B: $($bounds)+, $($parameter: Element)?> $name $(<$parameter>)? for B {}
    };
}

alias! {
    /// A backend with the primitives that take any element type, for `T`.
    PrimitivesOf<T> = Histogram<T> + RadixSort<T> + FindFirstOf<T>
        + AdjacentDifference<T, Subtract> + AdjacentDifference<T, Xor>
        + AdjacentDifference<T, NotEqual>
}

alias! {
    /// A backend with every primitive, for every type that it takes.
    ///
    /// ```
    /// # use prims_core::{Primitives, prelude::*};
    /// fn median(backend: &impl Primitives, values: &mut [f32]) -> prims_core::Result<f32> {
    ///     backend.sort_slice(values, Order::ascending())?;
    ///     Ok(values[values.len() / 2])
    /// }
    /// # assert_eq!(median(&prims_cpu::Cpu, &mut [3.0, 9.0, 1.0]), Ok(3.0));
    /// ```
    Primitives = PrimitivesOf<u8> + PrimitivesOf<u16> + PrimitivesOf<u32> + PrimitivesOf<u64>
        + PrimitivesOf<i8> + PrimitivesOf<i16> + PrimitivesOf<i32> + PrimitivesOf<i64>
        + PrimitivesOf<f16> + PrimitivesOf<bf16> + PrimitivesOf<f32> + PrimitivesOf<f64>
        + Scan<u8> + Scan<u16> + Scan<u32> + Scan<u64> + Scan<i8> + Scan<i16> + Scan<i32> + Scan<i64>
        + ConcurrentTrie<u8> + ConcurrentTrie<u16> + ConcurrentTrie<u32> + BucketSort
}
