//! How the interpreter stops, and what it asks of its host.

use ptx::interpret::{Host, Interpreter, Sandbox, Stop};
use ptx::ir::{Block, Builder, Function, Input, Module, Op, Type};

use crate::support::{HEADER, interpreter, lowered, run, wrapped};

#[test]
fn each_call_has_its_own_registers_and_memory() {
    let module = lowered(format!(
        "{HEADER}.func (.reg .b32 total) sum(.reg .b32 n) {{
            .local .u32 kept; .reg .pred is_done; .reg .b32 less;
            setp.eq.u32 is_done, n, 0; @is_done ret;
            st.local.u32 [kept], n; sub.u32 less, n, 1; call (total), sum, (less);
            ld.local.u32 less, [kept]; add.u32 total, total, less; add.u32 total, total, n; }}"
    ));
    assert_eq!(run(&module, "sum", &[10_000]), [10_000 * 10_001]);
}

#[test]
fn faults_name_the_line() {
    for (body, cause) in [
        ("ld.u32 %r0, [scratch+30];", "4 bytes at 0x10000001e are not in any allocation"),
        ("st.u8 [0], 1;", "1 bytes at 0x0 are not in any allocation"),
        ("call missing;", "`missing` is not defined"),
        ("call test;", "calls are nested past the limit of 16384"),
        ("p: .callprototype _ (); call %l0, (), p;", "there is no function at 0x0"),
        (
            "p: .callprototype _ (.reg .b32 _); mov.u64 %l0, test; call %l0, (1), p;",
            "`test` is called with the wrong types",
        ),
    ] {
        let module = lowered(wrapped(body));
        let stop = interpreter(&module).run(&module.functions["test"], &[]).unwrap_err();
        assert_eq!(stop.to_string(), format!("line 5 in `test`: {cause}"));
    }
}

#[test]
fn local_memory_ends_with_its_call() {
    let module =
        lowered(format!("{HEADER}.func (.reg .b64 a) f() {{ .local .u8 x; mov.u64 a, x; }}"));
    let mut interpreter = interpreter(&module);
    let address = interpreter.run(&module.functions["f"], &[]).unwrap()[0];
    assert!(interpreter.memory.bytes(address, 1).is_err());
}

#[test]
fn fuel_ends_an_endless_loop() {
    let module = lowered(wrapped("again: bra again;"));
    let mut interpreter = interpreter(&module);
    interpreter.fuel = 100;
    assert_eq!(interpreter.run(&module.functions["test"], &[]), Err(Stop::OutOfFuel));
}

struct Scheduler(Vec<(u32, u32)>);

impl Host<Sandbox> for Scheduler {
    fn input(&mut self, input: Input) -> Result<u64, String> {
        Ok(if input == Input::Frame { 64 } else { 0 })
    }

    fn suspend(&mut self, _: &mut Sandbox, stage: u32, frame: u32) -> Result<(), String> {
        self.0.push((stage, frame));
        Ok(())
    }
}

#[test]
fn the_host_gives_inputs_and_runs_stages() {
    let mut function = Function::new("stage".into());
    let mut builder = Builder::new(&mut function, Block::ENTRY);
    let frame = builder.value(Op::Input(Input::Frame), &[], Type::B32);
    for (op, stage) in [(Op::Suspend, 3), (Op::Leave, 4)] {
        let stage = builder.constant(Type::B32, stage);
        builder.inst(op, &[stage, frame], &[]);
    }
    let module = Module::default();
    let mut interpreter = Interpreter::new(&module, Sandbox::default(), Scheduler(vec![])).unwrap();
    assert_eq!(interpreter.run(&function, &[]), Err(Stop::Left { stage: 4, frame: 64 }));
    assert_eq!(interpreter.host.0, [(3, 64)]);
}
