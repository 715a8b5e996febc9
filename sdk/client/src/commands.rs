//! Command lists and their post-processing stages.

use crate::library::c_string;
use crate::{CommandList, Context, Object, Result, Stage, Text, Value, Variable};

impl Context {
    pub fn command_list(&self) -> Result<CommandList> {
        self.create(|api| api.command_list_create).map(CommandList)
    }

    pub fn stage(&self, name: &str) -> Result<Stage> {
        let name = c_string(name)?;
        let handle = self.get_with(|api, this, out| {
            (api.post_processing_stage_create_builtin)(this, Text::new(&name), out)
        })?;
        Ok(Stage(self.0.sibling(handle)))
    }
}

impl CommandList {
    pub fn append_launch(self, entry_point: u32, [width, height]: [usize; 2]) -> Result {
        self.call(|api, this| (api.command_list_append_launch_2d)(this, entry_point, width, height))
    }

    pub fn append_stage(self, stage: Stage, [width, height]: [usize; 2]) -> Result {
        self.call(|api, this| {
            (api.command_list_append_postprocessing_stage)(this, stage.handle(), width, height)
        })
    }

    pub fn finalize(self) -> Result {
        self.call(|api, this| (api.command_list_finalize)(this))
    }

    pub fn execute(self) -> Result {
        self.call(|api, this| (api.command_list_execute)(this))
    }

    pub fn destroy(self) -> Result {
        self.call(|api, this| (api.command_list_destroy)(this))
    }
}

impl Stage {
    /// Declares a variable and sets it.
    pub fn declare(self, name: &str, value: impl Value) -> Result<Variable> {
        let name = c_string(name)?;
        let handle = self.get_with(|api, this, out| {
            (api.post_processing_stage_declare_variable)(this, Text::new(&name), out)
        })?;
        let variable = Variable(self.0.sibling(handle));
        variable.set(value).map(|()| variable)
    }

    pub fn destroy(self) -> Result {
        self.call(|api, this| (api.post_processing_stage_destroy)(this))
    }
}
