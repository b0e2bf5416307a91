//! Requests to one cluster. No error or debug text made here holds a password.

use std::collections::HashSet;
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::time::Duration;

use bytes::Bytes;
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use reqwest::{Certificate, Method, StatusCode, redirect};
use serde::Deserialize;
use serde_json::Value as Json;
use tokio::sync::{OnceCell, Semaphore};
use url::Url;

use crate::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(300);
/// Each wait is twice the last, so together they come to 25 seconds.
const FIRST_WAIT: Duration = Duration::from_millis(100);
const RETRIES: u32 = 8;
/// Of all queries together.
pub const REQUESTS_AT_ONCE: usize = 16;
const MAX_REASON_BYTES: usize = 500;

/// Where a cluster is, and how to log in to it.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    #[serde(skip)]
    pub name: String,
    /// It may hold the user and the password.
    pub url: String,
    pub user: Option<String>,
    /// If neither this nor the URL has one, it is `LEEWAY_SOURCE_<NAME>_PASSWORD`.
    pub password: Option<String>,
    /// A PEM file of the certificates to trust, in place of the system's.
    pub tls_ca: Option<PathBuf>,
}

pub struct Client {
    pub name: String,
    url: Url,
    credentials: Option<(String, String)>,
    http: reqwest::Client,
    turns: Semaphore,
    pub is_opensearch: OnceCell<bool>,
    /// The ids of the points in time that have not been released.
    pub snapshots: Mutex<HashSet<String>>,
}

pub struct Request<'a> {
    pub method: Method,
    /// Each is one segment, whatever it holds.
    pub path: &'a [&'a str],
    pub parameters: &'a [(&'a str, &'a str)],
    pub body: Option<&'a Json>,
}

impl Client {
    pub fn new(endpoint: &Endpoint) -> Result<Client> {
        let name = &endpoint.name;
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-')) {
            let reason = "its name must be of letters, digits, _ and -".to_owned();
            return Err(Error::Open { data: "a source".to_owned(), reason });
        }
        let refuse = |reason: String| Error::Open { data: format!("the source {name}"), reason };
        // A password with a bare `/`, `?` or `#` would be taken for part of the address, which errors may show.
        let is_plain = |url: &Url| url.query().is_none() && url.fragment().is_none() && !url.path().contains('@');
        let url =
            Url::parse(&endpoint.url).ok().filter(|url| matches!(url.scheme(), "http" | "https") && is_plain(url));
        let mut url = url.ok_or_else(|| refuse("its URL must be http[s]://[USER[:PASSWORD]@]HOST[:PORT]".into()))?;

        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let variable = format!("LEEWAY_SOURCE_{}_PASSWORD", name.to_uppercase().replace('-', "_"));
        let user = endpoint.user.clone().or(Some(decoded(url.username())).filter(|user| !user.is_empty()));
        let password = endpoint.password.clone().or(url.password().map(decoded)).or(std::env::var(&variable).ok());
        let credentials = match (user, password) {
            (Some(_), None) => return Err(refuse(format!("it has a user but no password; set {variable}"))),
            (None, Some(_)) => return Err(refuse("it has a password but no user".into())),
            (user, password) => user.zip(password),
        };
        url.set_username("").and(url.set_password(None)).ok();

        let http = reqwest::Client::builder().redirect(redirect::Policy::none());
        let mut http = http.connect_timeout(CONNECT_TIMEOUT).timeout(REQUEST_TIMEOUT);
        if let Some(file) = &endpoint.tls_ca {
            let pem = std::fs::read(file).map_err(|error| refuse(format!("{}: {error}", file.display())))?;
            let trusted = Certificate::from_pem_bundle(&pem).ok().filter(|trusted| !trusted.is_empty());
            let trusted = trusted.ok_or_else(|| refuse(format!("{} holds no certificate", file.display())))?;
            http = trusted
                .into_iter()
                .fold(http.tls_built_in_root_certs(false), |http, one| http.add_root_certificate(one));
        }
        Ok(Client {
            name: name.clone(),
            url,
            credentials,
            http: http.build().map_err(|error| refuse(causes(error)))?,
            turns: Semaphore::new(REQUESTS_AT_ONCE),
            is_opensearch: OnceCell::new(),
            snapshots: Mutex::default(),
        })
    }

    /// The body of the reply, or None for a 404. Errors say that reading `subject` failed.
    pub async fn send(&self, subject: &str, request: Request<'_>) -> Result<Option<Bytes>> {
        let mut url = self.url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(request.path);
        }
        let _turn = self.turns.acquire().await;
        let mut retries = 0;
        loop {
            let (status, body) = self.send_once(&url, &request).await.map_err(|e| Error::io(subject, causes(e)))?;
            let reason = match status {
                _ if status.is_success() => return Ok(Some(body)),
                StatusCode::NOT_FOUND => return Ok(None),
                StatusCode::TOO_MANY_REQUESTS if retries < RETRIES => {
                    back_off(&mut retries).await;
                    continue;
                }
                StatusCode::UNAUTHORIZED if self.credentials.is_some() => "it refused the user or password".to_owned(),
                StatusCode::UNAUTHORIZED => "it needs a user and password".to_owned(),
                _ => reason_in(&serde_json::from_slice::<Json>(&body).unwrap_or_default()["error"]),
            };
            return Err(Error::io(subject, format_args!("the cluster answered {status}: {reason}")));
        }
    }

    async fn send_once(&self, url: &Url, request: &Request<'_>) -> reqwest::Result<(StatusCode, Bytes)> {
        let mut builder = self.http.request(request.method.clone(), url.clone()).query(request.parameters);
        if let Some((user, password)) = &self.credentials {
            builder = builder.basic_auth(user, Some(password));
        }
        if let Some(body) = request.body {
            builder = builder.json(body);
        }
        let response = builder.send().await?;
        Ok((response.status(), response.bytes().await?))
    }
}

/// Waits before another try. False if there have been enough.
pub async fn back_off(retries: &mut u32) -> bool {
    let goes_on = *retries < RETRIES;
    if goes_on {
        tokio::time::sleep(FIRST_WAIT * (1 << *retries)).await;
        *retries += 1;
    }
    goes_on
}

pub fn decode<'a, T: Deserialize<'a>>(subject: &str, body: &'a [u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|error| strange(subject, error))
}

pub fn strange(subject: &str, what: impl Display) -> Error {
    Error::io(subject, format_args!("the reply is not one that OpenSearch gives ({what})"))
}

/// The cluster's own words for an error.
pub fn reason_in(error: &Json) -> String {
    let cause = error.pointer("/root_cause/0").unwrap_or(error);
    let reason = cause["reason"].as_str().or(cause["type"].as_str()).or(cause.as_str()).unwrap_or("it gave no reason");
    reason[..reason.floor_char_boundary(MAX_REASON_BYTES)].to_owned()
}

fn causes(error: reqwest::Error) -> String {
    let error = error.without_url();
    let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
