//! Commands that take values apart.

use super::Parser;
use super::call::field_expr;
use super::name::Shape;
use super::option::{Options, set};
use crate::ast::*;
use crate::{Diagnostic, Name, Result};

const PATTERNS_OPTIONS: &Options<Patterns> = &[
    ("method", |p, o| {
        set(
            &mut o.method,
            p.choice(&[("simple_pattern", PatternMethod::SimplePattern), ("brain", PatternMethod::Brain)]),
        )
    }),
    ("mode", |p, o| {
        set(&mut o.mode, p.choice(&[("label", PatternMode::Label), ("aggregation", PatternMode::Aggregation)]))
    }),
    ("new_field", |p, o| set(&mut o.new_field, p.label())),
    ("pattern", |p, o| set(&mut o.pattern, p.string())),
    ("max_sample_count", |p, o| set(&mut o.max_sample_count, p.count("`max_sample_count`", 0..))),
    ("buffer_limit", |p, o| set(&mut o.buffer_limit, p.count("`buffer_limit`", 0..))),
    ("show_numbered_token", |p, o| set(&mut o.show_numbered_token, p.boolean())),
    ("variable_count_threshold", |p, o| set(&mut o.variable_count_threshold, p.count("the threshold", 0..))),
    ("frequency_threshold_percentage", |p, o| set(&mut o.frequency_threshold_percentage, p.float())),
];

impl Parser<'_> {
    pub(super) fn extract(&mut self) -> Result<Extract> {
        Ok(Extract { input: self.input()?, pattern: self.string()? })
    }

    /// The text to take apart. In `parse date '…'`, `date` is a field and does not start a literal.
    fn input(&mut self) -> Result<Expr> {
        let lone_field = self.peek(|p| p.skip_name(Shape::Operand) && p.at_string());
        if lone_field { self.field().map(field_expr) } else { self.value() }
    }

    pub(super) fn rex(&mut self) -> Result<CommandKind> {
        struct Given {
            field: Option<Name>,
            mode: RexMode,
            max_match: usize,
            offset_field: Option<Name>,
        }
        const OPTIONS: &Options<Given> = &[
            ("field", |p, o| set(&mut o.field, p.label())),
            ("mode", |p, o| set(&mut o.mode, p.choice(&[("extract", RexMode::Extract), ("sed", RexMode::Sed)]))),
            ("max_match", |p, o| set(&mut o.max_match, p.count("`max_match`", 0..))),
            ("offset_field", |p, o| set(&mut o.offset_field, p.label())),
        ];
        let no_field = self.expected("`field=`");
        let mut given = Given { field: None, mode: RexMode::Extract, max_match: 1, offset_field: None };
        self.options(&mut given, OPTIONS)?;
        if given.field.is_none() && !self.at_string() {
            return Err(no_field);
        }
        let pattern = self.string()?;
        self.options(&mut given, OPTIONS)?;
        let Given { field, mode, max_match, offset_field } = given;
        if let (RexMode::Sed, Some(name)) = (mode, &offset_field) {
            return Err(Diagnostic::invalid(name.span, "`offset_field` cannot be used with `mode=sed`"));
        }
        Ok(CommandKind::Rex(Rex { field: field.ok_or(no_field)?, pattern, mode, max_match, offset_field }))
    }

    pub(super) fn spath(&mut self) -> Result<CommandKind> {
        const OPTIONS: &Options<[Option<Name>; 3]> = &[
            ("input", |p, [input, _, _]| set(input, p.label())),
            ("output", |p, [_, output, _]| set(output, p.label())),
            ("path", |p, [_, _, path]| set(path, p.json_path())),
        ];
        let no_input = self.expected("`input=`");
        let mut given = [None, None, None];
        self.options(&mut given, OPTIONS)?;
        if let [_, _, path @ None] = &mut given
            && !self.at_command_end()
        {
            *path = Some(self.json_path()?);
            self.options(&mut given, OPTIONS)?;
        }
        let [Some(input), output, path] = given else { return Err(no_input) };
        let output = output.unwrap_or_else(|| path.as_ref().unwrap_or(&input).clone());
        let path = path.map(|path| Text { value: path.text, span: path.span });
        Ok(CommandKind::Spath(Spath { input, output, path }))
    }

    fn json_path(&mut self) -> Result<Name> {
        self.name_or_string(Shape::JsonPath, "a path such as `a{0}.b`")
    }

    pub(super) fn patterns(&mut self) -> Result<CommandKind> {
        let input = self.input()?;
        let mut patterns = Patterns {
            new_field: Name::new("patterns_field", input.span),
            input,
            by: Vec::new(),
            method: PatternMethod::SimplePattern,
            mode: PatternMode::Label,
            pattern: None,
            max_sample_count: 10,
            buffer_limit: 100_000,
            show_numbered_token: false,
            variable_count_threshold: 5,
            frequency_threshold_percentage: 0.3,
        };
        self.options(&mut patterns, PATTERNS_OPTIONS)?;
        patterns.by = self.group_keys()?;
        self.options(&mut patterns, PATTERNS_OPTIONS)?;
        Ok(CommandKind::Patterns(patterns))
    }

    pub(super) fn expand(&mut self) -> Result<CommandKind> {
        Ok(CommandKind::Expand(Expand { field: self.field()?, alias: self.alias()? }))
    }

    pub(super) fn mv_expand(&mut self) -> Result<CommandKind> {
        let mut expand = MvExpand { field: self.field()?, limit: None };
        self.options(&mut expand, &[("limit", |p, o| set(&mut o.limit, p.count("`limit`", 1..)))])?;
        Ok(CommandKind::MvExpand(expand))
    }

    pub(super) fn flatten(&mut self) -> Result<CommandKind> {
        let field = self.field()?;
        let names = |p: &mut Self| p.list(Self::label);
        let aliases = self.after("as", |p| if p.at("(") { p.parenthesized(names) } else { names(p) })?;
        Ok(CommandKind::Flatten(Flatten { field, aliases: aliases.unwrap_or_default() }))
    }

    pub(super) fn mv_combine(&mut self) -> Result<CommandKind> {
        const OPTIONS: &Options<String> = &[("delim", |p, delimiter| set(delimiter, p.text_value()))];
        let mut delimiter = " ".to_owned();
        self.options(&mut delimiter, OPTIONS)?;
        let field = self.field()?;
        self.options(&mut delimiter, OPTIONS)?;
        Ok(CommandKind::MvCombine(MvCombine { field, delimiter }))
    }
}
