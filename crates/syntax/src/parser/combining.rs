//! Commands that bring in other rows.

use super::Parser;
use super::name::{Shape, split_indices};
use super::option::{Options, set};
use crate::ast::*;
use crate::{Diagnostic, Name, Result};

pub(super) const JOIN_KINDS: [(&str, JoinKind); 8] = [
    ("inner", JoinKind::Inner),
    ("left", JoinKind::Left),
    ("outer", JoinKind::Left),
    ("right", JoinKind::Right),
    ("full", JoinKind::Full),
    ("cross", JoinKind::Cross),
    ("semi", JoinKind::Semi),
    ("anti", JoinKind::Anti),
];

#[derive(Default)]
struct JoinOptions {
    kind: Option<JoinKind>,
    overwrite: Option<bool>,
    max: usize,
    left: Option<Name>,
    right: Option<Name>,
}

const JOIN_OPTIONS: &Options<JoinOptions> = &[
    ("type", |p, o| set(&mut o.kind, p.choice(&JOIN_KINDS))),
    ("overwrite", |p, o| set(&mut o.overwrite, p.boolean())),
    ("max", |p, o| set(&mut o.max, p.count("`max`", 0..))),
    ("left", |p, o| set(&mut o.left, p.side_alias())),
    ("right", |p, o| set(&mut o.right, p.side_alias())),
];

#[derive(Default)]
struct GraphOptions {
    start: Option<GraphStart>,
    edge: Option<(Name, bool, Name)>,
    max_depth: usize,
    depth_field: Option<Name>,
    support_array: bool,
    batch_mode: bool,
    filter: Option<Expr>,
}

const GRAPH_OPTIONS: &Options<GraphOptions> = &[
    ("start", |p, o| set(&mut o.start, p.graph_start())),
    ("edge", |p, o| set(&mut o.edge, p.edge())),
    ("maxDepth", |p, o| set(&mut o.max_depth, p.count("`maxDepth`", 0..))),
    ("depthField", |p, o| set(&mut o.depth_field, p.label())),
    ("supportArray", |p, o| set(&mut o.support_array, p.boolean())),
    ("batchMode", |p, o| set(&mut o.batch_mode, p.boolean())),
    // This lifts a limit on rows that only OpenSearch has.
    ("usePIT", |p, _| p.boolean().map(drop)),
    ("filter", |p, o| set(&mut o.filter, p.parenthesized(Parser::expr))),
];

