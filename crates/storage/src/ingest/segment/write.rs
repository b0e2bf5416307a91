//! Chooses each path's columns, and writes them as Parquet.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanBufferBuilder, StringViewArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{DataType, Field, Schema, TimeUnit};
use foldhash::HashSet;
use leeway_columns::Views;
use leeway_values::Kinds;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowWriterOptions, compute_leaves};
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::errors::Result;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use super::shred::{Entry, Values};
use super::spelling::Spelling;
use super::{FOOTER_KEY, Segment, Stored};
use crate::formats::write_string;
use crate::json::cells::Token;
use crate::json::scalar::unescape;
use crate::json::words;

const REST_COLUMN: &str = "_rest";
/// So many of a column's first values choose its spelling.
const SPELLING_SAMPLE: usize = 32;
/// And so many whether it has a dictionary.
const DICTIONARY_SAMPLE: usize = 4096;
const BLOOM_MISS_RATE: f64 = 0.02;

/// A column before it is made. Only one is held whole at a time, since most may be nearly all null.
struct Planned<'a> {
    name: String,
    values: &'a Values,
    /// `None` for the JSON text.
    spelling: Option<Spelling>,
    /// Whether it holds each of the values.
    holds: Vec<bool>,
}

impl Segment {
    pub(super) fn write(mut self, paths: Vec<(String, Values)>, rest: &str, rest_ends: &[usize]) -> Result<Vec<u8>> {
        let mut columns = Vec::new();
        for (path, values) in &paths {
            self.stored.insert(path.clone(), plan(path, values, &mut columns));
        }
        let rests = std::iter::once(&0).chain(rest_ends).zip(rest_ends).map(|(start, end)| *start..*end);

        let footer = serde_json::to_string(&self).expect("its keys are strings");
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::try_new(1)?))
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_column_statistics_enabled(REST_COLUMN.into(), EnabledStatistics::None)
            .set_key_value_metadata(Some(vec![KeyValue::new(FOOTER_KEY.to_owned(), footer)]));
        // Some readers ignore case.
        let mut taken = HashSet::from_iter([REST_COLUMN.to_owned(), String::new()]);
        let mut fields = Vec::new();
        for column in &columns {
            let mut name = column.name.clone();
            while !taken.insert(name.to_lowercase()) {
                name.push('#');
            }
            let is_time = matches!(column.spelling, Some(Spelling::Timestamp { .. }));
            let is_distinct = is_time || is_mostly_distinct(column.held().map(|(_, span)| &column.values.text[span]));
            if is_distinct {
                properties = properties.set_column_dictionary_enabled(name.as_str().into(), false);
                if is_time || column.spelling == Some(Spelling::Bigint) {
                    properties = properties.set_column_encoding(name.as_str().into(), Encoding::DELTA_BINARY_PACKED);
                }
            }
            if is_distinct && column.holds_ids() {
                let ids = column.held().count() as u64;
                properties = properties.set_column_bloom_filter_fpp(name.as_str().into(), BLOOM_MISS_RATE);
                properties = properties.set_column_bloom_filter_max_ndv(name.as_str().into(), ids);
            }
            fields.push(Field::new(name, column.data_type(), true));
        }
        if is_mostly_distinct(rests.clone().map(|span| &rest[span])) {
            properties = properties.set_column_dictionary_enabled(REST_COLUMN.into(), false);
        }
        fields.push(Field::new(REST_COLUMN, DataType::Utf8View, false));

        let schema = Arc::new(Schema::new(fields));
        let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
        let writer = ArrowWriter::try_new_with_options(Vec::new(), schema.clone(), options)?;
        let (mut file, factory) = writer.into_serialized_writer()?;
        let mut group = file.next_row_group()?;
        let mut views = Views::default();
        for (number, (mut writer, field)) in
            factory.create_column_writers(0)?.into_iter().zip(schema.fields()).enumerate()
        {
            let array = match columns.get(number) {
                Some(column) => column.array(rest_ends.len(), &mut views),
                None => {
                    rests.clone().for_each(|span| views.push_from(rest, span));
                    Arc::<StringViewArray>::new(views.finish(None))
                }
            };
            compute_leaves(field, &array)?.iter().try_for_each(|leaf| writer.write(leaf))?;
            writer.close()?.append_to_row_group(&mut group)?;
        }
        group.close()?;
        file.into_inner()
    }
}

