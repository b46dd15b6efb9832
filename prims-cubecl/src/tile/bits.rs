//! Elements as bit patterns in a register `W`, which is `u64` for 8-byte types and else `u32`.

use cubecl::prelude::*;
use prims_core::ElementType;

/// No index.
pub(crate) const NONE: u32 = u32::MAX;

/// The type of a register: `u32` or `u64`.
pub(crate) trait Register: Int + LaunchArg<RuntimeArg = Self> {
    const WIDE: bool;
    /// The float of the same size.
    type Float: Float;

    /// The low bits of `pattern`.
    fn low(pattern: u64) -> Self;
}

impl Register for u32 {
    const WIDE: bool = false;
    type Float = f32;

    fn low(pattern: u64) -> Self {
        pattern as u32
    }
}

impl Register for u64 {
    const WIDE: bool = true;
    type Float = f64;

    fn low(pattern: u64) -> Self {
        pattern
    }
}

/// Evaluates `$body` with `$register` as the register for elements of `$width` bytes.
macro_rules! with_register {
    ($width:expr, $register:ident => $body:expr) => {
        if $width == 8 {
            type $register = u64;
            $body
        } else {
            type $register = u32;
            $body
        }
    };
}
pub(crate) use with_register;

/// A pattern that is known at compile time.
#[cube]
pub(crate) fn constant<W: Register>(#[comptime] pattern: u64) -> W {
    if comptime!(W::WIDE) { W::cast_from(pattern) } else { W::cast_from(comptime!(pattern as u32)) }
}

/// Two words in a register, which keeps only `low` if it is narrow.
#[cube]
pub(crate) fn join<W: Register>(low: u32, high: u32) -> W {
    if comptime!(W::WIDE) {
        W::cast_from(low) | (W::cast_from(high) << W::new(32))
    } else {
        W::cast_from(low)
    }
}

#[cube]
pub(crate) fn high_word<W: Register>(pattern: W) -> u32 {
    if comptime!(W::WIDE) { u32::cast_from(pattern >> W::new(32)) } else { 0u32.runtime() }
}

/// The number of bits up to the highest that is set.
#[cube]
pub(crate) fn bit_length<W: Register>(pattern: W) -> u32 {
    let (low, high) = (u32::cast_from(pattern), high_word::<W>(pattern));
    select(high != 0, 64 - u32::leading_zeros(high), 32 - u32::leading_zeros(low))
}

/// The pattern of the same value in the element's wide type.
#[cube]
pub(crate) fn widen<W: Register>(pattern: W, #[comptime] element: ElementType) -> W {
    if comptime!(element.bytes() >= 4 || element.is_unsigned()) {
        pattern
    } else if comptime!(element == ElementType::Bf16) {
        pattern << W::new(16)
    } else if comptime!(element == ElementType::F16) {
        W::cast_from(widen_f16(u32::cast_from(pattern)))
    } else {
        let sign = constant::<W>(comptime!(element.top_bit()));
        (pattern ^ sign) - sign
    }
}

#[cube]
fn widen_f16(pattern: u32) -> u32 {
    let magnitude = pattern & 0x7fff;
    let subnormal = u32::reinterpret(f32::cast_from(magnitude) * comptime!(0.5f32.powi(24)));
    let rebias = select(magnitude >= 0x7c00, 0x7000_0000u32, 0x3800_0000u32);
    ((pattern & 0x8000) << 16) | select(magnitude < 0x400, subnormal, (magnitude << 13) + rebias)
}

/// The inverse of [`widen`]: truncates an integer, and rounds a float to the nearest.
#[cube]
pub(crate) fn narrow<W: Register>(wide: W, #[comptime] element: ElementType) -> W {
    if comptime!(element == ElementType::Bf16) {
        let bits = u32::cast_from(wide);
        W::cast_from(select(bits & 0x7fff_ffff > 0x7f80_0000, 0x7fc0u32, round_off(bits, 16u32)))
    } else if comptime!(element == ElementType::F16) {
        W::cast_from(narrow_f16(u32::cast_from(wide)))
    } else {
        wide & constant::<W>(comptime!(element.all_bits()))
    }
}

#[cube]
fn narrow_f16(bits: u32) -> u32 {
    let magnitude = bits & 0x7fff_ffff;
    let normal = min(round_off(magnitude - 0x3800_0000, 13u32), 0x7c00u32);
    let places = 126 - clamp(magnitude >> 23, 101u32, 112u32);
    let subnormal = round_off((magnitude & 0x7f_ffff) | 0x80_0000, places);
    let finite = select(magnitude < 0x3880_0000, subnormal, normal);
    ((bits >> 16) & 0x8000) | select(magnitude > 0x7f80_0000, 0x7e00u32, finite)
}

/// `bits >> places`, rounded to the nearest, and to even on a tie.
#[cube]
fn round_off(bits: u32, places: u32) -> u32 {
    (bits + (1u32 << (places - 1)) - 1 + ((bits >> places) & 1)) >> places
}

/// The encoding in which patterns compare as their values do.
#[cube]
pub(crate) fn ordered<W: Register>(pattern: W, #[comptime] element: ElementType) -> W {
    let negative = pattern & constant::<W>(comptime!(element.top_bit())) != W::new(0);
    let (clear, set) = (comptime!(element.order_flips().0), comptime!(element.order_flips().1));
    pattern ^ select(negative, constant::<W>(set), constant::<W>(clear))
}

/// One pattern for values that are equal: the float zeros become one.
#[cube]
pub(crate) fn canonical<W: Register>(pattern: W, #[comptime] element: ElementType) -> W {
    if comptime!(element.is_float()) {
        select(pattern == constant::<W>(comptime!(element.top_bit())), W::new(0), pattern)
    } else {
        pattern
    }
}

/// Devices disagree on comparisons with NaN, so this looks at bits.
#[cube]
pub(crate) fn is_nan<W: Register>(pattern: W, #[comptime] element: ElementType) -> bool {
    let infinity = comptime!(match element {
        ElementType::F16 => 0x7c00u64,
        ElementType::Bf16 => 0x7f80,
        ElementType::F32 => 0x7f80_0000,
        ElementType::F64 => 0x7ff << 52,
        _ => element.all_bits(),
    });
    pattern & constant::<W>(comptime!(element.top_bit() - 1)) > constant::<W>(infinity)
}

/// Scrambles a word, one to one.
#[cube]
pub(crate) fn scramble(word: u32) -> u32 {
    let once = (word ^ (word >> 16)) * 0x85eb_ca6bu32;
    let twice = (once ^ (once >> 13)) * 0xc2b2_ae35u32;
    twice ^ (twice >> 16)
}

/// The upper register of the full product.
#[cube]
pub(crate) fn high_product<W: Register>(left: W, right: W) -> W {
    if comptime!(W::WIDE) {
        let (mask, half) = (constant::<W>(0xffff_ffffu64), W::new(32));
        let lower = (left >> half) * (right & mask) + (((left & mask) * (right & mask)) >> half);
        let upper = (left & mask) * (right >> half) + (lower & mask);
        (left >> half) * (right >> half) + (lower >> half) + (upper >> half)
    } else {
        W::cast_from(u32::mul_hi(u32::cast_from(left), u32::cast_from(right)))
    }
}
