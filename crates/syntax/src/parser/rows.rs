//! Commands that keep, order and change rows and fields.

use super::Parser;
use super::call::field_expr;
use super::name::Shape;
use super::option::{Options, set};
use crate::ast::*;
use crate::{Diagnostic, Name, Result};

const CONVERSIONS: [&str; 10] =
    ["auto", "ctime", "dur2sec", "memk", "mktime", "mstime", "none", "num", "rmcomma", "rmunit"];

pub(super) const BIN_OPTIONS: &Options<BinOptions> = &[
    ("span", |p, o| set(&mut o.span, p.bin_span())),
    ("minspan", |p, o| set(&mut o.min_span, p.span_length())),
    ("bins", |p, o| set(&mut o.bins, p.count("`bins`", 2..=50_000))),
    ("aligntime", |p, o| set(&mut o.align_time, p.align_time())),
    ("start", |p, o| set(&mut o.start, p.float())),
    ("end", |p, o| set(&mut o.end, p.float())),
];

type Placeholders = Vec<(String, Name)>;

const FOREACH_OPTIONS: &Options<(Option<ForeachMode>, Placeholders)> = &[
    ("mode", |p, (mode, _)| set(mode, p.choice(&FOREACH_MODES))),
    ("fieldstr", |p, (_, names)| p.placeholder("FIELD", names)),
    ("matchstr", |p, (_, names)| p.placeholder("MATCHSTR", names)),
    ("matchseg1", |p, (_, names)| p.placeholder("MATCHSEG1", names)),
    ("matchseg2", |p, (_, names)| p.placeholder("MATCHSEG2", names)),
    ("matchseg3", |p, (_, names)| p.placeholder("MATCHSEG3", names)),
    ("itemstr", |p, (_, names)| p.placeholder("ITEM", names)),
    ("iterstr", |p, (_, names)| p.placeholder("ITER", names)),
];

const FOREACH_MODES: [(&str, ForeachMode); 4] = [
    ("multifield", ForeachMode::Multifield),
    ("multivalue", ForeachMode::Multivalue),
    ("json_array", ForeachMode::JsonArray),
    ("auto_collections", ForeachMode::AutoCollections),
];

