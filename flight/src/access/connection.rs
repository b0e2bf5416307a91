//! What a client's connection remembers, and one call on it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use leeway_engine::{Session, Settings};
use parking_lot::Mutex;
use tonic::Response;
use tonic::metadata::MetadataMap;

use super::User;
use crate::status::{self, Result};

pub const COOKIE: &str = "arrow_flight_session_id";

pub struct Connection {
    pub user: Arc<User>,
    pub session: Session,
    pub(super) secret: String,
    /// How many calls have changed something that a plan may depend on.
    changes: AtomicU64,
    /// Drivers repeat their headers on every call, so a header gives way to a `SET` that was sent with it.
    overridden_headers: Mutex<HashMap<&'static str, String>>,
}

impl Connection {
    pub(super) fn new(user: Arc<User>, session: Session) -> Self {
        let reader = user.clone();
        let session = session.restricted_to(move |index| reader.may_read(index));
        Self { user, session, secret: super::secret(), changes: 0.into(), overridden_headers: Mutex::default() }
    }

    pub fn changes(&self) -> u64 {
        self.changes.load(Ordering::Relaxed)
    }

    pub fn note_change(&self) {
        self.changes.fetch_add(1, Ordering::Relaxed);
    }
}

pub struct Call {
    pub connection: Arc<Connection>,
    pub headers: MetadataMap,
    pub(super) offers_cookie: bool,
}

impl Call {
    pub fn user(&self) -> &User {
        &self.connection.user
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The connection's session under this call's headers.
    pub fn session(&self) -> Result<Session> {
        let session = &self.connection.session;
        let overridden = self.connection.overridden_headers.lock();
        let mut settings = None;
        for name in Settings::NAMES {
            if let Some(value) = self.header(name).filter(|value| overridden.get(name).is_none_or(|old| old != value)) {
                settings.get_or_insert_with(|| session.settings()).set(name, value).map_err(status::invalid)?;
            }
        }
        Ok(settings.map_or_else(|| session.clone(), |settings| session.clone().with_settings(settings)))
    }

    /// Records that this call gave the connection a value for a setting.
    pub fn note_setting(&self, name: &str) {
        self.connection.note_change();
        let Some(name) = Settings::NAMES.into_iter().find(|known| known.eq_ignore_ascii_case(name)) else { return };
        let mut overridden = self.connection.overridden_headers.lock();
        match self.header(name) {
            Some(value) => overridden.insert(name, value.to_owned()),
            None => overridden.remove(name),
        };
    }

    pub fn respond<T>(&self, message: T) -> Response<T> {
        let mut response = Response::new(message);
        if self.offers_cookie
            && let Ok(cookie) = format!("{COOKIE}={}", self.connection.secret).parse()
        {
            response.metadata_mut().insert("set-cookie", cookie);
        }
        response
    }
}
