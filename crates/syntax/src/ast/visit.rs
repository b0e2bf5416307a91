//! Walks over the tree, for callers that need not know each command.

use super::*;

#[derive(Clone, Copy, Debug)]
pub enum Node<'a> {
    Command(&'a Command),
    /// A field or wildcard pattern that a command may read.
    Field(&'a Name),
    Expr(&'a Expr),
}

impl Query {
    /// Visits every command and expression, those of subsearches too, and every field that they may read.
    ///
    /// Fields come as written, so some carry a join's alias, or name a lambda's parameter or an earlier command's
    /// result. What a command reads without naming it comes with an empty span: `@timestamp` for `reverse`, say,
    /// and `*` for a search term that looks in every field. Fields that only pass through are not reported.
    pub fn visit(&self, visitor: &mut impl FnMut(Node<'_>)) {
        let mut walker = Walker { visitor };
        walker.query(self);
    }
}

impl Command {
    /// The queries in brackets that belong directly to this command, those in its expressions included.
    pub fn subqueries(&self) -> Vec<&Query> {
        let mut queries = self.datasets();
        for expr in self.exprs() {
            expr.walk(&mut |expr| queries.extend(expr.subquery()));
        }
        queries
    }

    /// Each list of indices and index patterns that this command itself reads as one source.
    pub fn index_lists(&self) -> Vec<&[Name]> {
        let mut lists = match &self.kind {
            CommandKind::Search(search) => vec![search.from.indices()],
            CommandKind::Describe(indices) | CommandKind::ShowDrift(indices) => vec![&indices[..]],
            CommandKind::Join(join) => vec![join.right.indices()],
            CommandKind::Lookup(lookup) => vec![std::slice::from_ref(&lookup.index)],
            CommandKind::Union(union) => union.datasets.iter().map(Dataset::indices).collect(),
            CommandKind::GraphLookup(graph) => vec![&graph.indices[..]],
            _ => Vec::new(),
        };
        lists.retain(|list| !list.is_empty());
        lists
    }

    /// As [`Query::visit`], for one command.
    pub fn visit(&self, visitor: &mut impl FnMut(Node<'_>)) {
        Walker { visitor }.command(self);
    }

    fn datasets(&self) -> Vec<&Query> {
        match &self.kind {
            CommandKind::Search(search) => search.from.subsearch().into_iter().collect(),
            CommandKind::Multisearch(queries) => queries.iter().collect(),
            CommandKind::Join(join) => join.right.subsearch().into_iter().collect(),
            CommandKind::Append(query) | CommandKind::AppendPipe(query) => vec![query],
            CommandKind::AppendCol(append) => vec![&append.pipeline],
            CommandKind::Sql(Sql::UnionAll(query)) => vec![query],
            CommandKind::Union(union) => union.datasets.iter().filter_map(Dataset::subsearch).collect(),
            _ => Vec::new(),
        }
    }

    fn exprs(&self) -> Vec<&Expr> {
        self.operands().exprs
    }

    /// Every command is listed, so that the compiler asks what a new one reads.
    fn operands(&self) -> Operands<'_> {
        use CommandKind as K;
        let none = Operands::default();
        match &self.kind {
            K::Describe(_) | K::ShowDatasources | K::ShowDrift(_) | K::ShowWarnings | K::MakeResults(_) => none,
            K::Head(_) | K::Append(_) | K::AppendCol(_) | K::AppendPipe(_) | K::Union(_) => none,
            K::Search(search) => search.terms.iter().fold(none, Operands::terms),
            K::Multisearch(_) | K::Reverse | K::Timewrap(_) => none.implied(TIME_FIELD, true),
            K::Where(condition) => none.exprs([condition]),
            K::Regex(Regex { field, .. }) | K::Bin(Bin { field, .. }) | K::Rex(Rex { field, .. }) => {
                none.fields([field])
            }
            K::Expand(Expand { field, .. }) | K::MvExpand(MvExpand { field, .. }) | K::NoMv(field) => {
                none.fields([field])
            }
            K::Flatten(Flatten { field, .. }) | K::Spath(Spath { input: field, .. }) => none.fields([field]),
            K::Fields(Fields { fields, .. }) | K::Dedup(Dedup { fields, .. }) | K::Replace(Replace { fields, .. }) => {
                none.fields(fields)
            }
            K::Rename(renames) => none.fields(renames.iter().map(|rename| &rename.from)),
            K::Eval(assignments) => none.values(assignments),
            K::Foreach(foreach) => {
                let accumulators = foreach.assignments.iter().filter(|_| foreach.mode != ForeachMode::Multifield);
                none.exprs(&foreach.targets)
                    .values(&foreach.assignments)
                    .fields(accumulators.map(|assignment| &assignment.field))
                    .implied("*", foreach.targets.is_empty())
            }
            K::Sort(sort) => none.fields(sort.keys.iter().map(|key| &key.field)),
            K::FillNull(FillNull::With { value, fields }) => none.exprs([value]).fields(fields),
            K::FillNull(FillNull::Using(fills)) => none.values(fills).fields(fills.iter().map(|fill| &fill.field)),
            K::Convert(convert) => none.fields(convert.conversions.iter().map(|conversion| &conversion.field)),
            K::Parse(extract) | K::Grok(extract) => none.exprs([&extract.input]),
            K::Patterns(patterns) => none.exprs([&patterns.input]).keys(&patterns.by),
            K::MvCombine(combine) => none.fields([&combine.field]).implied("*", true),
            K::Stats(stats) | K::EventStats(stats) => none.stats(stats),
            K::StreamStats(stream) => none.exprs(&stream.reset_before).exprs(&stream.reset_after).stats(&stream.stats),
            K::Top(top) => none.fields(&top.fields).fields(&top.by),
            K::Chart(chart) => none
                .exprs([&chart.aggregate.call])
                .fields(chart.row.iter().chain(&chart.column).map(|split| &split.field)),
            K::Timechart(chart) => none.exprs([&chart.aggregate.call]).fields([&chart.time_field]).fields(&chart.by),
            K::Trendline(trendline) => none
                .fields(trendline.sort.iter().map(|key| &key.field))
                .fields(trendline.averages.iter().map(|average| &average.field)),
            K::AddTotals(totals) => none
                .fields(&totals.fields)
                .implied("*", totals.row && totals.fields.is_empty())
                .maybe(&totals.label_field),
            K::Sql(sql) => none.exprs(sql.exprs()).implied("*", sql.reads_all()),
            K::Transpose(_) => none.implied("*", true),
            K::XySeries(series) => none.fields([&series.x, &series.y_name]).fields(&series.y_data),
            K::Join(join) => match &join.criteria {
                JoinCriteria::On(condition) => none.exprs([condition]),
                JoinCriteria::Fields(fields) | JoinCriteria::Using(fields) => {
                    none.fields(fields).implied("*", fields.is_empty())
                }
            },
            K::Lookup(lookup) => none
                .fields(lookup.keys.iter().flat_map(|key| [&key.lookup_field, &key.field]))
                .fields(lookup.outputs.iter().map(|output| &output.lookup_field))
                .maybe(lookup.outputs.iter().filter(|_| lookup.mode == LookupMode::Append).map(|output| &output.field)),
            K::GraphLookup(graph) => match &graph.start {
                GraphStart::Field(field) => none.fields([field]),
                GraphStart::Values(values) => none.exprs(values),
            }
            .fields([&graph.from_field, &graph.to_field])
            .exprs(&graph.filter)
            .implied("*", true),
        }
    }
}

impl Dataset {
    fn indices(&self) -> &[Name] {
        match self {
            Self::Indices(indices) => indices,
            Self::Subsearch(_) => &[],
        }
    }

    fn subsearch(&self) -> Option<&Query> {
        match self {
            Self::Indices(_) => None,
            Self::Subsearch(query) => Some(query),
        }
    }
}

impl Expr {
    /// Visits this expression and then those within it, from left to right. It does not enter subqueries.
    pub fn walk<'a>(&'a self, visitor: &mut impl FnMut(&'a Expr)) {
        visitor(self);
        for child in self.children() {
            child.walk(visitor);
        }
    }

    /// The expressions directly within this one, from left to right.
    pub fn children(&self) -> Vec<&Expr> {
        use ExprKind as K;
        match &self.kind {
            K::Literal(_) | K::Field(_) | K::Parameter(_) | K::Exists(_) | K::Subquery(_) => Vec::new(),
            K::Not(value) | K::Negate(value) | K::Eval(value) => vec![value],
            K::Cast { value, .. } | K::Interval { value, .. } | K::Lambda { body: value, .. } => vec![value],
            K::Binary { left, right, .. } => vec![left, right],
            K::In { value, list } => [&**value].into_iter().chain(list).collect(),
            K::Between { value, low, high } => vec![value, low, high],
            K::InSubquery { values, .. } | K::Call { args: values, .. } => values.iter().collect(),
            K::Case { arms, otherwise } => {
                arms.iter().flat_map(|(condition, value)| [condition, value]).chain(otherwise.as_deref()).collect()
            }
            K::Span { field, .. } => field.as_deref().into_iter().collect(),
        }
    }

    /// As [`Expr::children`], to change them.
    pub fn children_mut(&mut self) -> Vec<&mut Expr> {
        use ExprKind as K;
        match &mut self.kind {
            K::Literal(_) | K::Field(_) | K::Parameter(_) | K::Exists(_) | K::Subquery(_) => Vec::new(),
            K::Not(value) | K::Negate(value) | K::Eval(value) => vec![value],
            K::Cast { value, .. } | K::Interval { value, .. } | K::Lambda { body: value, .. } => vec![value],
            K::Binary { left, right, .. } => vec![left, right],
            K::In { value, list } => [&mut **value].into_iter().chain(list).collect(),
            K::Between { value, low, high } => vec![value, low, high],
            K::InSubquery { values, .. } | K::Call { args: values, .. } => values.iter_mut().collect(),
            K::Case { arms, otherwise } => {
                arms.iter_mut().flat_map(|(test, value)| [test, value]).chain(otherwise.as_deref_mut()).collect()
            }
            K::Span { field, .. } => field.as_deref_mut().into_iter().collect(),
        }
    }

    fn subquery(&self) -> Option<&Query> {
        match &self.kind {
            ExprKind::InSubquery { query, .. } | ExprKind::Exists(query) | ExprKind::Subquery(query) => Some(query),
            _ => None,
        }
    }
}

/// What one command reads, its datasets aside.
#[derive(Default)]
struct Operands<'a> {
    fields: Vec<&'a Name>,
    exprs: Vec<&'a Expr>,
    implied: Vec<&'a str>,
}

impl<'a> Operands<'a> {
    fn fields(mut self, fields: impl IntoIterator<Item = &'a Name>) -> Self {
        self.fields.extend(fields);
        self
    }

    /// Fields that the command defines, keeping their values where they exist.
    fn maybe(mut self, fields: impl IntoIterator<Item = &'a Name>) -> Self {
        self.implied.extend(fields.into_iter().map(|field| field.text.as_str()));
        self
    }

    fn implied(mut self, field: &'a str, applies: bool) -> Self {
        self.implied.extend(applies.then_some(field));
        self
    }

    fn exprs(mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Self {
        self.exprs.extend(exprs);
        self
    }

    fn values(self, assignments: &'a [Assignment]) -> Self {
        self.exprs(assignments.iter().map(|assignment| &assignment.value))
    }

    fn keys(self, keys: &'a [GroupKey]) -> Self {
        self.exprs(keys.iter().map(|key| &key.expr))
    }

    fn stats(self, stats: &'a Stats) -> Self {
        self.exprs(stats.aggregates.iter().map(|aggregate| &aggregate.call)).keys(&stats.by)
    }

    fn terms(self, terms: &'a SearchExpr) -> Self {
        match &terms.kind {
            SearchKind::Term(_) => self.implied("*", true),
            SearchKind::Compare { field, .. } | SearchKind::In { field, .. } => self.fields([field]),
            SearchKind::Earliest(_) | SearchKind::Latest(_) => self.implied(TIME_FIELD, true),
            SearchKind::Not(term) => self.terms(term),
            SearchKind::And(terms) | SearchKind::Or(terms) => terms.iter().fold(self, Self::terms),
        }
    }
}

struct Walker<'v> {
    visitor: &'v mut dyn FnMut(Node<'_>),
}

impl Walker<'_> {
    fn query(&mut self, query: &Query) {
        query.commands.iter().for_each(|command| self.command(command));
    }

    fn command(&mut self, command: &Command) {
        (self.visitor)(Node::Command(command));
        let operands = command.operands();
        operands.fields.into_iter().for_each(|field| (self.visitor)(Node::Field(field)));
        operands.implied.into_iter().for_each(|field| self.field(field, Span::default()));
        operands.exprs.into_iter().for_each(|expr| expr.walk(&mut |expr| self.expr(expr)));
        command.datasets().into_iter().for_each(|query| self.query(query));
    }

    fn expr(&mut self, expr: &Expr) {
        (self.visitor)(Node::Expr(expr));
        match &expr.kind {
            ExprKind::Field(field) => (self.visitor)(Node::Field(field)),
            ExprKind::Span { field: None, .. } => self.field(TIME_FIELD, Span::default()),
            ExprKind::Call { name, args, .. } => self.call(&name.text, args),
            _ => expr.subquery().into_iter().for_each(|query| self.query(query)),
        }
    }

    fn call(&mut self, name: &str, args: &[Expr]) {
        if matches!((name, args), ("earliest" | "latest", [_])) {
            self.field(TIME_FIELD, Span::default());
        }
        if !MULTI_FIELD_SEARCHES.contains(&name) {
            return;
        }
        // The text of `query_string` may name any field, before a colon.
        let text = args.last().map(|text| &text.kind);
        let plain = matches!(text, Some(ExprKind::Literal(Literal::String(text))) if !text.contains(':'));
        if name == "query_string" && !plain || args.len() == 1 {
            self.field("*", Span::default());
        }
        if let [list, _] = args {
            for entry in list.children() {
                if let ExprKind::Literal(Literal::String(field)) = &entry.kind {
                    self.field(field, entry.span);
                }
            }
        }
    }

    fn field(&mut self, text: &str, span: Span) {
        (self.visitor)(Node::Field(&Name::new(text, span)));
    }
}
