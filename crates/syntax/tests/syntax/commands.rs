use crate::{outline, query};

/// Each query, and parts of the outline of its last command.
pub const CASES: &[(&str, &[&str])] = &[
    ("source=logs-7.0-2020.1*, eu:.hidden as l", &["Indices([logs-7.0-2020.1*, eu:.hidden]), alias: Some(l)"]),
    ("search index = `a,b`", &["Indices([a, b])", "terms: None"]),
    ("source=[source=a | head] as s", &["from: Subsearch(", "alias: Some(s)"]),
    ("a=1 OR b>2.5 x* source=t", &["And([Search{ Or([", r#"text: "1""#, "op: Greater", "Term(", r#"text: "x*""#]),
    ("source=t NOT source IN (007, 'b')", &["Not(Search{ In { field: source", r#"text: "007""#, "quoted: true"]),
    ("source=t url=http://a/b?c // note", &[r#"text: "http://a/b?c""#]),
    ("source=t earliest=-7d@d latest=now()", &[r#"Earliest("-7d@d")"#, r#"Latest("now")"#]),
    ("describe a, b*", &["Describe([a, b*])"]),
    ("SHOW DRIFT", &["ShowDrift([*])"]),
    ("show warnings;", &["ShowWarnings"]),
    ("| makeresults count=-3", &["Count(0)"]),
    ("makeresults format=csv data='a'", &[r#"Csv("a")"#]),
    ("multisearch [search source=a] [source=b]", &["Multisearch([", "Indices([b])"]),
    ("| union maxout=3 a-*, [source=b] c", &["[Indices([a-*]), Subsearch(", "Indices([c])], max_out: Some(3)"]),
    ("source=t | | regex a != 'x' |", &[r#"field: a, negated: true, pattern: "x""#]),
    ("source=t | table - a* b, `*`", &["exclude: true, fields: [a*, b, *], with_children: true"]),
    ("source=t | rename a* as b* c as 'd e'", &["from: a*, to: b*", "from: c, to: d e"]),
    ("source=t | eval a = b = 1, c.d = 2", &["field: a, value: { Binary { op: Equal", "field: c.d"]),
    (r#"source=t | fieldformat a = "$".b.c."!""#, &["name: concat", "Cast { value: { Field(b.c) }, to: string"]),
    ("source=t | foreach a *b [eval <<FIELD>>_x = <<FIELD>> * 2]", &["Multifield", "Field(*b)", "field: <<FIELD>>_x"]),
    ("source=t | foreach itemstr=<<X>> json_array(1) [eval s = s + X]", &["JsonArray", r#"[("ITEM", X)]"#]),
    ("source=t | sort 5 -a, num(d) d", &["Some(5)", "a, descending: true", "d, descending: true, sort_as: Num"]),
    ("source=t | sort 0 + a", &["limit: None", "descending: false"]),
    ("source=t | head", &["count: 10, offset: 0"]),
    ("source=t | head limit=2 from 3", &["count: 2, offset: 3"]),
    ("source=t | dedup 2 a b keepempty=true", &["count: 2, fields: [a, b], keep_empty: true, consecutive: false"]),
    ("source=t | fillnull with -1 in a, b", &["Integer(-1)", "fields: [a, b]"]),
    ("source=t | fillnull value='x' a b", &["fields: [a, b]"]),
    ("source=t | fillnull using a = 1, b = c", &["Using([", "field: b, value: { Field(c)"]),
    ("source=t | replace 'a' with 'b', 'c' WITH 'd' in x", &[r#"[("a", "b"), ("c", "d")], fields: [x]"#]),
    ("source=t | convert timeformat='%Y' CTIME(a) as b num(c)", &[r#""%Y""#, "ctime, field: a, alias: Some(b)", "num"]),
    ("source=t | bin a span=2log10 start=-1 as b", &["coefficient: 2.0, base: 10.0", "Some(-1.0)", "Some(b)"]),
    ("source=t | bin a span=1.5d aligntime='@d+3h'", &[r#"Decimal("1.5"), unit: Some(Day)"#, r#"At("@d+3h")"#]),
    ("source=t | bin a minspan=5cs", &["Integer(50), unit: Some(Millisecond)"]),
    ("source=t | parse date 'x'", &[r#"input: { Field(date) }, pattern: "x""#]),
    ("source=t | grok lower(a) 'x'", &["Grok(", "name: lower"]),
    ("source=t | rex field=a max_match=0 'x' offset_field=o", &["Extract, max_match: 0, offset_field: Some(o)"]),
    ("source=t | spath input=a b{0}.c{}", &[r#"input: a, output: b{0}.c{}, path: Some("b{0}.c{}")"#]),
    ("source=t | spath input=a", &["input: a, output: a, path: None"]),
    (
        "source=t | patterns a by b method=brain new_field='p'",
        &["Field(b)", "method: Brain, mode: Label, new_field: p"],
    ),
    ("source=t | expand a as b", &["field: a, alias: Some(b)"]),
    ("source=t | mvexpand a limit=2", &["limit: Some(2)"]),
    ("source=t | flatten a as (b, c)", &["aliases: [b, c]"]),
    ("source=t | mvcombine a delim=','", &[r#"delimiter: ",""#]),
    ("source=t | nomv a", &["NoMv(a)"]),
    (
        "source=t | stats c, COUNT( * ) as n",
        &[r#"count, args: [], options: [] } }, alias: None, text: "c""#, "Some(n)"],
    ),
    ("source=t | stats perc99.5(a)", &["name: percentile", r#"Decimal("99.5")"#, r#"text: "perc99.5(a)""#]),
    ("source=t | stats count(eval(a > 1)) by b, span(t, 1M)", &["Eval({ Binary", "Some(Month)", r#""span(t,1M)""#]),
    ("source=t | eventstats bucket_nullable=false dc(a) by span(5m) as s", &["field: None", "Some(Minute)", "false"]),
    ("source=t | streamstats window=2 reset_before=a>1 avg(a)", &["current: true, window: 2", "before: Some({ Binary"]),
    ("source=t | rare 3 countfield='n' a b by c", &["rare: true, count: 3, fields: [a, b], by: [c]", "count_field: n"]),
    (
        "source=t | chart count() by a",
        &["row: Some(Split { field: a, bin: None, text: \"a\" }), column: None", "limit: 10"],
    ),
    ("source=t | chart sum(x) by a bins=5 b limit=bottom3", &["bins: Some(5)", "field: b", "limit: 3, bottom: true"]),
    ("source=t | chart count over a by b", &["row: Some(Split { field: a", "column: Some(Split { field: b"]),
    ("source=t | timechart count()", &["time_field: @timestamp", "Integer(1), unit: Some(Minute)"]),
    ("source=t | timechart useother=f span=2h avg(a) by b limit=0", &["Some(Hour)", "limit: 0", "use_other: false"]),
    ("source=t | timewrap week align=now", &["Integer(1), unit: Some(Week) }, align: Now"]),
    ("source=t | trendline sort - t sma(2, a) wma(3, b) as c", &["descending: true", "alias: a_trendline", "alias: c"]),
    ("source=t | addtotals col=true a, b", &["fields: [a, b], row: true, col: true, field_name: Total"]),
    ("source=t | addcoltotals labelfield='l'", &["fields: [], row: false, col: true", "label_field: Some(l)"]),
    ("source=t | transpose column_name='c' 3", &["rows: 3, column_name: c"]),
    (
        "source=t | xyseries sep='-' x y in ('a') m, n",
        &[r#"x: x, y_name: y, pivots: ["a"], y_data: [m, n], separator: "-""#],
    ),
    ("source=t | left semi join left=l, right=r on l.a = r.a u as v", &["Semi", "Some(r), dataset_alias: Some(v)"]),
    ("source=t | join hint.left.k=v where a [source=u] as v", &["On({ Field(a) })", "right_alias: Some(v)"]),
    ("source=t | join type=outer max=1 a, b c u, v", &["Left", "Fields([a, b, c]), right: Indices([u, v])", "max: 1"]),
    ("source=t | join a b [source=u]", &["Fields([a, b]), right: Subsearch("]),
    ("source=t | join u as v", &["Fields([]), right: Indices([u])"]),
    ("source=t | cross join u", &["Cross", "On({ Literal(Bool(true)) })"]),
    ("source=t | lookup u a as b append c", &["lookup_field: a, field: b", "Append", "lookup_field: c, field: c"]),
    ("source=t | append []", &["Append(Query { commands: [] })"]),
    ("source=t | append [ | reverse ]", &["commands: [{ Reverse }]"]),
    ("source=t | append [ | makeresults ]", &["MakeResults(Count(1))"]),
    ("source=t | appendcol override=true [reverse]", &["overwrite: true", "commands: [{ Reverse }]"]),
    ("source=t | appendpipe [| reverse | reverse]", &["commands: [{ Reverse }, { Reverse }]"]),
    ("source=t | graphLookup u start=a edge=b-c-->d maxdepth=2 as o", &["b-c, to_field: d, bidirectional: false"]),
    ("graphlookup u start='a', 1 edge=b<->c filter=(d) as o", &["Values([", "bidirectional: true", "filter: Some("]),
];

#[test]
fn commands_hold_their_options_and_defaults() {
    for (text, parts) in CASES {
        let tree = outline(&query(text).commands.last().unwrap().kind);
        for part in *parts {
            assert!(tree.contains(part), "{text}\n  lacks {part}\n  in {tree}");
        }
    }
}

#[test]
fn a_command_spans_its_text() {
    let text = "source=t /* a */ | where ( a ) // b\n| head 1 ";
    let commands: Vec<_> = query(text).commands.iter().map(|c| &text[c.span.start..c.span.end]).collect();
    assert_eq!(commands, ["source=t", "where ( a )", "head 1"]);
}
