//! The process's engine, and the arguments that open it.

use std::sync::OnceLock;

use bytesize::ByteSize;
use leeway_engine::{Config, Engine, Settings};

use crate::Result;
use crate::sources::SourceArgs;

/// Kept here so that it is never dropped: freeing its cache would only keep the user waiting.
static ENGINE: OnceLock<Engine> = OnceLock::new();

/// Leaves at once, with no spilled files left behind.
pub fn exit(status: i32) -> ! {
    ENGINE.get().inspect(|engine| engine.abandon());
    std::process::exit(status)
}

#[derive(clap::Args)]
pub struct EngineArgs {
    /// A folder, a file or an object store's URL [default: .]
    #[arg(short, long, value_hint = clap::ValueHint::AnyPath)]
    pub data: Option<String>,
    #[command(flatten)]
    pub sources: SourceArgs,
    /// Give null for a failed cast and skip a bad record, counting each, rather than fail
    #[arg(short, long)]
    permissive: bool,
    /// Change a setting, such as unmapped_fields=load
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = setting)]
    settings: Vec<(String, String)>,
    /// The most memory for queries and caches together, such as 4GiB [default: a share of the machine's]
    #[arg(long, value_name = "SIZE")]
    pub memory_limit: Option<ByteSize>,
    /// How many threads one query may keep busy [default: one for each core]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl EngineArgs {
    pub fn settings(&self) -> Vec<(String, String)> {
        let permissive = self.permissive.then(|| ("ppl.query.permissive".into(), "true".into()));
        permissive.into_iter().chain(self.settings.iter().cloned()).collect()
    }

    /// The arguments' settings win over `defaults`.
    pub fn open(&self, defaults: Vec<(String, String)>) -> Result<Engine> {
        let mut settings = Settings::default();
        defaults.into_iter().chain(self.settings()).try_for_each(|(name, value)| settings.set(&name, &value))?;
        let engine = Engine::open(Config {
            data: self.data.clone().unwrap_or_else(|| ".".into()),
            settings,
            memory_limit: self.memory_limit.map(|size| usize::try_from(size.as_u64()).unwrap_or(usize::MAX)),
            threads: self.threads.map(usize::from),
            ..Config::default()
        })?;
        let engine = engine.with_sources(&self.sources.endpoints()?)?;
        self.sources.release_at_exit(engine.store());
        Ok(ENGINE.get_or_init(|| engine).clone())
    }
}

fn setting(text: &str) -> std::result::Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("a setting is NAME=VALUE")?;
    Settings::default().set(name, value)?;
    Ok((name.to_owned(), value.to_owned()))
}
