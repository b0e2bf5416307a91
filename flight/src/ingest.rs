//! Bulk ingest: a stream of batches becomes one commit to an index.

use arrow::array::RecordBatch;
use arrow_flight::sql::{CommandStatementIngest, TableExistsOption, TableNotExistOption};
use futures::{Stream, TryStreamExt};
use leeway_engine::Upload;
use tokio::time::timeout;
use tonic::Status;

use crate::access::Call;
use crate::metadata::{CATALOG, SCHEMA};
use crate::queries::Runner;
use crate::status::{self, Result};

/// Gives the number of rows stored.
pub async fn ingest(
    runner: &Runner,
    call: &Call,
    command: CommandStatementIngest,
    mut batches: impl Stream<Item = Result<RecordBatch>> + Unpin,
) -> Result<u64> {
    if !call.user().may_write(&command.table) {
        return Err(status::denied(format!("you may not write to the index `{}`", command.table)));
    }
    replaces(runner, &command).await?;

    // It takes no turn while it waits for its client.
    let mut upload = Upload::default();
    let late = |_| status::timeout("the client sent nothing", "client_timeout_seconds", runner.client_timeout);
    while let Some(batch) = timeout(runner.client_timeout.duration(), batches.try_next()).await.map_err(late)?? {
        let written = tokio::task::spawn_blocking(move || upload.write(&batch).map(|()| upload)).await;
        upload = written.map_err(status::internal)?.map_err(status::from_engine)?;
    }

    // Another client may have made the index meanwhile.
    let replace = replaces(runner, &command).await?;
    let (engine, index) = (runner.engine.clone(), command.table.clone());
    let rows = runner.work(async move { engine.ingest(upload, index, replace).await.map_err(status::from_engine) });
    let rows = rows.await?;
    call.connection.note_change();
    tracing::info!(user = call.user().name, index = command.table, rows, replace, "ingest");
    Ok(rows)
}

/// Whether the command replaces the index's rows, or else why it cannot be carried out.
async fn replaces(runner: &Runner, command: &CommandStatementIngest) -> Result<bool> {
    let is_other = |given: &Option<String>, only| given.as_deref().is_some_and(|name| !name.is_empty() && name != only);
    if is_other(&command.catalog, CATALOG) || is_other(&command.schema, SCHEMA) {
        return Err(Status::not_found(format!("indices are in the schema {SCHEMA} of the catalog {CATALOG}")));
    }
    if command.temporary || command.transaction_id.is_some() || !command.options.is_empty() {
        return Err(Status::unimplemented("ingest has no temporary tables, transactions or options"));
    }
    let (index, options) = (&command.table, command.table_definition_options.unwrap_or_default());
    let tables = runner.engine.tables(&runner.engine.session()).await.map_err(status::from_engine)?;
    match (tables.contains(index), options.if_exists(), options.if_not_exist()) {
        (true, TableExistsOption::Append, _) | (false, _, TableNotExistOption::Create) => Ok(false),
        (true, TableExistsOption::Replace, _) => Ok(true),
        (true, ..) => Err(Status::already_exists(format!("the index `{index}` exists; append to it or replace it"))),
        (false, ..) => Err(Status::not_found("no such index; ingest in a mode that creates it")),
    }
}
