//! Calls: finding the function, and casting the arguments to its signature.

use leeway_syntax::ast::{self, ExprKind as Ast};
use leeway_syntax::{Diagnostic, Name, Result, Span};
use leeway_values::pattern::Pattern;
use leeway_values::time::{self, MICROS_PER_DAY};
use leeway_values::{Kinds, Type, Value};

use super::arithmetic::OPERATORS;
use super::overload::{INTERVAL_UNIT, choose, needed_type};
use crate::analyze::{Analyzer, Operand, Pipeline};
use crate::functions::{self, Function, Parameter};
use crate::ir::{CastRule, Expr, ExprKind};

impl Analyzer<'_> {
    pub(super) fn function(
        &mut self,
        rows: &mut Pipeline,
        name: &Name,
        args: &[ast::Expr],
        span: Span,
    ) -> Result<Operand> {
        let canonical = functions::find(&name.text).map_or(name.text.as_str(), |function| function.names[0]);
        if let Some(result) = self.lambda_function(rows, canonical, args, span)? {
            return Ok(result);
        }
        if canonical == "coalesce" {
            return self.coalesce(rows, args, span);
        }
        let mut operands = Vec::new();
        for arg in args {
            match &arg.kind {
                Ast::Interval { value, unit } => {
                    operands.push(self.expr(rows, value)?);
                    operands.push(Operand {
                        kinds: INTERVAL_UNIT,
                        ..Operand::new(Expr::string(unit.name().to_uppercase()), arg.span)
                    });
                }
                _ => operands.push(self.expr(rows, arg)?),
            }
        }
        // Only `typeof` and the table know that an interval is one argument.
        if operands.len() > args.len() && canonical != "typeof" {
            return self.call(canonical, &operands, span);
        }
        if let Some(result) = self.conditional(canonical, &operands, span)? {
            return Ok(result);
        }
        if let Some(result) = self.time_condition(canonical, &operands)?.or(self.clock(canonical, &operands, span)) {
            return Ok(result);
        }
        match (canonical, &operands[..]) {
            (_, [left, right]) if let Some((_, op)) = OPERATORS.iter().find(|(name, _)| *name == canonical) => {
                self.arithmetic(*op, left, right, span)
            }
            ("like" | "ilike" | "contains" | "regexp_match", [text, rest @ ..]) => {
                let matches = self.any_element(text, &Type::String, |this, element| {
                    Ok(this.call(canonical, &[&[text.derive(element)], rest].concat(), span)?.value)
                })?;
                Ok(text.derive(matches))
            }
            _ => self.call(canonical, &operands, span),
        }
    }

    /// Calls a function of the table.
    pub(in crate::analyze) fn call(&self, name: &str, operands: &[Operand], span: Span) -> Result<Operand> {
        let function = functions::find(name).ok_or_else(|| unknown_function(name, span))?;
        let (signature, parameters) = choose(function, operands).ok_or_else(|| mismatch(function, operands, span))?;

        let taking = |wanted| operands.iter().zip(&parameters).filter(move |(_, parameter)| **parameter == wanted);
        let whole =
            taking(Parameter::Number).all(|(operand, _)| operand.is_whole() && operand.literal_text().is_none());
        let (same, _) = self.unify(&taking(Parameter::Same).map(|(operand, _)| operand.clone()).collect::<Vec<_>>())?;
        let mut same = same.into_iter();
        let args = operands.iter().zip(&parameters).map(|(operand, parameter)| match parameter {
            Parameter::Number => self.cast(operand, if whole { &Type::BigInt } else { &Type::Double }),
            Parameter::Same => Ok(same.next().unwrap_or_else(|| operand.value.clone())),
            Parameter::Array => self.array(operand),
            Parameter::Pattern => self.pattern(operand),
            Parameter::Date => self.part_of_time(operand, Type::Date),
            Parameter::Time => self.part_of_time(operand, Type::Time),
            other => self.cast(operand, &needed_type(*other)),
        });
        let args = args.collect::<Result<Vec<_>>>()?;

        let ty = signature.returns.resolve(&args).map_err(|message| Diagnostic::invalid(span, message))?;
        let result = Operand::derived(Expr::null(ty.clone()), span, operands);
        let costly =
            args.iter().zip(&parameters).any(|(arg, parameter)| *parameter == Parameter::Pattern && may_give_up(arg));
        let blame = (signature.fallible || costly).then(|| self.blame(&result));
        Ok(result.derive(Expr::new(ExprKind::Call { function: function.names[0].to_owned(), args, blame }, ty)))
    }

    /// Calls a kernel whose second argument is a pattern. A text that backtracks too much is blamed on `input`.
    pub(in crate::analyze) fn search_with(&self, function: &str, args: Vec<Expr>, ty: Type, input: &Operand) -> Expr {
        let blame = args.get(1).is_some_and(may_give_up).then(|| self.blame(input));
        Expr::new(ExprKind::Call { function: function.to_owned(), args, blame }, ty)
    }

    fn pattern(&self, operand: &Operand) -> Result<Expr> {
        if let Some(text) = operand.literal_text() {
            Pattern::new(text).map_err(|message| Diagnostic::invalid(operand.span, message))?;
        }
        self.cast(operand, &Type::String)
    }

    /// A function of a date or of a time of day takes that part of a timestamp.
    fn part_of_time(&self, operand: &Operand, part: Type) -> Result<Expr> {
        let own_text =
            part == Type::Time && matches!(operand.ty(), Type::String | Type::Any) && !operand.kinds.has(Kinds::NUMBER);
        if *operand.ty() == part || operand.literal_text().is_some() {
            self.cast(operand, &part)
        } else if own_text {
            Ok(self.checked(operand.value.clone(), &part, CastRule::Explicit, operand))
        } else {
            Ok(self.cast(operand, &Type::Timestamp)?.cast(part, CastRule::Explicit))
        }
    }

    /// Every reading of the clock in one query gives the moment that it started.
    pub(in crate::analyze) fn clock(&self, name: &str, operands: &[Operand], span: Span) -> Option<Operand> {
        let digits = match (name, operands) {
            (_, []) => 0,
            ("sysdate", [digits]) => digits.value.as_literal()?.as_integer().filter(|it| (0..=6).contains(it))?,
            _ => return None,
        };
        let now = self.context.now - self.context.now.rem_euclid(10_i64.pow(6 - digits as u32));
        let value = match name {
            "now" | "sysdate" => Value::Timestamp(now),
            "curdate" => Value::Date(now.div_euclid(MICROS_PER_DAY) as i32),
            "curtime" => Value::Time(now.rem_euclid(MICROS_PER_DAY)),
            "unix_timestamp" => Value::Double((now / time::MICROS_PER_SECOND) as f64),
            _ => return None,
        };
        Some(Operand::new(Expr::literal(value), span))
    }
}

fn may_give_up(pattern: &Expr) -> bool {
    pattern.as_literal().and_then(Value::as_str).is_none_or(Pattern::may_give_up)
}

fn unknown_function(name: &str, span: Span) -> Diagnostic {
    if name == "geoip" {
        return Diagnostic::unsupported(span, "`geoip` is not supported: it needs a database of locations");
    }
    if crate::analyze::aggregate::NAMES.contains(&name) {
        return Diagnostic::invalid(span, format!("`{name}` is an aggregate, so it belongs in `stats` or the like"));
    }
    let known = functions::all().flat_map(|function| function.names).copied();
    let known = known.chain(ast::SINGLE_FIELD_SEARCHES).chain(ast::MULTI_FIELD_SEARCHES);
    Diagnostic::invalid(span, format!("unknown function `{name}`")).suggest(name, known)
}

fn mismatch(function: &Function, operands: &[Operand], span: Span) -> Diagnostic {
    let given: Vec<_> = operands.iter().map(|operand| operand.ty().to_string()).collect();
    Diagnostic::invalid(span, format!("`{}` cannot take ({})", function.names[0], given.join(", ")))
        .with_help(format!("for example: {}", function.example.0))
}
