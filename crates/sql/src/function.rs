//! Functions and aggregates. Every function of PPL keeps its name; SQL's own spellings are turned into those.

use leeway_syntax::ast::{Aggregate, Expr, ExprKind, Literal, TimeUnit};
use leeway_syntax::{Diagnostic, Name, Result, Span};
use sqlparser::ast::{
    self as sql, CeilFloorKind, DateTimeField, DuplicateTreatment, Expr as Sql, FunctionArg, FunctionArgExpr,
    FunctionArguments, TrimWhereField,
};

use crate::expr::{Groups, field};
use crate::{Translator, unsupported};

/// SQL's name for an aggregate, and PPL's.
const AGGREGATES: [(&str, &str); 19] = [
    ("count", "count"),
    ("sum", "sum"),
    ("avg", "avg"),
    ("min", "min"),
    ("max", "max"),
    ("median", "median"),
    ("percentile", "percentile"),
    ("var_samp", "var_samp"),
    ("variance", "var_samp"),
    ("var_pop", "var_pop"),
    ("stddev_samp", "stddev_samp"),
    ("stddev", "stddev_samp"),
    ("stddev_pop", "stddev_pop"),
    ("approx_count_distinct", "distinct_count_approx"),
    ("approx_distinct", "distinct_count_approx"),
    ("any_value", "first"),
    ("first", "first"),
    ("last", "last"),
    ("distinct_count", "distinct_count"),
];

const SYNONYMS: [(&str, &str); 8] = [
    ("char_length", "length"),
    ("character_length", "length"),
    ("nvl", "ifnull"),
    ("greatest", "max"),
    ("least", "min"),
    ("regexp_like", "regexp_match"),
    ("trunc", "truncate"),
    ("random", "rand"),
];

impl Translator {
    /// Whatever is no operator.
    pub fn function(&mut self, expr: &Sql, groups: &mut Groups, span: Span) -> Result<ExprKind> {
        let (name, args): (&str, Vec<&Sql>) = match expr {
            Sql::Function(function) => return self.named_function(function, groups, span),
            Sql::Substring { expr, substring_from: Some(from), substring_for: length, .. } => {
                ("substring", [expr, from].into_iter().chain(length).map(|arg| &**arg).collect())
            }
            Sql::Trim { trim_where, trim_what: None, expr, trim_characters: None } => match trim_where {
                Some(TrimWhereField::Leading) => ("ltrim", vec![expr]),
                Some(TrimWhereField::Trailing) => ("rtrim", vec![expr]),
                Some(TrimWhereField::Both) | None => ("trim", vec![expr]),
            },
            Sql::Position { expr, r#in } => ("position", vec![expr, r#in]),
            Sql::Ceil { expr, field: CeilFloorKind::DateTimeField(DateTimeField::NoDateTime) } => ("ceil", vec![expr]),
            Sql::Floor { expr, field: CeilFloorKind::DateTimeField(DateTimeField::NoDateTime) } => {
                ("floor", vec![expr])
            }
            Sql::Floor { expr, field: CeilFloorKind::DateTimeField(unit) } => {
                return truncated(self.expr(expr, groups)?, &unit.to_string());
            }
            Sql::Extract { field, expr, .. } => return Ok(part(&field.to_string(), self.expr(expr, groups)?)),
            Sql::Array(array) => ("array", array.elem.iter().collect()),
            _ => return Err(unsupported(span, &format!("`{:.60}`", expr.to_string()))),
        };
        Ok(ExprKind::call(name, args.into_iter().map(|arg| self.expr(arg, groups)).collect::<Result<_>>()?, span))
    }

    fn named_function(&mut self, function: &sql::Function, groups: &mut Groups, span: Span) -> Result<ExprKind> {
        let name = function.name.to_string().to_lowercase();
        if function.over.is_some() {
            return Err(unsupported(span, "a window function"));
        }
        let (args, distinct) = match &function.args {
            FunctionArguments::None => (&[][..], false),
            FunctionArguments::List(list) if list.clauses.is_empty() && function.within_group.is_empty() => {
                (&list.args[..], list.duplicate_treatment == Some(DuplicateTreatment::Distinct))
            }
            _ => return Err(unsupported(span, &format!("this form of `{name}`"))),
        };
        let args = args
            .iter()
            .filter(|arg| name != "count" || !matches!(arg, FunctionArg::Unnamed(FunctionArgExpr::Wildcard)));
        let args = args.map(|arg| match arg {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) => Ok(value),
            _ => Err(unsupported(span, &format!("the argument `{arg}`"))),
        });
        let args = args.collect::<Result<Vec<_>>>()?;

        if let Some((_, aggregate)) = AGGREGATES.iter().find(|(known, _)| *known == name) {
            let aggregate = match (*aggregate, distinct) {
                ("count", true) => "distinct_count",
                (_, true) if !matches!(*aggregate, "min" | "max") => {
                    return Err(unsupported(span, &format!("DISTINCT within `{name}`")));
                }
                (aggregate, _) => aggregate,
            };
            return self.aggregate(function, aggregate, &args, groups, span);
        }
        if distinct || function.filter.is_some() {
            return Err(Diagnostic::invalid(span, format!("`{name}` is not an aggregate")));
        }
        if let ("timestampadd" | "timestampdiff", [Sql::Identifier(unit), rest @ ..]) = (name.as_str(), &args[..]) {
            let unit = Expr {
                kind: ExprKind::Literal(Literal::String(unit.value.to_uppercase().replace("SQL_TSI_", ""))),
                span,
            };
            let args = [Ok(unit)].into_iter().chain(rest.iter().map(|arg| self.expr(arg, groups)));
            return Ok(ExprKind::call(&name, args.collect::<Result<_>>()?, span));
        }
        let mut args = args.into_iter().map(|arg| self.expr(arg, groups)).collect::<Result<Vec<_>>>()?;
        match (name.as_str(), &args[..]) {
            ("date_trunc", [Expr { kind: ExprKind::Literal(Literal::String(unit)), .. }, time]) => {
                truncated(time.clone(), unit)
            }
            ("date_part", [Expr { kind: ExprKind::Literal(Literal::String(unit)), .. }, time]) => {
                Ok(part(unit, time.clone()))
            }
            ("strpos" | "instr", [_, _]) => {
                args.reverse();
                Ok(ExprKind::call("position", args, span))
            }
            _ => Ok(ExprKind::call(
                SYNONYMS.iter().find(|(known, _)| *known == name).map_or(&name, |(_, own)| own),
                args,
                span,
            )),
        }
    }

