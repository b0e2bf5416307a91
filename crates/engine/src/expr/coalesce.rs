//! The first value that is not null. DataFusion's own is a rewrite to `case`, which computes each value twice.

use std::fmt;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::is_null;
use arrow::compute::kernels::zip::zip;
use arrow::datatypes::{DataType, Schema};
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::ColumnarValue;
use datafusion::physical_expr::PhysicalExpr;
use itertools::Itertools;

use super::{Physical, evaluate};

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Coalesce(pub Vec<Physical>);

impl PhysicalExpr for Coalesce {
    fn data_type(&self, schema: &Schema) -> Result<DataType> {
        self.0.first().map_or(Ok(DataType::Null), |first| first.data_type(schema))
    }

    fn nullable(&self, _: &Schema) -> Result<bool> {
        Ok(true)
    }

    fn evaluate(&self, batch: &RecordBatch) -> Result<ColumnarValue> {
        let Some((first, rest)) = self.0.split_first() else { return Ok(ScalarValue::Null.into()) };
        let mut so_far = evaluate(first, batch)?;
        for value in rest {
            if so_far.null_count() == 0 {
                break;
            }
            let absent = is_null(&so_far)?;
            so_far = match value.evaluate_selection(batch, &absent)? {
                ColumnarValue::Array(values) => zip(&absent, &values, &so_far)?,
                ColumnarValue::Scalar(value) => zip(&absent, &value.to_scalar()?, &so_far)?,
            };
        }
        Ok(so_far.into())
    }

    fn children(&self) -> Vec<&Physical> {
        self.0.iter().collect()
    }

    fn with_new_children(self: Arc<Self>, values: Vec<Physical>) -> Result<Physical> {
        Ok(Arc::new(Coalesce(values)))
    }

    fn fmt_sql(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Coalesce {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "coalesce({})", self.0.iter().format(", "))
    }
}
