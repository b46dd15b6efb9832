//! Comparing outputs bit for bit.

use anyhow::{Result, bail, ensure};
use prims::Item;
use std::fmt::Debug;

/// Fails at the first element that differs.
pub(crate) fn same<T: Item>(what: &str, actual: &[T], expected: &[T]) -> Result<()> {
    same_bytes(what, bytemuck::cast_slice(actual), bytemuck::cast_slice(expected), size_of::<T>())
}

/// Checks the reference against the definition, and then the backend against the reference.
pub(crate) fn agree<T: Item>(
    what: &str,
    actual: &[T],
    reference: &[T],
    defined: &[T],
) -> Result<()> {
    same(&format!("the reference's {what}"), reference, defined)?;
    same(what, actual, reference)
}

pub(crate) fn equal<T: PartialEq + Debug>(what: &str, actual: T, expected: T) -> Result<()> {
    ensure!(
        actual == expected,
        "{what}: {:.300}, not {:.300}",
        format!("{actual:?}"),
        format!("{expected:?}")
    );
    Ok(())
}

fn same_bytes(what: &str, actual: &[u8], expected: &[u8], width: usize) -> Result<()> {
    equal(&format!("the length of {what}"), actual.len() / width, expected.len() / width)?;
    if actual == expected {
        return Ok(());
    }
    let pairs = || actual.chunks(width).zip(expected.chunks(width)).enumerate();
    let differing = || pairs().filter(|(_, (actual, expected))| actual != expected);
    let hex =
        |bytes: &[u8]| bytes.iter().rev().map(|byte| format!("{byte:02x}")).collect::<String>();
    let (index, (actual, expected)) = differing().next().expect("the slices differ");
    let (wrong, len) = (differing().count(), pairs().len());
    bail!(
        "{what}: element {index} is 0x{}, not 0x{}; {wrong} of {len} differ",
        hex(actual),
        hex(expected)
    )
}
