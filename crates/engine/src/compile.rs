//! A prepared query, compiled for another engine.

use std::str::FromStr;

use futures::executor::block_on;
use itertools::Itertools;
use leeway_export::{Refusal, spark, substrait};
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
    /// One statement for Spark 4, over the same files.
    SparkSql,
}

impl Target {
    pub const ALL: &[(&str, Target)] = &[
        ("ir", Target::Ir),
        ("substrait", Target::Substrait),
        ("substrait-json", Target::SubstraitJson),
        ("datafusion", Target::DataFusion),
        ("spark-sql", Target::SparkSql),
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
            Target::SparkSql => spark::export(plan, &self.files(plan)?)?.into_bytes(),
        })
    }

    /// The files of each source that the plan scans. A Parquet file's footer is mostly still cached from the survey.
    fn files(&self, plan: &ir::Plan) -> Result<spark::Files> {
        let mut files = spark::Files::new();
        for relation in plan.relation.operators() {
            if let (ir::Relation::Scan(scan), Some(query)) = (relation, self.analyzed()) {
                let firsts = query.sources.parts(scan).into_iter().dedup_by(|a, b| a.chunk.file() == b.chunk.file());
                let described = firsts.map(|part| block_on(part.chunk.data_file()));
                files.insert((scan.source, scan.indices.clone()), described.try_collect()?);
            }
        }
        Ok(files)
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
