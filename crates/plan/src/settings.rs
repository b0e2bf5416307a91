use serde::{Deserialize, Serialize};

/// What a query runs under. Narrower scopes are applied later: server, connection, then the query's own `SET`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    pub permissive: bool,
    unmapped_fields: Option<UnmappedFields>,
    pub dynamic_filters: DynamicFilters,
    pub distribute: Distribute,
    /// Off, scans neither filter nor prune: the same rows, slowly. For checking that claim.
    pub no_pushdown: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UnmappedFields {
    Fail,
    Nullify,
    Load,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum DynamicFilters {
    #[default]
    Remote,
    Local,
    Off,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Distribute {
    #[default]
    Auto,
    Always,
}

const BOOLEANS: &[(&str, bool)] = &[("false", false), ("true", true)];
const PUSHDOWN: &[(&str, bool)] = &[("on", false), ("off", true)];
const UNMAPPED: &[(&str, UnmappedFields)] =
    &[("fail", UnmappedFields::Fail), ("nullify", UnmappedFields::Nullify), ("load", UnmappedFields::Load)];
const FILTERS: &[(&str, DynamicFilters)] =
    &[("remote", DynamicFilters::Remote), ("local", DynamicFilters::Local), ("off", DynamicFilters::Off)];
const DISTRIBUTE: &[(&str, Distribute)] = &[("auto", Distribute::Auto), ("always", Distribute::Always)];

impl Settings {
    pub const NAMES: [&str; 5] =
        ["ppl.query.permissive", "unmapped_fields", "dynamic_filters", "distribute", "pushdown"];

    pub fn unmapped_fields(&self) -> UnmappedFields {
        self.unmapped_fields.unwrap_or(if self.permissive { UnmappedFields::Load } else { UnmappedFields::Fail })
    }

    /// Names and values are taken in any letter case. The error is a message for the user.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        match name.to_ascii_lowercase().as_str() {
            "ppl.query.permissive" => self.permissive = choose(name, value, BOOLEANS)?,
            "unmapped_fields" => self.unmapped_fields = Some(choose(name, value, UNMAPPED)?),
            "dynamic_filters" => self.dynamic_filters = choose(name, value, FILTERS)?,
            "distribute" => self.distribute = choose(name, value, DISTRIBUTE)?,
            "pushdown" => self.no_pushdown = choose(name, value, PUSHDOWN)?,
            _ => return Err(format!("unknown setting `{name}`; the settings are {}", Self::NAMES.join(", "))),
        }
        Ok(())
    }

    /// Each setting's name and current value.
    pub fn entries(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        Self::NAMES.into_iter().zip([
            word(self.permissive, BOOLEANS),
            word(self.unmapped_fields(), UNMAPPED),
            word(self.dynamic_filters, FILTERS),
            word(self.distribute, DISTRIBUTE),
            word(self.no_pushdown, PUSHDOWN),
        ])
    }
}

fn choose<T: Copy>(name: &str, value: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let chosen = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(value));
    chosen.map(|(_, choice)| *choice).ok_or_else(|| {
        let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
        format!("`{value}` is no value of {name}, which takes {}", words.join(", "))
    })
}

fn word<T: PartialEq>(value: T, choices: &[(&'static str, T)]) -> &'static str {
    choices.iter().find(|(_, choice)| *choice == value).map_or("", |(word, _)| word)
}
