//! Declaring and setting variables.

use std::ffi::CStr;

use super::Context;
use crate::graph::*;
use crate::{Error, Result};

impl Context {
    pub fn declare_variable(&mut self, owner: Object, name: &CStr) -> Result<VariableKey> {
        let variable = Variable::new(owner, name)?;
        if self.query_variable(owner, name)?.is_some() {
            return Err(Error::Redeclared { owner, name: variable.label() });
        }
        let name = variable.name.clone();
        let key = self.graph.pools.insert(variable)?;
        self.graph.scopes.entry(owner).or_default().insert(name, key);
        self.resolver.note_declaration(&self.graph, key);
        Ok(key)
    }

    pub fn query_variable(&self, owner: Object, name: &CStr) -> Result<Option<VariableKey>> {
        Ok(self.scope(owner)?.and_then(|scope| scope.get(name)).copied())
    }

    pub fn remove_variable(&mut self, owner: Object, key: VariableKey) -> Result<()> {
        let variable = self.graph.get(key)?;
        let Some(scope) = self.graph.scopes.get(&owner).filter(|_| variable.owner == owner) else {
            return Err(Error::NotOwned { owner, name: variable.label() });
        };
        let (name, is_last) = (variable.name.clone(), scope.len() == 1);
        self.resolver.note_declaration(&self.graph, key);
        if is_last {
            self.graph.scopes.remove(&owner);
        } else {
            self.graph.scopes.entry(owner).or_default().swap_remove(&name);
        }
        self.graph.pools.remove(key.object());
        Ok(())
    }

    pub fn variable_count(&self, owner: Object) -> Result<u32> {
        Ok(self.scope(owner)?.map_or(0, |scope| scope.len() as u32))
    }

    pub fn variable_at(&self, owner: Object, index: u32) -> Result<VariableKey> {
        let count = self.variable_count(owner)?;
        let entry = self.scope(owner)?.and_then(|scope| scope.get_index(index as usize));
        entry.map(|(_, &key)| key).ok_or(Error::NoSlot { what: "variable", index, count })
    }

    fn scope(&self, owner: Object) -> Result<Option<&Scope>> {
        self.check_live(owner)?;
        Ok(self.graph.scopes.get(&owner))
    }

    /// The first value fixes the variable's type.
    pub fn set_variable(&mut self, key: VariableKey, value: Value) -> Result<()> {
        value.object().map_or(Ok(()), |object| self.check_live(object))?;
        let variable = self.graph.get_mut(key)?;
        if !variable.value.admits(&value) {
            return Err(variable.mismatch("the call", value));
        }
        if variable.value == value {
            return Ok(());
        }
        let old = std::mem::replace(&mut variable.value, value);
        self.resolver.note_value(&self.graph, key, &old);
        Ok(())
    }

    /// The annotation that a program gives the variable's name: its own program's, if it has one.
    pub fn annotation(&self, key: VariableKey) -> Result<&str> {
        let (Variable { name, owner, .. }, codes) = (self.get(key)?, &self.graph.library.codes);
        let own = owner.downcast::<ProgramKey>().ok().map(|key| &codes[self.graph[key].code]);
        let mut annotations = own.into_iter().chain(codes.values()).filter_map(|code| {
            Some(code.program.variables()[code.variable_index(name)? as usize].annotation.as_str())
        });
        Ok(annotations.find(|annotation| !annotation.is_empty()).unwrap_or_default())
    }
}