fn plan<'a>(path: &str, values: &'a Values, columns: &mut Vec<Planned<'a>>) -> Stored {
    let kinds = values.kinds;
    let strings = if kinds.has(Kinds::STRINGS.without(Kinds::TIME_TEXT)) { Kinds::STRINGS } else { Kinds::TIME_TEXT };
    let mut planned = Vec::new();
    let (mut is_typed, mut is_spelled) = (vec![false; values.entries.len()], vec![false; values.entries.len()]);
    let mut scratch = Vec::new();
    for sort in [Kinds::NUMBER, strings, Kinds::BOOLEAN].into_iter().filter(|sort| kinds.has(*sort)) {
        let spelling = choose_spelling(values, sort);
        let lossy =
            if spelling == Spelling::Bigint { Kinds::OVER_64_BITS } else { Kinds::OVER_64_BITS | Kinds::INEXACT };
        let fits = |entry: &Entry| entry.kinds.has(sort) && !(sort == Kinds::NUMBER && entry.kinds.has(lossy));
        let holds: Vec<_> = values.entries.iter().map(fits).collect();
        for (at, (entry, span)) in values.iter().enumerate().filter(|(at, _)| holds[*at]) {
            (is_typed[at], is_spelled[at]) = (true, gives_back(&spelling, entry, &values.text[span], &mut scratch));
        }
        planned.push(Planned {
            name: format!("{path}#{}", spelling.type_name()),
            values,
            spelling: Some(spelling),
            holds,
        });
    }
    planned.sort_by_cached_key(|column| std::cmp::Reverse(column.holds.iter().filter(|holds| **holds).count()));
    let holds = is_spelled.into_iter().map(|is_spelled| !is_spelled).collect();
    planned.push(Planned { name: format!("{path}#json"), values, spelling: None, holds });
    planned.retain(|column| column.holds.contains(&true));

    let mut stored = Stored { partial: is_typed.contains(&false), ..Stored::default() };
    planned[0].name = path.to_owned();
    for column in planned {
        match &column.spelling {
            Some(spelling) => stored.typed.push((columns.len(), spelling.clone())),
            None => stored.json = Some(columns.len()),
        }
        columns.push(column);
    }
    stored
}

/// Of the spellings that the first values have, the one that gives most of them back.
fn choose_spelling(values: &Values, sort: Kinds) -> Spelling {
    let of_sort = values.iter().filter(|(entry, _)| entry.kinds.has(sort));
    let sample: Vec<_> = of_sort.take(SPELLING_SAMPLE).map(|(entry, span)| (entry, &values.text[span])).collect();
    let (mut spellings, fallback) = match sort {
        Kinds::BOOLEAN => return Spelling::Boolean,
        Kinds::STRINGS => return Spelling::String,
        Kinds::TIME_TEXT => {
            let spellings = sample.iter().filter_map(|(_, text)| Spelling::like_timestamp(text.trim_matches('"')));
            (
                spellings.collect(),
                Spelling::Timestamp { separator: 'T', decimals: 0, zone: "Z".into(), offset_minutes: 0 },
            )
        }
        _ if !values.entries.iter().any(|entry| entry.token == Token::Number && entry.kinds.has(Kinds::FRACTION)) => {
            return Spelling::Bigint;
        }
        _ => {
            let spellings = sample.iter().map(|(_, text)| Spelling::like_double(text));
            (Vec::from_iter(spellings), Spelling::Double { decimals: 1 })
        }
    };
    spellings.dedup();
    let mut scratch = Vec::new();
    let mut score = |spelling: &Spelling| {
        sample.iter().filter(|(entry, text)| gives_back(spelling, entry, text, &mut scratch)).count()
    };
    // Of equals the last wins, and a sample may hold no whole number to show that one decimal is the least.
    spellings.into_iter().chain([fallback.clone()]).max_by_key(|spelling| score(spelling)).unwrap_or(fallback)
}

