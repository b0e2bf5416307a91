//! A prepared query, compiled for another engine.

use std::str::FromStr;

use leeway_export::{Refusal, substrait};
use leeway_plan::ir;

use crate::prepare::Analyzed;
use crate::{Error, ErrorKind, Prepared, Result, portable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The IR as text.
    Ir,
    Substrait,
    SubstraitJson,
    /// The physical plan as datafusion-proto, for [`crate::Engine::run_saved`]. It names the files as they are now.
    DataFusion,
}

impl Target {
    pub const ALL: &[(&str, Target)] = &[
        ("ir", Target::Ir),
        ("substrait", Target::Substrait),
        ("substrait-json", Target::SubstraitJson),
        ("datafusion", Target::DataFusion),
    ];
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
        Ok(&self.compilable()?.plan)
    }

    fn compilable(&self) -> Result<&Analyzed> {
        self.analyzed()
            .filter(|query| query.explain.is_none() && !query.unbound)
            .ok_or_else(|| Error::new(ErrorKind::Invalid, "only a query with no unbound `?` can be compiled"))
    }

    /// What a target cannot express is refused by name.
    pub fn compile(&self, target: Target) -> Result<Vec<u8>> {
        let plan = self.plan()?;
        Ok(match target {
            Target::Ir => plan.to_string().into_bytes(),
            Target::Substrait => substrait::to_bytes(&substrait::export(plan)?),
            Target::SubstraitJson => (substrait::to_json(&substrait::export(plan)?)? + "\n").into_bytes(),
            Target::DataFusion => portable::save(self.compilable()?, self.threads())?,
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
