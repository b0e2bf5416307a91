//! The fields that a query does so little with that a survey may spare itself some reading.

use std::collections::HashSet;

use leeway_syntax::Name;
use leeway_syntax::ast::{BinaryOp, CommandKind, Expr, ExprKind, Literal, Node, Query};
use leeway_values::Demand;
use leeway_values::time::parse_timestamp;

use super::{Collector, Views, aliases};

const FEW_ROWS: usize = 100;

/// Notes what a query that only picks rows of one source and shows them does with its fields: in
/// `… | sort a | head | fields a, b`, only `a` is examined, and `b` is late.
///
/// A lookup such as `where id = 7` probably gives few rows too. That guess is worth making only if `no_reuse`: where
/// other queries follow, they gain more from cached columns.
pub fn note_uses(query: &Query, no_reuse: bool, demand: &mut Demand) {
    let collector = Collector { aliases: aliases(query), views: &Views::new(), sources: Vec::new() };
    let (mut shown, mut matched, mut examined) = <(Demand, Demand, Demand)>::default();
    let (mut limited, mut as_text) = (false, HashSet::new());
    for command in &query.commands {
        let names = match &command.kind {
            _ if !command.subqueries().is_empty() => return,
            CommandKind::Fields(_) => &mut shown,
            CommandKind::Where(condition) => {
                limited |= no_reuse && is_lookup(condition);
                condition.walk(&mut |part| as_text.extend(matched_as_text(part).map(|field| field.span)));
                &mut examined
            }
            CommandKind::Search(_) | CommandKind::Sort(_) => &mut examined,
            CommandKind::Head(head) => {
                limited |= head.count.saturating_add(head.offset) <= FEW_ROWS;
                continue;
            }
            _ => return,
        };
        command.visit(&mut |node| {
            if let Node::Field(field) = node {
                collector.need(if as_text.contains(&field.span) { &mut matched } else { names }, &field.text);
            }
        });
    }
    if limited {
        demand.late = &(&shown.paths - &matched.paths) - &examined.paths;
    }
    demand.examined = (!examined.all).then_some(examined.paths);
}

/// The field in `field = 'text'`. Only if the text spells a time would an `any` field be compared as something else.
fn matched_as_text(test: &Expr) -> Option<&Name> {
    let ExprKind::Binary { op: BinaryOp::Equal | BinaryOp::NotEqual, left, right } = &test.kind else { return None };
    let (ExprKind::Field(field), ExprKind::Literal(Literal::String(text))) = (&left.kind, &right.kind) else {
        return None;
    };
    parse_timestamp(text.as_bytes()).is_none().then_some(field)
}

fn is_lookup(condition: &Expr) -> bool {
    match &condition.kind {
        ExprKind::Binary { op: BinaryOp::And, left, right } => is_lookup(left) || is_lookup(right),
        ExprKind::Binary { op: BinaryOp::Equal, right, .. } => matches!(right.kind, ExprKind::Literal(_)),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn uses(text: &str, no_reuse: bool) -> Demand {
        let mut demand = Demand::default();
        note_uses(leeway_syntax::parse(text).unwrap().statement.unwrap().query(), no_reuse, &mut demand);
        demand
    }

    #[test]
    fn fields_that_only_a_head_shows_are_read_late() {
        let late = |text, no_reuse| Vec::from_iter(uses(text, no_reuse).late);
        assert_eq!(late("source=t | sort a | head 5 | fields a, b", false), ["b"]);
        assert!(late("source=t | sort a | fields a, b", true).is_empty());
        assert_eq!(late("source=t | where a = 1 | fields b", true), ["b"]);
        assert!(late("source=t | where a = 1 | fields b", false).is_empty());
    }

    #[test]
    fn a_field_is_examined_unless_it_is_only_shown_or_matched() {
        for (text, is_examined) in [
            ("source=t | where n > 1 | sort m", false),
            ("source=t | where a.b = 'x1' or a.b != '7'", false),
            ("source=t | where a.b = 'x1' or a.b = '2026-03-01'", true),
            ("source=t | fields a.b | sort a.b", true),
            ("source=t | where isnull(a)", true),
            ("source=t as x | sort x.a.b", true),
            ("source=t deadline", true),
            ("source=t | dedup n", true),
        ] {
            assert_eq!(uses(text, false).examines("a.b"), is_examined, "{text}");
        }
    }
}
