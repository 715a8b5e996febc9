//! Programs.

use super::*;
use crate::platform;

fn from_strings(cx: &mut Session, sources: &[Text], name: Text, out: Out<Handle>) -> Result<()> {
    cx.make(out, |cx| {
        let sources = sources.iter().map(|source| Ok(source.get()?.to_bytes()));
        cx.create_program(&sources.collect::<Result<Vec<_>>>()?, &name.get()?.to_string_lossy())
    })
}

fn from_files(cx: &mut Session, paths: &[Text], name: Text, out: Out<Handle>) -> Result<()> {
    cx.make(out, |cx| {
        let paths = paths.iter().map(|path| path.get().map(platform::path));
        cx.create_program_from_files(
            &paths.collect::<Result<Vec<_>>>()?,
            &name.get()?.to_string_lossy(),
        )
    })
}

entry_points! {
    rtProgramCreateFromPTXString(
        _context: TheContext, source: Text, name: Text, out: Out<Handle>
    ) =>
        |cx| from_strings(cx, &[source], name, out);
    rtProgramCreateFromPTXStrings(
        _context: TheContext, count: u32, sources: In<Text>, name: Text, out: Out<Handle>
    ) => |cx| from_strings(cx, &sources.to_vec(count as usize)?, name, out);
    rtProgramCreateFromPTXFile(_context: TheContext, path: Text, name: Text, out: Out<Handle>) =>
        |cx| from_files(cx, &[path], name, out);
    rtProgramCreateFromPTXFiles(
        _context: TheContext, count: u32, paths: In<Text>, name: Text, out: Out<Handle>
    ) => |cx| from_files(cx, &paths.to_vec(count as usize)?, name, out);
    rtProgramCreateFromProgram(_context: TheContext, original: Handle, out: Out<Handle>) => |cx| {
        let original = cx.key(original);
        cx.make(out, |cx| cx.copy_program(original?))
    };

    rtProgramGetId(this: ProgramKey, out: Out<u32>) => |cx| out.write_with(|| cx.program_id(this));
    rtContextGetProgramFromId(_context: TheContext, id: u32, out: Out<Handle>) =>
        |cx| out.write_with(|| Ok(cx.handle(cx.program_from_id(id)?)));
    rtProgramCallsiteSetPotentialCallees(
        this: ProgramKey, site: Text, ids: In<u32>, count: i32
    ) => |cx| {
        let count = require(count >= 0, "the count of ids", count, "at least 0")?;
        cx.check_callees(this, site.get()?, &ids.to_vec(count as usize)?)
    };
}
