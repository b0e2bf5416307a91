//! The one binary. It reads its arguments and hands them to a library; it has no logic of its own.

mod compile;
mod engine;
mod ingest;
mod query;
mod serve;
mod sources;

use std::error::Error;
use std::io::{self, Write};

use clap::{CommandFactory, Parser};
use tokio::runtime::Runtime;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Planning recurses over a query, and a long one needs more than a thread's usual stack.
const STACK_BYTES: usize = 64 << 20;

type Result<T = ()> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Runs PPL over drifting log files, at the terminal or by Arrow Flight SQL.
#[derive(Parser)]
#[command(name = "leeway", version)]
enum Command {
    /// Run a query, or open a prompt
    Query(query::Query),
    /// Show each type that each field has had
    Drift(query::Drift),
    /// Copy files into an index of Parquet segments, which is faster to query
    Ingest(ingest::Ingest),
    /// Compile a query for another engine
    Compile(compile::Compile),
    /// Serve the data by Arrow Flight SQL
    Serve(serve::Serve),
    /// Scan the data for a server that names this process in --workers
    Worker(serve::Worker),
    /// Read a password and print its hash, for the server's configuration
    HashPassword,
    /// Print the script that completes this program's arguments in a shell
    Completions { shell: clap_complete::Shell },
}

fn main() {
    let command = Command::parse();
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        match tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(STACK_BYTES).build() {
            Ok(runtime) => {
                let outcome = run(command, &runtime);
                runtime.block_on(sources::release_snapshots());
                exit(outcome)
            }
            Err(error) => exit(Err(error.into())),
        }
    });
    // It is joined only if it panics, which it has then reported.
    exit(thread.map_err(Into::into).and_then(|thread| thread.join().map_err(|_| "this is a bug in Leeway".into())))
}

fn run(command: Command, runtime: &Runtime) -> Result {
    let _context = runtime.enter();
    match command {
        Command::Query(query) => query.run(runtime),
        Command::Drift(drift) => drift.run(runtime),
        Command::Ingest(ingest) => ingest.run(runtime),
        Command::Compile(compile) => compile.run(runtime),
        Command::Serve(serve) => serve.run(runtime),
        Command::Worker(worker) => worker.run(runtime),
        Command::HashPassword => {
            Ok(writeln!(io::stdout(), "{}", leeway_flight::hash_password(&leeway_terminal::read_password()?)?)?)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "leeway", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
    }
}

fn exit(outcome: Result) -> ! {
    let closed_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match outcome {
        Err(error) if !leeway_terminal::is_closed() && !error.downcast_ref().is_some_and(closed_pipe) => {
            leeway_terminal::report(&error);
            engine::exit(1)
        }
        _ => engine::exit(0),
    }
}
