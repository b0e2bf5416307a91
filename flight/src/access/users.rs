//! Users, their passwords and their rights.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use argon2::password_hash::{PasswordHash, PasswordHasher, PasswordVerifier, SaltString};
use argon2::{Algorithm, Argon2};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde::Deserialize;
use tokio::sync::Semaphore;
use tonic::Status;
use wildmatch::WildMatch;

use crate::status::{self, Result};

/// Each check takes a core and 19 MB for a moment, and anyone may ask for one.
const CHECKS_AT_ONCE: usize = 2;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct User {
    #[serde(skip)]
    pub name: String,
    password_hash: String,
    #[serde(default)]
    read: Vec<String>,
    #[serde(default)]
    write: Vec<String>,
}

impl User {
    pub fn may_read(&self, index: &str) -> bool {
        matches(&self.read, index)
    }

    pub fn may_write(&self, index: &str) -> bool {
        matches(&self.write, index)
    }
}

fn matches(patterns: &[String], index: &str) -> bool {
    patterns.iter().any(|pattern| WildMatch::new(pattern).matches(index))
}

pub struct Users {
    by_name: HashMap<String, Arc<User>>,
    /// Who everyone is on a server with no users.
    anonymous: Option<Arc<User>>,
    checks: Arc<Semaphore>,
}

impl Users {
    pub fn new(entries: &BTreeMap<String, toml::Value>) -> Result<Self, String> {
        let by_name = entries.iter().map(|(name, entry)| Ok((name.clone(), Arc::new(user(name, entry)?))));
        let anonymous = entries.is_empty().then(|| {
            let all = vec!["*".to_owned()];
            Arc::new(User { name: "anonymous".into(), password_hash: String::new(), read: all.clone(), write: all })
        });
        let checks = Arc::new(Semaphore::new(CHECKS_AT_ONCE));
        Ok(Self { by_name: by_name.collect::<Result<_, String>>()?, anonymous, checks })
    }

    pub fn anonymous(&self) -> Option<&Arc<User>> {
        self.anonymous.as_ref()
    }

    /// The user whom the base64 of a `Basic` header proves the caller to be.
    pub async fn verify(&self, basic: &str) -> Result<Arc<User>> {
        let refused = || Status::unauthenticated("wrong user name or password");
        let credentials = STANDARD_NO_PAD.decode(basic.trim_end_matches('=')).map_err(|_| refused())?;
        let credentials = String::from_utf8(credentials).map_err(|_| refused())?;
        let (name, password) = credentials.split_once(':').ok_or_else(refused)?;
        let user = self.by_name.get(name);

        // An unknown name costs a check too, so that the delay does not tell which names exist.
        let checked = user.or_else(|| self.by_name.values().next()).ok_or_else(refused)?.clone();
        let password = password.to_owned();
        let permit = self.checks.clone().acquire_owned().await.map_err(status::internal)?;
        let check = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            let hash = PasswordHash::new(&checked.password_hash)?;
            Argon2::default().verify_password(password.as_bytes(), &hash)
        });
        match (check.await.map_err(status::internal)?, user) {
            (Ok(()), Some(user)) => Ok(user.clone()),
            _ => {
                // An unknown name may be a password typed in the wrong place.
                tracing::warn!(user = user.map(|user| user.name.as_str()), "login refused");
                Err(refused())
            }
        }
    }
}

fn user(name: &str, entry: &toml::Value) -> Result<User, String> {
    if name.contains(':') {
        return Err(format!("the user name `{name}` has a colon, which clients cannot send"));
    }
    let user: User = entry.clone().try_into().map_err(|_| {
        format!("[users.{name}] needs `password_hash`, may have the lists `read` and `write`, and takes nothing else")
    })?;
    match PasswordHash::new(&user.password_hash) {
        Ok(hash) if hash.hash.is_some() && Algorithm::try_from(hash.algorithm).is_ok() => {
            Ok(User { name: name.to_owned(), ..user })
        }
        _ => {
            Err(format!("the password_hash of [users.{name}] is no Argon2 hash; make one with `leeway hash-password`"))
        }
    }
}

/// What a user's `password_hash` holds: Argon2id with a fresh salt.
pub fn hash_password(password: &str) -> Result<String, String> {
    if password.is_empty() {
        return Err("the password is empty".into());
    }
    let hash = || {
        let salt = SaltString::encode_b64(&rand::random::<[u8; 16]>())?;
        Ok(Argon2::default().hash_password(password.as_bytes(), &salt)?.to_string())
    };
    hash().map_err(|error: argon2::password_hash::Error| error.to_string())
}
