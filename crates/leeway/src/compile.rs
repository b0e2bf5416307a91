//! `leeway compile`.

use std::io::{self, Write};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use leeway_engine::Target;
use tokio::runtime::Runtime;

use crate::Result;
use crate::engine::EngineArgs;

#[derive(clap::Args)]
pub struct Compile {
    /// PPL or SQL
    query: String,
    /// What to compile it to
    #[arg(long, value_parser = PossibleValuesParser::new(Target::ALL.iter().map(|(name, _)| name)).try_map(|name| name.parse::<Target>()))]
    to: Target,
    #[command(flatten)]
    engine: EngineArgs,
}

impl Compile {
    pub fn run(self, runtime: &Runtime) -> Result {
        let engine = self.engine.open(Vec::new())?;
        let prepared = runtime.block_on(engine.prepare(&self.query, &engine.session(), &[]))?;
        for warning in &prepared.plan()?.warnings {
            eprintln!("{}", leeway_terminal::in_words(warning));
        }
        let mut output = io::stdout();
        output.write_all(&prepared.compile(self.to)?)?;
        Ok(output.flush()?)
    }
}
