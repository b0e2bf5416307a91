use super::Parameter::{Json, String};
use super::{Function, OF_TEXT, Returns, Signature};

const AT_PATHS: &[Signature] = &[Signature::new(&[String, String], Returns::String).repeated(1)];
const WITH_VALUES: &[Signature] = &[Signature::new(&[String, String, Json], Returns::String).repeated(2)];

pub const FUNCTIONS: &[Function] = &[
    Function {
        names: &["json"],
        signatures: OF_TEXT,
        summary: "The text itself if it is valid JSON, else null.",
        example: ("json('[1, 2]')", "[1, 2]"),
    },
    Function {
        names: &["json_valid"],
        signatures: &[Signature::new(&[String], Returns::Boolean)],
        summary: "Whether the text is valid JSON.",
        example: ("json_valid('{a: 1}')", "false"),
    },
    Function {
        names: &["json_object"],
        signatures: &[
            Signature::new(&[String, Json], Returns::String).repeated(2),
            Signature::new(&[], Returns::String),
        ],
        summary: "An object of keys and values.",
        example: ("json_object('ms', 15, 'ok', true)", r#"{"ms":15,"ok":true}"#),
    },
    Function {
        names: &["json_array"],
        signatures: &[Signature::new(&[Json], Returns::String).optional(1).repeated(1)],
        summary: "An array of values.",
        example: ("json_array('a', 1, null)", r#"["a",1,null]"#),
    },
    Function {
        names: &["json_array_length"],
        signatures: &[Signature::new(&[String], Returns::Int)],
        summary: "The number of elements. Null if the text is no array.",
        example: ("json_array_length('[1, [2, 3]]')", "2"),
    },
    Function {
        names: &["json_keys"],
        signatures: OF_TEXT,
        summary: "The keys of an object, as a JSON array. Null if the text is no object.",
        example: (r#"json_keys('{"a": {"b": 1}, "c": 2}')"#, r#"["a","c"]"#),
    },
    Function {
        names: &["json_extract"],
        signatures: AT_PATHS,
        summary: "The value at a path such as `a{0}.b`, `a{}.b` or `['a.b']`. Several paths give an array.",
        example: (r#"json_extract('{"a": [{"b": 1}, {"b": 2}]}', 'a{}.b')"#, "[1,2]"),
    },
    Function {
        names: &["json_set"],
        signatures: WITH_VALUES,
        summary: "Sets each path to the value after it, where the path's parent exists.",
        example: (r#"json_set('{"a": 1}', 'b', 'x')"#, r#"{"a":1,"b":"x"}"#),
    },
    Function {
        names: &["json_delete"],
        signatures: AT_PATHS,
        summary: "Removes what is at each path.",
        example: (r#"json_delete('{"a": 1, "b": 2}', 'a')"#, r#"{"b":2}"#),
    },
    Function {
        names: &["json_append"],
        signatures: WITH_VALUES,
        summary: "Adds a value to the array at each path.",
        example: (r#"json_append('{"a": [1]}', 'a', 2)"#, r#"{"a":[1,2]}"#),
    },
    Function {
        names: &["json_extend"],
        signatures: WITH_VALUES,
        summary: "As `json_append`, but a value that is or spells an array adds its elements.",
        example: (r#"json_extend('{"a": [1]}', 'a', '["x"]')"#, r#"{"a":[1,"x"]}"#),
    },
];
