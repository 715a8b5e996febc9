//! Numbered references, such as the children of a group.

use super::Object;
use crate::error::try_resize;
use crate::{Error, Result};

pub struct Slots<T> {
    /// What error messages call a slot.
    what: &'static str,
    slots: Vec<Option<T>>,
}

impl<T: Copy> Slots<T> {
    const LIMIT: u32 = 1 << 24;

    pub(super) fn new(what: &'static str) -> Self {
        Slots { what, slots: Vec::new() }
    }

    pub fn count(&self) -> u32 {
        self.slots.len() as u32
    }

    pub fn resize(&mut self, count: u32) -> Result<()> {
        crate::require(count <= Self::LIMIT, "the count", count, "at most 2^24")?;
        try_resize(&mut self.slots, count as usize, None, "a list of references")
    }

    pub fn get(&self, index: u32) -> Result<Option<T>> {
        let error = || Error::NoSlot { what: self.what, index, count: self.count() };
        self.slots.get(index as usize).copied().ok_or_else(error)
    }

    pub fn set(&mut self, index: u32, value: Option<T>) -> Result<()> {
        self.get(index)?;
        self.slots[index as usize] = value;
        Ok(())
    }

    pub(crate) fn as_slice(&self) -> &[Option<T>] {
        &self.slots
    }

    /// The slots that are set, which after validation are all.
    pub(crate) fn iter(&self) -> impl Iterator<Item = T> {
        self.slots.iter().flatten().copied()
    }

    pub(super) fn check_filled(&self, owner: Object) -> Result<()> {
        match self.slots.iter().position(Option::is_none) {
            Some(index) => Err(Error::EmptySlot { owner, what: self.what, index: index as u32 }),
            None => Ok(()),
        }
    }
}
