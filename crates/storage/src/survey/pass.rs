//! One parallel pass over one file.

use std::sync::Arc;

use futures::TryStreamExt;
use leeway_values::{Demand, Kinds, Type};

use super::known::{Known, Needs, Part};
use super::progress::Meter;
use crate::cache::ColumnKey;
use crate::files::{Blob, File};
use crate::formats::{BadRecords, Findings, Input, Piece, Seen};
use crate::json::Request;
use crate::{Form, Result, Store};

/// A query for the first rows reads chunks of about this much for each, so that it answers at once.
const BYTES_PER_FIRST_ROW: u64 = 1 << 10;
const MIN_FIRST_BYTES: u64 = 256 << 10;

impl Store {
    /// With `first_rows`, what comes back may be known of only the first chunks.
    pub(super) async fn learn(
        &self,
        file: &Arc<File>,
        needs: &Needs,
        first_rows: Option<u64>,
        meter: &Meter,
    ) -> Result<Arc<Known>> {
        let recall = || {
            let known = self.caches.known.get(file);
            let request = needs.request(known.as_deref());
            (known, request)
        };
        if let (Some(known), None) = recall() {
            meter.advance(file.size);
            return Ok(known);
        }
        if first_rows.is_some() {
            let request = needs.request(None).unwrap_or_default();
            return self.pass(file, None, request, first_rows, meter).await.map(Arc::new);
        }
        let turn = self.caches.turns.get_or_insert_with(file, || Result::<_>::Ok(Arc::default()))?;
        let _turn = turn.lock().await;
        let (earlier, request) = match recall() {
            (Some(known), None) => return Ok(known),
            (earlier, request) => (earlier, request.unwrap_or_default()),
        };
        let input = earlier.as_ref().map(|known| known.input.clone());
        let mut known = self.pass(file, input, request, None, meter).await?;
        if let Some(earlier) = earlier {
            known.absorb(&earlier);
        }
        known.join_bounds();
        let known = Arc::new(known);
        self.caches.known.insert(file.clone(), known.clone());
        Ok(known)
    }

    /// How a file is read, where that may take all of it to tell.
    pub(crate) async fn settled_input(&self, file: &Arc<File>) -> Result<Arc<Input>> {
        Ok(self.pass(file, None, Request::default(), None, &self.meters.start(file.size)).await?.input)
    }

    /// Opens a file, and tells its format unless that is known.
    pub(crate) async fn open_file(
        &self,
        file: &Arc<File>,
        input: Option<Arc<Input>>,
    ) -> Result<(Arc<Input>, Arc<Blob>)> {
        let (root, listed) = (self.root.clone(), file.clone());
        let open = move || {
            let blob = Blob::open(&root, &listed)?;
            Ok((input.map_or_else(|| Input::detect(&blob), Ok)?, blob))
        };
        self.workers.run(&file.name, open).await
    }

    async fn pass(
        &self,
        file: &Arc<File>,
        input: Option<Arc<Input>>,
        request: Request,
        first_rows: Option<u64>,
        meter: &Meter,
    ) -> Result<Known> {
        let (mut input, blob) = self.open_file(file, input).await?;
        let request = Arc::new(request);
        loop {
            let found = self.read_pieces((&input, &blob), &request, first_rows, meter).await;
            blob.check(input.fingerprint)?;
            let (known, table) = found?;
            // A table is corrected at most once for its line ends, and once for its types.
            match input.corrected(&table) {
                Some(corrected) => input = corrected,
                None => return Ok(known),
            }
        }
    }

    async fn read_pieces(
        &self,
        (input, blob): (&Arc<Input>, &Arc<Blob>),
        request: &Arc<Request>,
        first_rows: Option<u64>,
        meter: &Meter,
    ) -> Result<(Known, Seen)> {
        let pace = match first_rows.map(|rows| rows.saturating_mul(BYTES_PER_FIRST_ROW).max(MIN_FIRST_BYTES)) {
            Some(bytes) if bytes < self.chunk_bytes => (bytes, 1),
            _ => (self.chunk_bytes, self.workers.width()),
        };
        let (store, asked) = (self.clone(), request.clone());
        let paths: Arc<[Arc<str>]> = request.columns.iter().map(|(path, _)| path.as_str().into()).collect();
        let mut pieces = self.map_pieces((input, blob), pace, move |piece| store.survey_piece(piece, &asked, &paths));
        let mut known = Known {
            covered: Demand { paths: request.profiled.clone(), all: request.profile_all, ..Demand::default() },
            bounded: request.columns.iter().map(|(path, _)| path.clone()).collect(),
            ..Known::nothing(input.clone())
        };
        let (mut first_line, mut table) = (input.format.lines_before, Seen::default());
        while let Some((part, found)) = pieces.try_next().await? {
            meter.advance(part.bytes);
            for (path, profile) in found.profiles.into_iter().filter(|(path, _)| known.covered.covers(path)) {
                known.profiles.entry(path).or_default().merge(profile);
            }
            BadRecords::add(&mut known.bad, found.bad, first_line);
            BadRecords::add(&mut known.unfinished, found.unfinished, first_line);
            table.add(found.table);
            if found.rows > 0 {
                known.push(Part { first_line, ..part });
            }
            first_line += found.lines;
            if first_rows.is_some_and(|enough| known.rows >= enough) {
                break;
            }
        }
        // Only after a whole record is a cut line taken as still being written.
        if known.rows == 0 {
            BadRecords::add(&mut known.bad, known.unfinished.take(), 0);
        }
        Ok((known, table))
    }

    /// Leaves the piece's columns in the cache. `paths` are theirs, and sorted.
    fn survey_piece(&self, piece: Piece, request: &Request, paths: &[Arc<str>]) -> Result<(Part, Findings)> {
        let mut found = piece.survey(self, request)?;
        let (mut all_bounds, forms) = (Vec::with_capacity(paths.len()), request.columns.iter().map(|(_, form)| form));
        for ((path, form), (values, bounds)) in paths.iter().zip(forms).zip(std::mem::take(&mut found.columns)) {
            let kinds = found.profiles.get(&**path).map_or(Kinds::NONE, |profile| profile.values);
            let forms_agree = !matches!(kinds.scalar_type(), Type::Double | Type::Timestamp);
            let form = if forms_agree { Form::Native } else { *form };
            if let Some(values) = values.filter(|_| !(kinds.has(Kinds::OBJECT) && kinds.only(Kinds::OBJECT))) {
                self.caches.keep_column(ColumnKey::new(&piece.input, &piece.extent, path, form), values);
            }
            all_bounds.extend(bounds.filter(|_| form == Form::Native).map(|bounds| (path.clone(), bounds)));
        }
        let (extent, places) = (piece.extent, std::mem::take(&mut found.places));
        Ok((Part { extent, rows: found.rows, bytes: piece.bytes, first_line: 0, places, bounds: all_bounds }, found))
    }
}

impl BadRecords {
    /// Counts in some that come later, whose lines count from `first_line`.
    pub(crate) fn add(all: &mut Option<BadRecords>, later: Option<BadRecords>, first_line: u64) {
        let Some(later) = later else { return };
        let count = later.count;
        all.get_or_insert(BadRecords { count: 0, line: first_line + later.line, ..later }).count += count;
    }
}
