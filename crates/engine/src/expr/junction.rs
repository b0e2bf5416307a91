//! `and` and `or` over terms that can fail. DataFusion's own may show a term rows that an earlier one ruled out.

use std::fmt;
use std::sync::Arc;

use arrow::array::{Array, AsArray, BooleanArray, RecordBatch};
use arrow::compute::kernels::zip::zip;
use arrow::compute::{and_kleene, is_null, not, or_kleene, prep_null_mask_filter};
use arrow::datatypes::{DataType, Schema};
use datafusion::common::Result;
use datafusion::logical_expr::{ColumnarValue, Operator};
use datafusion::physical_expr::PhysicalExpr;
use itertools::Itertools;

use super::Physical;

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Junction {
    pub op: Operator,
    pub terms: Vec<Term>,
}

#[derive(Debug, Eq)]
pub struct Term {
    pub value: Physical,
    /// `null and false` is false, so a term is still needed after a null, where it must not fail.
    pub silent: Physical,
}

impl PartialEq for Term {
    fn eq(&self, other: &Term) -> bool {
        self.value.eq(&other.value)
    }
}

impl std::hash::Hash for Term {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.value.hash(state);
    }
}

impl PhysicalExpr for Junction {
    fn data_type(&self, _: &Schema) -> Result<DataType> {
        Ok(DataType::Boolean)
    }

    fn nullable(&self, _: &Schema) -> Result<bool> {
        Ok(true)
    }

    fn evaluate(&self, batch: &RecordBatch) -> Result<ColumnarValue> {
        let rows = batch.num_rows();
        let on =
            |term: &Physical, selection: &BooleanArray| term.evaluate_selection(batch, selection)?.into_array(rows);
        let mut so_far = BooleanArray::from(vec![self.op == Operator::And; rows]);
        for term in &self.terms {
            let holds = if so_far.null_count() == 0 { so_far.clone() } else { prep_null_mask_filter(&so_far) };
            so_far = if self.op == Operator::Or {
                or_kleene(&so_far, on(&term.value, &not(&holds)?)?.as_boolean())?
            } else if so_far.null_count() == 0 {
                and_kleene(&so_far, on(&term.value, &holds)?.as_boolean())?
            } else {
                let values = zip(&holds, &on(&term.value, &holds)?, &on(&term.silent, &is_null(&so_far)?)?)?;
                and_kleene(&so_far, values.as_boolean())?
            };
        }
        Ok(ColumnarValue::Array(Arc::new(so_far)))
    }

    fn children(&self) -> Vec<&Physical> {
        self.terms.iter().flat_map(|term| [&term.value, &term.silent]).collect()
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Physical>) -> Result<Physical> {
        let terms = children.into_iter().tuples().map(|(value, silent)| Term { value, silent }).collect();
        Ok(Arc::new(Junction { op: self.op, terms }))
    }

    fn fmt_sql(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Junction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({})", self.terms.iter().map(|term| &term.value).format(&format!(" {} THEN ", self.op)))
    }
}
