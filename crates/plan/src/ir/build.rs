//! Short ways to write expressions. None of them casts.

use leeway_values::{Type, Value};

use super::{CastRule, Column, Comparison, Expr, ExprKind, SortKey};

impl Expr {
    pub fn literal(value: Value) -> Expr {
        let ty = match value {
            Value::Null => Type::Null,
            Value::Boolean(_) => Type::Boolean,
            Value::Integer(integer) if i32::try_from(integer).is_ok() => Type::Int,
            Value::Integer(_) => Type::BigInt,
            Value::Double(_) => Type::Double,
            Value::String(_) => Type::String,
            Value::Date(_) => Type::Date,
            Value::Time(_) => Type::Time,
            Value::Timestamp(_) => Type::Timestamp,
        };
        Expr::new(ExprKind::Literal(value), ty)
    }

    pub fn null(ty: Type) -> Expr {
        Expr::new(ExprKind::Literal(Value::Null), ty)
    }

    pub fn boolean(value: bool) -> Expr {
        Expr::literal(Value::Boolean(value))
    }

    pub fn integer(value: i64) -> Expr {
        Expr::new(ExprKind::Literal(Value::Integer(value)), Type::BigInt)
    }

    pub fn string(value: impl Into<String>) -> Expr {
        Expr::literal(Value::String(value.into()))
    }

    /// A call that cannot fail.
    pub fn call(function: &str, args: Vec<Expr>, ty: Type) -> Expr {
        Expr::new(ExprKind::Call { function: function.to_owned(), args, blame: None }, ty)
    }

    /// Arithmetic on whole numbers that cannot overflow.
    pub fn whole(operator: &str, left: Expr, right: Expr) -> Expr {
        Expr::call(operator, vec![left, right], Type::BigInt)
    }

    /// A date, time or timestamp as microseconds.
    pub fn micros(self) -> Expr {
        Expr::call("time_to_micros", vec![self], Type::BigInt)
    }

    /// A struct of these members, in order.
    pub fn structure(members: impl IntoIterator<Item = (String, Expr)>) -> Expr {
        let (types, values): (Vec<_>, Vec<_>) =
            members.into_iter().map(|(name, value)| ((name, value.ty.clone()), value)).unzip();
        Expr::new(ExprKind::Struct(values), Type::Struct(types.into()))
    }

    pub fn member(self, index: usize, ty: Type) -> Expr {
        Expr::new(ExprKind::Member { value: Box::new(self), index }, ty)
    }

    /// A lambda with this body.
    pub fn lambda(self, parameters: Vec<Column>) -> Expr {
        let ty = self.ty.clone();
        Expr::new(ExprKind::Lambda { parameters, body: Box::new(self) }, ty)
    }

    /// A cast that blames nobody: what does not fit is null.
    pub fn cast(self, ty: Type, rule: CastRule) -> Expr {
        if self.ty == ty {
            self
        } else if self.ty == Type::Null {
            Expr::null(ty)
        } else {
            Expr::new(ExprKind::Cast { value: Box::new(self), rule, blame: None }, ty)
        }
    }

    /// The text that a client would be sent.
    pub fn text(self) -> Expr {
        self.cast(Type::String, CastRule::Text)
    }

    pub fn compare(self, op: Comparison, right: Expr) -> Expr {
        Expr::new(ExprKind::Compare { op, left: Box::new(self), right: Box::new(right) }, Type::Boolean)
    }

    pub fn is_in(self, list: Vec<Expr>) -> Expr {
        Expr::new(ExprKind::In { value: Box::new(self), list }, Type::Boolean)
    }

    pub fn is_null(self) -> Expr {
        Expr::new(ExprKind::IsNull(Box::new(self)), Type::Boolean)
    }

    pub fn is_not_null(self) -> Expr {
        !self.is_null()
    }

    /// The conjunction of the terms, flattened. True if there are none.
    pub fn all(terms: impl IntoIterator<Item = Expr>) -> Expr {
        let terms = terms.into_iter().flat_map(|term| match term.kind {
            ExprKind::And(inner) => inner,
            _ => vec![term],
        });
        Expr::connect(terms.collect(), ExprKind::And, true)
    }

    /// The disjunction of the terms, flattened. False if there are none.
    pub fn any(terms: impl IntoIterator<Item = Expr>) -> Expr {
        let terms = terms.into_iter().flat_map(|term| match term.kind {
            ExprKind::Or(inner) => inner,
            _ => vec![term],
        });
        Expr::connect(terms.collect(), ExprKind::Or, false)
    }

    fn connect(mut terms: Vec<Expr>, connective: fn(Vec<Expr>) -> ExprKind, empty: bool) -> Expr {
        match terms.len() {
            0 => Expr::boolean(empty),
            1 => terms.remove(0),
            _ => Expr::new(connective(terms), Type::Boolean),
        }
    }

    /// It has the type of `otherwise`.
    pub fn case(arms: Vec<(Expr, Expr)>, otherwise: Expr) -> Expr {
        if arms.is_empty() {
            return otherwise;
        }
        let ty = otherwise.ty.clone();
        Expr::new(ExprKind::Case { arms, otherwise: Box::new(otherwise) }, ty)
    }

    /// This value where `test` holds, and null elsewhere.
    pub fn when(self, test: Expr) -> Expr {
        let otherwise = Expr::null(self.ty.clone());
        Expr::case(vec![(test, self)], otherwise)
    }

    /// This value, or `fallback` where it is null.
    pub fn or_else(self, fallback: Expr) -> Expr {
        let ty = self.ty.wider(&fallback.ty).unwrap_or_else(|| self.ty.clone());
        Expr::new(ExprKind::Coalesce(vec![self, fallback]), ty)
    }
}

impl std::ops::Not for Expr {
    type Output = Expr;

    fn not(self) -> Expr {
        Expr::new(ExprKind::Not(Box::new(self)), Type::Boolean)
    }
}

impl SortKey {
    /// In PPL, null is the smallest value.
    pub fn new(value: Expr, descending: bool) -> SortKey {
        SortKey { value, descending, nulls_first: !descending }
    }

    pub fn reversed(&self) -> SortKey {
        SortKey { value: self.value.clone(), descending: !self.descending, nulls_first: !self.nulls_first }
    }
}