impl Parser<'_> {
    /// `prefix` is the kind that stood before `join`.
    pub(super) fn join(&mut self, prefix: Option<JoinKind>) -> Result<CommandKind> {
        let start = self.start;
        let mut options = JoinOptions::default();
        self.options(&mut options, JOIN_OPTIONS)?;
        if prefix.zip(options.kind).is_some_and(|(prefix, kind)| prefix != kind) {
            return Err(Diagnostic::invalid(self.since(start), "`type` differs from the kind before `join`"));
        }
        let kind = prefix.or(options.kind).unwrap_or(JoinKind::Inner);
        self.skip_hints()?;
        let (criteria, right) = if self.eat_keyword("on") || self.eat_keyword("where") {
            (JoinCriteria::On(self.expr()?), self.dataset(Self::indices)?)
        } else {
            match self.join_fields_and_dataset()? {
                (fields, right) if fields.is_empty() && kind == JoinKind::Cross => {
                    (JoinCriteria::On(self.expr_since(start, ExprKind::Literal(Literal::Bool(true)))), right)
                }
                (fields, right) => (JoinCriteria::Fields(fields), right),
            }
        };
        let (right_alias, dataset_alias) = match (options.right, self.alias()?) {
            (None, alias) => (alias, None),
            both => both,
        };
        let (left_alias, overwrite, max) = (options.left, options.overwrite.unwrap_or(true), options.max);
        let join = Join { kind, left_alias, right_alias, dataset_alias, criteria, right, overwrite, max };
        Ok(CommandKind::Join(Box::new(join)))
    }

    fn side_alias(&mut self) -> Result<Name> {
        let alias = self.label()?;
        self.eat(",");
        Ok(alias)
    }

    /// Hints such as `hint.left.key=value` change no result.
    fn skip_hints(&mut self) -> Result<()> {
        while self
            .attempt(|p| p.field().ok().filter(|key| key.text.to_lowercase().starts_with("hint.") && p.eat("=")))
            .is_some()
        {
            self.side_alias()?;
        }
        Ok(())
    }

    /// In `join a, b c t1, t2`, the indices are the names after the last gap that has no comma.
    fn join_fields_and_dataset(&mut self) -> Result<(Vec<Name>, Dataset)> {
        let (mut fields, mut last) = (Vec::new(), Vec::new());
        while self.at_name(Shape::Index) && (last.is_empty() || !self.at_keyword("as")) {
            fields.append(&mut last);
            last = self.list(Self::index)?;
        }
        if self.at("[") || last.is_empty() {
            fields.append(&mut last);
            return Ok((fields, self.dataset(Self::indices)?));
        }
        Ok((fields, Dataset::Indices(split_indices(last))))
    }

    pub(super) fn dataset(&mut self, indices: fn(&mut Self) -> Result<Vec<Name>>) -> Result<Dataset> {
        if self.at("[") { self.subsearch().map(Dataset::Subsearch) } else { indices(self).map(Dataset::Indices) }
    }

    pub(super) fn lookup(&mut self) -> Result<CommandKind> {
        let pair = |p: &mut Self| {
            let lookup_field = p.field()?;
            Ok(LookupPair { field: p.alias()?.unwrap_or_else(|| lookup_field.clone()), lookup_field })
        };
        let (index, keys) = (self.index()?, self.list(pair)?);
        let (mode, outputs) = if self.at_command_end() {
            (LookupMode::Replace, Vec::new())
        } else {
            let modes =
                [("replace", LookupMode::Replace), ("output", LookupMode::Replace), ("append", LookupMode::Append)];
            (self.choice(&modes)?, self.list(pair)?)
        };
        Ok(CommandKind::Lookup(Lookup { index, keys, mode, outputs }))
    }

    pub(super) fn append_col(&mut self) -> Result<CommandKind> {
        let mut overwrite = false;
        self.options(&mut overwrite, &[("override", |p, overwrite| set(overwrite, p.boolean()))])?;
        Ok(CommandKind::AppendCol(AppendCol { overwrite, pipeline: self.subpipeline()? }))
    }

    pub(super) fn union(&mut self, opens: bool) -> Result<CommandKind> {
        let start = self.start;
        let mut max_out = 0;
        self.options(&mut max_out, &[("maxout", |p, max_out| set(max_out, p.count("`maxout`", 0..)))])?;
        let datasets = self.loose_list(
            |p| p.at("[") || p.at_name(Shape::Index),
            |p| p.dataset(|p| p.count_command().and_then(|()| p.index()).map(|index| split_indices(vec![index]))),
        )?;
        if opens && datasets.len() < 2 {
            return Err(Diagnostic::invalid(self.since(start), "`union` needs at least two datasets"));
        }
        Ok(CommandKind::Union(Union { datasets, max_out: Some(max_out).filter(|max_out| *max_out > 0) }))
    }

    pub(super) fn graph_lookup(&mut self, opens: bool) -> Result<CommandKind> {
        let indices = self.indices()?;
        let mut options = GraphOptions::default();
        self.options(&mut options, GRAPH_OPTIONS)?;
        let GraphOptions { start, edge, max_depth, depth_field, support_array, batch_mode, filter } = options;
        let start = start.ok_or_else(|| self.expected("`start=`"))?;
        if let (true, GraphStart::Field(field)) = (opens, &start) {
            return Err(Diagnostic::invalid(field.span, "with no source before it, `graphlookup` starts from values")
                .with_help("quote the value, or put `source=… |` first"));
        }
        let (from_field, bidirectional, to_field) = edge.ok_or_else(|| self.expected("`edge=`"))?;
        self.expect_keyword("as")?;
        Ok(CommandKind::GraphLookup(Box::new(GraphLookup {
            indices,
            start,
            from_field,
            to_field,
            bidirectional,
            max_depth,
            depth_field,
            support_array,
            batch_mode,
            filter,
            output: self.label()?,
        })))
    }

    fn graph_start(&mut self) -> Result<GraphStart> {
        if !self.at("?") && matches!(self.peek(Self::literal), Ok(None)) {
            return self.field().map(GraphStart::Field);
        }
        let values = self.list(|p| {
            let start = p.start;
            let value = p.constant()?.ok_or_else(|| p.expected("a value"))?;
            Ok(p.expr_since(start, value))
        });
        values.map(GraphStart::Values)
    }

    /// `from-->to` or `from<->to`
    fn edge(&mut self) -> Result<(Name, bool, Name)> {
        let from = self.field()?;
        let bidirectional = self.eat("<->");
        if !bidirectional && !self.eat("-->") {
            return Err(self.expected("`-->` or `<->`"));
        }
        Ok((from, bidirectional, self.field()?))
    }
}
