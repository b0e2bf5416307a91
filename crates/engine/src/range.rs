use datafusion::common::ScalarValue;

/// What an expression's values in one chunk are sure to lie within.
#[derive(Clone, Debug)]
pub struct Range {
    /// The least and the greatest. None if all are null.
    pub ends: Option<(ScalarValue, ScalarValue)>,
    pub has_nulls: bool,
}

impl Range {
    pub fn only(value: ScalarValue) -> Range {
        let has_nulls = value.is_null();
        Range { ends: (!has_nulls).then(|| (value.clone(), value)), has_nulls }
    }
}
