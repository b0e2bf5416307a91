//! What a name or wildcard stands for in a cluster.

use std::collections::BTreeMap;
use std::sync::Arc;

use leeway_values::Mapping;
use reqwest::Method;
use serde::Deserialize;
use serde_json::Value as Json;
use wildmatch::WildMatchPattern;

use super::client::{Client, Request, decode, strange};
use crate::{Error, Result, parse_mapping};

const PAGE_DOCUMENTS: usize = 5_000;

#[derive(Debug)]
pub struct LiveIndex {
    pub(super) client: Arc<Client>,
    /// With the cluster's name and a colon before it.
    pub(super) name: Arc<str>,
    pub(super) mapping: Arc<Mapping>,
    /// The mapping as the cluster gave it.
    pub(super) definition: Json,
    pub(super) shards: u32,
    /// The most documents to ask for at once.
    pub(super) page_size: usize,
    /// If it was reached only through aliases that have filters, those.
    pub(super) filters: Option<Vec<Json>>,
}

#[derive(Deserialize)]
struct Description {
    #[serde(default)]
    aliases: BTreeMap<String, Alias>,
    mappings: Json,
    settings: Json,
}

#[derive(Deserialize)]
struct Alias {
    filter: Option<Json>,
    search_routing: Option<String>,
}

impl LiveIndex {
    /// None if it is a name that the cluster does not have.
    pub(super) async fn matching(client: &Arc<Client>, pattern: &str) -> Result<Option<Vec<LiveIndex>>> {
        // No index is named so, and the cluster would take these for other requests.
        if matches!(pattern, "" | "." | "..") || pattern.starts_with(['_', '-', '+', '<']) {
            return Ok(None);
        }
        let subject = format!("{}:{pattern}", client.name);
        let parameters = &[("expand_wildcards", "open"), ("flat_settings", "true")];
        let request = Request { method: Method::GET, path: &[pattern], parameters, body: None };
        let Some(body) = client.send(&subject, request).await? else { return Ok(None) };
        let described: BTreeMap<String, Description> = decode(&subject, &body)?;
        let pattern = WildMatchPattern::<'*', '\0'>::new(pattern);
        let indices = described.into_iter().map(|(name, described)| LiveIndex::new(client, &name, described, &pattern));
        indices.collect::<Result<_>>().map(Some)
    }

    fn new(
        client: &Arc<Client>,
        own_name: &str,
        Description { mut aliases, mappings, settings }: Description,
        pattern: &WildMatchPattern<'*', '\0'>,
    ) -> Result<LiveIndex> {
        let name = format!("{}:{own_name}", client.name);
        let invalid = |reason| Error::BadMapping { file: format!("the mapping of {name}"), reason };
        let mapping = parse_mapping(mappings.to_string().as_bytes()).map_err(invalid)?;
        let setting = |key: &str| settings[key].as_str()?.parse::<u32>().ok();
        let shards = setting("index.number_of_shards").ok_or_else(|| strange(&name, "it has no number of shards"))?;
        let window = setting("index.max_result_window").map_or(PAGE_DOCUMENTS, |most| most as usize);

        aliases.retain(|alias, _| pattern.matches(alias) && !pattern.matches(own_name));
        if let Some((alias, _)) =
            aliases.iter().find(|(_, alias)| alias.search_routing.is_some() && alias.filter.is_none())
        {
            return Err(Error::io(&name, format_args!("the alias {alias} selects by routing alone; name the index")));
        }
        let filters: Option<Vec<_>> = aliases.into_values().map(|alias| alias.filter).collect();
        Ok(LiveIndex {
            client: client.clone(),
            name: name.into(),
            mapping: Arc::new(mapping),
            definition: mappings,
            shards,
            page_size: window.clamp(1, PAGE_DOCUMENTS),
            filters: filters.filter(|filters| !filters.is_empty()),
        })
    }

    /// Takes in the documents of another way to the same index.
    pub(super) fn widen(&mut self, other: LiveIndex) {
        self.filters = self.filters.take().zip(other.filters).map(|(own, others)| [own, others].concat());
    }

    pub(super) fn own_name(&self) -> &str {
        &self.name[self.client.name.len() + 1..]
    }
}
