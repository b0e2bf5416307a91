//! Substrait, from the IR and back to it. `docs/export.md` says what a plan holds.

mod export;
mod import;
mod vocabulary;

use prost::Message;

pub use export::export;
pub use import::{Table, import};
pub use substrait_prost::Plan;
pub use vocabulary::extension_file;

use crate::{Refusal, Result};

pub fn to_bytes(plan: &Plan) -> Vec<u8> {
    plan.encode_to_vec()
}

pub fn to_json(plan: &Plan) -> Result<String> {
    serde_json::to_string_pretty(plan).map_err(|error| Refusal::Malformed(error.to_string()))
}

pub fn from_bytes(bytes: &[u8]) -> Result<Plan> {
    Plan::decode(bytes)
        .map_err(|_| Refusal::Malformed("this is no Substrait plan, or it nests over 100 levels deep".into()))
}
