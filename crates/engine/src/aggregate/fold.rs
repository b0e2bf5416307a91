//! What DataFusion asks of an aggregate, written once for all of ours.

use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray, ListArray};
use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::utils::AggregateOrderSensitivity;
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, EmitTo, GroupsAccumulator, Signature, Volatility,
};
use leeway_plan::ir::Aggregate;

/// An aggregate over many groups. `groups` gives each row's place in `states`.
pub trait Fold: Debug + Send + Sync + 'static {
    type State: Debug + Default + Send + Sync;

    fn partial_type(&self) -> DataType;

    fn result_type(&self) -> DataType;

    /// Like `merge`, it gives how many bytes the states have grown by.
    fn update(&self, states: &mut [Self::State], args: &[ArrayRef], groups: &[usize]) -> Result<isize>;

    fn merge(&self, states: &mut [Self::State], partials: &ArrayRef, groups: &[usize]) -> Result<isize>;

    fn partials(&self, states: Vec<Self::State>) -> Result<ArrayRef>;

    fn results(&self, states: Vec<Self::State>) -> Result<ArrayRef>;
}

/// Each element of some partial states that are arrays, with its group.
pub fn owners(partials: &ListArray, groups: &[usize]) -> impl Iterator<Item = (usize, usize)> {
    let spans = partials.value_offsets().windows(2).zip(groups);
    spans.flat_map(|(span, group)| (span[0]..span[1]).map(|at| (at as usize, *group)))
}

pub fn function(name: &'static str, aggregate: &Aggregate, fold: impl Fold) -> Arc<AggregateUDF> {
    let (signature, aggregate) = (Signature::variadic_any(Volatility::Immutable), aggregate.clone());
    let (partial_type, result_type, fold) = (fold.partial_type(), fold.result_type(), Arc::new(fold));
    Arc::new(AggregateUDF::new_from_impl(FoldFunction { name, aggregate, partial_type, result_type, fold, signature }))
}

/// What one of our functions was made from.
pub fn definition(function: &AggregateUDF) -> Option<&Aggregate> {
    function.inner().downcast_ref::<FoldFunction>().map(|function| &function.aggregate)
}

#[derive(Debug)]
struct FoldFunction {
    name: &'static str,
    aggregate: Aggregate,
    partial_type: DataType,
    result_type: DataType,
    fold: Arc<dyn Accumulators>,
    signature: Signature,
}

/// A [`Fold`], whatever its state.
trait Accumulators: Debug + Send + Sync {
    fn for_one_group(self: Arc<Self>) -> Box<dyn Accumulator>;

    fn for_many_groups(self: Arc<Self>) -> Box<dyn GroupsAccumulator>;
}

impl<F: Fold> Accumulators for F {
    fn for_one_group(self: Arc<Self>) -> Box<dyn Accumulator> {
        Box::new(Folding::new(&self, 1))
    }

    fn for_many_groups(self: Arc<Self>) -> Box<dyn GroupsAccumulator> {
        Box::new(Folding::new(&self, 0))
    }
}

#[derive(Debug)]
struct Folding<F: Fold> {
    fold: Arc<F>,
    states: Vec<F::State>,
    bytes: usize,
}

impl<F: Fold> Folding<F> {
    fn new(fold: &Arc<F>, groups: usize) -> Folding<F> {
        Folding {
            fold: fold.clone(),
            states: std::iter::repeat_with(F::State::default).take(groups).collect(),
            bytes: 0,
        }
    }

    fn grow(&mut self, groups: usize, change: impl FnOnce(&F, &mut [F::State]) -> Result<isize>) -> Result<()> {
        self.states.resize_with(groups, F::State::default);
        self.bytes = self.bytes.saturating_add_signed(change(&self.fold, &mut self.states)?);
        Ok(())
    }

    fn take(&mut self, emit_to: EmitTo) -> Vec<F::State> {
        let taken = emit_to.take_needed(&mut self.states);
        self.bytes = self.bytes / (taken.len() + self.states.len()).max(1) * self.states.len();
        taken
    }

    fn take_only(&mut self) -> Vec<F::State> {
        self.states.resize_with(1, F::State::default);
        self.take(EmitTo::All)
    }
}

impl<F: Fold> GroupsAccumulator for Folding<F> {
    fn update_batch(&mut self, args: &[ArrayRef], groups: &[usize], _: Option<&BooleanArray>, n: usize) -> Result<()> {
        self.grow(n, |fold, states| fold.update(states, args, groups))
    }

    fn merge_batch(&mut self, partials: &[ArrayRef], groups: &[usize], n: usize) -> Result<()> {
        self.grow(n, |fold, states| fold.merge(states, &partials[0], groups))
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        let states = self.take(emit_to);
        Ok(vec![self.fold.partials(states)?])
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        let states = self.take(emit_to);
        self.fold.results(states)
    }

    fn convert_to_state(&self, args: &[ArrayRef], _: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        let rows = args[0].len();
        let mut states = Folding::new(&self.fold, rows).states;
        self.fold.update(&mut states, args, &(0..rows).collect::<Vec<_>>())?;
        Ok(vec![self.fold.partials(states)?])
    }

    fn size(&self) -> usize {
        self.bytes + self.states.capacity() * size_of::<F::State>()
    }
}

impl<F: Fold> Accumulator for Folding<F> {
    fn update_batch(&mut self, args: &[ArrayRef]) -> Result<()> {
        self.grow(1, |fold, states| fold.update(states, args, &vec![0; args[0].len()]))
    }

    fn merge_batch(&mut self, partials: &[ArrayRef]) -> Result<()> {
        self.grow(1, |fold, states| fold.merge(states, &partials[0], &vec![0; partials[0].len()]))
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        let states = self.take_only();
        Ok(vec![ScalarValue::try_from_array(&self.fold.partials(states)?, 0)?])
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let states = self.take_only();
        ScalarValue::try_from_array(&self.fold.results(states)?, 0)
    }

    fn size(&self) -> usize {
        GroupsAccumulator::size(self)
    }
}

impl AggregateUDFImpl for FoldFunction {
    fn name(&self) -> &str {
        self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.result_type.clone())
    }

    fn state_fields(&self, args: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        Ok(vec![Arc::new(Field::new(format!("{}[partial]", args.name), self.partial_type.clone(), true))])
    }

    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        AggregateOrderSensitivity::Insensitive
    }

    fn accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        Ok(self.fold.clone().for_one_group())
    }

    fn groups_accumulator_supported(&self, _: AccumulatorArgs) -> bool {
        true
    }

    fn create_groups_accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn GroupsAccumulator>> {
        Ok(self.fold.clone().for_many_groups())
    }
}

impl PartialEq for FoldFunction {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.fold, &other.fold)
    }
}

impl Eq for FoldFunction {}

impl Hash for FoldFunction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
