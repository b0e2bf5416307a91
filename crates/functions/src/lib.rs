//! Arrow kernels for casts and for PPL's functions. Arguments arrive already cast to fit, so only the casts meet the
//! drift rules. It knows nothing of plans or DataFusion.

mod arithmetic;
mod arrays;
mod bin;
mod cast;
mod combining;
mod conversion;
mod grok;
mod hashes;
mod holders;
mod ip;
mod json;
pub mod kernel;
mod layout;
mod like;
mod math;
mod ordering;
mod patterns;
mod regexp;
mod search;
mod strings;
mod time;

use std::sync::Arc;

use leeway_values::Type;

pub use cast::bind_cast;
pub use kernel::{Argument, Kernel};
pub use layout::{TIME_ZONE, arrow_type, to_array};

/// Each family binds the names that it knows, and gives `Ok(None)` for the rest.
type Family = fn(&str, &[Argument], &Type) -> kernel::Bound;

const FAMILIES: &[Family] = &[
    arithmetic::bind,
    arrays::bind,
    conversion::bind,
    hashes::bind,
    ip::bind,
    json::bind,
    like::bind,
    math::bind,
    ordering::bind,
    regexp::bind,
    strings::bind,
    time::bind,
    search::bind,
    bin::bind,
    grok::bind,
    patterns::bind,
    combining::bind,
];

/// The kernel for one call, with its constant patterns and formats compiled. None if we have no kernel of that name.
/// The error is a message for the user.
pub fn bind(name: &str, arguments: &[Argument], returns: &Type) -> Result<Option<Arc<dyn Kernel>>, String> {
    FAMILIES.iter().find_map(|family| family(name, arguments, returns).transpose()).transpose()
}
