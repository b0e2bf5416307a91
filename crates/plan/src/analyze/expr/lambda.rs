//! Functions that apply an expression to each element of an array.

use leeway_syntax::ast::{self, ExprKind as Ast};
use leeway_syntax::{Diagnostic, Name, Result, Span};
use leeway_values::{Kinds, Type};

use crate::analyze::cast::common_type;
use crate::analyze::{Analyzer, Operand, Pipeline};
use crate::ir::{Column, Expr};

impl Analyzer<'_> {
    pub(super) fn lambda_function(
        &mut self,
        rows: &mut Pipeline,
        name: &str,
        args: &[ast::Expr],
        span: Span,
    ) -> Result<Option<Operand>> {
        Ok(Some(match (name, args) {
            ("exists" | "forall" | "filter" | "transform", [array, lambda]) => {
                let (names, body) = parts(lambda, if matches!(name, "filter" | "transform") { 1..=2 } else { 1..=1 })?;
                let array = self.expr(rows, array)?;
                self.over_elements(rows, name, &array, names, body)?
            }
            // The array's own name stands for the element.
            ("mvmap", [array, body]) => {
                let mut name = None;
                array.walk(&mut |expr| {
                    if let Ast::Field(field) = &expr.kind {
                        name.get_or_insert(field);
                    }
                });
                let name = name.ok_or_else(|| Diagnostic::invalid(array.span, "`mvmap` needs a field here"))?;
                let array = self.expr(rows, array)?;
                self.over_elements(rows, "transform", &array, std::slice::from_ref(name), body)?
            }
            ("reduce", [array, initial, step, finish @ ..]) if finish.len() <= 1 => {
                let (array, initial) = (self.expr(rows, array)?, self.expr(rows, initial)?);
                let (names, body) = parts(step, 2..=2)?;
                let total = self.reduce(rows, &array, &initial, names, body)?;
                let Some(finish) = finish.first() else { return Ok(Some(Operand { span, ..total })) };
                let (names, body) = parts(finish, 1..=1)?;
                self.with_locals(rows, names, vec![total], body)?
            }
            _ => return Ok(None),
        }))
    }

    fn over_elements(
        &mut self,
        rows: &mut Pipeline,
        function: &str,
        array: &Operand,
        names: &[Name],
        body: &ast::Expr,
    ) -> Result<Operand> {
        let elements = self.array(array)?;
        let (element, index) = (self.column(array.scalar_type().clone()), self.column(Type::Int));
        let locals = vec![element_of(array, &element), Operand::new(Expr::from(&index), body.span)];
        let body = self.with_locals(rows, names, locals, body)?;
        let body = if function == "transform" { body.value } else { self.cast(&body, &Type::Boolean)? };
        let ty = match function {
            "transform" => Type::array(body.ty.clone()),
            "filter" => elements.ty.clone(),
            _ => Type::Boolean,
        };
        let parameters = [element, index].into_iter().take(names.len()).collect();
        Ok(array.derive(Expr::call(function, vec![elements, body.lambda(parameters)], ty)))
    }

    /// `names` are those of the total so far and of the element.
    fn reduce(
        &mut self,
        rows: &mut Pipeline,
        array: &Operand,
        initial: &Operand,
        names: &[Name],
        body: &ast::Expr,
    ) -> Result<Operand> {
        let element = self.column(array.scalar_type().clone());
        let mut step = |this: &mut Self, ty: &Type| {
            let total = this.column(ty.clone());
            let locals = vec![initial.derive(Expr::from(&total)), element_of(array, &element)];
            Ok::<_, Diagnostic>((this.with_locals(rows, names, locals, body)?, total))
        };
        // The total takes the type that a first step widens it to.
        let start = if initial.ty().is_whole() { &Type::BigInt } else { initial.ty() };
        let (mut next, mut total) = step(self, start)?;
        let ty = common_type(start, next.ty());
        if ty != *start {
            (next, total) = step(self, &ty)?;
        }
        let args =
            vec![self.array(array)?, self.cast(initial, &ty)?, self.cast(&next, &ty)?.lambda(vec![total, element])];
        Ok(array.derive(Expr::call("reduce", args, ty)))
    }

    fn with_locals(
        &mut self,
        rows: &mut Pipeline,
        names: &[Name],
        values: Vec<Operand>,
        body: &ast::Expr,
    ) -> Result<Operand> {
        let outer = self.locals.len();
        self.locals.extend(names.iter().map(|name| name.text.clone()).zip(values));
        let body = self.expr(rows, body);
        self.locals.truncate(outer);
        body
    }
}

fn element_of(array: &Operand, element: &Column) -> Operand {
    Operand { kinds: array.kinds.without(Kinds::ARRAY), ..array.derive(Expr::from(element)) }
}

fn parts(lambda: &ast::Expr, arity: std::ops::RangeInclusive<usize>) -> Result<(&[Name], &ast::Expr)> {
    match &lambda.kind {
        Ast::Lambda { params, body } if arity.contains(&params.len()) => Ok((params, body)),
        _ => {
            let example = if *arity.start() == 1 { "x -> x > 0" } else { "(total, x) -> total + x" };
            Err(Diagnostic::invalid(lambda.span, format!("expected a lambda such as `{example}`")))
        }
    }
}
