//! Scalar expressions, and what all calls share.

use leeway_plan::ir::{Blame, CastRule, Expr, ExprKind, OnFailure, SortKey};
use leeway_values::{Type, Value};
use substrait_prost::expression::cast::FailureBehavior;
use substrait_prost::expression::field_reference::{ReferenceType, RootType};
use substrait_prost::expression::{self as proto, RexType, reference_segment};
use substrait_prost::function_argument::ArgType;
use substrait_prost::sort_field::{SortDirection, SortKind};
use substrait_prost::{Expression, FunctionArgument, FunctionOption, SortField};

use super::types::check_alike;
use super::{Field, Reader, required, unsupported, variant};
use crate::substrait::vocabulary::{COMPARISONS, RECORD, SCALARS, is_declared};
use crate::{Refusal, Result};

/// The options of standard functions that say what we do anyway.
const OUR_WAY: [(&str, &str); 7] = [
    ("overflow", "ERROR"),
    ("on_division_by_zero", "NULL"),
    ("on_domain_error", "NULL"),
    ("division_type", "TRUNCATE"),
    ("null_handling", "ACCEPT_NULLS"),
    ("case_sensitivity", "CASE_SENSITIVE"),
    ("rounding", "TIE_TO_EVEN"),
];

/// What scalar, aggregate and window calls have in common.
pub struct Call<'a> {
    pub ours: bool,
    pub name: &'a str,
    pub args: Vec<Expr>,
    pub ty: Type,
    pub blame: Option<Blame>,
}

