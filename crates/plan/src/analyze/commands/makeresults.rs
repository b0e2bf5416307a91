//! `makeresults`: rows from the query's own text.

use std::collections::HashSet;

use indexmap::IndexMap;
use itertools::Itertools;
use leeway_syntax::ast::{MakeResults, TIME_FIELD};
use leeway_syntax::{Diagnostic, Span};
use leeway_values::number::Number;
use leeway_values::{Type, Value};
use serde_json::{Map, Value as Json};

use crate::analyze::scope::Field;
use crate::analyze::{Analyzer, Pipeline};
use crate::ir::{Expr, ExprKind};

/// Rows times columns, as in OpenSearch.
const MAX_CELLS: usize = 5_000;

/// Typed columns, and the text of each cell. A row may stop short.
#[derive(Default)]
struct Table {
    columns: Vec<(String, Type)>,
    rows: Vec<Vec<Option<String>>>,
}

impl Analyzer<'_> {
    pub(super) fn make_results(&mut self, make: &MakeResults, span: Span) -> Result<Pipeline, Diagnostic> {
        let (table, place) = match make {
            MakeResults::Count(count) => (Ok(Table { rows: vec![Vec::new(); *count], ..Table::default() }), span),
            MakeResults::Csv(data) => (from_csv(&data.value), data.span),
            MakeResults::Json(data) => (from_json(&data.value), data.span),
        };
        let wrong = |message: String| Diagnostic::invalid(place, message);
        let Table { columns, rows } = table.map_err(wrong)?;
        let typed = |row: &Vec<Option<String>>| -> Result<Vec<Expr>, String> {
            let texts = row.iter().map(Option::as_deref).chain(std::iter::repeat(None));
            texts.zip(&columns).map(|(text, (_, ty))| cell(text, ty)).collect()
        };
        let cells: Vec<_> = rows.iter().map(typed).try_collect().map_err(wrong)?;
        let header = columns.iter().map(|(name, ty)| (name.as_str(), ty.clone())).collect_vec();
        let mut rows = self.values(&header, cells, span);

        let timed = !matches!(make, MakeResults::Csv(_)) && rows.scope.field(TIME_FIELD).is_none();
        if let Some(now) = self.clock("now", &[], span).filter(|_| timed) {
            let now = now.with_value(self.extend(&mut rows, now.value.clone()));
            rows.scope.fields.insert(0, Field::new(TIME_FIELD, now));
        }
        Ok(rows)
    }
}

fn cell(text: Option<&str>, ty: &Type) -> Result<Expr, String> {
    let Some(text) = text else { return Ok(Expr::null(ty.clone())) };
    let value = match ty {
        Type::Boolean => text.to_ascii_lowercase().parse().ok().map(Value::Boolean),
        Type::Int => text.parse::<i32>().ok().map(|integer| Value::Integer(integer.into())),
        Type::BigInt => text.parse().ok().map(Value::Integer),
        Type::Float | Type::Double => Number::parse(text.as_bytes()).map(|it| Value::Double(it.nearest_double())),
        _ => Some(Value::String(text.to_owned())),
    };
    Ok(Expr::new(ExprKind::Literal(value.ok_or_else(|| format!("`{text}` is no {ty}"))?), ty.clone()))
}

fn check_size(rows: usize, columns: usize) -> Result<(), String> {
    match rows.max(1) * columns.max(1) {
        ..=MAX_CELLS => Ok(()),
        _ => Err(format!("the data may have at most {MAX_CELLS} cells")),
    }
}

fn from_json(data: &str) -> Result<Table, String> {
    let objects: Vec<Map<String, Json>> =
        serde_json::from_str(data).map_err(|error| format!("expected a JSON array of objects: {error}"))?;
    let mut types = IndexMap::<&str, Type>::new();
    for (key, value) in objects.iter().flatten() {
        let all = types.entry(key).or_insert(Type::Null);
        let ty = match value {
            Json::Null => continue,
            Json::Bool(_) => Type::Boolean,
            Json::Number(number) if number.is_i64() => Type::BigInt,
            Json::Number(number) if number.is_f64() => Type::Float,
            _ => Type::String,
        };
        *all = if *all == Type::Null || *all == ty { ty } else { all.wider(&ty).unwrap_or(Type::String) };
    }
    check_size(objects.len(), types.len())?;
    let text = |value: &Json| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let row = |object: &Map<_, _>| {
        types.keys().map(|key| object.get(*key).filter(|it: &&Json| !it.is_null()).map(text)).collect()
    };
    let rows = objects.iter().map(row).collect();
    Ok(Table { rows, columns: types.into_iter().map(|(key, ty)| (key.to_owned(), ty)).collect() })
}

fn from_csv(data: &str) -> Result<Table, String> {
    // A query on one line can end its records with `\n`.
    let data = if data.contains('\n') { data.to_owned() } else { data.replace("\\n", "\n") };
    let mut reader = csv::ReaderBuilder::new().flexible(true).trim(csv::Trim::All).from_reader(data.as_bytes());
    let (mut table, mut taken) = (Table::default(), HashSet::new());
    let header = reader.headers().map_err(|error| error.to_string())?;
    check_size(1, header.len())?;
    for heading in header {
        let (name, ty) = column(heading)?;
        let mut names = [name.to_owned()].into_iter().chain((0..).map(|copy| format!("{name}{copy}")));
        table.columns.extend(names.find(|name| taken.insert(name.clone())).map(|name| (name, ty)));
    }
    if table.columns.is_empty() {
        return Err("the data must start with a header".to_owned());
    }
    for record in reader.records() {
        let record = record.map_err(|error| error.to_string())?;
        if record.len() > table.columns.len() {
            return Err(format!("row {} has more cells than the header", table.rows.len() + 1));
        }
        if record.len() > 1 || !record.as_slice().is_empty() {
            table.rows.push(record.iter().map(|text| (!text.is_empty()).then(|| text.to_owned())).collect());
        }
    }
    check_size(table.rows.len(), table.columns.len()).map(|()| table)
}

/// `name` or `name:type`. What follows a colon and is no type is part of the name.
fn column(heading: &str) -> Result<(&str, Type), String> {
    let (name, declared) = heading.rsplit_once(':').map_or((heading, ""), |(name, ty)| (name.trim(), ty.trim()));
    let (name, ty) = match declared.to_ascii_lowercase().as_str() {
        "string" => (name, Type::String),
        "boolean" => (name, Type::Boolean),
        "int" | "integer" => (name, Type::Int),
        "long" => (name, Type::BigInt),
        "float" => (name, Type::Float),
        "double" => (name, Type::Double),
        "date" | "time" | "timestamp" | "ip" | "json" => {
            return Err(format!("a column cannot be declared {declared}; make it a string, and cast it with `eval`"));
        }
        _ => (heading, Type::String),
    };
    if name.is_empty() { Err("a column has no name".to_owned()) } else { Ok((name, ty)) }
}
