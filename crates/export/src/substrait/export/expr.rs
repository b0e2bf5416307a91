//! Scalar expressions, and what all calls share.

use itertools::Itertools;
use leeway_plan::ir::{Blame, CastRule, Column, Expr, ExprKind, OnFailure, SortKey};
use leeway_values::Type;
use serde_json::{Value as Json, json};

use super::Writer;
use super::types::{cast, short_name};
use crate::substrait::vocabulary::{COMPARISONS, LEEWAY, RECORD, SCALARS, STANDARD, is_declared};
use crate::{Refusal, Result};

/// A function of some extension, with the options of one call.
pub struct Function {
    urn: String,
    name: String,
    options: Vec<(&'static str, &'static str)>,
}

impl Function {
    pub fn standard(family: &str, name: impl Into<String>) -> Function {
        Function { urn: format!("{STANDARD}{family}"), name: name.into(), options: Vec::new() }
    }

    pub fn ours(name: &str, blame: Option<&Blame>) -> Function {
        let options = blame.map(|blame| ("on_failure", if throws(Some(blame)) { "ERROR" } else { "NULL" }));
        Function { urn: LEEWAY.to_owned(), name: format!("{name}:any"), options: options.into_iter().collect() }
    }

    pub fn with(mut self, option: &'static str, value: &'static str) -> Function {
        self.options.push((option, value));
        self
    }
}

pub fn throws(blame: Option<&Blame>) -> bool {
    blame.is_some_and(|blame| blame.on_failure == OnFailure::Fail)
}

impl Writer {
    pub fn expr(&mut self, expr: &Expr, input: &[Column]) -> Result<Json> {
        let function = match &expr.kind {
            ExprKind::Column(column) => return self.reference(column, input),
            ExprKind::Literal(value) => return Ok(self.literal(value, &expr.ty)),
            ExprKind::Cast { value, rule, blame } => return self.cast(value, &expr.ty, rule, blame.as_ref(), input),
            ExprKind::In { value, list } => {
                return Ok(
                    json!({ "singularOrList": { "value": self.expr(value, input)?, "options": self.exprs(list, input)? } }),
                );
            }
            ExprKind::Case { arms, otherwise } => {
                let arms = arms.iter().map(|(test, value)| {
                    Ok(json!({ "if": self.expr(test, input)?, "then": self.expr(value, input)? }))
                });
                let arms = arms.collect::<Result<Json>>()?;
                return Ok(json!({ "ifThen": { "ifs": arms, "else": self.expr(otherwise, input)? } }));
            }
            ExprKind::Lambda { parameters, body } => {
                let types: Json = parameters.iter().map(|parameter| self.wide(&parameter.ty)).collect();
                self.lambdas.push(parameters.clone());
                let body = self.expr(body, input)?;
                self.lambdas.pop();
                return Ok(
                    json!({ "lambda": { "parameters": { "types": types, "nullability": "NULLABILITY_REQUIRED" }, "body": body } }),
                );
            }
            ExprKind::Member { value, index } => {
                return self.scalar(
                    Function::ours("member", None),
                    [&**value, &Expr::integer(*index as i64)],
                    &expr.ty,
                    input,
                );
            }
            ExprKind::Call { function, args, .. }
                if function == "like" && matches!(&args[..], [_, _, exact] if *exact == Expr::boolean(true)) =>
            {
                return self.scalar(Function::standard("string", "like:str_str"), &args[..2], &expr.ty, input);
            }
            ExprKind::Call { function, args, blame } => scalar_function(function, args, blame.as_ref())?,
            ExprKind::Compare { op, .. } => {
                let name = COMPARISONS.iter().find(|(known, _)| known == op).map_or("", |(_, name)| name);
                Function::standard("comparison", format!("{name}:any_any"))
            }
            ExprKind::And(_) => Function::standard("boolean", "and:bool"),
            ExprKind::Or(_) => Function::standard("boolean", "or:bool"),
            ExprKind::Not(_) => Function::standard("boolean", "not:bool"),
            ExprKind::IsNull(_) => Function::standard("comparison", "is_null:any"),
            ExprKind::Coalesce(values) if values.len() == 1 => return self.expr(&values[0], input),
            ExprKind::Coalesce(_) => Function::standard("comparison", "coalesce:any"),
            ExprKind::Struct(_) => Function::ours(RECORD, None),
        };
        self.scalar(function, expr.children(), &expr.ty, input)
    }

