//! Calls, and the functions with a syntax of their own.

use super::Parser;
use super::name::Shape;
use crate::ast::{Expr, ExprKind, Literal, MULTI_FIELD_SEARCHES, SINGLE_FIELD_SEARCHES};
use crate::{Name, Result, Span};

impl Parser<'_> {
    pub(super) fn at_call(&mut self) -> bool {
        !self.at("`") && !self.at_any(&["and", "or", "xor"]) && self.peek(|p| p.skip_name(Shape::Operand) && p.at("("))
    }

    pub(super) fn function_name(&mut self, what: &str) -> Result<Name> {
        let name = self.name(Shape::Operand, what)?;
        Ok(Name::new(name.text.to_lowercase(), name.span))
    }

    pub(super) fn call(&mut self) -> Result<ExprKind> {
        let name = self.function_name("a function")?;
        self.expect("(")?;
        let rule = match name.text.as_str() {
            "case" => Self::case,
            "cast" => Self::cast,
            "eval" => |p: &mut Self, _| p.expr().map(|value| ExprKind::Eval(Box::new(value))),
            "position" => Self::position,
            "extract" | "get_format" | "timestampadd" | "timestampdiff" => Self::keyword_call,
            name if SINGLE_FIELD_SEARCHES.contains(&name) || MULTI_FIELD_SEARCHES.contains(&name) => Self::full_text,
            _ => Self::plain_call,
        };
        let kind = rule(self, name)?;
        if self.eat(")") { Ok(kind) } else { Err(self.expected("`,` or `)`")) }
    }

    fn plain_call(&mut self, name: Name) -> Result<ExprKind> {
        let counts_rows = matches!(name.text.as_str(), "count" | "c") && self.eat("*");
        let args = if counts_rows || self.at(")") { Vec::new() } else { self.list(Self::expr)? };
        Ok(ExprKind::call(if name.text == "regex_match" { "regexp_match" } else { &name.text }, args, name.span))
    }

    /// `case(c1, v1, c2, v2 else v3)`
    fn case(&mut self, _: Name) -> Result<ExprKind> {
        let mut arms = Vec::new();
        loop {
            let condition = self.expr()?;
            if !self.eat(",") {
                let help = "write `case(condition, value, … else value)`";
                return Err(self.expected("`,` and this condition's value").with_help(help));
            }
            arms.push((condition, self.expr()?));
            if !self.eat(",") || self.at_keyword("else") {
                return Ok(ExprKind::Case { arms, otherwise: self.after("else", Self::expr)?.map(Box::new) });
            }
        }
    }

    fn cast(&mut self, _: Name) -> Result<ExprKind> {
        let value = Box::new(self.expr()?);
        self.expect_keyword("as")?;
        Ok(ExprKind::Cast { value, to: self.function_name("a type")? })
    }

    /// `position(a in b)`
    fn position(&mut self, name: Name) -> Result<ExprKind> {
        let part = self.value()?;
        if !self.eat(",") {
            self.expect_keyword("in")?;
        }
        Ok(ExprKind::call(&name.text, vec![part, self.expr()?], name.span))
    }

    /// `extract(year from x)` or `timestampadd(day, 1, x)`: the keyword becomes a string in upper case.
    fn keyword_call(&mut self, name: Name) -> Result<ExprKind> {
        let keyword = self.name_or_string(Shape::Operand, "a keyword such as `DAY` or `DATE`")?;
        if name.text != "extract" {
            self.expect(",")?;
        } else if !self.eat(",") {
            self.expect_keyword("from")?;
        }
        let mut args = vec![string(keyword.text.to_uppercase(), keyword.span)];
        args.extend(self.list(Self::expr)?);
        Ok(ExprKind::call(&name.text, args, name.span))
    }

    /// `match(field, 'text', option=value, ..)` or `multi_match([fields], 'text', ..)`
    fn full_text(&mut self, name: Name) -> Result<ExprKind> {
        let mut args = Vec::new();
        if SINGLE_FIELD_SEARCHES.contains(&name.text.as_str()) {
            args.push(field_expr(self.name_or_string(Shape::Field, "a field")?));
            self.expect(",")?;
        } else if self.at("[") {
            args.push(self.weighted_fields()?);
            self.expect(",")?;
        }
        let start = self.start;
        let text = if self.at("?") { self.constant()? } else { None };
        let text = text.map_or_else(|| self.literal_or_word().map(ExprKind::Literal), Ok)?;
        args.push(self.expr_since(start, text));
        let mut options = Vec::new();
        while self.eat(",") {
            let option = self.function_name("an option")?;
            self.expect("=")?;
            options.push((option, self.literal_or_word()?));
        }
        Ok(ExprKind::Call { name, args, options })
    }

    /// `['title' ^ 2, body 0.5, tags]`
    fn weighted_fields(&mut self) -> Result<Expr> {
        let start = self.start;
        self.expect("[")?;
        let entries = self.list(|p| {
            let field = p.name_or_string(Shape::Field, "a field")?;
            let weight = if p.eat("^") || p.at_number() { p.float()? } else { 1.0 };
            let weight = p.expr_since(field.span.start, ExprKind::Literal(Literal::Double(weight)));
            Ok([string(field.text, field.span), weight])
        })?;
        self.expect("]")?;
        Ok(self.expr_since(start, ExprKind::call("array", entries.into_iter().flatten().collect(), self.since(start))))
    }

    fn literal_or_word(&mut self) -> Result<Literal> {
        match self.literal()? {
            Some(literal) => Ok(literal),
            None => self.name(Shape::Field, "a value").map(|word| Literal::String(word.text)),
        }
    }
}

pub(super) fn string(text: String, span: Span) -> Expr {
    Expr { kind: ExprKind::Literal(Literal::String(text)), span }
}

pub(super) fn field_expr(field: Name) -> Expr {
    Expr { span: field.span, kind: ExprKind::Field(field) }
}
