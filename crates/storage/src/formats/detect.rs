//! Telling a file's format from its name and how it begins.

use std::io::Read;
use std::sync::Arc;

use super::csv::Dialect;
use super::name::{Ending, Name};
use super::{Format, Syntax, documents};
use crate::files::{Blob, Compression, Encoding};
use crate::{Error, Result};

const SAMPLE_BYTES: u64 = 64 << 10;
const MAX_SAMPLE_BYTES: u64 = 4 << 20;
const SAMPLE_LINES: usize = 50;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// How files that we do not read begin.
const FOREIGN: [(&[u8], &str); 7] = [
    (b"PK\x03\x04", "it is a zip archive or a spreadsheet; unpack it, or save it as CSV"),
    (b"BZh91AY", "it is compressed with bzip2; use gzip or zstd"),
    (b"\xfd7zXZ", "it is compressed with xz; use gzip or zstd"),
    (b"\x04\x22\x4d\x18", "it is compressed with lz4; use gzip or zstd"),
    (b"\x1f\x8b", "it is compressed twice"),
    (b"PAR1\x15", "it is Parquet inside gzip or zstd; decompress it"),
    (b"\xff\xfe\0\0", "it is UTF-32; save it as UTF-8"),
];

pub fn format(blob: &Arc<Blob>) -> Result<Format> {
    let name = &blob.file.name;
    let ending = Name::of(name).ending;
    let mut format = Format { syntax: Syntax::Parquet, encoding: Encoding::default(), start: 0, lines_before: 0 };
    if name.ends_with(".parquet") {
        return Ok(format);
    }
    let mut sample = Sample::of(blob, format.encoding)?;
    format.encoding.compression = match sample.text[..] {
        [b'P', b'A', b'R', b'1', 0x15, ..] => return Ok(format),
        [0x1f, 0x8b, ..] => Some(Compression::Gzip),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Compression::Zstd),
        _ => None,
    };
    if format.encoding.compression.is_some() {
        sample = Sample::of(blob, format.encoding)?;
    }
    if let Some((_, reason)) = FOREIGN.iter().find(|(magic, _)| sample.text.starts_with(magic)) {
        return Err(Error::bad_file(name, reason));
    }
    if matches!(sample.text[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
        format.encoding.utf16 = true;
        sample = Sample::of(blob, format.encoding)?;
    }
    let mut text = &sample.text[..];
    while let Some(rest) = text.strip_prefix(BYTE_ORDER_MARK) {
        text = rest;
    }
    format.syntax = syntax(ending, text, sample.whole).map_err(|reason| Error::bad_file(name, reason))?;
    let header = if let Syntax::Csv(dialect) = &format.syntax { dialect.header_end } else { 0 };
    format.start = (sample.text.len() - text.len() + header) as u64;
    format.lines_before = memchr::memchr_iter(b'\n', &text[..header]).count() as u64;
    Ok(format)
}

struct Sample {
    text: Vec<u8>,
    whole: bool,
}

impl Sample {
    /// The first few lines, even if they are long.
    fn of(blob: &Arc<Blob>, encoding: Encoding) -> Result<Sample> {
        let failed = |error| Error::decoding(&blob.file.name, error);
        let mut rest = encoding.decode(blob.reader(0..SAMPLE_BYTES)).map_err(failed)?;
        let (mut text, mut wanted) = (Vec::with_capacity(blob.file.size.min(SAMPLE_BYTES) as usize), SAMPLE_BYTES);
        loop {
            let whole = (rest.by_ref().take(wanted).read_to_end(&mut text).map_err(failed)? as u64) < wanted;
            wanted = text.len() as u64;
            if whole || wanted >= MAX_SAMPLE_BYTES || memchr::memchr_iter(b'\n', &text).nth(2).is_some() {
                return Ok(Sample { text, whole });
            }
        }
    }
}

fn syntax(ending: Option<Ending>, text: &[u8], whole: bool) -> Result<Syntax, String> {
    if text.iter().take(16).any(|&byte| byte == 0) || text.get(257..262) == Some(b"ustar") && text.contains(&0) {
        return Err("it is not text: it is binary, a tar archive, or UTF-16 with no byte-order mark".to_owned());
    }
    let lines =
        if whole { text } else { &text[..memchr::memrchr2(b'\n', b'\r', text).map_or(text.len(), |at| at + 1)] };
    let syntax = match ending {
        _ if text.trim_ascii().is_empty() && whole => Syntax::Ndjson,
        Some(Ending::Parquet) => return Err("it is not Parquet".to_owned()),
        Some(Ending::Csv) => Syntax::Csv(Dialect::sniff(lines, b',')?),
        Some(Ending::Tsv) => Syntax::Csv(Dialect::sniff(lines, b'\t')?),
        Some(Ending::Ndjson) if documents::are_in(text, 1) => Syntax::Documents,
        Some(Ending::Ndjson) => Syntax::Ndjson,
        _ if documents::are_in(text, SAMPLE_LINES) => Syntax::Documents,
        Some(Ending::Json) if text.trim_ascii_start().starts_with(b"[") && !is_ndjson(lines) => Syntax::Documents,
        Some(Ending::Json) => Syntax::Ndjson,
        _ if is_ndjson(lines) => Syntax::Ndjson,
        Some(Ending::Log) => Syntax::Text,
        Some(Ending::Txt) | None => Dialect::evident(lines).map_or(Syntax::Text, Syntax::Csv),
    };
    if syntax == Syntax::Text && !text.contains(&b'\n') && text.trim_ascii().contains(&b'\r') {
        return Err("its lines end with a carriage return alone; end them with a line feed".to_owned());
    }
    Ok(syntax)
}

/// Whether the first line is an object, or most are.
fn is_ndjson(text: &[u8]) -> bool {
    let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    let is_object = |line: &[u8]| {
        line.strip_prefix(b"{").is_some_and(|rest| matches!(rest.trim_ascii_start(), [b'"', ..] | [b'}']))
    };
    let objects: Vec<_> = lines.take(SAMPLE_LINES).map(is_object).collect();
    objects.first() == Some(&true) || objects.iter().filter(|&&object| object).count() * 2 >= objects.len().max(1)
}