impl<'a> Reader<'a> {
    pub fn expr(&mut self, expr: &Expression, input: &[Field]) -> Result<Expr> {
        Ok(match required(expr.rex_type.as_ref())? {
            RexType::Literal(literal) => self.literal(literal)?,
            RexType::Selection(reference) => self.reference(reference, input)?,
            RexType::ScalarFunction(call) => scalar(self.call(
                call.function_reference,
                &call.arguments,
                &call.options,
                call.output_type.as_ref(),
                input,
            )?)?,
            RexType::Cast(cast) => {
                let (value, ty) = (self.expr(required(cast.input.as_deref())?, input)?, self.ty(cast.r#type.as_ref())?);
                if value.ty == ty {
                    return Ok(value);
                }
                let rule = if value.ty.is_number() && ty.is_number() { CastRule::Explicit } else { CastRule::Keep };
                let on_failure =
                    if cast.failure_behavior() == FailureBehavior::ReturnNull { None } else { Some(OnFailure::Fail) };
                // In permissive mode, what such a cast gives up is counted.
                let on_failure = on_failure
                    .or((self.on_failure == OnFailure::Count && rule == CastRule::Keep).then_some(OnFailure::Count));
                let blame = on_failure.map(|on_failure| blame(on_failure, [&value], input));
                Expr::new(ExprKind::Cast { value: Box::new(value), rule, blame }, ty)
            }
            RexType::IfThen(choice) => {
                let arms = choice.ifs.iter().map(|arm| {
                    Ok((self.predicate(arm.r#if.as_ref(), input)?, self.expr(required(arm.then.as_ref())?, input)?))
                });
                let arms = arms.collect::<Result<Vec<_>>>()?;
                let otherwise = match &choice.r#else {
                    Some(value) => self.expr(value, input)?,
                    None => Expr::null(required(arms.first())?.1.ty.clone()),
                };
                check_alike(arms.iter().map(|(_, value)| &value.ty).chain([&otherwise.ty]))?;
                Expr::case(arms, otherwise)
            }
            RexType::SingularOrList(list) => {
                let (value, options) =
                    (self.expr(required(list.value.as_deref())?, input)?, self.exprs(&list.options, input)?);
                check_alike([&value].into_iter().chain(&options).map(|option| &option.ty))?;
                value.is_in(options)
            }
            RexType::Lambda(lambda) => {
                let types = required(lambda.parameters.as_ref())?
                    .types
                    .iter()
                    .map(|ty| self.ty(Some(ty)))
                    .collect::<Result<Vec<_>>>()?;
                let parameters: Vec<_> = types.into_iter().map(|ty| self.column(ty)).collect();
                self.lambdas.push(parameters.clone());
                let body = Box::new(self.expr(required(lambda.body.as_deref())?, input)?);
                self.lambdas.pop();
                let ty = body.ty.clone();
                Expr::new(ExprKind::Lambda { parameters, body }, ty)
            }
            other => return Err(unsupported(&format!("an expression of the kind {} here", variant(other)))),
        })
    }

    pub fn exprs(&mut self, exprs: &[Expression], input: &[Field]) -> Result<Vec<Expr>> {
        exprs.iter().map(|expr| self.expr(expr, input)).collect()
    }

    pub fn predicate(&mut self, expr: Option<&Expression>, input: &[Field]) -> Result<Expr> {
        let predicate = self.expr(required(expr)?, input)?;
        check_alike([&predicate.ty, &Type::Boolean]).map(|()| predicate)
    }

    fn reference(&self, reference: &proto::FieldReference, input: &[Field]) -> Result<Expr> {
        let position = match &reference.reference_type {
            Some(ReferenceType::DirectReference(proto::ReferenceSegment {
                reference_type: Some(reference_segment::ReferenceType::StructField(field)),
            })) if field.child.is_none() => field.field as usize,
            _ => return Err(unsupported("a reference to a part of a column")),
        };
        let found = match &reference.root_type {
            None | Some(RootType::RootReference(_)) => input.get(position).map(|field| field.value.clone()),
            Some(RootType::LambdaParameterReference(lambda)) => self
                .lambdas
                .iter()
                .nth_back(lambda.steps_out as usize)
                .and_then(|parameters| parameters.get(position))
                .map(Expr::from),
            Some(other) => return Err(unsupported(&format!("a reference of the kind {}", variant(other)))),
        };
        found.ok_or_else(|| Refusal::Malformed(format!("there is no field {position} to refer to")))
    }

    pub fn call(
        &mut self,
        anchor: u32,
        args: &[FunctionArgument],
        options: &[FunctionOption],
        ty: Option<&substrait_prost::Type>,
        input: &[Field],
    ) -> Result<Call<'a>> {
        let (ours, name) = *self
            .functions
            .get(&anchor)
            .ok_or_else(|| Refusal::Malformed(format!("the function {anchor} is not declared")))?;
        let args = args.iter().map(|arg| match &arg.arg_type {
            Some(ArgType::Value(value)) => self.expr(value, input),
            _ => Err(unsupported(&format!("this form of `{name}`"))),
        });
        let args = args.collect::<Result<Vec<_>>>()?;
        let mut on_failure = (!ours).then_some(OnFailure::Fail);
        for FunctionOption { name: option, preference } in options {
            let wants = |value: &str| preference.iter().any(|preferred| preferred.eq_ignore_ascii_case(value));
            if ours && option == "on_failure" {
                on_failure = Some(if wants("NULL") { OnFailure::Count } else { OnFailure::Fail });
            } else if !OUR_WAY.iter().any(|(known, value)| known.eq_ignore_ascii_case(option) && wants(value)) {
                return Err(unsupported(&format!("`{name}` with {option} = {}", preference.join(" or "))));
            }
        }
        let ty = if ty.is_none() && !ours { Type::Null } else { self.ty(ty)? };
        Ok(Call { ours, name, ty, blame: on_failure.map(|on_failure| blame(on_failure, &args, input)), args })
    }

    pub fn sorts(&mut self, sorts: &[SortField], input: &[Field]) -> Result<Vec<SortKey>> {
        let keys = sorts.iter().map(|sort| {
            let direction = if let Some(SortKind::Direction(direction)) = sort.sort_kind {
                SortDirection::try_from(direction).ok()
            } else {
                None
            };
            let (descending, nulls_first) = match direction {
                Some(SortDirection::AscNullsFirst) => (false, true),
                Some(SortDirection::AscNullsLast) => (false, false),
                Some(SortDirection::DescNullsFirst) => (true, true),
                Some(SortDirection::DescNullsLast) => (true, false),
                _ => return Err(unsupported("a sort that is neither ascending nor descending")),
            };
            Ok(SortKey { value: self.expr(required(sort.expr.as_ref())?, input)?, descending, nulls_first })
        });
        keys.collect()
    }
}

pub fn whole(expr: &Expr) -> Result<i64> {
    let literal = expr.as_literal().and_then(Value::as_integer).filter(|number| *number >= 0);
    literal.ok_or_else(|| unsupported("a count that is negative or not a literal"))
}

/// The first stored field that the values read.
pub fn origin<'e>(
    values: impl IntoIterator<Item = &'e Expr>,
    input: &[Field],
) -> Option<(String, leeway_plan::ir::Column)> {
    let read: Vec<_> = values.into_iter().flat_map(Expr::columns).collect();
    let is_read = |field: &&Field| field.value.columns().first().is_some_and(|column| read.contains(column));
    input.iter().filter(is_read).find_map(|field| field.origin.clone())
}

fn blame<'e>(on_failure: OnFailure, values: impl IntoIterator<Item = &'e Expr>, input: &[Field]) -> Blame {
    let (field, row) = origin(values, input).unzip();
    Blame { field: field.unwrap_or_else(|| "(expression)".to_owned()), row, on_failure }
}

fn scalar(Call { ours, name, mut args, ty, blame }: Call<'_>) -> Result<Expr> {
    let cast = |value: &Expr, rule| ExprKind::Cast { value: Box::new(value.clone()), rule, blame: blame.clone() };
    if ours {
        let kind = match (name, &args[..], &ty) {
            ("cast_keep", [value], _) => cast(value, CastRule::Keep),
            ("cast_text", [value], _) => cast(value, CastRule::Text),
            ("cast_explicit", [value], _) => cast(value, CastRule::Explicit),
            ("cast_format", [value, format], _) => {
                cast(value, CastRule::Format(required(format.as_literal().and_then(Value::as_str))?.to_owned()))
            }
            ("member", [value, index], _) => {
                ExprKind::Member { value: Box::new(value.clone()), index: whole(index)? as usize }
            }
            (RECORD, _, Type::Struct(members)) if members.len() == args.len() => ExprKind::Struct(args),
            _ if is_declared(name) => ExprKind::Call { function: name.to_owned(), args, blame },
            _ => return Err(unsupported(&format!("the function `{name}`"))),
        };
        return Ok(Expr::new(kind, ty));
    }

    check_alike(args.iter().map(|arg| &arg.ty).chain(matches!(name, "and" | "or" | "not").then_some(&Type::Boolean)))?;
    let comparison = COMPARISONS.iter().find(|(_, known)| *known == name);
    Ok(match (name, &args[..]) {
        (_, [left, right]) if let Some((op, _)) = comparison => left.clone().compare(*op, right.clone()),
        ("and", _) => Expr::all(args),
        ("or", _) => Expr::any(args),
        ("not", [value]) => !value.clone(),
        ("is_null", [value]) => value.clone().is_null(),
        ("is_not_null", [value]) => value.clone().is_not_null(),
        ("between", [value, low, high]) => {
            use leeway_plan::ir::Comparison::LessOrEqual;
            Expr::all([
                low.clone().compare(LessOrEqual, value.clone()),
                value.clone().compare(LessOrEqual, high.clone()),
            ])
        }
        ("coalesce", [first, ..]) => Expr::new(ExprKind::Coalesce(args.clone()), first.ty.clone()),
        ("like", [text, _]) if text.ty == Type::String => {
            args.push(Expr::boolean(true));
            Expr::call("like", args, Type::Boolean)
        }
        (_, [first, ..]) if let Some((function, family, _)) = SCALARS.iter().find(|(.., known)| *known == name) => {
            let (ty, blame) = match (*family, &first.ty) {
                ("string", Type::String) => (Type::String, None),
                ("arithmetic", Type::Double) => (Type::Double, blame),
                ("arithmetic", whole) if whole.is_whole() => (Type::BigInt, blame),
                (_, other) => return Err(unsupported(&format!("`{name}` of {other}"))),
            };
            Expr::new(ExprKind::Call { function: (*function).to_owned(), args, blame }, ty)
        }
        _ => return Err(unsupported(&format!("the function `{name}` with {} arguments", args.len()))),
    })
}
