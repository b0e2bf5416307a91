//! Counts the values that one query gives up.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{Array, Int64Array};
use leeway_plan::ir::{Blame, OnFailure};
use leeway_values::{Type, Warning, WarningKind};
use parking_lot::Mutex;
use roaring::RoaringTreemap;
use serde::{Deserialize, Serialize};

use crate::sources::Sources;
use crate::{Error, ErrorKind, Result};

/// The row id of a value that is only being tried. If it fails, nothing is counted and the caller gets an error.
pub const TRIAL_ROW: i64 = -1;

/// An example is cut to this many bytes.
const EXAMPLE_LENGTH: usize = 200;

#[derive(Debug)]
pub struct Ledger {
    sources: Arc<Sources>,
    accounts: Mutex<Losses>,
}

/// By field and needed type.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Losses(BTreeMap<(String, String), Account>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Account {
    #[serde(with = "bitmap")]
    rows: RoaringTreemap,
    /// Values that no longer have a row, such as a group's sum.
    rowless: u64,
    earliest: Option<Example>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Example {
    row: Option<i64>,
    value: String,
    /// None if a function gave up.
    needed: Option<String>,
}

/// The values of one batch that were no `needed`.
pub struct Misfits<'a> {
    pub needed: &'a Type,
    /// Whether a function gave up on them, rather than a cast.
    pub computed: bool,
    /// Positions in the batch.
    pub rows: &'a [usize],
    /// The row id at each position of the batch.
    pub ids: Option<&'a Int64Array>,
    pub describe: &'a dyn Fn(usize) -> String,
}

impl Ledger {
    pub fn new(sources: Arc<Sources>) -> Ledger {
        Ledger { sources, accounts: Mutex::default() }
    }

    pub fn report(&self, blame: &Blame, misfits: Misfits) -> Result<()> {
        let id = |row: usize| misfits.ids.filter(|ids| ids.is_valid(row)).map(|ids| ids.value(row));
        let lateness = |id: Option<i64>| id.unwrap_or(i64::MAX);
        let Some(&first) = misfits.rows.iter().min_by_key(|row| lateness(id(**row))) else { return Ok(()) };
        if id(first) == Some(TRIAL_ROW) {
            return Err(Error::new(ErrorKind::Internal, "a trial failed"));
        }
        let example = || Example {
            row: id(first),
            value: (misfits.describe)(first),
            needed: (!misfits.computed).then(|| element(misfits.needed).name().to_owned()),
        };
        if blame.on_failure == OnFailure::Fail {
            let example = example();
            let (field, shown) = (&blame.field, self.show(&example));
            let fault = match &example.needed {
                Some(needed) => format!("`{field}` has a value that is no {needed}"),
                None => format!("a function of `{field}` overflows or has no result"),
            };
            let message =
                format!("{fault}: {shown}. SET ppl.query.permissive=true to take such values as null and count them");
            return Err(Error::new(ErrorKind::Invalid, message));
        }

        let needed = element(misfits.needed);
        let class = if needed.is_number() { Type::Exact.name() } else { needed.name() };
        let mut accounts = self.accounts.lock();
        let account = accounts.0.entry((blame.field.clone(), class.to_owned())).or_default();
        for row in misfits.rows {
            match id(*row) {
                Some(id) => _ = account.rows.insert(id as u64),
                None => account.rowless += 1,
            }
        }
        if account.earliest.as_ref().is_none_or(|earliest| lateness(id(first)) < lateness(earliest.row)) {
            account.earliest = Some(example());
        }
        Ok(())
    }

    pub fn losses(&self) -> Losses {
        self.accounts.lock().clone()
    }

    /// Adds the counts of another part of the same query.
    pub fn add(&self, other: Losses) {
        let mut accounts = self.accounts.lock();
        for (key, theirs) in other.0 {
            let account = accounts.0.entry(key).or_default();
            account.rows |= &theirs.rows;
            account.rowless += theirs.rowless;
            let examples = account.earliest.take().into_iter().chain(theirs.earliest);
            account.earliest = examples.min_by_key(|example| (example.row.is_none(), example.row));
        }
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let accounts = self.accounts.lock();
        let warnings = accounts.0.iter().filter_map(|((field, _), account)| {
            let (example, count) = (account.earliest.as_ref()?, account.rows.len() + account.rowless);
            let (values, were) = if count == 1 { ("value", "was") } else { ("values", "were") };
            let fault = example
                .needed
                .as_ref()
                .map_or("gave a function no result".to_owned(), |needed| format!("{were} no {needed}"));
            Some(Warning {
                kind: WarningKind::CastFailed,
                field: Some(field.clone()),
                count,
                message: format!("{count} {values} of `{field}` {fault}, and became null"),
                example: Some(self.show(example)),
            })
        });
        warnings.collect()
    }

    fn show(&self, example: &Example) -> String {
        let (shown, rest) = example.value.split_at(example.value.floor_char_boundary(EXAMPLE_LENGTH));
        let value = format!("`{shown}{}`", if rest.is_empty() { "" } else { "…" });
        match example.row.and_then(|row| self.sources.place(row)) {
            Some(place) => format!("{value} at {place}"),
            None => value,
        }
    }
}

fn element(ty: &Type) -> &Type {
    ty.element().map_or(ty, element)
}

mod bitmap {
    use roaring::RoaringTreemap;
    use serde::{Deserialize, Deserializer, Serializer, de, ser};

    pub fn serialize<S: Serializer>(rows: &RoaringTreemap, serializer: S) -> Result<S::Ok, S::Error> {
        let mut bytes = Vec::new();
        rows.serialize_into(&mut bytes).map_err(ser::Error::custom)?;
        serializer.serialize_bytes(&bytes)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<RoaringTreemap, D::Error> {
        RoaringTreemap::deserialize_from(&Vec::<u8>::deserialize(deserializer)?[..]).map_err(de::Error::custom)
    }
}
