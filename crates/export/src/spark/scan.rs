//! Scans. Whatever its format, a file gives an array with an `any` for each thing wanted, and the columns are cast
//! from those.

use itertools::Itertools;
use leeway_plan::ir::{CastRule, Read, Scan};
use leeway_values::data_file::DataFile;
use leeway_values::{Type, Value};

use super::cast::widest;
use super::expr::column;
use super::files::per_file;
use super::json::{Form, Wanted};
use super::relation::{generated, no_rows};
use super::{Sql, Writer, refuse, syntax};

impl Writer {
    pub(super) fn scan(&self, scan: &Scan) -> Sql {
        let files = self.files.get(&(scan.source, scan.indices.clone())).map_or(&[][..], Vec::as_slice);
        let wanted = scan.columns.iter().flat_map(|(_, read)| wanted(read)).flatten().sorted().dedup().collect_vec();
        let needs_source = scan.columns.iter().any(|(_, read)| *read == Read::Source);
        if files.is_empty() {
            return Ok(self.step(no_rows(scan.columns.iter().map(|(it, _)| it))));
        }
        let rows = self.read_files(scan.source, files, &wanted, needs_source)?;
        let mut rows =
            self.step(format!("SELECT * FROM {rows} WHERE NOT raw OR {}", self.apply("is_record", &["line"])));
        let (found, _) = self.find(&self.apply("mark", &["line"]), &wanted)?;
        let anys = self.computed(&mut rows, vec![format!("coalesce(found, {found})")]).concat();
        let is_text = |it: &Wanted| scan.columns.iter().any(|(to, read)| to.ty == Type::String && reads(read, it));
        let text = self.apply("text", &["any"]);
        let flags = wanted.iter().map(|it| is_text(it).to_string()).chain(["false".into()]).join(", ");
        let texts = format!("transform({anys}, (any, at) -> IF(get(array({flags}), at), {text}, NULL))");
        let texts =
            if wanted.iter().any(is_text) { self.computed(&mut rows, vec![texts]).concat() } else { anys.clone() };

        let by_file = |value: &dyn Fn(&DataFile) -> String| per_file(files.iter().map(value).collect());
        let columns = scan.columns.iter().map(|(to, read)| {
            let value = match read {
                Read::Row => "id".to_owned(),
                Read::Index => by_file(&|file| syntax::string(&file.index)),
                Read::File if files.iter().any(|file| file.source_name.is_none()) => {
                    return refuse("`_file` of rows that were ingested together from several files");
                }
                Read::File => by_file(&|file| syntax::string(file.source_name.as_deref().unwrap_or_default())),
                Read::Source => r"regexp_replace(line, r'\A\s+|\s+\z', '')".to_owned(),
                Read::Value(_) | Read::HasObject(_) | Read::Object(_) => {
                    let (array, paths) = (if to.ty == Type::String { &texts } else { &anys }, self::wanted(read));
                    let cell = by_file(&|file| match paths
                        .get(scan.indices.partition_point(|name| *name < file.index))
                        .or(paths.first())
                        .copied()
                        .flatten()
                    {
                        Some(it) => constant(file, it, &to.ty).unwrap_or_else(|| {
                            format!("get({array}, {})", wanted.partition_point(|other| *other < it))
                        }),
                        None => "string(NULL)".to_owned(),
                    });
                    self.proved(&cell, &to.ty)?
                }
            };
            Ok((column(to), value))
        });
        let columns = columns.collect::<Result<_, _>>()?;
        Ok(self.step(format!("SELECT {} FROM {rows}", generated(&columns))))
    }

    /// The analyzer has proved that the value fits, so the usual types need no care.
    fn proved(&self, cell: &str, ty: &Type) -> Sql {
        let text = || self.apply("scalar_text", &[cell]);
        Ok(match widest(ty) {
            Type::String => cell.to_owned(),
            Type::BigInt | Type::Double | Type::Boolean => format!("try_cast({} AS {})", text(), syntax::type_name(ty)),
            Type::Timestamp => self.apply("iso_date_time", &[&text()]),
            _ => self.cast(cell, &Type::Any, ty, &CastRule::Keep)?,
        })
    }
}

/// For each index, or one for all.
fn wanted(read: &Read) -> Vec<Option<Wanted<'_>>> {
    match read {
        Read::Value(paths) => {
            paths.iter().map(|path| Some(Wanted { form: Form::Value, path: path.as_ref()? })).collect()
        }
        Read::HasObject(path) => vec![Some(Wanted { form: Form::HasObject, path })],
        Read::Object(path) => vec![Some(Wanted { form: Form::Merged, path })],
        Read::Row | Read::Index | Read::File | Read::Source => Vec::new(),
    }
}

fn reads(read: &Read, it: &Wanted) -> bool {
    wanted(read).contains(&Some(*it))
}

/// What a file's folders give in place of the documents' own value.
fn constant(file: &DataFile, wanted: Wanted, ty: &Type) -> Option<String> {
    let (_, value) = file.constants.iter().rfind(|(key, _)| key == wanted.path)?;
    Some(match (wanted.form, value) {
        (Form::HasObject, _) => "'false'".into(),
        (Form::Value, Value::Integer(integer)) => format!("'{integer}'"),
        (Form::Value, Value::String(text)) if *ty == Type::String => syntax::string(text),
        (Form::Value, Value::String(text)) => syntax::string(&format!("\"{text}")),
        _ => "string(NULL)".into(),
    })
}
