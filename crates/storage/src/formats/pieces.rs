//! Dividing a file into pieces that can be parsed side by side.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};

use super::documents::{self, Frame};
use super::{Extent, Input, MAX_DECODED_BYTES, MAX_RECORD_BYTES, Syntax, too_long};
use crate::files::{Blob, Replay};
use crate::{Error, Result, Store};

/// One decoder seldom keeps more parsers than this busy, and each waiting piece holds its text.
const DECODED_PIECES_AHEAD: usize = 8;

pub struct Piece {
    pub input: Arc<Input>,
    pub blob: Arc<Blob>,
    pub extent: Extent,
    /// Its share of the file's size.
    pub bytes: u64,
    /// The text of an [`Extent::Records`].
    pub(super) text: Vec<u8>,
}

impl Store {
    /// Runs `job` on the workers for each piece of about `size` bytes, `width` at a time, and gives the results in
    /// order. Afterwards, [`Blob::check`] tells whether they can be trusted.
    pub(crate) fn map_pieces<'a, T: Send + 'static>(
        &'a self,
        (input, blob): (&'a Arc<Input>, &Arc<Blob>),
        (size, mut width): (u64, usize),
        job: impl Fn(Piece) -> Result<T> + Clone + Send + 'static,
    ) -> BoxStream<'a, Result<T>> {
        let (name, format) = (input.file.name.as_str(), &input.format);
        let run = {
            let job = job.clone();
            move |piece: Result<Piece>| {
                let job = job.clone();
                async move {
                    let piece = piece?;
                    self.workers.run(name, move || job(piece)).await
                }
            }
        };
        let pieces = match format.syntax {
            Syntax::Parquet => {
                let (store, input, blob) = (self.clone(), input.clone(), blob.clone());
                let started = self.workers.run(name, move || store.start_row_groups(&input, &blob, job));
                let all = move |(done, rest): (Vec<T>, Vec<Piece>)| {
                    stream::iter(done).map(Ok).chain(stream::iter(rest).map(Ok).map(run.clone()).buffered(width))
                };
                return stream::once(started).map_ok(all).try_flatten().boxed();
            }
            _ if format.is_read_by_line() => {
                let ranges = (format.start..input.file.size).step_by(size as usize);
                let (ranges, blob) = (ranges.map(move |start| start..input.file.size.min(start + size)), blob.clone());
                let piece =
                    move |at: Range<u64>| Piece::new(input, &blob, Extent::Lines(at.clone()), at.end - at.start);
                stream::iter(ranges.map(piece).map(Ok)).boxed()
            }
            _ => {
                width = width.min(DECODED_PIECES_AHEAD);
                let cut = move |cutter: Option<Cutter>| async move {
                    let Some(cutter) = cutter else { return Ok(None) };
                    self.workers.run(name, move || cutter.cut(size as usize)).await.map(Some)
                };
                stream::try_unfold(Some(Cutter::new(input, blob)), cut).boxed()
            }
        };
        pieces.map(run).buffered(width).boxed()
    }

    /// The results for the first row groups, and the others. A job that the footer settles is quicker than handing it to
    /// a thread, so they are run here until one has to read. An object store's would keep the others waiting.
    fn start_row_groups<T>(
        &self,
        input: &Arc<Input>,
        blob: &Arc<Blob>,
        job: impl Fn(Piece) -> Result<T>,
    ) -> Result<(Vec<T>, Vec<Piece>)> {
        let sizes = self.footer(blob)?.row_group_bytes().into_iter().enumerate();
        let mut pieces = sizes.map(|(number, bytes)| Piece::new(input, blob, Extent::RowGroup(number), bytes));
        let (read_before, mut done) = (blob.bytes_read(), Vec::new());
        while !blob.is_remote()
            && blob.bytes_read() == read_before
            && let Some(piece) = pieces.next()
        {
            done.push(job(piece)?);
        }
        Ok((done, pieces.collect()))
    }

