//! The integers' `wrapping_*` methods inside `#[cube]` functions. Signed overflow is undefined in
//! C++, so they work unsigned.

use cubecl::prelude::*;

/// What `#[cube]` turns `wrapping_add`, `wrapping_sub` and `wrapping_mul` into.
#[allow(missing_docs, reason = "each is the method that it is named after")]
pub trait WrappingExpand {
    fn __expand_wrapping_add_method(self, scope: &Scope, other: Self) -> Self;
    fn __expand_wrapping_sub_method(self, scope: &Scope, other: Self) -> Self;
    fn __expand_wrapping_mul_method(self, scope: &Scope, other: Self) -> Self;
}

macro_rules! wrapping {
    ($($type:ty => $bits:ty),*) => {$(
        impl WrappingExpand for NativeExpand<$type> {
            fn __expand_wrapping_add_method(self, scope: &Scope, other: Self) -> Self {
                add::expand::<$type, $bits>(scope, self, other)
            }

            fn __expand_wrapping_sub_method(self, scope: &Scope, other: Self) -> Self {
                sub::expand::<$type, $bits>(scope, self, other)
            }

            fn __expand_wrapping_mul_method(self, scope: &Scope, other: Self) -> Self {
                mul::expand::<$type, $bits>(scope, self, other)
            }
        }
    )*};
}
wrapping!(u32 => u32, i32 => u32, u64 => u64, i64 => u64);

#[cube]
fn add<T: Int, Bits: Int>(left: T, right: T) -> T {
    T::cast_from(Bits::cast_from(left) + Bits::cast_from(right))
}

#[cube]
fn sub<T: Int, Bits: Int>(left: T, right: T) -> T {
    T::cast_from(Bits::cast_from(left) - Bits::cast_from(right))
}

#[cube]
fn mul<T: Int, Bits: Int>(left: T, right: T) -> T {
    T::cast_from(Bits::cast_from(left) * Bits::cast_from(right))
}
