//! Leeway at the terminal: it runs statements, here or on a server, and shows their rows, warnings and progress.
//! It knows nothing of how a query is planned or where its data lies.

mod backend;
mod output;
mod progress;
mod prompt;

use std::io::{self, IsTerminal};

use arrow::error::ArrowError;
pub use backend::Backend;
pub use output::{Format, Style};
use output::{Output, text};
use progress::Progress;
pub use prompt::{prompt, quoted, read_password};

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Message(String),
    #[error("cannot write the result: {0}")]
    Write(#[from] io::Error),
    #[error("cannot write the result: {0}")]
    Format(#[from] ArrowError),
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::Message(message)
    }
}

/// Runs one statement: rows to stdout, warnings to stderr. Gives the number of rows, if the statement has columns.
pub async fn run(backend: &Backend, statement: &str, style: Style) -> Result<Option<u64>, Failure> {
    if style.format == Format::Parquet && io::stdout().is_terminal() {
        return Err(Failure::Message("Parquet is binary; send it to a file with `> result.parquet`".into()));
    }
    let mut progress = Progress::new();
    let mut answer = progress.during(backend.run(statement), || backend.progress()).await?;
    let schema = answer.schema();
    let mut output = Output::new(&schema, style, statement)?;
    let mut rows = 0;
    loop {
        let batch = match progress.until_tick(answer.next()).await {
            Some(batch) => batch?,
            None => {
                progress.show(answer.progress());
                continue;
            }
        };
        let Some(batch) = batch else { break };
        rows += batch.num_rows() as u64;
        progress.make_way();
        output.write(&batch)?;
    }
    drop(progress);
    output.finish()?;
    for warning in answer.warnings() {
        let field = warning.field.map(|field| format!(" {field}")).unwrap_or_default();
        let heading = format!("warning: {}{field} ({}): {}", warning.kind.name(), warning.count, warning.message);
        note(&text::printable(&heading));
        if let Some(example) = warning.example {
            note(&format!("  example: {}", text::printable(&example)));
        }
    }
    Ok((!schema.fields().is_empty()).then_some(rows))
}

/// Prints an error on stderr.
pub fn report(error: &impl ToString) {
    note(&format!("error: {}", error.to_string()));
}

/// Writes lines on stderr, which may be closed.
fn note(lines: &str) {
    use io::Write;
    lines.lines().for_each(|line| _ = writeln!(io::stderr(), "{}", text::printable(line)));
}
