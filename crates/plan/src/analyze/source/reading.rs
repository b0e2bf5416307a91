//! How one field is read from a source's indices, which may each treat it differently.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use leeway_syntax::Span;
use leeway_values::time_format::TimeFormat;
use leeway_values::{Kinds, MappedField, Type, Warning, WarningKind, is_below};

use super::Reader;
use super::paths::{Part, Unmapped, deciding, is_point, object, outline};
use crate::analyze::Operand;
use crate::analyze::operand::{Stored, possible_kinds};
use crate::ir::{Blame, CastRule, Expr, ExprKind, OnFailure, Read};

/// One path across the indices.
struct Field<'a> {
    path: &'a str,
    unmapped: Unmapped,
    parts: Vec<Part<'a>>,
}

impl<'a> Field<'a> {
    fn reads(&self, part: &Part<'_>) -> bool {
        !part.hidden || self.unmapped != Unmapped::Null
    }

    fn read_parts(&self) -> impl Iterator<Item = &Part<'a>> {
        self.parts.iter().filter(|part| self.reads(part))
    }

    fn read(&self) -> Read {
        let path = |part: &Part| self.reads(part).then(|| part.index.mapping.stored_path(self.path).to_owned());
        Read::Value(self.parts.iter().map(path).collect())
    }

    fn kinds(&self) -> Kinds {
        self.read_parts().fold(Kinds::NONE, |kinds, part| kinds | part.kinds())
    }

    fn is_mapped(&self) -> bool {
        self.parts.iter().any(|part| part.mapped.is_some())
    }

    fn is_repeated(&self) -> bool {
        self.read_parts().filter_map(|part| part.profile).any(|profile| profile.repeated)
    }

    fn is_always_array(&self) -> bool {
        self.read_parts()
            .filter_map(|part| part.profile)
            .all(|profile| !profile.direct || profile.values.only(Kinds::ARRAY))
    }

    /// OpenSearch's names for its type, or None for an index where it is dynamic.
    fn declared(&self) -> impl Iterator<Item = Option<&str>> {
        deciding(&self.parts, self.unmapped).filter_map(|part| match part.mapped {
            Some(MappedField::Leaf { declared, .. }) => Some(Some(declared.as_str())),
            _ => part.profile.map(|_| None),
        })
    }
}

impl Reader<'_, '_> {
    pub(super) fn field(&mut self, path: &str, unmapped: Unmapped) -> Operand {
        let field = Field { path, unmapped, parts: self.paths.parts(path) };
        let outline = outline(&field.parts, unmapped);
        let mut stored = Stored {
            repeated: field.is_repeated(),
            keyword: field.declared().all(|declared| declared.is_some_and(|declared| !declared.ends_with("text"))),
            children: self.children(&field, &outline),
            ..Stored::default()
        };
        let mut notices = self.notices(&field, &outline);
        let mut kinds = field.kinds();

        let value = if outline == object() && kinds.only(Kinds::OBJECT) {
            notices.extend(stored.children.values().flat_map(|child| child.notices.clone()));
            kinds = Kinds::OBJECT;
            self.object(&field, &stored.children)
        } else if field.is_mapped() {
            let ty = self.paths.filled(outline, path, unmapped);
            self.mapped(&field, &ty, &mut stored)
        } else {
            let ty = match self.paths.filled(outline, path, unmapped) {
                ty if !field.is_repeated() || ty == Type::Null => ty,
                ty if field.is_always_array() => Type::array(ty.element().unwrap_or(&ty).clone()),
                _ => Type::Any,
            };
            if ty == Type::Null { Expr::null(ty) } else { self.read(field.read(), ty) }
        };

        if matches!(value.ty, Type::Float | Type::Double | Type::Timestamp) && value.as_column().is_some() {
            stored.written = Some(self.read(field.read(), Type::String));
        }
        let scalar = value.ty.element().unwrap_or(&value.ty);
        // The documents' own sorts of value no longer apply once a mapping has changed them.
        if !(matches!(scalar, Type::Any | Type::String) || scalar.is_whole() && kinds.fit(scalar)) {
            kinds = possible_kinds(&value.ty);
        } else if stored.elements.is_some() {
            kinds = kinds.without(Kinds::ARRAY);
        }
        // Text that every index maps as text is a double in arithmetic, as in OpenSearch.
        if value.ty == Type::String && field.declared().all(|declared| declared.is_some()) {
            kinds |= Kinds::FRACTION;
        }
        let (field, row, stored) = (Some(path.to_owned()), Some(self.row.clone()), Some(Arc::new(stored)));
        Operand { kinds, field, row, notices, stored, ..Operand::new(value, Span::default()) }
    }

