//! `convert`: what it cannot read is null by definition, and no failure.

use leeway_syntax::Result;
use leeway_syntax::ast::Convert;
use leeway_values::Type;

use crate::analyze::{Analyzer, Operand, Pipeline};
use crate::ir::{CastRule, Expr};

impl Analyzer<'_> {
    pub(super) fn convert(&mut self, rows: &mut Pipeline, convert: &Convert) -> Result<()> {
        for conversion in &convert.conversions {
            for field in self.matching(rows, &conversion.field, false)? {
                let operand = self.converted(&conversion.function.text, &field.operand, &convert.time_format.value)?;
                self.assign(rows, conversion.alias.as_ref().map_or(&field.name, |alias| &alias.text), operand);
            }
        }
        Ok(())
    }

    fn converted(&self, function: &str, operand: &Operand, time_format: &str) -> Result<Operand> {
        let (format, is_time) = (Expr::string(time_format), operand.ty().is_temporal());
        let time = || self.cast(operand, &Type::Timestamp);
        let text = || operand.shown().text();
        let number = || operand.shown().cast(Type::Double, CastRule::Explicit);
        Ok(operand.derive(match function {
            "none" => return Ok(operand.clone()),
            "ctime" => Expr::call("strftime", vec![if is_time { time()? } else { number() }, format], Type::String),
            "mktime" if is_time => Expr::call("unix_timestamp", vec![time()?], Type::Double),
            "mktime" => Expr::call("convert_mktime", vec![text(), format], Type::Double),
            _ if operand.shown().ty.is_number() => number(),
            _ => Expr::call(&format!("convert_{function}"), vec![text()], Type::Double),
        }))
    }
}
