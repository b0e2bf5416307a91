//! Finds a call's connection: by its token, else its cookie, else its TCP connection.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tonic::metadata::MetadataMap;
use tonic::{Extensions, Status};

use super::connection::COOKIE;
use super::link::Link;
use super::{Call, Connection, User, Users};
use crate::Config;
use crate::status::{self, Result};

type NewSession = dyn Fn(&Arc<User>) -> leeway_engine::Session + Send + Sync;

pub struct Connections {
    users: Users,
    new_session: Box<NewSession>,
    by_secret: Mutex<HashMap<String, Entry>>,
    lifetime: Duration,
    most: usize,
}

struct Entry {
    connection: Arc<Connection>,
    known_by: KnownBy,
    opened: Instant,
    used: Instant,
    link: Weak<Link>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum KnownBy {
    Token,
    Cookie,
    Link,
}

impl Entry {
    fn is_linked(&self) -> bool {
        self.link.strong_count() > 0
    }

    fn is_live(&self, lifetime: Duration) -> bool {
        match self.known_by {
            KnownBy::Token => self.opened.elapsed() < lifetime,
            KnownBy::Cookie => self.is_linked() || self.used.elapsed() < lifetime,
            KnownBy::Link => self.is_linked(),
        }
    }
}

impl Connections {
    pub fn new(config: &Config, users: Users, new_session: Box<NewSession>) -> Self {
        let lifetime = config.token_lifetime_seconds.duration();
        Self { users, new_session, by_secret: Mutex::default(), lifetime, most: config.max_sessions }
    }

    /// A handshake: trades a password for a token, or confirms a token.
    pub async fn log_in(&self, headers: &MetadataMap, extensions: &Extensions) -> Result<String> {
        let link = link(extensions)?;
        let connection = match self.by_token(headers, &link) {
            Some(connection) => connection,
            None => self.open(self.authenticate(headers).await?, KnownBy::Token, &link)?,
        };
        Ok(connection.secret.clone())
    }

    pub async fn identify(&self, headers: MetadataMap, extensions: &Extensions) -> Result<Call> {
        let link = link(extensions)?;
        if let Some(connection) = self.by_token(&headers, &link).or_else(|| self.by_cookie(&headers, &link)) {
            return Ok(Call { connection, headers, offers_cookie: false });
        }
        // Some clients send their password with every call. It is checked once for each TCP connection.
        let credentials: [u8; 32] = Sha256::digest(authorization(&headers, "basic").unwrap_or_default()).into();
        let known = |secrets: &HashMap<_, String>| self.find(secrets.get(&credentials)?, KnownBy::Link, &link);
        let found = known(&link.secrets.lock());
        let connection = match found {
            Some(connection) => connection,
            None => {
                let user = self.authenticate(&headers).await?;
                let mut secrets = link.secrets.lock();
                let connection = known(&secrets).map_or_else(|| self.open(user, KnownBy::Link, &link), Ok)?;
                secrets.insert(credentials, connection.secret.clone());
                connection
            }
        };
        Ok(Call { connection, headers, offers_cookie: self.users.anonymous().is_some() })
    }

    pub fn close(&self, connection: &Connection) {
        self.by_secret.lock().remove(&connection.secret);
    }

    /// Forgets the connections that have ended, and says how many are left.
    pub fn sweep(&self) -> usize {
        let mut by_secret = self.by_secret.lock();
        by_secret.retain(|_, entry| entry.is_live(self.lifetime));
        by_secret.len()
    }

    async fn authenticate(&self, headers: &MetadataMap) -> Result<Arc<User>> {
        match (self.users.anonymous(), authorization(headers, "basic"), authorization(headers, "bearer")) {
            (Some(anonymous), ..) => Ok(anonymous.clone()),
            (_, Some(basic), _) => self.users.verify(basic).await,
            (.., Some(_)) => Err(Status::unauthenticated("the token is unknown or has expired; connect again")),
            _ => Err(Status::unauthenticated("this server needs a user name and a password")),
        }
    }

    fn by_token(&self, headers: &MetadataMap, link: &Arc<Link>) -> Option<Arc<Connection>> {
        self.find(authorization(headers, "bearer")?, KnownBy::Token, link)
    }

    /// A cookie names a connection but proves nothing, so it counts only where no login is needed.
    fn by_cookie(&self, headers: &MetadataMap, link: &Arc<Link>) -> Option<Arc<Connection>> {
        self.users.anonymous()?;
        let lines = headers.get_all("cookie").into_iter().filter_map(|line| line.to_str().ok());
        let mut cookies = lines.flat_map(|line| line.split(';')).filter_map(|cookie| cookie.trim().split_once('='));
        let (_, secret) = cookies.find(|(name, _)| *name == COOKIE)?;
        self.find(secret.trim_matches('"'), KnownBy::Cookie, link)
    }

    fn find(&self, secret: &str, known_by: KnownBy, link: &Arc<Link>) -> Option<Arc<Connection>> {
        let mut by_secret = self.by_secret.lock();
        let entry = by_secret.get_mut(secret).filter(|entry| entry.is_live(self.lifetime))?;
        // Once its cookie comes back, a connection is no longer its link's, which a proxy may share among clients.
        if entry.known_by != known_by && (entry.known_by, known_by) != (KnownBy::Link, KnownBy::Cookie) {
            return None;
        }
        (entry.known_by, entry.used, entry.link) = (known_by, Instant::now(), Arc::downgrade(link));
        Some(entry.connection.clone())
    }

    fn open(&self, user: Arc<User>, known_by: KnownBy, link: &Arc<Link>) -> Result<Arc<Connection>> {
        let mut by_secret = self.by_secret.lock();
        if by_secret.len() >= self.most {
            // Many clients leave without a word, so the one that has been gone longest makes room.
            let gone = by_secret.iter().filter(|(_, entry)| !entry.is_linked() || !entry.is_live(self.lifetime));
            let oldest = gone.min_by_key(|(_, entry)| (entry.is_live(self.lifetime), entry.used));
            let secret = oldest.ok_or_else(|| status::limit("sessions", "max_sessions", self.most))?.0.clone();
            by_secret.remove(&secret);
        }
        let session = (self.new_session)(&user);
        let connection = Arc::new(Connection::new(user, session));
        let (opened, link) = (Instant::now(), Arc::downgrade(link));
        let entry = Entry { connection: connection.clone(), known_by, opened, used: opened, link };
        by_secret.insert(connection.secret.clone(), entry);
        Ok(connection)
    }
}

fn link(extensions: &Extensions) -> Result<Arc<Link>> {
    Link::of(extensions).ok_or_else(|| Status::cancelled("the connection has closed"))
}

fn authorization<'a>(headers: &'a MetadataMap, scheme: &str) -> Option<&'a str> {
    let values = headers.get_all("authorization").into_iter().filter_map(|value| value.to_str().ok()?.split_once(' '));
    values.filter(|(given, _)| given.eq_ignore_ascii_case(scheme)).map(|(_, value)| value.trim()).next_back()
}