    /// A struct's members, and whatever else the query names below the field.
    fn children(&mut self, field: &Field<'_>, outline: &Type) -> IndexMap<String, Operand> {
        let is_object = *outline.element().unwrap_or(outline) == object();
        let members = is_object.then(|| self.paths.struct_members(field.path, field.unmapped)).flatten();
        let members = members.unwrap_or_default();
        let demand = self.demand;
        let named = demand.paths.range(format!("{}.", field.path)..).take_while(|path| is_below(path, field.path));
        let mut paths = members;
        for path in named.filter(|path| self.paths.is_known(path, field.unmapped)) {
            if !paths.iter().any(|other| path == other || is_below(path, other)) {
                paths.push(path);
            }
        }
        paths
            .into_iter()
            .map(|path| (path[field.path.len() + 1..].to_owned(), self.field(path, field.unmapped)))
            .collect()
    }

    /// An object is built from its children, so that each follows the rules by itself.
    fn object(&mut self, field: &Field<'_>, children: &IndexMap<String, Operand>) -> Expr {
        // Where nothing was looked at, an array may stand in its place.
        let written = field.kinds().has(Kinds::UNSEEN).then(|| self.read(field.read(), Type::Any));
        let Some(members) = self.paths.struct_members(field.path, field.unmapped) else {
            let object = self.read(Read::Object(field.path.to_owned()), Type::Any);
            return written.into_iter().fold(object, Expr::or_else);
        };
        let members = children.iter().take(members.len()).map(|(name, child)| (name.clone(), child.shown()));
        let hidden_in = field.parts.iter().filter(|part| !field.reads(part)).map(|part| Expr::string(&part.index.name));
        let hidden_in: Vec<_> = hidden_in.collect();
        let visible = (!hidden_in.is_empty()).then(|| !Expr::from(&self.index).is_in(hidden_in));
        let present = self.read(Read::HasObject(field.path.to_owned()), Type::Boolean);
        let present = written.into_iter().fold(present, |present, value| Expr::any([present, value.is_not_null()]));
        Expr::structure(members).when(Expr::all(visible.into_iter().chain([present])))
    }

    /// A field with a mapped type. Unless all its values are sure to fit, it is scanned as `any` and cast where used.
    fn mapped(&mut self, field: &Field<'_>, ty: &Type, stored: &mut Stored) -> Expr {
        if field.read_parts().all(|part| part.kinds().fit(ty) && rule(field, part, ty) == CastRule::Keep) {
            return self.read(field.read(), ty.clone());
        }
        let raw = self.read(field.read(), Type::Any);
        if field.kinds().has(Kinds::ARRAY) && ty.element().is_none() && !is_point(&field.parts) {
            let elements = self.cast_by_index(field, &raw, &Type::array(ty.clone()));
            stored.shown = if field.is_always_array() {
                Some(elements.clone())
            } else if field.kinds().has(Kinds::UNSEEN) {
                // It may well hold no array, so it keeps its type.
                (*ty == Type::String).then(|| raw.clone().text())
            } else {
                Some(raw.clone())
            };
            stored.elements = Some(elements);
        }
        self.cast_by_index(field, &raw, ty)
    }

