//! A prepared query, compiled for another engine.

use std::str::FromStr;

use leeway_export::{Refusal, substrait};
use leeway_plan::ir;

use crate::{Error, ErrorKind, Prepared, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The IR as text.
    Ir,
    Substrait,
    SubstraitJson,
}

impl Target {
    pub const ALL: &[(&str, Target)] =
        &[("ir", Target::Ir), ("substrait", Target::Substrait), ("substrait-json", Target::SubstraitJson)];
}

impl FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Target, String> {
        let known = Target::ALL.iter().find(|(known, _)| *known == name).map(|(_, target)| *target);
        known.ok_or_else(|| {
            format!("the targets are {}", Target::ALL.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", "))
        })
    }
}

impl Prepared {
    /// The query's IR, typed by the files as they were when it was prepared.
    pub fn plan(&self) -> Result<&ir::Plan> {
        let query = self.analyzed().filter(|query| query.explain.is_none() && !query.unbound);
        query
            .map(|query| &query.plan)
            .ok_or_else(|| Error::new(ErrorKind::Invalid, "only a query with no unbound `?` can be compiled"))
    }

    /// What a target cannot express is refused by name.
    pub fn compile(&self, target: Target) -> Result<Vec<u8>> {
        let plan = self.plan()?;
        Ok(match target {
            Target::Ir => plan.to_string().into_bytes(),
            Target::Substrait => substrait::to_bytes(&substrait::export(plan)?),
            Target::SubstraitJson => (substrait::to_json(&substrait::export(plan)?)? + "\n").into_bytes(),
        })
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Error {
        match refusal {
            Refusal::Unsupported(message) => Error::new(ErrorKind::Unsupported, message),
            Refusal::Malformed(message) => Error::new(ErrorKind::Invalid, message),
        }
    }
}
