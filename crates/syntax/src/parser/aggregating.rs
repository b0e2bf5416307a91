//! Commands that summarize rows, charts aside.

use super::Parser;
use super::call::field_expr;
use super::literal::{parse_number, to_float};
use super::option::{Options, set};
use crate::ast::*;
use crate::{Diagnostic, Name, Result};

/// OpenSearch accepts all but the first and does nothing with them.
const STATS_OPTIONS: &Options<bool> = &[
    ("bucket_nullable", |p, bucket_nullable| set(bucket_nullable, p.boolean())),
    ("partitions", |p, _| p.count("`partitions`", 0..).map(drop)),
    ("allnum", |p, _| p.boolean().map(drop)),
    ("delim", |p, _| p.string().map(drop)),
    ("dedup_splitvalues", |p, _| p.boolean().map(drop)),
];

const STREAM_OPTIONS: &Options<StreamStats> = &[
    ("bucket_nullable", |p, o| set(&mut o.stats.bucket_nullable, p.boolean())),
    ("current", |p, o| set(&mut o.current, p.boolean())),
    ("window", |p, o| set(&mut o.window, p.count("`window`", 0..))),
    ("global", |p, o| set(&mut o.global, p.boolean())),
    ("reset_before", |p, o| set(&mut o.reset_before, p.expr())),
    ("reset_after", |p, o| set(&mut o.reset_after, p.expr())),
];

const TOP_OPTIONS: &Options<Top> = &[
    ("limit", |p, o| set(&mut o.count, p.count("`limit`", 0..))),
    ("showcount", |p, o| set(&mut o.show_count, p.boolean())),
    ("countfield", |p, o| set(&mut o.count_field, p.label())),
    ("usenull", |p, o| set(&mut o.use_null, p.boolean())),
];

/// `addcoltotals` has the first two.
const TOTALS_OPTIONS: &Options<AddTotals> = &[
    ("label", |p, o| set(&mut o.label, p.text_value())),
    ("labelfield", |p, o| set(&mut o.label_field, p.label())),
    ("fieldname", |p, o| set(&mut o.field_name, p.label())),
    ("row", |p, o| set(&mut o.row, p.boolean())),
    ("col", |p, o| set(&mut o.col, p.boolean())),
];

