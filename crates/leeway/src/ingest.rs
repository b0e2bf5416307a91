//! `leeway ingest`.

use std::io::{self, Write};
use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};
use leeway_storage::{Ingested, Options, Progress, Store};
use leeway_terminal::counted;
use tokio::runtime::Runtime;

use crate::Result;
use crate::sources::{SourceArgs, release_on_interrupt};

#[derive(clap::Args)]
pub struct Ingest {
    /// The folder or object store's URL that holds the index
    #[arg(short, long, default_value = ".", value_hint = clap::ValueHint::DirPath)]
    data: String,
    /// The index to add to, or to make
    #[arg(short, long, value_name = "NAME")]
    index: String,
    /// An OpenSearch mapping, to keep with the index
    #[arg(short, long, value_name = "FILE")]
    mapping: Option<PathBuf>,
    /// Set bad lines aside and skip bad files, rather than fail
    #[arg(short, long)]
    permissive: bool,
    #[command(flatten)]
    clusters: SourceArgs,
    /// Files, folders, URLs, - for standard input, or NAME:INDEX of a --source
    #[arg(required = true, value_name = "FILE_OR_FOLDER", value_hint = clap::ValueHint::AnyPath)]
    sources: Vec<String>,
}

impl Ingest {
    pub fn run(self, runtime: &Runtime) -> Result {
        let Ingest { data, index, mapping, permissive, clusters, sources } = self;
        let read =
            |path: PathBuf| std::fs::read(&path).map_err(|error| format!("cannot read {}: {error}", path.display()));
        let mapping = mapping.map(read).transpose()?;
        let job = leeway_storage::Ingest { index, sources, mapping, permissive, ..Default::default() };
        let store = Store::create(&data, Options::default())?.with_sources(&clusters.endpoints()?)?;
        clusters.release_at_exit(&store);
        release_on_interrupt();

        let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left")?;
        let bar = ProgressBar::no_length().with_style(style);
        let outcome = runtime.block_on(store.ingest(&job, |Progress { done, total }| {
            bar.set_length(total);
            bar.set_position(done);
        }));
        bar.finish_and_clear();
        Ok(report(&outcome?, &data, &job.index)?)
    }
}

fn report(ingested: &Ingested, data: &str, index: &str) -> io::Result<()> {
    let mut errors = io::stderr().lock();
    for warning in &ingested.warnings {
        writeln!(errors, "warning: {warning}")?;
    }
    if ingested.bad_lines > 0 {
        writeln!(errors, "warning: set aside {} in:", counted(ingested.bad_lines, "bad line"))?;
        ingested.set_aside.iter().try_for_each(|file| writeln!(errors, "  {}/{file}", data.trim_end_matches('/')))?;
    }
    let mut summary =
        format!("Added {} from {} to {index}.", counted(ingested.rows, "row"), counted(ingested.files, "file"));
    if ingested.known_files > 0 {
        summary += &format!(" {} had nothing new.", counted(ingested.known_files, "file"));
    }
    writeln!(io::stdout(), "{summary}")
}
