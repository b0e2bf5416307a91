//! Examples in Markdown: a query in a `ppl` or `sh` block, and right after it a `text` block with its output.

use itertools::Itertools;
use regex::Regex;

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
    for (at, &(open, close)) in fences.iter().enumerate() {
        let Some(statement) = statement(lines[open], &inside((open, close))) else { continue };
        let output = fences.get(at + 1).filter(|(next, _)| lines[*next] == "```text" && *next <= close + 2);
        let text = output.copied().map(inside).unwrap_or_default();
        steps.push(Step::Case(Case {
            line: open + 1,
            statements: vec![statement],
            expectations: vec![Expectation { subject: Subject::Output, matching: Matching::Exactly, text }],
            expectation_lines: close + 1..output.map_or(close, |(_, end)| *end) + 1,
            ..Case::default()
        }));
    }
    Ok(steps)
}

/// A `ppl` block's text, or the query of a `sh` block that holds just one `leeway query` of the sample.
fn statement(fence: &str, text: &str) -> Option<String> {
    let command = Regex::new(&format!(r"^[^\n']* query --data {SAMPLE}( --permissive)?[\s\\]+'([^']*)'$")).unwrap();
    match fence {
        "```ppl" => Some(text.into()),
        "```sh" => command
            .captures(text)
            .map(|parts| format!("{}{}", parts.get(1).map_or("", |_| "SET ppl.query.permissive=true; "), &parts[2])),
        _ => None,
    }
}

fn write(expectations: &[Expectation]) -> String {
    expectations.iter().map(|output| format!("\n```text\n{}\n```\n", output.text)).join("")
}
