//! Gives a segment's columns and profiles as the NDJSON reader would give those of its documents.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, BooleanArray, NullBufferBuilder, StringViewArray};
use arrow::buffer::{NullBuffer, ScalarBuffer};
use leeway_columns::Views;
use leeway_values::{Kinds, Value, ancestors, is_below};
use parquet::file::statistics::Statistics;

use super::spelling::Spelling;
use super::{FIRST_SLOT, HOLE, Segment, Stored};
use crate::formats::parquet::{Group, has_bloom, text_range};
use crate::formats::{BLOCK_BYTES, Findings, Places, parse, strings, write_string};
use crate::json::scalar::unescape;
use crate::json::{Request, words};
use crate::{Bounds, Error, Form, Result};

/// The cheapest way to one column.
enum Way<'a> {
    Absent,
    AllObjects,
    /// One typed column is the answer.
    Typed(usize),
    /// The path's columns hold all its values.
    Merged(&'a Stored, Kinds),
    Refilled,
}

impl Segment {
    /// Reads nothing but the footer.
    pub fn survey(&self, group: &Group, request: &Request) -> Findings {
        let profiles = self.profiles.iter().filter(|(path, _)| request.profiles(path));
        let profiles = profiles.map(|(path, profile)| (path.clone(), *profile)).collect();
        let columns = request.columns.iter().map(|(path, _)| (None, self.bounds(group, path))).collect();
        let places = Places::of_segment(self.origins.clone());
        Findings { rows: group.rows, lines: group.rows as u64, places, columns, profiles, ..Findings::default() }
    }

    pub fn read(&self, group: &Group, columns: &[(String, Form)], rows: Option<&[u32]>) -> Result<Vec<ArrayRef>> {
        let ways: Vec<_> = columns.iter().map(|(path, form)| self.way(path, *form)).collect();
        let refilled = columns.iter().zip(&ways).filter(|(_, way)| matches!(way, Way::Refilled));
        let refilled: Vec<_> = refilled.map(|(column, _)| column.clone()).collect();
        let filled = self.filled_for(&refilled);
        let mut rewritten = BTreeSet::from_iter(filled.iter().flatten().flat_map(|stored| stored.columns()));
        rewritten.extend((!refilled.is_empty()).then(|| rest_column(group)));
        let mut wanted = BTreeSet::new();
        for way in &ways {
            match way {
                Way::Typed(column) => drop(wanted.insert(*column)),
                Way::Merged(stored, _) => rewritten.extend(stored.columns()),
                Way::Absent | Way::AllObjects | Way::Refilled => {}
            }
        }
        let coded = group.coded_leaves(&(&wanted - &rewritten), rows)?;
        let plain = wanted.into_iter().filter(|column| !coded.contains_key(column)).chain(rewritten).collect();
        let mut arrays = group.leaves(&plain, rows)?;
        coded.into_iter().for_each(|(column, values)| arrays[column] = Some(values));
        let decoded = Decoded { arrays, group, rows: rows.map_or(group.rows, <[_]>::len) };
        let mut parsed = decoded.parse(refilled, |sink| decoded.refill(&filled, sink))?.into_iter();
        let column = |((_, form), way): (&(String, Form), Way)| match way {
            Way::Absent => Ok(strings::absent(*form, decoded.rows)),
            Way::AllObjects => Ok(Arc::new(BooleanArray::from(vec![true; decoded.rows])) as ArrayRef),
            Way::Typed(column) => decoded.get(column).cloned(),
            Way::Merged(stored, kinds) => decoded.merge(stored, kinds, *form),
            Way::Refilled => parsed.next().ok_or_else(|| decoded.damaged()),
        };
        columns.iter().zip(ways).map(column).collect()
    }

    /// Gives the documents as they were written.
    pub fn ndjson(&self, group: &Group, sink: &mut dyn FnMut(&[u8])) -> Result<()> {
        let arrays = group.leaves(&(0..=rest_column(group)).collect(), None)?;
        Decoded { arrays, group, rows: group.rows }.refill(&Vec::from_iter(self.stored.values().map(Some)), sink)
    }

    pub fn origins(&self) -> &Arc<super::Origins> {
        &self.origins
    }

    /// The column that has all of a path's values, if one does.
    pub fn sole_column(&self, path: &str) -> Option<usize> {
        if let Way::Typed(column) = self.way(path, Form::Native) { Some(column) } else { None }
    }

