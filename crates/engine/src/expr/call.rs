//! The one DataFusion function that runs every kernel.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock};

use arrow::array::{Array, ArrayRef, AsArray, StructArray};
use arrow::compute::{is_null, nullif};
use arrow::datatypes::{DataType, Field, Int64Type};
use datafusion::common::{Result, ScalarValue};
use datafusion::config::ConfigOptions;
use datafusion::logical_expr::{ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility};
use datafusion::physical_expr::ScalarFunctionExpr;
use datafusion::physical_expr::expressions::lit;
use itertools::Itertools;
use leeway_functions::kernel::from_fn;
use leeway_functions::{Argument, Kernel, arrow_type, bind, bind_cast};
use leeway_plan::ir::{Blame, CastRule};
use leeway_values::{Type, Value};
use serde::{Deserialize, Serialize};

use super::inspect::VOLATILE;
use super::{Layout, Physical, constant};
use crate::ledger::{Ledger, Misfits};
use crate::{Error, ErrorKind};

/// With the types and constants of a call, all that is needed to find its kernel again.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operation {
    Function(String),
    Cast(CastRule),
    Struct,
    Member(usize),
}

struct KernelFunction {
    name: String,
    operation: Operation,
    arguments: Vec<Argument>,
    returns: Type,
    /// The blamed row's id, if there is one, follows the kernel's own arguments.
    blame: Option<(Blame, Arc<Ledger>)>,
    kernel: Arc<dyn Kernel>,
    signature: Signature,
}

pub fn compile(
    operation: Operation,
    args: Vec<(Type, Physical)>,
    returns: &Type,
    blame: Option<(&Blame, &Arc<Ledger>)>,
    layout: &Layout,
) -> Result<Physical> {
    static OPTIONS: LazyLock<Arc<ConfigOptions>> = LazyLock::new(Arc::default);

    let (arguments, mut args): (Vec<_>, Vec<_>) =
        args.into_iter().map(|(ty, arg)| (Argument { ty, constant: constant(&arg).and_then(value_of) }, arg)).unzip();
    let kernel = operation.bind(&arguments, returns)?;
    if !operation.is_volatile()
        && let Some(value) = fold(&*kernel, &args, blame.is_some())
    {
        return Ok(lit(value));
    }
    if let Some(row) = blame.and_then(|(blame, _)| blame.row.as_ref()) {
        args.push(layout.column(row)?);
    }
    let function = udf(operation, arguments, returns.clone(), blame, kernel);
    let field = Arc::new(Field::new(function.name(), arrow_type(returns), true));
    Ok(Arc::new(ScalarFunctionExpr::new(function.name(), function.clone(), args, field, OPTIONS.clone())))
}

fn udf(
    operation: Operation,
    arguments: Vec<Argument>,
    returns: Type,
    blame: Option<(&Blame, &Arc<Ledger>)>,
    kernel: Arc<dyn Kernel>,
) -> Arc<ScalarUDF> {
    let name = operation.name(&returns);
    let blame = blame.map(|(blame, ledger)| (blame.clone(), ledger.clone()));
    let signature =
        Signature::user_defined(if operation.is_volatile() { Volatility::Volatile } else { Volatility::Immutable });
    Arc::new(ScalarUDF::new_from_impl(KernelFunction { name, operation, arguments, returns, blame, kernel, signature }))
}

/// What another process needs to make the same function.
#[derive(Serialize, Deserialize)]
pub struct Definition {
    operation: Operation,
    /// Their types, and the values of those that are constant.
    arguments: Vec<(Type, Option<Value>)>,
    returns: Type,
    blame: Option<Blame>,
}

impl Definition {
    pub fn of(function: &ScalarUDF) -> Option<Definition> {
        let KernelFunction { operation, arguments, returns, blame, .. } = function.inner().downcast_ref()?;
        Some(Definition {
            operation: operation.clone(),
            arguments: arguments.iter().map(|argument| (argument.ty.clone(), argument.constant.clone())).collect(),
            returns: returns.clone(),
            blame: blame.as_ref().map(|(blame, _)| blame.clone()),
        })
    }

    pub fn function(self, ledger: &Arc<Ledger>) -> Result<Arc<ScalarUDF>> {
        let arguments = self.arguments.into_iter().map(|(ty, constant)| Argument { ty, constant }).collect_vec();
        let kernel = self.operation.bind(&arguments, &self.returns)?;
        Ok(udf(self.operation, arguments, self.returns, self.blame.as_ref().zip(Some(ledger)), kernel))
    }
}

/// A constant that fails is left for the rows that reach it.
fn fold(kernel: &dyn Kernel, args: &[Physical], blamed: bool) -> Option<ScalarValue> {
    let args: Vec<_> = args.iter().map(|arg| constant(arg)?.to_array().ok()).collect::<Option<_>>()?;
    let mut failed = Vec::new();
    let value = kernel.run(&args, 1, &mut failed).ok().filter(|_| !blamed || failed.is_empty())?;
    ScalarValue::try_from_array(&value, 0).ok()
}

