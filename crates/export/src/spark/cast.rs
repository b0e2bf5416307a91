//! Casts. Each gives null for a value that does not fit, so a failure is a null that was not one before.

use itertools::Itertools;
use leeway_plan::ir::{Blame, CastRule};
use leeway_values::Type;

use super::expr::stopping;
use super::{Sql, Writer, refuse, syntax};

impl Writer {
    pub(super) fn blamed_cast(
        &self,
        value: &str,
        from: &Type,
        to: &Type,
        rule: &CastRule,
        blame: Option<&Blame>,
    ) -> Sql {
        let Some(blame) = stopping(blame) else { return self.cast(value, from, to, rule) };
        self.bind(value, |value| {
            let shown = match from {
                Type::Any => format!(
                    "IF({}, 'an array or an object', {})",
                    self.apply("is_nested", &[value]),
                    self.apply("scalar_text", &[value])
                ),
                _ => format!("string({value})"),
            };
            let stop = self.stop(blame, &format!("'holds ', {shown}, ', which is no {to}'"));
            let (cast, absent) = (self.cast(value, from, to, rule)?, self.is_absent(value, from));
            Ok(format!("coalesce({cast}, IF({absent}, NULL, {stop}))"))
        })
    }

    pub(super) fn cast(&self, value: &str, from: &Type, to: &Type, rule: &CastRule) -> Sql {
        match (from, to) {
            _ if from == to => Ok(value.to_owned()),
            (Type::Null, _) => Ok(syntax::null(to)),
            (_, Type::Any) => self.any_of(value, from),
            (_, Type::Rank) => Ok(self.apply("rank", &[&self.any_of(value, from)?, "''"])),
            (_, Type::Array(element)) => self.array_of(value, from, element, rule),
            (_, Type::Struct(members)) => self.struct_of(value, from, members, rule),
            (Type::Any, Type::String) if *rule == CastRule::Text => Ok(self.apply("text", &[value])),
            (Type::Array(element), _) if *rule != CastRule::Text || *to != Type::String => {
                self.cast(&self.apply("only", &[value]), element, to, rule)
            }
            (Type::Array(_) | Type::Struct(_) | Type::Map, Type::String) => {
                Ok(self.apply("unmark", &[&self.any_of(value, from)?]))
            }
            (Type::Any, _) => self.scalar(&self.apply("sole", &[value]), from, to, rule),
            _ => self.scalar(value, from, to, rule),
        }
    }

    /// Whether a cast may give null without failing. The value is repeated.
    pub(super) fn is_absent(&self, value: &str, ty: &Type) -> String {
        match ty {
            Type::Any => self.apply("is_absent", &[value]),
            Type::String => self.apply("is_missing", &[value]),
            Type::Array(element) => {
                let only = self.is_absent(&format!("get({value}, 0)"), element);
                format!("(coalesce(array_size({value}), 0) <= 1 AND {only})")
            }
            _ => format!("({value} IS NULL)"),
        }
    }

    fn scalar(&self, value: &str, from: &Type, to: &Type, rule: &CastRule) -> Sql {
        let explicit = *rule == CastRule::Explicit;
        let by = |template: &str| self.apply(template, &[value]);
        if to.is_temporal() {
            return self.time_of(value, from, to, rule);
        }
        if to.is_whole() && *to != Type::BigInt && to.wider(from).as_ref() != Some(to) {
            let [least, most] = syntax::whole_ends(to);
            return Ok(self.apply("within", &[&self.scalar(value, from, &Type::BigInt, rule)?, &least, &most]));
        }
        Ok(match (widest(from), widest(to)) {
            (from, to) if from == to => value.to_owned(),
            (Type::Exact | Type::Rank, _) => return refuse(format_args!("a cast from {from} to {to}")),
            (Type::Any, Type::String) => by(if explicit { "explicit_any_to_text" } else { "text" }),
            (Type::Any, Type::BigInt) if explicit => by("explicit_any_to_whole"),
            (Type::Any, Type::Boolean) if explicit => by("explicit_any_to_boolean"),
            (Type::Any, Type::Double | Type::Exact) if explicit => {
                self.scalar(&by("numeral"), &Type::String, to, rule)?
            }
            (Type::Any, _) => self.scalar(&by("scalar_text"), &Type::String, to, rule)?,

            (Type::String, Type::Boolean) => by(if explicit { "explicit_text_to_boolean" } else { "text_to_boolean" }),
            (Type::String, Type::BigInt) => by("text_to_whole"),
            (Type::String, Type::Double) if explicit => by("nearest"),
            (Type::String, Type::Double) => self.apply("exact_to_double", &[&by("text_to_exact")]),
            (Type::String, Type::Exact) => by("text_to_exact"),
            (Type::String, Type::Ip) => by("text_to_ip"),

            (Type::Boolean, Type::String) if explicit => format!("upper(string({value}))"),
            (Type::Boolean | Type::BigInt, Type::String) => format!("string({value})"),
            (Type::Double, Type::String) if explicit => by("java_double_text"),
            (Type::Double, Type::String) => self.apply("double_text", &[value, "1E-5D"]),
            (Type::Date | Type::Time | Type::Timestamp | Type::Ip, Type::String) => by(&format!("{from}_text")),

            (Type::Boolean, Type::BigInt | Type::Double | Type::Exact) if explicit => {
                self.scalar(&format!("bigint({value})"), &Type::BigInt, &widest(to), rule)?
            }
            (Type::BigInt | Type::Double, Type::Boolean) if explicit => format!("({value} <> 0)"),
            (Type::BigInt, Type::Double) if explicit || *from != Type::BigInt => format!("double({value})"),
            (Type::BigInt, Type::Double) => self.apply("exact_to_double", &[&by("whole_to_exact")]),
            (Type::BigInt, Type::Exact) => by("whole_to_exact"),
            (Type::Double, Type::BigInt) if explicit => self.apply("double_to_whole", &[&by("trunc_of")]),
            (Type::Double, Type::BigInt) => by("double_to_whole"),
            (Type::Double, Type::Exact) => self.apply("exact", &[value, "0L"]),
            _ => syntax::null(to),
        })
    }

