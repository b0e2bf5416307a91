//! The analyzer builds these itself, so they have no signatures.

use super::Function;

pub const FUNCTIONS: &[Function] = &[
    Function {
        names: &["if"],
        signatures: &[],
        summary: "The second argument where the first is true, else the third.",
        example: ("if(503 >= 500, 'bad', 'ok')", "bad"),
    },
    Function {
        names: &["case"],
        signatures: &[],
        summary: "The value after the first true condition, else the one after `else`, else null.",
        example: ("case(1 > 2, 'a', 2 > 1, 'b' else 'c')", "b"),
    },
    Function {
        names: &["coalesce"],
        signatures: &[],
        summary: "The first argument that is not null. It may name fields that do not exist.",
        example: ("coalesce(null, 'b', 'c')", "b"),
    },
    Function {
        names: &["ifnull"],
        signatures: &[],
        summary: "The first argument, or the second where that is null.",
        example: ("ifnull(null, 0)", "0"),
    },
    Function {
        names: &["nullif"],
        signatures: &[],
        summary: "The first argument, or null where it equals the second.",
        example: ("isnull(nullif('n/a', 'n/a'))", "true"),
    },
    Function {
        names: &["isnull"],
        signatures: &[],
        summary: "Whether the value is null or absent.",
        example: ("isnull('')", "false"),
    },
    Function {
        names: &["isnotnull", "ispresent"],
        signatures: &[],
        summary: "Whether there is a value.",
        example: ("isnotnull('')", "true"),
    },
    Function {
        names: &["isempty"],
        signatures: &[],
        summary: "Whether the value is null or empty text.",
        example: ("isempty(' ')", "false"),
    },
    Function {
        names: &["isblank"],
        signatures: &[],
        summary: "Whether the value is null, empty or only spaces.",
        example: ("isblank(' ')", "true"),
    },
];