impl Parser<'_> {
    pub(super) fn stats(&mut self) -> Result<CommandKind> {
        self.aggregation(STATS_OPTIONS).map(CommandKind::Stats)
    }

    pub(super) fn event_stats(&mut self) -> Result<CommandKind> {
        self.aggregation(&STATS_OPTIONS[..1]).map(CommandKind::EventStats)
    }

    fn aggregation(&mut self, options: &Options<bool>) -> Result<Stats> {
        let mut bucket_nullable = true;
        self.options(&mut bucket_nullable, options)?;
        let (aggregates, by) = (self.aggregates()?, self.group_keys()?);
        self.options(&mut bucket_nullable, options)?;
        Ok(Stats { aggregates, by, bucket_nullable })
    }

    pub(super) fn stream_stats(&mut self) -> Result<CommandKind> {
        let stats = Stats { aggregates: Vec::new(), by: Vec::new(), bucket_nullable: true };
        let mut stream = Box::new(StreamStats {
            stats,
            current: true,
            window: 0,
            global: true,
            reset_before: None,
            reset_after: None,
        });
        self.options(&mut *stream, STREAM_OPTIONS)?;
        stream.stats.aggregates = self.aggregates()?;
        stream.stats.by = self.group_keys()?;
        self.options(&mut *stream, STREAM_OPTIONS)?;
        Ok(CommandKind::StreamStats(stream))
    }

    fn aggregates(&mut self) -> Result<Vec<Aggregate>> {
        self.loose_list(|p| !p.at_keyword("by") && p.at_call(), Self::aggregate)
    }

    pub(super) fn aggregate(&mut self) -> Result<Aggregate> {
        let no_aggregate = self.expected("an aggregate such as `count()` or `avg(field)`");
        let start = self.start;
        let kind = if self.at_call() {
            self.nested(Self::call)?
        } else if self.eat_keyword("count") || self.eat_keyword("c") {
            ExprKind::call("count", Vec::new(), self.since(start))
        } else {
            return Err(no_aggregate);
        };
        let ExprKind::Call { mut name, mut args, options } = kind else { return Err(no_aggregate) };
        if name.text == "c" {
            name.text = "count".to_owned();
        } else if let Some(percent) =
            name.text.strip_prefix("perc").or(name.text.strip_prefix('p')).and_then(parse_number)
        {
            if !to_float(&percent).is_some_and(|percent| (0.0..=100.0).contains(&percent)) {
                return Err(Diagnostic::invalid(name.span, "a percentile must be from 0 to 100"));
            }
            if args.len() != 1 {
                return Err(Diagnostic::invalid(self.since(start), format!("`{name}` takes one argument")));
            }
            args.push(Expr { kind: ExprKind::Literal(percent), span: name.span });
            name.text = "percentile".to_owned();
        }
        if self.rest().starts_with(['+', '-', '*', '/', '%']) && !self.at("/*") {
            return Err(Diagnostic::invalid(self.next_span(), "an aggregate cannot be part of an expression")
                .with_help("name each aggregate with `as`, and combine them in a later `eval`"));
        }
        let call = self.expr_since(start, ExprKind::Call { name, args, options });
        Ok(Aggregate { text: self.source(call.span).to_owned(), call, alias: self.alias()? })
    }

    /// `by …`, if that is next.
    pub(super) fn group_keys(&mut self) -> Result<Vec<GroupKey>> {
        let more = |p: &mut Self| p.at_field() && !p.at_keyword("as");
        let keys = self.after("by", |p| p.loose_list(more, Self::group_key))?.unwrap_or_default();
        match keys.iter().filter(|key| matches!(key.expr.kind, ExprKind::Span { .. })).nth(1) {
            Some(second) => Err(Diagnostic::invalid(second.expr.span, "`by` takes at most one span")
                .with_help("put the other field in buckets with `bin` first")),
            None => Ok(keys),
        }
    }

    fn group_key(&mut self) -> Result<GroupKey> {
        let start = self.start;
        if !self.at_call() {
            let field = self.field()?;
            return Ok(GroupKey { text: field.text.clone(), expr: field_expr(field), alias: None });
        }
        if !self.eat_keyword("span") {
            let help = "to group by an expression, name it with `eval` first";
            return Err(self.expected("a field or `span(…)`").with_help(help).suggest(self.word(), ["span"]));
        }
        self.expect("(")?;
        let field = if self.at_name_before(",") { Some(Box::new(field_expr(self.field()?))) } else { None };
        self.eat(",");
        let SpanLength { width, mut unit, .. } = self.span_length()?;
        if unit.is_none() && !self.word().is_empty() {
            unit = self.attempt(|p| p.span_length().ok().filter(|one| one.width == Literal::Integer(1))?.unit);
        }
        self.expect(")")?;
        let expr = self.expr_since(start, ExprKind::Span { field, width, unit });
        Ok(GroupKey { text: self.source(expr.span).split_whitespace().collect(), expr, alias: self.alias()? })
    }

    pub(super) fn top(&mut self, rare: bool) -> Result<CommandKind> {
        let mut top = Top {
            rare,
            count_field: Name::new("count", self.next_span()),
            count: self.leading_count(0)?.unwrap_or(10),
            fields: Vec::new(),
            by: Vec::new(),
            show_count: true,
            use_null: true,
        };
        self.options(&mut top, TOP_OPTIONS)?;
        top.fields = self.field_list()?;
        top.by = self.after("by", Self::field_list)?.unwrap_or_default();
        self.options(&mut top, TOP_OPTIONS)?;
        Ok(CommandKind::Top(top))
    }

    pub(super) fn trendline(&mut self) -> Result<CommandKind> {
        let sort = self.after("sort", Self::sort_key)?;
        let averages = self.loose_list(Self::at_call, |p| {
            let weighted = p.choice(&[("sma", false), ("wma", true)])?;
            p.expect("(")?;
            let points = p.count("the number of points", 1..)?;
            p.expect(",")?;
            let field = p.field()?;
            p.expect(")")?;
            let alias = p.alias()?.unwrap_or_else(|| Name::new(format!("{field}_trendline"), field.span));
            Ok(MovingAverage { weighted, points, field, alias })
        })?;
        Ok(CommandKind::Trendline(Trendline { sort, averages }))
    }

    pub(super) fn add_totals(&mut self) -> Result<CommandKind> {
        self.totals(true, TOTALS_OPTIONS)
    }

    pub(super) fn add_col_totals(&mut self) -> Result<CommandKind> {
        self.totals(false, &TOTALS_OPTIONS[..2])
    }

    fn totals(&mut self, row: bool, options: &Options<AddTotals>) -> Result<CommandKind> {
        let mut totals = AddTotals {
            fields: Vec::new(),
            row,
            col: !row,
            field_name: Name::new("Total", self.next_span()),
            label: "Total".to_owned(),
            label_field: None,
        };
        self.options(&mut totals, options)?;
        totals.fields = self.optional_fields()?;
        self.options(&mut totals, options)?;
        Ok(CommandKind::AddTotals(totals))
    }
}
