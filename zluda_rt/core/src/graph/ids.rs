//! The small numbers by which programs name buffers, textures and callables.

use std::collections::VecDeque;

use super::Key;
use crate::{Error, Result};

/// Never issues 0.
pub(crate) struct Ids<K> {
    keys: Vec<Option<K>>,
    /// Oldest first, so that a stale id stays invalid for as long as it can.
    free: VecDeque<u32>,
}

impl<K> Default for Ids<K> {
    fn default() -> Self {
        Ids { keys: vec![None], free: VecDeque::new() }
    }
}

impl<K: Key> Ids<K> {
    /// How many freed ids wait before one is issued again.
    const QUARANTINE: usize = 64;

    pub fn issue(&mut self, key: Option<K>) -> u32 {
        let reused = self.free.len() > Self::QUARANTINE;
        let id = reused.then(|| self.free.pop_front()).flatten().unwrap_or_else(|| {
            self.keys.push(None);
            self.end() - 1
        });
        self.keys[id as usize] = key;
        id
    }

    pub fn release(&mut self, id: u32) {
        self.keys[id as usize] = None;
        self.free.push_back(id);
    }

    pub fn key(&self, id: u32) -> Result<K> {
        self.keys.get(id as usize).copied().flatten().ok_or(Error::NoId { kind: K::KIND, id })
    }

    /// One more than the largest id.
    pub fn end(&self) -> u32 {
        self.keys.len() as u32
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, K)> {
        (0..).zip(&self.keys).filter_map(|(id, key)| Some((id, (*key)?)))
    }
}
