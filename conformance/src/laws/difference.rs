use crate::case::Case;
use crate::compare::agree;
use crate::guarded::{Guarded, Passage};
use crate::{Blend, Quotient, Rises};
use anyhow::{Context, Result};
use fastrand::Rng;
use prims::prelude::*;
use prims::{Cpu, Element, Integer, Operator};

fn define<T: Copy, R>(
    input: &[T],
    side: Side,
    op: impl Fn(T, T) -> R,
    unpaired: impl Fn(T) -> R,
) -> Vec<R> {
    let neighbour =
        |i: usize| input.get(if side == Side::Left { i.wrapping_sub(1) } else { i + 1 });
    let result = |(i, &item)| neighbour(i).map_or_else(|| unpaired(item), |&other| op(item, other));
    input.iter().enumerate().map(result).collect()
}

fn any_side(rng: &mut Rng) -> Side {
    if rng.bool() { Side::Left } else { Side::Right }
}

/// Zeros lie around the input.
pub fn run<B, T, Op>(
    backend: &B,
    rng: &mut Rng,
    input: &[T],
    op: Op,
    side: Side,
    in_place: bool,
) -> Result<Vec<T>>
where
    B: AdjacentDifference<T, Op>,
    T: Element,
    Op: Operator<T, Output = T>,
{
    let mut data =
        Passage::new(Guarded::between(backend, rng, input, T::zeroed())?, rng, in_place)?;
    backend.adjacent_difference_with(data.in_out(), op, side)?;
    data.result()
}

/// `settle` maps a result to the one that stands for all that are allowed in its place.
fn check<B, T, Op>(
    backend: &B,
    rng: &mut Rng,
    input: &[T],
    op: Op,
    definition: impl Fn(T, T) -> T,
    settle: impl Fn(T) -> T,
) -> Result<()>
where
    B: AdjacentDifference<T, Op>,
    T: Element,
    Op: Operator<T, Output = T>,
{
    let (side, in_place) = (any_side(rng), rng.bool());
    let [actual, reference, defined] = [
        run(backend, rng, input, op, side, in_place)?,
        run(&Cpu, rng, input, op, side, in_place)?,
        define(input, side, definition, |item| item),
    ]
    .map(|output| output.into_iter().map(&settle).collect::<Vec<_>>());
    agree("output", &actual, &reference, &defined)
        .with_context(|| format!("{side:?}, in place: {in_place}"))
}

fn check_map<B, T, Op>(
    backend: &B,
    case: Case,
    op: Op,
    definition: impl Fn(T, T) -> Op::Output,
) -> Result<()>
where
    B: AdjacentDifference<T, Op>,
    T: Element,
    Op: Operator<T>,
{
    let rng = &mut case.rng();
    let (input, side) = (case.values::<T>(rng), any_side(rng));
    let unpaired = Op::Output::from_pattern(rng.u64(..));
    let (items, mut output) =
        (Guarded::new(backend, rng, &input)?, Guarded::poisoned(backend, rng, case.len)?);
    backend.adjacent_map(items.view(), output.view_mut(), op, side, unpaired)?;
    items.check_unchanged()?;
    let mut reference = bytemuck::zeroed_vec(case.len);
    Cpu.adjacent_map(&input[..], &mut reference[..], op, side, unpaired)?;
    agree(
        "output",
        &output.contents()?,
        &reference,
        &define(&input, side, definition, |_| unpaired),
    )
}

pub fn subtract<B: AdjacentDifference<T>, T: Element>(backend: &B, case: Case) -> Result<()> {
    let rng = &mut case.rng();
    let mut input: Vec<T> = case.values(rng);
    if !T::TYPE.is_float() {
        let definition = |a: T, b: T| T::from_pattern(a.pattern().wrapping_sub(b.pattern()));
        return check(backend, rng, &input, Subtract, definition, |result| result);
    }
    if backend.name().starts_with("wgpu") {
        // An adapter may flush subnormals, so no operand or difference may be one.
        let least = if size_of::<T>() == 8 { 1e-290 } else { 1e-30 };
        input.iter_mut().filter(|x| x.as_f64().abs() < least).for_each(|x| *x = T::zeroed());
    }
    let definition = |a: T, b: T| T::nearest(a.as_f64() - b.as_f64());
    let one_nan = |result: T| if result.as_f64().is_nan() { T::nearest(f64::NAN) } else { result };
    check(backend, rng, &input, Subtract, definition, one_nan)
}

pub fn xor<B: AdjacentDifference<T, Xor>, T: Element>(backend: &B, case: Case) -> Result<()> {
    let rng = &mut case.rng();
    let input: Vec<T> = case.values(rng);
    check(
        backend,
        rng,
        &input,
        Xor,
        |a, b| T::from_pattern(a.pattern() ^ b.pattern()),
        |result| result,
    )
}

pub fn not_equal<B: AdjacentDifference<T, NotEqual>, T: Element>(
    backend: &B,
    case: Case,
) -> Result<()> {
    check_map(backend, case, NotEqual, |a: T, b| u32::from(a != b))
}

pub fn blend<B: AdjacentDifference<T, Blend>, T: Integer>(backend: &B, case: Case) -> Result<()>
where
    Blend: Operator<T, Output = T>,
{
    let rng = &mut case.rng();
    let input: Vec<T> = case.values(rng);
    let definition = |a: T, b: T| T::from_pattern((3 * a.into() - (b.into() >> 1) + 7) as u64);
    check(backend, rng, &input, Blend, definition, |result| result)
}

pub fn quotient<B: AdjacentDifference<T, Quotient>, T: Integer>(
    backend: &B,
    case: Case,
) -> Result<()>
where
    Quotient: Operator<T, Output = T>,
{
    let rng = &mut case.rng();
    let input: Vec<T> =
        case.values(rng).into_iter().map(|item: T| item.max(T::from_pattern(1))).collect();
    check(
        backend,
        rng,
        &input,
        Quotient,
        |a, b| T::from_pattern(a.pattern() / b.pattern()),
        |result| result,
    )
}

pub fn rises<B: AdjacentDifference<T, Rises>, T: Integer>(backend: &B, case: Case) -> Result<()>
where
    Rises: Operator<T, Output = u8>,
{
    check_map(backend, case, Rises, |a: T, b| u8::from(a > b))
}