fn value_of(scalar: &ScalarValue) -> Option<Value> {
    Some(match scalar {
        ScalarValue::Boolean(Some(boolean)) => Value::Boolean(*boolean),
        ScalarValue::Int64(Some(integer)) => Value::Integer(*integer),
        ScalarValue::Float64(Some(double)) => Value::Double(*double),
        ScalarValue::Utf8View(Some(text)) => Value::String(text.clone()),
        ScalarValue::Date32(Some(days)) => Value::Date(*days),
        ScalarValue::Time64Microsecond(Some(micros)) => Value::Time(*micros),
        ScalarValue::TimestampMicrosecond(Some(micros), _) => Value::Timestamp(*micros),
        other => return other.is_null().then_some(Value::Null),
    })
}

impl Operation {
    fn is_volatile(&self) -> bool {
        matches!(self, Operation::Function(name) if VOLATILE.contains(&name.as_str()))
    }

    fn name(&self, returns: &Type) -> String {
        match self {
            Operation::Function(name) => name.clone(),
            Operation::Cast(_) => format!("to_{returns}"),
            Operation::Struct => "struct".to_owned(),
            Operation::Member(index) => format!("member_{index}"),
        }
    }

    fn bind(&self, arguments: &[Argument], returns: &Type) -> Result<Arc<dyn Kernel>, Error> {
        match (self, arguments, arrow_type(returns)) {
            (Operation::Function(name), ..) => bind(name, arguments, returns)
                .map_err(|message| Error::new(ErrorKind::Invalid, message))?
                .ok_or_else(|| Error::new(ErrorKind::Unsupported, format!("the function `{name}` is not supported"))),
            (Operation::Cast(rule), [_], _) => Ok(bind_cast(returns, rule)),
            (Operation::Struct, _, DataType::Struct(fields)) => Ok(from_fn(move |call| {
                let members = (0..fields.len()).map(|index| call.array(index)).try_collect()?;
                let built = StructArray::try_new_with_length(fields.clone(), members, None, call.rows);
                Ok(Arc::new(built.map_err(|error| error.to_string())?))
            })),
            (&Operation::Member(index), ..) => Ok(from_fn(move |call| {
                let parent = call.array(0)?;
                let member = parent.as_struct_opt().and_then(|parent| parent.columns().get(index));
                let member = member.ok_or("no such member")?;
                if parent.null_count() == 0 || member.data_type().is_null() {
                    return Ok(member.clone());
                }
                is_null(&parent).and_then(|absent| nullif(member, &absent)).map_err(|error| error.to_string())
            })),
            _ => Err(Error::new(ErrorKind::Internal, format!("{self:?} cannot give {returns}"))),
        }
    }
}

impl KernelFunction {
    /// What could not be computed in one row, for a message.
    fn describe(&self, args: &[ArrayRef], row: usize) -> String {
        let mut values = args.iter().map(|array| {
            let value = array.slice(if array.len() == 1 { 0 } else { row }, 1);
            let text = bind_cast(&Type::String, &CastRule::Text).run(&[value], 1, &mut Vec::new());
            let text = text.ok().and_then(|text| Some(text.as_string_view_opt()?.iter().next()??.to_owned()));
            text.unwrap_or_else(|| "null".to_owned())
        });
        match &self.operation {
            Operation::Function(name) => format!("{name}({})", values.join(", ")),
            _ => values.join(", "),
        }
    }
}

impl ScalarUDFImpl for KernelFunction {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn coerce_types(&self, types: &[DataType]) -> Result<Vec<DataType>> {
        Ok(types.to_vec())
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(arrow_type(&self.returns))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        if call.number_rows == 0 {
            return Ok(ColumnarValue::Array(arrow::array::new_empty_array(call.return_field.data_type())));
        }
        let arrays: Vec<_> = call.args.into_iter().map(|arg| arg.into_array(1)).try_collect()?;
        let (args, row_ids) = arrays.split_at(self.arguments.len());
        let mut failed = Vec::new();
        let values = self.kernel.run(args, call.number_rows, &mut failed);
        let values = values.map_err(|message| Error::new(ErrorKind::Invalid, message))?;
        if let Some((blame, ledger)) = &self.blame {
            let ids = row_ids.first().and_then(|ids| ids.as_primitive_opt::<Int64Type>());
            let describe = |row| self.describe(args, row);
            let computed = matches!(self.operation, Operation::Function(_));
            ledger
                .report(blame, Misfits { needed: &self.returns, computed, rows: &failed, ids, describe: &describe })?;
        }
        Ok(ColumnarValue::Array(values))
    }
}

impl PartialEq for KernelFunction {
    fn eq(&self, other: &Self) -> bool {
        let blames = [self, other].map(|function| function.blame.as_ref().map(|(blame, _)| blame));
        (&self.operation, &self.arguments, &self.returns, blames[0])
            == (&other.operation, &other.arguments, &other.returns, blames[1])
    }
}

impl Eq for KernelFunction {}

impl Hash for KernelFunction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for KernelFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
