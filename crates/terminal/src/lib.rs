//! Leeway at the terminal: it runs statements, here or on a server, and shows their rows, warnings and progress.
//! It knows nothing of how a query is planned or where its data lies.

mod backend;
mod output;
mod progress;
mod prompt;

use std::io::{self, IsTerminal};

use arrow::error::ArrowError;
pub use backend::Backend;
use leeway_engine::Warning;
pub use output::text::counted;
pub use output::{Format, Style, is_closed, rendered_table};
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
    answer.warnings().iter().for_each(|warning| note(&in_words(warning)));
    Ok((!schema.fields().is_empty()).then_some(rows))
}

/// A warning as it is shown, with its example on a second line.
pub fn in_words(warning: &Warning) -> String {
    let field = warning.field.as_ref().map(|field| format!(" {field}")).unwrap_or_default();
    let heading = format!("warning: {}{field} ({}): {}", warning.kind.name(), warning.count, warning.message);
    let example = warning.example.as_ref().map(|example| format!("\n  example: {}", text::printable(example)));
    format!("{}{}", text::printable(&heading), example.unwrap_or_default())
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