#[inline]
fn gives_back(spelling: &Spelling, entry: &Entry, written: &str, scratch: &mut Vec<u8>) -> bool {
    scratch.clear();
    match spelling {
        Spelling::Boolean => return true,
        Spelling::Bigint => return written != "-0",
        Spelling::String if entry.token == Token::String => return true,
        Spelling::String => {
            let mut text = String::new();
            unescape(&written[1..written.len() - 1], &mut text);
            write_string(text.as_bytes(), scratch);
        }
        _ if spelling.plainly_fits(written.as_bytes()) => return true,
        Spelling::Double { .. } | Spelling::Timestamp { .. } => spelling.write(word(spelling, entry), scratch),
    }
    scratch == written.as_bytes()
}

fn word(spelling: &Spelling, entry: &Entry) -> i64 {
    match spelling {
        Spelling::Double { .. } if !entry.kinds.has(Kinds::FRACTION) => words::to_double(entry.word),
        _ => entry.word,
    }
}

fn is_mostly_distinct<'a>(texts: impl Iterator<Item = &'a str>) -> bool {
    let mut count = 0;
    let distinct: HashSet<_> = texts.take(DICTIONARY_SAMPLE).inspect(|_| count += 1).collect();
    distinct.len() * 10 > count * 9
}

impl Planned<'_> {
    fn held(&self) -> impl Iterator<Item = (&Entry, Range<usize>)> {
        self.values.iter().zip(&self.holds).filter(|(_, holds)| **holds).map(|(value, _)| value)
    }

    /// Whether its distinct values are such as are looked up whole: words, rather than sentences or measures. A column
    /// of a few is as quick to read as its filter.
    fn holds_ids(&self) -> bool {
        let mut texts = self.held().take(SPELLING_SAMPLE).map(|(_, span)| &self.values.text[span]);
        self.holds.len() >= DICTIONARY_SAMPLE
            && match self.spelling {
                Some(Spelling::String) => texts.all(|text| !text.contains([' ', '/'])),
                Some(Spelling::Bigint) => self.values.kinds.has(Kinds::OVER_32_BITS),
                _ => false,
            }
    }

    fn data_type(&self) -> DataType {
        match self.spelling {
            Some(Spelling::Boolean) => DataType::Boolean,
            Some(Spelling::Bigint) => DataType::Int64,
            Some(Spelling::Double { .. }) => DataType::Float64,
            Some(Spelling::Timestamp { .. }) => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            Some(Spelling::String) | None => DataType::Utf8View,
        }
    }

    fn array(&self, rows: usize, views: &mut Views) -> ArrayRef {
        let mut valid = BooleanBufferBuilder::new(rows);
        valid.append_n(rows, false);
        self.held().for_each(|(entry, _)| valid.set_bit(entry.row as usize, true));
        let nulls = Some(NullBuffer::new(valid.finish())).filter(|nulls| nulls.null_count() > 0);
        if let Some(spelling) = self.spelling.as_ref().filter(|spelling| **spelling != Spelling::String) {
            let mut all = vec![0; rows];
            self.held().for_each(|(entry, _)| all[entry.row as usize] = word(spelling, entry));
            return words::array(&self.data_type(), all, nulls);
        }
        let (text, mut unescaped) = (self.values.text.as_str(), String::new());
        for (entry, span) in self.held() {
            views.pad(entry.row as usize);
            match entry.token {
                _ if self.spelling.is_none() => views.push_from(text, span),
                Token::String => views.push_from(text, span.start + 1..span.end - 1),
                _ => {
                    unescaped.clear();
                    unescape(&text[span.start + 1..span.end - 1], &mut unescaped);
                    views.push(&unescaped);
                }
            }
        }
        views.pad(rows);
        Arc::<StringViewArray>::new(views.finish(nulls))
    }
}
