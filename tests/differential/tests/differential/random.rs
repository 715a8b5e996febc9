//! Random programs give on the device what their unoptimised IR gives in the interpreter.

use std::ops::Range;

use fastrand::Rng;
use optix_client::Result;
use ptx::interpret::{Interpreter, Sandbox};
use ptx::ir::Module;

use crate::device::{Device, compile};
use crate::{generator, seeds, values};

const PROGRAMS_PER_MODULE: u64 = 50;
/// Leaves a vector partly empty at each width.
const THREADS: usize = 19;

struct Judge {
    device: Device,
    reference: String,
    /// The routines that some instructions are lowered to.
    arithmetic: Module,
}

impl Judge {
    fn new() -> Result<Self> {
        let (_, arithmetic) =
            shaders::MODULES.iter().find(|(name, _)| *name == "arithmetic").unwrap();
        Ok(Judge {
            device: Device::open()?,
            reference: compile("reference.cu"),
            arithmetic: ptx::lower::library(arithmetic.as_bytes()).unwrap(),
        })
    }

    fn interpret(&self, text: &str, inputs: &[[u64; 2]], uniform: u64) -> Vec<u64> {
        let module = ptx::lower::linked(&[self.reference.as_bytes(), text.as_bytes()]);
        let mut module = module.unwrap_or_else(|error| panic!("{error}"));
        module.functions.extend(self.arithmetic.functions.clone());
        let mut interpreter = Interpreter::new(&module, Sandbox::default(), ()).unwrap();
        let mut run = |[a, b]: [u64; 2]| {
            interpreter.run(&module.functions["programs"], &[a, b, uniform, 0, 0])
        };
        inputs.iter().map(|&input| run(input).unwrap()[0]).collect()
    }

    fn difference(&mut self, module: u64, seeds: Range<u64>) -> Result<Option<String>> {
        let rng = &mut Rng::with_seed(module);
        let inputs = [(); THREADS].map(|()| [values::input(rng), values::input(rng)]);
        let (text, uniform) = (generator::module(module, seeds.clone()), values::input(rng));
        let expected = self.interpret(&text, &inputs, uniform);
        let found = self.device.run(&text, true, &inputs, uniform)?;
        let Some(thread) = (0..THREADS).find(|&thread| found[thread] != expected[thread]) else {
            return Ok(None);
        };
        let middle = seeds.start.midpoint(seeds.end);
        for half in [seeds.start..middle, middle..seeds.end] {
            if middle > seeds.start
                && let Some(smaller) = self.difference(module, half)?
            {
                return Ok(Some(smaller));
            }
        }
        let path = format!("{}/programs-{}.ptx", env!("CARGO_TARGET_TMPDIR"), seeds.start);
        std::fs::write(&path, text).unwrap();
        let (input, found, expected) = (inputs[thread], found[thread], expected[thread]);
        Ok(Some(format!("{path} of {input:x?}, {uniform:x} gives {found:x}, not {expected:x}")))
    }
}

#[test]
fn random_programs_agree_with_the_interpreter() -> Result {
    let range = seeds::read_range("ZLUDA_RT_TEST_PROGRAMS", 0..200);
    let mut judge = Judge::new()?;
    let mut differences = 0;
    for (module, seeds) in seeds::split_into_modules(range.clone(), PROGRAMS_PER_MODULE) {
        if let Some(difference) = judge.difference(module, seeds)? {
            println!("{difference}");
            differences += 1;
        }
    }
    assert_eq!(differences, 0, "modules of the seeds {range:?} differ");
    Ok(())
}

#[test]
fn what_longer_runs_have_found_agrees() -> Result {
    let (mut judge, rng) = (Judge::new()?, &mut Rng::with_seed(1));
    let inputs = [(); 500].map(|()| [values::input(rng), values::input(rng)]);
    let blends = ["or.b32", "xor.b32", "add.u32"].map(|join| {
        format!(
            "and.b32 %r2, %r0, 0x7FFFFFFE; and.b32 %r1, %r1, 0x80000001; @%q {join} %r0, %r2, %r1;"
        )
    });
    for body in blends.iter().map(String::as_str).chain([
        "@%q copysign.f32 %r0, %r1, %r0;",
        "setp.gt.f32 %q, %r1, 0.0; selp.b32 %r1, 1, 2, %q; cvt.u32.u8 %r0, %r0; \
         div.rn.ftz.f32 %r0, %r0, %r0; testp.number.f32 %q, %r0; selp.b32 %r0, %r0, 1, %q;",
        "@%q copysign.f32 %r0, %r0, %r1;",
        "cvt.s64.s16 %l0, %r0; cvt.s64.s16 %l1, %r1; mul.lo.s64 %l0, %l0, %l1; \
         shr.s64 %l0, %l0, 20; cvt.u16.u64 %h0, %l0; min.s16 %h0, %h0, 9; cvt.u32.u16 %r0, %h0;",
        "cvt.s64.s16 %l0, %r0; cvt.s64.s16 %l1, %r1; mul.hi.s64 %l0, %l0, %l1; \
         cvt.u16.u64 %h0, %l0; min.s16 %h0, %h0, 0; cvt.u32.u16 %r0, %h0;",
        "xor.b32 %r2, %r0, %r1; and.b32 %r2, %r2, 0x1234; @%q xor.b32 %r0, %r2, %r1;",
        "and.b32 %r0, %r0, 0x807FFFFF; cvt.rpi.ftz.f32.f32 %r1, %r0; cvt.rmi.ftz.f32.f32 %r0, %r0;",
    ]) {
        let body = format!(
            "mov.b64 {{%r0, %r1}}, %a; setp.lt.s64 %q, %b, 9; {body} mov.b64 %sum, {{%r0, %r1}};"
        );
        let text = generator::HEADER.to_owned() + &generator::function("programs", &body);
        let found = judge.device.run(&text, false, &inputs, 0)?;
        assert!(found == judge.interpret(&text, &inputs, 0), "{body}");
    }
    Ok(())
}
