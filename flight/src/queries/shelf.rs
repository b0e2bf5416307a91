//! Where prepared statements and tickets wait between calls.
//!
//! A client holds only a random name, which is looked up among its own user's: there is nothing to forge or to borrow.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;

use crate::access::{self, User};

pub trait Perishable {
    fn is_live(self: &Arc<Self>) -> bool;
}

pub struct Shelf<T> {
    by_user: Mutex<HashMap<String, HashMap<Bytes, Arc<T>>>>,
    pub most_per_user: usize,
}

impl<T: Perishable> Shelf<T> {
    pub fn new(most_per_user: usize) -> Self {
        Self { by_user: Mutex::default(), most_per_user }
    }

    /// The item's name, or `None` if the user has no room left.
    pub fn put(&self, user: &User, item: T) -> Option<Bytes> {
        let mut by_user = self.by_user.lock();
        let items = by_user.entry(user.name.clone()).or_default();
        if items.len() >= self.most_per_user {
            items.retain(|_, item| item.is_live());
        }
        (items.len() < self.most_per_user).then(|| {
            let name = Bytes::from(access::secret());
            items.insert(name.clone(), Arc::new(item));
            name
        })
    }

    pub fn get(&self, user: &User, name: &[u8]) -> Option<Arc<T>> {
        self.by_user.lock().get(&user.name)?.get(name).filter(|item| item.is_live()).cloned()
    }

    pub fn remove(&self, user: &User, name: &[u8]) {
        if let Some(items) = self.by_user.lock().get_mut(&user.name) {
            items.remove(name);
        }
    }

    /// Forgets what has perished, and says how much is left.
    pub fn sweep(&self) -> usize {
        let mut by_user = self.by_user.lock();
        by_user.values_mut().for_each(|items| items.retain(|_, item| item.is_live()));
        by_user.values().map(HashMap::len).sum()
    }
}