    /// Adds it to the `stats`, and gives the field that will hold it.
    fn aggregate(
        &mut self,
        function: &sql::Function,
        name: &str,
        args: &[&Sql],
        groups: &mut Groups,
        span: Span,
    ) -> Result<ExprKind> {
        if groups.keys.is_none() {
            return Err(Diagnostic::invalid(span, "an aggregate cannot stand here"));
        }
        let text = format!("({function})");
        if groups.aggregates.iter().all(|known| known.text != text) {
            let mut args = args.iter().map(|arg| self.expr(arg, &mut Groups::none())).collect::<Result<Vec<_>>>()?;
            if let Some(filter) = &function.filter {
                let value = if args.is_empty() {
                    Expr { kind: ExprKind::Literal(Literal::Bool(true)), span }
                } else {
                    args.remove(0)
                };
                let arms = vec![(self.expr(filter, &mut Groups::none())?, value)];
                args.insert(0, Expr { kind: ExprKind::Case { arms, otherwise: None }, span });
            }
            groups.aggregates.push(Aggregate {
                call: Expr { kind: ExprKind::call(name, args, span), span },
                alias: None,
                text: text.clone(),
            });
        }
        Ok(field(Name::new(text, span)).kind)
    }
}

/// `date_trunc` is a span of one unit. Unlike a `by span(…)`, it keeps the group of rows with no time.
fn truncated(time: Expr, unit: &str) -> Result<ExprKind> {
    let span = time.span;
    let unit = TimeUnit::from_suffix(&unit.to_lowercase())
        .ok_or_else(|| Diagnostic::invalid(span, format!("`{unit}` is no unit of time")))?;
    let start = Expr {
        kind: ExprKind::Span { field: Some(Box::new(time)), width: Literal::Integer(1), unit: Some(unit) },
        span,
    };
    Ok(ExprKind::Cast { value: Box::new(start), to: Name::new("timestamp", span) })
}

fn part(unit: &str, time: Expr) -> ExprKind {
    let span = time.span;
    let literal = |literal| Expr { kind: ExprKind::Literal(literal), span };
    match unit.to_uppercase().as_str() {
        "EPOCH" => ExprKind::call("unix_timestamp", vec![time], span),
        "DOY" => ExprKind::call("dayofyear", vec![time], span),
        "DOW" => ExprKind::call(
            "subtract",
            vec![Expr { kind: ExprKind::call("dayofweek", vec![time], span), span }, literal(Literal::Integer(1))],
            span,
        ),
        // SQL's weeks are ISO 8601's.
        "WEEK" => ExprKind::call("week", vec![time, literal(Literal::Integer(3))], span),
        unit => ExprKind::call("extract", vec![literal(Literal::String(unit.to_owned())), time], span),
    }
}
