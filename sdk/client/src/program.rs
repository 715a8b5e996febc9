//! Programs.

use std::path::Path;

use crate::library::c_string;
use crate::{Context, Object, Program, Result, Text};

impl Context {
    /// Makes a program of the function `name` in the text `ptx`.
    pub fn program(&self, ptx: impl AsRef<[u8]>, name: &str) -> Result<Program> {
        let (ptx, name) = (c_string(ptx)?, c_string(name)?);
        let handle = self.get_with(|api, this, out| {
            (api.program_create_from_ptx_string)(this, Text::new(&ptx), Text::new(&name), out)
        })?;
        Ok(Program(self.0.sibling(handle)))
    }

    pub fn program_from_file(&self, path: impl AsRef<Path>, name: &str) -> Result<Program> {
        let path = c_string(path.as_ref().as_os_str().as_encoded_bytes())?;
        let name = c_string(name)?;
        let handle = self.get_with(|api, this, out| {
            (api.program_create_from_ptx_file)(this, Text::new(&path), Text::new(&name), out)
        })?;
        Ok(Program(self.0.sibling(handle)))
    }

    /// Makes a program from several modules, which the library links.
    pub fn linked_program(&self, modules: &[&str], name: &str) -> Result<Program> {
        let modules = modules.iter().map(c_string).collect::<Result<Vec<_>>>()?;
        let texts: Vec<_> = modules.iter().map(|module| Text::new(module)).collect();
        let name = c_string(name)?;
        // SAFETY: the count is that of `texts`.
        let handle = self.get_with(|api, this, out| unsafe {
            let (count, name) = (texts.len() as u32, Text::new(&name));
            (api.program_create_from_ptx_strings)(this, count, texts.as_ptr(), name, out)
        })?;
        Ok(Program(self.0.sibling(handle)))
    }

    pub fn copy_program(&self, original: Program) -> Result<Program> {
        let handle = self.get_with(|api, this, out| {
            (api.program_create_from_program)(this, original.handle(), out)
        })?;
        Ok(Program(self.0.sibling(handle)))
    }
}

impl Program {
    /// The id by which other programs call this one.
    pub fn id(self) -> Result<i32> {
        self.get(|api| api.program_get_id)
    }
}
