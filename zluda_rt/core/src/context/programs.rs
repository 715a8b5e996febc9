//! Creating programs, and their ids.

use std::ffi::CStr;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::Context;
use crate::graph::*;
use crate::{Error, Result, require};

impl Context {
    /// Several sources are linked into one module.
    pub fn create_program(&mut self, sources: &[&[u8]], name: &str) -> Result<ProgramKey> {
        require(!sources.is_empty(), "the count of PTX inputs", 0, "at least 1")?;
        let _span = tracing::debug_span!("parse", name).entered();
        let code = self.graph.library.acquire(sources, name)?;
        self.insert_program(code)
    }

    pub fn create_program_from_files(&mut self, paths: &[&Path], name: &str) -> Result<ProgramKey> {
        // One byte past the limit is enough to be refused, and a file may have no end.
        let mut room = ptx::limit::SOURCE_SIZE as u64 + 1;
        let read = |&path| {
            let mut text = Vec::new();
            let read = File::open(path).and_then(|file| file.take(room).read_to_end(&mut text));
            room -=
                read.map_err(|source| Error::File { path: Path::to_owned(path), source })? as u64;
            Ok(text)
        };
        let sources = paths.iter().map(read).collect::<Result<Vec<_>>>()?;
        self.create_program(&sources.iter().map(Vec::as_slice).collect::<Vec<_>>(), name)
    }

    /// Copies the code and nothing else.
    pub fn copy_program(&mut self, original: ProgramKey) -> Result<ProgramKey> {
        let code = self.get(original)?.code;
        self.graph.library.share(code);
        self.insert_program(code)
    }

    fn insert_program(&mut self, code: CodeKey) -> Result<ProgramKey> {
        self.graph.pools.insert(Program { code, id: 0 }).inspect_err(|_| self.release_code(code))
    }

    pub(super) fn release_program(&mut self, key: ProgramKey) {
        let Program { code, id } = self.graph[key];
        if id != 0 {
            self.graph.program_ids.release(id);
        }
        self.release_code(code);
    }

    fn release_code(&mut self, code: CodeKey) {
        if let Some(module) = self.graph.library.release(code) {
            self.resolver.release_module(&module);
        }
    }

    /// From now on any program may call this one.
    pub fn program_id(&mut self, key: ProgramKey) -> Result<u32> {
        if self.get(key)?.id == 0 {
            self.graph[key].id = self.graph.program_ids.issue(Some(key));
            self.resolver.invalidate();
        }
        Ok(self.graph[key].id)
    }

    pub fn program_from_id(&self, id: u32) -> Result<ProgramKey> {
        self.graph.program_ids.key(id)
    }

    /// Any call site can call any callable, so the list is checked and not kept.
    pub fn check_callees(&self, key: ProgramKey, site: &CStr, ids: &[u32]) -> Result<()> {
        // A site's name reaches the PTX as a string constant.
        let data = self.graph.library.codes[self.get(key)?.code].program.module().data();
        let name = site.to_bytes_with_nul();
        let is_known = !site.is_empty() && data.bytes.windows(name.len()).any(|text| text == name);
        require(is_known, "the call site", site, "one that the program marks")?;
        ids.iter().try_for_each(|&id| self.program_from_id(id).map(drop))
    }
}
