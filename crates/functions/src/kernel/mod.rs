//! What a kernel is, and how to write one in a few lines:
//!
//! ```text
//! "repeat" => kernel(|call| {
//!     let (text, times) = (call.text(0)?, call.integer_or(1, 2)?);
//!     call.map(|row| Some(text.get(row)?.repeat(usize::try_from(times.get(row)?).ok()?)))
//! }),
//! ```

mod call;
mod compiled;
mod output;

use std::sync::Arc;

use arrow::array::ArrayRef;
use leeway_values::pattern::TooCostly;
use leeway_values::{Type, Value};

pub use call::{Call, MAX_TEXT_BYTES, Reader};
pub use compiled::{Compiled, CompiledRows};
pub use output::{Date, Output, Time, Timestamp, as_any};

pub trait Kernel: Send + Sync {
    /// Gives `rows` values. Each argument has that many too, or one if it is a constant.
    ///
    /// A row that must be given up is null in the result and is pushed to `failed`. An error is a user's mistake that
    /// stops the query in both modes.
    fn run(&self, args: &[ArrayRef], rows: usize, failed: &mut Vec<usize>) -> Result<ArrayRef, String>;
}

/// What is known of an argument before any row is read.
#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub ty: Type,
    pub constant: Option<Value>,
}

impl Argument {
    pub fn constant_text(&self) -> Option<&str> {
        self.constant.as_ref()?.as_str()
    }
}

/// What a family answers when it is asked for a name.
pub type Bound = Result<Option<Arc<dyn Kernel>>, String>;

/// Why a row has no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The row is given up, as a failed cast.
    Unfit,
    /// The query stops with this message.
    Mistake(String),
}

impl From<String> for Failure {
    fn from(message: String) -> Failure {
        Failure::Mistake(message)
    }
}

impl From<TooCostly> for Failure {
    fn from(_: TooCostly) -> Failure {
        Failure::Unfit
    }
}

/// A family's answer, from the function that computes one batch.
pub fn kernel(run: impl Fn(&mut Call) -> Result<ArrayRef, String> + Send + Sync + 'static) -> Bound {
    Ok(Some(from_fn(run)))
}

pub fn from_fn(run: impl Fn(&mut Call) -> Result<ArrayRef, String> + Send + Sync + 'static) -> Arc<dyn Kernel> {
    struct FromFn<F>(F);

    impl<F: Fn(&mut Call) -> Result<ArrayRef, String> + Send + Sync> Kernel for FromFn<F> {
        fn run(&self, args: &[ArrayRef], rows: usize, failed: &mut Vec<usize>) -> Result<ArrayRef, String> {
            self.0(&mut Call { args, rows, failed })
        }
    }

    Arc::new(FromFn(run))
}

/// The text of an argument that must be a literal, such as a unit.
pub fn word(arguments: &[Argument], index: usize) -> Result<&str, String> {
    let constant = arguments.get(index).and_then(Argument::constant_text);
    constant.ok_or_else(|| format!("argument {} must be a string literal", index + 1))
}
