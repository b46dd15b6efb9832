use crate::case::Case;
use crate::compare::agree;
use crate::guarded::{Guarded, Passage};
use anyhow::{Context, Result};
use fastrand::Rng;
use prims::prelude::*;
use prims::{Cpu, Integer};

fn define<T: Integer>(input: &[T], kind: ScanKind) -> Vec<T> {
    let sums = input.iter().scan(T::zeroed(), |sum, &item| {
        let before =
            std::mem::replace(sum, T::from_pattern(sum.pattern().wrapping_add(item.pattern())));
        Some(if kind == ScanKind::Inclusive { *sum } else { before })
    });
    sums.collect()
}

fn run<B: Scan<T>, T: Integer>(
    backend: &B,
    rng: &mut Rng,
    input: &[T],
    kind: ScanKind,
    in_place: bool,
) -> Result<Vec<T>> {
    let mut data = Passage::new(Guarded::new(backend, rng, input)?, rng, in_place)?;
    backend.scan_with(data.in_out(), kind)?;
    data.result()
}

pub fn sums<B: Scan<T>, T: Integer>(backend: &B, case: Case) -> Result<()> {
    let rng = &mut case.rng();
    let input: Vec<T> = case.values(rng);
    let (kind, in_place) =
        (if rng.bool() { ScanKind::Inclusive } else { ScanKind::Exclusive }, rng.bool());
    let actual = run(backend, rng, &input, kind, in_place)?;
    agree("sums", &actual, &run(&Cpu, rng, &input, kind, in_place)?, &define(&input, kind))
        .with_context(|| format!("{kind:?}, in place: {in_place}"))
}
