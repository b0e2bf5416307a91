use super::Parameter::{Boolean, Integer, Pattern, String};
use super::{Function, OF_TEXT, Returns, Signature};

const MEASURE: &[Signature] = &[Signature::new(&[String], Returns::Int)];
const PART: &[Signature] = &[Signature::new(&[String, Integer], Returns::String)];
const TEST: &[Signature] = &[Signature::new(&[String, String], Returns::Boolean)];

pub const FUNCTIONS: &[Function] = &[
    Function {
        names: &["concat"],
        signatures: &[Signature::new(&[String], Returns::String).repeated(1)],
        summary: "The texts end to end. Null if any is null.",
        example: ("concat('web', '-', '1')", "web-1"),
    },
    Function {
        names: &["concat_ws"],
        signatures: &[Signature::new(&[String, String], Returns::String).repeated(1)],
        summary: "The texts that are not null, with the first argument between them.",
        example: ("concat_ws(':', 'db', null, '5432')", "db:5432"),
    },
    Function {
        names: &["length"],
        signatures: MEASURE,
        summary: "The number of characters.",
        example: ("length('café')", "4"),
    },
    Function { names: &["lower"], signatures: OF_TEXT, summary: "In lower case.", example: ("lower('WARN')", "warn") },
    Function {
        names: &["upper"], signatures: OF_TEXT, summary: "In upper case.", example: ("upper('café')", "CAFÉ")
    },
    Function {
        names: &["trim"],
        signatures: OF_TEXT,
        summary: "Without the spaces at either end.",
        example: ("trim('  a b ')", "a b"),
    },
    Function {
        names: &["ltrim"],
        signatures: OF_TEXT,
        summary: "Without the spaces at the start.",
        example: ("ltrim('  a')", "a"),
    },
    Function {
        names: &["rtrim"],
        signatures: OF_TEXT,
        summary: "Without the spaces at the end.",
        example: ("rtrim('a  ')", "a"),
    },
    Function {
        names: &["left"],
        signatures: PART,
        summary: "So many characters from the start.",
        example: ("left('timeout', 4)", "time"),
    },
    Function {
        names: &["right"],
        signatures: PART,
        summary: "So many characters from the end.",
        example: ("right('timeout', 3)", "out"),
    },
    Function {
        names: &["substring", "substr"],
        signatures: &[Signature::new(&[String, Integer, Integer], Returns::String).optional(1)],
        summary: "The characters from a position, counted from 1: so many of them, or all.",
        example: ("substring('timeout', 3, 2)", "me"),
    },
    Function {
        names: &["locate"],
        signatures: &[Signature::new(&[String, String, Integer], Returns::Int).optional(1)],
        summary: "Where the first text starts in the second, at or after a position. It counts from 1, and 0 is a miss.",
        example: ("locate('/', '/var/log', 2)", "5"),
    },
    Function {
        names: &["position"],
        signatures: &[Signature::new(&[String, String], Returns::Int)],
        summary: "`locate`, written with `in`.",
        example: ("position('log' in '/var/log')", "6"),
    },
    Function {
        names: &["replace", "regexp_replace"],
        signatures: &[Signature::new(&[String, Pattern, String], Returns::String)],
        summary: r"Replaces every match of a regular expression. `$1`, `\1` and `${name}` stand for its groups.",
        example: (r"replace('k=v', '(\w)=(\w)', '$2=$1')", "v=k"),
    },
    Function {
        names: &["reverse"],
        signatures: OF_TEXT,
        summary: "The characters from last to first.",
        example: ("reverse('flow')", "wolf"),
    },
    Function {
        names: &["ascii"],
        signatures: MEASURE,
        summary: "The code of the first character, or 0 if there is none.",
        example: ("ascii('A')", "65"),
    },
    Function {
        names: &["strcmp"],
        signatures: &[Signature::new(&[String, String], Returns::Int)],
        summary: "-1, 0 or 1, as the first text sorts before, with or after the second.",
        example: ("strcmp('a', 'b')", "-1"),
    },
    Function {
        names: &["like"],
        signatures: &[Signature::new(&[String, String, Boolean], Returns::Boolean).optional(1)],
        summary: "Matches `%` to any text and `_` to one character. Case matters only if the third argument is true.",
        example: ("like('Timeout', 't_me%')", "true"),
    },
    Function {
        names: &["ilike"],
        signatures: TEST,
        summary: "`like`, ignoring case.",
        example: ("ilike('Timeout', '%OUT')", "true"),
    },
    Function {
        names: &["contains"],
        signatures: TEST,
        summary: "Whether the first text holds the second, ignoring case.",
        example: ("'Timeout' contains 'MEO'", "true"),
    },
    Function {
        names: &["regexp_match"],
        signatures: &[Signature::new(&[String, Pattern], Returns::Boolean)],
        summary: "Whether a regular expression matches some part of the text.",
        example: (r"regexp_match('took 15ms', '\d+ms')", "true"),
    },
];
