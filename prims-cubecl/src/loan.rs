//! Lending host memory to CubeCL, which otherwise takes only what it can own: that is a second copy.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use cubecl::bytes::{AccessError, AccessPolicy, AllocationController, AllocationProperty, Bytes};
use cubecl::prelude::Client;
use cubecl::server::Handle;
use std::sync::Arc;

/// Less than this is copied sooner than a loan is returned.
const LEAST_LENT: usize = 64 << 10;

/// Writes each piece to its handle. CubeCL is done with the pieces when this returns.
pub(crate) fn write_all<'a>(client: &Client, pieces: impl Iterator<Item = (Handle, &'a [u8])>) {
    let mut loan = Loan { client, borrowers: Arc::new(()), data: PhantomData };
    for (handle, piece) in pieces {
        let lends = piece.len() >= LEAST_LENT;
        client.write(
            &handle,
            if lends { loan.lend(piece) } else { Bytes::from_bytes_vec(piece.to_vec()) },
        );
    }
}

struct Loan<'c, 'a> {
    client: &'c Client,
    borrowers: Arc<()>,
    data: PhantomData<&'a [u8]>,
}

impl<'a> Loan<'_, 'a> {
    fn lend(&mut self, data: &'a [u8]) -> Bytes {
        // SAFETY: the loan is never leaked, and its drop outwaits every `Lent`. All the bytes are
        // initialised, and `Lent` never hands them out for writing.
        unsafe {
            let memory = core::slice::from_raw_parts(data.as_ptr().cast(), data.len());
            Bytes::from_controller(
                Box::new(Lent { memory, _loan: self.borrowers.clone() }),
                data.len(),
            )
        }
    }
}

impl Drop for Loan<'_, '_> {
    fn drop(&mut self) {
        while Arc::get_mut(&mut self.borrowers).is_none() {
            // This runs the queued writes. A failure stays on their buffers.
            _ = self.client.flush();
        }
    }
}

struct Lent {
    memory: *const [MaybeUninit<u8>],
    _loan: Arc<()>,
}

impl AllocationController for Lent {
    fn alloc_align(&self) -> usize {
        1
    }

    fn property(&self) -> AllocationProperty {
        AllocationProperty::Other
    }

    unsafe fn memory_mut(
        &mut self,
        _: AccessPolicy,
    ) -> Result<&mut [MaybeUninit<u8>], AccessError> {
        Err(AccessError::WouldCopy)
    }

    fn memory(&self, _: AccessPolicy) -> Result<&[MaybeUninit<u8>], AccessError> {
        // SAFETY: the loan keeps the memory borrowed for as long as this lives.
        Ok(unsafe { &*self.memory })
    }

    unsafe fn copy_into(&self, staging: &mut [u8]) {
        // SAFETY: as above, and all the bytes are initialised.
        let data = unsafe { &*(self.memory as *const [u8]) };
        crate::host_copy::copy(&data[..staging.len()], staging);
    }
}
