//! Compiles a parsed query to the IR.
//!
//! Each command turns a [`Pipeline`] into the next one. An expression becomes an [`Operand`], which knows what its
//! values may be, and [`Analyzer::cast`] fits it to what an operator needs. That is where the drift rules live, so a
//! command or function has no code of its own for them.

mod aggregate;
mod cast;
mod commands;
mod expr;
mod group;
mod operand;
mod parameters;
mod pipeline;
mod scope;
mod search;
mod source;
mod subsearch;
mod union;

use std::collections::BTreeSet;

use leeway_syntax::ast::Query;
use leeway_syntax::{Result, Span};
use leeway_values::{Drift, IndexSchema, Type, Value, Warning};

use crate::ir::{CastRule, Column, Expr, Plan};
use crate::{Settings, Source, Views, demands};
pub(crate) use cast::common_type;
use operand::Operand;
use parameters::Parameters;
use pipeline::Pipeline;
use scope::Scope;

/// Everything that analysis needs from outside the query.
pub struct Context<'a> {
    /// The indices of each of the query's [`demands`], sorted by name.
    pub sources: &'a [Vec<IndexSchema>],
    pub views: &'a Views,
    pub settings: &'a Settings,
    /// When the query started, in microseconds since the epoch.
    pub now: i64,
    /// With fewer than the query has, the plan can only describe it.
    pub parameters: &'a [Value],
    pub reports: Reports<'a>,
}

/// What `show` commands list.
#[derive(Clone, Copy, Default)]
pub struct Reports<'a> {
    pub warnings: &'a [Warning],
    pub drift: &'a [Drift],
    /// The sources that are tables rather than indices.
    pub tables: &'a [Table],
    /// What each [`Plan::probe`] so far gave.
    pub answers: &'a [(Span, Vec<i64>)],
}

/// Rows that a session provides under a name, such as `system.queries`.
#[derive(Clone, Debug)]
pub struct Table {
    pub name: String,
    pub columns: &'static [(&'static str, Type)],
    pub rows: Vec<Vec<Value>>,
}

pub fn analyze(query: &Query, context: &Context<'_>) -> Result<Plan> {
    let sources = demands(query, context.views);
    let (mut added, mut parameters) = (BTreeSet::new(), Parameters::default());
    // An unmapped name is added at its source, and ordinary scoping follows. So meeting one means starting again.
    loop {
        let mut analyzer = Analyzer {
            context,
            sources: &sources,
            added: &added,
            parameters: &parameters,
            to_add: BTreeSet::new(),
            next_column: 0,
            warnings: Vec::new(),
            locals: Vec::new(),
            outer: Vec::new(),
            openings: Vec::new(),
            probe: None,
        };
        let mut plan = analyzer.query(query).and_then(|rows| analyzer.output(rows, query.span));
        if let Some((span, rows)) = analyzer.probe.take() {
            plan = analyzer.output(rows, span).map(|plan| Plan { probe: Some(span), ..plan });
        }
        let mut to_add = analyzer.to_add;
        let mut mended = |error| parameters.find_stand_in(error, context.parameters.len());
        if to_add.is_empty() && !plan.as_ref().is_err_and(&mut mended) {
            return plan;
        }
        added.append(&mut to_add);
    }
}

struct Analyzer<'a> {
    context: &'a Context<'a>,
    sources: &'a [Source],
    /// The unmapped names that earlier passes found, each with its source.
    added: &'a BTreeSet<(usize, String)>,
    to_add: BTreeSet<(usize, String)>,
    parameters: &'a Parameters,
    next_column: u32,
    warnings: Vec<Warning>,
    /// Names that hide fields, innermost last: lambdas' parameters.
    locals: Vec<(String, Operand)>,
    /// The fields of the searches around a subsearch, innermost last.
    outer: Vec<Scope>,
    /// The rows that each query being analyzed began with, for `appendcol`.
    openings: Vec<Pipeline>,
    /// The command that stopped this pass, and the rows that it must see first.
    probe: Option<(Span, Pipeline)>,
}

impl Analyzer<'_> {
    fn column(&mut self, ty: Type) -> Column {
        self.next_column += 1;
        Column { id: self.next_column, ty }
    }

    /// A new column for a value.
    fn define(&mut self, value: Expr) -> (Column, Expr) {
        (self.column(value.ty.clone()), value)
    }

    fn warn(&mut self, warning: &Warning) {
        if !self.warnings.iter().any(|known| (known.kind, &known.field) == (warning.kind, &warning.field)) {
            self.warnings.push(warning.clone());
        }
    }

    fn output(&mut self, rows: Pipeline, span: Span) -> Result<Plan> {
        union::check_size(&rows.relation, span)?;
        let mut output = Vec::new();
        for field in rows.scope.listed() {
            field.operand.notices.iter().for_each(|notice| self.warn(notice));
            let value = field.operand.shown();
            let sent = value.ty.for_clients();
            output.push((field.name.clone(), value.cast(sent, CastRule::Text)));
        }
        let (parameters, warnings) = (self.parameters.types(), std::mem::take(&mut self.warnings));
        Ok(Plan { relation: rows.relation, order: rows.order, output, parameters, warnings, probe: None })
    }
}
