//! Texture instructions call the intrinsics that take an id.

use ptx::interpret::{Call, Host, Interpreter, Memory, Sandbox};

use crate::support::{HEADER, lowered};

#[derive(Default)]
struct Recorder(String);

impl Host<Sandbox> for Recorder {
    fn call(&mut self, _: &mut Sandbox, call: Call) -> Result<Vec<u64>, String> {
        self.0 += &format!("{}{:?}", call.name, call.args);
        Ok((100..).take(call.results.len()).collect())
    }
}

#[test]
fn each_lookup_passes_its_operands_in_place() {
    for (instruction, call) in [
        ("tex.1d.v4.f32.f32 OUT, [t, {1}]", "f_id[9, 1, 1, 0, 0, 0]"),
        ("tex.2d.v4.u32.f32 OUT, [handle, {1, 2}]", "u_id[9, 2, 1, 2, 0, 0]"),
        ("tex.3d.v4.s32.f32 OUT|p, [t, {1, 2, 3, 3}]", "i_id[9, 3, 1, 2, 3, 0]"),
        ("tex.1d.v4.f32.s32 OUT, [t, 1]", "fetch_id[9, 1, 1, 0, 0, 0]"),
        ("tex.a2d.v4.f32.f32 OUT, [t, {7, 1, 2, 2}]", "base_id[9, 5, 1, 2, 0, 7]"),
        ("tex.cube.v4.f32.f32 OUT, [t, {1, 2, 3, 3}]", "base_id[9, 6, 1, 2, 3, 0]"),
        ("tex.level.acube.v4.f32.f32 OUT, [t, {7, 1, 2, 3}], 8", "level_id[9, 7, 1, 2, 3, 7, 8]"),
        (
            "tex.grad.2d.v4.f32.f32 OUT, [t, {1, 2}], {3, 4}, {5, 6}",
            "grad_id[9, 2, 1, 2, 0, 0, 3, 4, 0, 5, 6, 0]",
        ),
        ("tld4.a.2d.v4.f32.f32 OUT, [t, {5, 6}]", "gather_id[9, 2, 5, 6, 3]"),
        ("txq.height.b32 y, [t]", "size_id[9]"),
    ] {
        let instruction = instruction.replace("OUT", "{_, y, _, _}");
        let module = lowered(format!(
            "{HEADER}.global .texref t; .func (.reg .b32 y) test() {{
                .reg .b64 handle; .reg .pred p; mov.u64 handle, t; {instruction}; }}"
        ));
        let mut interpreter =
            Interpreter::new(&module, Sandbox::default(), Recorder::default()).unwrap();
        interpreter.memory.write(interpreter.address("t").unwrap(), &[9]).unwrap();
        assert_eq!(interpreter.run(&module.functions["test"], &[]), Ok(vec![101]));
        assert_eq!(interpreter.host.0, format!("_rt_texture_get_{call}"));
    }
}
