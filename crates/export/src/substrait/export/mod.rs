//! Writes a plan in Substrait's JSON form, which reads as the specification does, and has the protobuf types check it.

mod aggregate;
mod expr;
mod order;
mod relation;
mod types;

use indexmap::IndexSet;
use leeway_plan::ir::{self, Column};
use serde_json::{Value as Json, json};

use super::vocabulary::LEEWAY;
use super::{Plan, from_bytes, to_bytes};
use crate::prune::pruned;
use crate::{Refusal, Result};

pub fn export(plan: &ir::Plan) -> Result<Plan> {
    let plan = pruned(&order::without_source_order(plan));
    let mut writer = Writer::default();
    let rows = writer.relation(&plan.relation)?;
    let rows = writer.sorted(rows, &plan.order)?;
    let mut values = Vec::new();
    for (_, value) in &plan.output {
        let wide = writer.expr(value, &rows.columns)?;
        values.push(writer.narrowed(wide, &value.ty));
    }
    let names: Vec<_> = plan.output.iter().map(|(name, _)| name).collect();
    let root = json!({ "input": relation::projected(rows, values), "names": names });

    let urns: IndexSet<_> =
        writer.functions.iter().map(|(urn, _)| urn.as_str()).chain(writer.types.first().map(|_| LEEWAY)).collect();
    let anchor = |urn: &str| urns.get_index_of(urn).map(|index| index + 1);
    let functions = writer.functions.iter().zip(1..).map(|((urn, name), number)| {
        json!({ "extensionFunction": { "extensionUrnReference": anchor(urn), "functionAnchor": number, "name": name } })
    });
    let types = writer.types.iter().zip(1..).map(|(name, number)| {
        let urn = anchor(LEEWAY);
        json!({ "extensionType": { "extensionUrnReference": urn, "typeAnchor": number, "name": name } })
    });
    let plan = json!({
        "version": { "minorNumber": 102, "producer": "leeway" },
        "extensionUrns": urns.iter().map(|urn| json!({ "extensionUrnAnchor": anchor(urn), "urn": urn })).collect::<Json>(),
        "extensions": functions.chain(types).collect::<Json>(),
        "relations": [{ "root": root }],
    });
    let plan = serde_json::from_value(plan).map_err(|error| Refusal::Malformed(error.to_string()))?;
    let too_deep =
        |_| Refusal::Unsupported("this query nests deeper than the 100 levels that protobuf readers take".into());
    from_bytes(&to_bytes(&plan)).map_err(too_deep)
}

#[derive(Default)]
struct Writer {
    /// Each one's extension and compound name. Anchors count from 1.
    functions: IndexSet<(String, String)>,
    types: IndexSet<&'static str>,
    /// The parameters of the lambdas being written, innermost last.
    lambdas: Vec<Vec<Column>>,
}

/// A relation, and the IR's column at each of its positions.
struct Rows {
    json: Json,
    columns: Vec<Column>,
}
