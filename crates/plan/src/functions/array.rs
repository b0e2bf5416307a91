use leeway_values::Type;

use super::Parameter::{Array, Integer, Pattern, Same, String, Strings};
use super::{Function, Returns, Signature};
use crate::analyze::common_type;
use crate::ir::Expr;

pub const FUNCTIONS: &[Function] = &[
    Function {
        names: &["array"],
        signatures: &[Signature::new(&[Same], Returns::Computed(array_of)).optional(1).repeated(1)],
        summary: "An array of its arguments, cast to one type.",
        example: ("array(1, 2.5)", "[1.0, 2.5]"),
    },
    Function {
        names: &["array_length"],
        signatures: &[Signature::new(&[Array], Returns::Int)],
        summary: "The number of elements.",
        example: ("array_length(array(4, 5))", "2"),
    },
    Function {
        names: &["split"],
        signatures: &[Signature::new(&[String, String], Returns::Strings)],
        summary: "The parts of a text between delimiters. An empty delimiter gives the characters.",
        example: ("split('a,,b', ',')", r#"["a", "", "b"]"#),
    },
    Function {
        names: &["mvappend"],
        signatures: &[Signature::new(&[Array], Returns::Computed(all_elements)).repeated(1).fallible()],
        summary: "One array of all the values and elements that are not null. Null if there are none.",
        example: ("mvappend(1, null, array(2, 3))", "[1, 2, 3]"),
    },
    Function {
        names: &["mvjoin"],
        signatures: &[Signature::new(&[Strings, String], Returns::String)],
        summary: "The elements that are not null, with a delimiter between them.",
        example: ("mvjoin(array('a', 'b'), '/')", "a/b"),
    },
    Function {
        names: &["mvindex"],
        signatures: &[
            Signature::new(&[Array, Integer], Returns::Computed(element_of)),
            Signature::new(&[Array, Integer, Integer], Returns::First),
        ],
        summary: "The element at an index, or those from one index through another. The first is 0 and the last is -1.",
        example: ("mvindex(array(4, 5, 6), 1, -1)", "[5, 6]"),
    },
    Function {
        names: &["mvfind"],
        signatures: &[Signature::new(&[Strings, Pattern], Returns::Int)],
        summary: "The index, from 0, of the first element that a regular expression matches. Null if there is none.",
        example: ("mvfind(array('info', 'error'), '^e')", "1"),
    },
    Function {
        names: &["mvdedup"],
        signatures: &[Signature::new(&[Array], Returns::First)],
        summary: "The first of each distinct element, without nulls.",
        example: ("mvdedup(array(5, 4, 5))", "[5, 4]"),
    },
    Function {
        names: &["mvzip"],
        signatures: &[Signature::new(&[Strings, Strings, String], Returns::Strings).optional(1)],
        summary: "Joins the elements in pairs, by a comma or another delimiter, until the shorter array ends.",
        example: ("mvzip(array('a', 'b'), array(1, 2, 3), '=')", r#"["a=1", "b=2"]"#),
    },
    Function {
        names: &["mvmap"],
        signatures: &[],
        summary: "An expression's value for each element. In it, the array's field stands for the element.",
        example: ("transform(array(array(1, 2)), ms -> mvmap(ms, ms * 10))", "[[10, 20]]"),
    },
    Function {
        names: &["exists"],
        signatures: &[],
        summary: "Whether a condition holds for some element.",
        example: ("exists(array(1, 5), x -> x > 4)", "true"),
    },
    Function {
        names: &["forall"],
        signatures: &[],
        summary: "Whether a condition holds for every element.",
        example: ("forall(array(1, 5), x -> x > 4)", "false"),
    },
    Function {
        names: &["filter"],
        signatures: &[],
        summary: "The elements for which a condition holds.",
        example: ("filter(array(1, 5), x -> x > 4)", "[5]"),
    },
    Function {
        names: &["transform"],
        signatures: &[],
        summary: "A function's value for each element. A second parameter gets the index.",
        example: ("transform(array(10, 20), (x, i) -> x + i)", "[10, 21]"),
    },
    Function {
        names: &["reduce"],
        signatures: &[],
        summary: "Folds the elements into a starting value. A last function may change the result.",
        example: ("reduce(array(2, 3), 1, (all, x) -> all * x)", "6"),
    },
];

fn array_of(args: &[Expr]) -> Result<Type, std::string::String> {
    Ok(Type::array(args.iter().fold(Type::Null, |all, arg| common_type(&all, &arg.ty))))
}

fn all_elements(args: &[Expr]) -> Result<Type, std::string::String> {
    Ok(args.iter().fold(Type::array(Type::Null), |all, arg| common_type(&all, &arg.ty)))
}

fn element_of(args: &[Expr]) -> Result<Type, std::string::String> {
    Ok(args.first().and_then(|array| array.ty.element()).cloned().unwrap_or(Type::Null))
}
