//! Operators and operands, by precedence climbing.

use super::Parser;
use super::literal::{to_float, unknown_unit};
use super::name::Shape;
use crate::ast::{BinaryOp, Expr, ExprKind, Literal, TimeUnit};
use crate::{Diagnostic, Name, Result, Span};

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Any,
    Or,
    Xor,
    And,
    Comparison,
    Sum,
    Product,
}

#[derive(Clone, Copy)]
enum Infix {
    Logical(BinaryOp),
    Binary(BinaryOp),
    /// An operator that is a function by this name.
    Function(&'static str),
    In,
    Between,
    Is,
}

const LOGICAL: [(&str, (BinaryOp, Level)); 3] =
    [("or", (BinaryOp::Or, Level::Or)), ("xor", (BinaryOp::Xor, Level::Xor)), ("and", (BinaryOp::And, Level::And))];

/// These may follow `not`, but for `is`, which it follows.
const PREDICATES: [(&str, Infix); 7] = [
    ("like", Infix::Function("like")),
    ("ilike", Infix::Function("ilike")),
    ("contains", Infix::Function("contains")),
    ("regexp", Infix::Function("regexp_match")),
    ("in", Infix::In),
    ("between", Infix::Between),
    ("is", Infix::Is),
];

/// Longer symbols come before those that they start with.
const COMPARISONS: [(&str, BinaryOp); 8] = [
    ("==", BinaryOp::Equal),
    ("=", BinaryOp::Equal),
    ("!=", BinaryOp::NotEqual),
    ("<>", BinaryOp::NotEqual),
    ("<=", BinaryOp::LessOrEqual),
    ("<", BinaryOp::Less),
    (">=", BinaryOp::GreaterOrEqual),
    (">", BinaryOp::Greater),
];

const ARITHMETIC: [(BinaryOp, Level); 5] = [
    (BinaryOp::Add, Level::Sum),
    (BinaryOp::Subtract, Level::Sum),
    (BinaryOp::Multiply, Level::Product),
    (BinaryOp::Divide, Level::Product),
    (BinaryOp::Modulo, Level::Product),
];

const CONSTANTS: [(&str, Option<bool>); 3] = [("true", Some(true)), ("false", Some(false)), ("null", None)];

type Wrap = fn(String) -> Literal;
const TYPED_LITERALS: [(&str, Wrap); 3] =
    [("date", Literal::Date), ("time", Literal::Time), ("timestamp", Literal::Timestamp)];

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> Result<Expr> {
        self.expr_above(Level::Any)
    }

    /// Arithmetic only, for places where `in` or `and` may follow with another meaning.
    pub(super) fn value(&mut self) -> Result<Expr> {
        self.expr_above(Level::Comparison)
    }

    /// An expression whose operators all bind tighter than `floor`.
    fn expr_above(&mut self, floor: Level) -> Result<Expr> {
        let outer = std::mem::replace(&mut self.deepest, self.depth);
        let mut left = self.operand()?;
        while let Some((infix, level, negated)) = self.attempt(|p| p.infix().filter(|(_, level, _)| *level > floor)) {
            let start = left.span.start;
            let kind = self.operation(left, infix, level)?;
            left = self.expr_since(start, kind);
            if negated {
                left = self.expr_since(start, ExprKind::Not(Box::new(left)));
            }
            self.reach(self.deepest + 1 + usize::from(negated))?;
        }
        self.deepest = self.deepest.max(outer);
        Ok(left)
    }

    pub(super) fn expr_since(&self, start: usize, kind: ExprKind) -> Expr {
        Expr { kind, span: self.since(start) }
    }

    /// The next operator, its level, and whether `not` stands before it.
    fn infix(&mut self) -> Option<(Infix, Level, bool)> {
        if let Some((op, level)) = self.eat_choice(&LOGICAL) {
            return Some((Infix::Logical(op), level, false));
        }
        if let Some(op) = self.eat_comparison() {
            return Some((Infix::Binary(op), Level::Comparison, false));
        }
        if let Some((op, level)) = ARITHMETIC.into_iter().find(|(op, _)| !self.at("/*") && self.eat(op.symbol())) {
            return Some((Infix::Binary(op), level, false));
        }
        let negated = self.eat_keyword("not");
        Some((self.eat_choice(&PREDICATES)?, Level::Comparison, negated))
    }

    pub(super) fn eat_comparison(&mut self) -> Option<BinaryOp> {
        COMPARISONS.into_iter().find(|(symbol, _)| self.eat(symbol)).map(|(_, op)| op)
    }

