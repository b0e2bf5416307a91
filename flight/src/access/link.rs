//! Gives each TCP connection an identity. Its address would not do, since a later connection may get the same one.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tonic::Extensions;
use tonic::transport::server::TlsConnectInfo;

use crate::socket::Loans;

/// Lives as long as its TCP connection.
#[derive(Default)]
pub struct Link {
    /// The secrets of the connections that are known only by this link, by a digest of the credentials sent.
    pub secrets: Mutex<HashMap<[u8; 32], String>>,
    pub loans: Loans,
}

impl Link {
    pub fn of(extensions: &Extensions) -> Option<Arc<Link>> {
        let encrypted = || extensions.get::<TlsConnectInfo<Weak<Link>>>().map(TlsConnectInfo::get_ref);
        extensions.get::<Weak<Link>>().or_else(encrypted)?.upgrade()
    }
}
