//! Reads a Substrait plan, ours or anyone's. Its tables are indices, whose values are cast to the types that it states.

mod aggregate;
mod expr;
mod relation;
mod types;

use std::collections::HashMap;

use leeway_plan::ir::{self, CastRule, Column, OnFailure};
use leeway_values::{Demand, Type};
use substrait_prost::extensions::simple_extension_declaration::MappingType;
use substrait_prost::plan_rel::RelType;

use super::Plan;
use super::vocabulary::LEEWAY;
use crate::{Refusal, Result};

/// Indices that a plan reads.
pub struct Table {
    /// Names and wildcards, with commas between them.
    pub patterns: String,
    pub demand: Demand,
}

/// `indices` are the sorted names that each of the plan's tables stands for. Call it with none to learn the tables.
pub fn import(plan: &Plan, indices: &[Vec<String>], permissive: bool) -> Result<(ir::Plan, Vec<Table>)> {
    let on_failure = if permissive { OnFailure::Count } else { OnFailure::Fail };
    let mut reader = Reader {
        indices,
        on_failure,
        tables: Vec::new(),
        functions: HashMap::new(),
        types: HashMap::new(),
        lambdas: Vec::new(),
        columns: 0,
    };
    let ours = |anchor| plan.extension_urns.iter().any(|urn| urn.extension_urn_anchor == anchor && urn.urn == LEEWAY);
    for declaration in plan.extensions.iter().filter_map(|extension| extension.mapping_type.as_ref()) {
        match declaration {
            MappingType::ExtensionFunction(function) => {
                let name = function.name.split(':').next().unwrap_or_default();
                reader.functions.insert(function.function_anchor, (ours(function.extension_urn_reference), name));
            }
            MappingType::ExtensionType(ty) if ours(ty.extension_urn_reference) => {
                _ = reader.types.insert(ty.type_anchor, &ty.name)
            }
            _ => {}
        }
    }
    let [substrait_prost::PlanRel { rel_type: Some(RelType::Root(root)) }] = &plan.relations[..] else {
        return Err(unsupported("a plan with anything but one root relation"));
    };
    let rows = reader.relation(required(root.input.as_ref())?)?;
    if root.names.len() != rows.fields.len() {
        return Err(Refusal::Malformed(format!(
            "the plan has {} names for {} columns",
            root.names.len(),
            rows.fields.len()
        )));
    }
    let sent = |value: ir::Expr| {
        let ty = value.ty.for_clients();
        value.cast(ty, CastRule::Text)
    };
    let output = root.names.iter().cloned().zip(rows.fields.into_iter().map(|field| sent(field.value))).collect();
    let plan = ir::Plan {
        relation: rows.relation,
        order: rows.order,
        output,
        parameters: Vec::new(),
        warnings: Vec::new(),
        probe: None,
    };
    Ok((plan, reader.tables))
}

struct Reader<'a> {
    indices: &'a [Vec<String>],
    /// What becomes of a stored value that is not of its column's type.
    on_failure: OnFailure,
    tables: Vec<Table>,
    /// By anchor: whether it is of our extension, and its name.
    functions: HashMap<u32, (bool, &'a str)>,
    types: HashMap<u32, &'a str>,
    lambdas: Vec<Vec<Column>>,
    columns: u32,
}

/// The value at one position of a relation, and what to blame if it cannot be cast.
#[derive(Clone)]
struct Field {
    value: ir::Expr,
    origin: Option<(String, Column)>,
}

impl Reader<'_> {
    fn column(&mut self, ty: Type) -> Column {
        self.columns += 1;
        Column { id: self.columns, ty }
    }
}

fn required<T>(part: Option<T>) -> Result<T> {
    part.ok_or_else(|| {
        Refusal::Malformed(format!(
            "the plan lacks a {}",
            std::any::type_name::<T>().rsplit(':').next().unwrap_or("part").trim_end_matches('>')
        ))
    })
}

fn unsupported(what: &str) -> Refusal {
    Refusal::Unsupported(format!("{what} is not supported in a Substrait plan"))
}

/// The name of an enum's variant, for a refusal.
fn variant(value: &impl std::fmt::Debug) -> String {
    format!("{value:?}").chars().take_while(|character| character.is_alphanumeric()).collect()
}
