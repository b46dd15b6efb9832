//! Operators and predicates as a user would write them.

use prims::{AdjacentDifference, FindFirstBy, Primitives};

prims::operator! {
    /// Does not commute, and overflows.
    pub struct Blend: i8 => i8, i32 => i32;
    #[cube]
    fn blend(current: i32, neighbour: i32) -> i32 {
        current.wrapping_mul(3).wrapping_sub(neighbour >> 1).wrapping_add(7)
    }
}

prims::operator! {
    /// Traps on a zero, which is what lies around its input.
    pub struct Quotient: u16 => u16, u32 => u32;
    #[cube]
    fn quotient(current: u32, neighbour: u32) -> u32 {
        current / neighbour
    }
}

prims::operator! {
    /// Has an output narrower than its input.
    pub struct Rises: i64 => u8;
    #[cube]
    fn rises(current: i64, neighbour: i64) -> u32 {
        (current > neighbour) as u32
    }
}

prims::predicate! {
    /// Does not commute, and holds for what lies around its input.
    pub struct Above: u8, u32;
    #[cube]
    fn above(item: u32, key: u32) -> bool {
        item > key
    }
}

macro_rules! conforming {
    ($($bounds:tt)+) => {
        /// A backend that has all that the laws call.
        pub trait Conforming: $($bounds)+ {}
        impl<B: $($bounds)+> Conforming for B {}
    };
}

conforming! {
    Primitives + AdjacentDifference<i8, Blend> + AdjacentDifference<i32, Blend>
        + AdjacentDifference<u16, Quotient> + AdjacentDifference<u32, Quotient>
        + AdjacentDifference<i64, Rises> + FindFirstBy<u8, Above> + FindFirstBy<u32, Above>
}