    /// Parses what follows an operator.
    fn operation(&mut self, left: Expr, infix: Infix, level: Level) -> Result<ExprKind> {
        let operator = Span::new(left.span.end, self.end);
        match infix {
            Infix::Logical(op) => self.chain(left, op, level),
            Infix::Binary(op) => {
                let start = left.span.start;
                let comparison = ExprKind::binary(op, left, self.expr_above(level)?);
                let differs = tests_flag(&comparison, BinaryOp::NotEqual);
                Ok(if differs { or_else(self.expr_since(start, comparison), true) } else { comparison })
            }
            Infix::Function(name) => self.value().map(|right| ExprKind::call(name, vec![left, right], operator)),
            Infix::In => self.membership(left),
            Infix::Between => self.between(left),
            Infix::Is => {
                let name = if self.eat_keyword("not") { "isnotnull" } else { "isnull" };
                self.expect_keyword("null").map(|()| ExprKind::call(name, vec![left], operator))
            }
        }
    }

    /// `a or b or …` is joined in pairs, round by round, so that thousands of terms make a shallow tree.
    fn chain(&mut self, first: Expr, op: BinaryOp, level: Level) -> Result<ExprKind> {
        let mut operands = vec![first, self.expr_above(level)?];
        while self.eat_keyword(op.symbol()) {
            operands.push(self.expr_above(level)?);
        }
        loop {
            match <[Expr; 2]>::try_from(operands) {
                Ok([left, right]) => return Ok(ExprKind::binary(op, left, right)),
                Err(more) => operands = op.join_pairs(more),
            }
            self.reach(self.deepest + 1)?;
        }
    }

    fn membership(&mut self, value: Expr) -> Result<ExprKind> {
        if self.at("[") {
            return self.in_subquery(vec![value]);
        }
        let list = self.parenthesized(|p| p.nested(|p| p.list(Self::expr)))?;
        Ok(ExprKind::In { value: Box::new(value), list })
    }

    fn in_subquery(&mut self, values: Vec<Expr>) -> Result<ExprKind> {
        Ok(ExprKind::InSubquery { values, query: Box::new(self.subsearch()?) })
    }

    fn between(&mut self, value: Expr) -> Result<ExprKind> {
        let low = Box::new(self.value()?);
        self.expect_keyword("and")?;
        Ok(ExprKind::Between { value: Box::new(value), low, high: Box::new(self.value()?) })
    }

    fn operand(&mut self) -> Result<Expr> {
        let start = self.start;
        let kind = match self.constant()? {
            Some(constant) => Ok(constant),
            None if self.at("[") => self.subsearch().map(|query| ExprKind::Subquery(Box::new(query))),
            None => match self.compound() {
                Some(rule) => self.nested(rule),
                None => self.field_operand(),
            },
        };
        Ok(self.expr_since(start, kind?))
    }

    /// The rule for the operand that is next, if it has others within it.
    fn compound(&mut self) -> Option<fn(&mut Self) -> Result<ExprKind>> {
        Some(if self.at_lambda() {
            Self::lambda
        } else if self.at("(") {
            Self::group
        } else if self.eat_keyword("not") {
            |p| p.expr_above(Level::And).map(negation)
        } else if self.eat("-") {
            |p| p.operand().map(|value| ExprKind::Negate(Box::new(value)))
        } else if self.eat("+") {
            |p| p.operand().map(|value| value.kind)
        } else if self.attempt(|p| (p.eat_keyword("exists") && p.at("[")).then_some(())).is_some() {
            |p| p.subsearch().map(|query| ExprKind::Exists(Box::new(query)))
        } else if self.attempt(|p| (p.eat_keyword("interval") && p.at_interval_value()).then_some(())).is_some() {
            Self::interval
        } else if self.at_call() {
            Self::call
        } else {
            return None;
        })
    }

    /// A literal or a parameter, if one is next.
    pub(super) fn constant(&mut self) -> Result<Option<ExprKind>> {
        if self.eat("?") {
            self.parameters += 1;
            return Ok(Some(ExprKind::Parameter(self.parameters - 1)));
        }
        Ok(self.literal()?.map(ExprKind::Literal))
    }

    pub(super) fn literal(&mut self) -> Result<Option<Literal>> {
        let start = self.start;
        Ok(if self.at_string() {
            Some(Literal::String(self.string()?.value))
        } else if let Some(number) = self.eat_number() {
            let limit = if matches!(number, Literal::Float(_)) { f64::from(f32::MAX) } else { f64::MAX };
            if to_float(&number).is_some_and(|float| float.abs() > limit) {
                return Err(Diagnostic::invalid(self.since(start), "this number is too large"));
            }
            Some(number)
        } else if let Some(wrap) = self.attempt(|p| p.eat_choice(&TYPED_LITERALS).filter(|_| p.at_string())) {
            Some(wrap(self.string()?.value))
        } else {
            self.eat_choice(&CONSTANTS).map(|constant| constant.map_or(Literal::Null, Literal::Bool))
        })
    }

