//! The twelve element types, and their bit patterns.

use bytemuck::Pod;
use core::fmt;
use half::{bf16, f16};

/// Anything a buffer can hold: plain bytes that threads can share.
pub trait Item: Pod + Send + Sync {}
impl<T: Pod + Send + Sync> Item for T {}

/// An element type as a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is named after its type")]
pub enum ElementType {
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F16,
    Bf16,
    F32,
    F64,
}

impl ElementType {
    /// The size of one element.
    #[inline]
    pub const fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::Bf16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// The number of bits in one element.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.bytes() as u32 * 8
    }

    /// Whether this is a float type.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }

    /// Whether this is an unsigned integer type.
    #[inline]
    pub const fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// The type of [`Element::Wide`].
    #[inline]
    pub const fn wide(self) -> Self {
        match self {
            Self::U8 | Self::U16 => Self::U32,
            Self::I8 | Self::I16 => Self::I32,
            Self::F16 | Self::Bf16 => Self::F32,
            wide => wide,
        }
    }

    /// The pattern with every bit set.
    #[inline]
    pub const fn all_bits(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The pattern with the top bit set.
    #[inline]
    pub const fn top_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The bits to flip in a pattern whose top bit is clear, and in one whose top bit is set, so
    /// that patterns compare as unsigned integers in the order of their values.
    #[inline]
    pub const fn order_flips(self) -> (u64, u64) {
        if self.is_unsigned() {
            (0, 0)
        } else if self.is_float() {
            (self.top_bit(), self.all_bits())
        } else {
            (self.top_bit(), self.top_bit())
        }
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

mod sealed {
    pub trait Sealed {}
}

/// One of `u8` to `u64`, `i8` to `i64`, `f16`, `bf16`, `f32` and `f64`.
pub trait Element: Item + PartialOrd + fmt::Debug + sealed::Sealed {
    /// Which type this is.
    const TYPE: ElementType;

    /// The type in which operators and bin bounds see it: the 32-bit type of the same kind for 8-
    /// and 16-bit types, and otherwise itself.
    type Wide: Element<Wide = Self::Wide>;

    /// The same value in the wide type.
    fn widen(self) -> Self::Wide;

    /// Truncates an integer, or rounds a float to the nearest.
    fn narrow(wide: Self::Wide) -> Self;

    /// The element's bits, zero-extended.
    fn pattern(self) -> u64;

    /// The element with the low bits of `pattern`.
    fn from_pattern(pattern: u64) -> Self;

    /// The nearest `f64`.
    fn as_f64(self) -> f64;

    /// The nearest element; integers truncate and saturate.
    fn nearest(value: f64) -> Self;

    /// `self - other`, wrapping for integers.
    fn minus(self, other: Self) -> Self;

    /// The order-preserving encoding that sorts use. Floats order as `total_cmp` does.
    #[inline]
    fn ordered(self) -> u64 {
        let (clear, set) = Self::TYPE.order_flips();
        let pattern = self.pattern();
        pattern ^ if pattern & Self::TYPE.top_bit() == 0 { clear } else { set }
    }
}

/// One of the eight integer types.
pub trait Integer: Element + Ord + Into<i128> {}

macro_rules! element {
    ($type:ty, $name:ident, $bits:ty, $wide:ty, $narrow:expr, $as_f64:expr, $nearest:expr, $minus:expr) => {
        impl sealed::Sealed for $type {}
        impl Element for $type {
            const TYPE: ElementType = ElementType::$name;
            type Wide = $wide;
            #[inline]
            fn widen(self) -> $wide {
                self.into()
            }
            #[inline]
            fn narrow(wide: $wide) -> Self {
                $narrow(wide)
            }
            #[inline]
            fn pattern(self) -> u64 {
                bytemuck::cast::<_, $bits>(self).into()
            }
            #[inline]
            fn from_pattern(pattern: u64) -> Self {
                bytemuck::cast(pattern as $bits)
            }
            #[inline]
            fn as_f64(self) -> f64 {
                $as_f64(self)
            }
            #[inline]
            fn nearest(value: f64) -> Self {
                $nearest(value)
            }
            #[inline]
            fn minus(self, other: Self) -> Self {
                $minus(self, other)
            }
        }
    };
}

macro_rules! integer {
    ($($type:ty, $name:ident, $bits:ty, $wide:ty;)*) => {$(
        element!($type, $name, $bits, $wide, |x| x as $type, |x| x as f64, |x| x as $type, <$type>::wrapping_sub);
        impl Integer for $type {}
    )*};
}

integer! {
    u8, U8, u8, u32;
    u16, U16, u16, u32;
    u32, U32, u32, u32;
    u64, U64, u64, u64;
    i8, I8, u8, i32;
    i16, I16, u16, i32;
    i32, I32, u32, i32;
    i64, I64, u64, i64;
}
element!(f16, F16, u16, f32, f16::from_f32, f16::to_f64, f16::from_f64, |a, b| a - b);
element!(bf16, Bf16, u16, f32, bf16::from_f32, bf16::to_f64, bf16::from_f64, |a, b| a - b);
element!(f32, F32, u32, f32, |x| x, f64::from, |x| x as f32, |a, b| a - b);
element!(f64, F64, u64, f64, |x| x, |x| x, |x| x, |a, b| a - b);
