//! `leeway query` and `leeway drift`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use leeway_flight::{Client, ClientConfig};
use leeway_terminal::{Backend, Style};
use tokio::runtime::Runtime;

use crate::Result;
use crate::engine::EngineArgs;
use crate::sources::release_on_interrupt;

#[derive(clap::Args)]
pub struct Query {
    /// PPL or SQL. With none, statements are read from a prompt, or from stdin
    query: Option<String>,
    #[command(flatten)]
    place: Place,
    #[command(flatten)]
    style: Style,
}

#[derive(clap::Args)]
pub struct Drift {
    /// Names of indices, with `*` and commas
    #[arg(default_value = "*")]
    pattern: String,
    #[command(flatten)]
    place: Place,
    #[command(flatten)]
    style: Style,
}

/// Where statements run.
#[derive(clap::Args)]
struct Place {
    #[command(flatten)]
    engine: EngineArgs,
    /// Run on the server at grpc://HOST:PORT or grpc+tls://HOST:PORT
    #[arg(short, long, value_name = "URL", conflicts_with_all = ["data", "endpoints", "memory_limit", "threads"])]
    server: Option<String>,
    /// Log in to the server. The password is LEEWAY_PASSWORD, or is asked for
    #[arg(short, long, requires = "server")]
    user: Option<String>,
    /// Trust the certificates in this PEM file, in place of the system's
    #[arg(long, value_name = "FILE", requires = "server")]
    tls_ca: Option<PathBuf>,
}

impl Query {
    pub fn run(self, runtime: &Runtime) -> Result {
        if self.query.is_none() && self.place.engine.data.as_deref() == Some("-") {
            let message = "with the data on stdin, give the query as an argument\n";
            clap::Error::raw(clap::error::ErrorKind::MissingRequiredArgument, message).exit();
        }
        let backend = &self.place.open(runtime, self.query.is_some())?;
        // The prompt takes Ctrl-C to mean only the running query.
        if self.query.is_some() || !io::stdin().is_terminal() {
            release_on_interrupt();
        }
        match self.query {
            Some(text) => _ = runtime.block_on(leeway_terminal::run(backend, &text, self.style))?,
            None => leeway_terminal::prompt(runtime, backend, self.style)?,
        }
        Ok(())
    }
}

impl Drift {
    pub fn run(self, runtime: &Runtime) -> Result {
        let names: Vec<_> = self.pattern.split(',').map(|name| leeway_terminal::quoted(name.trim())).collect();
        let query = Some(format!("SHOW DRIFT {}", names.join(", ")));
        Query { query, place: self.place, style: self.style }.run(runtime)
    }
}

impl Place {
    fn open(self, runtime: &Runtime, one_statement: bool) -> Result<Backend> {
        let backend = match self.server {
            None => {
                let engine = self.engine.open(Vec::new())?;
                let mut session = engine.session();
                session.last_statement = one_statement;
                Backend::Embedded(engine, session)
            }
            Some(server) => {
                let password = || std::env::var("LEEWAY_PASSWORD").or_else(|_| leeway_terminal::read_password());
                let credentials = self.user.map(|user| password().map(|password| (user, password))).transpose()?;
                let config =
                    ClientConfig { server, credentials, tls_ca: self.tls_ca, settings: self.engine.settings() };
                Backend::Remote(runtime.block_on(Client::connect(config))?)
            }
        };
        Ok(backend)
    }
}
