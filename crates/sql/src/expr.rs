//! Operators, literals and names.

use leeway_syntax::ast::{Aggregate, BinaryOp, Expr, ExprKind, Literal, TimeUnit};
use leeway_syntax::{Diagnostic, Name, Result, Span};
use sqlparser::ast::{self as sql, BinaryOperator as Op, CastKind, Expr as Sql, Spanned, UnaryOperator};

use crate::{SCHEMA, Translator, unsupported};

/// What a `SELECT` groups by, and the aggregates found so far. Both become fields of a `stats` that comes first.
#[derive(Default)]
pub struct Groups {
    /// None where no aggregate may stand.
    pub keys: Option<Vec<Sql>>,
    /// The names and aliases of the tables.
    tables: Vec<String>,
    pub aggregates: Vec<Aggregate>,
    /// The names of the result's columns, which `HAVING` and `ORDER BY` may use.
    pub aliases: Vec<(String, Sql)>,
    /// A field outside every key and aggregate: a mistake if there turn out to be any.
    pub ungrouped: Option<Span>,
}

impl Groups {
    pub fn none() -> Groups {
        Groups::default()
    }

    pub fn by(keys: Vec<Sql>, tables: Vec<String>) -> Groups {
        Groups { keys: Some(keys), tables, ..Groups::default() }
    }

    /// Tools qualify a name with its table in one clause and not in another.
    fn find_key(&self, expr: &Sql) -> Option<usize> {
        let keys = self.keys.as_ref()?;
        let Some(name) = path(expr) else { return keys.iter().position(|key| key == expr) };
        let find = |same: &dyn Fn(&[&str]) -> bool| keys.iter().position(|key| path(key).is_some_and(|key| same(&key)));
        let qualifies =
            |long: &[&str], short: &[&str]| long[1..] == *short && self.tables.iter().any(|it| it == long[0]);
        find(&|key| *key == name).or_else(|| find(&|key| qualifies(key, &name) || qualifies(&name, key)))
    }

    pub fn key_name(index: usize) -> String {
        format!("(key {})", index + 1)
    }
}

impl Translator {
    pub fn expr(&mut self, expr: &Sql, groups: &mut Groups) -> Result<Expr> {
        if let Some(index) = groups.find_key(expr) {
            return Ok(field(Name::new(Groups::key_name(index), self.place(expr))));
        }
        let span = self.place(expr);
        self.nested(span, |this| Ok(Expr { kind: this.kind(expr, groups, span)?, span }))
    }

    /// What a column of the result stands for. Its names are the input's: `-x AS x` does not read itself.
    pub fn result_column(&mut self, value: &Sql, groups: &mut Groups) -> Result<Expr> {
        let aliases = std::mem::take(&mut groups.aliases);
        let translated = self.expr(value, groups);
        groups.aliases = aliases;
        translated
    }

    /// Where an expression starts. Its whole span would take a walk over it, at every level.
    fn place(&self, mut expr: &Sql) -> Span {
        loop {
            expr = match expr {
                Sql::Identifier(_) | Sql::CompoundIdentifier(_) | Sql::Value(_) => return self.text.span(expr.span()),
                Sql::Function(function) => return self.text.span(function.name.span()),
                Sql::BinaryOp { left: inner, .. }
                | Sql::UnaryOp { expr: inner, .. }
                | Sql::Cast { expr: inner, .. }
                | Sql::Like { expr: inner, .. }
                | Sql::Nested(inner) => inner,
                _ => return self.text.whole(),
            };
        }
    }