    pub fn exprs<'a>(&mut self, exprs: impl IntoIterator<Item = &'a Expr>, input: &[Column]) -> Result<Vec<Json>> {
        exprs.into_iter().map(|expr| self.expr(expr, input)).collect()
    }

    fn reference(&self, column: &Column, input: &[Column]) -> Result<Json> {
        let position = |columns: &[Column]| columns.iter().position(|known| known.id == column.id);
        let parameter =
            self.lambdas.iter().rev().enumerate().find_map(|(steps, parameters)| Some((steps, position(parameters)?)));
        let (root, details, field) = match (parameter, position(input)) {
            (Some((steps, field)), _) => ("lambdaParameterReference", json!({ "stepsOut": steps }), field),
            (None, Some(field)) => ("rootReference", json!({}), field),
            (None, None) => return Err(Refusal::Malformed(format!("the column {column} is not in its input"))),
        };
        Ok(json!({ "selection": { "directReference": { "structField": { "field": field } }, root: details } }))
    }

    fn cast(
        &mut self,
        value: &Expr,
        ty: &Type,
        rule: &CastRule,
        blame: Option<&Blame>,
        input: &[Column],
    ) -> Result<Json> {
        // Substrait's cast between numbers may round, as only our explicit one does.
        let between_numbers = value.ty.is_number() && ty.is_number();
        let name = match rule {
            CastRule::Keep if between_numbers && blame.is_some() => "cast_keep",
            CastRule::Explicit if !between_numbers => "cast_explicit",
            CastRule::Text => "cast_text",
            CastRule::Format(_) => "cast_format",
            CastRule::Keep | CastRule::Explicit => "",
        };
        let converted = if name.is_empty() {
            cast(self.expr(value, input)?, self.ty(ty), throws(blame))
        } else {
            let format = if let CastRule::Format(format) = rule { Some(Expr::string(format)) } else { None };
            let mut call = self.call(Function::ours(name, blame), [value].into_iter().chain(&format), ty, input)?;
            call["outputType"] = self.ty(ty);
            json!({ "scalarFunction": call })
        };
        Ok(if ty.is_whole() && *ty != Type::BigInt { cast(converted, self.wide(ty), true) } else { converted })
    }

    fn scalar<'a>(
        &mut self,
        function: Function,
        args: impl IntoIterator<Item = &'a Expr>,
        ty: &Type,
        input: &[Column],
    ) -> Result<Json> {
        Ok(json!({ "scalarFunction": self.call(function, args, ty, input)? }))
    }

    pub fn call<'a>(
        &mut self,
        function: Function,
        args: impl IntoIterator<Item = &'a Expr>,
        ty: &Type,
        input: &[Column],
    ) -> Result<Json> {
        let args: Json = self.exprs(args, input)?.into_iter().map(|value| json!({ "value": value })).collect();
        let options: Json =
            function.options.iter().map(|(name, value)| json!({ "name": name, "preference": [value] })).collect();
        let anchor = self.functions.insert_full((function.urn, function.name)).0 + 1;
        Ok(json!({ "functionReference": anchor, "arguments": args, "options": options, "outputType": self.wide(ty) }))
    }

    pub fn sorts(&mut self, order: &[SortKey], input: &[Column]) -> Result<Json> {
        let sorts = order.iter().map(|key| {
            let (way, nulls) = (if key.descending { "DESC" } else { "ASC" }, if key.nulls_first { "FIRST" } else { "LAST" });
            Ok(json!({ "expr": self.expr(&key.value, input)?, "direction": format!("SORT_DIRECTION_{way}_NULLS_{nulls}") }))
        });
        sorts.collect()
    }
}

fn scalar_function(name: &str, args: &[Expr], blame: Option<&Blame>) -> Result<Function> {
    let types = args.iter().map(|arg| short_name(&arg.ty)).collect::<Option<Vec<_>>>();
    let standard = SCALARS.iter().find(|(ours, ..)| *ours == name).zip(types);
    // Substrait has no arithmetic that gives null on overflow, and no remainder of fractions.
    let standard =
        standard.filter(|(_, types)| (blame.is_none() || throws(blame)) && (name != "mod" || types[0] == "i64"));
    let Some(((_, family, own), types)) = standard else {
        let undeclared = || Refusal::Unsupported(format!("`{name}` is not declared in Leeway's Substrait extension"));
        return is_declared(name).then(|| Function::ours(name, blame)).ok_or_else(undeclared);
    };
    let signature = if name == "concat" { "str".to_owned() } else { types.iter().join("_") };
    let function = Function::standard(family, format!("{own}:{signature}"));
    let function = if types.first() == Some(&"i64") { function.with("overflow", "ERROR") } else { function };
    Ok(match name {
        "divide" => function.with("on_division_by_zero", "NULL"),
        "mod" => function.with("division_type", "TRUNCATE").with("on_domain_error", "NULL"),
        "concat" => function.with("null_handling", "ACCEPT_NULLS"),
        _ => function,
    })
}
