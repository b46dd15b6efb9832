//! The one error type.

use crate::ElementType;

/// The result of a prims call.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// Why a call failed. Bad arguments are refused before anything is written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields hold")]
pub enum Error {
    /// A view has another length than the call needs.
    #[error("{what} has {actual} elements, but {expected} are needed")]
    LengthMismatch { what: &'static str, expected: usize, actual: usize },
    /// A size is past a stated limit of the library or the device.
    #[error("{what} is {actual}, past the limit of {limit}")]
    LimitExceeded { what: &'static str, limit: u64, actual: u64 },
    /// A histogram needs at least one bin.
    #[error("a histogram needs at least one bin")]
    NoBins,
    /// The range of even bins is empty or reversed.
    #[error("the range of the bins is empty or reversed")]
    EmptyBinRange,
    /// A bound of even bins is NaN or infinite.
    #[error("the bounds of even bins must be finite")]
    NonFiniteBound,
    /// An edge is NaN, or not above the one before it.
    #[error("bin edges must rise strictly, but edge {index} is not above the one before it")]
    EdgesNotRising { index: usize },
    /// Not one to four channels, or none of them counted.
    #[error("a pixel has one to four channels, and at least one must be counted")]
    InvalidChannels,
    /// A row does not hold a whole number of pixels.
    #[error("a row of {len} samples is not a whole number of {channels}-channel pixels")]
    PartialPixel { len: usize, channels: usize },
    /// The counts could wrap.
    #[error("{samples} samples could wrap a u32 count: use u64 counts")]
    CountOverflow { samples: u64 },
    /// Counts that are added to must be `u64`.
    #[error("adding to earlier counts could wrap a u32 count: use u64 counts")]
    AddToNarrowCounts,
    /// Rows would overlap.
    #[error("the stride {stride} is shorter than a row of {len}")]
    StrideTooShort { stride: usize, len: usize },
    /// The last row ends past the view.
    #[error("the rows span {extent} elements, but the view has {len}")]
    RowsOutsideView { extent: usize, len: usize },
    /// Segment offsets fall, or point past the view.
    #[error("segment offsets must not fall or point past the keys; nothing was sorted")]
    InvalidOffsets,
    /// The bit range is reversed, or ends past the key.
    #[error("the bit range {start}..{end} is not within a key of {bits} bits")]
    InvalidBitRange { start: u32, end: u32, bits: u32 },
    /// Sorted values must be 1, 2, 4, 8 or 16 bytes.
    #[error("values of {bytes} bytes cannot be sorted: use 1, 2, 4, 8 or 16, or sort indices")]
    InvalidValueSize { bytes: usize },
    /// A row's digits are wider than its bucket numbers.
    #[error("row {row} has digits of {digit_bits} bits, more than the {bits} bits of a bucket")]
    InvalidDigitBits { row: usize, digit_bits: u32, bits: u32 },
    /// The text holds a word that is too long.
    #[error("the text holds a word of more than {limit} symbols")]
    WordTooLong { limit: usize },
    /// The trie would pass its node limit.
    #[error("the trie would grow past its limit of {limit} nodes")]
    TooManyNodes { limit: u64 },
    /// The device cannot work on this type. [`Backend::supports`](crate::Backend::supports) tells.
    #[error("this device cannot work on {element} elements")]
    UnsupportedType { element: ElementType },
    /// The backend is not built in, or its driver, toolkit or device is missing.
    #[error("{backend} is not available: {reason}")]
    Unavailable { backend: &'static str, reason: String },
    /// An allocation failed.
    #[error("out of memory allocating {bytes} bytes: {reason}")]
    OutOfMemory { bytes: u64, reason: String },
    /// The buffer belongs to another device or stream.
    #[error("the buffer belongs to another device or stream")]
    ForeignBuffer,
    /// A handle cannot become a buffer.
    #[error("the handle cannot be adopted: {reason}")]
    InvalidHandle { reason: &'static str },
    /// A kernel failed to compile or launch, or the device reported a fault.
    #[error("the device failed: {reason}")]
    Device { reason: String },
}

/// For backends: [`Error::LengthMismatch`] unless the two lengths agree.
pub fn check_len(what: &'static str, expected: usize, actual: usize) -> Result<()> {
    if expected == actual {
        return Ok(());
    }
    Err(Error::LengthMismatch { what, expected, actual })
}

/// For backends: [`Error::LimitExceeded`] if `actual` is past `limit`.
pub fn check_limit(what: &'static str, limit: usize, actual: usize) -> Result<()> {
    if actual <= limit {
        return Ok(());
    }
    Err(Error::LimitExceeded { what, limit: limit as u64, actual: actual as u64 })
}
