use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, make_array};
use arrow::error::ArrowError;

/// The same values, whose texts at any depth keep no other texts alive.
pub fn compact(column: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    Ok(match (column.as_string_view_opt(), column.as_binary_view_opt()) {
        (Some(texts), _) => Arc::new(texts.gc()),
        (_, Some(bytes)) => Arc::new(bytes.gc()),
        _ if column.data_type().is_nested() => {
            let data = column.to_data();
            let children = data.child_data().iter().map(|child| Ok(compact(&make_array(child.clone()))?.to_data()));
            let children = children.collect::<Result<_, ArrowError>>()?;
            make_array(data.into_builder().child_data(children).build()?)
        }
        _ => column.clone(),
    })
}
