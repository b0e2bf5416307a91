//! Writes a result to stdout as it arrives.

mod chart;
mod csv;
mod table;
pub mod text;

use std::io::{self, BufWriter, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use arrow::datatypes::SchemaRef;
use arrow::error::ArrowError;
use arrow::json::{ArrayWriter, LineDelimitedWriter, WriterBuilder};
use leeway_syntax::ast::{CommandKind, Script, Statement};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::WriterProperties;

use crate::Failure;
use table::Table;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Table,
    Csv,
    /// One array of objects
    Json,
    /// One object a line
    Ndjson,
    Parquet,
}

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Style {
    #[arg(short, long, value_enum, default_value_t = Format::Table)]
    pub format: Format,
    /// Fit tables and charts to this many columns [default: the terminal's width]
    #[arg(long, value_name = "COLUMNS", value_parser = clap::value_parser!(u16).range(20..))]
    width: Option<u16>,
    /// In CSV, put no ' before text that a spreadsheet would run as a formula
    #[arg(long)]
    verbatim: bool,
}

pub(crate) struct Output {
    writer: Writer,
    /// The rows to draw after the table, and the width to draw them in.
    chart: Option<(Vec<RecordBatch>, u16)>,
    schema: SchemaRef,
}

enum Writer {
    Nothing,
    Table(Table, Stdout),
    Csv(Box<arrow::csv::Writer<Stdout>>, bool),
    Json(ArrayWriter<Stdout>),
    Ndjson(LineDelimitedWriter<Stdout>),
    Parquet(Box<ArrowWriter<Stdout>>),
}

impl Output {
    pub fn new(schema: &SchemaRef, style: Style, statement: &str) -> Result<Self, Failure> {
        let width = style.width.or_else(|| console::Term::stdout().size_checked().map(|(_, columns)| columns));
        let json = WriterBuilder::new().with_explicit_nulls(true);
        let out = Stdout::new();
        let script = leeway_syntax::parse(statement).ok();
        // The settings that `SET` lists are for people, and would only spoil a script's output.
        let only_sets = script.as_ref().is_some_and(|script| script.statement.is_none());
        let writer = match style.format {
            format if only_sets && format != Format::Table => Writer::Nothing,
            _ if schema.fields().is_empty() => Writer::Nothing,
            Format::Table => Writer::Table(Table::new(schema, width), out),
            Format::Csv => Writer::Csv(Box::new(arrow::csv::Writer::new(out)), style.verbatim),
            Format::Json => Writer::Json(json.build(out)),
            Format::Ndjson => Writer::Ndjson(json.build(out)),
            Format::Parquet => {
                let properties = WriterProperties::builder().set_compression(Compression::ZSTD(ZstdLevel::default()));
                let writer = ArrowWriter::try_new(out, schema.clone(), Some(properties.build()));
                Writer::Parquet(Box::new(writer.map_err(ArrowError::from)?))
            }
        };
        let width = width.filter(|_| style.format == Format::Table && script.is_some_and(ends_in_chart));
        Ok(Self { writer, chart: width.map(|width| (Vec::new(), width)), schema: schema.clone() })
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<(), Failure> {
        if let Some((rows, _)) = &mut self.chart {
            rows.push(batch.clone());
        }
        self.chart.take_if(|(rows, _)| rows.iter().map(RecordBatch::num_rows).sum::<usize>() > chart::MOST_ROWS);
        match &mut self.writer {
            Writer::Nothing => {}
            Writer::Table(table, out) => {
                table.write(batch, out)?;
                out.flush()?;
            }
            Writer::Csv(writer, verbatim) => writer.write(&csv::writable(batch, *verbatim)?)?,
            Writer::Json(writer) => writer.write(batch)?,
            Writer::Ndjson(writer) => {
                writer.write(batch)?;
                writer.get_mut().flush()?;
            }
            Writer::Parquet(writer) => writer.write(batch).map_err(ArrowError::from)?,
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<(), Failure> {
        // A result with no rows still has its header.
        self.write(&RecordBatch::new_empty(self.schema.clone()))?;
        let mut out = match self.writer {
            Writer::Nothing => return Ok(()),
            Writer::Table(table, mut out) => {
                table.finish(&mut out)?;
                if let Some((rows, width)) = self.chart {
                    write!(out, "{}", chart::draw(&concat_batches(&self.schema, &rows)?, width.into())?)?;
                }
                out
            }
            Writer::Csv(writer, _) => writer.into_inner(),
            Writer::Json(mut writer) => {
                writer.finish()?;
                writeln!(writer.get_mut())?;
                writer.into_inner()
            }
            Writer::Ndjson(writer) => writer.into_inner(),
            Writer::Parquet(writer) => writer.into_inner().map_err(ArrowError::from)?,
        };
        Ok(out.flush()?)
    }
}

/// The rows as `--format table` shows them where there is no width to fit.
pub fn rendered_table(schema: &SchemaRef, batches: &[RecordBatch]) -> Result<String, Failure> {
    let (mut table, mut out) = (Table::new(schema, None), Vec::new());
    batches.iter().try_for_each(|batch| table.write(batch, &mut out))?;
    table.finish(&mut out)?;
    Ok(String::from_utf8_lossy(&out).into_owned())
}

fn ends_in_chart(script: Script) -> bool {
    let Some(Statement::Query(query)) = script.statement else { return false };
    let mut commands = query.commands.iter().map(|command| &command.kind);
    let shaping =
        commands.rfind(|kind| !matches!(kind, CommandKind::Sort(_) | CommandKind::Head(_) | CommandKind::Where(_)));
    matches!(shaping, Some(CommandKind::Chart(_) | CommandKind::Timechart(_)))
}

/// Standard output. The formats' writers hide the kind of an error, so it notes here that its reader has left.
struct Stdout(BufWriter<io::Stdout>);

static CLOSED: AtomicBool = AtomicBool::new(false);

/// Whether stdout's reader has had enough, as with `| head`.
pub fn is_closed() -> bool {
    CLOSED.load(Ordering::Relaxed)
}

impl Stdout {
    fn new() -> Self {
        Self(BufWriter::with_capacity(1 << 16, io::stdout()))
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect_err(note_if_closed)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().inspect_err(note_if_closed)
    }
}

fn note_if_closed(error: &io::Error) {
    CLOSED.fetch_or(error.kind() == ErrorKind::BrokenPipe, Ordering::Relaxed);
}
