//! Copying to and from staging memory, which one core does more slowly than the bus carries it.

use std::num::NonZero;
use std::sync::LazyLock;
use std::thread;

/// The bytes that are worth starting a thread for.
const LEAST_SHARE: usize = 2 << 20;
const MOST_THREADS: usize = 8;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// Threads are made here: those of a pool could all be waiting for this backend.
pub(crate) fn copy(from: &[u8], to: &mut [u8]) {
    if from.len() < 2 * LEAST_SHARE {
        return to.copy_from_slice(from);
    }
    let threads = (from.len() / LEAST_SHARE).min(MOST_THREADS).min(*CORES);
    let share = from.len().div_ceil(threads);
    let mut parts = to.chunks_mut(share).zip(from.chunks(share));
    let own = parts.next();
    thread::scope(|scope| {
        for (to, from) in parts {
            scope.spawn(|| to.copy_from_slice(from));
        }
        own.map(|(to, from)| to.copy_from_slice(from))
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_arrives_however_the_threads_share_them() {
        for len in [0, 1, (4 << 20) - 1, (4 << 20) + 1, (16 << 20) + 3] {
            let from: Vec<u8> = (0..len).map(|index| (index % 251) as u8).collect();
            let mut to = vec![255; len];
            copy(&from, &mut to);
            assert!(from == to, "{len} bytes");
        }
    }
}
