//! Calls. Most have a template; the rest need a constant compiled, or take a lambda.

use itertools::Itertools;
use leeway_plan::ir::{Blame, CastRule, Expr, ExprKind};
use leeway_values::ip::parse_block;
use leeway_values::{Type, Value};

use super::expr::column;
use super::template::{self, binding};
use super::{Sql, Writer, refuse, syntax};
use crate::Refusal;

impl Writer {
    pub(super) fn call(&self, name: &str, args: &[Expr], returns: &Type, blame: Option<&Blame>) -> Sql {
        let result = self.blaming(blame, &format!("gives no {returns} in `{name}`"), || {
            let families = [Self::time_call, Self::format_call, Self::pattern_call, Self::json_call];
            let written = families.iter().find_map(|family| family(self, name, args).transpose());
            let written = written.unwrap_or_else(|| self.other_call(name, args, returns))?;
            if blame.is_none() || !returns.is_whole() || *returns == Type::BigInt {
                return Ok(written);
            }
            let [least, most] = syntax::whole_ends(returns);
            Ok(self.apply("narrow", &[&written, &least, &most]))
        })?;
        Ok(match returns {
            Type::Date => self.apply("midnight", &[&result]),
            Type::Time => self.apply("clock", &[&result]),
            Type::String | Type::Boolean | Type::Any | Type::Null => result,
            _ => format!("CAST({result} AS {})", syntax::type_name(returns)),
        })
    }

    fn other_call(&self, name: &str, args: &[Expr], returns: &Type) -> Sql {
        match (name, args) {
            (_, [array, initial @ .., Expr { kind: ExprKind::Lambda { parameters, body }, .. }]) => {
                let (array, names) = (self.expr(array)?, parameters.iter().map(column).collect_vec());
                self.higher_order(name, &array, initial.first(), &names, body, returns)
            }
            ("ranked", [value]) => Ok(self.apply(name, &[&self.any_of(&self.expr(value)?, &value.ty)?])),
            ("mvappend", _) => self.append(args, returns),
            ("grok", [text, pattern]) => self.grok(&self.expr(text)?, word(name, pattern)?, returns),
            ("search_text", [texts, query]) => self.search(texts, word(name, query)?),
            ("cidrmatch", [address, block]) => {
                let block = word(name, block)?;
                let Some([first, last]) =
                    parse_block(block).map(|block| [block.start().to_bits(), block.end().to_bits()])
                else {
                    return refuse(format_args!("`{block}`, which is no CIDR block"));
                };
                Ok(self
                    .apply("in_block", &[&self.expr(address)?, &format!("'{first:032X}'"), &format!("'{last:032X}'")]))
            }
            _ => match template::function(name, args) {
                Some(template) => Ok(self.fill(template, &self.exprs(args)?.iter().map(String::as_str).collect_vec())),
                None => refuse(format_args!("the function `{name}`")),
            },
        }
    }

    fn higher_order(
        &self,
        name: &str,
        array: &str,
        initial: Option<&Expr>,
        names: &[String],
        body: &Expr,
        returns: &Type,
    ) -> Sql {
        if let Some(initial) = initial {
            let (initial, body) = (self.expr_as(initial, returns)?, self.expr_as(body, returns)?);
            let ty = syntax::type_name(returns);
            return Ok(format!("aggregate({array}, CAST({initial} AS {ty}), ({}) -> {body})", names.join(", ")));
        }
        let (body, at) = (self.expr(body)?, self.variable());
        let lambda = |body: &str| match names {
            [element, index] => format!("({element}, {at}) -> {}", binding(&format!("bigint({at})"), index, body)),
            _ => format!("{} -> {body}", names.concat()),
        };
        let test = lambda(&format!("coalesce({body}, false)"));
        Ok(match name {
            "transform" => format!("transform({array}, {})", lambda(&body)),
            "filter" => format!("filter({array}, {test})"),
            "exists" => format!("array_contains(transform({array}, {test}), true)"),
            "any_element" => self.apply("any_of_tests", &[&format!("transform({array}, {})", lambda(&body))]),
            "forall" => format!("(NOT array_contains(transform({array}, {test}), false))"),
            _ => return refuse(format_args!("the function `{name}`")),
        })
    }

    /// A part that does not fit fails the whole.
    fn append(&self, args: &[Expr], returns: &Type) -> Sql {
        let parts = args.iter().map(|arg| {
            self.bind(&self.expr(arg)?, |value| {
                let array = self.cast(value, &arg.ty, returns, &CastRule::Keep)?;
                let failure = self.failure.borrow().clone();
                Ok(format!("coalesce({array}, IF({}, array(), {failure}))", self.is_absent(value, &arg.ty)))
            })
        });
        let all = format!("concat({})", parts.collect::<Result<Vec<_>, _>>()?.join(", "));
        Ok(self.apply("unless_empty", &[&self.apply("present", &[&all])]))
    }
}

/// An argument that must be compiled, and so be a constant.
pub fn word<'e>(function: &str, arg: &'e Expr) -> Result<&'e str, Refusal> {
    let text = arg.as_literal().and_then(Value::as_str);
    text.map_or_else(|| refuse(format_args!("`{function}` with a pattern, format or unit that is no literal")), Ok)
}