    pub(super) fn any_of(&self, value: &str, from: &Type) -> Sql {
        Ok(match from {
            Type::Any => value.to_owned(),
            Type::Array(element) => self.apply("array_of", &[&self.each(value, |it| self.any_of(it, element))?]),
            Type::Map => self.apply("map_to_any", &[value]),
            Type::Struct(members) => self.bind(value, |value| {
                let entries = members.iter().enumerate().map(|(at, (name, ty))| {
                    let member = self.any_of(&format!("{value}.m{at}"), ty)?;
                    Ok(self.apply("present_entry", &[&syntax::string(name), &member]))
                });
                let entries = format!("array({})", entries.collect::<Result<Vec<_>, _>>()?.join(", "));
                Ok(format!("IF({value} IS NULL, NULL, {})", self.apply("object_of", &[&entries])))
            })?,
            _ => match self.cast(value, from, &Type::String, &CastRule::Keep)? {
                text if from.is_number() || *from == Type::Boolean => text,
                text => format!("concat('\"', {text})"),
            },
        })
    }

    fn array_of(&self, value: &str, from: &Type, element: &Type, rule: &CastRule) -> Sql {
        let flattens = !matches!(element, Type::Any | Type::Array(_));
        match from {
            Type::Array(inner)
                if flattens && *rule != CastRule::Text && matches!(**inner, Type::Any | Type::Array(_)) =>
            {
                self.array_of(&self.any_of(value, from)?, &Type::Any, element, rule)
            }
            Type::Array(inner) => self.elements(value, inner, element, rule),
            Type::Any => self.bind(value, |value| {
                let parts = self.apply(if flattens { "leaves" } else { "as_elements" }, &[value]);
                let keeps_missing = matches!(element, Type::Any | Type::String);
                let lost = if keeps_missing { String::new() } else { format!(" OR {value} IN ('\"', '\"-')") };
                Ok(format!("IF({value} IS NULL{lost}, NULL, {})", self.elements(&parts, from, element, rule)?))
            }),
            _ => self
                .bind(&self.cast(value, from, element, rule)?, |it| Ok(format!("IF({it} IS NULL, NULL, array({it}))"))),
        }
    }

    /// An element that does not fit takes its array with it.
    fn elements(&self, array: &str, from: &Type, to: &Type, rule: &CastRule) -> Sql {
        if from == to || *to == Type::Any || *to == Type::String && *rule == CastRule::Text {
            return self.each(array, |it| self.cast(it, from, to, rule));
        }
        let pairs = self.each(array, |it| self.part(it, from, to, rule))?;
        self.bind(&pairs, |pairs| Ok(format!("IF(array_contains({pairs}.fits, false), NULL, {pairs}.value)")))
    }

    /// A value's cast, and whether it fits.
    fn part(&self, value: &str, from: &Type, to: &Type, rule: &CastRule) -> Sql {
        self.bind(value, |value| {
            self.bind(&self.cast(value, from, to, rule)?, |cast| {
                Ok(format!(
                    "named_struct('value', {cast}, 'fits', {cast} IS NOT NULL OR {})",
                    self.is_absent(value, from)
                ))
            })
        })
    }

    fn struct_of(&self, value: &str, from: &Type, members: &[(String, Type)], rule: &CastRule) -> Sql {
        let assemble = |present: String, member: &dyn Fn(usize, &str) -> (String, Type)| {
            let parts = members.iter().enumerate().map(|(at, (name, to))| {
                let (value, from) = member(at, name);
                self.part(&value, &from, to, rule)
            });
            let built = self.bind(&syntax::structure(parts.collect::<Result<Vec<_>, _>>()?), |parts| {
                let fit = (0..members.len()).map(|at| format!(" AND {parts}.m{at}.fits")).join("");
                let values = syntax::structure((0..members.len()).map(|at| format!("{parts}.m{at}.value")));
                Ok(format!("IF(true{fit}, {values}, NULL)"))
            })?;
            Ok(format!("IF({present}, {built}, NULL)"))
        };
        if let Type::Struct(own) = from {
            return self.bind(value, |value| {
                assemble(format!("{value} IS NOT NULL"), &|_, name| match own.iter().find_position(|it| it.0 == name) {
                    Some((at, (_, ty))) => (format!("{value}.m{at}"), ty.clone()),
                    None => ("NULL".into(), Type::Null),
                })
            });
        }
        if matches!(members, [(first, _), (second, _)] if first == "lat" && second == "lon") {
            return refuse("a geo_point that is not written as an object");
        }
        let has_parts = |ty: &Type| ty.is_nested() || *ty == Type::Any;
        let wanted = members.iter().map(|(name, ty)| super::json::Wanted::member(name, has_parts(ty))).collect_vec();
        self.bind(&self.apply("sole", &[&self.any_of(value, from)?]), |object| {
            let (found, places) = self.find(object, &wanted)?;
            self.bind(&found, |found| {
                assemble(self.apply("is_object", &[object]), &|at, _| {
                    (format!("get({found}, {})", places[at]), Type::Any)
                })
            })
        })
    }
}

/// Numbers differ in width only at the client.
pub fn widest(ty: &Type) -> Type {
    match ty {
        _ if ty.is_whole() => Type::BigInt,
        Type::Float => Type::Double,
        _ => ty.clone(),
    }
}
