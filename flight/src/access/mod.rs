//! Who is calling, what they may do, and what their connection remembers.

mod connection;
mod connections;
mod link;
mod users;

pub use connection::{Call, Connection};
pub use connections::Connections;
pub use link::Link;
pub use users::{User, Users, hash_password};

/// A name that cannot be guessed: for a token, a cookie, a handle or a ticket.
pub fn secret() -> String {
    hex::encode(rand::random::<[u8; 24]>())
}
