//! Operators and predicates that are written once, and run on every backend.

/// Defines an [`Operator`](crate::Operator) for [`AdjacentDifference`](crate::AdjacentDifference).
///
/// After the name come the pairs of input and output types. The function works on their
/// [wide](crate::Element::Wide) types, and its result is truncated or rounded to the output type.
///
/// ```
/// use prims::prelude::*;
///
/// prims::operator! {
///     /// How far a sample is from the one before it.
///     pub struct Distance: u8 => u8, u16 => u16;
///     #[cube]
///     fn distance(current: u32, neighbour: u32) -> u32 {
///         if current > neighbour { current - neighbour } else { neighbour - current }
///     }
/// }
///
/// let mut samples = [5u8, 2, 9];
/// prims::Cpu.adjacent_difference_in_place(&mut samples[..], Distance)?;
/// assert_eq!(samples, [5, 3, 7]);
/// # Ok::<(), prims::Error>(())
/// ```
///
/// The body is compiled both as Rust and as a CubeCL `#[cube]` function, so it keeps to what both
/// know: `let`, `if`, literals, arithmetic, bit operations, comparisons and `as`. What would panic
/// in Rust (overflow, division by zero, too long a shift) is unspecified on a GPU: for arithmetic
/// that may overflow, call `wrapping_add`, `wrapping_sub` and `wrapping_mul`, the only methods
/// that are promised to work on both. Float arithmetic follows the device, which may fuse
/// operations, flush subnormals and differ on comparisons with NaN.
#[macro_export]
macro_rules! operator {
    (
        $(#[$attribute:meta])* $visibility:vis struct $name:ident: $($input:ty => $output:ty),+;
        $hash:tt $cube:tt fn $function:ident $parameters:tt -> $result:ident $body:tt
    ) => {
        $crate::__function! { [$(#[$attribute])* $visibility struct $name]
            [$hash $cube] [fn $function $parameters -> $result $body] $(
            impl $crate::Operator<$input> for $name {
                type Output = $output;

                #[inline]
                fn apply(current: $input, neighbour: $input) -> $output {
                    use $crate::Element;
                    <$output>::narrow(host::$function(Element::widen(current), Element::widen(neighbour)))
                }
            }

            $crate::__if_gpu! {
                impl $crate::gpu::GpuOperator<$input> for $name {
                    fn expand(scope: &Scope, current: ExpandValue, neighbour: ExpandValue) -> ExpandValue {
                        let arguments = [current, neighbour];
                        $crate::gpu::expand_operator::<$input, $output>(scope, arguments, device::$function::expand)
                    }
                }
            }
        )+}
    };
}

/// Defines a [`Predicate`](crate::Predicate) for [`FindFirstBy`](crate::FindFirstBy), for the types
/// after its name. The body keeps to the rules of [`operator!`].
///
/// ```
/// use prims::prelude::*;
///
/// prims::predicate! {
///     /// Whether an item is within a half of a key.
///     pub struct Near: f32;
///     #[cube]
///     fn near(item: f32, key: f32) -> bool {
///         item > key - 0.5 && item < key + 0.5
///     }
/// }
///
/// assert_eq!(prims::Cpu.find_first_by(&[0.0f32, 2.9][..], &[3.0, 7.0][..], Near)?, Some(1));
/// # Ok::<(), prims::Error>(())
/// ```
#[macro_export]
macro_rules! predicate {
    (
        $(#[$attribute:meta])* $visibility:vis struct $name:ident: $($input:ty),+;
        $hash:tt $cube:tt fn $function:ident $parameters:tt -> $result:ident $body:tt
    ) => {
        $crate::__function! { [$(#[$attribute])* $visibility struct $name]
            [$hash $cube] [fn $function $parameters -> $result $body] $(
            impl $crate::Predicate<$input> for $name {
                #[inline]
                fn test(item: $input, key: $input) -> bool {
                    host::$function($crate::Element::widen(item), $crate::Element::widen(key))
                }
            }

            $crate::__if_gpu! {
                impl $crate::gpu::GpuPredicate<$input> for $name {
                    fn expand(scope: &Scope, item: ExpandValue, key: ExpandValue) -> ExpandValue {
                        $crate::gpu::expand_predicate::<$input>(scope, [item, key], device::$function::expand)
                    }
                }
            }
        )+}
    };
}

/// Declares the type, and compiles the function in the modules `host` and `device`. The `#[cube]`
/// must be the caller's own tokens, or hygiene would hide its variables from the body.
#[doc(hidden)]
#[macro_export]
macro_rules! __function {
    ([$($declaration:tt)+] [$($cube:tt)+] [$($function:tt)+] $($impls:tt)+) => {
        #[derive(Clone, Copy, Debug, Default)]
        $($declaration)+;

        #[allow(unused_imports)]
        const _: () = {
            mod host {
                use super::*;

                #[inline]
                pub $($function)+
            }

            $crate::__if_gpu! {
                use $crate::cubecl::ir::{ExpandValue, Scope};

                mod device {
                    use super::*;
                    use $crate::cubecl::{self, prelude::*};
                    use $crate::gpu::WrappingExpand;

                    $($cube)+
                    pub $($function)+
                }
            }

            $($impls)+
        };
    };
}

// A `cfg` inside a macro would look at the features of the crate that calls it.

#[doc(hidden)]
#[macro_export]
#[cfg(feature = "cpu")]
macro_rules! __if_cpu { ($($code:tt)*) => { $($code)* } }

#[doc(hidden)]
#[macro_export]
#[cfg(not(feature = "cpu"))]
macro_rules! __if_cpu {
    ($($code:tt)*) => {};
}

#[doc(hidden)]
#[macro_export]
#[cfg(feature = "cubecl")]
macro_rules! __if_gpu { ($($code:tt)*) => { $($code)* } }

#[doc(hidden)]
#[macro_export]
#[cfg(not(feature = "cubecl"))]
macro_rules! __if_gpu {
    ($($code:tt)*) => {};
}
