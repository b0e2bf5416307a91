//! Values in Parquet files, as their JSON would give them: in our own segments, and in other writers' files.

use itertools::Itertools;
use leeway_values::data_file::{ParquetField, ParquetType, Slot, Written};
use leeway_values::is_below;
use leeway_values::time::MICROS_PER_MINUTE;

use super::json::{Form, Wanted};
use super::{Sql, Writer, refuse, syntax};

impl Writer {
    /// An ingested document. If only some paths are wanted, the values that have no bearing on them are left as 0.
    pub(super) fn document(&self, rest: &str, slots: &[Slot], wanted: Option<&[Wanted]>) -> Sql {
        let values = slots.iter().map(|Slot { path, columns }| {
            let bears = |it: &Wanted| it.path == path || is_below(it.path, path) || is_below(path, it.path);
            let columns = columns.iter().filter(|_| wanted.is_none_or(|wanted| wanted.iter().any(bears)));
            let values =
                columns.map(|(name, written)| Ok(self.as_written(&syntax::name(name)?, written, wanted.is_none())));
            let values = values.collect::<Result<Vec<_>, _>>()?;
            Ok(if values.is_empty() { "'0'".into() } else { format!("coalesce({})", values.join(", ")) })
        });
        let values = values.chain([Ok("'0'".into())]).collect::<Result<Vec<_>, _>>()?.join(", ");
        Ok(self.apply("refilled", &[&syntax::name(rest)?, &format!("array({values})")]))
    }

    fn as_written(&self, column: &str, written: &Written, with_same_escapes: bool) -> String {
        match written {
            Written::Plainly => format!("string({column})"),
            Written::AsString if with_same_escapes => {
                self.apply("fewest_escapes", &[&self.apply("written_string", &[column])])
            }
            Written::AsString => self.apply("written_string", &[column]),
            Written::AsDouble { decimals } => self.apply("written_double", &[column, &decimals.to_string()]),
            Written::AsTimestamp { separator, decimals, zone, offset_minutes } => {
                let local = format!(
                    "(unix_micros({column}) + {})",
                    syntax::whole(i64::from(*offset_minutes) * MICROS_PER_MINUTE)
                );
                let length = (19 + decimals.min(&9) + u8::from(*decimals > 0)).to_string();
                let (separator, zone) = (syntax::string(&separator.to_string()), syntax::string(zone));
                self.apply("written_timestamp", &[&local, &separator, &length, &zone])
            }
        }
    }

    pub(super) fn parquet_values(&self, file: &str, columns: &[ParquetField], wanted: &[Wanted]) -> Sql {
        let values = wanted.iter().map(|it| self.parquet_value(file, columns, *it));
        Ok(format!("CAST(array({}) AS ARRAY<STRING>)", values.collect::<Result<Vec<_>, _>>()?.join(", ")))
    }

    fn parquet_value(&self, file: &str, columns: &[ParquetField], Wanted { form, path }: Wanted) -> Sql {
        // A struct above the path is only the way to it, and what is in a struct at the path is part of that.
        let holders = columns.iter().filter(|column| {
            let (own, parent) = (column.steps.join("."), column.steps[..column.steps.len() - 1].join("."));
            own == path
                || is_below(path, &own) && column.ty == ParquetType::Other
                || form != Form::Value && is_below(&own, path) && parent.len() < path.len()
        });
        let column = match holders.at_most_one() {
            Ok(None) => return Ok(if form == Form::HasObject { "'false'" } else { "NULL" }.into()),
            Ok(Some(column)) if column.ty != ParquetType::Other => column,
            _ => return refuse(format_args!("reading `{path}` from `{file}`, where it is no plain Parquet column")),
        };
        let value = column.steps.iter().map(|step| syntax::name(step)).collect::<Result<Vec<_>, _>>()?.join(".");
        let is_own = column.steps.join(".") == path;
        Ok(match (form, column.ty) {
            (Form::HasObject, ty) if ty == ParquetType::Struct || !is_own => format!("string({value} IS NOT NULL)"),
            (Form::HasObject, _) => "'false'".into(),
            (Form::Value, ParquetType::Boolean | ParquetType::Whole) => format!("string({value})"),
            (Form::Value, ParquetType::Double) => self.apply("parquet_double", &[&value]),
            (Form::Value, ParquetType::Text) => self.apply("parquet_text", &[&value]),
            (Form::Value, ParquetType::Timestamp) => self.apply("parquet_timestamp", &[&value]),
            _ => return refuse(format_args!("reading the Parquet struct `{path}` of `{file}` as JSON")),
        })
    }
}
