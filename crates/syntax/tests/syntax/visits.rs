use leeway_syntax::ast::Node;

use crate::query;

#[test]
fn every_field_that_is_read_is_visited() {
    for (text, expected) in [
        ("source=t a=1 OR NOT b in (1) earliest=-1h", "a b @timestamp"),
        ("source=t error", "*"),
        ("source=t | eval x = a + f(b) | rename c* as y* | fields - d", "a b c* d"),
        ("source=t | where a in [source=u | where [source=v | stats max(c)] > b]", "c b a"),
        ("source=t | where multi_match(['a', b*], 'x') or match('c', d)", "a b* c"),
        ("source=t | where query_string(['a'], 'b:c')", "* a"),
        ("source=t | stats latest(a) as x by b, span(1h)", "@timestamp a b @timestamp"),
        ("source=t | streamstats reset_after=a sum(b) | timechart avg(c) by d", "a b @timestamp d c"),
        ("source=t | join on a = b [source=u | sort c] | join v", "a b c *"),
        ("source=t | lookup u a as b append c as d", "a b c d"),
        ("source=t | foreach mode=multivalue a [eval b = 1]", "b a"),
        ("source=t | fillnull using a = b | appendpipe [top c by d] | reverse", "a b c d @timestamp"),
        ("source=t | addtotals | transpose", "* *"),
    ] {
        let mut fields = Vec::new();
        query(text).visit(&mut |node| {
            if let Node::Field(field) = node {
                fields.push(field.text.clone());
            }
        });
        assert_eq!(fields.join(" "), expected, "{text}");
    }
}

#[test]
fn a_command_lists_its_own_subqueries_and_indices() {
    let query = query("source=t | join on a in [source=u | append [source=v]] [source=w] | union x, [source=y]");
    let counts: Vec<_> =
        query.commands.iter().map(|c| (c.subqueries().len(), c.index_lists().concat().len())).collect();
    assert_eq!(counts, [(0, 1), (2, 0), (1, 1)]);
}
