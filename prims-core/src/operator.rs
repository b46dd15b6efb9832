//! Operators and predicates, as types.

use crate::Element;

/// A function of an element and its neighbour. `prims::operator!` makes one that also runs on GPUs.
pub trait Operator<T: Element>: Copy + Send + Sync + 'static {
    /// The type of the result.
    type Output: Element;

    /// Computes the result on the host.
    fn apply(current: T, neighbour: T) -> Self::Output;
}

/// A test of an item against a key. `prims::predicate!` makes one that also runs on GPUs.
pub trait Predicate<T: Element>: Copy + Send + Sync + 'static {
    /// Makes the test on the host.
    fn test(item: T, key: T) -> bool;
}

/// `current - neighbour`. Integers wrap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Subtract;

/// The exclusive or of the two bit patterns, for floats too.
#[derive(Clone, Copy, Debug, Default)]
pub struct Xor;

/// `1u32` where `current != neighbour`, and otherwise 0. NaN equals nothing; the zeros are equal.
#[derive(Clone, Copy, Debug, Default)]
pub struct NotEqual;

impl<T: Element> Operator<T> for Subtract {
    type Output = T;

    #[inline]
    fn apply(current: T, neighbour: T) -> T {
        current.minus(neighbour)
    }
}

impl<T: Element> Operator<T> for Xor {
    type Output = T;

    #[inline]
    fn apply(current: T, neighbour: T) -> T {
        T::from_pattern(current.pattern() ^ neighbour.pattern())
    }
}

impl<T: Element> Operator<T> for NotEqual {
    type Output = u32;

    #[inline]
    fn apply(current: T, neighbour: T) -> u32 {
        (current != neighbour).into()
    }
}
