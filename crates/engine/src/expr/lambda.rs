//! Functions that take a lambda. Its body runs once, over the elements of all the arrays in a batch.

use std::cmp::Reverse;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int64Array, ListArray, RecordBatch, UInt32Array};
use arrow::buffer::{BooleanBuffer, OffsetBuffer};
use arrow::compute::{concat, filter, take};
use arrow::datatypes::{DataType, Field, Schema};
use datafusion::common::{Result, internal_datafusion_err, internal_err};
use datafusion::logical_expr::ColumnarValue;
use datafusion::physical_expr::PhysicalExpr;
use itertools::Itertools;
use leeway_functions::arrow_type;
use leeway_plan::ir::{Column, Expr, ExprKind};
use leeway_values::Type;
use serde::{Deserialize, Serialize};

use super::{Compiler, Layout, Physical, apply, evaluate};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Function {
    /// As `or` does, it gives null where it cannot tell, and also for an empty array.
    AnyElement,
    Exists,
    Forall,
    Filter,
    Transform,
    Reduce,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HigherOrder {
    pub signature: Signature,
    /// The array, the initial value of a `reduce`, and then the outer columns that the body reads.
    inputs: Vec<Physical>,
    /// Alone in a list, since it is no input.
    pub body: [Physical; 1],
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    function: Function,
    /// What the body reads: the lambda's parameters, and then the outer columns.
    pub columns: Vec<Column>,
    parameters: usize,
    returns: Type,
}

pub fn compile(compiler: Compiler, name: &str, args: &[Expr], returns: &Type) -> Result<Physical> {
    let [array, initial @ .., lambda @ Expr { kind: ExprKind::Lambda { parameters, body }, .. }] = args else {
        return internal_err!("{name} takes its lambda last");
    };
    let (function, gives) = match (name, initial, &parameters[..]) {
        ("any_element", [], [_]) => (Function::AnyElement, &Type::Boolean),
        ("exists", [], [_] | [_, _]) => (Function::Exists, &Type::Boolean),
        ("forall", [], [_] | [_, _]) => (Function::Forall, &Type::Boolean),
        ("filter", [], [_] | [_, _]) => (Function::Filter, &Type::Boolean),
        ("transform", [], [_] | [_, _]) => (Function::Transform, returns.element().unwrap_or(&body.ty)),
        ("reduce", [_], [_, _]) => (Function::Reduce, returns),
        _ => return internal_err!("{name} takes no such lambda"),
    };
    let captured = lambda.columns().into_iter().unique_by(|column| column.id).cloned().collect_vec();
    let mut inputs = vec![compiler.compile(array)?];
    for initial in initial {
        inputs.push(compiler.compile_as(initial, returns)?);
    }
    for column in &captured {
        inputs.push(compiler.layout.column(column)?);
    }
    let layout = Layout::new([&parameters[..], &captured].concat());
    let (columns, returns) = (layout.columns().to_vec(), returns.clone());
    let signature = Signature { function, columns, parameters: parameters.len(), returns };
    Ok(Arc::new(HigherOrder::new(signature, inputs, Compiler { layout: &layout, ..compiler }.compile_as(body, gives)?)))
}

impl HigherOrder {
    pub fn new(signature: Signature, inputs: Vec<Physical>, body: Physical) -> HigherOrder {
        HigherOrder { signature, inputs, body: [body] }
    }

    fn run_body(&self, mut columns: Vec<ArrayRef>, captured: &[ArrayRef], owners: &UInt32Array) -> Result<ArrayRef> {
        for column in captured {
            columns.push(take(column, owners, None)?);
        }
        apply(&self.body[0], columns, owners.len())
    }

    fn each_element(&self, lists: &ListArray, captured: &[ArrayRef]) -> Result<ArrayRef> {
        let spans = spans(lists);
        let offsets = OffsetBuffer::<i32>::from_lengths(spans.iter().map(Range::len));
        let elements = match (lists.value_offsets(), offsets.last()) {
            ([first, .., last], Some(total)) if last - first == *total => {
                lists.values().slice(*first as usize, *total as usize)
            }
            _ => take(lists.values(), &UInt32Array::from_iter_values(spans.iter().cloned().flatten()), None)?,
        };
        let owners = spans.iter().zip(0..).flat_map(|(span, row)| span.clone().map(move |_| row));
        let mut parameters = vec![elements.clone()];
        if self.signature.parameters == 2 {
            let indices = spans.iter().flat_map(|span| 0..span.len() as i64);
            parameters.push(Arc::new(Int64Array::from(indices.collect_vec())));
        }
        let results = self.run_body(parameters, captured, &owners.collect_vec().into())?;

        let nulls = lists.nulls().cloned();
        let list = |offsets, values: ArrayRef| -> Result<ArrayRef> {
            let field = Arc::new(Field::new_list_field(values.data_type().clone(), true));
            Ok(Arc::new(ListArray::try_new(field, offsets, values, nulls.clone())?))
        };
        let (Some(tests), false) = (results.as_boolean_opt(), self.signature.function == Function::Transform) else {
            return list(offsets, results);
        };
        let holds = tests.nulls().map_or_else(|| tests.values().clone(), |valid| valid.inner() & tests.values());
        let passed = |row: usize| (offsets[row]..offsets[row + 1]).filter(|at| holds.value(*at as usize)).count();
        if self.signature.function == Function::Filter {
            return list(OffsetBuffer::from_lengths((0..lists.len()).map(passed)), filter(&elements, tests)?);
        }
        if self.signature.function == Function::AnyElement {
            let known = |row: usize| (offsets[row]..offsets[row + 1]).all(|at| tests.is_valid(at as usize));
            let any = BooleanBuffer::collect_bool(lists.len(), |row| passed(row) > 0);
            let valid =
                BooleanBuffer::collect_bool(lists.len(), |row| any.value(row) || !spans[row].is_empty() && known(row));
            return Ok(Arc::new(BooleanArray::new(any, Some(valid.into()))));
        }
        let least = |row: usize| if self.signature.function == Function::Exists { 1 } else { spans[row].len() };
        Ok(Arc::new(BooleanArray::new(
            BooleanBuffer::collect_bool(lists.len(), |row| passed(row) >= least(row)),
            nulls,
        )))
    }

    /// Takes one step in all the arrays at once. They are ordered longest first, so those that go on are a prefix.
    fn reduce(&self, lists: &ListArray, initial: &ArrayRef, captured: &[ArrayRef]) -> Result<ArrayRef> {
        let spans = spans(lists);
        let order = (0..lists.len() as u32).sorted_by_key(|row| Reverse(spans[*row as usize].len())).collect_vec();
        let owners = UInt32Array::from(order.clone());
        let mut running = take(initial, &owners, None)?;
        let mut finished = Vec::new();
        for step in 0.. {
            let going = order.partition_point(|row| spans[*row as usize].len() > step as usize);
            if going < running.len() || going == 0 {
                finished.push(running.slice(going, running.len() - going));
            }
            if going == 0 {
                break;
            }
            let positions = order[..going].iter().map(|row| spans[*row as usize].start + step);
            let elements = take(lists.values(), &UInt32Array::from_iter_values(positions), None)?;
            running = self.run_body(vec![running.slice(0, going), elements], captured, &owners.slice(0, going))?;
        }
        let mut places = vec![0; order.len()];
        for (place, row) in (0..).zip(order) {
            places[row as usize] = place;
        }
        let results = concat(&finished.iter().rev().map(AsRef::as_ref).collect_vec())?;
        Ok(take(&results, &UInt32Array::new(places.into(), lists.nulls().cloned()), None)?)
    }
}

/// Where each array's elements are. A null array has none.
fn spans(lists: &ListArray) -> Vec<Range<u32>> {
    let bounds = lists.value_offsets().iter().map(|offset| *offset as u32).tuple_windows().enumerate();
    bounds.map(|(row, (start, end))| start..if lists.is_valid(row) { end } else { start }).collect()
}

impl PhysicalExpr for HigherOrder {
    fn data_type(&self, _: &Schema) -> Result<DataType> {
        Ok(arrow_type(&self.signature.returns))
    }

    fn nullable(&self, _: &Schema) -> Result<bool> {
        Ok(true)
    }

    fn evaluate(&self, batch: &RecordBatch) -> Result<ColumnarValue> {
        let inputs: Vec<_> = self.inputs.iter().map(|input| evaluate(input, batch)).try_collect()?;
        let lists = inputs[0].as_list_opt().ok_or_else(|| internal_datafusion_err!("{self} needs an array"))?;
        Ok(ColumnarValue::Array(match self.signature.function {
            Function::Reduce => self.reduce(lists, &inputs[1], &inputs[2..])?,
            _ => self.each_element(lists, &inputs[1..])?,
        }))
    }

    fn children(&self) -> Vec<&Physical> {
        self.inputs.iter().collect()
    }

    fn with_new_children(self: Arc<Self>, inputs: Vec<Physical>) -> Result<Physical> {
        Ok(Arc::new(HigherOrder { inputs, ..Arc::unwrap_or_clone(self) }))
    }

    /// So that it is never taken for a constant: the body may fail, or be volatile.
    fn is_volatile_node(&self) -> bool {
        true
    }

    fn fmt_sql(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for HigherOrder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({}, {})", self.signature.function, self.inputs[0], self.body[0])
    }
}
