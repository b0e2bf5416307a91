//! The text that makes one segment.

use std::ops::Range;

use super::manifest::{Listed, REJECTED};
use super::segment::{Shredder, SourceName};
use super::source::Text;
use super::target::Target;
use crate::catalog::Partition;
use crate::formats::{Places, lines};
use crate::{Error, Result};

/// A piece of a file, with its place there.
pub struct Portion {
    pub text: Text,
    pub source: SourceName,
    pub partition: Partition,
    pub first_line: u64,
    /// So many lines of the NDJSON are in the index already.
    pub skipped: u32,
}

#[derive(Default)]
pub struct Batch {
    pub portions: Vec<Portion>,
    pub text_bytes: u64,
    pub file_bytes: u64,
}

#[derive(Default)]
pub struct Written {
    pub segment: Option<Listed>,
    pub bad_lines: u64,
    /// The file that holds them.
    pub set_aside: Option<String>,
    pub file_bytes: u64,
}

impl Batch {
    pub fn push(&mut self, portion: Portion) {
        self.text_bytes += (portion.text.ndjson.len() - portion.start()) as u64;
        self.file_bytes += portion.text.file_bytes;
        self.portions.push(portion);
    }

    /// Blocks.
    pub fn write(self, target: &Target, permissive: bool) -> Result<Written> {
        let (mut shredder, mut rejected, mut bad_lines) = (Shredder::new(self.text_bytes), Vec::new(), 0);
        for portion in self.portions {
            let ndjson = &portion.text.ndjson[portion.start()..];
            let completed = portion.partition.add_to_lines(ndjson);
            let (rows, lines, bad) = shredder.feed(completed.as_deref().unwrap_or(ndjson));
            let conversion = &portion.text.conversion;
            let file_line = |line: u32| portion.first_line + u64::from(conversion.origins.get(portion.skipped + line));
            let places = Places::new(&lines, Default::default());
            (0..rows).for_each(|row| shredder.add_origin(&portion.source, file_line(places.ndjson_line(row))));

            let Some(bad) = bad else { continue };
            if !permissive {
                let first = bad.lines[0];
                let refused =
                    conversion.refused.clone().filter(|refused| refused.line == u64::from(portion.skipped + first));
                let (reason, text) = refused.map_or((bad.reason, bad.text), |refused| (refused.reason, refused.text));
                return Err(Error::BadRecord { place: portion.source.place(file_line(first)), reason, text });
            }
            let all: Vec<Range<usize>> = lines::ranges(ndjson).collect();
            for line in bad.lines {
                let text = &ndjson[all[line as usize].clone()];
                let text = text.strip_prefix(b"!").filter(|_| conversion.refused.is_some()).unwrap_or(text);
                rejected.extend([portion.source.place(file_line(line)).as_bytes(), b"\t", text, b"\n"].concat());
                bad_lines += 1;
            }
        }
        let set_aside = (bad_lines > 0).then(|| target.add(REJECTED, "txt", rejected)).transpose()?;
        let segment = target.add_segment(shredder, self.text_bytes)?;
        Ok(Written { segment, bad_lines, set_aside, file_bytes: self.file_bytes })
    }
}

impl Portion {
    fn start(&self) -> usize {
        let last_skipped = (self.skipped as usize).checked_sub(1);
        last_skipped.and_then(|last| memchr::memchr_iter(b'\n', &self.text.ndjson).nth(last)).map_or(0, |end| end + 1)
    }
}
