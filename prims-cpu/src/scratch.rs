//! Working memory for one call.

use crate::Cpu;
use memmap2::MmapMut;
use prims_core::{Backend, Error, Result};

/// Below this, the allocator's recycled memory is cheaper than fresh pages.
const MAPPED_BYTES: usize = 4 << 20;

/// Runs `work` on `len` bytes. Long scratch lies in huge pages where the system grants them, which
/// saves a fault for every small page.
pub fn with_scratch(len: usize, work: impl FnOnce(&mut [u8])) -> Result<()> {
    if len < MAPPED_BYTES {
        work(&mut Cpu.alloc::<u8>(len)?);
        return Ok(());
    }
    let refused =
        |error: std::io::Error| Error::OutOfMemory { bytes: len as u64, reason: error.to_string() };
    let mut pages = MmapMut::map_anon(len).map_err(refused)?;
    // This is a hint: small pages give the same result.
    #[cfg(target_os = "linux")]
    let _ = pages.advise(memmap2::Advice::HugePage);
    work(&mut pages);
    Ok(())
}
