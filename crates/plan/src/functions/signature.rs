use leeway_values::Type;

use crate::ir::Expr;

#[derive(Debug)]
pub struct Function {
    /// The first names it in the IR and among the kernels; the rest are aliases.
    pub names: &'static [&'static str],
    /// The first that needs the fewest casts is chosen.
    pub signatures: &'static [Signature],
    pub summary: &'static str,
    /// An expression that reads no field, and the text of its value.
    pub example: (&'static str, &'static str),
}

#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub parameters: &'static [Parameter],
    /// How many of the last parameters may be left out.
    pub optional: usize,
    /// How many of the last parameters may be repeated, as a group.
    pub repeated: usize,
    pub returns: Returns,
    /// The kernel may give up on a row, by overflow for one. That is treated as a failed cast.
    pub fallible: bool,
}

/// What a parameter needs. The analyzer casts each argument to fit, so a kernel never meets the drift rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    Boolean,
    Integer,
    Double,
    /// A whole number or a double. If any `Number` of a call is a double, all are.
    Number,
    String,
    /// A string that must be a literal: a unit or a flag.
    Word,
    /// A Java regular expression; a literal one is checked at once.
    Pattern,
    Date,
    Time,
    /// A date is read as its midnight, and a time as today's.
    Timestamp,
    Ip,
    /// `INTERVAL n unit`, passed on as two arguments: the integer and the unit's upper-case name.
    Interval,
    /// An array of any type; a scalar is one element.
    Array,
    Strings,
    /// Any value. All the `Same` arguments of a call are cast to one type.
    Same,
    /// Any value, as `any`.
    Json,
}

#[derive(Clone, Copy, Debug)]
pub enum Returns {
    Boolean,
    Int,
    BigInt,
    Double,
    String,
    Date,
    Time,
    Timestamp,
    Strings,
    /// The type of the first argument, once cast.
    First,
    /// `bigint` if the first argument is whole, else `double`.
    Widest,
    /// From the cast arguments, some of which may be literals. An error is a message for the user.
    Computed(fn(&[Expr]) -> Result<Type, String>),
}

impl Signature {
    pub const fn new(parameters: &'static [Parameter], returns: Returns) -> Signature {
        Signature { parameters, optional: 0, repeated: 0, returns, fallible: false }
    }

    pub const fn optional(self, optional: usize) -> Signature {
        Signature { optional, ..self }
    }

    pub const fn repeated(self, repeated: usize) -> Signature {
        Signature { repeated, ..self }
    }

    pub const fn fallible(self) -> Signature {
        Signature { fallible: true, ..self }
    }

    /// The parameter of each of `count` arguments, if the signature takes that many.
    pub fn parameters_for(&self, count: usize) -> Option<Vec<Parameter>> {
        let listed = self.parameters.len();
        let fits = match count.checked_sub(listed) {
            Some(extra) => extra.is_multiple_of(self.repeated),
            None => listed - count <= self.optional,
        };
        let group = &self.parameters[listed - self.repeated..];
        fits.then(|| self.parameters.iter().chain(group.iter().cycle()).take(count).copied().collect())
    }
}

impl Returns {
    pub fn resolve(self, args: &[Expr]) -> Result<Type, String> {
        Ok(match self {
            Returns::Boolean => Type::Boolean,
            Returns::Int => Type::Int,
            Returns::BigInt => Type::BigInt,
            Returns::Double => Type::Double,
            Returns::String => Type::String,
            Returns::Date => Type::Date,
            Returns::Time => Type::Time,
            Returns::Timestamp => Type::Timestamp,
            Returns::Strings => Type::array(Type::String),
            Returns::First => args.first().map_or(Type::Null, |first| first.ty.clone()),
            Returns::Widest if args.first().is_some_and(|first| first.ty.is_whole()) => Type::BigInt,
            Returns::Widest => Type::Double,
            Returns::Computed(compute) => return compute(args),
        })
    }
}
