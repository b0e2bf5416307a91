//! `append`, `appendpipe`, `appendcol`, `union` and `multisearch`.

use leeway_syntax::ast::{self, AppendCol, CommandKind, Query, Union};
use leeway_syntax::{Diagnostic, Result, Span};

use crate::analyze::scope::Field;
use crate::analyze::{Analyzer, Pipeline};
use crate::ir::{Comparison, JoinKind, SortKey};

impl Analyzer<'_> {
    pub(super) fn append(&mut self, rows: &mut Pipeline, query: &Query) -> Result<()> {
        // With no source there are no rows to add.
        if query.commands.first().is_some_and(|first| opens(&first.kind)) {
            let more = self.query(query)?;
            *rows = self.union(vec![rows.clone(), more], query.span)?;
        }
        Ok(())
    }

    pub(super) fn append_pipe(&mut self, rows: &mut Pipeline, pipeline: &Query) -> Result<()> {
        let mut more = rows.clone();
        self.commands(&mut more, &pipeline.commands)?;
        *rows = self.union(vec![rows.clone(), more], pipeline.span)?;
        Ok(())
    }

    /// The subsearch starts again from the query's source. Rows are paired by position.
    pub(super) fn append_col(&mut self, rows: &mut Pipeline, append: &AppendCol) -> Result<()> {
        let span = append.pipeline.span;
        let source =
            self.openings.last().cloned().ok_or_else(|| Diagnostic::invalid(span, "appendcol needs a source"))?;
        let mut more = self.detach(&source, span)?;
        self.commands(&mut more, &append.pipeline.commands)?;
        let (left, right) = (self.row_number(rows, Vec::new()), self.row_number(&mut more, Vec::new()));
        rows.join(JoinKind::Full, &more, left.clone().compare(Comparison::Equal, right.clone()));
        rows.order = vec![SortKey::new(left.or_else(right.clone()), false)];

        for field in more.scope.listed() {
            match rows.scope.find(&field.name) {
                Some(old) if append.overwrite => {
                    let arms = vec![(right.clone().is_not_null(), field.operand.clone().into_shown())];
                    let chosen = self.case(arms, Some(old.into_shown()), span)?;
                    self.assign(rows, &field.name, chosen);
                }
                Some(_) => {}
                None => rows.scope.set(Field::new(&field.name, field.operand.clone())),
            }
        }
        Ok(())
    }

    pub(super) fn union_command(&mut self, first: Option<Pipeline>, union: &Union, span: Span) -> Result<Pipeline> {
        let datasets = union.datasets.iter().map(|dataset| self.dataset(dataset));
        let inputs = first.map(Ok).into_iter().chain(datasets).collect::<Result<_>>()?;
        let mut rows = self.union(inputs, span)?;
        if let Some(most) = union.max_out {
            rows.limit(0, most);
        }
        Ok(rows)
    }

    pub(super) fn multisearch(&mut self, queries: &[Query], span: Span) -> Result<Pipeline> {
        let inputs = queries.iter().map(|query| self.query(query)).collect::<Result<_>>()?;
        let mut rows = self.union(inputs, span)?;
        if let Some(time) = rows.scope.find(ast::TIME_FIELD) {
            rows.sort([self.time_key(&time, true)?]);
        }
        Ok(rows)
    }
}

fn opens(command: &CommandKind) -> bool {
    use CommandKind::*;
    matches!(
        command,
        Search(_)
            | Describe(_)
            | ShowDatasources
            | ShowDrift(_)
            | ShowWarnings
            | MakeResults(_)
            | Multisearch(_)
            | Union(_)
            | GraphLookup(_)
    )
}
