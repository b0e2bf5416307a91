//! The loops over Arrow columns that storage, functions and the engine share, each because Arrow's own was too slow.
//! It knows nothing of files, of PPL's types, or of plans.

mod compact;
mod compare;
mod dictionary;
mod extremes;
mod key_table;
mod nulls;
mod unchecked;

pub use compact::compact;
pub use compare::{Wanted, compare, rows_where};
pub use dictionary::{Dictionary, as_dictionary, plain, to_dictionary, used_values};
pub use extremes::extremes;
pub use key_table::KeyTable;
pub use nulls::{Nulls, primitives};
pub use unchecked::*;
