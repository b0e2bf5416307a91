//! What a case says of its outcome.

use itertools::Itertools;
use leeway_engine::{Warning, WarningKind};
use leeway_terminal::{in_words, rendered_table};

use crate::lab::{Lab, Order, Outcome, Table};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expectation {
    pub subject: Subject,
    pub matching: Matching,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Rows,
    Plan,
    Error,
    Warnings,
    /// All that the terminal shows: rows and warnings, or the error.
    Output,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matching {
    Exactly,
    InAnyOrder,
    /// Each line occurs somewhere.
    With,
    Without,
}

/// The expectations, with those that fail put right, and with one added for each part of the outcome that has none.
/// So a case passes if this changes nothing.
pub fn completed(expectations: &[Expectation], lab: &Lab, outcome: &Outcome) -> Vec<Expectation> {
    let mut due: Vec<_> = expectations.iter().filter_map(|expectation| expectation.corrected(lab, outcome)).collect();
    let covers = |subjects: &[Subject]| {
        let lists_all = |due: &Expectation| due.subject != Subject::Warnings || due.matching == Matching::Exactly;
        due.iter().any(|due| due.subject == Subject::Output || subjects.contains(&due.subject) && lists_all(due))
    };
    let missing = [
        (Subject::Rows, covers(&[Subject::Rows, Subject::Plan])),
        (Subject::Error, covers(&[Subject::Error])),
        (Subject::Warnings, covers(&[Subject::Warnings])),
    ];
    for (subject, _) in missing.into_iter().filter(|(_, covered)| !covered) {
        due.extend(Expectation::actual(subject, Matching::Exactly, lab, outcome));
    }
    due.dedup();
    due
}

impl Expectation {
    /// `None` if the outcome has no such part.
    fn actual(subject: Subject, matching: Matching, lab: &Lab, outcome: &Outcome) -> Option<Expectation> {
        let text = match (subject, outcome) {
            (Subject::Error, Err(error)) => error.to_string(),
            (Subject::Output, Err(error)) => format!("error: {error}"),
            (Subject::Error, Ok(_)) | (_, Err(_)) => return None,
            (Subject::Rows, Ok(answer)) if matching == Matching::InAnyOrder => answer.table.sorted().to_string(),
            (Subject::Rows, Ok(answer)) => answer.table.to_string(),
            (Subject::Plan, Ok(answer)) => answer.table.text(),
            (Subject::Warnings, Ok(answer)) if answer.warnings.is_empty() => return None,
            (Subject::Warnings, Ok(answer)) => match matching {
                Matching::With | Matching::Without => answer.warnings.iter().map(in_words).join("\n"),
                _ => answer.warnings.iter().map(in_brief).sorted().join("\n"),
            },
            (Subject::Output, Ok(answer)) => {
                rendered_table(&answer.schema, &answer.batches).unwrap()
                    + &answer.warnings.iter().map(in_words).join("\n")
            }
        };
        Some(Expectation { subject, matching, text: lab.anonymous(&text).lines().map(str::trim_end).join("\n") })
    }

    fn corrected(&self, lab: &Lab, outcome: &Outcome) -> Option<Expectation> {
        let actual = Expectation::actual(self.subject, self.matching, lab, outcome)?;
        let same_rows = |order| Table::parse(&self.text).equals(&Table::parse(&actual.text), order);
        // The lines of an error that quote the query prove nothing.
        let quotes = |line: &str| self.subject == Subject::Error && line.starts_with(' ') && line.contains(" | ");
        let occurs = |text: &str| actual.text.lines().any(|line| !quotes(line) && line.contains(text));
        let holds = match (self.subject, self.matching) {
            (_, Matching::With) => self.text.lines().all(occurs),
            (_, Matching::Without) => !self.text.lines().any(occurs),
            (_, Matching::InAnyOrder) => same_rows(Order::Any),
            (Subject::Rows, Matching::Exactly) => same_rows(Order::Fixed),
            (Subject::Warnings, Matching::Exactly) => self.text.lines().sorted().eq(actual.text.lines()),
            (_, Matching::Exactly) => self.text == actual.text,
        };
        match self.matching {
            _ if holds => Some(self.clone()),
            Matching::With | Matching::Without if self.subject != Subject::Warnings => {
                Some(Expectation { matching: Matching::Exactly, ..actual })
            }
            _ => Some(actual),
        }
    }
}

/// Only losses have a count that the rules fix.
fn in_brief(warning: &Warning) -> String {
    let is_loss = matches!(warning.kind, WarningKind::CastFailed | WarningKind::BadRecord | WarningKind::BadFile);
    let count = is_loss.then(|| warning.count.to_string());
    [Some(warning.kind.name()), warning.field.as_deref(), count.as_deref()].into_iter().flatten().join(" ")
}