    /// A piece that an earlier pass found.
    pub(crate) fn piece(&self, input: &Arc<Input>, blob: &Arc<Blob>, extent: &Extent, bytes: u64) -> Result<Piece> {
        let mut piece = Piece::new(input, blob, extent.clone(), bytes);
        let Extent::Records { range, .. } = extent else { return Ok(piece) };
        let encoding = input.format.encoding;
        if encoding.is_plain() {
            piece.text = if range.is_empty() { Vec::new() } else { blob.range(range.clone())?.into() };
        } else if range.start == input.format.start {
            let mut text = records_of(input, blob)?.take(range.end - range.start);
            text.read_to_end(&mut piece.text).map_err(|error| Error::decoding(&input.file.name, error))?;
        } else {
            let replays = &self.caches.replays;
            let replay = replays.get_or_insert_with(&input.stamp, || Replay::new(blob, encoding).map(Arc::new))?;
            piece.text = replay.text(range.clone()).inspect_err(|_| drop(replays.remove(&input.stamp)))?;
        }
        Ok(piece)
    }
}

impl Piece {
    fn new(input: &Arc<Input>, blob: &Arc<Blob>, extent: Extent, bytes: u64) -> Piece {
        Piece { input: input.clone(), blob: blob.clone(), extent, bytes, text: Vec::new() }
    }

    /// About how long its text is.
    pub(super) fn text_bytes(&self) -> usize {
        self.text.len().max(self.bytes as usize)
    }
}

/// The decoded text, from its first record on.
fn records_of(input: &Input, blob: &Arc<Blob>) -> Result<Box<dyn Read + Send>> {
    let text = input.format.encoding.decode(blob.reader(0..input.file.size)).and_then(|mut text| {
        io::copy(&mut text.by_ref().take(input.format.start), &mut io::sink())?;
        Ok(text)
    });
    text.map_err(|error| Error::decoding(&input.file.name, error))
}

/// Reads a file from its start, and cuts it between records.
struct Cutter {
    input: Arc<Input>,
    blob: Arc<Blob>,
    rest: Option<Box<dyn Read + Send>>,
    /// The start of a record that the last piece could not hold whole.
    carried: Vec<u8>,
    at: u64,
    frame: Frame,
}

impl Cutter {
    fn new(input: &Arc<Input>, blob: &Arc<Blob>) -> Cutter {
        let at = input.format.start;
        Cutter { input: input.clone(), blob: blob.clone(), rest: None, carried: Vec::new(), at, frame: Frame::Top }
    }

    /// The next piece, and the cutter if there is more.
    fn cut(mut self, size: usize) -> Result<(Piece, Option<Cutter>)> {
        let (file, read_before) = (&self.input.file, self.blob.bytes_read());
        let mut rest = self.rest.take().map_or_else(|| records_of(&self.input, &self.blob), Ok)?;
        let mut text = std::mem::take(&mut self.carried);
        let (boundary, last) = loop {
            let wanted = size.max(text.len());
            text.reserve(wanted.min(file.size.saturating_mul(32) as usize));
            let read = rest.by_ref().take(wanted as u64).read_to_end(&mut text);
            if read.map_err(|error| Error::decoding(&file.name, error))? < wanted {
                break ((text.len(), self.frame), true);
            }
            match self.last_boundary(&text) {
                (0, _) if text.len() >= MAX_RECORD_BYTES => return Err(too_long(file)),
                (0, _) => {}
                boundary => break (boundary, false),
            }
        };
        let extent = Extent::Records { range: self.at..self.at + boundary.0 as u64, frame: self.frame, last };
        self.carried = text.split_off(boundary.0);
        (self.at, self.frame, self.rest) = (self.at + boundary.0 as u64, boundary.1, Some(rest));
        if self.at > MAX_DECODED_BYTES {
            return Err(Error::bad_file(&file.name, "it holds more than the limit of 1 TiB of text"));
        }
        let piece = Piece { text, ..Piece::new(&self.input, &self.blob, extent, self.blob.bytes_read() - read_before) };
        Ok((piece, (!last).then_some(self)))
    }

    /// Where the last whole record ends, or 0.
    fn last_boundary(&self, text: &[u8]) -> (usize, Frame) {
        match &self.input.format.syntax {
            Syntax::Documents => documents::last_boundary(text, self.frame),
            Syntax::Csv(dialect) => (dialect.scan_quotes(text).last_boundary, Frame::Top),
            _ => (memchr::memrchr(b'\n', text).map_or(0, |newline| newline + 1), Frame::Top),
        }
    }
}
