//! The prompt: statements one after another, on one connection.

mod completion;
mod lines;

use std::io::{self, BufRead, IsTerminal};
use std::path::PathBuf;
use std::time::Instant;

use clap::ValueEnum;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};
use tokio::runtime::Runtime;

use crate::output::text;
use crate::{Backend, Failure, Format, Style, note, report};
use completion::Completion;
pub use completion::quoted;

const HELP: &str = "\
Type PPL or SQL. A line goes on after `|` or `,`, or in an open bracket or quote.
Tab completes commands, functions, indices and fields. Ctrl-R searches the history. Ctrl-C stops a query.
  .indices        list the indices
  .format FORMAT  show rows as table, csv, json or ndjson
  .help [NAME]    show this, or what a function does
  .quit           leave, as Ctrl-D does";

/// Runs what is typed, or else each statement on stdin until one fails.
pub fn prompt(runtime: &Runtime, backend: &Backend, style: Style) -> Result<(), Failure> {
    if io::stdin().is_terminal() {
        return interact(runtime, backend, style).map_err(|error| Failure::Message(error.to_string()));
    }
    let script = io::read_to_string(io::stdin()).map_err(|error| format!("cannot read stdin: {error}"))?;
    lines::statements(&script).iter().try_for_each(|text| runtime.block_on(crate::run(backend, text, style)).map(drop))
}

fn interact(runtime: &Runtime, backend: &Backend, mut style: Style) -> rustyline::Result<()> {
    let config = Config::builder().completion_type(CompletionType::List).max_history_size(10_000)?;
    let config = config.history_ignore_space(true).auto_add_history(true).behavior(rustyline::Behavior::PreferTerm);
    let mut editor = Editor::<_, FileHistory>::with_config(config.build())?;
    editor.set_helper(Some(Completion { runtime, backend }));
    // The prompt works without a history, on a read-only home for one.
    let history = history_file();
    history.iter().for_each(|file| _ = editor.load_history(file));
    note(&format!("Leeway {}. Type .help for help.", env!("CARGO_PKG_VERSION")));
    loop {
        let line = match editor.readline("leeway> ") {
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            line => line?,
        };
        history.iter().for_each(|file| _ = editor.append_history(file));
        let reply = match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => continue,
            [".quit" | ".exit" | "quit" | "exit"] => return Ok(()),
            [".help" | "help"] => Ok(HELP.to_owned()),
            [".help", name] => describe_function(name),
            [".indices"] => runtime.block_on(backend.indices()).map(|names| names.join("\n")),
            [".format", name] => Format::from_str(name, true).map(|format| style.format = format).map(|()| "".into()),
            [word, ..] if word.starts_with('.') => Err("no such command; see .help".to_owned()),
            _ => runtime.block_on(run_until_interrupted(backend, &line, style)),
        };
        reply.map_or_else(|error| report(&error), |reply| note(&reply));
    }
}

async fn run_until_interrupted(backend: &Backend, statement: &str, style: Style) -> Result<String, String> {
    let began = Instant::now();
    let rows = tokio::select! {
        biased;
        _ = tokio::signal::ctrl_c() => return Err("the query was cancelled".into()),
        rows = crate::run(backend, statement, style) => rows.map_err(|failure| failure.to_string())?,
    };
    let seconds = began.elapsed().as_secs_f64();
    Ok(rows.map(|rows| format!("{} in {seconds:.3} s", text::counted(rows, "row"))).unwrap_or_default())
}

fn describe_function(name: &str) -> Result<String, String> {
    let function = leeway_plan::functions::find(&name.to_lowercase()).ok_or(format!("no function `{name}`"))?;
    let (call, value) = function.example;
    Ok(format!("{}: {}\n  {call} = {value}", function.names.join(", "), function.summary))
}

fn history_file() -> Option<PathBuf> {
    let folder = dirs::state_dir().or_else(dirs::data_local_dir)?.join("leeway");
    std::fs::create_dir_all(&folder).ok()?;
    Some(folder.join("history"))
}

/// Asks for a password without showing it, or takes the first line of a stdin that is no terminal.
pub fn read_password() -> Result<String, String> {
    let password = if io::stdin().is_terminal() {
        let terminal = console::Term::stderr();
        terminal.write_str("Password: ").and_then(|()| terminal.read_secure_line())
    } else {
        io::stdin().lock().lines().next().unwrap_or(Ok(String::new()))
    };
    password.map_err(|error| format!("cannot read the password: {error}"))
}