    fn cast_by_index(&self, field: &Field<'_>, raw: &Expr, ty: &Type) -> Expr {
        let permissive = self.analyzer.context.settings.permissive;
        let mut groups = IndexMap::<_, Vec<Expr>>::new();
        for part in field.read_parts() {
            // A loaded value that does not fit is given up in strict mode too.
            let on_failure = if permissive || part.hidden { OnFailure::Count } else { OnFailure::Fail };
            let rule = rule(field, part, ty.element().unwrap_or(ty));
            groups.entry((rule, on_failure)).or_default().push(Expr::string(&part.index.name));
        }
        let mut arms: Vec<_> = groups
            .into_iter()
            .map(|((rule, on_failure), indices)| {
                let blame = Some(Blame { field: field.path.to_owned(), row: Some(self.row.clone()), on_failure });
                let cast = Expr::new(ExprKind::Cast { value: Box::new(raw.clone()), rule, blame }, ty.clone());
                (Expr::from(&self.index).is_in(indices), cast)
            })
            .collect();
        let last = arms.pop().map_or_else(|| Expr::null(ty.clone()), |(_, cast)| cast);
        Expr::case(arms, last)
    }

    fn notices(&self, field: &Field<'_>, outline: &Type) -> Vec<Warning> {
        let path = field.path;
        let names = |parts: &[&Part]| parts.iter().map(|part| &part.index.name).join(", ");
        let notice = |kind, message| Warning { kind, field: Some(path.to_owned()), count: 1, message, example: None };
        let mut notices = Vec::new();

        let typed = deciding(&field.parts, field.unmapped).filter(|part| part.outline() != Type::Null);
        let by_type = typed.into_group_map_by(|part| part.outline().to_string());
        if *outline == Type::Any && by_type.len() > 1 {
            let types = by_type.iter().map(|(ty, parts)| format!("{ty} in {}", names(parts))).sorted().join("; ");
            notices.push(notice(WarningKind::TypeConflict, format!("`{path}` is read as any, since it is {types}")));
        }

        let hidden: Vec<_> = field.parts.iter().filter(|part| part.hidden).collect();
        let loaded: Vec<_> =
            hidden.iter().copied().filter(|part| field.reads(part) && part.profile.is_some()).collect();
        let has_values = field.read_parts().any(|part| part.values() != Kinds::NONE);
        if !loaded.is_empty() {
            let message = format!("`{path}` is not mapped in {}, and was read from the documents", names(&loaded));
            notices.push(notice(WarningKind::UnmappedField, message));
        }
        if !hidden.is_empty() && field.unmapped == Unmapped::Null {
            let message = format!("`{path}` is not mapped in {}, and is null there", names(&hidden));
            notices.push(notice(WarningKind::UnknownField, message + "; SET unmapped_fields=load reads it"));
        } else if !has_values && (self.demand.paths.contains(path) || !self.paths.is_known(path, field.unmapped)) {
            notices.push(notice(WarningKind::UnknownField, format!("no document has a value for `{path}`")));
        }
        notices
    }
}

/// A mapping's format decides how times are read, also in the indices that lost it.
fn rule(field: &Field<'_>, part: &Part<'_>, ty: &Type) -> CastRule {
    let format_of = |part: &Part| match part.mapped {
        Some(MappedField::Leaf { format, .. }) if ty.is_temporal() => format.clone(),
        _ => None,
    };
    let format = if part.hidden { field.parts.iter().find_map(format_of) } else { format_of(part) };
    let plain_iso = |format: &String| {
        *ty == Type::Timestamp
            && part.kinds().fit(ty)
            && TimeFormat::parse(format).is_ok_and(|format| format.reads_iso())
    };
    format.filter(|format| !plain_iso(format)).map_or(CastRule::Keep, CastRule::Format)
}