    fn kind(&mut self, expr: &Sql, groups: &mut Groups, span: Span) -> Result<ExprKind> {
        let not = |negated: bool, kind| if negated { ExprKind::Not(Box::new(Expr { kind, span })) } else { kind };
        let literal = |literal| Expr { kind: ExprKind::Literal(literal), span };
        let mut boxed = |this: &mut Self, expr: &Sql| this.expr(expr, groups).map(Box::new);
        Ok(match expr {
            Sql::Identifier(name) => {
                match groups.aliases.iter().position(|(alias, value)| *alias == name.value && value != expr) {
                    Some(index) => {
                        let value = groups.aliases[index].1.clone();
                        self.result_column(&value, groups)?.kind
                    }
                    None => self.column(std::slice::from_ref(name), groups),
                }
            }
            Sql::CompoundIdentifier(parts) => self.column(parts, groups),
            Sql::Value(value) => self.literal(&value.value, span)?,
            Sql::TypedString(typed) if let Some(text) = typed.value.value.clone().into_string() => ExprKind::Cast {
                value: Box::new(literal(Literal::String(text))),
                to: type_name(&typed.data_type, span),
            },
            Sql::Nested(inner) | Sql::UnaryOp { op: UnaryOperator::Plus, expr: inner } => boxed(self, inner)?.kind,
            Sql::UnaryOp { op: UnaryOperator::Not, expr } => ExprKind::Not(boxed(self, expr)?),
            Sql::UnaryOp { op: UnaryOperator::Minus, expr } => match &**expr {
                Sql::Value(value) if let sql::Value::Number(digits, _) = &value.value => {
                    number(&format!("-{digits}"), span)?
                }
                _ => ExprKind::Negate(boxed(self, expr)?),
            },
            Sql::BinaryOp { op: op @ (Op::And | Op::Or), .. } => self.chain(expr, op, groups)?.kind,
            Sql::BinaryOp { left, op: Op::StringConcat, right } => {
                ExprKind::call("concat", vec![*boxed(self, left)?, *boxed(self, right)?], span)
            }
            Sql::BinaryOp { left, op, right } => {
                let op = operator(op).ok_or_else(|| unsupported(span, &format!("the operator {op}")))?;
                ExprKind::Binary { op, left: boxed(self, left)?, right: boxed(self, right)? }
            }
            Sql::IsNull(value) | Sql::IsUnknown(value) => ExprKind::call("isnull", vec![*boxed(self, value)?], span),
            Sql::IsNotNull(value) | Sql::IsNotUnknown(value) => {
                ExprKind::call("isnotnull", vec![*boxed(self, value)?], span)
            }
            Sql::IsTrue(value) | Sql::IsNotTrue(value) | Sql::IsFalse(value) | Sql::IsNotFalse(value) => {
                let value = not(matches!(expr, Sql::IsFalse(_) | Sql::IsNotFalse(_)), boxed(self, value)?.kind);
                let holds = ExprKind::call(
                    "if",
                    vec![Expr { kind: value, span }, literal(Literal::Bool(true)), literal(Literal::Bool(false))],
                    span,
                );
                not(matches!(expr, Sql::IsNotTrue(_) | Sql::IsNotFalse(_)), holds)
            }
            Sql::IsDistinctFrom(left, right) | Sql::IsNotDistinctFrom(left, right) => not(
                matches!(expr, Sql::IsDistinctFrom(..)),
                ExprKind::call("<=>", vec![*boxed(self, left)?, *boxed(self, right)?], span),
            ),
            Sql::InList { expr, list, negated } => {
                let value = boxed(self, expr)?;
                not(
                    *negated,
                    ExprKind::In {
                        value,
                        list: list.iter().map(|item| self.expr(item, groups)).collect::<Result<_>>()?,
                    },
                )
            }
            Sql::Between { expr, negated, low, high } => not(
                *negated,
                ExprKind::Between { value: boxed(self, expr)?, low: boxed(self, low)?, high: boxed(self, high)? },
            ),
            Sql::Like { negated, any: false, expr: text, pattern, escape_char }
            | Sql::ILike { negated, any: false, expr: text, pattern, escape_char } => {
                let mut pattern = *boxed(self, pattern)?;
                if let Some(escape) = escape_char.as_ref().and_then(|escape| escape.value.clone().into_string()) {
                    pattern = with_backslashes(pattern, &escape)?;
                }
                let exact_case = literal(Literal::Bool(matches!(expr, Sql::Like { .. })));
                not(*negated, ExprKind::call("like", vec![*boxed(self, text)?, pattern, exact_case], span))
            }
            Sql::RLike { negated, expr, pattern, .. } => {
                not(*negated, ExprKind::call("regexp_match", vec![*boxed(self, expr)?, *boxed(self, pattern)?], span))
            }
            Sql::Cast { kind: CastKind::Cast | CastKind::DoubleColon, expr, data_type, array: false, format: None } => {
                ExprKind::Cast { value: boxed(self, expr)?, to: type_name(data_type, span) }
            }
            Sql::Case { operand, conditions, else_result, .. } => {
                let arms = conditions.iter().map(|arm| {
                    let test = match operand {
                        Some(operand) => self.expr(
                            &Sql::BinaryOp {
                                left: operand.clone(),
                                op: Op::Eq,
                                right: Box::new(arm.condition.clone()),
                            },
                            groups,
                        ),
                        None => self.expr(&arm.condition, groups),
                    };
                    Ok((test?, self.expr(&arm.result, groups)?))
                });
                let arms = arms.collect::<Result<_>>()?;
                ExprKind::Case {
                    arms,
                    otherwise: else_result
                        .as_deref()
                        .map(|value| self.expr(value, groups).map(Box::new))
                        .transpose()?,
                }
            }
            Sql::Interval(interval) if interval.last_field.is_none() => self.interval(interval, groups, span)?,
            Sql::InSubquery { expr, subquery, negated } => {
                let values = if let Sql::Tuple(values) = &**expr { &values[..] } else { std::slice::from_ref(&**expr) };
                let values = values.iter().map(|value| self.expr(value, groups)).collect::<Result<_>>()?;
                not(*negated, ExprKind::InSubquery { values, query: Box::new(self.query(subquery)?) })
            }
            Sql::Exists { subquery, negated } => not(*negated, ExprKind::Exists(Box::new(self.query(subquery)?))),
            Sql::Subquery(query) => ExprKind::Subquery(Box::new(self.query(query)?)),
            _ => self.function(expr, groups, span)?,
        })
    }

