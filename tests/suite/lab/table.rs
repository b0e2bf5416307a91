//! A result as text, in which `1`, `1.0` and `"1"` all differ.

use std::fmt;
use std::iter::{once, zip};
use std::sync::LazyLock;

use arrow::array::{Array, AsArray, RecordBatch};
use arrow::datatypes::{DataType, Schema};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use itertools::Itertools;
use regex::Regex;

/// Sums of fractions depend on the order of their terms.
const TOLERANCE: f64 = 1e-10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Fixed,
    Any,
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    /// Each as `name: type`.
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(schema: &Schema, batches: &[RecordBatch]) -> Table {
        let mut rows = Vec::new();
        for batch in batches {
            assert_eq!(batch.schema().fields(), schema.fields(), "a batch differs from the schema that was announced");
            rows.extend(
                (0..batch.num_rows()).map(|row| batch.columns().iter().map(|array| cell(array, row)).collect()),
            );
        }
        let columns = schema.fields().iter().map(|field| format!("{}: {}", field.name(), type_name(field.data_type())));
        Table { columns: columns.collect(), rows }
    }

    /// Reads what `Display` writes, aligned or not.
    pub fn parse(text: &str) -> Table {
        static CELL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"("(\\.|[^"\\])*"|[^|])+"#).unwrap());
        let mut lines = text.lines().map(|line| CELL.find_iter(line).map(|cell| cell.as_str().trim().into()).collect());
        Table { columns: lines.next().unwrap_or_default(), rows: lines.collect() }
    }

    pub fn sorted(&self) -> Table {
        Table { columns: self.columns.clone(), rows: self.rows.iter().cloned().sorted().collect() }
    }

    /// The same values, whether they came as whole numbers or as doubles.
    pub fn as_doubles(&self) -> Table {
        let double = |cell: &String| cell.parse::<f64>().map_or_else(|_| cell.clone(), |number| format!("{number:?}"));
        Table { columns: Vec::new(), rows: self.rows.iter().map(|row| row.iter().map(double).collect()).collect() }
    }

    pub fn equals(&self, other: &Table, order: Order) -> bool {
        self.columns == other.columns && self.has_rows(&other.rows, order)
    }

    pub fn has_rows(&self, rows: &[Vec<String>], order: Order) -> bool {
        let same = |a: &Vec<String>, b: &Vec<String>| a.len() == b.len() && zip(a, b).all(|(a, b)| same_cell(a, b));
        if self.rows.len() != rows.len() {
            return false;
        }
        if order == Order::Fixed {
            return zip(&self.rows, rows).all(|(a, b)| same(a, b));
        }
        // Rounding may change the sorted order, so each row is searched for, from where it most likely is.
        let mut unmatched: Vec<_> = rows.iter().sorted().collect();
        let mut take = |row| unmatched.iter().rposition(|other| same(row, other)).map(|at| unmatched.remove(at));
        self.rows.iter().sorted().rev().all(|row| take(row).is_some())
    }

    /// Every cell bare, on lines of its own: how a plan reads best.
    pub fn text(&self) -> String {
        let bare = |cell: &String| serde_json::from_str::<String>(cell).unwrap_or_else(|_| cell.clone());
        self.rows.iter().flatten().map(|cell| bare(cell).trim_end().to_owned()).join("\n")
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = || once(&self.columns).chain(&self.rows);
        let width = |column: usize| lines().filter_map(|line| Some(line.get(column)?.chars().count())).max();
        let widths: Vec<_> = (0..).map_while(width).collect();
        let padded = |line: &Vec<String>| zip(line, &widths).map(|(cell, width)| format!("{cell:width$}")).join(" | ");
        f.write_str(&lines().map(|line| padded(line).trim_end().to_owned()).join("\n"))
    }
}

fn same_cell(a: &str, b: &str) -> bool {
    let fraction = |cell: &str| cell.parse::<f64>().ok().filter(|_| cell.contains(['.', 'e']));
    a == b || fraction(a).zip(fraction(b)).is_some_and(|(a, b)| (a - b).abs() <= TOLERANCE * a.abs().max(b.abs()))
}

fn cell(array: &dyn Array, row: usize) -> String {
    const TIMESTAMP: Option<&str> = Some("%Y-%m-%d %H:%M:%S%.f");
    if array.is_null(row) {
        return "null".into();
    }
    match array.data_type() {
        DataType::List(_) => {
            let elements = array.as_list::<i32>().value(row);
            format!("[{}]", (0..elements.len()).map(|at| cell(&elements, at)).join(", "))
        }
        DataType::Struct(fields) => {
            let members = zip(fields, array.as_struct().columns());
            format!(
                "{{{}}}",
                members.map(|(field, values)| format!("{}: {}", field.name(), cell(values, row))).join(", ")
            )
        }
        DataType::Map(..) => {
            let entries = array.as_map().value(row);
            let entry = |at| entries.columns().iter().map(|half| cell(half, at)).join(": ");
            format!("{{{}}}", (0..entries.len()).map(entry).join(", "))
        }
        other => {
            let options = FormatOptions::new().with_null("null").with_timestamp_tz_format(TIMESTAMP);
            let text = ArrayFormatter::try_new(array, &options).unwrap().value(row).to_string();
            if type_name(other) == "string" { serde_json::to_string(&text).unwrap() } else { text }
        }
    }
}

/// PPL's name for what a client receives. So `any` and `ip` are `string`.
fn type_name(data_type: &DataType) -> String {
    match data_type {
        DataType::Null => "null",
        DataType::Boolean => "boolean",
        DataType::Int8 => "tinyint",
        DataType::Int16 => "smallint",
        DataType::Int32 => "int",
        DataType::Int64 => "bigint",
        DataType::Float32 => "float",
        DataType::Float64 => "double",
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => "string",
        DataType::Date32 => "date",
        DataType::Time64(_) => "time",
        DataType::Timestamp(..) => "timestamp",
        DataType::Struct(_) => "struct",
        DataType::Map(..) => "map",
        DataType::List(element) => return format!("array<{}>", type_name(element.data_type())),
        other => return other.to_string(),
    }
    .into()
}
