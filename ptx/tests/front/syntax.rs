//! The forms that PTX text takes.

use crate::support::{HEADER, interpreter, lowered};

pub const SAMPLE: &str = include_str!("sample.ptx");

fn assert_runs(text: impl AsRef<[u8]>) {
    let module = lowered(text);
    let mut interpreter = interpreter(&module);
    let out = interpreter.memory.insert([0; 32]).unwrap();
    interpreter.run(&module.functions["start"], &[out]).unwrap();
    let expected = [0x3_0002, 111, 20, 40, 10, (-3f32).to_bits(), 0xffff_0007, 40];
    assert_eq!(interpreter.memory.bytes(out, 32).unwrap(), expected.map(u32::to_le_bytes).concat());
}

#[test]
fn every_form_of_declaration_and_call() {
    assert_runs(SAMPLE);
}

#[test]
fn files_as_people_save_them() {
    assert_runs(SAMPLE.replace('\n', "\r\n"));
    assert_runs(format!("\u{feff}\n\n{SAMPLE}\0"));
    assert_runs([b"// \xff\xfe\0 caf\xe9\n/* \x80 */", SAMPLE.as_bytes(), b"// no end"].concat());
    assert_runs([SAMPLE.as_bytes(), b".pragma \"\xe9 \\\" }\";"].concat());
}

#[test]
fn instructions_know_their_lines() {
    let line = SAMPLE.lines().position(|line| line.contains("call (%r3)")).unwrap() + 1;
    let line_of_call = |module: ptx::ir::Module| {
        let mut insts = module.functions["start"].insts();
        insts.find(|inst| inst.op == ptx::ir::Op::CallIndirect).unwrap().line as usize
    };
    assert_eq!(line_of_call(lowered(SAMPLE)), line);
    assert_eq!(line_of_call(ptx::lower::library(SAMPLE.as_bytes()).unwrap()), 0);
}

#[test]
fn a_table_on_one_line() {
    let bytes: Vec<u8> = (0..200_000).map(|index| (index % 251 + 1) as u8).collect();
    let values = format!("{bytes:?}").replace('[', "{").replace(']', "}");
    let module = lowered(format!("{HEADER}.global .b8 table[] = {values};"));
    assert_eq!(module.globals["table"].size, 200_000);
    assert_eq!(module.globals["table"].initializer, bytes);
}

#[test]
fn a_table_of_bytes_means_the_same_however_it_is_spaced() {
    let table = |shape: &str, values: &str| {
        let text = format!(".version 6.4\n.global .b8 table{shape} = {values};");
        let module = ptx::lower::module(text.as_bytes()).ok()?;
        Some((module.globals["table"].size, module.globals["table"].initializer.clone()))
    };
    let odd = "{0, 9, 10, 010, 255, 256, 299, 300, 0x10, -1, 7, 8}";
    assert_eq!(table("[]", odd), Some((12, vec![0, 9, 10, 8, 255, 0, 43, 44, 16, 255, 7, 8])));
    let rows = "{{1, 2, }, {3, 4, 5}, {6}}";
    for (shape, values) in
        [("[12]", odd), ("[11]", odd), ("[2]", odd), ("[3][3]", rows), ("[3][2]", rows)]
    {
        assert_eq!(table(shape, values), table(shape, &values.replace(' ', "")), "{shape}");
    }
}
