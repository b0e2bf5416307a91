//! The range of an expression's values in a chunk, found without reading it.

use std::fmt;
use std::sync::Arc;

use datafusion::common::ScalarValue;
use leeway_functions::{Kernel, TIME_ZONE, arrow_type, bind_cast};
use leeway_plan::ir::CastRule;
use leeway_storage::Bounds;
use leeway_values::{Type, Value};

use super::program::{Stored, needs_text};
use crate::range::Range;
use crate::sources::Part;

#[derive(Debug)]
pub enum Measure {
    Stored(Stored),
    Row,
    Index,
    File,
    Constant(ScalarValue),
    Cast(Arc<Measure>, Cast),
}

/// The rows that a range is of.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Chunk,
    /// All of the chunk's file.
    File,
}

impl Reach {
    fn bounds(self, part: &Part, path: &str) -> Option<Bounds> {
        if self == Reach::Chunk { part.chunk.bounds(path) } else { part.chunk.file_bounds(path) }
    }
}

pub struct Cast {
    to: Type,
    rule: CastRule,
    needs_text: bool,
    kernel: Arc<dyn Kernel>,
}

impl Measure {
    pub fn cast(value: Arc<Measure>, to: &Type, rule: &CastRule) -> Arc<Measure> {
        let (needs_text, kernel) = (needs_text(to, rule), bind_cast(to, rule));
        Arc::new(Measure::Cast(value, Cast { to: to.clone(), rule: rule.clone(), needs_text, kernel }))
    }

    pub fn range(&self, part: &Part) -> Option<Range> {
        self.range_over(Reach::Chunk, part)
    }

    pub fn range_over(&self, reach: Reach, part: &Part) -> Option<Range> {
        let text = |text: &str| Some(Range::only(ScalarValue::Utf8View(Some(text.to_owned()))));
        match self {
            Measure::Stored(stored) => {
                let Some(path) = stored.path(part) else { return Some(Range::only(ScalarValue::Null)) };
                let bounds = reach.bounds(part, path)?;
                let ends = match bounds.range {
                    Some((least, greatest)) => Some((scalar(least), scalar(greatest))),
                    None if reach == Reach::Chunk && bounds.nulls == part.chunk.rows() => None,
                    None => return None,
                };
                Some(Range { ends, has_nulls: bounds.nulls > 0 })
            }
            Measure::Row | Measure::File if reach == Reach::File => None,
            Measure::Row => {
                let (first, last) = (part.first_row_id(), part.last_row_id());
                Some(Range { ends: Some((first.into(), last.into())), has_nulls: false })
            }
            Measure::Index => text(part.chunk.index()),
            Measure::File => text(part.chunk.sole_source_file()?),
            Measure::Constant(value) => Some(Range::only(value.clone())),
            Measure::Cast(value, cast) => {
                let is_numeric = cast.to.is_number() || matches!(cast.to, Type::Exact | Type::Rank);
                let spelled = is_numeric.then(|| value.spelled(reach, part)).flatten();
                let Range { ends, has_nulls } = spelled.or_else(|| value.range_over(reach, part))?;
                let Some(ends) = ends else { return Some(Range { ends, has_nulls }) };
                Some(Range { ends: Some(cast.apply(ends)?), has_nulls })
            }
        }
    }

    /// The field that it is, if nothing is done to that but to read it as a `ty`.
    pub fn stored_as(&self, ty: &Type) -> Option<&Stored> {
        match self {
            Measure::Stored(stored) => Some(stored),
            Measure::Cast(value, cast) if cast.to == *ty => value.stored_as(ty),
            _ => None,
        }
    }

    /// The range of a field that has drifted to text, as the numbers that it spells.
    fn spelled(&self, reach: Reach, part: &Part) -> Option<Range> {
        let Measure::Stored(stored) = self else { return None };
        let bounds = reach.bounds(part, stored.path(part)?)?;
        let (least, greatest) = bounds.spelled?;
        Some(Range { ends: Some((least.into(), greatest.into())), has_nulls: bounds.nulls > 0 })
    }
}

impl Cast {
    /// Only where the cast keeps the order of everything between the ends, and fails on none of it.
    fn apply(&self, ends: (ScalarValue, ScalarValue)) -> Option<(ScalarValue, ScalarValue)> {
        use ScalarValue as S;
        let to = &self.to;
        let keeps_order = match &ends {
            (S::Int64(Some(least)), S::Int64(Some(greatest))) => match to {
                Type::Float | Type::Double => least.unsigned_abs().max(greatest.unsigned_abs()) <= 1 << 53,
                Type::Timestamp => self.reads_epochs(*least, *greatest),
                _ => to.is_whole() || matches!(to, Type::Exact | Type::Rank),
            },
            (S::Float64(_), _) => matches!(to, Type::Double | Type::Exact | Type::Rank),
            (S::TimestampMicrosecond(..) | S::Date32(_), _) => {
                matches!(to, Type::Timestamp | Type::Date) && !self.needs_text
            }
            (S::Utf8View(_), _) => *to == Type::String,
            (S::Boolean(_), _) => *to == Type::Boolean,
            _ => false,
        };
        if !keeps_order {
            return None;
        }
        if ends.0.data_type() == arrow_type(to) && (*to == Type::BigInt || !to.is_whole()) {
            return Some(ends);
        }
        let cast = self.kernel.run(&[S::iter_to_array([ends.0, ends.1]).ok()?], 2, &mut Vec::new()).ok()?;
        let (least, greatest) = (S::try_from_array(&cast, 0).ok()?, S::try_from_array(&cast, 1).ok()?);
        (cast.null_count() == 0 && least <= greatest).then_some((least, greatest))
    }

    /// Size may decide the unit. Numbers this close that straddle a change of unit come out in the wrong order, and so
    /// are caught. Smaller ones may be read as years or as `yyyyMMdd`.
    fn reads_epochs(&self, least: i64, greatest: i64) -> bool {
        let only_epochs = match &self.rule {
            CastRule::Format(format) => {
                format.split("||").all(|format| format.starts_with("epoch_") || format.contains("date_optional_time"))
            }
            rule => *rule == CastRule::Keep,
        };
        only_epochs && least >= 100_000_000 && greatest / 100 < least
    }
}

fn scalar(value: Value) -> ScalarValue {
    match value {
        Value::Null => ScalarValue::Null,
        Value::Boolean(boolean) => boolean.into(),
        Value::Integer(integer) => integer.into(),
        Value::Double(double) => double.into(),
        Value::String(text) => ScalarValue::Utf8View(Some(text)),
        Value::Date(days) => ScalarValue::Date32(Some(days)),
        Value::Time(micros) => ScalarValue::Time64Microsecond(Some(micros)),
        Value::Timestamp(micros) => ScalarValue::TimestampMicrosecond(Some(micros), Some(TIME_ZONE.into())),
    }
}

impl fmt::Debug for Cast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "to {}", self.to)
    }
}