    fn field_operand(&mut self) -> Result<ExprKind> {
        if self.at_any(&["and", "or", "xor", "by"]) {
            return Err(self.expected("an expression").with_help("a field with this name needs backticks"));
        }
        let start = self.start;
        if !self.eat("<<") {
            return self.name(Shape::Operand, "an expression").map(ExprKind::Field);
        }
        let placeholder = self.name(Shape::Operand, "a placeholder's name")?;
        self.expect(">>")?;
        Ok(ExprKind::Field(Name::new(format!("<<{placeholder}>>"), self.since(start))))
    }

    /// `(a)`, or `(a, b) in [..]`
    fn group(&mut self) -> Result<ExprKind> {
        let start = self.start;
        let values = match <[Expr; 1]>::try_from(self.parenthesized(|p| p.list(Self::expr))?) {
            Ok([only]) => return Ok(only.kind),
            Err(values) => values,
        };
        let negated = self.eat_keyword("not");
        self.expect_keyword("in")?;
        let kind = self.in_subquery(values)?;
        Ok(if negated { ExprKind::Not(Box::new(self.expr_since(start, kind))) } else { kind })
    }

    fn at_lambda(&mut self) -> bool {
        self.peek(|p| {
            let listed = p.eat("(");
            while p.skip_name(Shape::Operand) {
                if !(listed && p.eat(",")) {
                    return (!listed || p.eat(")")) && p.at("->");
                }
            }
            false
        })
    }

    fn lambda(&mut self) -> Result<ExprKind> {
        let param = |p: &mut Self| p.name(Shape::Operand, "a parameter");
        let params = if self.at("(") { self.parenthesized(|p| p.list(param))? } else { vec![param(self)?] };
        self.expect("->")?;
        Ok(ExprKind::Lambda { params, body: Box::new(self.expr()?) })
    }

    /// Tells `interval -1 day` from a field named `interval`, as in `interval - 1` or `interval and x`.
    fn at_interval_value(&mut self) -> bool {
        self.peek(|p| {
            if p.eat("-") || p.eat("+") {
                let attached = p.start == p.end && (p.at("(") || p.at_call());
                let simple = p.eat_number().is_some() || p.skip_name(Shape::Operand);
                return attached || (simple && TimeUnit::from_suffix(p.word()).is_some());
            }
            let goes_on = p.peek(Self::infix).is_some() || p.at_any(&["as", "by", "else"]);
            p.rest().starts_with(['(', '?', '\'', '"']) || p.at("<<") || (p.at_name(Shape::Operand) && !goes_on)
        })
    }

    fn interval(&mut self) -> Result<ExprKind> {
        let value = Box::new(self.value()?);
        let Name { text, span } = self.name(Shape::Operand, "a unit of time such as `day`")?;
        match TimeUnit::from_suffix(&text) {
            Some(unit) => Ok(ExprKind::Interval { value, unit }),
            None if text.split('_').all(|part| TimeUnit::from_suffix(part).is_some()) => {
                Err(Diagnostic::unsupported(span, "an interval has one unit").with_help("add two intervals in turn"))
            }
            None => Err(unknown_unit(&text, span)),
        }
    }
}

/// Whether this compares a field with `true` or `false`. In PPL a null field differs from both.
fn tests_flag(kind: &ExprKind, wanted: BinaryOp) -> bool {
    let ExprKind::Binary { op, left, right } = kind else { return false };
    *op == wanted
        && matches!(
            (&left.kind, &right.kind),
            (ExprKind::Field(_), ExprKind::Literal(Literal::Bool(_)))
                | (ExprKind::Literal(Literal::Bool(_)), ExprKind::Field(_))
        )
}

fn or_else(test: Expr, if_null: bool) -> ExprKind {
    let span = test.span;
    ExprKind::call("ifnull", vec![test, Expr { kind: ExprKind::Literal(Literal::Bool(if_null)), span }], span)
}

fn negation(test: Expr) -> ExprKind {
    let (span, equals) = (test.span, tests_flag(&test.kind, BinaryOp::Equal));
    ExprKind::Not(Box::new(if equals { Expr { kind: or_else(test, false), span } } else { test }))
}
