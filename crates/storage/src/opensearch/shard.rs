//! One shard of a snapshot, in which `_seq_no` names each document and gives the order.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};

use super::LiveIndex;
use super::client::{decode, strange};
use super::pushdown::any_of;
use super::snapshot::Snapshot;
use crate::{Error, Result};

const LEAST_WIDTH: u64 = 5_000;
/// A cluster refuses an aggregation of many more buckets.
const MOST_WINDOWS: u64 = 30_000;

pub struct Shard {
    snapshot: Arc<Snapshot>,
    pub number: u32,
    /// How many sequence numbers a window spans.
    pub width: u64,
    pub windows: Windows,
}

/// How many documents each window has, by its first sequence number. None is empty.
pub type Windows = BTreeMap<u64, usize>;

/// Documents, as NDJSON.
#[derive(Default)]
pub struct Hits {
    pub text: Vec<u8>,
    pub sequence_numbers: Vec<u64>,
}

#[derive(Deserialize)]
struct Reply<'a> {
    #[serde(borrow)]
    hits: Found<'a>,
    #[serde(default)]
    aggregations: Json,
}

#[derive(Deserialize)]
struct Found<'a> {
    total: Total,
    #[serde(borrow)]
    hits: Vec<Hit<'a>>,
}

#[derive(Deserialize)]
struct Total {
    value: usize,
}

#[derive(Deserialize)]
struct Hit<'a> {
    #[serde(borrow, rename = "_source")]
    source: Option<&'a RawValue>,
    /// The last is the sequence number.
    sort: Vec<Json>,
}

impl Shard {
    pub async fn open(snapshot: Arc<Snapshot>, number: u32) -> Result<Shard> {
        let mut shard = Shard { snapshot, number, width: LEAST_WIDTH, windows: Windows::new() };
        let (count, last) = shard.aggregate(&[], json!({"max": {"field": "_seq_no"}})).await?;
        let last = last["value"].as_f64().map_or(u64::MAX, |last| last as u64);
        if count > 0 && last < LEAST_WIDTH {
            shard.windows.insert(0, count);
        } else if count > 0 {
            shard.width = (last / MOST_WINDOWS).clamp(LEAST_WIDTH, u32::MAX.into());
            shard.windows = shard.windows_with(&[]).await?;
        }
        Ok(shard)
    }

    pub fn index(&self) -> &LiveIndex {
        &self.snapshot.index
    }

    /// Counts only the documents that match all the queries.
    pub async fn windows_with(&self, queries: &[Json]) -> Result<Windows> {
        let histogram = json!({"histogram": {"field": "_seq_no", "interval": self.width, "min_doc_count": 1}});
        let (count, histogram) = self.aggregate(queries, histogram).await?;
        let window = |bucket: &Json| Some((bucket["key"].as_f64()? as u64, bucket["doc_count"].as_u64()? as usize));
        let windows: Windows = histogram["buckets"].as_array().into_iter().flatten().filter_map(window).collect();
        let counted = windows.values().fold(0, |sum: usize, count| sum.saturating_add(*count));
        self.expect(counted, count).map(|()| windows)
    }

    /// The `first` of a window's documents that match all the queries, in order.
    pub async fn window(&self, start: u64, queries: &[Json], source: &Json, first: usize) -> Result<Hits> {
        let (mut hits, mut from) = (Hits::default(), start);
        let mut wanted = self.windows.get(&start).filter(|_| queries.is_empty()).map(|all| first.min(*all));
        loop {
            let range = json!({"range": {"_seq_no": {"gte": from, "lt": start.saturating_add(self.width)}}});
            let before = hits.sequence_numbers.len();
            let body = json!({"size": first - before, "sort": ["_seq_no"], "_source": source});
            let matching = self.add_hits(&[queries, &[range]].concat(), body, &mut hits).await?;
            let (wanted, got) = (*wanted.get_or_insert(matching.min(first)), hits.sequence_numbers.len());
            match hits.sequence_numbers.last() {
                Some(last) if before < got && got < wanted => from = last.saturating_add(1),
                _ => return self.expect(got, wanted).map(|()| hits),
            }
        }
    }

    /// At most one page of the documents that come first in an order.
    pub async fn best(&self, queries: &[Json], source: &Json, order: Json, count: usize) -> Result<Hits> {
        let mut hits = Hits::default();
        let body = json!({"size": count, "sort": [order, "_seq_no"], "_source": source});
        self.add_hits(queries, body, &mut hits).await.map(|_| hits)
    }

    /// Gives how many documents match.
    async fn add_hits(&self, queries: &[Json], mut body: Json, hits: &mut Hits) -> Result<usize> {
        let index = self.index();
        body["size"] = body["size"].as_u64().min(Some(index.page_size as u64)).into();
        let is_bare = body["_source"] == false;
        let reply = self.search(queries, body).await?;
        let found = decode::<Reply>(&index.name, &reply)?.hits;
        for hit in found.hits {
            let number = hit.sort.last().and_then(Json::as_u64);
            hits.sequence_numbers.push(number.ok_or_else(|| strange(&index.name, "a hit has no `_seq_no`"))?);
            let source = hit.source.map(RawValue::get).or(is_bare.then_some("{}"));
            let source = source.ok_or_else(|| Error::io(&index.name, "it does not keep its documents' `_source`"))?;
            hits.text.extend(source.bytes().map(|byte| if byte == b'\n' { b' ' } else { byte }));
            hits.text.push(b'\n');
        }
        Ok(found.total.value)
    }

    /// How many documents match, and an aggregation of them.
    async fn aggregate(&self, queries: &[Json], aggregation: Json) -> Result<(usize, Json)> {
        let reply = self.search(queries, json!({"size": 0, "aggs": {"it": aggregation}})).await?;
        let reply: Reply = decode(&self.index().name, &reply)?;
        Ok((reply.hits.total.value, reply.aggregations["it"].clone()))
    }

    async fn search(&self, queries: &[Json], mut body: Json) -> Result<bytes::Bytes> {
        let index = self.index();
        let queries: Vec<_> = queries.iter().cloned().chain(index.filters.clone().map(any_of)).collect();
        body["query"] = json!({"bool": {"filter": queries}});
        body["track_total_hits"] = true.into();
        // With as many slices as shards, each slice is one shard.
        if index.shards > 1 {
            body["slice"] = json!({"id": self.number, "max": index.shards});
        }
        self.snapshot.search(body).await
    }

    fn expect(&self, got: usize, wanted: usize) -> Result<()> {
        let short = || Error::io(&self.index().name, format_args!("the cluster gave {got} of {wanted} documents"));
        if got == wanted { Ok(()) } else { Err(short()) }
    }
}
