//! The `name=value` options of commands.

use super::Parser;
use super::scan::{one_of, quote};
use crate::{Diagnostic, Result};

/// An option's name, and how its value is parsed into a `T`.
pub(super) type Options<T> = [(&'static str, fn(&mut Parser, &mut T) -> Result<()>)];

impl Parser<'_> {
    /// Parses a run of options into `target`. Of two with one name, the last wins.
    pub(super) fn options<T>(&mut self, target: &mut T, options: &Options<T>) -> Result<()> {
        self.known_options(target, options)?;
        self.refuse_option(names(options))
    }

    /// Like [`Self::options`], but leaves an unknown option to the caller. Tells whether there was any.
    pub(super) fn known_options<T>(&mut self, target: &mut T, options: &Options<T>) -> Result<bool> {
        let start = self.start;
        while let Some((_, parse)) = options.iter().find(|(name, _)| self.eat_option(name)) {
            parse(self, target)?;
        }
        Ok(self.start > start)
    }

    /// Fails if an option is next, now that all the `known` ones are taken.
    pub(super) fn refuse_option(&mut self, known: impl IntoIterator<Item = &'static str>) -> Result<()> {
        let word = self.word();
        if word.is_empty() || !self.at_name_before("=") {
            return Ok(());
        }
        let known: Vec<_> = known.into_iter().collect();
        Err(Diagnostic::invalid(self.next_span(), format!("{} is not an option here", quote(word)))
            .with_help(format!("expected {}", one_of(&known)))
            .suggest(word, known))
    }

    pub(super) fn at_option(&mut self, name: &str) -> bool {
        self.peek(|p| p.eat_option(name))
    }

    pub(super) fn eat_option(&mut self, name: &str) -> bool {
        self.attempt(|p| (p.eat_keyword(name) && p.eat("=")).then_some(())).is_some()
    }

    pub(super) fn boolean(&mut self) -> Result<bool> {
        match self.eat_choice(&[("t", true), ("f", false)]) {
            Some(value) => Ok(value),
            None => self.choice(&[("true", true), ("false", false)]),
        }
    }

    /// The value of an option that is plain text, with or without quotes.
    pub(super) fn text_value(&mut self) -> Result<String> {
        Ok(self.loose_text("a quoted string")?.value)
    }
}

pub(super) fn names<T>(options: &Options<T>) -> impl Iterator<Item = &'static str> {
    options.iter().map(|(name, _)| *name)
}

/// Stores an option's value, so that a row of [`Options`] fits on a line.
pub(super) fn set<T>(place: &mut T, value: Result<impl Into<T>>) -> Result<()> {
    *place = value?.into();
    Ok(())
}
