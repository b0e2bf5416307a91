use itertools::Itertools;
use leeway_syntax::ast::Flatten;
use leeway_syntax::{Diagnostic, Result};
use leeway_values::{Kinds, Type};

use crate::analyze::source::{Paths, Unmapped};
use crate::analyze::{Analyzer, Operand, Pipeline};
use crate::ir::Expr;

impl Analyzer<'_> {
    pub(super) fn flatten(&mut self, rows: &mut Pipeline, flatten: &Flatten) -> Result<()> {
        let mut object = self.resolve(rows, &flatten.field)?;
        let mut keys = self.keys_of(rows, &object).into_iter().sorted().dedup().collect_vec();
        // OpenSearch wants a name for the deeper members too.
        let paths = paths_in(object.scalar_type());
        if paths.len() == flatten.aliases.len() && !paths.is_empty() {
            keys = paths.into_iter().sorted().collect();
        }
        if let Some(alias) = flatten.aliases.first().filter(|_| flatten.aliases.len() != keys.len()) {
            let message = format!("expected a name for each key of `{}`: {}", flatten.field, keys.join(", "));
            return Err(Diagnostic::invalid(alias.span, message));
        }
        // Of an array, the first object is flattened.
        if object.may_hold_arrays() || *object.ty() == Type::Any {
            let first =
                Expr::call("mvindex", vec![self.array(&object)?, Expr::integer(0)], object.scalar_type().clone());
            object = object.with_value(self.extend(rows, first));
        }
        for (position, key) in keys.iter().enumerate() {
            if let Some(member) = object.below(key) {
                self.assign(rows, flatten.aliases.get(position).map_or(key, |alias| &alias.text), member);
            }
        }
        Ok(())
    }

    /// A stored field that is only sometimes an object has the keys that its source has seen.
    fn keys_of(&self, rows: &Pipeline, object: &Operand) -> Vec<String> {
        match (object.scalar_type(), &object.field) {
            (Type::Struct(members), _) => members.iter().map(|(key, _)| key.clone()).collect(),
            (Type::Any, Some(path)) if object.kinds.has(Kinds::OBJECT) => {
                let sources = rows.scope.sources.iter().map(|open| Paths::new(&self.context.sources[open.source]));
                let members = sources.flat_map(|paths| paths.struct_members(path, Unmapped::Null).unwrap_or_default());
                members.map(|member| member[path.len() + 1..].to_owned()).collect()
            }
            _ => Vec::new(),
        }
    }
}

fn paths_in(ty: &Type) -> Vec<String> {
    let Type::Struct(members) = ty else { return Vec::new() };
    let mut paths = Vec::new();
    for (key, member) in members.iter() {
        paths.push(key.clone());
        paths.extend(paths_in(member).into_iter().map(|path| format!("{key}.{path}")));
    }
    paths
}
