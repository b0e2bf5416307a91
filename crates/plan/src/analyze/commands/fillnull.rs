use itertools::Itertools;
use leeway_syntax::ast::FillNull;
use leeway_syntax::{Diagnostic, Result};
use leeway_values::Type;

use crate::analyze::scope::Field;
use crate::analyze::{Analyzer, Operand, Pipeline};

impl Analyzer<'_> {
    /// Every replacement sees the fields as they were before the command.
    pub(super) fn fill_null(&mut self, rows: &mut Pipeline, command: &FillNull) -> Result<()> {
        let mut fills = Vec::new();
        match command {
            FillNull::With { value, fields } => {
                let value = self.expr(rows, value)?;
                if fields.is_empty() {
                    fills.extend(rows.scope.listed().map(|field| (field.clone(), value.clone())));
                }
                for name in fields {
                    fills.extend(self.matching(rows, name, false)?.into_iter().map(|field| (field, value.clone())));
                }
            }
            FillNull::Using(assignments) => {
                for fill in assignments {
                    let field = Field::new(&fill.field.text, self.resolve(rows, &fill.field)?);
                    fills.push((field, self.expr(rows, &fill.value)?));
                }
            }
        }
        if let Some((field, value)) = fills.iter().duplicates_by(|(field, _)| &field.name).next() {
            return Err(Diagnostic::invalid(value.span, format!("`{}` is filled twice", field.name)));
        }
        for (field, value) in fills {
            field.operand.notices.iter().for_each(|notice| self.warn(notice));
            let filled = self.filled(&field, value)?;
            self.assign(rows, &field.name, filled);
        }
        Ok(())
    }

    fn filled(&self, field: &Field, mut value: Operand) -> Result<Operand> {
        let (old, span) = (field.operand.clone().into_shown(), value.span);
        if family(field.operand.scalar_type()).zip(family(value.scalar_type())).is_some_and(|(old, new)| old != new) {
            let message = format!("`{}` is {}, so {} cannot fill it", field.name, field.operand.ty(), value.ty());
            return Err(
                Diagnostic::invalid(span, message).with_help("name the fields to fill, with a value of their type")
            );
        }
        if old.ty().element().is_some() {
            value = value.derive(self.array(&value)?);
        } else if *old.ty() == Type::Ip {
            value = self.cast(&value, &Type::Ip).map_or(value.clone(), |address| value.derive(address));
        }
        self.first_present(&[old, value], span)
    }
}

/// What a replacement must share with its field. None if any will do.
fn family(ty: &Type) -> Option<&'static str> {
    match ty {
        Type::Null | Type::Any => None,
        _ if ty.is_number() => Some("number"),
        _ if ty.is_temporal() || *ty == Type::Ip => Some(Type::String.name()),
        _ => Some(ty.name()),
    }
}
