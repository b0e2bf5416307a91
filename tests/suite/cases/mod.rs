//! Runs the text cases and the documentation's examples. `tests/README.md` gives their format.

mod expectation;
mod markdown;
mod script;

use std::path::{Path, PathBuf};
use std::{env, fs};

use leeway_engine::ErrorKind;

use crate::lab::{Lab, Outcome, Way, shown};
use crate::{files_under, repository};
use expectation::{Expectation, Subject, completed};
use script::{Case, Step};

/// How cases are written down in one kind of file.
struct Format {
    extension: &'static str,
    parse: fn(&str) -> Result<Vec<Step>, String>,
    /// Gives the lines that stand for a case's expectations.
    write: fn(&[Expectation]) -> String,
}

#[test]
fn text_cases() {
    run_all(files_under(&repository().join("tests/cases")), &script::FORMAT);
}

#[test]
fn documentation_examples() {
    let mut pages = files_under(&repository().join("docs"));
    pages.extend(Some(repository().join("README.md")).filter(|readme| readme.exists()));
    run_all(pages, &markdown::FORMAT);
}

fn run_all(files: Vec<PathBuf>, format: &Format) {
    let files = files.iter().filter(|file| file.extension().is_some_and(|extension| extension == format.extension));
    let verdicts: Vec<_> = files.flat_map(|file| run_file(file, format)).collect();
    let faults: Vec<_> = verdicts.iter().filter_map(|verdict| verdict.as_ref().err()).collect();
    faults.iter().for_each(|fault| println!("FAIL {fault}\n"));
    println!("{} cases passed", verdicts.len() - faults.len());
    assert!(faults.is_empty(), "{} of {} cases failed", faults.len(), verdicts.len());
}

fn run_file(file: &Path, format: &Format) -> Vec<Result<(), String>> {
    let path = file.strip_prefix(repository()).unwrap().to_str().unwrap();
    let (filter, text) = (env::var("CASES").unwrap_or_default(), fs::read_to_string(file).unwrap());
    let (verdicts, corrected) = run_text(path, &text, format, &filter);
    match corrected.filter(|_| env::var_os("REWRITE").is_some()) {
        Some(corrected) => {
            fs::write(file, &corrected).unwrap();
            run_text(path, &corrected, format, &filter).0
        }
        None => verdicts,
    }
}

/// Gives each case's verdict, and the text with what failing cases gave in place of their expectations.
fn run_text(path: &str, text: &str, format: &Format, filter: &str) -> (Vec<Result<(), String>>, Option<String>) {
    let steps = match (format.parse)(text) {
        Ok(steps) => steps,
        Err(fault) => return (vec![Err(format!("{path}:{fault}"))], None),
    };

    let mut lab = Lab::default();
    let (mut verdicts, mut edits) = (Vec::new(), Vec::new());
    for step in steps {
        match step {
            Step::Data(source) => {
                lab = Lab::default();
                source.inspect(|source| lab.folder().copy_from(&repository().join(source), ""));
            }
            Step::Write(name, bytes) => lab.folder().write(&name, bytes),
            Step::Append(name, bytes) => lab.folder().append(&name, &bytes),
            Step::Remove(name) => lab.folder().remove(&name),
            Step::Case(case) => {
                let title = format!("{path}:{} {}", case.line, case.name);
                if !filter.split(',').any(|part| title.contains(part)) {
                    continue;
                }
                let outcome = lab.run(Way::Plain, &case.statements);
                let due = completed(&case.expectations, &lab, &outcome);
                let verdict = if outcome.as_ref().is_err_and(|error| error.kind == ErrorKind::Internal) {
                    Err(shown(&outcome))
                } else if due == case.expectations {
                    rerun(&mut lab, &case, &outcome)
                } else {
                    edits.push((case.expectation_lines, (format.write)(&due)));
                    let write = script::FORMAT.write;
                    Err(format!("--- expected\n{}--- got\n{}", write(&case.expectations), write(&due)))
                };
                verdicts.push(verdict.map_err(|fault| format!("{title}\n{}\n{fault}", case.statements.join("\n"))));
            }
        }
    }

    let mut lines: Vec<_> = text.lines().collect();
    for (range, replacement) in edits.iter().rev() {
        lines.splice(range.clone(), replacement.lines());
    }
    (verdicts, (!edits.is_empty()).then(|| lines.join("\n") + "\n"))
}

/// Warnings and the wording of errors are not compared, since they may vary with what a plan has to read.
fn rerun(lab: &mut Lab, case: &Case, plain: &Outcome) -> Result<(), String> {
    let explains = case.statements.iter().any(|statement| statement.split_whitespace().any(|word| word == "explain"));
    if explains || case.expectations.iter().any(|expectation| expectation.subject == Subject::Plan) {
        return Ok(());
    }
    for (way, word) in Way::RERUNS {
        if case.skips.iter().any(|skip| skip == word) || !way.must_agree_with(plain) {
            continue;
        }
        let again = lab.run(*way, &case.statements);
        let agrees = match (plain, &again) {
            (Ok(plain), Ok(again)) => plain.table.equals(&again.table, case.order()),
            (Err(plain), Err(again)) => plain.kind == again.kind,
            _ => false,
        };
        if !agrees {
            return Err(format!("--- at first\n{}\n--- but as {way:?}\n{}", shown(plain), shown(&again)));
        }
    }
    Ok(())
}

#[test]
fn a_wrong_expectation_fails_and_can_be_rewritten() {
    let case = |expected: &str| {
        format!("file t/a.ndjson\n  {{\"n\":1}}\n  {{\"n\":2}}\ncase\n  source=t\n{expected}\n# End\n")
    };
    let right = "rows\n  n: bigint\n  1\n  2\n";
    assert_eq!(run_text("", &case(right), &script::FORMAT, ""), (vec![Ok(())], None));
    for wrong in [
        "",
        "rows\n  n: bigint\n  2\n  1\n",
        "rows\n  n: bigint\n  1\n",
        "rows\n  n: double\n  1\n  2\n",
        "rows\n  n: bigint\n  1.0\n  \"2\"\n",
        "error with\n  n\n",
        &format!("{right}warnings\n  cast_failed n 1\n"),
    ] {
        let (verdicts, corrected) = run_text("", &case(wrong), &script::FORMAT, "");
        assert!(verdicts[0].is_err(), "{wrong}");
        assert_eq!(corrected, Some(case(right)));
    }
}