    fn column(&self, parts: &[sql::Ident], groups: &mut Groups) -> ExprKind {
        let name = self.name(without_schema(parts));
        groups.ungrouped.get_or_insert(name.span);
        ExprKind::Field(name)
    }

    /// A chain of `AND` or `OR` as a balanced tree, so that its length is no depth.
    fn chain(&mut self, mut expr: &Sql, connective: &Op, groups: &mut Groups) -> Result<Expr> {
        let mut terms = Vec::new();
        while let Sql::BinaryOp { left, op, right } = expr
            && op == connective
        {
            terms.push(&**right);
            expr = left;
        }
        terms.push(expr);
        let mut terms = terms.into_iter().rev().map(|term| self.expr(term, groups)).collect::<Result<Vec<_>>>()?;
        let op = if *connective == Op::And { BinaryOp::And } else { BinaryOp::Or };
        while terms.len() > 1 {
            terms = op.join_pairs(terms);
        }
        Ok(terms.remove(0))
    }

    fn literal(&self, value: &sql::Value, span: Span) -> Result<ExprKind> {
        Ok(ExprKind::Literal(match value {
            sql::Value::Null => Literal::Null,
            sql::Value::Boolean(value) => Literal::Bool(*value),
            sql::Value::Number(digits, _) => return number(digits, span),
            sql::Value::Placeholder(mark) => {
                let number = mark.strip_prefix('$').and_then(|number| number.parse::<u16>().ok()?.checked_sub(1));
                return Ok(ExprKind::Parameter(
                    number.ok_or_else(|| Diagnostic::invalid(span, "write a parameter as ? or $1"))?.into(),
                ));
            }
            other => {
                Literal::String(other.clone().into_string().ok_or_else(|| unsupported(span, "this kind of literal"))?)
            }
        }))
    }

