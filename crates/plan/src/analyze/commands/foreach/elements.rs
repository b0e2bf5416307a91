//! `foreach` over an array: one `reduce`, whose total is a struct of the fields that are assigned.

use itertools::Itertools;
use leeway_syntax::ast::{self, Assignment, ExprKind as Ast, Foreach, ForeachMode};
use leeway_syntax::{Diagnostic, MAX_DEPTH, Result, Span};
use leeway_values::Type;
use serde_json::Value as Json;

use super::template::{Meaning, Placeholders};
use crate::analyze::cast::common_type;
use crate::analyze::{Analyzer, Operand, Pipeline};
use crate::ir::{CastRule, Column, Expr, ExprKind};

const ITEM: &str = "<<ITEM>>";
const ITER: &str = "<<ITER>>";

/// How often the fields' types may widen to fit what is assigned to them.
const MAX_WIDENINGS: usize = 4;

/// The assignments, and the fields that they change with their values before the first element.
struct Body {
    assignments: Vec<Assignment>,
    fields: Vec<(String, Operand)>,
}

impl Analyzer<'_> {
    pub(super) fn foreach_element(&mut self, rows: &mut Pipeline, foreach: &Foreach, span: Span) -> Result<()> {
        let target = match foreach.targets.first() {
            Some(target) => self.expr(rows, target)?,
            None => (rows.scope.listed().map(|field| field.operand.clone()).find(Operand::may_hold_arrays))
                .ok_or_else(|| Diagnostic::invalid(span, "no field here is an array"))?,
        };
        let is_json = match foreach.mode {
            ForeachMode::JsonArray if target.ty().element().is_some() => return Ok(()),
            ForeachMode::Multivalue if !target.may_hold_arrays() => return Ok(()),
            mode => mode == ForeachMode::JsonArray || !target.may_hold_arrays(),
        };
        let body = self.body(rows, foreach)?;
        let (array, item) = if is_json {
            let texts = Expr::call("json_elements", vec![target.shown().text()], Type::array(Type::String));
            let ty = self.json_element_type(rows, foreach.targets.first(), &body)?;
            (texts, target.derive(Expr::null(ty)))
        } else {
            (self.array(&target)?, target.with_value(Expr::null(target.scalar_type().clone())))
        };

        // `reduce` gives its lambda no position, so each element is paired with its own.
        let (element, index) = (self.column(array.ty.element().unwrap_or(&Type::Any).clone()), self.column(Type::Int));
        let pair = tuple(vec![Expr::from(&element).cast(item.ty().clone(), CastRule::Keep), Expr::from(&index)]);
        let current = self.column(pair.ty.clone());
        let pairs =
            Expr::call("transform", vec![array, pair.lambda(vec![element, index])], Type::array(current.ty.clone()));
        let item = item.with_value(Expr::from(&current).member(0, item.ty().clone()));
        let locals = [item, Operand::new(Expr::from(&current).member(1, Type::Int), span)];

        let (types, total, next) = self.widened_step(rows, &body, &locals)?;
        let first = body.fields.iter().zip(&types).map(|((_, first), ty)| self.cast(first, ty));
        let args = vec![pairs, tuple(first.collect::<Result<_>>()?), next.lambda(vec![total.clone(), current])];
        let last = self.extend(rows, Expr::call("reduce", args, total.ty));
        for (index, ((name, first), ty)) in body.fields.iter().zip(types).enumerate() {
            self.assign(rows, name, first.derive(last.clone().member(index, ty)));
        }
        Ok(())
    }

    fn body(&mut self, rows: &Pipeline, foreach: &Foreach) -> Result<Body> {
        if let Some(extra) = foreach.assignments.get(MAX_DEPTH) {
            return Err(Diagnostic::invalid(
                extra.field.span,
                format!("at most {MAX_DEPTH} assignments may run for each element"),
            ));
        }
        let meanings = [("ITEM", ITEM), ("ITER", ITER)].map(|(name, local)| (name.to_owned(), Meaning::Local(local)));
        let assignments = Placeholders::new(meanings, foreach).fill(&foreach.assignments);
        let names = assignments.iter().map(|assignment| &assignment.field).unique_by(|name| &name.text);
        let fields = names.map(|name| Ok((name.text.clone(), self.resolve(rows, name)?))).collect::<Result<_>>()?;
        Ok(Body { assignments, fields })
    }

    /// Elements that the query spells out have their own type. Others are numbers if they are used as numbers.
    fn json_element_type(&mut self, rows: &mut Pipeline, target: Option<&ast::Expr>, body: &Body) -> Result<Type> {
        let span = target.map(|target| target.span).unwrap_or_default();
        let are_numbers = match target.map(|target| &target.kind) {
            Some(Ast::Call { name, args, .. }) if name.text == "json_array" => {
                let elements = self.exprs(rows, args)?.into_iter().filter(|element| *element.ty() != Type::Null);
                elements.map(|element| element.ty().is_number()).collect()
            }
            Some(Ast::Literal(ast::Literal::String(text))) => {
                let elements: Vec<Json> = serde_json::from_str(text).unwrap_or_default();
                elements.iter().filter(|element| !element.is_null()).map(Json::is_number).collect()
            }
            _ => {
                let text = Expr::from(&self.column(Type::String));
                let locals = [Operand::new(text.clone(), span), Operand::new(Expr::integer(0), span)];
                vec![is_read_as_number(&text, &self.widened_step(&mut rows.clone(), body, &locals)?.2)]
            }
        };
        match are_numbers.into_iter().all_equal_value() {
            Ok(true) => Ok(Type::Double),
            Ok(false) | Err(None) => Ok(Type::String),
            Err(Some(_)) => Err(Diagnostic::invalid(span, "the elements must be all numbers or all strings")),
        }
    }

    /// The fields' types, the lambda's parameter that holds the fields, and their values after one element.
    fn widened_step(
        &mut self,
        rows: &mut Pipeline,
        body: &Body,
        locals: &[Operand; 2],
    ) -> Result<(Vec<Type>, Column, Expr)> {
        let wide = |ty: &Type| if ty.is_whole() { Type::BigInt } else { ty.clone() };
        let mut types = body.fields.iter().map(|(_, first)| wide(first.ty())).collect_vec();
        for _ in 0..=MAX_WIDENINGS {
            let outer = self.locals.len();
            self.locals.extend([ITEM, ITER].map(str::to_owned).into_iter().zip(locals.clone()));
            let step = self.step(rows, body, &mut types);
            self.locals.truncate(outer);
            if let Some((total, next)) = step? {
                return Ok((types, total, next));
            }
        }
        let span = body.assignments.first().map(|assignment| assignment.value.span).unwrap_or_default();
        Err(Diagnostic::invalid(span, "the type of this value changes with every element"))
    }

    /// None if a type had to be widened.
    fn step(&mut self, rows: &mut Pipeline, body: &Body, types: &mut [Type]) -> Result<Option<(Column, Expr)>> {
        let before = types.to_vec();
        let ty = tuple(before.iter().cloned().map(Expr::null).collect()).ty;
        let total = self.column(ty.clone());
        let mut next = None;
        for Assignment { field, value } in &body.assignments {
            let seen = if next.is_none() { total.clone() } else { self.column(ty.clone()) };
            let mut members =
                (0..).zip(&before).map(|(index, ty)| Expr::from(&seen).member(index, ty.clone())).collect_vec();
            let fields = body.fields.iter().zip(&members);
            self.locals.extend(fields.map(|((name, first), member)| (name.clone(), first.derive(member.clone()))));
            let value = self.expr(rows, value)?;
            for slot in body.fields.iter().positions(|(name, _)| *name == field.text) {
                types[slot] = common_type(&types[slot], value.ty());
                members[slot] = self.cast(&value, &types[slot])?;
            }
            next = Some(match next {
                Some(earlier) => self.with_value_of(seen, earlier, tuple(members)),
                None => tuple(members),
            });
        }
        Ok(next.filter(|_| *types == before).map(|next| (total, next)))
    }

    /// A `reduce` over one element names a value, so that it is computed once however often the body uses it.
    fn with_value_of(&mut self, name: Column, value: Expr, body: Expr) -> Expr {
        let once = Expr::call("array", vec![Expr::boolean(true)], Type::array(Type::Boolean));
        let ty = name.ty.clone();
        Expr::call("reduce", vec![once, value, body.lambda(vec![name, self.column(Type::Boolean)])], ty)
    }
}

fn tuple(members: Vec<Expr>) -> Expr {
    Expr::structure(members.into_iter().enumerate().map(|(n, member)| (format!("m{n}"), member)))
}

fn is_read_as_number(text: &Expr, within: &Expr) -> bool {
    let is_number = within.ty.is_number() || within.ty == Type::Exact;
    matches!(&within.kind, ExprKind::Cast { value, rule: CastRule::Keep, .. } if is_number && **value == *text)
        || within.children().into_iter().any(|child| is_read_as_number(text, child))
}
