//! A plan as one statement of Spark 4 SQL, which reads the same files and needs nothing of ours.
//!
//! Each operator is a step of a `WITH`, and column 7 is `c7`. How each type is held is in [`syntax::type_name`].

mod aggregate;
mod call;
mod cast;
mod expr;
mod files;
mod json;
mod parquet;
mod pattern;
mod relation;
mod scan;
mod search;
mod syntax;
mod template;
mod time;
mod time_format;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use itertools::Itertools;
use leeway_plan::ir::Plan;
use leeway_values::data_file::DataFile;

use crate::Refusal;
use crate::prune::pruned;

type Sql = Result<String, Refusal>;

/// For each scan's source and indices, its files in source order.
pub type Files = HashMap<(usize, Vec<String>), Vec<DataFile>>;

/// With the legacy setting, a backslash in a literal would be read otherwise than it was meant. A schema is checked
/// before any row is read, and this one is then none.
const SETTINGS_CHECK: &str =
    r"true OR from_json('', IF(length('\\') = 1, 'a INT', 'a escapedStringLiterals_must_be_false')) IS NULL";

pub fn export(plan: &Plan, files: &Files) -> Result<String, Refusal> {
    let (plan, writer) = (pruned(plan), Writer::new(files.clone()));
    let mut rows = writer.relation(&plan.relation)?;
    let columns = plan.output.iter().map(|(name, value)| {
        Ok(format!("{}, {}", syntax::string(name), writer.for_client(&writer.expr(value)?, &value.ty)?))
    });
    // A name in a literal can hold anything, which one in backticks cannot.
    let columns = format!("named_struct({})", columns.collect::<Result<Vec<_>, _>>()?.join(", "));
    let result = writer.computed(&mut rows, vec![columns]).concat();
    let order = writer.order_by(&mut rows, &plan.order)?;
    // Sorted apart, since in the last query a name of the result would hide a column of ours.
    let rows = writer.step(format!("SELECT * FROM {rows}{order}"));
    let steps = writer.steps.take().into_iter().enumerate().map(|(at, step)| format!("t{at} AS ({step})")).join(",\n");
    Ok(format!("WITH\n{steps}\nSELECT {result}.* FROM {rows} WHERE {SETTINGS_CHECK}\n"))
}

struct Writer {
    files: Files,
    steps: RefCell<Vec<String>>,
    variables: Cell<usize>,
    /// What `$fail` stands for.
    failure: RefCell<String>,
    /// Nothing may stop the query unless all of these are true.
    guards: RefCell<Vec<String>>,
}

impl Writer {
    fn new(files: Files) -> Writer {
        let (steps, variables, guards) = Default::default();
        Writer { files, steps, variables, failure: RefCell::new("NULL".into()), guards }
    }

    fn variable(&self) -> String {
        format!("v{}", self.variables.replace(self.variables.get() + 1))
    }

    /// Adds a query to the `WITH`, and gives its name.
    fn step(&self, query: String) -> String {
        let mut steps = self.steps.borrow_mut();
        steps.push(query);
        format!("t{}", steps.len() - 1)
    }
}

fn refuse<T>(what: impl std::fmt::Display) -> Result<T, Refusal> {
    Err(Refusal::Unsupported(format!("Spark SQL cannot express {what}")))
}
