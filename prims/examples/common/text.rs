//! Reading text files.

use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::Read;

/// The file without its byte-order mark, and as UTF-8 if that mark says UTF-16.
pub fn decoded(file: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file)
}
