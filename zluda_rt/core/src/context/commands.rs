//! Command lists.

use super::Context;
use crate::graph::*;
use crate::{Error, Result};

impl Context {
    pub fn create_command_list(&mut self) -> Result<CommandListKey> {
        self.graph.pools.insert(CommandList::default())
    }

    pub fn set_cuda_stream(&mut self, key: CommandListKey, stream: usize) -> Result<()> {
        self.graph.get_mut(key).map(|list| list.cuda_stream = stream)
    }

    pub fn append(&mut self, key: CommandListKey, command: Command) -> Result<()> {
        self.open_list(key).map(|list| list.commands.push(command))
    }

    pub fn finalize(&mut self, key: CommandListKey) -> Result<()> {
        self.open_list(key).map(|list| list.is_final = true)
    }

    fn open_list(&mut self, key: CommandListKey) -> Result<&mut CommandList> {
        let problem = "has already been finalized";
        let list = Some(self.graph.get_mut(key)?).filter(|list| !list.is_final);
        list.ok_or(Error::WrongState { object: key.object(), problem })
    }

    pub fn execute(&mut self, key: CommandListKey) -> Result<()> {
        let (object, list) = (key.object(), self.get(key)?);
        if !list.is_final {
            return Err(Error::WrongState { object, problem: "has not been finalized" });
        }
        let is_gone =
            |it: &Command| matches!(*it, Command::Stage(it) if !self.contains(it.object()));
        if list.commands.iter().any(is_gone) {
            return Err(Error::WrongState {
                object,
                problem: "has a stage that has been destroyed",
            });
        }
        self.check_unmapped()?;
        list.commands.clone().into_iter().try_for_each(|command| match command {
            Command::Launch { entry_point, size } => self.launch(entry_point, size),
            Command::Stage(stage) => self.run_stage(stage),
        })
    }
}