    /// `INTERVAL 3 DAY`, `INTERVAL '3' DAY` or `INTERVAL '3 days'`.
    fn interval(&mut self, interval: &sql::Interval, groups: &mut Groups, span: Span) -> Result<ExprKind> {
        let mut value = self.expr(&interval.value, groups)?;
        let mut unit = interval.leading_field.as_ref().map(ToString::to_string);
        if let ExprKind::Literal(Literal::String(text)) = &value.kind {
            let (count, written_unit) = text.trim().split_once(' ').unwrap_or((text, ""));
            unit.get_or_insert_with(|| written_unit.to_owned());
            value.kind = number(count, span)?;
        }
        let unit = unit.and_then(|unit| TimeUnit::from_suffix(&unit.trim().to_lowercase()));
        Ok(ExprKind::Interval {
            value: Box::new(value),
            unit: unit.ok_or_else(|| Diagnostic::invalid(span, "an interval takes one number and one unit"))?,
        })
    }
}

pub fn field(name: Name) -> Expr {
    Expr { span: name.span, kind: ExprKind::Field(name) }
}

/// A column's name from its table's on, if a catalog or schema stands before that.
pub fn without_schema(parts: &[sql::Ident]) -> &[sql::Ident] {
    let schema = parts.iter().take(2).position(|part| part.value == SCHEMA).filter(|schema| parts.len() > schema + 2);
    &parts[schema.map_or(0, |schema| schema + 1)..]
}

fn path(expr: &Sql) -> Option<Vec<&str>> {
    match expr {
        Sql::Identifier(name) => Some(vec![&name.value]),
        Sql::CompoundIdentifier(parts) if !parts.is_empty() => {
            Some(without_schema(parts).iter().map(|part| part.value.as_str()).collect())
        }
        _ => None,
    }
}

fn number(digits: &str, span: Span) -> Result<ExprKind> {
    let double = digits.parse::<f64>().ok().filter(|double| double.is_finite());
    let double =
        double.ok_or_else(|| Diagnostic::invalid(span, format!("`{digits}` is not a number that can be held")))?;
    Ok(ExprKind::Literal(match digits.parse() {
        Ok(integer) => Literal::Integer(integer),
        Err(_) if digits.contains(['e', 'E']) => Literal::Double(double),
        Err(_) => Literal::Decimal(digits.to_owned()),
    }))
}

fn operator(op: &Op) -> Option<BinaryOp> {
    Some(match op {
        Op::Plus => BinaryOp::Add,
        Op::Minus => BinaryOp::Subtract,
        Op::Multiply => BinaryOp::Multiply,
        Op::Divide => BinaryOp::Divide,
        Op::Modulo => BinaryOp::Modulo,
        Op::Eq => BinaryOp::Equal,
        Op::NotEq => BinaryOp::NotEqual,
        Op::Lt => BinaryOp::Less,
        Op::LtEq => BinaryOp::LessOrEqual,
        Op::Gt => BinaryOp::Greater,
        Op::GtEq => BinaryOp::GreaterOrEqual,
        Op::Xor => BinaryOp::Xor,
        _ => return None,
    })
}

/// PPL's name for a SQL type. Lengths and precisions are not kept.
fn type_name(ty: &sql::DataType, span: Span) -> Name {
    let written = ty.to_string().to_lowercase();
    let name = match written.split(['(', ' ']).next().unwrap_or_default() {
        "varchar" | "nvarchar" | "char" | "character" | "text" => "string",
        "real" | "float" | "float4" | "float8" | "decimal" | "numeric" => "double",
        "int8" | "signed" => "bigint",
        "int4" => "int",
        "bool" => "boolean",
        "timestamptz" => "timestamp",
        other => other,
    };
    Name::new(name, span)
}

/// PPL's `like` always escapes with a backslash.
fn with_backslashes(pattern: Expr, escape: &str) -> Result<Expr> {
    let ExprKind::Literal(Literal::String(text)) = &pattern.kind else {
        return if escape == "\\" {
            Ok(pattern)
        } else {
            Err(unsupported(pattern.span, "ESCAPE with a computed pattern"))
        };
    };
    let (mut rewritten, mut characters) = (String::new(), text.chars());
    while let Some(character) = characters.next() {
        match character {
            _ if escape.starts_with(character) => rewritten.extend(['\\'].into_iter().chain(characters.next())),
            '\\' => rewritten.push_str(r"\\"),
            other => rewritten.push(other),
        }
    }
    Ok(Expr { kind: ExprKind::Literal(Literal::String(rewritten)), span: pattern.span })
}
