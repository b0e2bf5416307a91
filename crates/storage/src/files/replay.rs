//! Reading any part of a compressed file again, without starting over each time.
//!
//! The file is decoded once more, only as far as is asked, into small frames in a temporary file. So chunks that did
//! not fit the cache cost one more pass in all, in whatever order a scan wants them.

use std::fs;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::blob::read_exact_at;
use super::{Blob, Encoding};
use crate::{Error, Result};

const FRAME_BYTES: u64 = 1 << 20;
const FAST_LEVEL: i32 = -1;

pub struct Replay {
    name: String,
    spool: fs::File,
    decoded: Mutex<Decoded>,
}

struct Decoded {
    rest: Box<dyn Read + Send>,
    /// Where each frame is in the spool.
    frames: Vec<Range<u64>>,
    /// A decoder cannot carry on after an error.
    failure: Option<Error>,
}

impl Replay {
    pub fn new(blob: &Arc<Blob>, encoding: Encoding) -> Result<Replay> {
        let name = blob.file.name.clone();
        let rest = encoding.decode(blob.reader(0..blob.file.size)).map_err(|error| Error::decoding(&name, error))?;
        let spool = tempfile::tempfile().map_err(|error| spool_error(&name, error))?;
        Ok(Replay { name, spool, decoded: Mutex::new(Decoded { rest, frames: Vec::new(), failure: None }) })
    }

    pub fn text(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let first = range.start / FRAME_BYTES;
        let mut text = Vec::new();
        for frame in self.frames(first as usize..range.end.div_ceil(FRAME_BYTES) as usize)? {
            let mut compressed = vec![0; (frame.end - frame.start) as usize];
            read_exact_at(&self.spool, &mut compressed, frame.start)
                .and_then(|()| zstd::bulk::decompress(&compressed, FRAME_BYTES as usize))
                .map(|frame| text.extend(frame))
                .map_err(|error| spool_error(&self.name, error))?;
        }
        text.truncate((range.end - first * FRAME_BYTES) as usize);
        text.drain(..text.len().min((range.start % FRAME_BYTES) as usize));
        Ok(text)
    }

    fn frames(&self, wanted: Range<usize>) -> Result<Vec<Range<u64>>> {
        let mut decoded = self.decoded.lock();
        while decoded.frames.len() < wanted.end && decoded.failure.is_none() {
            decoded.failure = self.advance(&mut decoded).err();
        }
        decoded.failure.clone().map_or_else(|| Ok(decoded.frames[wanted].to_vec()), Err)
    }

    fn advance(&self, decoded: &mut Decoded) -> Result<()> {
        let mut text = Vec::with_capacity(FRAME_BYTES as usize);
        let read = decoded.rest.by_ref().take(FRAME_BYTES).read_to_end(&mut text);
        read.map_err(|error| Error::decoding(&self.name, error))?;
        let frame = zstd::bulk::compress(&text, FAST_LEVEL).map_err(|error| spool_error(&self.name, error))?;
        (&self.spool).write_all(&frame).map_err(|error| spool_error(&self.name, error))?;
        let start = decoded.frames.last().map_or(0, |last| last.end);
        decoded.frames.push(start..start + frame.len() as u64);
        Ok(())
    }
}

fn spool_error(name: &str, error: io::Error) -> Error {
    Error::io(name, format_args!("its temporary copy in {}: {error}", std::env::temp_dir().display()))
}
