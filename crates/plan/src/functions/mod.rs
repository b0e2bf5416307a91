//! The table of scalar functions. Type checks, the reference page and the example tests all come from it.

mod array;
mod condition;
mod conversion;
mod json;
mod math;
mod signature;
mod string;
mod time;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use signature::{Function, Parameter, Returns, Signature};

const OF_TEXT: &[Signature] = &[Signature::new(&[Parameter::String], Returns::String)];

/// Each family's title and its functions, in the order of the reference page.
pub const FAMILIES: &[(&str, &[Function])] = &[
    ("Conditions", condition::FUNCTIONS),
    ("Strings", string::FUNCTIONS),
    ("Numbers", math::FUNCTIONS),
    ("Types, addresses and digests", conversion::FUNCTIONS),
    ("Arrays", array::FUNCTIONS),
    ("JSON", json::FUNCTIONS),
    ("Dates and times", time::FUNCTIONS),
];

/// The function that users call by this lower-case name.
pub fn find(name: &str) -> Option<&'static Function> {
    static BY_NAME: LazyLock<HashMap<&str, &Function>> =
        LazyLock::new(|| all().flat_map(|function| function.names.iter().map(move |name| (*name, function))).collect());
    BY_NAME.get(name).copied()
}

pub fn all() -> impl Iterator<Item = &'static Function> {
    FAMILIES.iter().flat_map(|(_, functions)| *functions)
}
