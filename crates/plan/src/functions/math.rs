use super::Parameter::{Double, Integer, Number, Same, String};
use super::{Function, Returns, Signature};

const OPERATOR: &[Signature] = &[Signature::new(&[Number, Number], Returns::Widest).fallible()];
const SAME_TYPE: &[Signature] = &[Signature::new(&[Number], Returns::First)];
const OF_ONE: &[Signature] = &[Signature::new(&[Double], Returns::Double)];
const UNBOUNDED: &[Signature] = &[Signature::new(&[Double], Returns::Double).fallible()];
const CONSTANT: &[Signature] = &[Signature::new(&[], Returns::Double)];
const EXTREME: &[Signature] = &[Signature::new(&[Same], Returns::First).repeated(1)];

pub const FUNCTIONS: &[Function] = &[
    Function { names: &["add"], signatures: OPERATOR, summary: "`x + y`.", example: ("add(2, 5)", "7") },
    Function { names: &["subtract"], signatures: OPERATOR, summary: "`x - y`.", example: ("subtract(2, 5)", "-3") },
    Function { names: &["multiply"], signatures: OPERATOR, summary: "`x * y`.", example: ("multiply(2, 5)", "10") },
    Function {
        names: &["divide"],
        signatures: OPERATOR,
        summary: "`x / y`, without the fraction if both are whole. Null if `y` is zero.",
        example: ("divide(7, 2)", "3"),
    },
    Function {
        names: &["mod", "modulus"],
        signatures: OPERATOR,
        summary: "`x % y`, with the sign of `x`. Null if `y` is zero.",
        example: ("mod(-7, 3)", "-1"),
    },
    Function {
        names: &["sum"],
        signatures: &[Signature::new(&[Number], Returns::Widest).repeated(1).fallible()],
        summary: "The total of its arguments, within one row.",
        example: ("sum(4, 5, 6)", "15"),
    },
    Function {
        names: &["avg"],
        signatures: &[Signature::new(&[Double], Returns::Double).repeated(1).fallible()],
        summary: "The mean of its arguments, within one row.",
        example: ("avg(4, 5)", "4.5"),
    },
    Function {
        names: &["min"],
        signatures: EXTREME,
        summary: "The least of its arguments that is not null. Numbers come before text.",
        example: ("min(12, 'a', 9)", "9"),
    },
    Function {
        names: &["max"],
        signatures: EXTREME,
        summary: "The greatest of its arguments that is not null. Text comes after numbers.",
        example: ("max(12, null, 9)", "12"),
    },
    Function {
        names: &["abs"],
        signatures: &[Signature::new(&[Number], Returns::First).fallible()],
        summary: "The number without its sign.",
        example: ("abs(-4)", "4"),
    },
    Function {
        names: &["sign", "signum"],
        signatures: SAME_TYPE,
        summary: "-1, 0 or 1, as the number is below, at or above zero.",
        example: ("sign(-4)", "-1"),
    },
    Function {
        names: &["ceil", "ceiling"],
        signatures: SAME_TYPE,
        summary: "The nearest whole number that is not less.",
        example: ("ceil(4.2)", "5.0"),
    },
    Function {
        names: &["floor"],
        signatures: SAME_TYPE,
        summary: "The nearest whole number that is not greater.",
        example: ("floor(-4.2)", "-5.0"),
    },
    Function {
        names: &["round"],
        signatures: &[Signature::new(&[Number, Integer], Returns::First).optional(1).fallible()],
        summary: "Rounds to so many decimal places, by default none. A half goes away from zero.",
        example: ("round(2.675, 2)", "2.68"),
    },
    Function {
        names: &["truncate"],
        signatures: &[Signature::new(&[Number, Integer], Returns::First).optional(1)],
        summary: "Drops the digits past so many decimal places, by default all.",
        example: ("truncate(0.299, 2)", "0.29"),
    },
    Function {
        names: &["rint"],
        signatures: OF_ONE,
        summary: "The nearest whole number. A half goes to the even one.",
        example: ("rint(2.5)", "2.0"),
    },
    Function {
        names: &["sqrt"],
        signatures: OF_ONE,
        summary: "The square root. Null for a negative number.",
        example: ("sqrt(6.25)", "2.5"),
    },
    Function { names: &["cbrt"], signatures: OF_ONE, summary: "The cube root.", example: ("cbrt(-64)", "-4.0") },
    Function {
        names: &["pow", "power"],
        signatures: &[Signature::new(&[Double, Double], Returns::Double).fallible()],
        summary: "The first number raised to the second. Null where that is undefined.",
        example: ("pow(2, 10)", "1024.0"),
    },
    Function { names: &["exp"], signatures: UNBOUNDED, summary: "e raised to the number.", example: ("exp(0)", "1.0") },
    Function {
        names: &["expm1"],
        signatures: UNBOUNDED,
        summary: "`exp(x) - 1`, precise near zero.",
        example: ("expm1(0)", "0.0"),
    },
    Function {
        names: &["ln"],
        signatures: OF_ONE,
        summary: "The natural logarithm. Like every logarithm, it is null unless the number is positive.",
        example: ("ln(e())", "1.0"),
    },
    Function {
        names: &["log"],
        signatures: &[Signature::new(&[Double, Double], Returns::Double).optional(1)],
        summary: "`log(x)` is the natural logarithm, and `log(base, x)` that in another base.",
        example: ("log(4, 16)", "2.0"),
    },
    Function {
        names: &["log2"],
        signatures: OF_ONE,
        summary: "The logarithm in base 2.",
        example: ("log2(1024)", "10.0"),
    },
    Function {
        names: &["log10"],
        signatures: OF_ONE,
        summary: "The logarithm in base 10.",
        example: ("log10(1000)", "3.0"),
    },
    Function {
        names: &["e"],
        signatures: CONSTANT,
        summary: "The base of the natural logarithm.",
        example: ("e()", "2.718281828459045"),
    },
    Function {
        names: &["pi"],
        signatures: CONSTANT,
        summary: "Half a turn, in radians.",
        example: ("pi()", "3.141592653589793"),
    },
    Function {
        names: &["rand"],
        signatures: &[Signature::new(&[Integer], Returns::Double).optional(1)],
        summary: "A random number from 0 up to 1. One seed always gives the same number.",
        example: ("rand(3)", "0.34346429521113886"),
    },
    Function {
        names: &["conv"],
        signatures: &[Signature::new(&[String, Integer, Integer], Returns::String).fallible()],
        summary: "Rewrites a whole number from one base to another, each from 2 to 36.",
        example: ("conv('ff', 16, 2)", "11111111"),
    },
    Function {
        names: &["sin"],
        signatures: OF_ONE,
        summary: "The sine of an angle in radians.",
        example: ("sin(pi() / 2)", "1.0"),
    },
    Function {
        names: &["cos"],
        signatures: OF_ONE,
        summary: "The cosine of an angle in radians.",
        example: ("cos(pi())", "-1.0"),
    },
    Function {
        names: &["tan"],
        signatures: OF_ONE,
        summary: "The tangent of an angle in radians.",
        example: ("round(tan(1), 3)", "1.557"),
    },
    Function {
        names: &["cot"],
        signatures: UNBOUNDED,
        summary: "The cotangent of an angle in radians. It fails at zero.",
        example: ("round(cot(2), 3)", "-0.458"),
    },
    Function {
        names: &["asin"],
        signatures: OF_ONE,
        summary: "The angle with this sine. Null outside -1 to 1.",
        example: ("degrees(asin(1))", "90.0"),
    },
    Function {
        names: &["acos"],
        signatures: OF_ONE,
        summary: "The angle with this cosine. Null outside -1 to 1.",
        example: ("acos(1)", "0.0"),
    },
    Function {
        names: &["atan"],
        signatures: &[Signature::new(&[Double, Double], Returns::Double).optional(1)],
        summary: "The angle with this tangent. With two arguments it is `atan2`.",
        example: ("degrees(atan(1))", "45.0"),
    },
    Function {
        names: &["atan2"],
        signatures: &[Signature::new(&[Double, Double], Returns::Double)],
        summary: "`atan2(y, x)` is the angle of the point (x, y).",
        example: ("degrees(atan2(1, -1))", "135.0"),
    },
    Function {
        names: &["sinh"],
        signatures: UNBOUNDED,
        summary: "The hyperbolic sine.",
        example: ("round(sinh(1), 3)", "1.175"),
    },
    Function {
        names: &["cosh"],
        signatures: UNBOUNDED,
        summary: "The hyperbolic cosine.",
        example: ("cosh(0)", "1.0"),
    },
    Function {
        names: &["degrees"],
        signatures: OF_ONE,
        summary: "From radians to degrees.",
        example: ("degrees(pi())", "180.0"),
    },
    Function {
        names: &["radians"],
        signatures: OF_ONE,
        summary: "From degrees to radians.",
        example: ("radians(180)", "3.141592653589793"),
    },
];
