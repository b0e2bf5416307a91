//! `graphlookup`: the index is gathered into one graph, which is searched once for each distinct start.

use leeway_syntax::ast::{GraphLookup, GraphStart};
use leeway_syntax::{Result, Span};
use leeway_values::Type;

use crate::analyze::aggregate::Measure;
use crate::analyze::scope::{Field, Scope};
use crate::analyze::{Analyzer, Operand, Pipeline};
use crate::ir::{AggregateFunction, CastRule, Comparison, Expr, JoinKind, Relation};

type Members = Vec<(String, Type)>;

impl Analyzer<'_> {
    pub(super) fn open_graph_lookup(&mut self, graph: &GraphLookup, span: Span) -> Result<Pipeline> {
        let mut rows = self.values(&[], [Vec::new()], span);
        self.graph_lookup(&mut rows, &GraphLookup { batch_mode: false, ..graph.clone() }, span)?;
        Ok(rows)
    }

    pub(super) fn graph_lookup(&mut self, rows: &mut Pipeline, graph: &GraphLookup, span: Span) -> Result<()> {
        let mut start = match &graph.start {
            GraphStart::Field(field) => {
                let operand = self.resolve(rows, field)?;
                self.node_keys(&operand)?
            }
            GraphStart::Values(values) => {
                let values = self.exprs(rows, values)?.into_iter().map(|operand| operand.value.text());
                Expr::call("array", values.collect(), Type::array(Type::String))
            }
        };
        if let (true, GraphStart::Field(field)) = (graph.batch_mode, &graph.start) {
            start = self.batch(rows, start, &field.text, span)?;
        }
        let start = self.extend(rows, start.text().or_else(Expr::string("[]")));

        let mut searches = rows.clone();
        let starts = self.gather(&mut searches, AggregateFunction::CollectDistinct, start.clone(), span)?;
        let (index, nodes, mut members) = self.nodes(graph, span)?;
        searches.join(JoinKind::Inner, &index, Expr::boolean(true));
        members.extend(graph.depth_field.iter().map(|name| (name.text.clone(), Type::Int)));
        let reached = Type::array(Type::Struct(members.into()));
        let (max_depth, both_ways) = (Expr::integer(graph.max_depth as i64), Expr::boolean(graph.bidirectional));
        let results =
            Expr::call("traverse", vec![starts.clone(), nodes, max_depth, both_ways], Type::array(reached.clone()));

        let (key, reached) = (self.column(Type::String), self.column(reached));
        let arrays = vec![(key.clone(), starts), (reached.clone(), results)];
        searches.apply(|input| Relation::Unnest { input, arrays, position: None, keep_empty: false });
        rows.join(JoinKind::Left, &searches, start.compare(Comparison::Equal, Expr::from(&key)));
        rows.scope.set(Field::new(&graph.output.text, Operand::new(Expr::from(&reached), span)));
        Ok(())
    }

    /// One row that holds all the rows, under the start field's name. Gives all their starts.
    fn batch(&mut self, rows: &mut Pipeline, start: Expr, name: &str, span: Span) -> Result<Expr> {
        let mut starts = rows.clone();
        let key = self.column(Type::String);
        let arrays = vec![(key.clone(), start)];
        starts.apply(|input| Relation::Unnest { input, arrays, position: None, keep_empty: false });
        let all_starts = self.gather(&mut starts, AggregateFunction::CollectDistinct, Expr::from(&key), span)?;

        let (document, in_order) =
            (document(&rows.scope), AggregateFunction::Collect { order: rows.order.clone(), limit: None });
        let all_rows = self.gather(rows, in_order, document, span)?;
        rows.join(JoinKind::Inner, &starts, Expr::boolean(true));
        rows.scope = Scope::closed(vec![Field::new(name, Operand::new(all_rows, span))]);
        Ok(all_starts)
    }

    /// The index as one row, the array of its nodes, and the members of their documents.
    fn nodes(&mut self, graph: &GraphLookup, span: Span) -> Result<(Pipeline, Expr, Members)> {
        let mut index = self.source(&graph.indices)?;
        self.filter(&mut index, graph.filter.iter().collect())?;
        let (to, from) = (self.resolve(&index, &graph.to_field)?, self.resolve(&index, &graph.from_field)?);
        let members = index.scope.listed().map(|field| (field.name.clone(), field.operand.shown().ty)).collect();
        let parts =
            [("to", self.node_keys(&to)?), ("from", self.node_keys(&from)?), ("document", document(&index.scope))];
        let in_order = AggregateFunction::Collect { order: index.order.clone(), limit: None };
        let node = Expr::structure(parts.map(|(name, value)| (name.to_owned(), value)));
        let nodes = self.gather(&mut index, in_order, node, span)?;
        Ok((index, nodes, members))
    }

    /// Edges match by text, as joins do.
    fn node_keys(&self, operand: &Operand) -> Result<Expr> {
        Ok(self.array(operand)?.cast(Type::array(Type::String), CastRule::Text))
    }

    fn gather(&mut self, rows: &mut Pipeline, function: AggregateFunction, value: Expr, span: Span) -> Result<Expr> {
        let ty = Type::array(value.ty.clone());
        let (_, mut results) = self.group(rows, &[], vec![Measure::new(function, value, ty, span)])?;
        Ok(results.remove(0).value)
    }
}

fn document(scope: &Scope) -> Expr {
    Expr::structure(scope.listed().map(|field| (field.name.clone(), field.operand.shown())))
}
