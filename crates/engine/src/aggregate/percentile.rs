//! An exact percentile. Numbers and times alike are kept as integers that order as they do.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Float64Type, Int64Type};
use datafusion::common::Result;
use leeway_functions::arrow_type;
use leeway_values::Type;

use super::fold::Fold;
use super::lists;
use crate::{Error, ErrorKind};

#[derive(Debug)]
pub struct Percentile {
    fraction: f64,
    ty: DataType,
}

/// Which of `count` values in order is the percentile.
pub fn percentile_rank(count: usize, fraction: f64) -> Option<usize> {
    Some(((count as f64 * fraction) as usize).min(count.checked_sub(1)?))
}

/// Turns a double's bits into an integer of the same order, and back.
fn flip(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

impl Percentile {
    pub fn new(fraction: f64, ty: &Type) -> Result<Percentile, Error> {
        if !ty.is_number() && !ty.is_temporal() {
            return Err(Error::new(ErrorKind::Unsupported, format!("a percentile of {ty} values is not supported")));
        }
        Ok(Percentile { fraction, ty: arrow_type(ty) })
    }
}

impl Fold for Percentile {
    type State = Vec<i64>;

    fn partial_type(&self) -> DataType {
        DataType::new_list(DataType::Int64, true)
    }

    fn result_type(&self) -> DataType {
        self.ty.clone()
    }

    fn update(&self, states: &mut [Vec<i64>], args: &[ArrayRef], groups: &[usize]) -> Result<isize> {
        let keys: Int64Array = match args[0].as_primitive_opt::<Float64Type>() {
            Some(doubles) => doubles.unary(|double| flip(double.to_bits() as i64)),
            None => cast(&args[0], &DataType::Int64)?.as_primitive().clone(),
        };
        for (key, group) in keys.iter().zip(groups) {
            states[*group].extend(key);
        }
        Ok(size_of_val(&keys.values()[..]) as isize)
    }

    fn merge(&self, states: &mut [Vec<i64>], partials: &ArrayRef, groups: &[usize]) -> Result<isize> {
        let partials = partials.as_list::<i32>();
        let keys = partials.values().as_primitive::<Int64Type>().values();
        let spans = partials.value_offsets().windows(2).map(|span| &keys[span[0] as usize..span[1] as usize]);
        let mut grown = 0;
        for (keys, group) in spans.zip(groups) {
            states[*group].extend_from_slice(keys);
            grown += size_of_val(keys) as isize;
        }
        Ok(grown)
    }

    fn partials(&self, states: Vec<Vec<i64>>) -> Result<ArrayRef> {
        lists(states.iter().map(Vec::len), Arc::new(Int64Array::from(states.concat())))
    }

    fn results(&self, states: Vec<Vec<i64>>) -> Result<ArrayRef> {
        let chosen = states.into_iter().map(|mut keys| {
            let rank = percentile_rank(keys.len(), self.fraction)?;
            Some(*keys.select_nth_unstable(rank).1)
        });
        let keys: Int64Array = chosen.collect();
        Ok(match self.ty {
            DataType::Float64 => Arc::new(keys.unary::<_, Float64Type>(|key| f64::from_bits(flip(key) as u64))),
            _ => cast(&keys, &self.ty)?,
        })
    }
}
