//! Which files Spark reads, and where each row lies in source order.

use indexmap::IndexMap;
use itertools::Itertools;
use leeway_values::Type;
use leeway_values::data_file::{DataFile, Layout};

use super::json::Wanted;
use super::{Sql, Writer, refuse, syntax};

/// A row's id is its source, then where its split starts among that source's bytes, then its place in its task.
const SOURCE_BITS: u32 = 9;
const SPLIT_BITS: u32 = 23;
const ROW_BITS: u32 = 31;

impl Writer {
    /// Each row has its `id`, the number of its `file`, and either a `line` of JSON, which is `raw` unless it was
    /// ingested, or what was `found` in its columns.
    pub(super) fn read_files(&self, source: usize, files: &[DataFile], wanted: &[Wanted], needs_source: bool) -> Sql {
        if source >> SOURCE_BITS > 0 || files.len() >> (SPLIT_BITS - 1) > 0 {
            return refuse("a query of more than 512 sources, or 4 million files");
        }
        let columns: Vec<_> = files.iter().map(|file| self.file_columns(file, wanted, needs_source)).try_collect()?;
        // Spark's time grows with the square of a union's inputs, so files that are read alike share one glob.
        let (locations, mut groups) = (files.iter().map(location).collect::<Result<Vec<_>, _>>()?, IndexMap::new());
        for (number, (file, location)) in files.iter().zip(&locations).enumerate() {
            let root = location.strip_suffix(&file.name).filter(|_| !file.name.contains(|it| r"\*?[]{},".contains(it)));
            let key = (&columns[number], file.schema_digest, root.ok_or(location));
            groups.entry(key).or_insert_with(Vec::new).push(number);
        }
        let selects = groups.into_iter().map(|((columns, _, root), numbers)| {
            let (first, count) = (numbers[0], numbers.len());
            let (path, file, complete) = match root {
                Ok(root) if count > 1 => {
                    let path = syntax::paths(root, numbers.iter().map(|number| files[*number].name.as_str()))?;
                    let known = syntax::strings(numbers.iter().map(|number| without_scheme(&locations[*number])));
                    let file = self.apply("file_number", &[&known, &format!("array({})", numbers.iter().join(", "))]);
                    let listed = format!("(SELECT count(*) FROM binaryFile.{path})");
                    (path, file, format!(" WHERE {}", self.apply("all_listed", &[&listed, &count.to_string()])))
                }
                _ => (syntax::path(&locations[first])?, first.to_string(), String::new()),
            };
            let table = match files[first].layout {
                Layout::Ndjson { .. } => format!(r"text.{path} WITH ('lineSep' = '\n')"),
                _ => format!("parquet.{path}"),
            };
            let place = "_metadata.file_size AS size, _metadata.file_block_start AS start";
            Ok(format!("SELECT {file} AS file, {place}, {columns} FROM {table}{complete}"))
        });
        let rows = self.step(selects.collect::<Result<Vec<_>, _>>()?.join("\nUNION ALL "));

        let unit = (files.iter().map(|file| file.size).sum::<u64>() >> (SPLIT_BITS - 1)) + 1;
        let firsts = files.iter().scan((source as u64) << SPLIT_BITS, |next, file| {
            Some(format!("{}L", std::mem::replace(next, *next + file.size / unit + 1)))
        });
        let split = format!("({} + start div {unit}L)", per_file(firsts.collect()));
        let id = format!("shiftleft({split}, {ROW_BITS}) + monotonically_increasing_id() % {}L", 1_u64 << ROW_BITS);
        let sizes = per_file(files.iter().map(|file| format!("{}L", file.size)).collect());
        let names = per_file(files.iter().map(|file| syntax::string(&file.name)).collect());
        let checks = self.apply("as_compiled", &[&sizes, &names, &format!("{unit}L")]);
        Ok(self.step(format!("SELECT *, {id} AS id FROM {rows} WHERE {checks}")))
    }

    fn file_columns(&self, file: &DataFile, wanted: &[Wanted], needs_source: bool) -> Sql {
        let name = &file.name;
        let (no_line, none_found) = (syntax::null(&Type::String), syntax::null(&Type::array(Type::Any)));
        let (line, found) = match &file.layout {
            _ if needs_source && (!file.constants.is_empty() || matches!(file.layout, Layout::Parquet(_))) => {
                return refuse(format_args!("`_source` of `{name}`"));
            }
            Layout::Other(format) => return refuse(format_args!("reading {format}, as in `{name}`")),
            // Spark goes by the name alone.
            Layout::Ndjson { gzip } if *gzip != name.ends_with(".gz") => {
                return refuse(format_args!("reading `{name}`, whose name does not tell its compression"));
            }
            Layout::Ndjson { .. } => ("value".to_owned(), none_found),
            Layout::Segment { rest, slots } => {
                (self.afresh(|| self.document(rest, slots, (!needs_source).then_some(wanted)))?, none_found)
            }
            Layout::Parquet(fields) => (no_line, self.afresh(|| self.parquet_values(name, fields, wanted))?),
        };
        Ok(format!("{} AS raw, {line} AS line, {found} AS found", matches!(file.layout, Layout::Ndjson { .. })))
    }

    /// Gives back the names of variables, so that the same expression has the same text.
    fn afresh(&self, write: impl FnOnce() -> Sql) -> Sql {
        let next = self.variables.get();
        let written = write();
        self.variables.set(next);
        written
    }
}

/// Of these values, one for each file, that of the row's.
pub fn per_file(values: Vec<String>) -> String {
    match values.iter().all_equal_value() {
        Ok(value) => value.clone(),
        Err(_) => format!("get(array({}), file)", values.join(", ")),
    }
}

fn location(file: &DataFile) -> Sql {
    let name = &file.name;
    let Some(location) = &file.location else { return refuse("reading a pipe") };
    match location.split_once("://") {
        _ if location.rsplit('/').next().is_some_and(|last| last.contains(':') || last.starts_with(['_', '.'])) => {
            refuse(format_args!("reading `{name}`, whose name holds `:` or starts with `_` or `.`"))
        }
        None | Some(("gs", _)) => Ok(location.clone()),
        Some(("s3" | "s3a", rest)) => Ok(format!("s3a://{rest}")),
        Some((scheme, _)) => refuse(format_args!("reading from `{scheme}://`")),
    }
}

fn without_scheme(location: &str) -> &str {
    location.split_once("://").map_or(location, |(_, rest)| rest).trim_start_matches('/')
}
