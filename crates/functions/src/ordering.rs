//! The least and the greatest of values, those of type `any` included.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BinaryArray, BinaryViewArray, make_comparator};
use arrow::compute::{SortOptions, interleave};
use arrow::datatypes::DataType;
use leeway_values::Type;
use leeway_values::any::{self, STRING_MARK};

use crate::cast::{Rule, cast, ranks};
use crate::kernel::{Argument, Bound, Call, kernel};

/// A number's rank is a zero and a key of 16 bytes.
const NUMBER_RANK_BYTES: usize = 17;

pub fn bind(name: &str, _: &[Argument], _: &Type) -> Bound {
    match name {
        "ranked" => kernel(|call| ranks(&cast(&call.array(0)?, &Type::Any, &Rule::Keep, call.failed)?, ranked)),
        "unranked" => kernel(|call| {
            let keys = call.read::<BinaryArray>(0)?;
            Ok(Arc::new((0..call.rows).map(|row| unranked(keys.get(row)?)).collect::<BinaryViewArray>()))
        }),
        "min" => kernel(|call| first_in_order(call, false)),
        "max" => kernel(|call| first_in_order(call, true)),
        _ => Ok(None),
    }
}

/// A value's rank, followed by what it takes to get the value back: a number's spelling, or whether a text is a string.
fn ranked(value: &[u8], key: &mut Vec<u8>) -> bool {
    let has_rank = any::rank(value, key);
    match key.first() {
        Some(0) => key.extend(value),
        _ => key.extend([0, u8::from(value.starts_with(&[STRING_MARK]))]),
    }
    has_rank
}

fn unranked(key: &[u8]) -> Option<Vec<u8>> {
    match key {
        [0, ..] => key.get(NUMBER_RANK_BYTES..).map(<[u8]>::to_vec),
        [_, text @ .., _, 1] => Some([&[STRING_MARK], text].concat()),
        [_, json @ .., _, _] => Some(json.to_vec()),
        _ => None,
    }
}

/// Of each row's arguments. Nulls come last, so they are ignored.
fn first_in_order(call: &mut Call, descending: bool) -> Result<ArrayRef, String> {
    let keys = |values: &ArrayRef| match values.data_type() {
        DataType::BinaryView => ranks(values, any::rank),
        _ => Ok(values.clone()),
    };
    let mut best = call.array(0)?;
    for index in 1..call.args.len() {
        let (next, order) = (call.array(index)?, SortOptions { descending, nulls_first: false });
        let compare = make_comparator(&keys(&best)?, &keys(&next)?, order).map_err(|error| error.to_string())?;
        let picks: Vec<_> =
            (0..call.rows).map(|row| (usize::from(compare(row, row) == Ordering::Greater), row)).collect();
        best = interleave(&[&best, &next], &picks).map_err(|error| error.to_string())?;
    }
    Ok(best)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranked_values_keep_their_order_and_come_back() {
        let ordered = ["\"9", "10.0", "\"a", "\"ab", "true"];
        let keys = ordered.map(|value| {
            let mut key = Vec::new();
            assert!(ranked(value.as_bytes(), &mut key));
            assert_eq!(unranked(&key).unwrap(), value.as_bytes());
            key
        });
        assert!(keys.is_sorted());
    }
}