    fn way(&self, path: &str, form: Form) -> Way<'_> {
        let profile = self.profiles.get(path).copied().unwrap_or_default();
        let kinds = profile.values;
        match (form, self.stored.get(path)) {
            (Form::Source, _) => Way::Refilled,
            (Form::HasObject, _) if self.always_objects.iter().any(|always| always == path) => Way::AllObjects,
            (Form::HasObject | Form::Object, _) if kinds.has(Kinds::OBJECT | Kinds::DOTTED) => Way::Refilled,
            (Form::HasObject | Form::Object, _) => Way::Absent,
            _ if kinds.only(Kinds::NONE) => Way::Absent,
            (_, Some(stored)) if !profile.repeated && !kinds.has(Kinds::OBJECT) => match stored.typed[..] {
                [(column, ref spelling)] if !stored.partial => match spelling {
                    _ if form == Form::Native => Way::Typed(column),
                    Spelling::Boolean | Spelling::String => Way::Typed(column),
                    Spelling::Bigint if stored.json.is_none() => Way::Typed(column),
                    _ => Way::Merged(stored, kinds),
                },
                _ => Way::Merged(stored, kinds),
            },
            _ => Way::Refilled,
        }
    }

    /// For each stored path, its columns if they bear on `columns`.
    fn filled_for(&self, columns: &[(String, Form)]) -> Vec<Option<&Stored>> {
        let bears = |stored: &str, (path, form): &(String, Form)| match form {
            Form::Source => true,
            Form::HasObject => false,
            // An ancestor's array may hold the path.
            _ => stored == path || is_below(stored, path) || ancestors(path).any(|ancestor| ancestor == stored),
        };
        let filled = self.stored.iter();
        filled.map(|(path, stored)| columns.iter().any(|column| bears(path, column)).then_some(stored)).collect()
    }

    fn bounds(&self, group: &Group, path: &str) -> Option<Bounds> {
        let column = match self.way(path, Form::Native) {
            Way::Absent => return Some(Bounds::new(None, group.rows)),
            Way::Typed(column) => group.metadata.column(column),
            _ => return None,
        };
        let statistics = column.statistics()?;
        let range = match (statistics, &self.stored[path].typed[0].1) {
            (Statistics::Int64(ends), spelling) => {
                let value = if *spelling == Spelling::Bigint { Value::Integer } else { Value::Timestamp };
                Some((value(*ends.min_opt()?), value(*ends.max_opt()?)))
            }
            // A least value of zero is always stored as -0.
            (Statistics::Double(ends), _) => {
                Some((Value::Double(ends.min_opt()? + 0.0), Value::Double(*ends.max_opt()?)))
            }
            _ => text_range(column, statistics),
        };
        Some(Bounds { has_bloom: has_bloom(column), ..Bounds::new(range, statistics.null_count_opt()? as usize) })
    }
}

fn rest_column(group: &Group) -> usize {
    group.metadata.num_columns() - 1
}

struct Decoded<'a> {
    group: &'a Group<'a>,
    /// For each of the file's columns.
    arrays: Vec<Option<ArrayRef>>,
    rows: usize,
}

/// One column, as a source of JSON text.
struct Written<'a> {
    nulls: Option<&'a NullBuffer>,
    values: WrittenValues<'a>,
}

