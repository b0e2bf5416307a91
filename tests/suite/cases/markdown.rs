//! Examples in Markdown: a `ppl` block, and right after it a `text` block with its output.

use itertools::Itertools;

use super::Format;
use super::expectation::{Expectation, Matching, Subject};
use super::script::{Case, Step};

pub const FORMAT: Format = Format { extension: "md", parse, write };

const SAMPLE: &str = "examples/logs";

fn parse(page: &str) -> Result<Vec<Step>, String> {
    let lines: Vec<_> = page.lines().collect();
    let fences: Vec<(usize, usize)> = lines.iter().positions(|line| line.starts_with("```")).tuples().collect();
    let inside = |(open, close): (usize, usize)| lines[open + 1..close].join("\n");

    let mut steps = vec![Step::Data(Some(SAMPLE.into()))];
    for (at, &(open, close)) in fences.iter().enumerate().filter(|(_, (open, _))| lines[*open] == "```ppl") {
        let output = fences.get(at + 1).filter(|(next, _)| lines[*next] == "```text" && *next <= close + 2);
        let text = output.copied().map(inside).unwrap_or_default();
        steps.push(Step::Case(Case {
            line: open + 1,
            statements: vec![inside((open, close))],
            expectations: vec![Expectation { subject: Subject::Output, matching: Matching::Exactly, text }],
            expectation_lines: close + 1..output.map_or(close, |(_, end)| *end) + 1,
            ..Case::default()
        }));
    }
    Ok(steps)
}

fn write(expectations: &[Expectation]) -> String {
    expectations.iter().map(|output| format!("\n```text\n{}\n```\n", output.text)).join("")
}
