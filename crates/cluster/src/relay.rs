//! One end of the exchange of dynamic filters. An update that cannot be sent or read is dropped, which costs only time.

use std::sync::Arc;

use arrow::compute::SortOptions;
use datafusion::common::ScalarValue;
use datafusion_proto::protobuf;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, future};
use leeway_engine::remote::{Constraint, Cutoff, Filters, KeySet};
use parking_lot::Mutex;
use prost::Message;

use crate::wire::{self, Update, update};

/// The most for one update. A Bloom filter may take half.
const MOST_BYTES: usize = 1 << 20;
const MOST_WORDS: usize = MOST_BYTES / 2 / size_of::<u64>();

#[derive(Clone)]
pub struct Relay {
    filters: Filters,
    /// It is not sent back.
    last_received: Arc<Mutex<Option<Update>>>,
}

impl Relay {
    pub fn new(filters: Filters) -> Relay {
        Relay { filters, last_received: Arc::default() }
    }

    pub fn current(&self, ids: &[u32]) -> Vec<Update> {
        ids.iter().filter_map(|id| encode(*id, &*self.filters.current(*id)?)).collect()
    }

    /// From now on. It never ends.
    pub fn changes(&self, ids: &[u32]) -> BoxStream<'static, Update> {
        let each =
            ids.iter().map(|&id| self.filters.changes(id).filter_map(move |new| future::ready(encode(id, &new))));
        let last_received = self.last_received.clone();
        let news =
            stream::select_all(each).filter(move |new| future::ready(last_received.lock().as_ref() != Some(new)));
        news.chain(stream::pending()).boxed()
    }

    pub fn receive(&self, update: Update) {
        let (id, constraint) = (update.filter, decode(&update));
        *self.last_received.lock() = Some(update);
        if let Some(constraint) = constraint {
            self.filters.publish(id, constraint);
        }
    }
}

fn encode(filter: u32, constraint: &Constraint) -> Option<Update> {
    let constraint = match constraint {
        Constraint::Cutoff(Cutoff(bounds)) => {
            let bounds = bounds.iter().map(|(value, SortOptions { descending, nulls_first })| {
                Some(wire::Bound { value: to_bytes(value)?, descending: *descending, nulls_first: *nulls_first })
            });
            update::Constraint::Cutoff(wire::Cutoff { bounds: bounds.collect::<Option<_>>()? })
        }
        Constraint::Keys(keys) => update::Constraint::Keys(encode_keys(keys)?),
    };
    Some(Update { filter, constraint: Some(constraint) }).filter(|update| update.encoded_len() <= MOST_BYTES)
}

fn encode_keys(keys: &KeySet) -> Option<wire::KeySet> {
    let spans = keys.spans.iter().map(|(least, greatest)| Some((to_bytes(least)?, to_bytes(greatest)?)));
    let spans = spans.map(|ends| ends.map(|(least, greatest)| wire::Span { least, greatest }));
    let mut spans = spans.collect::<Option<Vec<_>>>()?;
    if spans.iter().map(Message::encoded_len).sum::<usize>() > MOST_BYTES / 4 {
        spans = vec![wire::Span { least: spans.first()?.least.clone(), greatest: spans.pop()?.greatest }];
    }
    // A key's word is chosen by low bits, so a filter that is folded onto itself still holds every key.
    let mut words = vec![0; keys.words.len().min(MOST_WORDS)];
    for fold in keys.words.chunks(MOST_WORDS) {
        words.iter_mut().zip(fold).for_each(|(word, bits)| *word |= bits);
    }
    Some(wire::KeySet { count: keys.count as u64, spans, words, hash_sample: KeySet::hash_sample().ok()? })
}

fn decode(update: &Update) -> Option<Constraint> {
    Some(match update.constraint.as_ref()? {
        update::Constraint::Cutoff(cutoff) => {
            let bounds = cutoff
                .bounds
                .iter()
                .map(|bound| Some((from_bytes(&bound.value)?, SortOptions::new(bound.descending, bound.nulls_first))));
            Constraint::Cutoff(Cutoff(bounds.collect::<Option<_>>()?))
        }
        update::Constraint::Keys(keys) => {
            let spans = keys.spans.iter().map(|span| Some((from_bytes(&span.least)?, from_bytes(&span.greatest)?)));
            let is_usable = keys.words.len().is_power_of_two() && keys.hash_sample == KeySet::hash_sample().ok()?;
            let words = if is_usable { keys.words.clone() } else { vec![u64::MAX] };
            Constraint::Keys(KeySet { spans: spans.collect::<Option<_>>()?, words, count: keys.count as usize })
        }
    })
}

fn to_bytes(value: &ScalarValue) -> Option<Vec<u8>> {
    Some(protobuf::ScalarValue::try_from(value).ok()?.encode_to_vec())
}

/// Only the types that a key may have, and only whole: the library panics on some malformed values.
fn from_bytes(bytes: &[u8]) -> Option<ScalarValue> {
    use datafusion_proto::generated::datafusion_common::scalar_value::Value::*;
    let scalar = protobuf::ScalarValue::decode(bytes).ok()?;
    let is_sound = match scalar.value.as_ref()? {
        NullValue(_) => return Some(ScalarValue::Null),
        BoolValue(_) | Int64Value(_) | Float64Value(_) | Date32Value(_) | Time64Value(_) | TimestampValue(_) => true,
        Utf8ViewValue(_) | BinaryViewValue(_) | BinaryValue(_) => true,
        Decimal128Value(decimal) => decimal.value.len() == size_of::<i128>(),
        FixedSizeBinaryValue(fixed) => usize::try_from(fixed.length) == Ok(fixed.values.len()),
        _ => false,
    };
    is_sound.then(|| ScalarValue::try_from(&scalar).ok())?
}

#[cfg(test)]
mod tests {
    use arrow::array::{ArrayRef, Int64Array, StringViewArray};
    use rand::prelude::*;

    use super::*;

    #[test]
    fn a_damaged_update_never_panics_its_reader_or_a_scan() {
        let numbers: ArrayRef = Arc::new(Int64Array::from(vec![Some(3), None, Some(-7)]));
        let texts: ArrayRef = Arc::new(StringViewArray::from(vec!["a", "too long to be held inline", ""]));
        let bound = |keys| (ScalarValue::try_from_array(keys, 0).unwrap(), SortOptions::default());
        let sound = [
            Constraint::Cutoff(Cutoff(vec![bound(&numbers), bound(&texts)])),
            Constraint::Keys(KeySet::new(&numbers).unwrap()),
            Constraint::Keys(KeySet::new(&texts).unwrap()),
        ];
        let (mut rng, mut taken) = (StdRng::seed_from_u64(1), 0);
        for _ in 0..20_000 {
            let (relay, mut bytes) = (Relay::new(Filters::default()), Vec::new());
            encode(0, sound.choose(&mut rng).unwrap()).unwrap().encode(&mut bytes).unwrap();
            for _ in 0..rng.random_range(1..4) {
                let at = rng.random_range(0..bytes.len().min(96));
                bytes[at] = rng.random();
            }
            let Ok(update) = Update::decode(&bytes[..]) else { continue };
            relay.receive(update);
            let Some(constraint) = relay.filters.current(0) else { continue };
            taken += 1;
            for keys in [&[numbers.clone(), texts.clone()][..], std::slice::from_ref(&texts)] {
                assert!(constraint.test(keys).ok().is_none_or(|passed| passed.len() == 3));
            }
            relay.filters.publish(0, sound[0].clone());
        }
        assert!(taken > 1000, "{taken}");
    }
}
