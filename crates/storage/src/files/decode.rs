//! From a file's bytes to UTF-8 text.

use std::io::{self, BufReader, Read};

use serde::{Deserialize, Serialize};

const INPUT_BUFFER: usize = 64 << 10;
/// The largest window that `zstd --long` is commonly given, and 1 GiB of memory.
const ZSTD_WINDOW_LOG: u32 = 30;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Encoding {
    pub compression: Option<Compression>,
    /// With a byte-order mark.
    pub utf16: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Compression {
    Gzip,
    Zstd,
}

impl Encoding {
    /// Whether the bytes are the text, so that any part of it can be read alone.
    pub fn is_plain(self) -> bool {
        self == Encoding::default()
    }

    pub fn decode(self, bytes: impl Read + Send + 'static) -> io::Result<Box<dyn Read + Send>> {
        let buffered = |bytes| BufReader::with_capacity(INPUT_BUFFER, bytes);
        let text: Box<dyn Read + Send> = match self.compression {
            None => Box::new(bytes),
            Some(Compression::Gzip) => Box::new(flate2::bufread::MultiGzDecoder::new(buffered(bytes))),
            Some(Compression::Zstd) => {
                let mut decoder = zstd::Decoder::with_buffer(buffered(bytes))?;
                decoder.window_log_max(ZSTD_WINDOW_LOG)?;
                Box::new(decoder)
            }
        };
        Ok(if self.utf16 { Box::new(encoding_rs_io::DecodeReaderBytes::new(text)) } else { text })
    }
}
