//! From a name to a field, and what happens when there is none.

use leeway_syntax::{Diagnostic, Name, Result, nearest};
use leeway_values::{Type, Warning, WarningKind};

use crate::UnmappedFields;
use crate::analyze::scope::{Scope, find_by_path};
use crate::analyze::{Analyzer, Operand, Pipeline};
use crate::ir::Expr;

impl Analyzer<'_> {
    pub(in crate::analyze) fn resolve(&mut self, rows: &Pipeline, name: &Name) -> Result<Operand> {
        self.try_resolve(rows, name).ok_or_else(|| self.unknown(&rows.scope, name))
    }

    /// For a name that may be unknown in any mode. That is then only warned of.
    pub(in crate::analyze) fn resolve_if_known(&mut self, rows: &Pipeline, name: &Name) -> Option<Operand> {
        let found = self.try_resolve(rows, name);
        if found.is_none() {
            let (field, message) = (Some(name.text.clone()), format!("there is no field `{}`", name.text));
            self.warn(&Warning { kind: WarningKind::UnknownField, field, count: 1, message, example: None });
        }
        found
    }

    fn try_resolve(&mut self, rows: &Pipeline, name: &Name) -> Option<Operand> {
        let local =
            |name: &str| self.locals.iter().rev().find(|(local, _)| local == name).map(|(_, local)| local.clone());
        // A subsearch's own field comes before the outer row's, even if it has lost its mapping.
        let outer = if self.can_load(&rows.scope, &name.text) { &[][..] } else { &self.outer };
        let field = || [&rows.scope].into_iter().chain(outer.iter().rev()).find_map(|scope| scope.find(&name.text));
        if let Some(operand) = find_by_path(&name.text, local).or_else(field) {
            operand.notices.iter().for_each(|notice| self.warn(notice));
            return Some(Operand { span: name.span, ..operand });
        }
        // Null stands in for the rest of this pass, which finds the other unmapped names.
        self.add_at_source(&rows.scope, &name.text).then(|| Operand::new(Expr::null(Type::Null), name.span))
    }

    /// Whether the documents of a source hold this name, and it may yet be loaded from them.
    fn can_load(&self, scope: &Scope, name: &str) -> bool {
        let mut open = scope.sources.iter().filter(|open| open.default);
        self.context.settings.unmapped_fields() == UnmappedFields::Load
            && open.any(|open| {
                !self.added.contains(&(open.source, name.to_owned()))
                    && self.context.sources[open.source].iter().any(|index| index.profiles.contains_key(name))
            })
    }

    /// Whether the next pass will have the name in a source that this one did not.
    fn add_at_source(&mut self, scope: &Scope, name: &str) -> bool {
        if self.context.settings.unmapped_fields() == UnmappedFields::Fail {
            return false;
        }
        let aliased = scope.sources.iter().filter_map(|open| {
            let path = open.aliases.iter().find_map(|alias| name.strip_prefix(alias.as_str())?.strip_prefix('.'))?;
            // `event.user` in an index called `event` is a path if the documents have it.
            let stored = self.context.sources[open.source].iter().any(|index| index.profiles.contains_key(name));
            (!stored).then(|| (open.source, path.to_owned()))
        });
        let mut wanted: Vec<_> = aliased.collect();
        if wanted.is_empty() {
            wanted.extend(scope.sources.iter().filter(|open| open.default).map(|open| (open.source, name.to_owned())));
        }
        wanted.retain(|wanted| !self.added.contains(wanted));
        let is_new = !wanted.is_empty();
        self.to_add.extend(wanted);
        is_new
    }

    fn unknown(&self, scope: &Scope, name: &Name) -> Diagnostic {
        let text = name.text.as_str();
        let in_scope = scope.with_descendants();
        let indices = scope.sources.iter().flat_map(|open| &self.context.sources[open.source]);
        let stored = indices.clone().flat_map(|index| index.profiles.keys().filter(|path| !index.mapping.hides(path)));
        let candidates = in_scope.iter().map(|field| &field.name).chain(stored).map(String::as_str);
        let near = nearest(text, candidates.filter(|candidate| *candidate != text));

        let hidden_in = indices.clone().find(|index| index.mapping.hides(text) && index.profiles.contains_key(text));
        let reason = match hidden_in {
            _ if scope.sources.is_empty() => {
                let names: Vec<_> = scope.listed().take(20).map(|field| field.name.as_str()).collect();
                format!("the fields at this point are {}", names.join(", "))
            }
            _ if self.context.settings.unmapped_fields() != UnmappedFields::Fail => {
                "an earlier command left it out".to_owned()
            }
            Some(index) => format!("the mapping of {} hides it; SET unmapped_fields=load reads it", index.name),
            None => "SET unmapped_fields=nullify or load makes an unknown field null".to_owned(),
        };
        let help = near.map(|near| format!("did you mean `{near}`? Otherwise, ")).unwrap_or_default() + &reason;
        Diagnostic::not_found(name.span, format!("unknown field `{text}`")).with_help(help)
    }
}
