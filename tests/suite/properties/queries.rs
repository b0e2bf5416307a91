//! Random PPL, from `grammar.txt` and the table of functions.

use std::collections::HashMap;
use std::fs;
use std::sync::LazyLock;

use itertools::Itertools;
use leeway_plan::functions::{self, Parameter};
use rand::prelude::*;
use regex::{Captures, Regex};

use crate::repository;

/// Their value changes from one run to the next.
const UNSTEADY: [&str; 2] = ["rand", "sysdate"];

/// Below this depth, a rule takes its first alternative, which does not recurse.
const DEEPEST: usize = 4;

static RULES: LazyLock<HashMap<String, Vec<String>>> = LazyLock::new(|| {
    let text = fs::read_to_string(repository().join("tests/suite/properties/grammar.txt")).unwrap();
    let mut rules: Vec<(String, Vec<String>)> = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match (line.strip_prefix("  "), line.split_once(": ")) {
            (Some(alternative), _) => rules.last_mut().unwrap().1.push(alternative.into()),
            (None, Some((name, words))) => rules.push((name.into(), words.split(' ').map_into().collect())),
            (None, None) => rules.push((line.into(), Vec::new())),
        }
    }
    rules.into_iter().collect()
});

pub struct Writer<'a> {
    pub rng: &'a mut StdRng,
    pub fields: &'a [String],
}

impl Writer<'_> {
    pub fn write(&mut self, rule: &str) -> String {
        self.expand(rule, 0)
    }

    fn expand(&mut self, rule: &str, depth: usize) -> String {
        static REFERENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$([a-z]+)").unwrap());
        match rule {
            "field" => format!("`{}`", self.fields.choose(self.rng).map_or("id", String::as_str)),
            "call" => self.call(depth + 1),
            _ => {
                let alternatives = &RULES[rule];
                let chosen = if depth > DEEPEST { &alternatives[0] } else { alternatives.choose(self.rng).unwrap() };
                REFERENCE.replace_all(chosen, |reference: &Captures| self.expand(&reference[1], depth + 1)).into_owned()
            }
        }
    }

    fn call(&mut self, depth: usize) -> String {
        loop {
            let function = functions::all().choose(self.rng).unwrap();
            let parameters =
                function.signatures.choose(self.rng).map(|signature| signature.parameters).unwrap_or_default();
            if !parameters.is_empty() && !UNSTEADY.contains(&function.names[0]) {
                let arguments = parameters.iter().map(|parameter| self.argument(*parameter, depth)).join(", ");
                return format!("{}({arguments})", function.names[0]);
            }
        }
    }

    fn argument(&mut self, parameter: Parameter, depth: usize) -> String {
        let rule = match parameter {
            Parameter::Interval => return format!("INTERVAL {} {}", self.write("number"), self.write("unit")),
            Parameter::Word => "word",
            Parameter::Pattern => "pattern",
            _ if self.rng.random_bool(0.6) => "field",
            Parameter::Integer | Parameter::Double | Parameter::Number => "number",
            Parameter::Date | Parameter::Time | Parameter::Timestamp => "timestamp",
            Parameter::String => "text",
            Parameter::Ip => "address",
            _ => "value",
        };
        self.expand(rule, depth)
    }
}