enum WrittenValues<'a> {
    Json(&'a StringViewArray),
    Strings(&'a StringViewArray),
    Words(ScalarBuffer<i64>, &'a Spelling),
}

/// Appends the JSON of the first of `columns` that has a value in the row.
#[inline]
fn write_value(columns: &[Written], row: usize, out: &mut Vec<u8>) -> bool {
    let Some(column) = columns.iter().find(|column| column.nulls.is_none_or(|nulls| nulls.is_valid(row))) else {
        return false;
    };
    match &column.values {
        WrittenValues::Json(texts) => out.extend_from_slice(texts.value(row).as_bytes()),
        WrittenValues::Strings(texts) => write_string(texts.value(row).as_bytes(), out),
        WrittenValues::Words(words, spelling) => spelling.write(words[row], out),
    }
    true
}

impl Decoded<'_> {
    fn get(&self, column: usize) -> Result<&ArrayRef> {
        self.arrays.get(column).and_then(Option::as_ref).ok_or_else(|| self.damaged())
    }

    fn damaged(&self) -> Error {
        Error::bad_file(&self.group.blob.file.name, "its columns disagree with its footer")
    }

    fn written<'a>(&'a self, stored: &'a Stored) -> Result<Vec<Written<'a>>> {
        let json = stored.json.map(|column| (column, None));
        let columns = json.into_iter().chain(stored.typed.iter().map(|(column, spelling)| (*column, Some(spelling))));
        let written = |(column, spelling)| {
            let array = self.get(column)?;
            let values = match spelling {
                None => array.as_string_view_opt().map(WrittenValues::Json),
                Some(&Spelling::String) => array.as_string_view_opt().map(WrittenValues::Strings),
                Some(spelling) => words::of(array).map(|words| WrittenValues::Words(words, spelling)),
            };
            Ok(Written { nulls: array.nulls(), values: values.ok_or_else(|| self.damaged())? })
        };
        columns.map(written).collect()
    }

    /// Gives the documents, with 0 for the values of the paths that are not `filled`.
    fn refill(&self, filled: &[Option<&Stored>], sink: &mut dyn FnMut(&[u8])) -> Result<()> {
        let slots = filled.iter().map(|stored| stored.map_or(Ok(Vec::new()), |stored| self.written(stored)));
        let slots = slots.collect::<Result<Vec<_>>>()?;
        let rests = self.get(rest_column(self.group))?.as_string_view_opt().ok_or_else(|| self.damaged())?;
        self.in_blocks(sink, |row, out| {
            let (rest, mut at) = (rests.value(row), 0);
            for hole in memchr::memchr_iter(HOLE, rest.as_bytes()) {
                let name = rest[hole + 1..].chars().next()?;
                out.extend_from_slice(rest.as_bytes().get(at..hole)?);
                if !write_value(slots.get(u32::from(name).checked_sub(FIRST_SLOT)? as usize)?, row, out) {
                    out.push(b'0');
                }
                at = hole + 1 + name.len_utf8();
            }
            out.extend_from_slice(&rest.as_bytes()[at..]);
            Some(())
        })
    }

    fn merge(&self, stored: &Stored, kinds: Kinds, form: Form) -> Result<ArrayRef> {
        let columns = self.written(stored)?;
        if kinds.has(Kinds::ARRAY) {
            let line = |row, out: &mut Vec<u8>| {
                out.extend_from_slice(b"{\"v\":");
                if !write_value(&columns, row, out) {
                    out.extend_from_slice(b"null");
                }
                out.push(b'}');
                Some(())
            };
            return self
                .parse(vec![("v".into(), form)], |sink| self.in_blocks(sink, line))?
                .pop()
                .ok_or_else(|| self.damaged());
        }
        // Scalars need no parser, and a field that drifts between them is common.
        let is_text = kinds.only(Kinds::STRINGS);
        let (mut json, mut ends, mut nulls) =
            (Vec::new(), Vec::with_capacity(self.rows), NullBufferBuilder::new(self.rows));
        for row in 0..self.rows {
            nulls.append(write_value(&columns, row, &mut json));
            ends.push(json.len());
        }
        let json = simdutf8::basic::from_utf8(&json).map_err(|_| self.damaged())?;
        let (mut views, mut unescaped, mut start) = (Views::default(), String::new(), 0);
        for end in ends {
            match json[start..end].strip_suffix('"') {
                None => views.push_from(json, start..end),
                Some(any) => {
                    unescaped.clear();
                    unescape(any, &mut unescaped);
                    views.push(&unescaped[usize::from(is_text)..]);
                }
            }
            start = end;
        }
        Ok(match is_text {
            true => Arc::<StringViewArray>::new(views.finish(nulls.finish())),
            false => Arc::<BinaryViewArray>::new(views.finish(nulls.finish())),
        })
    }

    fn in_blocks(&self, sink: &mut dyn FnMut(&[u8]), line: impl Fn(usize, &mut Vec<u8>) -> Option<()>) -> Result<()> {
        let mut block = Vec::new();
        for row in 0..self.rows {
            line(row, &mut block).ok_or_else(|| self.damaged())?;
            block.push(b'\n');
            if block.len() >= BLOCK_BYTES || row + 1 == self.rows {
                sink(&block);
                block.clear();
            }
        }
        Ok(())
    }

    fn parse(
        &self,
        columns: Vec<(String, Form)>,
        lines: impl FnOnce(&mut dyn FnMut(&[u8])) -> Result<()>,
    ) -> Result<Vec<ArrayRef>> {
        if columns.is_empty() {
            return Ok(Vec::new());
        }
        let request = Request { columns, ..Request::default() };
        let (parsed, ()) =
            parse(&self.group.blob.file.name, &request, |reader| lines(&mut |block| reader.feed(block)))?;
        if parsed.rows != self.rows {
            return Err(self.damaged());
        }
        Ok(parsed.columns.into_iter().map(|column| column.values).collect())
    }
}