impl Parser<'_> {
    pub(super) fn regex(&mut self) -> Result<CommandKind> {
        let field = self.field()?;
        let negated = self.eat("!=");
        if !negated && !self.eat("=") {
            return Err(self.expected("`=` or `!=`"));
        }
        Ok(CommandKind::Regex(Regex { field, negated, pattern: self.string()? }))
    }

    pub(super) fn fields(&mut self) -> Result<CommandKind> {
        let exclude = !self.eat("+") && self.eat("-");
        let fields = self.field_list()?;
        let with_children = fields.iter().any(|field| self.source(field.span) == "`*`");
        Ok(CommandKind::Fields(Fields { exclude, fields, with_children }))
    }

    pub(super) fn rename(&mut self) -> Result<CommandKind> {
        let renames = self.loose_list(Self::at_field, |p| {
            let from = p.field()?;
            p.expect_keyword("as")?;
            Ok(Rename { from, to: p.label()? })
        });
        renames.map(CommandKind::Rename)
    }

    pub(super) fn eval(&mut self) -> Result<CommandKind> {
        self.assignments(Shape::Field, Self::expr).map(CommandKind::Eval)
    }

    pub(super) fn field_format(&mut self) -> Result<CommandKind> {
        self.assignments(Shape::Field, Self::concatenation).map(CommandKind::Eval)
    }

    fn assignments(&mut self, shape: Shape, value: fn(&mut Self) -> Result<Expr>) -> Result<Vec<Assignment>> {
        self.list(|p| {
            let field = p.name(shape, "a field")?;
            p.expect("=")?;
            Ok(Assignment { field, value: value(p)? })
        })
    }

    /// `"prefix".value."suffix"`
    fn concatenation(&mut self) -> Result<Expr> {
        let first = self.expr()?;
        if !self.at(".") {
            return Ok(first);
        }
        let start = first.span.start;
        let mut parts = vec![as_text(first)];
        while self.eat(".") {
            parts.push(as_text(self.expr()?));
        }
        Ok(self.expr_since(start, ExprKind::call("concat", parts, self.since(start))))
    }

    pub(super) fn foreach(&mut self) -> Result<CommandKind> {
        let start = self.start;
        let (mut options, mut targets) = ((None, Vec::new()), Vec::new());
        self.options(&mut options, FOREACH_OPTIONS)?;
        while !self.at("[") {
            let computed = self.at_string() || self.at_call();
            targets.push(if computed { self.value()? } else { field_expr(self.name(Shape::Field, "a field or `[`")?) });
            self.eat(",");
            self.options(&mut options, FOREACH_OPTIONS)?;
        }
        let (mode, placeholders) = options;
        let mode = mode.unwrap_or(match targets.as_slice() {
            [Expr { kind: ExprKind::Call { name, .. }, .. }] if name.text == "json_array" => ForeachMode::JsonArray,
            _ => ForeachMode::Multifield,
        });
        if targets.is_empty() && mode != ForeachMode::AutoCollections {
            return Err(self.expected("a field"));
        }
        if targets.len() > 1 && mode != ForeachMode::Multifield {
            return Err(Diagnostic::invalid(self.since(start), "this mode of `foreach` takes one collection"));
        }
        self.expect("[")?;
        self.expect_keyword("eval")?;
        let assignments = self.assignments(Shape::Template, Self::expr)?;
        self.expect("]")?;
        Ok(CommandKind::Foreach(Foreach { mode, targets, placeholders, assignments }))
    }

    fn placeholder(&mut self, placeholder: &str, names: &mut Placeholders) -> Result<()> {
        let name = self.name_or_string(Shape::Template, "a name")?;
        names.push((placeholder.to_owned(), Name::new(name.text.trim_matches(['<', '>']), name.span)));
        Ok(())
    }

    pub(super) fn sort(&mut self) -> Result<CommandKind> {
        let limit = if self.eat_negative() { None } else { self.leading_count(0)?.filter(|limit| *limit > 0) };
        Ok(CommandKind::Sort(Sort { limit, keys: self.list(Self::sort_key)? }))
    }

    pub(super) fn sort_key(&mut self) -> Result<SortKey> {
        let start = self.start;
        let sign = if self.eat("-") { Some(true) } else { self.eat("+").then_some(false) };
        let (sort_as, field) = if self.at_call() {
            let kinds = [("auto", SortAs::Auto), ("str", SortAs::Str), ("num", SortAs::Num), ("ip", SortAs::Ip)];
            let help =
                "to sort by an expression, name it with `eval`; to sort by a column such as count(), use backticks";
            (self.choice(&kinds).map_err(|error| error.with_help(help))?, self.parenthesized(Self::field)?)
        } else {
            (SortAs::Auto, self.field()?)
        };
        let suffix = self.eat_choice(&[("asc", false), ("a", false), ("desc", true), ("d", true)]);
        if sign.is_some() && suffix.is_some() {
            return Err(Diagnostic::invalid(self.since(start), "a sort key takes a sign or a direction, not both"));
        }
        Ok(SortKey { field, descending: sign.or(suffix).unwrap_or(false), sort_as })
    }

    /// The count that may follow a command's name, as `5` or `limit=5`.
    pub(super) fn leading_count(&mut self, least: usize) -> Result<Option<usize>> {
        (self.eat_option("limit") || self.at_number()).then(|| self.count("the count", least..)).transpose()
    }

    pub(super) fn head(&mut self) -> Result<CommandKind> {
        let count = self.leading_count(0)?.unwrap_or(10);
        let offset = self.after("from", |p| p.count("the offset", 0..))?.unwrap_or(0);
        Ok(CommandKind::Head(Head { count, offset }))
    }

    pub(super) fn dedup(&mut self) -> Result<CommandKind> {
        const OPTIONS: &Options<Dedup> = &[
            ("keepempty", |p, o| set(&mut o.keep_empty, p.boolean())),
            ("consecutive", |p, o| set(&mut o.consecutive, p.boolean())),
        ];
        let count = self.leading_count(1)?.unwrap_or(1);
        let mut dedup = Dedup { count, fields: Vec::new(), keep_empty: false, consecutive: false };
        self.options(&mut dedup, OPTIONS)?;
        dedup.fields = self.field_list()?;
        self.options(&mut dedup, OPTIONS)?;
        Ok(CommandKind::Dedup(dedup))
    }

    pub(super) fn fill_null(&mut self) -> Result<CommandKind> {
        let rule = self.choice::<fn(&mut Self) -> Result<FillNull>>(&[
            ("with", |p| {
                Ok(FillNull::With { value: p.value()?, fields: p.after("in", Self::field_list)?.unwrap_or_default() })
            }),
            ("using", |p| p.assignments(Shape::Field, Self::expr).map(FillNull::Using)),
            ("value", |p| {
                p.expect("=")?;
                Ok(FillNull::With { value: p.value()?, fields: p.optional_fields()? })
            }),
        ])?;
        rule(self).map(CommandKind::FillNull)
    }

    pub(super) fn replace(&mut self) -> Result<CommandKind> {
        let pairs = self.list(|p| {
            let pattern = p.string()?;
            p.expect_keyword("with")?;
            Ok((pattern, p.string()?))
        })?;
        self.expect_keyword("in")?;
        Ok(CommandKind::Replace(Replace { pairs, fields: self.field_list()? }))
    }

    pub(super) fn convert(&mut self) -> Result<CommandKind> {
        let mut time_format = Text { value: "%m/%d/%Y %H:%M:%S".to_owned(), span: self.next_span() };
        self.options(&mut time_format, &[("timeformat", |p, format| set(format, p.string()))])?;
        let conversions = self.loose_list(Self::at_call, |p| {
            let span = p.next_span();
            let function = Name::new(p.choice(&CONVERSIONS.map(|name| (name, name)))?, span);
            Ok(Conversion { function, field: p.parenthesized(Self::field)?, alias: p.alias()? })
        })?;
        Ok(CommandKind::Convert(Convert { time_format, conversions }))
    }

    pub(super) fn bin(&mut self) -> Result<CommandKind> {
        let mut options = Box::<BinOptions>::default();
        self.options(&mut *options, BIN_OPTIONS)?;
        let field = self.field()?;
        self.options(&mut *options, BIN_OPTIONS)?;
        Ok(CommandKind::Bin(Bin { field, options, alias: self.alias()? }))
    }

    fn bin_span(&mut self) -> Result<BinSpan> {
        let measure = self.measure().to_ascii_lowercase();
        let Some((coefficient, base)) = measure.split_once("log") else {
            return self.span_length().map(BinSpan::Length);
        };
        let span = self.advance(measure.len());
        let number = |text: &str, default| if text.is_empty() { Ok(default) } else { text.parse::<f64>() };
        match (number(coefficient, 1.0), number(base, 10.0)) {
            (Ok(coefficient), Ok(base)) if coefficient > 0.0 && base > 1.0 && (coefficient * base).is_finite() => {
                Ok(BinSpan::Log { coefficient, base })
            }
            _ => Err(Diagnostic::invalid(span, "a span such as `2log10` needs a factor above 0 and a base above 1")),
        }
    }

    fn align_time(&mut self) -> Result<AlignTime> {
        let time = self.loose_text("`earliest`, `latest` or a time")?;
        Ok(match time.value.to_ascii_lowercase().as_str() {
            "earliest" => AlignTime::Earliest,
            "latest" => AlignTime::Latest,
            _ => AlignTime::At(time),
        })
    }
}

fn as_text(expr: Expr) -> Expr {
    let span = expr.span;
    match expr.kind {
        ExprKind::Literal(Literal::String(_)) => expr,
        _ => Expr { kind: ExprKind::Cast { value: Box::new(expr), to: Name::new("string", span) }, span },
    }
}
