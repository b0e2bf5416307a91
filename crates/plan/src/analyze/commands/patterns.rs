//! `patterns`: each line with placeholders for what varies in it.

use leeway_syntax::Result;
use leeway_syntax::ast::{GroupKey, PatternMethod, PatternMode, Patterns};
use leeway_values::{Type, Value};

use crate::analyze::aggregate::Measure;
use crate::analyze::cast::key;
use crate::analyze::scope::{Field, Scope};
use crate::analyze::{Analyzer, Operand, Pipeline};
use crate::ir::{Aggregate, AggregateFunction, Comparison, Expr, JoinKind, Relation, SortKey};

impl Analyzer<'_> {
    pub(super) fn patterns(&mut self, rows: &mut Pipeline, command: &Patterns) -> Result<()> {
        let counts = command.mode == PatternMode::Aggregation;
        let by =
            command.by.iter().map(|by| if counts { self.by_key(rows, by, true) } else { self.expr(rows, &by.expr) });
        let mut by = by.collect::<Result<Vec<_>>>()?;
        let input = self.expr(rows, &command.input)?;
        let line = self.extend(rows, self.cast(&input, &Type::String)?);
        let pattern = match command.method {
            PatternMethod::SimplePattern => self.simple_pattern(&input.derive(line.clone()), command)?,
            PatternMethod::Brain => self.brain(rows, line.clone(), &by, command),
        };
        let mut pattern = input.derive(self.extend(rows, pattern.or_else(Expr::string(""))));

        let texts = Type::array(Type::String);
        let (mut lines, mut later) = (Expr::call("array", vec![line.clone()], texts.clone()), Vec::new());
        if counts {
            let (order, limit) = (rows.order.clone(), Some(command.max_sample_count as u64));
            let samples = Measure::new(AggregateFunction::Collect { order, limit }, line, texts, input.span);
            by.push(pattern.clone());
            let (mut keys, results) = self.group(rows, &by, vec![Measure::count_rows(input.span), samples])?;
            pattern = keys.pop().unwrap_or(pattern);
            let names = command.by.iter().map(GroupKey::name);
            rows.scope = Scope::closed(names.zip(keys).map(|(name, key)| Field::new(name, key)).collect());
            lines = results[1].value.clone();
            later.extend(["pattern_count", "sample_logs"].into_iter().zip(results));
        }
        if command.show_numbered_token {
            let tokens = Expr::call("pattern_tokens", vec![pattern.value.clone(), lines], Type::Map);
            later.insert(later.len().min(1), ("tokens", pattern.derive(tokens)));
            pattern = pattern.derive(Expr::call("pattern_numbered", vec![pattern.value.clone()], Type::String));
        }
        self.assign_last(rows, &command.new_field.text, pattern);
        later.into_iter().for_each(|(name, operand)| self.assign_last(rows, name, operand));
        Ok(())
    }

    fn simple_pattern(&self, line: &Operand, command: &Patterns) -> Result<Expr> {
        let given = command.pattern.as_ref().filter(|given| !given.value.is_empty());
        let (variable, span) = given.map_or(("[a-zA-Z0-9]+", line.span), |given| (&given.value, given.span));
        let [variable, placeholder] = [variable, "<*>"].map(|text| Operand::new(Expr::string(text), span));
        Ok(self.call("regexp_replace", &[line.clone(), variable, placeholder], span)?.value)
    }

    /// Masking leaves few distinct lines. Each group's are gathered, given their patterns together, and joined back.
    fn brain(&mut self, rows: &mut Pipeline, line: Expr, by: &[Operand], command: &Patterns) -> Expr {
        let mut keys: Vec<_> = by.iter().map(|operand| self.extend(rows, key(operand))).collect();
        keys.push(self.extend(rows, Expr::call("pattern_mask", vec![line], Type::String)));

        let mut learned = Pipeline::new(rows.relation.clone(), Scope::default(), Vec::new());
        learned.filter(keys[by.len()].clone().is_not_null());
        let count = (Aggregate { function: AggregateFunction::Count, value: Expr::boolean(true) }, Type::BigInt);
        let mut distinct = self.aggregate(&mut learned, keys.clone(), vec![count]);
        let line_and_count = distinct.split_off(by.len());
        let order = vec![SortKey::new(line_and_count[0].clone(), false)];
        let gathered = line_and_count.into_iter().map(|value| {
            let (ty, function) =
                (Type::array(value.ty.clone()), AggregateFunction::Collect { order: order.clone(), limit: None });
            (Aggregate { function, value }, ty)
        });
        let mut learned_keys = self.aggregate(&mut learned, distinct, gathered.collect());

        let mut args = learned_keys.split_off(by.len());
        let lines = args[0].clone();
        args.push(Expr::integer(command.variable_count_threshold.try_into().unwrap_or(i64::MAX)));
        args.push(Expr::literal(Value::Double(command.frequency_threshold_percentage)));
        let patterns = Expr::call("pattern_brain", args, Type::array(Type::String));
        let (line, pattern) = (self.column(Type::String), self.column(Type::String));
        learned_keys.push(Expr::from(&line));
        let arrays = vec![(line, lines), (pattern.clone(), patterns)];
        learned.apply(|input| Relation::Unnest { input, arrays, position: None, keep_empty: false });

        let same = keys.into_iter().zip(learned_keys).map(|(own, learned)| own.compare(Comparison::Same, learned));
        rows.join(JoinKind::Left, &learned, Expr::all(same));
        Expr::from(&pattern)
    }

    /// Gives the columns of the keys, and then of the aggregates.
    fn aggregate(&mut self, rows: &mut Pipeline, keys: Vec<Expr>, aggregates: Vec<(Aggregate, Type)>) -> Vec<Expr> {
        let keys: Vec<_> = keys.into_iter().map(|key| self.define(key)).collect();
        let aggregates: Vec<_> = aggregates.into_iter().map(|(aggregate, ty)| (self.column(ty), aggregate)).collect();
        let columns = keys.iter().map(|(column, _)| column).chain(aggregates.iter().map(|(column, _)| column));
        let columns = columns.map(Expr::from).collect();
        rows.apply(|input| Relation::Aggregate { input, keys, aggregates });
        columns
    }
}
