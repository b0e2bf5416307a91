//! The `.ppl` format: a heading at the margin, and its text indented below it.

use std::ops::Range;

use itertools::Itertools;
use regex::bytes::{Captures, Regex};

use super::Format;
use super::expectation::{Expectation, Matching, Subject};
use crate::lab::{Order, encoded};

pub const FORMAT: Format = Format { extension: "ppl", parse, write };

const INDENT: &str = "  ";

const EXPECTATIONS: &[(&str, Subject, Matching)] = &[
    ("rows", Subject::Rows, Matching::Exactly),
    ("rows in any order", Subject::Rows, Matching::InAnyOrder),
    ("plan", Subject::Plan, Matching::Exactly),
    ("plan with", Subject::Plan, Matching::With),
    ("plan without", Subject::Plan, Matching::Without),
    ("error", Subject::Error, Matching::Exactly),
    ("error with", Subject::Error, Matching::With),
    ("error without", Subject::Error, Matching::Without),
    ("warnings", Subject::Warnings, Matching::Exactly),
    ("warnings with", Subject::Warnings, Matching::With),
    ("output", Subject::Output, Matching::Exactly),
];

pub enum Step {
    /// Starts afresh: with no files, or with a copy of this folder of the repository.
    Data(Option<String>),
    Write(String, Vec<u8>),
    Append(String, Vec<u8>),
    Remove(String),
    Case(Case),
}

#[derive(Default)]
pub struct Case {
    pub name: String,
    /// Counted from 1.
    pub line: usize,
    pub statements: Vec<String>,
    /// The words of the reruns that it is spared.
    pub skips: Vec<String>,
    pub expectations: Vec<Expectation>,
    /// Counted from 0.
    pub expectation_lines: Range<usize>,
}

impl Case {
    pub fn order(&self) -> Order {
        let any = self.expectations.iter().any(|expectation| expectation.matching == Matching::InAnyOrder);
        if any { Order::Any } else { Order::Fixed }
    }
}

struct Block<'a> {
    heading: &'a str,
    text: String,
    lines: Range<usize>,
}

fn parse(text: &str) -> Result<Vec<Step>, String> {
    let mut steps = Vec::new();
    for block in blocks(text).into_iter().filter(|block| !block.heading.starts_with('#')) {
        add(&mut steps, &block).ok_or(format!(
            "{}: `{}` does not belong here",
            block.lines.start + 1,
            block.heading
        ))?;
    }
    Ok(steps)
}

fn blocks(text: &str) -> Vec<Block<'_>> {
    let lines: Vec<_> = text.lines().collect();
    let headings = lines.iter().positions(|line| !line.is_empty() && !line.starts_with(INDENT));
    let block = |(start, next): (usize, usize)| {
        let end = next - lines[start..next].iter().rev().take_while(|line| line.is_empty()).count();
        let text = lines[start + 1..end].iter().map(|line| line.strip_prefix(INDENT).unwrap_or(line)).join("\n");
        Block { heading: lines[start].trim_end(), text, lines: start..end }
    };
    headings.chain([lines.len()]).tuple_windows().map(block).collect()
}

fn add(steps: &mut Vec<Step>, block: &Block) -> Option<()> {
    let words: Vec<_> = block.heading.split(' ').collect();
    let step = match words[..] {
        ["data"] => Step::Data(None),
        ["data", folder] => Step::Data(Some(folder.into())),
        ["file", name, ref options @ ..] => Step::Write(name.into(), content(name, options, &block.text)?),
        ["append", name, ref options @ ..] => Step::Append(name.into(), content(name, options, &block.text)?),
        ["remove", name] => Step::Remove(name.into()),
        ["case", ref name @ ..] => Step::Case(Case {
            name: name.join(" "),
            line: block.lines.start + 1,
            statements: vec![block.text.clone()],
            expectation_lines: block.lines.end..block.lines.end,
            ..Case::default()
        }),
        _ => {
            let Step::Case(case) = steps.last_mut()? else { return None };
            return extend(case, &words, block);
        }
    };
    steps.push(step);
    Some(())
}

fn extend(case: &mut Case, words: &[&str], block: &Block) -> Option<()> {
    case.expectation_lines.end = block.lines.end;
    if let Some(&(_, subject, matching)) = EXPECTATIONS.iter().find(|(heading, ..)| *heading == block.heading) {
        case.expectations.push(Expectation { subject, matching, text: block.text.clone() });
        return Some(());
    }
    match words {
        _ if !case.expectations.is_empty() => return None,
        ["then"] => case.statements.push(block.text.clone()),
        ["skip", skips @ ..] => case.skips.extend(skips.iter().map(|skip| skip.to_string())),
        _ => return None,
    }
    case.expectation_lines.start = block.lines.end;
    Some(())
}

fn content(name: &str, options: &[&str], text: &str) -> Option<Vec<u8>> {
    let lines = if text.is_empty() { String::new() } else { format!("{text}\n") };
    Some(match options {
        [] => encoded(name, &lines),
        ["times", times] => {
            let numbered: String = (0..times.parse().ok()?).map(|n: u32| lines.replace('#', &n.to_string())).collect();
            encoded(name, &numbered)
        }
        ["bytes"] => {
            let byte = |escape: &Captures| [u8::from_str_radix(str::from_utf8(&escape[1]).unwrap(), 16).unwrap()];
            Regex::new(r"\\x([[:xdigit:]]{2})").unwrap().replace_all(text.as_bytes(), byte).into_owned()
        }
        _ => return None,
    })
}

fn write(expectations: &[Expectation]) -> String {
    let block = |Expectation { subject, matching, text }: &Expectation| {
        let (heading, ..) = EXPECTATIONS.iter().find(|(_, s, m)| (s, m) == (subject, matching)).unwrap();
        let indented = text.lines().map(|line| format!("{}\n", format!("{INDENT}{line}").trim_end())).join("");
        format!("{heading}\n{indented}")
    };
    expectations.iter().map(block).join("")
}
