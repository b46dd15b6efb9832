//! Operators and predicates inside kernels.

use crate::tile::{Register, canonical, is_nan, narrow, widen, with_register};
use core::any::{TypeId, type_name};
use core::hash::{Hash, Hasher};
use cubecl::ir::ExpandValue;
use cubecl::prelude::*;
use prims_core::{Element, ElementType, NotEqual, Operator, Predicate, Subtract, Xor};

/// An [`Operator`] that kernels can call. `prims::operator!` implements it.
pub trait GpuOperator<T: Element>: Operator<T> {
    /// Emits the code. Arguments and result are bit patterns: `u64` for 8-byte types, else `u32`.
    fn expand(scope: &Scope, current: ExpandValue, neighbour: ExpandValue) -> ExpandValue;
}

/// A [`Predicate`] that kernels can call. `prims::predicate!` implements it.
pub trait GpuPredicate<T: Element>: Predicate<T> {
    /// Emits the code. The arguments are bit patterns, as for [`GpuOperator`]; the result is a `bool`.
    fn expand(scope: &Scope, item: ExpandValue, key: ExpandValue) -> ExpandValue;
}

/// The expansion of a `#[cube]` function of two `A`s.
type Body<A, R> = fn(&Scope, NativeExpand<A>, NativeExpand<A>) -> NativeExpand<R>;

/// [`GpuOperator::expand`] for a `#[cube]` function on the wide types of `T` and `R`.
pub fn expand_operator<T: Element<Wide: Scalar>, R: Element<Wide: Scalar>>(
    scope: &Scope,
    arguments: [ExpandValue; 2],
    body: Body<T::Wide, R::Wide>,
) -> ExpandValue {
    let [current, neighbour] = arguments.map(|pattern| wide_value::<T>(scope, pattern));
    let result = body(scope, current, neighbour);
    with_register!(size_of::<R>(), W => {
        pattern_of::expand::<R::Wide, W>(scope, result, R::TYPE).expand
    })
}

/// [`GpuPredicate::expand`] for a `#[cube]` function on the wide type of `T`.
pub fn expand_predicate<T: Element<Wide: Scalar>>(
    scope: &Scope,
    arguments: [ExpandValue; 2],
    body: Body<T::Wide, bool>,
) -> ExpandValue {
    let [item, key] = arguments.map(|pattern| wide_value::<T>(scope, pattern));
    body(scope, item, key).expand
}

fn wide_value<T: Element<Wide: Scalar>>(
    scope: &Scope,
    pattern: ExpandValue,
) -> NativeExpand<T::Wide> {
    with_register!(size_of::<T>(), W => value_of::expand::<T::Wide, W>(scope, pattern.into(), T::TYPE))
}

#[cube]
fn value_of<V: Scalar, W: Register>(pattern: W, #[comptime] element: ElementType) -> V {
    V::reinterpret(widen::<W>(pattern, element))
}

#[cube]
fn pattern_of<V: Scalar, W: Register>(value: V, #[comptime] element: ElementType) -> W {
    narrow::<W>(W::reinterpret(value), element)
}

macro_rules! built_in {
    ($($operator:ty => $function:ident),*) => {$(
        impl<T: Element> GpuOperator<T> for $operator {
            fn expand(scope: &Scope, current: ExpandValue, neighbour: ExpandValue) -> ExpandValue {
                with_register!(size_of::<T>(), W => {
                    $function::expand::<W>(scope, current.into(), neighbour.into(), T::TYPE).expand
                })
            }
        }
    )*};
}
built_in!(Subtract => subtract, Xor => xor, NotEqual => not_equal);

#[cube]
fn subtract<W: Register>(current: W, neighbour: W, #[comptime] element: ElementType) -> W {
    if comptime!(element.is_float()) {
        let difference =
            value_of::<W::Float, W>(current, element) - value_of::<W::Float, W>(neighbour, element);
        pattern_of::<W::Float, W>(difference, element)
    } else {
        current - neighbour
    }
}

#[cube]
fn xor<W: Register>(current: W, neighbour: W, #[comptime] _element: ElementType) -> W {
    current ^ neighbour
}

#[cube]
fn not_equal<W: Register>(current: W, neighbour: W, #[comptime] element: ElementType) -> u32 {
    let differ = canonical::<W>(current, element) != canonical::<W>(neighbour, element);
    u32::cast_from(differ || is_nan::<W>(current, element))
}

/// An operator or a predicate as a compile-time argument, so that kernels are not generic over it.
#[derive(Clone, Copy)]
pub(crate) struct Function {
    id: TypeId,
    name: &'static str,
    expand: fn(&Scope, ExpandValue, ExpandValue) -> ExpandValue,
}

impl Function {
    pub fn operator<T: Element, Op: GpuOperator<T>>() -> Self {
        Self { id: TypeId::of::<(T, Op)>(), name: type_name::<(T, Op)>(), expand: Op::expand }
    }

    pub fn predicate<T: Element, P: GpuPredicate<T>>() -> Self {
        Self { id: TypeId::of::<(T, P)>(), name: type_name::<(T, P)>(), expand: P::expand }
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl core::fmt::Debug for Function {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "{} {:?}", self.name, self.id)
    }
}

#[cube]
pub(crate) fn invoke<W: Register, R: Scalar>(
    left: W,
    right: W,
    #[comptime] function: Function,
) -> R {
    intrinsic!(|scope| (function.expand)(scope, left.expand, right.expand).into())
}
