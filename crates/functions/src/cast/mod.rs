//! Casts between all types.

use std::sync::Arc;

use leeway_values::{CastRule, Type};

use crate::kernel::{Kernel, from_fn};
use crate::layout::arrow_type;

pub fn bind_cast(from: &Type, to: &Type, _rule: &CastRule) -> Arc<dyn Kernel> {
    let (from, to) = (from.clone(), to.clone());
    from_fn(move |call| match call.array(0)? {
        array if *array.data_type() == arrow_type(&to) => Ok(array),
        _ => Err(format!("cannot cast {from} to {to}")),
    })
}
