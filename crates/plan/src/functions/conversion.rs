use super::Parameter::{Integer, Ip, Json, String};
use super::{Function, OF_TEXT, Returns, Signature};

pub const FUNCTIONS: &[Function] = &[
    Function {
        names: &["cast"],
        signatures: &[],
        summary: "The value as another type. Unlike an implicit cast, it may drop a fraction or a time of day.",
        example: ("cast(7.9 as int)", "7"),
    },
    Function {
        names: &["typeof"],
        signatures: &[],
        summary: "The name of the value's type.",
        example: ("typeof(7)", "INT"),
    },
    Function {
        names: &["as_text"],
        signatures: &[],
        summary: "The text that a client is sent for the value, which then compares and sorts as text.",
        example: ("as_text(array(1, 2))", "[1,2]"),
    },
    Function {
        names: &["tostring"],
        signatures: &[
            Signature::new(&[Json], Returns::String),
            Signature::new(&[Json, String], Returns::String).fallible(),
        ],
        summary: "The value as text. A number's format is `binary`, `hex`, `commas`, `duration` or `duration_millis`.",
        example: ("tostring(1234567.891, 'commas')", "1,234,567.89"),
    },
    Function {
        names: &["tonumber"],
        signatures: &[Signature::new(&[String, Integer], Returns::Double).optional(1)],
        summary: "The number that a text spells in a base from 2 to 36, by default 10. Null if it spells none.",
        example: ("tonumber('ff', 16)", "255.0"),
    },
    Function {
        names: &["cidrmatch"],
        signatures: &[Signature::new(&[Ip, String], Returns::Boolean)],
        summary: "Whether an IPv4 or IPv6 address lies in a block.",
        example: ("cidrmatch('10.1.2.3', '10.0.0.0/8')", "true"),
    },
    Function {
        names: &["crc32"],
        signatures: &[Signature::new(&[String], Returns::BigInt)],
        summary: "The CRC-32 checksum.",
        example: ("crc32('abc')", "891568578"),
    },
    Function {
        names: &["md5"],
        signatures: OF_TEXT,
        summary: "The MD5 digest, in hexadecimal.",
        example: ("md5('abc')", "900150983cd24fb0d6963f7d28e17f72"),
    },
    Function {
        names: &["sha1"],
        signatures: OF_TEXT,
        summary: "The SHA-1 digest, in hexadecimal.",
        example: ("sha1('abc')", "a9993e364706816aba3e25717850c26c9cd0d89d"),
    },
    Function {
        names: &["sha2"],
        signatures: &[Signature::new(&[String, Integer], Returns::String)],
        summary: "The SHA-2 digest of 224, 256, 384 or 512 bits, in hexadecimal.",
        example: ("sha2('abc', 224)", "23097d223405d8228642a477bda255b32aadbce4bda0b3f7e36c9da7"),
    },
];
